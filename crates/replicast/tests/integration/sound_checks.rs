//! Ordinary input must not pass a check, or fail one, for the wrong reason.

use serde_json::Value;

use crate::scenario_files::*;
use crate::support::{Folder, root};

/// `web`, with a limit of one core.
fn limited() -> String {
    app("web").replace("memory: 256Mi}", "memory: 256Mi}\n            limits: {cpu: 1}")
}

fn result(manifests: &str, scenario: &str) -> Value {
    folder(&format!("{HEAD}{scenario}"), &[("web.yaml", manifests)]).run(&["run", "s.yaml", "--format", "json"]).json()
}

fn codes(result: &Value) -> Vec<&str> {
    result["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[test]
fn a_workload_answers_to_the_same_names_everywhere() {
    let within = |namespace| app("web").replace("  name: web\n", &format!("  name: web\n  namespace: {namespace}\n"));
    for (name, manifests) in [
        ("a/web", within("a")),
        ("deploy/web", within("a")),
        ("a/web", within("a") + &within("b")),
        ("deploy/a/web", within("a") + &within("b")),
    ] {
        let scenario = format!(
            "{HEAD}workloads: {{{name}: {{load: 1, cpu: {{perLoad: 1}}}}}}\nexpect: [{name}.peakReplicas == 4]"
        );
        let folder = folder(&scenario, &[("web.yaml", &manifests)]);
        folder.run(&["test", "s.yaml"]).text();
        folder.run(&["explain", "s.yaml", "--at", "5m", "--only", name]).text();
        folder.run(&["headroom", "s.yaml", "--at", "5m", "--on", name]).text();
        let said = folder.run(&["explain", "s.yaml", "--at", "5m", "--only", "c/web"]).refusal();
        assert!(said.contains("no workload `c/web`"), "{said}");
    }
}

#[test]
fn overload_at_the_maximum_is_not_put_down_to_waiting() {
    for (first, pods) in [(30, 10), (3, 10)] {
        let load = format!("{{steps: [[0s, {first}], [10m, 30]]}}");
        let entry = format!("workloads: {{web: {{load: {load}, cpu: {{perLoad: 1}}, initialReplicas: {pods}}}}}");
        assert_eq!(codes(&result(&limited(), &entry)), ["PinnedAtMax"]);
    }
}

#[test]
fn a_node_has_a_disk_unless_its_size_is_stated() {
    let manifests = app("web").replace("256Mi}", "256Mi, ephemeral-storage: 50Mi}");
    let nodes = |more| {
        format!("{STEADY}cluster: {{nodeGroups: {{a: {{max: 3, allocatable: {{cpu: 4, memory: 8Gi{more}}}}}}}}}")
    };
    let assumed = |result: &Value| result["assumptions"].to_string().contains("ephemeral-storage");
    let (ample, small) = (result(&manifests, &nodes("")), result(&manifests, &nodes(", ephemeral-storage: 10Mi")));
    assert_eq!([&ample, &small].map(|result| result["workloads"]["web"]["unserved"].as_f64()), [Some(0.0), Some(1.0)]);
    assert_eq!([&ample, &small, &result(&app("web"), &nodes(""))].map(assumed), [true, false, false]);
}

#[test]
fn a_total_of_cpu_above_the_limits_is_unserved() {
    let cores = "{steps: [[0s, 1], [10m, 30]]}";
    let totals =
        |entry: String| result(&limited(), &format!("workloads: {{web: {entry}}}"))["workloads"]["web"].clone();
    let as_load = totals(format!("{{load: {cores}, cpu: {{base: 10m, perLoad: 1}}}}"));
    assert!(as_load["unserved"].as_f64() > Some(0.6));
    assert_eq!(totals(format!("{{cpu: {{base: 10m, total: {cores}}}}}")), as_load);
    assert_eq!(totals(format!("{{containers: {{app: {{cpu: {{base: 10m, total: {cores}}}}}}}}}")), as_load);
}

#[test]
fn metrics_server_says_how_often_it_scrapes() {
    let resolution = |args: &str, more: &str| {
        let image = format!("image: registry.k8s.io/metrics-server/metrics-server:v0.7.2\n          args: [{args}]");
        let manifests = app("web") + &deployment("metrics-server").replace("image: app", &image);
        let scenario = load(&format!("{HEAD}{STEADY}{more}"), &[("web.yaml", &manifests)]);
        (scenario.plan().resolution.secs_f64(), scenario.warnings().len())
    };
    assert_eq!(resolution("--metric-resolution=30s", ""), (30.0, 0));
    assert_eq!(resolution("", ""), (60.0, 0));
    assert_eq!(resolution("--metric-resolution=$(EVERY)", ""), (15.0, 1));
    assert_eq!(resolution("--metric-resolution=30s", "cluster: {metricsServer: {resolution: 20s}}"), (20.0, 0));
}

#[test]
fn the_star_notices_a_deleted_hpa() {
    let entry = "{load: {steps: [[0s, 1], [10m, 3]], relative: true}, cpu: {perLoad: 1}}";
    let scenario = format!("{HEAD}workloads: {{'*': {entry}}}\nexpect: ['*.overRequest < 5%']");
    let (both, half) = (app("web") + &app("api"), deployment("web") + &app("api"));
    let folder = folder(&scenario, &[("web.yaml", &both)]);
    folder.pipe(&both, &["test", "s.yaml", "-f", "-"]).text();
    for manifests in [&half, &deployment("web")] {
        let ran = folder.pipe(manifests, &["test", "s.yaml", "-f", "-"]);
        assert!(ran.status == 1 && ran.stdout.contains("web.overRequest"), "{ran:?}");
    }
    // A stress scenario's sample is no earlier version of the user's own `web`.
    let stress = root().join("scenarios/stress/ramp.yaml");
    Folder::with(&[]).pipe(&half, &["test", stress.to_str().unwrap(), "-f", "-"]).text();
}

#[test]
fn a_kustomization_that_changes_objects_must_be_built() {
    let run = |kustomization| {
        let files = [("k8s/web.yaml", &*app("web")), ("k8s/kustomization.yaml", kustomization)];
        folder(&format!("{HEAD}{STEADY}"), &files).run(&["run", "s.yaml", "-f", "k8s"])
    };
    run("resources: [web.yaml]\nimages: [{name: app, newTag: v2}]\npatches: []").text();
    for changing in ["resources: [web.yaml]\npatches: [{path: max.yaml}]", "resources: [web.yaml, ../base]"] {
        assert!(run(changing).refusal().contains("kustomize build k8s |"));
    }
}

#[test]
fn a_check_that_one_pod_would_pass_is_named() {
    let warns = |manifests: &str, expect| {
        let folder = folder(&format!("{HEAD}{STEADY}expect: [{expect}]"), &[("web.yaml", manifests)]);
        folder.run(&["test", "s.yaml"]).stderr.contains("one Ready pod of `web` passes")
    };
    assert!(warns(&app("web"), "web.unserved < 1%"));
    assert!(!warns(&app("web"), "web.unserved < 1%, web.overRequest < 1%") && !warns(&limited(), "web.unserved < 1%"));
}

#[test]
fn a_scenario_with_a_kind_is_not_skipped() {
    let sound = format!("{HEAD}{STEADY}expect: [web.ready > 1]");
    let headed = format!("apiVersion: replicast/v1\nkind: Scenario\n{sound}");
    let ran = folder(&sound, &[("headed.yaml", &headed)]).run(&["test", "."]);
    assert!(ran.status == 2 && format!("{ran:?}").contains("remove `apiVersion` and `kind`"), "{ran:?}");
}

#[test]
fn the_base_of_an_external_metric_is_named_as_idle() {
    let external = "    - {type: External, external: {metric: {name: q}, target: {type: Value, value: 30}}}\n";
    let entry = "workloads: {web: {cpu: {}, metrics: {q: {base: 50}}}}";
    let scenario = load(&format!("{HEAD}{entry}"), &[("web.yaml", &(app("web") + external))]);
    assert!(scenario.warnings()[0].message().starts_with("`base` has no effect"));
}

#[test]
fn no_line_of_the_file_is_blamed_for_a_setting() {
    let folder = folder(&format!("{HEAD}{STEADY}expect: [web.ready > 1]"), &[]);
    let said = folder.run(&["test", "s.yaml", "--set", "expect=[web.ready > 9]"]);
    assert!(said.status == 1 && !said.stdout.contains("s.yaml:"), "{said:?}");
    let said = folder.run(&["run", "s.yaml", "--set", "workloads.web.load=much"]).refusal();
    assert!(said.contains("--> --set"), "{said}");
}

#[test]
fn recorded_pods_outside_the_run_are_counted() {
    let run = |first: u32| {
        let pods = format!(
            "created,duration,cpu,memory\n2026-01-0{first}T00:10:00Z,60,1,1Gi\n2026-02-01T00:00:00Z,60,1,1Gi\n"
        );
        let scenario = "start: 2026-01-01T00:00:00Z\nduration: 1h\npods: [{file: jobs.csv}]";
        folder(scenario, &[("jobs.csv", &pods)]).run(&["run", "s.yaml"])
    };
    let partly = run(1);
    assert!(partly.status == 0 && partly.stderr.contains("pods of `jobs.csv`: 1 of 2"), "{partly:?}");
    assert!(run(2).refusal().contains("pods of `jobs.csv`: 2 of 2"));
}

#[test]
fn a_usage_that_was_left_blank_is_not_zero() {
    let folder = folder(&format!("{HEAD}workloads:\n  web:\n    load: 2\n    cpu:\n      perLoad:\n"), &[]);
    let said = folder.run(&["run", "s.yaml"]).refusal();
    assert!(said.contains("`perLoad` has no value") && said.contains("s.yaml:7"), "{said}");
}

#[test]
fn a_patch_is_not_taken_for_an_overlay() {
    let patch =
        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {minReplicas: 3}}";
    let folder = folder(&format!("{HEAD}{STEADY}"), &[("patch.yaml", patch)]);
    assert!(folder.run(&["run", "s.yaml", "--overlay", "patch.yaml"]).refusal().contains("if this is a patch"));
}
