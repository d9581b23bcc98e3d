//! Any line of `expect` is resolved against the checkout example, or refused.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use replicast_input::{Cache, LoadOptions, Located, Location, Scenario};
use replicast_study::Expectation;

static SCENARIO: LazyLock<Scenario> = LazyLock::new(|| {
    let path = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/checkout/scenario.yaml"));
    Scenario::load(path, &LoadOptions::default(), &Cache::default()).expect("the example loads")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = Located { value: text.to_owned(), location: Location::file("expect") };
    if let Err(error) = Expectation::list(&[line], &SCENARIO) {
        assert!(!error.to_string().is_empty());
    }
});
