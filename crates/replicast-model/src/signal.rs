//! Values over time. Every signal is read as steps, so that nothing needs to happen between two of them.

use std::f64::consts::TAU;
use std::sync::Arc;

use crate::{Duration, Stream, Time};

/// Rows of times and values. A value holds until the next row, and the first also before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// Strictly ascending and not empty. The columns of one file share them.
    pub times: Arc<[Time]>,
    /// One for each time.
    pub values: Arc<[f64]>,
}

/// A value over time.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// The same for ever.
    Constant(f64),
    /// A file's column, or `steps`.
    Steps(Table),
    /// Straight lines between the rows, and level outside them.
    Ramp(Table),
    /// A wave.
    Sine {
        /// The value when time + phase is 0.
        min: f64,
        /// The value half a period later.
        max: f64,
        /// Positive.
        period: Duration,
        /// Added to the time.
        phase: Duration,
    },
    /// The sum of its parts.
    Sum(Vec<Signal>),
    /// Multiplied by a factor.
    Scaled(Box<Signal>, f64),
    /// Later by a duration, which may be negative.
    Shifted(Box<Signal>, Duration),
    /// The part from 0 up to a positive period, over and over.
    Repeated(Box<Signal>, Duration),
    /// Sampled at every multiple of a positive period.
    Held(Box<Signal>, Duration),
    /// Multiplied by a normal factor with a mean of 1, and never below 0.
    Noisy {
        /// The signal without noise.
        signal: Box<Signal>,
        /// The factor's standard deviation.
        deviation: f64,
        /// How often the factor is drawn; `None` for each row of the signal.
        every: Option<Duration>,
    },
}

/// A value, and the stretch of time over which it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The value.
    pub value: f64,
    /// The start of the stretch.
    pub from: Time,
    /// The start of the next stretch.
    pub until: Time,
}

const ALWAYS: Time = Time::from_millis(-Time::NEVER.millis());

impl Step {
    /// A value that never changes.
    pub const fn constant(value: f64) -> Self {
        Self { value, from: ALWAYS, until: Time::NEVER }
    }

    fn on_grid(time: Time, period: Duration, value: impl FnOnce(Time) -> f64) -> Self {
        let from = time.floor_to(period);
        Self { value: value(from), from, until: from + period }
    }

    /// A step with a point of the grid in its middle, so that a curve is exact at round times and on average.
    fn around_grid(time: Time, period: Duration, value: impl FnOnce(Time) -> f64) -> Self {
        Self::on_grid(time + period / 2, period, value).later(-(period / 2))
    }

    /// Combines two values, over the time that both hold.
    #[must_use]
    #[inline]
    pub fn zip(self, other: Self, combine: impl FnOnce(f64, f64) -> f64) -> Self {
        let value = combine(self.value, other.value);
        Self { value, from: self.from.max(other.from), until: self.until.min(other.until) }
    }

    fn later(self, by: Duration) -> Self {
        let until = if self.until >= Time::NEVER { Time::NEVER } else { self.until + by };
        Self { value: self.value, from: self.from + by, until }
    }
}

impl Table {
    /// The index of the row that holds at `time`. `hint` is the last answer, since time mostly moves to the next row.
    #[inline]
    fn row(&self, time: Time, hint: &mut usize) -> usize {
        let next = *hint + 1;
        *hint = if self.times.get(next) == Some(&time) { next } else { self.search(time) };
        *hint
    }

    #[inline(never)]
    fn search(&self, time: Time) -> usize {
        self.times.partition_point(|&row| row <= time).saturating_sub(1)
    }

    #[inline(always)]
    fn step(&self, time: Time, hint: &mut usize) -> Step {
        let row = self.row(time, hint);
        let from = if row == 0 { ALWAYS } else { self.times[row] };
        Step { value: self.values[row], from, until: self.times.get(row + 1).copied().unwrap_or(Time::NEVER) }
    }

