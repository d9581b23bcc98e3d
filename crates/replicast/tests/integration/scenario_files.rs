//! Small manifests and scenarios, and a way to load them through the library.

use replicast_input::{Cache, Error, LoadOptions, Scenario, Setting};
use replicast_model::{HpaSpec, Stream, Time};

use crate::support::Folder;

/// A Deployment whose one container, `app`, requests 500m.
pub(crate) fn deployment(name: &str) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers:
        - name: app
          image: app
          resources:
            requests: {{cpu: 500m, memory: 256Mi}}
"
    )
}

/// An HPA that holds 2 to 10 pods at 60% CPU.
pub(crate) fn hpa(name: &str) -> String {
    format!(
        "---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {name}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource: {{name: cpu, target: {{type: Utilization, averageUtilization: 60}}}}
"
    )
}

pub(crate) fn app(name: &str) -> String {
    deployment(name) + &hpa(name)
}

/// The first lines of a scenario of `web.yaml`.
pub(crate) const HEAD: &str = "duration: 1h\nmanifests: [web.yaml]\n";
/// Its workload, at a steady load.
pub(crate) const STEADY: &str = "workloads: {web: {load: 1, cpu: {perLoad: 1}}}\n";

/// A folder with `web.yaml`, a scenario `s.yaml`, and other files.
pub(crate) fn folder(scenario: &str, others: &[(&str, &str)]) -> Folder {
    Folder::with(&[&[("web.yaml", app("web").as_str()), ("s.yaml", scenario)], others].concat())
}

pub(crate) fn open(folder: &Folder, options: &LoadOptions) -> Result<Scenario, Error> {
    Scenario::load(&folder.path("s.yaml"), options, &Cache::default())
}

#[track_caller]
pub(crate) fn load(scenario: &str, others: &[(&str, &str)]) -> Scenario {
    open(&folder(scenario, others), &LoadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn settings(texts: &[&str]) -> Vec<Setting> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

/// The first workload's load at some minutes into the run.
pub(crate) fn loads<const N: usize>(scenario: &Scenario, minutes: [i64; N]) -> [f64; N] {
    let load = scenario.plan().workloads[0].model.load.as_ref().unwrap();
    minutes.map(|minute| load.at(Time::from_secs(minute * 60), Stream::new(1), &mut 0).value)
}

/// The first workload's HPA.
pub(crate) fn hpa_spec(scenario: &Scenario) -> &HpaSpec {
    &scenario.plan().workloads[0].autoscaler.as_ref().unwrap().spec
}
