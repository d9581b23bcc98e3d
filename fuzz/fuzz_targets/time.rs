//! A date that is read lies between the years 1899 and 2202.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(time) = replicast_input::trace::parse_timestamp(text) {
        assert!((-2.24e9..7.33e9).contains(&time.secs_f64()));
    }
});
