//! `backtest` scores a scenario against recordings and says why they part; `--fit` finds the usage and delays.

use replicast_input::Document;
use replicast_model::Time;
use replicast_study::{Recording, Series};
use serde_json::{Value, json};

use crate::scenario_files::{folder, open, settings};
use crate::support::{Folder, root};

/// Two hours of waves, in which the HPA moves between 3 and 9 pods.
const WAVES: &str = "duration: 2h
manifests: [web.yaml]
workloads:
  web:
    load: {sine: {min: 70, max: 230, period: 40m}, hold: 15s}
    cpu: {base: 40m, perLoad: 10m}
    lifecycle: {ready: 70s}
";
const OBSERVED: &str =
    "    observed: {replicas: {file: seen.csv, column: replicas}, ready: {file: seen.csv, column: ready}}\n";
const TARGET: &str = "hpa/web:spec.metrics[0].resource.target.averageUtilization";

/// A folder whose `s.yaml` is `WAVES`, and has observed, every 15 s, a run of it with these settings.
fn observing(changes: &[&str]) -> Folder {
    let folder = folder(WAVES, &[]);

    let scenario = open(&folder, &Default::default()).unwrap();
    let scenario = scenario.with(&settings(changes)).unwrap();
    let mut run = Recording::new(scenario.plan());
    replicast_engine::run(scenario.plan(), &mut run);
    let row = |second: i64| {
        let mut series = Series::all(scenario.plan()).map(|series| run.curve(series).at(Time::from_secs(second)));
        let [replicas, ready, _, load] = std::array::from_fn(|_| series.next().unwrap());
        format!("{second},{replicas},{ready},{}\n", 0.04 * ready + 0.01 * load)
    };
    folder
        .write("seen.csv", format!("time,replicas,ready,cpu\n{}", (0..7200).step_by(15).map(row).collect::<String>()));
    folder.write("s.yaml", format!("{WAVES}{OBSERVED}"));
    folder
}

