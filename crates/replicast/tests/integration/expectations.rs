//! Every form of `expect`, and what is refused so that it cannot pass by accident.

use proptest::prelude::*;
use replicast_input::{Cache, LoadOptions, Located, Location, Scenario};
use replicast_model::{Duration, Time};
use replicast_study::{Bound, Evidence, Expectation, Measure, Recording, Series, Subject, When, WorkloadSeries};
use serde_json::{Value, json};

use crate::support::{Folder, cases};

/// Two pods serve 20. The load is 10, and 30 from 10m to 20m, so 6,000 wait at 20m and are done by 30m.
/// `other` is scaled from 1 to 5 at 15m and to 3 at 25m.
const SCENARIO: &str = r#"
start: 2026-11-27T00:00:00Z
duration: 1h
manifests:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web.v2}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
     template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: other}, spec: {replicas: 1, selector: {matchLabels: {app: other}},
     template: {metadata: {labels: {app: other}}, spec: {containers: [{name: app}]}}}}
workloads:
  web.v2: {load: {steps: [[0s, 10], [10m, 30], [20m, 10]]}, capacity: 10, queue: true, cpu: {perLoad: 50m}}
cluster:
  nodeGroups:
    general: {min: 1, max: 1, allocatable: {cpu: 8, memory: 8Gi, pods: 110}, pricePerHour: 2}
events:
  - {at: 15m, scale: {workload: other, replicas: 5}}
  - {at: 25m, scale: {workload: other, replicas: 3}}
"#;

fn folder(lines: &[&str]) -> Folder {
    Folder::with(&[("s.yaml", &format!("{SCENARIO}expect: {}\n", json!(lines)))])
}

fn verdicts(lines: &[&str]) -> Vec<Value> {
    let ran = folder(lines).run(&["test", "s.yaml", "--format", "json"]);
    assert!(ran.status < 2, "{}", ran.stderr);
    serde_json::from_str::<Value>(&ran.stdout).unwrap()["scenarios"][0]["expect"].as_array().unwrap().clone()
}

fn scenario() -> Scenario {
    Scenario::load(&folder(&[]).path("s.yaml"), &LoadOptions::default(), &Cache::default()).unwrap()
}

fn resolve(text: &str, scenario: &Scenario) -> Result<Vec<Expectation>, replicast_input::Error> {
    Expectation::resolve(&Located { value: text.to_owned(), location: Location::file("test") }, scenario.plan())
}

#[test]
fn each_form_holds_where_it_should() {
    let lines = [
        "cost == 2",
        "general.nodeHours == 60m",
        "web.v2.podHours==2",
        "web.v2.unserved <= 0%",
        "web.v2.longestOverload == 10m",
        "web.v2.longestOverload == 600",
        "web.v2.utilization == 25% at 5m",
        "web.v2.utilization <= 0.5",
        "web.v2.backlog == 6k at 20m",
        "web.v2.backlog == 0 during 30m..",
        "web.v2.load == 10 during ..10m",
        "other.replicas == 5 at 15m",
        "other.replicas == 5 at 2026-11-27T00:15:00Z",
        "other.replicas == 5 by 15m",
        "other.replicas != 4",
        "other.replicas == 3 at end",
        "other.ready > 1 during 16m .. 1h",
        "general.nodes == 1",
        "events.FailedScheduling == 0",
        "findings.HpaNeverWorked == 0",
    ];
    let verdicts = verdicts(&lines);
    assert_eq!(verdicts.len(), lines.len());
    verdicts.iter().for_each(|verdict| assert_eq!(verdict["holds"], true, "{verdict}"));
}

#[test]
fn a_failure_has_its_value_and_the_moment_at_which_it_broke() {
    let failures = [
        ("cost < 1.5", 2.0, json!(2700)),
        ("web.v2.longestOverload <= 4m", 600.0, json!(841)),
        ("web.v2.backlog < 1500", 6000.0, json!(750)),
        ("other.replicas <= 2", 5.0, json!(900)),
        ("other.replicas == 5 during 15m..25m1s", 3.0, json!(1500)),
        ("other.replicas == 5 at 14m59s", 1.0, json!(899)),
        ("other.replicas >= 5 by 14m59s", 1.0, Value::Null),
        ("other.peakReplicas > 5", 5.0, Value::Null),
    ];
    for (verdict, (line, actual, at)) in verdicts(&failures.each_ref().map(|case| case.0)).iter().zip(&failures) {
        assert_eq!(
            (&verdict["holds"], &verdict["actual"], &verdict["brokeAt"]),
            (&json!(false), &json!(actual), at),
            "{line}"
        );
    }
}

#[test]
fn a_star_stands_for_each_workload_with_a_load_and_each_group() {
    let texts: Vec<_> =
        verdicts(&["*.ready >= 1", "\"*\".peakNodes == 1"]).iter().map(|one| one["expect"].clone()).collect();
    assert_eq!(texts, ["web.v2.ready >= 1", "general.peakNodes == 1"]);
}

