//! `replicast compare` and `replicast headroom`.

use serde_json::{Value, json};

use crate::support::{Folder, root};

/// A load of 150 on 3 to 15 pods that each serve 200, with more lines.
fn folder(more: &str) -> Folder {
    let manifests = std::fs::read_to_string(root().join("scenarios/stress/sample.yaml")).unwrap();
    let scenario = format!(
        "duration: 20m\nmanifests: [web.yaml]\nworkloads:\n  web: {{load: 150, cpu: {{perLoad: 5m}}}}\n{more}\n"
    );
    Folder::with(&[("web.yaml", &manifests), ("shop.yaml", &scenario)])
}

const VARIANTS: &str = "
events: [{at: 5m, for: 5m, surge: {factor: 6}}]
expect: [web.unserved < 5%, cost <= baseline * 1.1]
variants:
  capped: {set: {'hpa/web:spec.maxReplicas': 3}}
  restarted: {events: [{at: 15m, rollout: web}]}";

fn headroom(folder: &Folder, args: &[&str]) -> Value {
    folder.run(&[&["headroom", "shop.yaml", "--format", "json"], args].concat()).json()
}

#[test]
fn variants_are_put_side_by_side() {
    let folder = folder(VARIANTS);
    insta::assert_snapshot!("compare", folder.run(&["compare", "shop.yaml"]).text());
    insta::assert_snapshot!(
        "compare_markdown",
        folder.run(&["compare", "shop.yaml", "--variant", "capped", "--runs", "5", "--format", "markdown"]).text()
    );
}

#[test]
fn each_run_of_a_comparison_is_what_run_prints() {
    let (folder, setting) = (folder(VARIANTS), "hpa/web:spec.maxReplicas=4");
    let runs = folder.run(&["compare", "shop.yaml", "--try", setting, "--format", "json"]).json()["runs"].clone();
    assert_eq!(runs[0], folder.run(&["run", "shop.yaml", "--format", "json"]).json());
    let alone = folder.run(&["run", "shop.yaml", "--set", setting, "--format", "json"]).json();
    assert_eq!((&runs[1]["name"], &runs[1]["workloads"]), (&json!("maxReplicas=4"), &alone["workloads"]));
}

#[test]
fn differences_between_manifests_are_shown_and_secrets_are_not() {
    let folder = folder("");
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {replicas: hunter2}\n";
    let env = "env: [{name: TOKEN, value: hunter2}]\n          args: [--password=hunter2]\n          image:";
    folder.write(
        "new/web.yaml",
        folder.read("web.yaml").replace("cpu: 500m", "cpu: 250m").replace("image:", env) + secret,
    );
    folder.write("new/shop.yaml", folder.read("shop.yaml"));
    let result = folder.run(&["compare", "shop.yaml", "new/shop.yaml", "--format", "json", "--out", "out"]).json();
    let request = result["differences"].as_array().unwrap().iter().find(|one| one["values"] == json!(["500m", "250m"]));
    assert!(
        request.unwrap()["path"]
            .as_str()
            .unwrap()
            .ends_with("/web:spec.template.spec.containers[0].resources.requests.cpu")
    );
    assert_eq!(result["runs"][1]["name"], "new/shop.yaml");
    for file in ["summary.json", "report.md", "report.html", "timeline.svg"] {
        assert!(!folder.read(&format!("out/{file}")).contains("hunter2"), "{file}");
    }
}

#[test]
fn a_variant_name_stays_text_in_a_page() {
    let folder = folder("variants: {'</script><b>a&b': {set: {workloads.web.load: 900}}}");
    folder.run(&["compare", "shop.yaml", "--out", "out"]).text();
    for file in ["report.md", "report.html", "timeline.svg"] {
        let text = folder.read(&format!("out/{file}"));
        assert!(!text.contains("<b>a") && text.contains("/script"), "{file}");
    }
}

#[test]
fn one_scenario_alone_cannot_be_compared() {
    assert!(folder("").run(&["compare", "shop.yaml"]).refusal().contains("--try"));
    assert!(
        folder(VARIANTS)
            .run(&["compare", "shop.yaml", "--variant", "caped"])
            .refusal()
            .contains("did you mean `capped`?")
    );
}

#[test]
fn headroom_is_what_the_most_pods_can_serve_and_a_surge_has_only_those_that_are_there() {
    let folder = folder("expect: [web.ready >= 3, web.unserved == 0]");
    let always = headroom(&folder, &[]);
    assert_eq!((&always["factor"], &always["breaks"]), (&json!(20.0), &json!("web.unserved == 0")));
    assert_eq!(headroom(&folder, &["--at", "5m"])["factor"], 4.0);
    assert!(headroom(&folder, &["--at", "5m", "--ramp", "10m"])["factor"].as_f64().unwrap() > 10.0);
    insta::assert_snapshot!("headroom", folder.run(&["headroom", "shop.yaml", "--at", "5m"]).text());
}

#[test]
fn headroom_looks_past_loads_that_fail() {
    // Ten pods are at their target at 4 times today's load, and the HPA reads whole percent.
    let folder = folder("expect: [web.replicas != 4, web.replicas <= 10]");
    let result = headroom(&folder, &[]);
    assert_eq!((&result["factor"], &result["breaks"]), (&json!(4.05), &json!("web.replicas <= 10")), "{result:#}");
    assert_eq!(result["holds"].as_array().unwrap().len(), 2);
    assert!(folder.run(&["headroom", "shop.yaml"]).text().contains("without a gap only up to 1.2"));
    assert_eq!(headroom(&folder, &["--require", "web.replicas == 10"])["unbrokenUpTo"], Value::Null);
}

#[test]
fn headroom_can_be_below_today_beyond_what_was_tried_or_nowhere() {
    let folder = folder("");
    assert_eq!(headroom(&folder, &["--require", "web.load <= 75"])["factor"], 0.5);
    let beyond = headroom(&folder, &["--require", "web.ready >= 3", "--max", "5"]);
    assert_eq!((&beyond["factor"], &beyond["breaks"]), (&json!(5.0), &Value::Null));
    assert_eq!(folder.run(&["headroom", "shop.yaml", "--require", "web.ready > 15"]).status, 1);
}

#[test]
fn headroom_needs_an_expectation_and_a_load() {
    let folder = folder("");
    assert!(folder.run(&["headroom", "shop.yaml"]).refusal().contains("no `expect`"));
    let refusal =
        |args: &[&str]| folder.run(&[&["headroom", "shop.yaml", "--require", "cost < 9"], args].concat()).refusal();
    assert!(refusal(&["--set", "workloads.web.load=0"]).contains("more load changes nothing"));
    assert!(refusal(&["--at", "1h"]).contains("outside the run"));
}
