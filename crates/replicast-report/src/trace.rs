//! How a trace was read.

use jiff::Timestamp;
use replicast_input::Error;
use replicast_input::trace::{self, Trace, Unit};
use replicast_model::Time;
use serde_json::{Value, json};

use crate::chart::Sparklines;
use crate::human::{self, Clock, count, duration, number};
use crate::{Doc, Table, Text};

/// One series: its span, its values, a small chart, and what to beware of. `others` is how many more the file has.
pub fn doc(file: &str, trace: &Trace, others: usize) -> Doc {
    let (first, clock) = (trace.first(), clock(trace));
    let length = trace.last() - first;
    let span = match trace.clock {
        trace::Clock::Dates => format!("{} UTC", clock.span(Time::ZERO, Time::ZERO + length)),
        trace::Clock::Elapsed => format!("{first} to {} from the start", trace.last()),
    };
    let zone = if trace.assumed_utc { "; the file names no zone (--time-zone)" } else { "" };
    let skipped = if trace.skipped > 0 {
        format!(", and {} left out", count(trace.skipped, "empty cell"))
    } else {
        String::new()
    };
    let [min, mean, max] = values(trace);
    let mut facts = Table::new(["", ""]);
    facts.row(["series", &trace.column]).row(["time".to_owned(), format!("{span} ({}){zone}", duration(length))]);
    facts.row([
        "rows".to_owned(),
        format!("{}, {} apart{skipped}", number(trace.summary.points as f64), duration(trace.step)),
    ]);
    facts.row(["values".to_owned(), format!("{min} to {max}, with a mean of {mean}")]);

    let since = |time: Time| Time::ZERO + (time - first);
    let curve =
        trace.table.times.iter().zip(trace.table.values.iter()).map(|(&time, &value)| (since(time), value)).collect();
    let gaps: Vec<_> = trace.gaps.iter().map(|gap| since(gap.from)..since(gap.until)).collect();
    let mut chart = Sparklines::new(clock, since(trace.end()));
    chart.curve("values", replicast_study::Unit::Number, &curve).marks("gaps", &gaps);

    let mut doc = Doc::new();
    doc.title(file).table(facts).sparklines(chart).list(trace.notes.iter().map(|note| Text::prose(note.to_string())));
    if others > 0 {
        doc.paragraph(Text::prose(format!(
            "The file has {} more series; choose one with `--column`.",
            number(others as f64)
        )));
    }
    doc
}

/// A line for each of a file's first series; it has `total` in all.
pub fn overview(file: &str, series: &[(&str, Result<Trace, Error>)], total: usize) -> Doc {
    let mut table = Table::new(["series", "rows", "step", "min", "mean", "max"]);
    let mut unread = Vec::new();
    for (name, trace) in series {
        match trace {
            Ok(trace) => {
                let shape = [(*name).to_owned(), number(trace.summary.points as f64), duration(trace.step)];
                table.row(shape.into_iter().chain(values(trace)));
            }
            Err(error) => unread.push(Text::prose(error.message())),
        }
    }
    let shown = if total > series.len() { format!("; these are the first {}", series.len()) } else { String::new() };
    let advice = "Look at one with `--column NAME`, or at a sum with `--sum PATTERN`.";
    let mut doc = Doc::new();
    doc.title(format!("{file} has {} series{shown}", number(total as f64)));
    doc.table(table).list(unread).paragraph(Text::prose(advice));
    doc
}

/// One series, for programs. Times are RFC 3339, or seconds where the file has no dates.
pub fn json(trace: &Trace) -> Value {
    let moment = |time: Time| match (trace.clock, Timestamp::from_millisecond(time.millis())) {
        (trace::Clock::Dates, Ok(date)) => json!(date),
        _ => json!(time),
    };
    let gaps: Vec<Value> =
        trace.gaps.iter().map(|gap| json!({"from": moment(gap.from), "until": moment(gap.until)})).collect();
    json!({
        "column": trace.column,
        "points": trace.summary.points,
        "first": moment(trace.first()),
        "last": moment(trace.last()),
        "min": trace.summary.min,
        "max": trace.summary.max,
        "mean": trace.summary.mean,
        "step": trace.step,
        "unit": unit_name(trace.unit),
        "skipped": trace.skipped,
        "gaps": gaps,
        "notes": trace.notes.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

fn clock(trace: &Trace) -> Clock {
    let start = Timestamp::from_millisecond(trace.first().millis()).ok();
    Clock { start: start.filter(|_| trace.clock == trace::Clock::Dates) }
}

/// The least, the mean and the greatest, each with its unit.
fn values(trace: &Trace) -> [String; 3] {
    [trace.summary.min, trace.summary.mean, trace.summary.max].map(|value| match (trace.unit, unit_name(trace.unit)) {
        (Unit::Percent, _) => human::share(value / 100.0),
        (Unit::Bytes, _) => {
            let sizes =
                [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")].map(|(bits, name)| (2_f64.powi(bits), name));
            let (size, name) = sizes.into_iter().find(|(size, _)| value.abs() >= *size).unwrap_or((1.0, "B"));
            format!("{} {name}", number(value / size))
        }
        (Unit::PerSecond, _) => format!("{}/s", number(value)),
        (Unit::PerMinute, _) => format!("{}/min", number(value)),
        (_, Some(name)) => format!("{} {name}", number(value)),
        (_, None) => number(value),
    })
}

fn unit_name(unit: Unit) -> Option<&'static str> {
    Some(match unit {
        Unit::Plain => return None,
        Unit::Percent => "percent",
        Unit::Bytes => "bytes",
        Unit::Cores => "cores",
        Unit::Millicores => "millicores",
        Unit::Nanocores => "nanocores",
        Unit::Seconds => "seconds",
        Unit::PerSecond => "perSecond",
        Unit::PerMinute => "perMinute",
    })
}
