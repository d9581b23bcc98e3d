//! Draws one measure by two settings.

use plotters::style::text_anchor::HPos;
use plotters::style::{BLACK, RGBColor, WHITE};

use super::canvas::{Canvas, FAINT, Frame, GRID, MEDIUM, SMALL, TEXT, fitted, text_width};
use super::legend::{MARGIN, ROW};
use super::{HeatMap, Ink};
use crate::human::amount;

/// More cells than this along a side would be too thin to see, so only every nth is drawn.
const MOST_CELLS: usize = 80;

impl HeatMap {
    /// Draws it at a width, and returns its height.
    pub(super) fn draw(&self, canvas: &Canvas<'_>, width: i32) -> i32 {
        let values = || self.cells.iter().flatten().flatten().copied();
        let range = values().reduce(f64::min).zip(values().reduce(f64::max)).unwrap_or_default();
        let top = self.draw_scale(canvas, range, canvas.title(&self.title, width), width);
        canvas.text(
            &fitted(&self.rows.0, MEDIUM, width - 2 * MARGIN),
            (MARGIN, top + ROW / 2),
            MEDIUM,
            TEXT,
            HPos::Left,
        );

        let (rows, columns) = (&self.rows.1, &self.columns.1);
        let widest =
            |labels: &[String]| labels.iter().map(|label| text_width(label, SMALL)).fold(1, i32::max).min(width / 4);
        let left = MARGIN + widest(rows) + 12;
        let height = (rows.len().min(MOST_CELLS) as i32 * 64).min(880);
        let frame = Frame { left, top: top + ROW + 10, width: width - left - MARGIN, height };
        let x = |column: usize| frame.x(column as f64 / columns.len() as f64);
        let y = |row: usize| frame.y(row as f64 / rows.len() as f64);
        let cell = |row, column, (high, wide)| {
            let (left, top) = (x(column), y(row + high));
            Frame { left, top, width: x(column + wide) - left, height: y(row) - top }
        };
        let stride = (rows.len().div_ceil(MOST_CELLS).max(1), columns.len().div_ceil(MOST_CELLS).max(1));
        for (row, values) in self.cells.iter().enumerate().step_by(stride.0) {
            for (column, value) in values.iter().enumerate().step_by(stride.1) {
                self.draw_cell(canvas, cell(row, column, stride), *value, range);
            }
        }
        if let Some(best) = self.best.map(|(row, column)| cell(row, column, (1, 1))) {
            let (left, right, top, bottom) = (best.left, best.right(), best.top, best.bottom());
            canvas.stroke(
                &[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)],
                6,
                Ink::Red.rgb(),
            );
        }

        let every = |count: usize, size: i32, room: i32| (count * size as usize).div_ceil(room.max(1) as usize).max(1);
        for (row, label) in rows.iter().enumerate().step_by(every(rows.len(), 30, frame.height)) {
            canvas.text(
                &fitted(label, SMALL, width / 4),
                (left - 12, (y(row) + y(row + 1)) / 2),
                SMALL,
                FAINT,
                HPos::Right,
            );
        }
        for (column, label) in
            columns.iter().enumerate().step_by(every(columns.len(), widest(columns) + 16, frame.width))
        {
            let middle = ((x(column) + x(column + 1)) / 2, frame.bottom() + 26);
            canvas.text(&fitted(label, SMALL, width / 4), middle, SMALL, FAINT, HPos::Center);
        }
        let label = fitted(&self.columns.0, MEDIUM, frame.width);
        canvas.text(&label, (frame.x(0.5), frame.bottom() + 68), MEDIUM, TEXT, HPos::Center);
        frame.bottom() + 104
    }

    /// Draws what the colours mean, and returns where the room below starts.
    fn draw_scale(&self, canvas: &Canvas<'_>, (least, most): (f64, f64), top: i32, width: i32) -> i32 {
        let from = format!("{}: {}", fitted(&self.scale.label, SMALL, width / 3), amount(least, self.scale.unit));
        let (left, middle) = (MARGIN + text_width(&from, SMALL) + 12, top + ROW / 2);
        canvas.text(&from, (MARGIN, middle), SMALL, FAINT, HPos::Left);
        for step in 0..8 {
            canvas.fill(
                (left + step * 20, middle - 9),
                (left + step * 20 + 20, middle + 9),
                ramp(f64::from(step) / 7.0),
            );
        }
        canvas.text(&amount(most, self.scale.unit), (left + 172, middle), SMALL, FAINT, HPos::Left);
        top + ROW + 10
    }

    fn draw_cell(&self, canvas: &Canvas<'_>, cell: Frame, value: Option<f64>, (least, most): (f64, f64)) {
        let share = value.map(|value| if most > least { (value - least) / (most - least) } else { 0.0 });
        canvas.fill((cell.left + 1, cell.top + 1), (cell.right() - 1, cell.bottom() - 1), share.map_or(GRID, ramp));
        let label = value.map_or("×".to_owned(), |value| amount(value, self.scale.unit));
        if cell.height >= 30 && text_width(&label, SMALL) + 6 <= cell.width {
            let colour = share.map_or(FAINT, |share| if share > 0.55 { WHITE } else { BLACK });
            canvas.text(&label, (cell.x(0.5), cell.y(0.5)), SMALL, colour, HPos::Center);
        }
    }
}

/// From pale yellow to deep blue, so that lightness alone carries the value.
fn ramp(share: f64) -> RGBColor {
    let (pale, middle, deep) = ([250.0, 248.0, 200.0], [90.0, 185.0, 195.0], [20.0, 50.0, 125.0]);
    let (from, to, part) = if share < 0.5 { (pale, middle, share * 2.0) } else { (middle, deep, share * 2.0 - 1.0) };
    let channel = |index: usize| (from[index] + (to[index] - from[index]) * part) as u8;
    RGBColor(channel(0), channel(1), channel(2))
}
