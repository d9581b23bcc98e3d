//! Numbers, durations and moments as people read them.

use std::fmt::Display;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use replicast_model::{Duration, Plan, Time};
use replicast_study::Unit;

/// Three significant digits, and every digit of the whole part: `0.0123`, `4.5`, `12,345`.
pub fn number(value: f64) -> String {
    if value != 0.0 && !(1e-6..1e15).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    let text = fixed(value, decimals.max(0.0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// A number in few characters, for an axis: `950`, `1.2k`, `34M`.
pub fn compact(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value.abs() >= *size).unwrap_or((1.0, ""));
    number(value / size) + unit
}

/// So many decimals, with commas between the thousands.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let mut text = format!("{:.decimals$}", value.abs());
    let mut at = text.find('.').unwrap_or(text.len());
    while at > 3 {
        at -= 3;
        text.insert(at, ',');
    }
    if value < 0.0 { format!("-{text}") } else { text }
}

/// A count with its noun: `1 pod`, `1,200 pods`.
pub fn count<T: TryInto<u64>>(count: T, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{} {noun}{}", number(count as f64), if count == 1 { "" } else { "s" })
}

/// A fraction as a percentage. What is not quite nothing, or not quite all, never rounds to it.
pub fn share(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent > 0.0 && percent < 0.001 => "<0.001%".to_owned(),
        percent if (99.95..100.0 - 1e-9).contains(&percent) => ">99.9%".to_owned(),
        percent if percent.abs() < 1.0 => format!("{}%", number((percent * 1000.0).round() / 1000.0)),
        percent => format!("{}%", number(percent)),
    }
}

/// A cost: `$0.0042`, `$12.30`, `$1,204`.
pub fn money(amount: f64) -> String {
    let digits = match amount.abs() {
        size if size > 0.0 && size < 0.01 => fixed(size, 4),
        size if size < 999.995 => fixed(size, 2),
        size => number(size),
    };
    format!("{}${digits}", if amount < 0.0 { "-" } else { "" })
}

/// A duration rounded to its two largest units: `45s`, `2m30s`, `3h5m`, `2d4h`.
pub fn duration(duration: Duration) -> String {
    let millis = duration.millis();
    let unit = match millis.abs() {
        ..10_000 => 1,
        10_000..3_600_000 => 1000,
        3_600_000..86_400_000 => 60_000,
        _ => 3_600_000,
    };
    Duration::from_millis((millis.abs() + unit / 2) / unit * unit * millis.signum()).to_string()
}

/// A value in its unit.
pub fn amount(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Count | Unit::Number | Unit::Hours => number(value),
        Unit::Share => share(value),
        Unit::Seconds => duration(Duration::from_secs_f64(value)),
        Unit::Money => money(value),
    }
}

/// A list in a sentence: `a`, `a and b`, `a, b and c`, and past `most` items `a, b and 7 more`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{} more", number(more as f64))),
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// How a run's moments are named: by their UTC date if it has a start, else by the time since it began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// The date of time 0.
    pub start: Option<jiff::Timestamp>,
}

impl Clock {
    /// The clock of a plan.
    pub fn of(plan: &Plan) -> Self {
        Self { start: plan.start }
    }

    /// The UTC date of a moment.
    pub fn date(self, time: Time) -> Option<DateTime> {
        let moment = self.start?.checked_add(jiff::SignedDuration::from_millis(time.millis())).ok()?;
        Some(Offset::UTC.to_datetime(moment))
    }

    /// A moment: `2026-11-27 10:42:15`, or `10h42m15s`.
    pub fn moment(self, time: Time) -> String {
        match self.date(time) {
            Some(date) => format!("{} {}", date.date(), time_of_day(date)),
            None => time.to_string(),
        }
    }

    /// A moment in a text that has already named `near`: the date is left out if it is the same.
    pub fn moment_near(self, time: Time, near: Time) -> String {
        match (self.date(time), self.date(near)) {
            (Some(date), Some(near)) if date.date() == near.date() => time_of_day(date),
            _ => self.moment(time),
        }
    }

    /// A stretch: `2026-11-27 10:42 to 11:05`.
    pub fn span(self, from: Time, until: Time) -> String {
        format!("{} to {}", self.moment(from), self.moment_near(until, from))
    }
}

fn time_of_day(date: DateTime) -> String {
    date.strftime(if date.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).to_string()
}
