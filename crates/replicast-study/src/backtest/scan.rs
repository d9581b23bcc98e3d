//! A search along one axis. The error of a run is made of flat steps, so it has no slope to follow.

use std::ops::RangeInclusive;

use rayon::prelude::*;

/// The errors of the values that were tried.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    /// In ascending order of value; not empty.
    pub(super) points: Vec<(f64, f64)>,
}

/// An error that is no worse than the least in any way that matters: within a tenth of it, plus `slack`.
pub(super) fn tolerable(least: f64, slack: f64) -> f64 {
    least * 1.1 + slack
}

/// `steps + 1` values from `first` to `last`, each the same factor above the one before.
pub(super) fn geometric(first: f64, last: f64, steps: u32) -> impl Iterator<Item = f64> {
    (0..=steps).map(move |step| first * (last / first).powf(f64::from(step) / f64::from(steps)))
}

impl Profile {
    /// Tries a grid, and then, for some rounds, values at the edges of the best and of the tolerable ones.
    pub(super) fn scan(grid: Vec<f64>, rounds: u32, slack: f64, error: impl Fn(f64) -> f64 + Sync) -> Self {
        let (mut profile, mut untried) = (Self { points: Vec::new() }, grid);
        for _ in 0..=rounds {
            untried.sort_by(f64::total_cmp);
            untried.dedup();
            profile.points.par_extend(untried.par_iter().map(|&value| (value, error(value))));
            profile.points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let edges = [profile.plateau(), profile.below(tolerable(profile.least(), slack)).unwrap_or(0..=0)];
            let gaps = edges.iter().flat_map(|range| [range.start().wrapping_sub(1), *range.end()]);
            let gaps =
                gaps.filter_map(|before| Some((profile.points.get(before)?.0, profile.points.get(before + 1)?.0)));
            untried = gaps.flat_map(|(low, high)| [1.0, 2.0].map(|third| low + (high - low) * third / 3.0)).collect();
        }
        profile
    }

    pub(super) fn least(&self) -> f64 {
        self.points.iter().map(|(_, error)| *error).fold(f64::INFINITY, f64::min)
    }

    /// The first run of points with the least error.
    fn plateau(&self) -> RangeInclusive<usize> {
        let least = self.least() + 1e-6;
        let first = self.points.iter().position(|(_, error)| *error <= least).unwrap_or(0);
        first..=first + self.points[first + 1..].iter().take_while(|(_, error)| *error <= least).count()
    }

    /// From the first to the last point with at most this error.
    fn below(&self, most: f64) -> Option<RangeInclusive<usize>> {
        let fits = |(_, error): &(f64, f64)| *error <= most;
        Some(self.points.iter().position(fits)?..=self.points.iter().rposition(fits)?)
    }

    /// The middle of the best values.
    pub(super) fn best(&self) -> f64 {
        let plateau = self.plateau();
        f64::midpoint(self.points[*plateau.start()].0, self.points[*plateau.end()].0)
    }

    /// The values between which all with at most this error lie. An end that the grid does not close is 0 or infinite.
    pub(super) fn bounds(&self, most: f64) -> Option<(f64, f64)> {
        let range = self.below(most)?;
        let value = |index: usize| self.points.get(index).map(|(value, _)| *value);
        Some((value(range.start().wrapping_sub(1)).unwrap_or(0.0), value(range.end() + 1).unwrap_or(f64::INFINITY)))
    }
}
