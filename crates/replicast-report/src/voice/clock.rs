//! Moments and lengths of time, as people read them.

use jiff::{SignedDuration, Timestamp};
use replicast_model::{Duration, Plan, Time};

/// How moments are named.
#[derive(Clone, Copy, Debug)]
pub(super) enum Clock {
    /// By the date of time 0 if a run has one, else by the time since its start.
    Run(Option<Timestamp>),
    /// By how far they are from this one, which is now.
    Now(Time),
}

impl Clock {
    pub(super) fn of(plan: &Plan) -> Self {
        Self::Run(plan.start)
    }

    /// `at 12m8s`, `in 5m`.
    pub(super) fn at(self, time: Time) -> String {
        match self {
            Self::Run(start) => format!("at {}", name(start, time)),
            Self::Now(now) => format!("in {}", span(time - now)),
        }
    }

    /// `until 12m8s`, `for another 5m`.
    pub(super) fn until(self, time: Time) -> String {
        match self {
            Self::Run(start) => format!("until {}", name(start, time)),
            Self::Now(now) => format!("for another {}", span(time - now)),
        }
    }
}

/// A moment of a run, in a form that `explain --at` takes back.
pub fn moment(plan: &Plan, time: Time) -> String {
    name(plan.start, time)
}

fn name(start: Option<Timestamp>, time: Time) -> String {
    let date = start.and_then(|start| start.checked_add(SignedDuration::from_millis(time.millis())).ok());
    date.map_or_else(|| time.ceil_to(Duration::from_secs(1)).to_string(), |date| date.strftime("%F %T").to_string())
}

/// A length of time, to the second or, from an hour up, to the minute.
pub(super) fn span(duration: Duration) -> String {
    let unit = if duration >= Duration::from_mins(60) { 60_000 } else { 1000 };
    match (duration.millis() + unit / 2) / unit {
        0 => duration.to_string(),
        units => Duration::from_millis(units * unit).to_string(),
    }
}
