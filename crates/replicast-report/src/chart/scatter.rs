//! Draws points by two measures.

use std::collections::BTreeSet;

use plotters::style::text_anchor::HPos;

use super::axis::Scale;
use super::canvas::{Canvas, Frame, MEDIUM, Point, SMALL, TEXT, fitted, text_width};
use super::legend::{Key, MARGIN, ROW, Swatch};
use super::{Axis, Mark, Points, Scatter};

impl Scatter {
    /// Draws it at a width, and returns its height.
    pub(super) fn draw(&self, canvas: &Canvas<'_>, width: i32) -> i32 {
        let groups = || self.groups.iter().filter(|group| !group.points.is_empty());
        let keys: Vec<_> =
            groups().map(|g| Key { label: &g.label, ink: g.ink, swatch: Swatch::Mark(g.mark) }).collect();
        let top = canvas.legend(&keys, (MARGIN, canvas.title(&self.title, width)), (MARGIN, width - MARGIN)) + 10;
        canvas.text(
            &fitted(&self.y.label, MEDIUM, width - 2 * MARGIN),
            (MARGIN, top + ROW / 2),
            MEDIUM,
            TEXT,
            HPos::Left,
        );

        let (x, y) = (self.scale(&self.x, |p| p.0, f64::from(width / 220).min(8.0)), self.scale(&self.y, |p| p.1, 6.0));
        let left = MARGIN + 12 + y.ticks().iter().map(|tick| text_width(&tick.label, SMALL)).max().unwrap_or(0);
        let frame =
            Frame { left, top: top + ROW + 24, width: width - left - 2 * MARGIN, height: (width / 2).clamp(480, 700) };
        canvas.grid(frame, &x.ticks(), &y.ticks());
        canvas.labels_across(frame, &x.ticks());
        let label = fitted(&self.x.label, MEDIUM, frame.width);
        canvas.text(&label, (frame.x(0.5), frame.bottom() + 68), MEDIUM, TEXT, HPos::Center);

        let mut labelled = Vec::new();
        for group in groups() {
            let points = finite(group).map(|point| (frame.x(x.share(point.0)), frame.y(y.share(point.1))));
            draw_group(canvas, frame, group, points.collect(), &mut labelled);
        }
        frame.bottom() + 104
    }

    fn scale(&self, axis: &Axis, value: fn((f64, f64)) -> f64, steps: f64) -> Scale {
        let values = || self.groups.iter().flat_map(finite).map(value);
        let (least, most) = values().reduce(f64::min).zip(values().reduce(f64::max)).unwrap_or_default();
        Scale::over(least, most, axis.unit, steps)
    }
}

fn finite(group: &Points) -> impl Iterator<Item = (f64, f64)> {
    group.points.iter().copied().filter(|(x, y)| x.is_finite() && y.is_finite())
}

fn draw_group(canvas: &Canvas<'_>, frame: Frame, group: &Points, mut points: Vec<Point>, labelled: &mut Vec<Point>) {
    points.sort_by_key(|(x, y)| (*x, *y));
    if group.mark == Mark::Front {
        canvas.stroke(&points, 3, group.ink.rgb());
    }
    // Points that would hide one another are drawn once, so that a picture of a million runs stays small.
    let spacing = if points.len() > 5000 { 12 } else { 3 };
    let mut taken = BTreeSet::new();
    for (x, y) in points.into_iter().filter(|(x, y)| taken.insert((x / spacing, y / spacing))) {
        canvas.mark(group.mark, (x, y), group.ink);
        if group.mark == Mark::Named {
            let crowded = labelled.iter().filter(|other| (other.0 - x).abs() < 200 && (other.1 - y).abs() < 32).count();
            let (x_offset, anchor) = if x > frame.x(0.75) { (-20, HPos::Right) } else { (20, HPos::Left) };
            let label = fitted(&group.label, MEDIUM, frame.width / 2);
            canvas.text(&label, (x + x_offset, y - 22 - 34 * crowded as i32), MEDIUM, TEXT, anchor);
            labelled.push((x, y));
        }
    }
}