    fn ramp(&self, time: Time, hint: &mut usize) -> Step {
        let row = self.row(time, hint);
        let (start, first) = (self.times[row], self.values[row]);
        match (self.times.get(row + 1), self.values.get(row + 1)) {
            _ if time < start => Step { until: start, ..Step::constant(first) },
            (Some(&end), Some(&last)) => ramp_step(time, (start, first), (end, last)),
            _ => Step { from: start, ..Step::constant(first) },
        }
    }
}

/// The step at `time` of the straight line between two points, for a time from the first up to the second.
pub fn ramp_step(time: Time, (start, first): (Time, f64), (end, last): (Time, f64)) -> Step {
    let whole = Step { value: first, from: start, until: end };
    if first == last {
        return whole;
    }
    let (elapsed, length) = (Time::ZERO + (time - start), end - start);
    let value = |point: Time| first + (last - first) * (point.secs_f64() / length.secs_f64()).min(1.0);
    Step::around_grid(elapsed, grain(length), value).later(start.elapsed()).zip(whole, |value, _| value)
}

/// How finely a curve of this length is cut: into at least 120 steps, where a second allows it.
fn grain(length: Duration) -> Duration {
    [15, 5].map(Duration::from_secs).into_iter().find(|&step| step * 120 <= length).unwrap_or(Duration::from_secs(1))
}

impl Signal {
    /// The step that holds at `time`. `noise` names this signal's random draws. `hint` only saves time: keep it from
    /// one call to the next.
    #[inline(always)]
    pub fn at(&self, time: Time, noise: Stream, hint: &mut usize) -> Step {
        match self {
            Self::Steps(table) => table.step(time, hint),
            _ => self.computed(time, noise, hint),
        }
    }

    fn computed(&self, time: Time, noise: Stream, hint: &mut usize) -> Step {
        match self {
            Self::Constant(value) => Step::constant(*value),
            Self::Steps(table) => table.step(time, hint),
            Self::Ramp(table) => table.ramp(time, hint),
            Self::Sine { min, max, period, phase } => Step::around_grid(time, grain(*period), |point| {
                let turns = (point + *phase).secs_f64() / period.secs_f64();
                min + (max - min) * (1.0 - (TAU * turns.fract()).cos()) / 2.0
            }),
            Self::Sum(parts) => parts.iter().zip(0..).fold(Step::constant(0.0), |sum, (part, index)| {
                sum.zip(part.at(time, noise.numbered(index), hint), |a, b| a + b)
            }),
            Self::Scaled(signal, factor) => signal.at(time, noise, hint).zip(Step::constant(*factor), |a, b| a * b),
            Self::Shifted(signal, by) => signal.at(time - *by, noise, hint).later(*by),
            Self::Repeated(signal, period) => {
                let round = Step::on_grid(time, *period, |_| 0.0);
                let skipped = round.from.elapsed();
                signal.at(time - skipped, noise, hint).later(skipped).zip(round, |value, _| value)
            }
            Self::Held(signal, period) => Step::on_grid(time, *period, |from| signal.at(from, noise, hint).value),
            Self::Noisy { signal, deviation, every } => {
                let clean = signal.at(time, noise.numbered(u64::MAX), hint);
                let draw = every.map_or(clean, |period| Step::on_grid(time, period, |_| 0.0));
                let factor = (1.0 + deviation * noise.normal(draw.from.millis() as u64)).max(0.0);
                clean.zip(draw, |value, _| value * factor)
            }
        }
    }

    /// The steps from time 0 up to `end`, cut to that range.
    pub fn steps(&self, noise: Stream, end: Time) -> impl Iterator<Item = Step> {
        let (mut time, mut hint) = (Time::ZERO, 0);
        std::iter::from_fn(move || {
            let rest = Step { value: 0.0, from: time, until: end };
            let step = (time < end).then(|| self.at(time, noise, &mut hint).zip(rest, |value, _| value))?;
            time = step.until;
            Some(step)
        })
    }
}
