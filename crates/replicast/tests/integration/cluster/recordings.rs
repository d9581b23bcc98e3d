//! Whole scenarios against what real controllers did with them. See `tests/recordings/cluster/README.md`.

use std::collections::BTreeMap;
use std::path::Path;

use replicast_input::{Cache, LoadOptions, Scenario};
use replicast_study::{Recording, Series};
use serde_json::Value;

use crate::support::root;

/// One scan, and a little for the API server.
const SLACK: f64 = 12.0;
/// A value that is held for less need not be matched.
const FLICKER: f64 = 3.0;

/// Seconds and counts, each holding until the next.
type Steps = Vec<(f64, f64)>;

fn recorded(recording: &Value) -> BTreeMap<String, Steps> {
    let mut series = BTreeMap::<_, Steps>::new();
    for sample in recording["samples"].as_array().unwrap() {
        for (section, ready) in [("workloads", "ready"), ("nodeGroups", "nodes")] {
            for (name, counts) in sample[section].as_object().unwrap() {
                for (key, count) in counts.as_object().unwrap() {
                    let steps =
                        series.entry(format!("{name}.{}", if key == "ready" { ready } else { key })).or_default();
                    steps.push((sample["t"].as_f64().unwrap(), count.as_f64().unwrap()));
                    steps.dedup_by_key(|step| step.1);
                }
            }
        }
    }
    series
}

fn simulated(path: &Path, seed: u64) -> BTreeMap<String, Steps> {
    let options = LoadOptions { seed: Some(seed), ..LoadOptions::default() };
    let scenario = Scenario::load(path, &options, &Cache::default()).unwrap();
    let plan = scenario.plan();
    let mut recording = Recording::new(plan);
    replicast_engine::run(plan, &mut recording);
    let steps =
        |series| recording.curve(series).steps().iter().map(|(time, value)| (time.secs_f64(), *value)).collect();
    Series::all(plan).map(|series| (series.name(plan), steps(series))).collect()
}

/// The first moment at which `one` holds a value that `other` has nowhere within the slack. With `in_passing` it is
/// enough that `other` goes past the value.
fn unmatched(one: &Steps, other: &Steps, duration: f64, in_passing: bool) -> Option<(f64, f64)> {
    let ends = one.iter().skip(1).map(|step| step.0).chain([duration]);
    let held = one.iter().zip(ends).filter(|((begin, _), end)| end - begin >= FLICKER);
    let mut moments = held.flat_map(|(&(begin, value), end)| {
        (0..)
            .map(move |second| (begin + f64::from(second), value))
            .take_while(move |it| it.0 < end.min(duration - SLACK))
    });
    moments.find(|&(time, value)| {
        let after = |time: f64| other.partition_point(|step| step.0 <= time);
        let near = &other[after(time - SLACK).saturating_sub(1)..after(time + SLACK)];
        let passed = near.iter().any(|step| step.1 <= value) && near.iter().any(|step| step.1 >= value);
        !(near.iter().any(|step| step.1 == value) || (in_passing && passed))
    })
}

fn difference(path: &Path, seed: u64) -> Option<String> {
    let recording: Value = serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
    let (duration, ours) = (recording["duration"].as_f64().unwrap(), simulated(path, seed));
    recorded(&recording).iter().find_map(|(name, real)| {
        let in_passing = name.ends_with(".ready") || name.ends_with(".pending");
        [("recorded", real, &ours[name]), ("simulated", &ours[name], real)].into_iter().find_map(
            |(whose, one, other)| {
                let (time, value) = unmatched(one, other, duration, in_passing)?;
                Some(format!("{}: {name}: the {whose} value {value} at {time:.0} s has no counterpart", path.display()))
            },
        )
    })
}

#[test]
fn every_recorded_scenario_is_reproduced() {
    let files = std::fs::read_dir(root().join("crates/replicast/tests/recordings/cluster")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let scenarios: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "yaml")).collect();
    assert_eq!(scenarios.len(), 31);
    // Real controllers break ties at random, so one matching seed is enough.
    let failing = |path: &Path| (1..=5).map(|seed| difference(path, seed)).collect::<Option<Vec<_>>>();
    let failures: Vec<_> = scenarios.iter().filter_map(|path| failing(path)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn the_comparison_notices_a_step_that_is_two_scans_late() {
    let step_at = |time| vec![(0.0, 1.0), (time, 2.0)];
    assert_eq!(unmatched(&step_at(30.0), &step_at(40.0), 100.0, false), None);
    assert_eq!(unmatched(&step_at(30.0), &step_at(50.0), 100.0, false), Some((30.0, 2.0)));
}
