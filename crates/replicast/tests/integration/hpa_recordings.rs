//! The HPA decides as the real controller did, at every recorded sync.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::support::{Folder, root};

/// The part of a decision that must be equal.
fn compared(step: &Value) -> impl PartialEq + std::fmt::Debug {
    let conditions = ["AbleToScale", "ScalingActive", "ScalingLimited"].map(|kind| &step["conditions"][kind]);
    let events: Vec<_> = step["events"].as_array().unwrap().iter().map(|event| &event["reason"]).collect();
    let counts = [&step["replicas"], &step["desiredReplicas"], &step["proposedReplicas"]];
    (counts, conditions.map(|each| (&each["status"], &each["reason"])), events)
}

/// Replays a file, and gives the number of its steps.
fn replay(name: &str) -> usize {
    let path = root().join(format!("crates/replicast/tests/recordings/hpa/{name}.jsonl.gz"));
    let answers = Folder::with(&[]).run(&["decide", "--steps", path.to_str().unwrap(), "--format", "json"]).text();
    let cases = BufReader::new(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())).lines();
    let (mut answers, mut steps) = (answers.lines(), 0);
    for case in cases {
        let (case, answer): (Value, Value) = (case.unwrap().parse().unwrap(), answers.next().unwrap().parse().unwrap());
        assert_eq!(answer["case"], case["case"]);
        for (index, step) in case["steps"].as_array().unwrap().iter().enumerate() {
            assert_eq!(compared(&answer["steps"][index]), compared(&step["observed"]), "{} step {index}", case["case"]);
            steps += 1;
        }
    }
    steps
}

macro_rules! recordings {
    ($($name:ident: $steps:literal),* $(,)?) => {
        $(#[test]
        fn $name() {
            assert_eq!(replay(stringify!($name)), $steps);
        })*
    };
}

recordings! {
    behavior: 1812,
    bounds: 753,
    extreme: 324,
    legacy: 1144,
    manifests: 720,
    metrics: 1522,
    multi: 1140,
    named: 105,
    readiness: 1530,
    releases: 4321,
    requests: 1362,
    reversal: 1129,
    tolerance: 1154,
    v2beta1: 418,
    zero: 714,
}
