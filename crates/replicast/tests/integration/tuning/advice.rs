//! What `tune` advises, and when it does not.

use serde_json::{Value, json};

use super::{TARGET, TARGETS_ONLY, assert_same_totals, hpa_of, run_with, trace, wasteful_hpa, wave, wave_under};
use crate::scenario_files::deployment;
use crate::support::Folder;

const TUNE: [&str; 4] = ["tune", "s.yaml", "--format", "json"];

fn tune(folder: &Folder, more: &[&str]) -> Value {
    folder.run(&[&TUNE, more].concat()).json()
}

#[track_caller]
fn assert_cheaper_and_no_riskier(after: &Value, today: &Value) {
    assert!(after["cost"].as_f64() < today["cost"].as_f64());
    for (name, totals) in today["workloads"].as_object().unwrap() {
        for risk in ["unserved", "longestOverload", "overRequest", "reversals"] {
            assert!(after["workloads"][name][risk].as_f64() <= totals[risk].as_f64(), "{name}.{risk}");
        }
    }
}

#[test]
fn advice_is_cheaper_no_riskier_and_within_the_guards() {
    let folder = wave("");
    let result = tune(&folder, &[]);
    let (best, today) = (&result["best"], &result["baseline"]);
    assert_cheaper_and_no_riskier(&best["totals"], &today["totals"]);
    assert_cheaper_and_no_riskier(&best["holdout"]["totals"], &today["holdout"]["totals"]);
    assert_same_totals(&best["totals"], &run_with(&folder, &[], &best["settings"]));
    assert_eq!(best["settings"][TARGET].as_i64().unwrap() % 5, 0);
    assert!(result["runs"].as_u64().unwrap() <= 2000);

    let front = result["front"].as_array().unwrap();
    assert_eq!(front.iter().map(|choice| &choice["choice"]).collect::<Vec<_>>(), ["cheapest", "balanced", "safest"]);
    assert!(front.is_sorted_by_key(|choice| choice["searched"]["totals"]["cost"].as_f64()));
    for choice in front {
        let setting = |path: &str| choice["settings"][path].as_i64();
        assert!(setting(TARGET).is_none_or(|target| target <= 90));
        assert!(setting("hpa/web:spec.minReplicas").is_none_or(|least| least >= 2));
        assert!(setting("hpa/web:spec.maxReplicas").is_none_or(|most| most >= 100));
    }
    // Other traffic of the same kind.
    folder.write("load.csv", trace(|minute| 1.1 + 0.03 * f64::from(minute % 7) / 7.0));
    assert_cheaper_and_no_riskier(&run_with(&folder, &[], &best["settings"]), &run_with(&folder, &[], &json!({})));
}

#[test]
fn shows_the_changes_the_choices_and_the_patch() {
    let folder = wave(TARGETS_ONLY);
    let text = folder.run(&["tune", "s.yaml", "--jobs", "1"]).text();
    assert_eq!(folder.run(&["tune", "s.yaml", "--jobs", "3"]).text(), text);
    insta::assert_snapshot!(text);
}

#[test]
fn the_holdout_can_refuse_the_pick_but_not_change_it() {
    let folder = wave("tune: {keep: ['hpa/web:spec.behavior']}");
    let calm = tune(&folder, &["--out", "out"]);
    assert!(folder.path("out/patch.yaml").exists());
    // The holdout starts at minute 210. Today's headroom absorbs this jump, and the pick's does not.
    folder.write("load.csv", trace(|minute| if minute >= 240 { 2.5 } else { 1.0 }));
    let rough = tune(&folder, &["--out", "out"]);
    assert_eq!((&rough["picked"], &rough["searchRuns"]), (&calm["best"]["settings"], &calm["searchRuns"]));
    assert_eq!(rough["front"][0]["settings"], calm["front"][0]["settings"]);
    assert_eq!(rough["advice"][0]["breach"]["span"], "holdout");
    assert_eq!(rough["best"]["settings"], json!({}));
    assert!(!folder.path("out/patch.yaml").exists(), "the earlier patch is no longer the advice");
}

#[test]
fn says_so_when_nothing_beats_today() {
    let folder = wave(TARGETS_ONLY);
    let advised = format!("--set={TARGET}={}", tune(&folder, &[])["front"][0]["settings"][TARGET]);
    let text = folder.run(&["tune", "s.yaml", &advised]).text();
    assert!(text.contains("There is no patch") && !text.contains("apiVersion"), "{text}");
}

#[test]
fn written_requirements_replace_the_default() {
    let folder = wave(&format!("{}\n", TARGETS_ONLY.replace("]}", "], require: [web.unserved == 0]}")));
    let overloaded = format!("--set={TARGET}=130");
    let result = tune(&folder, &[&overloaded]);
    assert!(result["best"]["totals"]["cost"].as_f64() > result["baseline"]["totals"]["cost"].as_f64());
    assert_eq!(result["best"]["totals"]["workloads"]["web"]["unserved"], 0.0);

    let ran = folder.run(&["tune", "s.yaml", "--set", "tune.require=[web.peakReplicas < 2]"]);
    assert!(ran.status == 1 && ran.stdout.contains("no settings meet the requirements"), "{ran:?}");
}

