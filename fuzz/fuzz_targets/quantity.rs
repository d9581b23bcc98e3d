//! A quantity that is read is written so that it reads the same.
#![no_main]

use replicast_model::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(quantity) = text.parse::<Quantity>() {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
        assert_eq!(quantity.milli().0.signum(), quantity.units().signum());
    }
});
