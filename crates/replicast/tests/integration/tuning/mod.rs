//! `sweep`, `merge` and `tune`.

mod advice;
mod patches;
mod real_tools;
mod shards;
mod spans;
mod sweep;

use std::fmt::Write;

use serde_json::Value;

use crate::scenario_files::{deployment, hpa};
use crate::support::Folder;

const TARGET: &str = "hpa/web:spec.metrics[0].resource.target.averageUtilization";
/// Leaves only the targets to search, which keeps a test quick.
const TARGETS_ONLY: &str =
    "tune: {keep: ['hpa/web:spec.behavior', 'hpa/web:spec.minReplicas', 'hpa/web:spec.maxReplicas']}\n";

/// Five hours of load in cores, with a row every two minutes: a wave an hour, times `factor(minute)`.
fn trace(factor: impl Fn(u32) -> f64) -> String {
    (0..300).step_by(2).fold("seconds,cores\n".to_owned(), |mut text, minute| {
        let wave = 4.0 - (f64::from(minute) / 60.0 * std::f64::consts::TAU).cos();
        writeln!(text, "{},{:.3}", minute * 60, wave * factor(minute)).unwrap();
        text
    })
}

/// An HPA with far more headroom than the wave needs.
fn wasteful_hpa(name: &str) -> String {
    hpa(name).replace("averageUtilization: 60", "averageUtilization: 30").replace("maxReplicas: 10", "maxReplicas: 100")
}

/// `s.yaml`, with more lines at its end, over `deployment.yaml`, `hpa.yaml` and `load.csv`.
fn wave(more: &str) -> Folder {
    let scenario = "manifests: [deployment.yaml, hpa.yaml]
workloads:
  web:
    load: {file: load.csv}
    cpu: {perLoad: 1}
    capacity: 0.5
    lifecycle: {ready: 20s}
";
    Folder::with(&[
        ("s.yaml", &format!("{scenario}{more}")),
        ("deployment.yaml", &deployment("web")),
        ("hpa.yaml", &wasteful_hpa("web")),
        ("load.csv", &trace(|_| 1.0)),
    ])
}

/// What `run` gives with these options and settings.
fn run_with(folder: &Folder, options: &[&str], settings: &Value) -> Value {
    let settings: Vec<_> =
        settings.as_object().unwrap().iter().map(|(path, value)| format!("--set={path}={value}")).collect();
    let settings: Vec<_> = settings.iter().map(String::as_str).collect();
    folder.run(&[&["run", "s.yaml", "--format", "json"], options, &settings].concat()).json()
}

#[track_caller]
fn assert_same_totals(one: &Value, other: &Value) {
    for key in ["duration", "cost", "workloads", "nodeGroups", "events"] {
        assert!(!one[key].is_null());
        assert_eq!(one[key], other[key], "{key}");
    }
}

/// A ScaledObject for `web`, whose trigger is the metric `rate`.
const SCALED_OBJECT: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 2
  triggers:
    - type: prometheus
      name: rate
      metadata: {serverAddress: 'http://prometheus:9090', query: up, threshold: '20'}
";

/// The wave under another autoscaler, with a metric `rate` of 100 for each core.
fn wave_under(autoscaler: &str, more: &str) -> Folder {
    let folder = wave(&format!("    metrics: {{rate: {{perLoad: 100}}}}\n{more}"));
    folder.write("hpa.yaml", autoscaler);
    folder
}

/// An HPA of any API version, with these lines in its spec.
fn hpa_of(version: &str, spec: &str) -> String {
    format!(
        "apiVersion: autoscaling/{version}
kind: HorizontalPodAutoscaler
metadata: {{name: web}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}
  minReplicas: 2
  maxReplicas: 100
  {spec}
"
    )
}