#[test]
fn shows_what_curing_an_overload_costs() {
    let folder = wave("tune: {keep: ['hpa/web:spec.behavior', 'hpa/web:spec.minReplicas']}");
    let result = tune(&folder, &["--set", "hpa/web:spec.maxReplicas=8"]);
    let cure = result["front"].as_array().unwrap().iter().find(|choice| choice["choice"] == "cure").unwrap();
    assert!(result["baseline"]["totals"]["workloads"]["web"]["unserved"].as_f64().unwrap() > 0.05);
    assert_eq!(cure["totals"]["workloads"]["web"]["unserved"], 0.0);
    assert!(cure["settings"]["hpa/web:spec.maxReplicas"].as_i64().unwrap() > 8);
    let text = folder.run(&["tune", "s.yaml", "--set", "hpa/web:spec.maxReplicas=8", "--runs", "2"]).text();
    assert!(text.lines().nth(1).unwrap().starts_with("Today's settings leave"), "{text}");
}

#[test]
fn an_assumed_readiness_delay_comes_first_and_is_tried_slower() {
    let folder = wave(TARGETS_ONLY);
    folder.write("s.yaml", folder.read("s.yaml").replace("    lifecycle: {ready: 20s}\n", ""));
    let text = folder.run(&["tune", "s.yaml"]).text();
    assert!(
        text.lines()
            .skip(1)
            .find(|line| !line.is_empty())
            .unwrap()
            .starts_with("The readiness delay of web was assumed"),
        "{text}"
    );
    let slow = |settings| run_with(&folder, &["--set", "workloads.web.lifecycle.ready=60s"], settings);
    assert_cheaper_and_no_riskier(&slow(&tune(&folder, &[])["best"]["settings"]), &slow(&json!({})));
}

#[test]
fn names_an_expectation_that_the_advice_would_break() {
    let folder = wave(&format!("{TARGETS_ONLY}expect: [web.ready >= 15, web.ready >= 2, web.ready >= 99]"));
    let broken = &tune(&folder, &[])["breaksExpect"];
    assert!(
        broken.as_array().unwrap().len() == 1 && broken[0]["message"].to_string().contains("web.ready >= 15"),
        "{broken}"
    );
}

#[test]
fn parameters_bound_a_setting_and_add_others() {
    let folder = wave(&TARGETS_ONLY.replace("]}", &format!("], parameters: {{'{TARGET}': [35, 40], seed: [1, 2]}}}}")));
    assert_eq!(tune(&folder, &[])["best"]["settings"], json!({TARGET: 40}));
    assert!(folder.run(&["tune", "s.yaml", "--set", "tune.keep=['hpa/wbe:spec']"]).refusal().contains("hpa/web"));
    let mistyped = folder.run(&["tune", "s.yaml", "--set", "tune.keep=['hpa/web:spec.minReplica']"]).refusal();
    assert!(mistyped.contains("minReplicas"), "{mistyped}");
}

#[test]
fn targets_stay_where_too_few_pods_would_show_as_no_risk() {
    let metric =
        "metrics: [{type: External, external: {metric: {name: rate}, target: {type: AverageValue, averageValue: 20}}}]";
    let folder = wave_under(&hpa_of("v2", metric), "tune: {keep: ['hpa/web:spec.behavior']}");
    folder.write("s.yaml", folder.read("s.yaml").replace("    cpu: {perLoad: 1}\n    capacity: 0.5\n", ""));
    let result = tune(&folder, &[]);
    assert_eq!((&result["best"]["settings"], &result["advice"][0]["notes"]), (&json!({}), &json!(["NoCapacity"])));
}

#[test]
fn a_fleet_is_tuned_in_one_call_and_checked_together() {
    let scenario = "manifests: [apps.yaml]
workloads:
  '*': {load: {file: load.csv}, cpu: {perLoad: 1}, capacity: 0.5, lifecycle: {ready: 20s}}
  jumpy: {load: {file: jumpy.csv}, cpu: {perLoad: 1}, capacity: 0.5, lifecycle: {ready: 20s}}
cluster:
  nodeGroups: {pool: {min: 1, max: 20, allocatable: {cpu: 8, memory: 32Gi, pods: 110}}}
tune:
  keep: [hpa/web:spec.behavior, hpa/web:spec.minReplicas, hpa/jumpy:spec.behavior, hpa/jumpy:spec.minReplicas]
";
    let folder = Folder::with(&[
        ("s.yaml", scenario),
        ("apps.yaml", &["web", "jumpy"].map(|name| deployment(name) + &wasteful_hpa(name)).concat()),
        ("load.csv", &trace(|_| 1.0)),
        ("jumpy.csv", &trace(|minute| if minute >= 240 { 2.5 } else { 1.0 })),
    ]);
    let result = tune(&folder, &[]);
    let outcomes = result["advice"].as_array().unwrap().iter().map(|each| json!([each["workload"], each["outcome"]]));
    assert_eq!(outcomes.collect::<Value>(), json!([["web", "changed"], ["jumpy", "failed"]]));
    assert_cheaper_and_no_riskier(&result["best"]["totals"], &result["baseline"]["totals"]);
    assert_same_totals(&result["best"]["totals"], &run_with(&folder, &[], &result["best"]["settings"]));
}
