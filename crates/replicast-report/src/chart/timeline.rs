//! Draws timelines. However long the run, each column of pixels shows its least and greatest value.

use std::ops::Range;

use plotters::style::Color;
use plotters::style::text_anchor::HPos;
use replicast_model::Time;
use replicast_study::Curve;

use super::axis::{Scale, Tick, time_ticks};
use super::canvas::{Canvas, FAINT, Frame, GRID, MEDIUM, Point, SMALL, TEXT, fitted, text_width};
use super::legend::{AREA_OPACITY, MARGIN, ROW, SHADE_OPACITY};
use super::{Line, Panel, Stretches, Stroke, Timeline};

/// The width of a column.
const COLUMN: i32 = 2;
const PANEL_HEIGHT: i32 = 200;
const STRIP_HEIGHT: i32 = 18;

impl Timeline {
    /// The title, with the dates if there are any.
    pub(super) fn caption(&self) -> String {
        match self.clock.start {
            Some(_) => format!("{}, {} UTC", self.title, self.clock.span(Time::ZERO, self.end)),
            None => self.title.clone(),
        }
    }

    /// Draws it at a width, and returns its height.
    pub(super) fn draw(&self, canvas: &Canvas<'_>, width: i32) -> i32 {
        let (left, right) = (4 * MARGIN, width - 2 * MARGIN);
        let ticks = time_ticks(self.clock, self.end, 10);
        let mut top = canvas.title(&self.caption(), width);
        for panel in &self.panels {
            let title = fitted(&panel.title, MEDIUM, (right - left) / 2);
            canvas.text(&title, (left, top + ROW / 2), MEDIUM, TEXT, HPos::Left);
            let scale = Scale::of_panel(panel, self.end);
            let in_view = |line: &Line| line.curve.steps().iter().any(|(_, value)| scale.holds(*value));
            let keys = panel.keys().into_iter().enumerate();
            let keys: Vec<_> =
                keys.filter(|(index, _)| panel.lines.get(*index).is_none_or(in_view)).map(|(_, key)| key).collect();
            top = canvas.legend(&keys, (left + text_width(&title, MEDIUM) + 40, top), (left, right)) + 8;
            let frame = Frame { left, top, width: right - left, height: PANEL_HEIGHT };
            top = frame.bottom() + 20;
            if !matches!(canvas, Canvas::Measuring) {
                canvas.grid(frame, &ticks, &scale.ticks());
                Plot { canvas, frame, end: self.end }.panel(panel, scale);
                let strip = Frame { top: frame.bottom() + 8, height: STRIP_HEIGHT, ..frame };
                Plot { canvas, frame: strip, end: self.end }.strip(&panel.strip);
            }
            if !panel.strip.is_empty() {
                canvas.text(panel.strip_title, (left, top + 10 + ROW / 2), SMALL, FAINT, HPos::Left);
                top = canvas.legend(
                    &panel.strip_keys(),
                    (left + text_width(panel.strip_title, SMALL) + 24, top + 10),
                    (left, right),
                ) + 14;
            }
        }
        canvas.labels_across(Frame { left, top: 0, width: right - left, height: top - 20 }, &ticks);
        top + ROW
    }
}

impl Canvas<'_> {
    /// Lines at the ticks, and labels for those that go up.
    pub(super) fn grid(&self, frame: Frame, across: &[Tick], up: &[Tick]) {
        for x in across.iter().map(|tick| frame.x(tick.at)) {
            self.fill((x - 1, frame.top), (x + 1, frame.bottom()), GRID);
        }
        for (tick, y) in up.iter().map(|tick| (tick, frame.y(tick.at))) {
            self.fill((frame.left, y - 1), (frame.right(), y + 1), GRID);
            self.text(&tick.label, (frame.left - 12, y), SMALL, FAINT, HPos::Right);
        }
    }

    /// Labels below a frame.
    pub(super) fn labels_across(&self, frame: Frame, ticks: &[Tick]) {
        for tick in ticks {
            self.text(&tick.label, (frame.x(tick.at), frame.bottom() + 26), SMALL, FAINT, HPos::Center);
        }
    }
}

/// A frame whose width is the run.
pub(super) struct Plot<'a, 'b> {
    pub(super) canvas: &'a Canvas<'b>,
    pub(super) frame: Frame,
    pub(super) end: Time,
}

impl Plot<'_, '_> {
    pub(super) fn panel(&self, panel: &Panel, scale: Scale) {
        for shade in &panel.shades {
            let cover = self.cover(&shade.spans);
            let colour = shade.ink.rgb().mix(SHADE_OPACITY);
            for (columns, _) in runs(cover.iter().map(|time| *time > 0)).into_iter().filter(|(_, shaded)| *shaded) {
                // A band along the top, wider than a brief stretch, keeps it from being missed.
                let (left, right) = (self.x(columns.start), self.x(columns.end));
                self.canvas.fill((left - 1, self.frame.top), (right + 1, self.frame.y(0.96)), shade.ink.rgb());
                self.fill(columns, colour);
            }
        }
        panel.lines.iter().for_each(|line| self.line(line, scale));
    }