fn backtest(folder: &Folder, more: &[&str]) -> Value {
    folder.run(&[&["backtest", "s.yaml", "--format", "json"], more].concat()).json()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn the_true_scenario_is_exact_and_beats_the_naive_count() {
    let replicas = &backtest(&observing(&[]), &[])["series"]["web.replicas"];
    assert_eq!([&replicas["exact"], &replicas["hoursError"], &replicas["peakError"]], [1.0, 0.0, 0.0]);
    assert!(replicas["firstDivergence"].is_null() && number(&replicas["naive"]["exact"]) < 0.6, "{replicas}");
}

#[test]
fn a_wrong_target_scores_worse_and_is_named_where_they_first_part() {
    let folder = observing(&[]);
    let wrong = ["--set", &format!("{TARGET}=80")];
    let replicas = &backtest(&folder, &wrong)["series"]["web.replicas"];
    assert!(number(&replicas["exact"]) < 0.3 && number(&replicas["hoursError"]) < -0.15, "{replicas}");
    assert_eq!(replicas["firstDivergence"]["cause"], "ChangedTarget");
    insta::assert_snapshot!(folder.run(&[&["backtest", "s.yaml", "--out", "out"], &wrong[..]].concat()).text());
    assert!(folder.read("out/backtest.svg").contains("observed") && folder.read("out/report.html").contains("<svg"));
}

#[test]
fn what_the_scenario_leaves_out_is_named_as_the_cause() {
    let cases = [
        ("events=[{at: 41m, scale: {workload: web, replicas: 10}}]", "web.replicas", "ManualScale", 2460.0),
        ("events=[{at: 42m, killPods: {workload: web, count: 1}}]", "web.ready", "Rollout", 2520.0),
        ("hpa/web:spec.maxReplicas=6", "web.replicas", "ChangedMaximum", 900.0),
        ("hpa/web:spec.minReplicas=6", "web.replicas", "ChangedMinimum", 300.0),
    ];
    for (setting, series, cause, near) in cases {
        let first = &backtest(&observing(&[setting]), &[])["series"][series]["firstDivergence"];
        assert!(first["cause"] == cause && (number(&first["at"]) - near).abs() <= 310.0, "{setting}: {first}");
    }
}

#[test]
fn a_burst_between_two_rows_is_put_down_to_the_trace() {
    let folder = observing(&["workloads.web.load=100", "events=[{at: 31m, for: 1m, surge: {factor: 2}}]"]);
    folder.write("load.csv", (0..24).fold("time,load\n".to_owned(), |text, row| format!("{text}{},100\n", row * 300)));
    let result = backtest(&folder, &["--set", "workloads.web.load={file: load.csv}"]);
    assert_eq!(result["series"]["web.replicas"]["firstDivergence"]["cause"], "CoarseTrace");
}

#[test]
fn with_observed_cpu_the_fit_determines_everything_and_its_lines_give_its_score() {
    let folder = observing(&[]);
    let known = WAVES.lines().take(5).map(|line| format!("{line}\n")).collect::<String>();
    folder.write("s.yaml", known + &OBSERVED.replace("}}\n", "}, cpu: {file: seen.csv, column: cpu}}\n"));
    let fit = backtest(&folder, &["--fit", "--holdout", "0%"]);
    for (path, truth, margin) in
        [("cpu.base", 0.04, 0.004), ("cpu.perLoad", 0.01, 0.001), ("lifecycle.ready", 70.0, 15.0)]
    {
        let estimate = &fit["estimates"][format!("workloads.web.{path}")];
        assert!(
            estimate["certainty"] == "determined" && (number(&estimate["value"]) - truth).abs() <= margin,
            "{path}: {estimate}"
        );
    }
    let settings: Vec<_> =
        fit["settings"].as_object().unwrap().iter().map(|(path, value)| format!("--set={path}={value}")).collect();
    assert_eq!(backtest(&folder, &settings.iter().map(String::as_str).collect::<Vec<_>>())["series"], fit["series"]);
    insta::assert_snapshot!(folder.run(&["backtest", "s.yaml", "--fit"]).text());
}

#[test]
fn the_fit_does_not_see_the_holdout() {
    let [plain, disturbed] = [&[][..], &["events=[{at: 90m, for: 30m, surge: {factor: 0.3}}]"]]
        .map(|settings| backtest(&observing(settings), &["--fit"]));
    assert_eq!((&plain["estimates"], &plain["from"]), (&disturbed["estimates"], &json!(5040)));
    assert!(
        number(&plain["series"]["web.replicas"]["exact"]) > number(&disturbed["series"]["web.replicas"]["exact"]) + 0.3
    );
}

#[test]
fn a_count_that_never_moves_determines_nothing() {
    let fit =
        backtest(&observing(&["hpa/web:spec.minReplicas=10"]), &["--fit", "--set", "hpa/web:spec.minReplicas=10"]);
    assert!(
        fit["estimates"].as_object().unwrap().values().all(|estimate| estimate["certainty"] == "undetermined"),
        "{fit}"
    );
    assert_eq!(fit["settings"], json!({}));
}

#[test]
fn the_fit_keeps_what_needs_no_fitting() {
    let folder = observing(&[]);
    assert_eq!(backtest(&folder, &["--fit"])["settings"]["workloads.web.cpu.perLoad"], "10m");
    let cores = [
        "--fit",
        "--set",
        "workloads.web.cpu={perLoad: 1}",
        "--set",
        "workloads.web.load={file: seen.csv, column: cpu}",
    ];
    assert!(backtest(&folder, &cores)["estimates"]["workloads.web.cpu.perLoad"].is_null());
}

#[test]
fn a_short_recording_is_pointed_out() {
    let text = observing(&[]).run(&["backtest", "s.yaml", "--set", "duration=6h"]).text();
    assert!(text.contains("covers only 2h of 6h"), "{text}");
}

#[test]
fn a_scenario_with_nothing_observed_is_refused() {
    assert!(folder(WAVES, &[]).run(&["backtest", "s.yaml"]).refusal().contains("observed: {replicas"));
}

/// A recorded scenario with what really happened as `observed`, and without its usage and delays.
fn recorded_case(name: &str) -> Folder {
    let path = root().join("crates/replicast/tests/recordings/cluster").join(name);
    let mut scenario = Document::read(&path.with_extension("yaml")).unwrap()[0].tree().clone();
    let recording: Value = serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
    let steps = |pointer: &str| {
        let samples = recording["samples"].as_array().unwrap().iter();
        let mut rows: Vec<_> = samples
            .map(|sample| json!([format!("{}s", sample["t"]), sample.pointer(pointer).unwrap_or(&json!(0))]))
            .collect();
        rows.dedup_by(|later, earlier| later[0] == earlier[0] || later[1] == earlier[1]);
        json!({"steps": rows})
    };
    if let Some(web) = scenario.pointer_mut("/workloads/web").and_then(Value::as_object_mut) {
        web.retain(|key, _| key != "cpu" && key != "lifecycle");
        web.insert(
            "observed".into(),
            json!({"replicas": steps("/workloads/web/replicas"), "ready": steps("/workloads/web/ready")}),
        );
    }
    if let Some(group) = scenario.pointer_mut("/cluster/nodeGroups/general").and_then(Value::as_object_mut) {
        group.remove("provision");
        group.insert("observed".into(), json!({"nodes": steps("/nodeGroups/general/ready")}));
    }
    Folder::with(&[("s.yaml", &scenario.to_string())])
}

#[test]
fn the_fit_recovers_the_values_behind_real_controllers_recordings() {
    let (per_load, ready, provision) =
        ("workloads.web.cpu.perLoad", "workloads.web.lifecycle.ready", "cluster.nodeGroups.general.provision");
    let cases = [
        ("hpa-behavior-wave", vec![(per_load, 0.01), (ready, 11.0)]),
        ("hpa-default-window", vec![(per_load, 0.01), (ready, 11.0)]),
        ("hpa-throttled-climb", vec![(per_load, 0.01), (ready, 11.0)]),
        ("hpa-waits-for-nodes", vec![(per_load, 0.01), (ready, 11.0), (provision, 43.0)]),
        ("hpa-replicas-reset", vec![(ready, 26.0)]),
        ("upcoming-nodes", vec![(provision, 73.0)]),
    ];
    for (name, truths) in cases {
        let estimates = &backtest(&recorded_case(name), &["--fit"])["estimates"];
        for (path, truth) in truths {
            let margin = if path == per_load { 0.1 * truth } else { 3.0 };
            assert!((number(&estimates[path]["value"]) - truth).abs() <= margin, "{name}: {path}: {}", estimates[path]);
        }
        // Replicas alone do not show the base, and the fit must say so.
        assert_ne!(estimates["workloads.web.cpu.base"]["certainty"], "determined");
    }
}
