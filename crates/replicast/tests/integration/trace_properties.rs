//! Whatever the spelling, a trace is read to the times and values that were written; and no text causes a panic.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::Offset;
use proptest::prelude::*;
use proptest::sample::select;
use replicast_input::trace::{DateOrder, DecimalMark, TraceFile, TraceOptions, parse_timestamp};
use replicast_model::Time;

use crate::support::cases;
use crate::trace_formats::{column, read};

/// From 2002 to 2033.
const SECONDS: std::ops::Range<i64> = 1_010_000_000..2_000_000_000;
const SPELLINGS: [&str; 11] = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%y %-I:%M:%S %p",
    "%-d %B %Y %H:%M:%S",
    "%a %b %e %H:%M:%S UTC %Y",
    "%Y%m%dT%H%M%SZ",
    "%s",
    "%s000",
    "%s000000000",
];

fn spelt(seconds: i64, spelling: &str) -> String {
    Timestamp::from_second(seconds).unwrap().strftime(spelling).to_string()
}

fn day_first() -> TraceOptions {
    TraceOptions { date_order: Some(DateOrder::DayFirst), ..column("load") }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_time_is_the_same_at_any_offset(millis in SECONDS.start * 1000..SECONDS.end * 1000, quarters in -48..56) {
        let offset = Offset::from_seconds(quarters * 900).unwrap();
        let text = Timestamp::from_millisecond(millis).unwrap().display_with_offset(offset).to_string();
        prop_assert_eq!(parse_timestamp(&text), Some(Time::from_millis(millis)));
    }

    #[test]
    fn a_value_is_the_same_with_any_marks_and_unit(
        hundredths in 0..1_000_000_000_i64,
        (group, point) in select(&[("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u{a0}", ",")][..]),
        (unit, factor) in select(&[("", 1.0), ("m", 1e-3), ("K req/s", 1e3), (" MiB", 1_048_576.0), (" %", 1.0)][..]),
    ) {
        let mut whole = (hundredths / 100).to_string();
        (1..whole.len()).rev().skip(2).step_by(3).for_each(|place| whole.insert_str(place, group));
        let trace = read(&format!("time;load\n0;{whole}{point}{:02}{unit}", hundredths % 100), &column("")).unwrap();
        let expected = hundredths as f64 / 100.0 * factor;
        prop_assert!((trace.summary.max - expected).abs() <= expected * 1e-12);
    }

    #[test]
    fn a_trace_is_the_same_in_any_dialect_and_order(
        rows in prop::collection::btree_map(SECONDS, 0.0..1e6_f64, 1..20).prop_map(Vec::from_iter).prop_shuffle(),
        spelling in select(&SPELLINGS[..]),
        separator in select(&[",", ";", "\t", "|", ", "][..]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n"][..]),
        (titled, quoted, commas, reversed) in any::<(bool, bool, bool, bool)>(),
    ) {
        let commas = commas && !separator.contains(',');
        let line = |time: String, value: String| {
            let mut cells = [time, value].map(|cell| if quoted { format!("\"{cell}\"") } else { cell });
            cells.rotate_left(usize::from(reversed));
            cells.join(separator) + line_end
        };
        let mut text = if titled { format!("Load of the shop{line_end}") } else { String::new() } + &line("Time".into(), "Load".into());
        for (seconds, value) in &rows {
            text += &line(spelt(*seconds, spelling), value.to_string().replace('.', if commas { "," } else { "." }));
        }
        let mut expected: Vec<_> = rows.iter().map(|&(seconds, value)| (Time::from_secs(seconds), value)).collect();
        expected.sort_by_key(|&(time, _)| time);
        let table = read(&text, &day_first()).unwrap().table;
        prop_assert_eq!(table.times.iter().copied().zip(table.values.iter().copied()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_sum_of_pods_is_the_sum_of_those_alive(pods in prop::collection::vec((0..30_usize, 2..30_usize, 0..1000_u32), 1..6)) {
        let alive = |row: usize| pods.iter().map(move |&(first, rows, value)| (first..first + rows).contains(&row).then_some(value));
        let line = |row: usize| alive(row).fold((row * 60).to_string(), |line, value| format!("{line},{}", value.map_or(String::new(), |value| value.to_string())));
        let header = (0..pods.len()).fold("time".to_owned(), |line, pod| format!("{line},web-{pod}"));
        let text = (0..60).map(line).fold(header, |text, line| text + "\n" + &line);
        let trace = read(&text, &TraceOptions { sum: Some("web-*".into()), ..column("") }).unwrap();
        let expected = (0..60).filter_map(|row| alive(row).flatten().reduce(|a, b| a + b)).map(f64::from);
        prop_assert_eq!(trace.table.values.to_vec(), expected.collect::<Vec<_>>());
    }

    #[test]
    fn any_text_is_read_or_refused(
        text in r#"(time|created|duration|cpu|memory|[,;\t\n"]|[0-9]{1,11}|2026-01-31|[-+:./TZe% é]|Mi|Jan|null){0,40}"#,
        counter in any::<bool>(),
    ) {
        let Ok(file) = TraceFile::parse(Path::new("any"), &text) else { return Ok(()) };
        let options = TraceOptions { counter, sum: Some("*".into()), decimal: Some(DecimalMark::Point), ..column("") };
        let _ = (file.delays(None), file.pods(&options));
        if let Ok(trace) = file.series(&options) {
            prop_assert!(trace.table.times.is_sorted_by(|a, b| a < b) && trace.end() > trace.last());
            prop_assert!(trace.table.values.iter().all(|value| value.is_finite()));
        }
    }
}
