//! The band around a ratio of 1 in which the controller does nothing.

use replicast_model::{HpaFlags, HpaSpec, Release};

/// How far a ratio may be from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// Above 1.
    pub up: f64,
    /// Below 1.
    pub down: f64,
    /// Before 1.33 the distance from 1 was compared, and in floats that puts a ratio of exactly 1.1 outside.
    by_distance: bool,
}

impl Tolerance {
    /// `tolerancesForHpa`.
    pub fn of(spec: &HpaSpec, flags: &HpaFlags) -> Self {
        let behavior = spec.behavior.as_ref().filter(|_| flags.configurable_tolerance);
        Self {
            up: behavior.and_then(|behavior| behavior.scale_up.tolerance).unwrap_or(flags.tolerance),
            down: behavior.and_then(|behavior| behavior.scale_down.tolerance).unwrap_or(flags.tolerance),
            by_distance: flags.release < Release(33),
        }
    }

    /// `isWithin`.
    #[inline]
    pub fn covers(self, ratio: f64) -> bool {
        if self.by_distance {
            (1.0 - ratio).abs() <= self.up
        } else {
            (1.0 - self.down <= ratio) & (ratio <= 1.0 + self.up)
        }
    }
}
