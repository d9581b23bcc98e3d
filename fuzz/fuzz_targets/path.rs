//! A path that is read is written so that it reads the same, and finds what was set there.
#![no_main]

use replicast_input::{FieldPath, Setting};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<Setting>();
    let Ok(path) = text.parse::<FieldPath>() else { return };
    let again: FieldPath = path.to_string().parse().expect("a written path is read");
    assert_eq!(again.to_string(), path.to_string());
    let mut tree = json!({"a": [{"name": "b", "c": 1}], "d": {}});
    if path.set(&mut tree, json!("b")).is_ok() && !text.contains('=') {
        assert_eq!(path.get(&tree), Some(&json!("b")));
    }
});
