//! What the name of a column says about it.

use super::{Unit, number};

/// A name's letters and digits in lower case, so that `Time Stamp` and `timestamp` are the same.
pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name's words in lower case; `elapsedMs` has two.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether every word is about time, as in `Time (UTC)` or `elapsed_ms`, but not in `response time`.
pub(super) fn is_time(name: &str) -> bool {
    const TIMES: [&str; 20] = [
        "time",
        "times",
        "timestamp",
        "stamp",
        "date",
        "datetime",
        "t",
        "ts",
        "ds",
        "epoch",
        "unix",
        "elapsed",
        "offset",
        "period",
        "bucket",
        "utc",
        "local",
        "generated",
        "zeit",
        "datum",
    ];
    let words = words(name);
    let filler = |word: &str| ["in", "since", "from", "start"].contains(&word) && words.len() > 1;
    !words.is_empty()
        && words.iter().all(|word| TIMES.contains(&word.as_str()) || number::seconds_in(word).is_some() || filler(word))
}

/// Whether a cell could be seconds since 1970, or thousandths, millionths or billionths of them, in this century.
pub(super) fn is_epoch(cell: &str) -> bool {
    let within = |number: f64| [1.0, 1e3, 1e6, 1e9].iter().any(|scale| (9e8..2.5e9).contains(&(number / scale)));
    cell.parse().is_ok_and(within)
}

/// The seconds in the unit of time that a name states, as in `elapsed (min)`.
pub(super) fn time_unit(name: &str) -> Option<f64> {
    let words = words(name);
    // In `min_delay` the first word is no unit.
    let first_is_unit = words.len() == 1 || words.first().is_some_and(|word| word.len() > 3);
    words.iter().skip(usize::from(!first_is_unit)).rev().find_map(|word| number::seconds_in(word))
}

/// The unit that a name states, for values that carry none.
pub(super) fn unit(name: &str) -> Unit {
    let words = words(name);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let lower = name.to_lowercase();
    if name.contains('%') || has(&["percent", "percentage", "pct", "cpuutilization"]) {
        Unit::Percent
    } else if has(&["nanocores", "nanocore"]) || has(&["cpu", "cores"]) && has(&["nano"]) {
        Unit::Nanocores
    } else if has(&["millicores", "millicore", "millicpu", "mcores", "mcpu"])
        || has(&["cpu", "cores"]) && has(&["m", "milli"])
    {
        Unit::Millicores
    } else if has(&["cores", "vcpu"]) {
        Unit::Cores
    } else if has(&["utilization", "utilisation"]) {
        Unit::Percent
    } else if lower.ends_with("/s") || has(&["rps", "qps"]) || lower.contains("persecond") {
        Unit::PerSecond
    } else if has(&["bytes"]) {
        Unit::Bytes
    } else {
        Unit::Plain
    }
}
