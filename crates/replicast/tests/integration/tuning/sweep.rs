//! A sweep in one piece.

use serde_json::{Value, json};

use super::{TARGET, assert_same_totals, run_with, wave};
use crate::support::Folder;

/// Eighteen points, of which the six with `minReplicas` above `maxReplicas` are rejected.
pub(super) fn grid() -> Folder {
    wave(&format!(
        "sweep:
  parameters:
    '{TARGET}': {{from: 30, to: 130, step: 20}}
    'hpa/web:spec.minReplicas': [2, 9, 200]
  minimize: [cost, web.unserved]
  require: [web.unserved < 5%]
"
    ))
}

#[test]
fn shows_the_front_and_today() {
    insta::assert_snapshot!(grid().run(&["sweep", "s.yaml"]).text());
}

#[test]
fn the_front_is_what_no_feasible_run_beats() {
    let folder = grid();
    let result = folder.run(&["sweep", "s.yaml", "--format", "json", "--out", "out"]).json();
    assert_eq!((&result["runs"], &result["rejected"]), (&json!(18), &json!(6)));

    let csv = folder.read("out/runs.csv");
    let rows: Vec<Vec<_>> = csv.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let feasible = rows.iter().filter(|row| row.contains(&"feasible"));
    let points: Vec<(f64, f64)> = feasible.map(|row| (row[2].parse().unwrap(), row[3].parse().unwrap())).collect();
    let unbeaten = |own: &(f64, f64)| !points.iter().any(|other| other != own && other.0 <= own.0 && other.1 <= own.1);
    let mut expected: Vec<_> = points.iter().copied().filter(unbeaten).collect();
    expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
    expected.dedup();
    let place = |point: &Value| {
        (point["totals"]["cost"].as_f64().unwrap(), point["totals"]["workloads"]["web"]["unserved"].as_f64().unwrap())
    };
    assert_eq!(result["front"].as_array().unwrap().iter().map(place).collect::<Vec<_>>(), expected);
    assert!(rows.len() == 18 && expected.len() > 1);
    assert_eq!(rows[0][rows[0].len() - 2], "true", "the first point is today's");

    assert_eq!(place(&result["best"]), expected[0]);
    assert_same_totals(&result["best"]["totals"], &run_with(&folder, &[], &result["best"]["settings"]));
    let mut written: Vec<_> = folder.path("out").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    written.sort();
    assert_eq!(
        written,
        ["front.png", "front.svg", "heatmap.png", "heatmap.svg", "report.html", "runs.csv", "summary.json"]
    );
}

#[test]
fn takes_whole_objects_quantities_and_scenario_paths() {
    let folder = wave(
        "sweep:
  parameters:
    'hpa/web:spec.behavior': [{scaleDown: {stabilizationWindowSeconds: 0}}, {scaleDown: {selectPolicy: Disabled}}]
    'deploy/web:spec.template.spec.containers[0].resources.requests.cpu': {from: 500m, to: 1, step: 500m}
    workloads.web.lifecycle.shutdown: [5s, 20s]
  require: [web.ready >= 2, cost < baseline]
",
    );
    let result = folder.run(&["sweep", "s.yaml", "--format", "json", "--runs", "2"]).json();
    assert_eq!(result["runs"], 8);
    assert_eq!(
        result["best"]["settings"]["hpa/web:spec.behavior"],
        json!({"scaleDown": {"stabilizationWindowSeconds": 0}})
    );
    let cost = |path: &str| result["influence"][path]["cost"]["share"].as_f64().unwrap();
    assert!(cost("hpa/web:spec.behavior") > 10.0 * cost("workloads.web.lifecycle.shutdown"));
}

#[test]
fn ends_with_1_when_no_point_meets_the_requirements() {
    let ran = grid().run(&["sweep", "s.yaml", "--set", "sweep.require=[cost < 0.01]", "--format", "json"]);
    let result: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, &result["best"], &result["front"]), (1, &Value::Null, &json!([])));
}

#[test]
fn refuses_a_sweep_that_cannot_run() {
    let refusal = |section: &str| wave(section).run(&["sweep", "s.yaml"]).refusal();
    assert!(refusal("").contains("no `sweep` section"));
    assert!(refusal("sweep: {parameters: {'hpa/web:spec.minReplica': [1]}}").contains("minReplicas"));
    assert!(refusal("sweep: {parameters: {'hpa/web:spec.minReplicas': [200, 300]}}").contains("every point"));
    assert!(refusal("sweep: {parameters: {seed: [1]}, minimize: [web.unservd]}").contains("s.yaml:8"));
}
