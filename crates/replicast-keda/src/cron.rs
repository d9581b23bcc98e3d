//! The cron scaler's clock (`pkg/scalers/cron_scaler.go`, v2.20.2, on robfig/cron v3.0.1).

use croner::Cron;
use croner::parser::CronParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use replicast_model::{CronWindow, Duration, Time};

/// Why KEDA refuses a schedule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    /// It has another number of fields.
    #[error("it needs five fields: minute, hour, day of the month, month and day of the week")]
    Fields,
    /// It uses what only other dialects have.
    #[error("KEDA does not know `{0}`: use numbers, names, `*`, lists, ranges and steps, with Sunday as 0")]
    Dialect(String),
    /// It is malformed.
    #[error("{0}")]
    Syntax(String),
}

/// Checks a cron trigger's `start` or `end`.
///
/// # Errors
/// If KEDA would refuse it.
pub fn check_schedule(text: &str) -> Result<(), ScheduleError> {
    parse(text).map(drop)
}

fn parse(text: &str) -> Result<Cron, ScheduleError> {
    let fields: Vec<_> = text.split_whitespace().collect();
    let [.., weekdays] = <[&str; 5]>::try_from(fields.as_slice()).map_err(|_| ScheduleError::Fields)?;
    let is_name = |word: &str| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let plain = |word: &&str| matches!(*word, "*" | "?") || is_name(word) || word.bytes().all(|b| b.is_ascii_digit());
    let seventh_day = weekdays.split(',').flat_map(|item| item.split('/').take(1)).find(|range| range.ends_with('7'));
    match fields.iter().flat_map(|field| field.split([',', '-', '/'])).find(|word| !plain(word)).or(seventh_day) {
        Some(word) => Err(ScheduleError::Dialect(word.to_owned())),
        None => {
            let parser = CronParser::builder().sloppy_ranges(true).build();
            parser.parse(&text.replace('?', "*")).map_err(|error| ScheduleError::Syntax(error.to_string()))
        }
    }
}

/// A cron trigger, with its state at the latest time asked.
#[derive(Clone, Debug)]
pub(crate) struct Clock {
    start: Cron,
    end: Cron,
    zone: TimeZone,
    epoch: Timestamp,
    open: bool,
    /// When `open` may next change.
    pub(crate) until: Time,
}

impl Clock {
    /// `epoch` is the date of time 0. `None` if KEDA would refuse a schedule.
    pub(crate) fn new(window: &CronWindow, epoch: Timestamp) -> Option<Self> {
        let (start, end) = (parse(&window.start).ok()?, parse(&window.end).ok()?);
        Some(Self { start, end, zone: window.zone.clone(), epoch, open: false, until: Time::LONG_AGO })
    }

    /// `cronScaler.GetMetricsAndActivity`: the window is open when the next end comes no later than the next start.
    pub(crate) fn is_open(&mut self, now: Time) -> bool {
        if now >= self.until {
            let (start, end) = (self.next(&self.start, now), self.next(&self.end, now));
            // A schedule that never fires gives Go's zero time, which is before any other.
            self.open = match (start, end) {
                (Some(start), Some(end)) => end <= start,
                _ => end.is_none(),
            };
            self.until = start.into_iter().chain(end).min().unwrap_or(Time::NEVER);
        }
        self.open
    }

    /// `SpecSchedule.Next`: the first moment after `now` at which the wall clock matches. So a time that daylight
    /// saving skips does not fire that day, and one that it repeats fires twice.
    fn next(&self, schedule: &Cron, now: Time) -> Option<Time> {
        let now = self.epoch.checked_add(SignedDuration::from_millis(now.millis())).ok()?;
        let limit = now.checked_add(SignedDuration::from_hours(5 * 366 * 24)).ok()?;
        let mut from = Timestamp::from_second(now.as_millisecond().div_euclid(1000) + 1).ok()?;
        while from < limit {
            let offset = self.zone.to_offset(from);
            let wall = schedule.find_next_occurrence(&offset.to_datetime(from), true).ok()?;
            let moment = offset.to_timestamp(wall).ok()?;
            match self.zone.following(from).next().map(|change| change.timestamp()) {
                Some(change) if change <= moment => from = change,
                _ => {
                    return Some(
                        Time::ZERO + Duration::from_millis(moment.as_millisecond() - self.epoch.as_millisecond()),
                    );
                }
            }
        }
        None
    }
}
