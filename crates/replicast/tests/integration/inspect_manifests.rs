//! `inspect` of manifests, and manifests as tools hand them over.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use replicast_input::{Document, Inventory};
use serde_json::{Value, json};

use crate::support::{Folder, Ran, cases, root};

const SHOP: &str = include_str!("data/inspect/shop.yaml");

#[test]
fn shows_objects_after_admission_and_names_what_is_not_modelled() {
    let ran = Folder::with(&[("shop.yaml", SHOP)]).run(&["inspect", "shop.yaml"]);
    insta::assert_snapshot!(format!("{}\n{}", ran.stderr.clone(), ran.text()));
}

#[test]
fn json_has_the_requests_that_an_hpa_reads_and_those_that_the_scheduler_does() {
    let json = Folder::with(&[]).pipe(SHOP, &["inspect", "-", "--format", "json"]).json();
    let web = &json["workloads"][0];
    assert_eq!((&web["cpuRequestMillis"], &web["memoryRequestBytes"]), (&json!(600), &json!(1 << 30)));
    assert_eq!(web["effectiveRequests"]["cpu"], "2");
    assert_eq!(json["hpas"][0]["metrics"], json!(["Resource/cpu/Utilization/80"]));
    assert_eq!(json["hpas"][1]["metrics"], json!(["External/rabbitmq/AverageValue/50", "Resource/cpu/Utilization/70"]));
}

#[test]
fn nodes_fall_into_groups_by_pool_type_and_zone() {
    let node = |pool: &str, zone: &str, memory: &str, taint: &str| {
        format!(
            "---\n{{apiVersion: v1, kind: Node, metadata: {{name: n, {pool}topology.kubernetes.io/zone: {zone}}}}}, \
             spec: {{taints: [{{key: {taint}, effect: NoSchedule}}]}}, status: {{allocatable: {{cpu: 4, memory: {memory}}}}}}}\n"
        )
    };
    let (eks, gke) = ("labels: {eks.amazonaws.com/nodegroup: apps, ", "labels: {cloud.google.com/gke-nodepool: gpu, ");
    let cluster_api =
        "annotations: {cluster.x-k8s.io/owner-kind: MachineSet, cluster.x-k8s.io/owner-name: md-0-x7k2p}, labels: {";
    let nodes = [
        node(eks, "a", "15Gi", "ToBeDeletedByClusterAutoscaler"),
        node(eks, "a", "14Gi", "node.kubernetes.io/unschedulable"),
        node(eks, "b", "15Gi", "node.kubernetes.io/not-ready"),
        node(gke, "a", "8Gi", "gpu"),
        node(cluster_api, "a", "8Gi", "karpenter.sh/disrupted"),
    ];
    let json = Folder::with(&[]).pipe(&nodes.concat(), &["inspect", "-", "--format", "json"]).json();
    let brief = |group: &Value| json!([group["name"], group["nodes"], group["allocatable"]["memory"], group["taints"]]);
    assert_eq!(
        json["nodeGroups"].as_array().unwrap().iter().map(brief).collect::<Value>(),
        json!([
            ["apps-a", 2, "14Gi", []],
            ["apps-b", 1, "15Gi", []],
            ["gpu", 1, "8Gi", ["gpu=:NoSchedule"]],
            ["md-0", 1, "8Gi", []]
        ])
    );
}

#[test]
#[ignore = "needs helm"]
fn a_rendered_chart_runs_against_a_cpu_trace() {
    let chart = root().join("crates/replicast/tests/integration/data/chart");
    let helm =
        Command::new("helm").args(["template", "shop", "--set", "autoscaling.maxReplicas=6"]).arg(chart).output();
    let rendered = Ran::from(helm.unwrap()).text();
    let folder = Folder::with(&[("cpu.csv", "time,cores\n0,0.5\n600,2\n1200,0.5\n")]);
    let ran = folder.pipe(&rendered, &["run", "-f", "-", "--cpu", "cpu.csv", "--format", "json"]);
    assert!(!ran.stdout.contains("correct-horse") && !ran.stderr.contains("correct-horse"));
    let workloads = ran.json()["workloads"].take();
    assert_eq!(workloads.as_object().unwrap().len(), 1, "the chart's test pod is no workload");
    assert_eq!(workloads["shop-web"]["peakReplicas"], 6);
}

/// The pointers of every node of a tree.
fn pointers(tree: &Value, at: String, found: &mut Vec<String>) {
    let items = tree.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let fields = tree.as_object().into_iter().flatten().map(|(key, field)| (key.replace('/', "~1"), field));
    for (step, node) in items.chain(fields) {
        pointers(node, format!("{at}/{step}"), found);
    }
    found.push(at);
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn any_value_in_any_field_is_read_or_refused_at_its_place(
        place: Index,
        value in select(&["null", "-1", "1e300", "4294967296", "\"\"", "\"é%\"", "\"9Ei\"", "[]", "[[]]", "{}", "{\"\": 1}", "true"][..]),
    ) {
        let documents = Document::parse("shop.yaml".to_owned(), SHOP.to_owned()).unwrap();
        let mut list: Value = documents.iter().map(|document| document.tree().clone()).collect();
        let mut all = Vec::new();
        pointers(&list, String::new(), &mut all);
        *list.pointer_mut(place.get::<String>(&all)).unwrap() = serde_json::from_str(value).unwrap();
        let read = Document::parse("shop.json".to_owned(), list.to_string()).and_then(|all| Inventory::of("shop.json", &all));
        if let Err(error) = read {
            prop_assert!(error.location().is_some_and(|location| location.file_name() == "shop.json"), "{error}");
        }
    }
}