    /// Each column shows the kind that fills most of it.
    pub(super) fn strip(&self, kinds: &[Stretches]) {
        let covers: Vec<_> = kinds.iter().map(|kind| self.cover(&kind.spans)).collect();
        let longest =
            |column: usize| (0..kinds.len()).filter(|k| covers[*k][column] > 0).max_by_key(|k| covers[*k][column]);
        for (columns, kind) in runs((0..self.columns()).map(longest)) {
            kind.into_iter().for_each(|kind| self.fill(columns.clone(), kinds[kind].ink.rgb()));
        }
    }

    fn line(&self, line: &Line, scale: Scale) {
        let colour = line.ink.rgb();
        if line.stroke == Stroke::Area {
            let top =
                |column| line.curve.extremes(self.edge(column)..self.edge(column + 1)).map_or(0.0, |(_, most)| most);
            let tops = runs((0..self.columns()).map(|column| self.frame.y(scale.share(top(column)))));
            let steps: Vec<_> =
                tops.iter().map(|(columns, y)| (self.x(columns.start), self.x(columns.end), *y)).collect();
            self.canvas.fill_below(&steps, self.frame.bottom(), colour.mix(AREA_OPACITY));
        }
        for path in self.paths(&line.curve, scale) {
            match line.stroke {
                Stroke::Solid => self.canvas.stroke(&path, if path.len() > self.columns() { 2 } else { 3 }, colour),
                Stroke::Area => self.canvas.stroke(&path, 2, colour),
                Stroke::Dashed | Stroke::Limit => self.canvas.dash(&path, 3, colour),
            }
        }
    }

    /// The unbroken parts of a curve that are within the scale.
    fn paths(&self, curve: &Curve, scale: Scale) -> Vec<Vec<Point>> {
        let mut paths = vec![Vec::new()];
        for piece in curve.pieces(Time::ZERO..self.end) {
            let Some(path) = paths.last_mut() else { break };
            if scale.holds(piece.first) {
                for (time, value) in [(piece.from, piece.first), (piece.until, piece.last)] {
                    extend(path, (self.x(self.column(time)), self.frame.y(scale.share(value))));
                }
            } else if !path.is_empty() {
                paths.push(Vec::new());
            }
        }
        paths.retain(|path| !path.is_empty());
        paths
    }

    /// The milliseconds of each column that the spans cover.
    fn cover(&self, spans: &[Range<Time>]) -> Vec<i64> {
        let mut cover = vec![0; self.columns()];
        for span in spans {
            let columns = cover.iter_mut().enumerate().take(self.column(span.end) + 1).skip(self.column(span.start));
            for (column, time) in columns {
                *time += (span.end.min(self.edge(column + 1)) - span.start.max(self.edge(column))).millis().max(0);
            }
        }
        cover
    }

    fn fill(&self, columns: Range<usize>, colour: impl Color) {
        self.canvas.fill((self.x(columns.start), self.frame.top), (self.x(columns.end), self.frame.bottom()), colour);
    }

    fn columns(&self) -> usize {
        (self.frame.width / COLUMN) as usize
    }

    fn column(&self, time: Time) -> usize {
        (time.clamp(Time::ZERO, self.end).millis() * self.columns() as i64 / self.end.millis().max(1)) as usize
    }

    /// The first moment of a column.
    fn edge(&self, column: usize) -> Time {
        let columns = self.columns() as i64;
        Time::from_millis((self.end.millis() * column as i64 + columns - 1) / columns)
    }

    fn x(&self, column: usize) -> i32 {
        self.frame.left + column as i32 * COLUMN
    }
}

/// Adds a point to a path, keeping of each column only where the path enters, its two extremes and where it leaves.
fn extend(path: &mut Vec<Point>, point: Point) {
    match path[..] {
        [.., last] if last == point => {}
        [.., before, ref mut last] if before.1 == last.1 && last.1 == point.1 => *last = point,
        [.., before, ref mut last]
            if before.0 == point.0 && (last.1 - before.1).signum() == (point.1 - last.1).signum() =>
        {
            *last = point;
        }
        [.., entry, ref mut high, ref mut low, ref mut exit] if entry.0 == point.0 => {
            (high.1, low.1) = (high.1.min(low.1).min(exit.1), high.1.max(low.1).max(exit.1));
            *exit = point;
        }
        _ => path.push(point),
    }
}

/// Neighbouring columns with the same value.
fn runs<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<(Range<usize>, T)> {
    let mut runs: Vec<(Range<usize>, T)> = Vec::new();
    for (column, value) in values.enumerate() {
        match runs.last_mut().filter(|(_, last)| *last == value) {
            Some((columns, _)) => columns.end = column + 1,
            None => runs.push((column..column + 1, value)),
        }
    }
    runs
}
