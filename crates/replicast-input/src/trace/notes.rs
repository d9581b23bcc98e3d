//! What a user should know about a series before trusting a result that rests on it.

use std::fmt;

use replicast_model::{Duration, Time};

use super::samples::{Samples, is_gap};
use super::{Unit, names};

/// From this step on, a burst that an HPA would react to can fall between two rows.
const COARSE: Duration = Duration::from_mins(2);

/// A stretch with no rows, over which the value before it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// When the first missing row was due.
    pub from: Time,
    /// The time of the next row.
    pub until: Time,
}

/// A reason for care.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// Values were held over gaps.
    HeldGaps {
        /// How many gaps.
        count: usize,
        /// Their lengths, added up.
        total: Duration,
        /// The length of the longest.
        longest: Duration,
    },
    /// The rows are too far apart to show bursts.
    Coarse {
        /// The usual time between rows.
        step: Duration,
    },
    /// CPU use has a flat top, as a limit makes it.
    Capped {
        /// The highest value.
        ceiling: f64,
        /// The share of rows within 1% of it.
        share: f64,
    },
    /// So many rows had the time of another row and a different value.
    Averaged(usize),
    /// So many short gaps in single series of a sum were held.
    HeldInSum(usize),
    /// So many times a series of a sum was silent for long and came back, and did not count meanwhile.
    AbsentFromSum(usize),
    /// So many rows had a value but no time.
    Untimed(usize),
    /// The counter started again so many times.
    Resets(usize),
    /// A sum takes in cAdvisor's series of whole pods and also those of their containers.
    CountedTwice,
    /// The values only rise, and were not read as a counter.
    RunningTotal,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = |count: usize| if count == 1 { "1 row has".to_owned() } else { format!("{count} rows have") };
        let times = |count: usize| if count == 1 { "once".to_owned() } else { format!("{count} times") };
        match *self {
            Self::HeldGaps { count: 1, total, .. } => write!(f, "a gap of {total} holds the value before it"),
            Self::HeldGaps { count, total, longest } => {
                write!(f, "{count} gaps, {total} in all and {longest} at most, hold the value before them")
            }
            Self::Coarse { step } => {
                write!(f, "rows are {step} apart, which hides shorter bursts; export at 1m or less if you can")
            }
            Self::Capped { ceiling, share } => write!(
                f,
                "{:.0}% of the rows are at a ceiling of {}, as if capped by CPU limits; the true demand was higher",
                share * 100.0,
                ceiling as f32
            ),
            Self::Averaged(count) => write!(f, "{} the time of another row, and the values are averaged", rows(count)),
            Self::Untimed(count) => write!(f, "{} a value but no time, and cannot be used", rows(count)),
            Self::HeldInSum(count) => write!(f, "a series misses rows {}, and holds its value meanwhile", times(count)),
Self::AbsentFromSum(count) => write!(f, "a series is silent for over 5m {}, and is taken to be gone meanwhile", times(count)),

            Self::Resets(count) => write!(f, "the counter falls {}, which is read as a restart from zero", times(count)),
            Self::CountedTwice => f.write_str(
"the sum has series with and without a container, so pods may count twice; add `--column container`",
),
Self::RunningTotal => f.write_str(
                "the values only rise, like a running total; `--counter` (in a scenario, `counter: true`) reads its rate",
            ),
        }
    }
}

/// The places where at least one row is missing.
pub(super) fn gaps(times: &[Time], step: Duration) -> Vec<Gap> {
    let missing = times.windows(2).filter(|pair| is_gap(pair[1] - pair[0], step));
    missing.map(|pair| Gap { from: pair[0] + step, until: pair[1] }).collect()
}

/// The notes that follow from a finished series.
pub(super) fn of_series(name: &str, unit: Unit, samples: &Samples, step: Duration, gaps: &[Gap]) -> Vec<Note> {
    let lengths = || gaps.iter().map(|gap| gap.until - gap.from);
    let total = lengths().fold(Duration::ZERO, |sum, length| sum + length);
    let (words, values) = (names::words(name), &samples.values);
    let says = |wanted: &[&str]| words.iter().any(|word| wanted.iter().any(|wanted| word.starts_with(wanted)));
    let is_cpu = unit.cores().is_some() || says(&["cpu"]);
    let only_rises = || {
        values.len() >= if name.contains("_total") { 3 } else { 10 }
            && values.is_sorted()
            && values.first() < values.last()
    };
    let notes = [
        lengths().max().map(|longest| Note::HeldGaps { count: gaps.len(), total, longest }),
        (step >= COARSE && values.len() >= 10).then_some(Note::Coarse { step }),
        is_cpu.then(|| capped(values)).flatten(),
        (says(&["total", "counter"]) && !says(&["rate", "irate"]) && only_rises()).then_some(Note::RunningTotal),
    ];
    notes.into_iter().flatten().collect()
}

/// A series that moves freely crowds at a limit: many more rows are at its top than just under it.
fn capped(values: &[f64]) -> Option<Note> {
    let ceiling = values.iter().copied().fold(0.0, f64::max);
    let within =
        |low: f64, high: f64| values.iter().filter(|&&value| value > low * ceiling && value <= high * ceiling).count();
    let (at_top, just_under) = (within(0.99, 1.0), within(0.94, 0.99));
    let under = || values.windows(2).filter(|pair| pair[0] <= 0.94 * ceiling);
    let moves_freely = || under().filter(|pair| pair[0] != pair[1]).count() * 2 > under().count().max(values.len() / 4);
    let share = at_top as f64 / values.len() as f64;
    (at_top >= 5 && share >= 0.02 && at_top > 2 * just_under && moves_freely())
        .then_some(Note::Capped { ceiling, share })
}