#[test]
fn what_could_pass_by_accident_is_refused() {
    let scenario = scenario();
    let lines = [
        "othr.replicas == 1",
        "other.replica == 1",
        "other.nodes == 1",
        "general.unserved < 1%",
        "unserved < 1%",
        "events.FailedGetResourceMetrics == 0",
        "findings.Flaping == 0",
        "other.replicas < 2m",
        "other.replicas < 50%",
        "other.replicas > -1",
        "other.replicas < inf",
        "web.v2.unserved < 5",
        "web.v2.utilization < 80",
        "web.v2.longestOverload < 5%",
        "cost < 2h",
        "other.replicas == 1 at 2h",
        "other.replicas == 1 at 10",
        "other.replicas == 1 by 2026-11-26T00:00:00Z",
        "other.replicas == 1 during 20m..10m",
        "other.replicas == 1 during 20m",
        "web.v2.unserved < 1% during 1m..2m",
        "other.replicas <= baseline",
        "cost <= baseline / 2",
        "other.replicas = 1",
        "1 < other.replicas < 3",
        "other.replicas",
    ];
    let refusal = |line: &&str| {
        let error = resolve(line, &scenario).unwrap_err().to_string().replace("\n  --> test", "");
        format!("{line}\n  {error}\n")
    };
    insta::assert_snapshot!(lines.iter().map(refusal).collect::<String>());
}

#[test]
fn a_refusal_names_the_line_and_ends_with_status_2() {
    let error = folder(&["othr.replicas == 1"]).run(&["test", "s.yaml"]).refusal();
    assert!(error.contains("s.yaml:17") && error.contains("did you mean `other`?"), "{error}");
}

#[test]
fn a_bound_is_worked_out_from_the_baseline() {
    let scenario = scenario();
    for (text, factor, offset) in [
        ("cost <= baseline", 1.0, 0.0),
        ("cost <= baseline*1.5", 1.5, 0.0),
        ("cost <= 1.5 * baseline - 1", 1.5, -1.0),
        ("cost <= baseline + 50%", 1.5, 0.0),
        ("other.unserved <= baseline + 50%", 1.0, 0.5),
        ("other.maxWait <= baseline * 200% + 1m", 2.0, 60.0),
    ] {
        assert_eq!(resolve(text, &scenario).unwrap()[0].bound, Bound::Baseline { factor, offset }, "{text}");
    }
}

#[test]
fn every_total_in_the_json_can_be_expected_by_the_same_name() {
    let (scenario, json) = (scenario(), folder(&[]).run(&["run", "s.yaml", "--format", "json"]).json());
    let totals = replicast_engine::run(scenario.plan(), &mut ());
    for (owner, fields) in ["workloads", "nodeGroups"].iter().flat_map(|key| json[key].as_object().unwrap()) {
        for (field, value) in fields.as_object().unwrap() {
            let measure = Measure::resolve(&format!("{owner}.{field}"), scenario.plan()).unwrap()[0];
            assert_eq!(Some(measure.read(&totals)), value.as_f64(), "{owner}.{field}");
        }
    }
}

#[test]
fn any_text_is_read_or_refused_and_what_is_read_can_be_read_back() {
    let scenario = scenario();
    let words = [
        "other.replicas",
        "web.v2.unserved",
        "cost",
        "*.load",
        "<",
        ">=",
        "==",
        "baseline",
        "*",
        "+",
        "-",
        "1",
        "5%",
        "2m",
        "1e999",
        "at",
        "by",
        "during",
        "..",
        "end",
        "2026-11-27T00:15:00Z",
        "é",
        ".",
        "\"",
    ];
    let word = prop_oneof![8 => proptest::sample::select(words.to_vec()).prop_map(str::to_owned), 1 => ".{0,4}"];
    let start = proptest::sample::select(vec!["", "cost <", "other.ready >= 1", "other.maxWait < baseline"]);
    proptest!(cases(3000), |(start in start, words in proptest::collection::vec(word, 0..5), gap in " ?")| {
        for read in resolve(&format!("{start} {}", words.join(&gap)), &scenario).unwrap_or_default() {
            let again = &resolve(&read.text, &scenario).unwrap()[0];
            prop_assert_eq!((again.subject, again.comparison, again.bound), (read.subject, read.comparison, read.bound));
        }
    });
}

#[test]
fn a_series_is_judged_as_a_look_at_every_second_would_judge_it() {
    let scenario = scenario();
    let mut recording = Recording::new(scenario.plan());
    let totals = replicast_engine::run(scenario.plan(), &mut recording);
    let evidence = Evidence { recording: Some(&recording), ..Evidence::of(&totals) };
    let name = proptest::sample::select(vec![("other.replicas", 1), ("web.v2.backlog", 1000)]);
    let sign = proptest::sample::select(vec!["<", "<=", "==", "!=", ">=", ">"]);
    proptest!(cases(200), |((name, scale) in name, sign in sign, bound in 0..8, form in 0..3, from in 0..30_i64, length in 1..9_i64)| {
        let (from, until) = (Duration::from_mins(from), Duration::from_mins(from + length));
        let clause = [format!("at {from}"), format!("by {until}"), format!("during {from}..{until}")];
        let line = &resolve(&format!("{name} {sign} {} {}", bound * scale, clause[form as usize]), &scenario).unwrap()[0];
        let Subject::Series(series @ Series::Workload(_, kind), when) = line.subject else { panic!("not a series") };
        let holds = |time: Time| line.comparison.holds(recording.curve(series).at(time), f64::from(bound * scale));
        let seconds = |from: Time, until: Time| (from.millis() / 1000..=until.millis() / 1000).map(Time::from_secs);
        let expected = match when {
            When::At(time) => holds(time),
            When::By(time) => seconds(Time::ZERO, time).any(holds),
            When::During(from, until) => {
                let last = until - Duration::INSTANT;
                seconds(from, last).all(holds) && (kind != WorkloadSeries::Backlog || holds(last))
            }
        };
        prop_assert_eq!(line.judge(&evidence).unwrap().holds, expected, "{}", line.text);
    });
}
