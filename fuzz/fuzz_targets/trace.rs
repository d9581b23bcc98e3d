//! Any text is refused, or gives series with ascending times and finite values.
#![no_main]

use std::path::Path;

use replicast_input::trace::{TraceFile, TraceOptions, looks_like_trace};

libfuzzer_sys::fuzz_target!(|text: &str| {
    looks_like_trace(text);
    let Ok(file) = TraceFile::parse(Path::new("trace"), text) else { return };
    let plain = TraceOptions::default();
    let _ = (file.delays(None), file.pods(&plain));
    let first = TraceOptions { column: file.columns().first().map(|&name| name.to_owned()), ..plain.clone() };
    let sum = TraceOptions { sum: Some("*".into()), ..plain.clone() };
    let rates = TraceOptions { counter: true, time_zone: Some("Europe/Berlin".into()), ..sum.clone() };
    for trace in [plain, first, sum, rates].iter().filter_map(|options| file.series(options).ok()) {
        assert!(trace.table.times.is_sorted_by(|a, b| a < b) && trace.last() < trace.end());
        assert_eq!(trace.table.times.len(), trace.table.values.len());
        assert!(trace.table.values.iter().all(|value| value.is_finite()));
    }
});
