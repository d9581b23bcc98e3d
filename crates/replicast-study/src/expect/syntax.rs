//! The text of an expectation.
//!
//! ```text
//! expectation = name comparison bound [when]
//! comparison  = "<" | "<=" | "==" | "!=" | ">=" | ">"
//! bound       = amount | [number "*"] "baseline" ["*" number] [("+" | "-") amount]
//! when        = "at" time | "by" time | "during" [time] ".." [time]
//! time        = duration | timestamp | "end"
//! ```

use replicast_input::Error;
use replicast_model::{Duration, Plan, Quantity, Time};

use super::{Bound, Comparison, When};
use crate::Unit;

const FORM: &str = "write a name, a comparison and a value, as in `checkout.unserved < 0.1%`";

/// An expectation cut into its parts.
pub(super) struct Parts<'a> {
    pub(super) name: &'a str,
    /// All that follows the name.
    pub(super) condition: &'a str,
    pub(super) comparison: Comparison,
    pub(super) bound: &'a str,
    /// The keyword of the time clause, and the rest of it.
    pub(super) clause: Option<(&'a str, &'a str)>,
}

pub(super) fn parts(text: &str) -> Result<Parts<'_>, Error> {
    let is_sign = |c| matches!(c, '<' | '>' | '=' | '!');
    let start = text.find(is_sign).ok_or_else(|| Error::new(format!("`{text}` compares nothing")).help(FORM))?;
    let (name, condition) = text.split_at(start);
    let rest = condition.trim_start_matches(is_sign);
    let sign = &condition[..condition.len() - rest.len()];
    let comparison = Comparison::ALL.into_iter().find(|comparison| comparison.sign() == sign).ok_or_else(|| {
        Error::new(format!("`{sign}` is not a comparison")).help("use one of <, <=, ==, !=, >= and >")
    })?;
    if rest.contains(is_sign) {
        return Err(Error::new(format!("`{text}` has more than one comparison")).help("give each its own line"));
    }
    let keyword = rest.split_whitespace().find(|word| matches!(*word, "at" | "by" | "during"));
    let split = keyword.and_then(|keyword| Some((keyword, rest.split_once(keyword)?)));
    let (bound, clause) = split.map_or((rest, None), |(keyword, (bound, time))| (bound, Some((keyword, time.trim()))));
    if name.trim().is_empty() || bound.trim().is_empty() {
        return Err(Error::new(format!("`{text}` lacks one side of its comparison")).help(FORM));
    }
    Ok(Parts { name: name.trim(), condition: condition.trim(), comparison, bound: bound.trim(), clause })
}

/// `ceiling` is the largest bare number that can be meant as a fraction.
pub(super) fn bound(text: &str, unit: Unit, ceiling: f64) -> Result<Bound, Error> {
    let Some((before, after)) = text.split_once("baseline") else {
        return amount(text, unit, ceiling).map(Bound::Value);
    };
    let malformed = || {
        Error::new(format!("`{text}` is not a bound"))
            .help("write `baseline`, `baseline * 1.05`, `baseline + 2`, or both as in `baseline * 1.1 + 30s`")
    };
    let (after, added) = after.split_at(after.find(['+', '-']).unwrap_or(after.len()));
    let factor = match (before.trim(), after.trim()) {
        ("", "") => Some(1.0),
        ("", after) => after.strip_prefix('*').and_then(fraction),
        (before, "") => before.strip_suffix('*').and_then(fraction),
        _ => None,
    };
    let factor = factor.ok_or_else(malformed)?;
    let Some((sign, added)) = added.split_at_checked(1) else { return Ok(Bound::Baseline { factor, offset: 0.0 }) };
    let sign = if sign == "-" { -1.0 } else { 1.0 };
    match percent(added) {
        // Percent of the baseline, unless the total is itself in percent.
        Some(share) if unit != Unit::Share => Ok(Bound::Baseline { factor: factor + sign * share, offset: 0.0 }),
        _ => Ok(Bound::Baseline { factor, offset: sign * amount(added.trim(), unit, ceiling)? }),
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn percent(text: &str) -> Option<f64> {
    number(text.trim().strip_suffix('%')?).map(|percent| percent / 100.0)
}

fn fraction(text: &str) -> Option<f64> {
    number(text).or_else(|| percent(text))
}

fn amount(text: &str, unit: Unit, ceiling: f64) -> Result<f64, Error> {
    let duration = || text.parse::<Duration>().ok();
    let quantity = || text.parse().ok().map(Quantity::to_f64);
    // `2m` pods would be two thousandths of one, and is a duration in the wrong place.
    let thousands = || quantity().filter(|_| text.ends_with(['k', 'M', 'G']));
    let (value, kind, example) = match unit {
        Unit::Count => (number(text).or_else(thousands), "a count", "4"),
        Unit::Money => (number(text).or_else(thousands), "a cost", "12.50"),
        Unit::Number => (number(text).or_else(quantity), "an amount of work", "250 or 4k"),
        Unit::Share => (number(text).filter(|&share| share <= ceiling).or_else(|| percent(text)), "a share", "5%"),
        Unit::Seconds => (number(text).or_else(|| duration().map(Duration::secs_f64)), "a duration", "90s or 2m"),
        Unit::Hours => (number(text).or_else(|| duration().map(Duration::hours)), "a number of hours", "120 or 120h"),
    };
    let fitting = value.filter(|value| *value >= 0.0);
    fitting.ok_or_else(|| Error::new(format!("`{text}` is not {kind}")).help(format!("write it like {example}")))
}

pub(super) fn when(clause: Option<(&str, &str)>, plan: &Plan) -> Result<When, Error> {
    match clause {
        None => Ok(When::During(Time::ZERO, plan.end())),
        Some(("at", time)) => moment(time, plan).map(When::At),
        Some(("by", time)) => moment(time, plan).map(When::By),
        Some((_, range)) => {
            let problem = |what| Error::new(format!("`during {range}` {what}")).help("write it like `during 10m..1h`");
            let (from, until) = range.split_once("..").ok_or_else(|| problem("has no end"))?;
            let side = |text: &str, open| if text.trim().is_empty() { Ok(open) } else { moment(text, plan) };
            let (from, until) = (side(from, Time::ZERO)?, side(until, plan.end())?);
            if from < until { Ok(When::During(from, until)) } else { Err(problem("covers no time")) }
        }
    }
}

/// A moment of a run: the time since its start, a timestamp, or `end`.
pub fn moment(text: &str, plan: &Plan) -> Result<Time, Error> {
    let text = text.trim();
    let time = if text == "end" {
        plan.end()
    } else if let Some(date) = replicast_input::trace::parse_timestamp(text).filter(|_| text.contains('-')) {
        let undated = || Error::new(format!("`{text}` is a date, and the run has none")).help("give it a `start`");
        Time::from_millis(date.millis() - plan.start.ok_or_else(undated)?.as_millisecond())
    } else {
        Time::ZERO + text.parse::<Duration>().map_err(|error| Error::new(error.to_string()))?
    };
    if (Time::ZERO..=plan.end()).contains(&time) {
        Ok(time)
    } else {
        Err(Error::new(format!("`{text}` is outside the run, which lasts {}", plan.duration)))
    }
}
