//! A chart of a few lines of block characters.

use std::ops::Range;

use replicast_model::{Duration, Time};
use replicast_study::{Curve, Unit};
use unicode_width::UnicodeWidthStr;

use crate::human::{Clock, amount};
use crate::printable;

const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Rows on one time axis. Each character shows the peak of its stretch.
#[derive(Clone, Debug)]
pub struct Sparklines {
    clock: Clock,
    end: Time,
    rows: Vec<Row>,
}

#[derive(Clone, Debug)]
struct Row {
    label: String,
    caption: String,
    curve: Curve,
    marks: bool,
}

impl Sparklines {
    /// No rows yet, from time 0 to `end`.
    pub fn new(clock: Clock, end: Time) -> Self {
        Self { clock, end, rows: Vec::new() }
    }

    /// Adds a curve, with its least and greatest value beside it.
    pub fn curve(&mut self, label: &str, unit: Unit, curve: &Curve) -> &mut Self {
        let (least, most) = curve.extremes(Time::ZERO..self.end).unwrap_or_default();
        let (least, most) = (amount(least, unit), amount(most, unit));
        let caption = if least == most { most } else { format!("{least} to {most}") };
        self.rows.push(Row { label: printable(label.to_owned()), caption, curve: curve.clone(), marks: false });
        self
    }

    /// Adds a row that marks stretches, if there are any.
    pub fn marks(&mut self, label: &str, spans: &[Range<Time>]) -> &mut Self {
        if !spans.is_empty() {
            let curve = spans.iter().flat_map(|span| [(span.start, 1.0), (span.end, 0.0)]).collect();
            self.rows.push(Row { label: printable(label.to_owned()), caption: String::new(), curve, marks: true });
        }
        self
    }

    pub(crate) fn lines(&self, width: usize) -> Vec<String> {
        let widest = |text: fn(&Row) -> &str| self.rows.iter().map(|row| text(row).width()).max().unwrap_or(0);
        let (labels, captions) = (widest(|row| &row.label), widest(|row| &row.caption));
        let columns = width.saturating_sub(labels + captions + 4).clamp(8, 60);
        let line = |label: &str, body: &str, caption: &str| {
            format!("{label}{}  {body}  {caption}", " ".repeat(labels - label.width())).trim_end().to_owned()
        };
        let mut lines: Vec<_> =
            self.rows.iter().map(|row| line(&row.label, &self.bars(row, columns), &row.caption)).collect();
        let (first, last) = (self.clock.moment(Time::ZERO), self.clock.moment_near(self.end, Time::ZERO));
        if let Some(room) = columns.checked_sub(first.len() + last.len()).filter(|room| *room > 0) {
            lines.push(line("", &format!("{first}{}{last}", " ".repeat(room)), ""));
        }
        lines
    }

    fn bars(&self, row: &Row, columns: usize) -> String {
        let edge = |column: usize| Time::ZERO + self.end.elapsed() * column as i64 / columns as i64;
        let peak = |column| row.curve.extremes(edge(column)..edge(column + 1).max(edge(column) + Duration::INSTANT));
        let peaks: Vec<f64> = (0..columns).map(|column| peak(column).map_or(0.0, |(_, most)| most)).collect();
        let top = peaks.iter().copied().fold(0.0, f64::max);
        let bar = |peak: &f64| match (row.marks, *peak > 0.0) {
            (_, false) => ' ',
            (true, true) => '!',
            (false, true) => BLOCKS[((peak / top * 8.0).ceil() as usize).clamp(1, 8) - 1],
        };
        peaks.iter().map(bar).collect()
    }
}
