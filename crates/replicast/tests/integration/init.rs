//! `init` writes a scenario that runs at once, and `schema` describes the format.

use serde_json::Value;

use crate::scenario_files::*;
use crate::support::Folder;

fn node(name: &str, pool: &str, taints: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: Node
metadata:
  name: {name}
  labels: {{eks.amazonaws.com/nodegroup: {pool}, eks.amazonaws.com/nodegroup-image: ami-1, topology.kubernetes.io/zone: eu-west-1a, spot: 'no'}}
spec: {{taints: [{taints}]}}
status:
  allocatable: {{cpu: 3920m, memory: 15146600Ki, pods: '58'}}
  capacity: {{cpu: '4', memory: 16163432Ki, pods: '58'}}
  nodeInfo: {{kubeletVersion: v1.31.4-eks-aeac579}}
"
    )
}

#[test]
fn every_metric_gets_a_usage_so_that_the_scenario_runs() {
    let metrics =
        "    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}
    - {type: External, external: {metric: {name: queue.depth}, target: {type: AverageValue, averageValue: 30}}}\n";
    let folder = Folder::with(&[("k8s/web.yaml", &(app("web") + metrics))]);
    folder.run(&["init", "-f", "k8s", "--out", "tests/web.yaml"]).text();
    insta::assert_snapshot!(folder.read("tests/web.yaml"));
    let peak =
        folder.run(&["run", "tests/web.yaml", "--format", "json"]).json()["workloads"]["web"]["peakReplicas"].clone();
    assert_eq!(peak, 7);
}

#[test]
fn imported_history_and_nodes_give_a_scenario_to_backtest() {
    let series = |name, a, b| format!("time,{name}\n2026-03-01T10:00:00Z,{a}\n2026-03-01T10:01:00Z,{b}\n");
    let nodes = node("a", "general", "")
        + &node("b", "general", "")
        + &node("c", "gpu", "{key: gpu, value: 'true', effect: NoSchedule}");
    let folder = Folder::with(&[
        ("web.yaml", &app("web")),
        ("nodes.yaml", &nodes),
        ("history/load.csv", &series("value", 100, 300)),
        ("history/cpu.csv", &series("web", 1, 3)),
        ("history/replicas.csv", &series("web", 4, 8)),
        ("history/nodes.csv", &series("general", 2, 3)),
        ("history/startup-web.csv", "pod,start,ready\nweb-1,3,20\nweb-2,5,40\n"),
    ]);
    let text = folder.run(&["init", "-f", "web.yaml", "--from", "history", "--nodes", "nodes.yaml"]).text();
    insta::assert_snapshot!(text);
    folder.write("s.yaml", text);
    assert_eq!(open(&folder, &Default::default()).unwrap().observed().len(), 3);
}

#[test]
fn columns_go_to_the_workloads_that_they_are_named_after() {
    let trace = "seconds,shop-5d-a,shop-5d-b,cpu of web-api,Web\n0,1,1,1,1\n60,2,2,2,2\n";
    let manifests = ["web", "web-api", "shop", "idle"].map(app).concat();
    let text = Folder::with(&[("all.yaml", &manifests), ("cpu.csv", trace)])
        .run(&["init", "-f", "all.yaml", "--cpu", "cpu.csv"])
        .text();
    let places = [
        "web:\n    load: {file: cpu.csv, column: Web}",
        "web-api:\n    load: {file: cpu.csv, column: \"cpu of web-api\"}",
        "sum: \"shop-*\"",
        "# idle: no column",
    ];
    assert!(places.iter().all(|place| text.contains(place)), "{text}");
}

#[test]
fn nothing_is_overwritten_unasked_and_an_input_never() {
    let folder = folder("mine", &[]);
    assert!(folder.run(&["init", "-f", "web.yaml", "--out", "s.yaml"]).refusal().contains("--force"));
    assert_eq!(folder.read("s.yaml"), "mine");
    folder.run(&["init", "-f", "web.yaml", "--out", "web.yaml", "--force"]).refusal();
    assert_eq!(folder.read("web.yaml"), app("web"));
    folder.run(&["init", "-f", "web.yaml", "--out", "s.yaml", "--force"]).text();
    assert!(folder.read("s.yaml").contains("workloads:"));
}

#[test]
fn an_example_runs_where_it_is_written() {
    let folder = Folder::with(&[]);
    for name in ["web", "worker"] {
        folder.run(&["init", "--example", name, "--out", name]).text();
        let result = folder.run(&["run", &format!("{name}/scenario.yaml"), "--format", "json"]).json();
        assert!(result["workloads"][name]["scaleUps"].as_u64() > Some(0), "{result}");
    }
    folder.run(&["test", "worker"]).text();
}

#[test]
fn the_manual_names_every_key_of_the_schema() {
    fn keys<'a>(schema: &'a Value, found: &mut Vec<&'a str>) {
        found.extend(schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str)));
        schema["definitions"].as_object().into_iter().flat_map(|all| all.values()).for_each(|each| keys(each, found));
    }
    let (schema, mut found) = (Folder::with(&[]).run(&["schema"]).json(), Vec::new());
    keys(&schema, &mut found);
    assert!(found.contains(&"perLoad") && schema["additionalProperties"] == false);
    let manual = std::fs::read_to_string(crate::support::root().join("docs/scenario.md")).unwrap();
    let words: Vec<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '$').collect();
    found.retain(|key| !words.contains(key));
    assert_eq!(found, [""; 0]);
}

#[test]
fn the_check_that_it_writes_fails_with_too_few_pods() {
    let folder = folder("", &[]);
    folder.run(&["init", "-f", "web.yaml", "--out", "new.yaml"]).text();
    folder.run(&["test", "new.yaml"]).text();
    assert_eq!(folder.run(&["test", "new.yaml", "--set", "hpa/web:spec.maxReplicas=2"]).status, 1);
}

#[test]
fn nodes_that_another_autoscaler_makes_are_named() {
    let nodes = node("a", "general", "")
        + &node("b", "x", "").replace("eks.amazonaws.com/nodegroup:", "karpenter.sh/nodepool:");
    let ran = folder("", &[("nodes.yaml", &nodes)]).run(&["init", "-f", "web.yaml", "--nodes", "nodes.yaml"]);
    assert!(ran.stderr.contains("`x`: Karpenter is not modelled") && !ran.stderr.contains("general"), "{ran:?}");
    assert!(ran.text().contains("# Karpenter is not modelled"));
}
