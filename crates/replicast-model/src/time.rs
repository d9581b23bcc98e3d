//! Virtual time, in whole milliseconds.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A moment, counted from the start of the run. Serialized as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A length of time, which may be negative. Serialized as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(i64);

impl Time {
    /// The start of the run.
    pub const ZERO: Self = Self(0);
    /// Later than any run, with room left to add durations to it.
    pub const NEVER: Self = Self(i64::MAX / 4);
    /// When the pods and nodes that are present at the start were made.
    pub const LONG_AGO: Self = Self(-30 * 86_400_000);

    /// The moment this many milliseconds after the start.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// The moment this many seconds after the start.
    pub const fn from_secs(seconds: i64) -> Self {
        Self(seconds * 1000)
    }

    /// Milliseconds since the start.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Seconds since the start.
    #[inline]
    pub fn secs_f64(self) -> f64 {
        self.elapsed().secs_f64()
    }

    /// The time since the start.
    pub const fn elapsed(self) -> Duration {
        Duration(self.0)
    }

    /// The moment halfway to a later one.
    #[inline]
    pub const fn midpoint(self, later: Self) -> Self {
        Self(self.0 + ((later.0 - self.0) >> 1))
    }

    /// The latest multiple of `period` that is not after this moment.
    #[inline]
    pub fn floor_to(self, period: Duration) -> Self {
        Self(self.0 - self.0.rem_euclid(period.0))
    }

    /// The earliest multiple of `period` that is not before this moment.
    #[inline]
    pub fn ceil_to(self, period: Duration) -> Self {
        (self + period - Duration::INSTANT).floor_to(period)
    }
}

impl Duration {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The smallest step of the clock.
    pub const INSTANT: Self = Self(1);
    /// The longest duration that can be written: a hundred years.
    pub const MAX: Self = Self(100 * 365 * 86_400_000);

    /// This many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// This many seconds.
    pub const fn from_secs(seconds: i64) -> Self {
        Self(seconds * 1000)
    }

    /// This many minutes.
    pub const fn from_mins(minutes: i64) -> Self {
        Self(minutes * 60_000)
    }

    /// This many seconds, to the nearest millisecond and at most [`Duration::MAX`] either way.
    #[inline]
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self(((seconds * 1000.0 + 0.5_f64.copysign(seconds)) as i64).clamp(-Self::MAX.0, Self::MAX.0))
    }

    /// In milliseconds.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// In seconds.
    #[inline]
    pub fn secs_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// In hours.
    pub fn hours(self) -> f64 {
        self.0 as f64 / 3_600_000.0
    }
}

/// The ticks of a control loop: `first`, and then one every `period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticks {
    /// The first tick.
    pub first: Time,
    /// The time between ticks, which is positive.
    pub period: Duration,
}

impl Ticks {
    /// The first tick that is not before `time`.
    #[inline]
    pub fn at_or_after(self, time: Time) -> Time {
        if time >= Time::NEVER {
            return Time::NEVER;
        }
        let periods = (time.0.max(self.first.0) - self.first.0).unsigned_abs().div_ceil(self.period.0.unsigned_abs());
        self.first + self.period * periods as i64
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $left:ty, $op:tt, $right:ty, $output:ident) => {
        impl $trait<$right> for $left {
            type Output = $output;
            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0 $op other.0)
            }
        }
    };
}
operator!(Add, add, Time, +, Duration, Time);
operator!(Sub, sub, Time, -, Duration, Time);
operator!(Sub, sub, Time, -, Time, Duration);
operator!(Add, add, Duration, +, Duration, Duration);
operator!(Sub, sub, Duration, -, Duration, Duration);

impl AddAssign for Duration {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Mul<i64> for Duration {
    type Output = Self;
    #[inline]
    fn mul(self, factor: i64) -> Self {
        Self(self.0 * factor)
    }
}

impl Div<i64> for Duration {
    type Output = Self;
    #[inline]
    fn div(self, divisor: i64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Neg for Duration {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// Text that is not a duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a duration of at most 100 years; write it like 90s, 1h30m or 7d (units: ms, s, m, h, d)")]
pub struct ParseDurationError(String);

const UNITS: [(&str, i64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// Go's `time.ParseDuration` from milliseconds up, with days added and spaces allowed.
impl FromStr for Duration {
    type Err = ParseDurationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let error = || ParseDurationError(text.to_owned());
        let trimmed = text.trim();
        let (sign, mut rest) = trimmed.strip_prefix('-').map_or((1, trimmed.trim_start_matches('+')), |r| (-1, r));
        if rest == "0" {
            return Ok(Self::ZERO);
        }
        let mut millis = 0.0;
        loop {
            let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').ok_or_else(error)?);
            let tail = tail.trim_start();
            let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            let (_, size) = UNITS.iter().find(|(name, _)| *name == unit).ok_or_else(error)?;
            millis += number.parse::<f64>().map_err(|_| error())? * *size as f64;
            rest = tail.trim_start();
            if rest.is_empty() {
                return if millis <= Self::MAX.0 as f64 {
                    Ok(Self(sign * millis.round() as i64))
                } else {
                    Err(error())
                };
            }
        }
    }
}

/// Exact, and in the form that is parsed: `1h30m`, `2.5s`.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::from(if self.0 < 0 { "-" } else { "" });
        let mut rest = self.0.abs();
        for (unit, size) in &UNITS[..3] {
            if rest >= *size {
                text += &format!("{}{unit}", rest / size);
                rest %= size;
            }
        }
        if rest > 0 || self.0 == 0 {
            text += &format!("{}s", rest as f64 / 1000.0);
        }
        f.pad(&text)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elapsed().fmt(f)
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 % 1000 == 0 {
            serializer.serialize_i64(self.0 / 1000)
        } else {
            serializer.serialize_f64(self.secs_f64())
        }
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.elapsed().serialize(serializer)
    }
}
