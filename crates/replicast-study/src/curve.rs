//! A value over time.

use std::ops::Range;

use replicast_model::{Duration, Time};

/// A value over time: steps that each hold until the next, or that grow at a steady rate as a backlog does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    steps: Vec<(Time, f64)>,
    /// The growth each second of the steps up to the last that grows; most curves have none.
    slopes: Vec<f64>,
}

/// A stretch in which a curve is a straight line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// Its start.
    pub from: Time,
    /// Its end, which belongs to the next piece.
    pub until: Time,
    /// The value at its start.
    pub first: f64,
    /// The value that it reaches at its end.
    pub last: f64,
}

impl Curve {
    /// A curve with no value yet.
    pub const fn new() -> Self {
        Self { steps: Vec::new(), slopes: Vec::new() }
    }

    /// Sets the value from a moment on, which is not before the last one that was set.
    #[inline]
    pub fn set(&mut self, time: Time, value: f64) {
        self.set_growing(time, value, 0.0);
    }

    /// Sets the value at a moment, and its growth each second from then on. It does not fall below 0.
    #[inline]
    pub fn set_growing(&mut self, time: Time, value: f64, slope: f64) {
        if self.steps.last().is_some_and(|(last, _)| *last >= time) {
            self.steps.pop();
            self.slopes.truncate(self.steps.len());
        }
        let repeats =
            |(_, last): &(Time, f64)| last.to_bits() == value.to_bits() && self.slope(self.steps.len() - 1) == 0.0;
        if slope != 0.0 {
            self.slopes.resize(self.steps.len(), 0.0);
            self.slopes.push(slope);
        } else if self.steps.last().is_some_and(repeats) {
            return;
        }
        self.steps.push((time, value));
    }

    /// Each moment at which the curve changes course, with its value then.
    pub fn steps(&self) -> &[(Time, f64)] {
        &self.steps
    }

    /// The value once everything at that instant has happened; 0 before the first step.
    pub fn at(&self, time: Time) -> f64 {
        self.steps.partition_point(|(from, _)| *from <= time).checked_sub(1).map_or(0.0, |step| self.value(step, time))
    }

    /// The values at moments that are in order, in one pass.
    pub fn at_each<'a>(&'a self, times: &'a [Time]) -> impl Iterator<Item = f64> + 'a {
        times.iter().scan(0, |passed: &mut usize, time| {
            *passed += self.steps[*passed..].iter().take_while(|(from, _)| from <= time).count();
            Some(passed.checked_sub(1).map_or(0.0, |step| self.value(step, *time)))
        })
    }

    /// The straight pieces within a stretch, cut to it. For a stretch that takes in its end, add [`Duration::INSTANT`].
    pub fn pieces(&self, span: Range<Time>) -> impl Iterator<Item = Piece> + '_ {
        let first = self.steps.partition_point(|(from, _)| *from <= span.start).saturating_sub(1);
        (first..self.steps.len()).map_while(move |step| {
            let from = self.steps[step].0.max(span.start);
            let until = self.steps.get(step + 1).map_or(span.end, |(next, _)| span.end.min(*next));
            (from < until).then(|| Piece { from, until, first: self.value(step, from), last: self.value(step, until) })
        })
    }

    /// The least and the greatest finite value within a stretch.
    pub fn extremes(&self, span: Range<Time>) -> Option<(f64, f64)> {
        let values = self.pieces(span).flat_map(|piece| [piece.first, piece.last]).filter(|value| value.is_finite());
        values.map(|value| (value, value)).reduce(|(least, most), (value, _)| (least.min(value), most.max(value)))
    }

    /// The mean over a stretch; 0 over no time.
    pub fn mean(&self, span: Range<Time>) -> f64 {
        let length = (span.end - span.start).max(Duration::INSTANT).secs_f64();
        self.pieces(span).map(|p| (p.first + p.last) / 2.0 * (p.until - p.from).secs_f64()).sum::<f64>() / length
    }

    /// The sum of curves of steps.
    pub fn sum<'a>(curves: impl IntoIterator<Item = &'a Self>) -> Self {
        let changes = |curve: &'a Self| {
            curve.steps.iter().scan(0.0, |last, (time, value)| Some((*time, value - std::mem::replace(last, *value))))
        };
        let mut changes: Vec<_> = curves.into_iter().flat_map(changes).collect();
        changes.sort_by_key(|(time, _)| *time);
        let running = |total: &mut f64, (time, change)| {
            *total += change;
            Some((time, *total))
        };
        changes.into_iter().scan(0.0, running).collect()
    }

    fn slope(&self, step: usize) -> f64 {
        self.slopes.get(step).copied().unwrap_or(0.0)
    }

    fn value(&self, step: usize, time: Time) -> f64 {
        let ((from, value), slope) = (self.steps[step], self.slope(step));
        if slope == 0.0 { value } else { (value + slope * (time - from).secs_f64()).max(0.0) }
    }
}

/// Steps, in order of time.
impl FromIterator<(Time, f64)> for Curve {
    fn from_iter<T: IntoIterator<Item = (Time, f64)>>(steps: T) -> Self {
        let mut curve = Self::new();
        steps.into_iter().for_each(|(time, value)| curve.set(time, value));
        curve
    }
}
