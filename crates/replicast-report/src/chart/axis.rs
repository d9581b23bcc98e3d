//! Where ticks go, and what they say.

use replicast_model::{Duration, Time};
use replicast_study::Unit;

use super::{Panel, Stroke};
use crate::human::{self, Clock};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// The round lengths of time, in seconds.
pub(super) const TIME_STEPS: [i64; 20] = [
    1,
    5,
    15,
    30,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
    28 * DAY,
];

/// A label at a share of the way along an axis.
pub(super) struct Tick {
    pub(super) at: f64,
    pub(super) label: String,
}

/// An axis of values between round ends.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    step: f64,
    unit: Unit,
}

impl Scale {
    /// Takes in both values, in about so many steps.
    pub(super) fn over(least: f64, most: f64, unit: Unit, steps: f64) -> Self {
        let span = if most - least > most.abs() * 1e-9 {
            most - least
        } else if most > 0.0 {
            most
        } else {
            1.0
        };
        let rough = span / steps;
        let power = 10_f64.powf(rough.log10().floor());
        let decimal =
            [1.0, 2.0, 5.0].into_iter().map(|m| m * power).find(|step| *step >= rough).unwrap_or(10.0 * power);
        let step = match unit {
            Unit::Count => decimal.max(1.0),
            Unit::Seconds if rough >= 1.0 => time_step(rough) as f64,
            _ => decimal,
        };
        let low = (least / step).floor() * step;
        Self { low, high: ((most / step - 1e-9).ceil() * step).max(low + step), step, unit }
    }

    /// From 0 to above a panel's lines. A limit counts only if they come near it.
    pub(super) fn of_panel(panel: &Panel, end: Time) -> Self {
        let peaks = |limits: bool| {
            let lines = panel.lines.iter().filter(move |line| (line.stroke == Stroke::Limit) == limits);
            lines.filter_map(move |line| line.curve.extremes(Time::ZERO..end)).map(|(_, most)| most)
        };
        let most = peaks(false).fold(0.0, f64::max);
        Self::over(0.0, peaks(true).filter(|limit| *limit <= most * 1.5).fold(most, f64::max), panel.unit, 5.0)
    }

    /// How far along a value is.
    pub(super) fn share(self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// Whether a value is a number, and not above the scale.
    pub(super) fn holds(self, value: f64) -> bool {
        self.share(value) <= 1.0 + 1e-6
    }

    pub(super) fn ticks(self) -> Vec<Tick> {
        let steps = ((self.high - self.low) / self.step).round().clamp(1.0, 20.0) as u32;
        let values = (0..=steps).map(|index| self.low + f64::from(index) * self.step);
        values.map(|value| Tick { at: self.share(value), label: self.label(value) }).collect()
    }

    /// With as many digits as tell neighbours apart.
    fn label(self, value: f64) -> String {
        let exact = |factor: f64| {
            let decimals = (-(self.step * factor).log10().floor()).clamp(0.0, 12.0) as usize;
            human::fixed(value * factor, decimals)
        };
        match self.unit {
            Unit::Seconds => Duration::from_secs_f64(value).to_string(),
            Unit::Share => exact(100.0) + "%",
            Unit::Money => format!("${}", exact(1.0)),
            _ if self.step >= 1000.0 && self.high <= self.step * 100.0 => human::compact(value),
            _ => exact(1.0),
        }
    }
}

/// The least round number of seconds that is not below this one.
fn time_step(seconds: f64) -> i64 {
    let longer = std::iter::successors(Some(56 * DAY), |step| step.checked_mul(2));
    TIME_STEPS.into_iter().chain(longer).find(|step| *step as f64 >= seconds).unwrap_or(DAY)
}

/// At most about so many round moments from time 0 to `end`.
pub(super) fn time_ticks(clock: Clock, end: Time, most: u32) -> Vec<Tick> {
    let step = Duration::from_secs(time_step(end.secs_f64() / f64::from(most)));
    let round = step.min(Duration::from_secs(DAY));
    let start = Time::from_millis(clock.start.map_or(0, jiff::Timestamp::as_millisecond));
    let first = Time::ZERO + (start.ceil_to(round) - start);
    let label = |time: Time| match clock.date(time) {
        None => time.to_string(),
        Some(date) if step.millis() > 28_000 * DAY => date.date().to_string(),
        Some(date) if date.time() == jiff::civil::Time::midnight() => date.strftime("%b %-d").to_string(),
        Some(_) => clock.moment_near(time, time),
    };
    let times = (0..).map(|index| first + step * index).take_while(|time| *time <= end);
    times.map(|time| Tick { at: time.secs_f64() / end.secs_f64(), label: label(time) }).collect()
}
