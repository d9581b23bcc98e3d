//! Writes a benchmark's scenario, manifests and traces.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use replicast_model::Stream;
use serde_json::{Value, json};

const DAY: u32 = 86_400;
const ZONE: &str = "topology.kubernetes.io/zone";

/// Something that makes a run cost more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    RandomDelays,
    Behavior,
    ThreeMetrics,
    Keda,
    Spread,
    AntiAffinity,
    Budget,
    HourlyRollouts,
    /// The groups are too small for the peak, so pods wait for hours.
    Starved,
}

/// Deployments of 500m pods at a CPU target of 60%, each with a daily wave of demand, on autoscaled nodes.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub(crate) workloads: u32,
    pub(crate) days: u32,
    /// Seconds between rows of the trace.
    pub(crate) step: u32,
    pub(crate) noise: f64,
    /// A factor on the demand, and so on the replicas.
    pub(crate) size: u32,
    pub(crate) node_cores: u32,
    pub(crate) node_groups: u32,
    /// The sweep is so many scale-down windows, times 50 targets.
    pub(crate) windows: u32,
    /// Recorded pod lifecycles, spread over the run.
    pub(crate) recorded: u32,
    pub(crate) features: &'static [Feature],
}

/// One workload's demand at a point of its day: from 2 to 20 cores.
pub(crate) fn cores(turns: f64) -> f64 {
    11.0 - 9.0 * (TAU * turns).cos()
}

fn name(workload: u32) -> String {
    format!("app-{workload:04}")
}

impl Inputs {
    /// Workload-weeks in one run.
    pub(crate) fn weeks(&self) -> f64 {
        f64::from(self.workloads * self.days) / 7.0
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn write(&self, folder: &Path, seed: u64) -> io::Result<()> {
        let objects = (0..self.workloads).flat_map(|workload| self.objects(&name(workload)));
        fs::create_dir_all(folder)?;
        fs::write(folder.join("apps.yaml"), objects.map(|object| format!("---\n{object:#}\n")).collect::<String>())?;
        fs::write(folder.join("scenario.yaml"), format!("# A benchmark.\n{:#}\n", self.scenario()))?;
        fs::write(folder.join("demand.csv"), self.demand(Stream::new(seed)))?;
        fs::write(folder.join("jobs.csv"), self.lifecycles(Stream::new(seed)))
    }

    fn demand(&self, noise: Stream) -> String {
        let mut text =
            (0..self.workloads).fold("seconds".to_owned(), |header, workload| header + "," + &name(workload));
        for time in (0..self.days * DAY).step_by(self.step as usize) {
            let _ = write!(text, "\n{time}");
            for workload in 0..self.workloads {
                let turns = f64::from(time) / f64::from(DAY) + f64::from(workload) / f64::from(self.workloads);
                let factor = 1.0 + self.noise * noise.numbered(workload.into()).normal(time.into());
                let _ = write!(text, ",{:.3}", cores(turns) * factor * f64::from(self.size));
            }
        }
        text + "\n"
    }

    fn lifecycles(&self, luck: Stream) -> String {
        (0..u64::from(self.recorded)).fold("created,duration,cpu,memory\n".to_owned(), |mut text, pod| {
            let created = pod * u64::from(self.days * DAY) / u64::from(self.recorded);
            let draw = |purpose, least, choices| least + luck.numbered(purpose).below(pod, choices);
            let _ =
                writeln!(text, "{created},{},{}m,{}Mi", draw(0, 30, 600), 250 * draw(1, 1, 8), 256 * draw(2, 1, 16));
            text
        })
    }

    fn objects(&self, app: &str) -> Vec<Value> {
        let (selector, size) = (json!({"matchLabels": {"app": app}}), json!({"cpu": "500m", "memory": "512Mi"}));
        let mut pod =
            json!({"containers": [{"name": "app", "image": "app", "resources": {"requests": size, "limits": size}}]});
        if self.has(Feature::Spread) {
            pod["topologySpreadConstraints"] = json!([{"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}]);
        }
        if self.has(Feature::AntiAffinity) {
            let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
            pod["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        }
        let object =
            |version, kind, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": app}, "spec": spec});
        let template = json!({"metadata": {"labels": {"app": app}}, "spec": pod});
        let mut objects = vec![object("apps/v1", "Deployment", json!({"selector": selector, "template": template}))];
        let (target, max) = (json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": app}), 100 * self.size);
        objects.push(if self.has(Feature::Keda) {
            let metadata = json!({"serverAddress": "http://prometheus", "query": "demand", "threshold": "0.3"});
            let triggers = json!([{"type": "prometheus", "name": "demand", "metadata": metadata}]);
            let spec = json!({"scaleTargetRef": target, "maxReplicaCount": max, "triggers": triggers});
            object("keda.sh/v1alpha1", "ScaledObject", spec)
        } else {
            let mut spec =
                json!({"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": max, "metrics": self.metrics()});
            if self.has(Feature::Behavior) {
                let policies = json!([{"type": "Percent", "value": 10, "periodSeconds": 60}]);
                spec["behavior"] =
                    json!({"scaleUp": {"stabilizationWindowSeconds": 30}, "scaleDown": {"policies": policies}});
            }
            object("autoscaling/v2", "HorizontalPodAutoscaler", spec)
        });
        if self.has(Feature::Budget) {
            objects.push(object(
                "policy/v1",
                "PodDisruptionBudget",
                json!({"selector": selector, "maxUnavailable": "25%"}),
            ));
        }
        objects
    }

    fn metrics(&self) -> Vec<Value> {
        let resource = |name, percent| json!({"type": "Resource", "resource": {"name": name, "target": {"type": "Utilization", "averageUtilization": percent}}});
        let pods = json!({"metric": {"name": "demand"}, "target": {"type": "AverageValue", "averageValue": "330m"}});
        let mut metrics = vec![resource("cpu", 60), resource("memory", 80), json!({"type": "Pods", "pods": pods})];
        metrics.truncate(if self.has(Feature::ThreeMetrics) { 3 } else { 1 });
        metrics
    }

    fn model(&self, app: &str) -> Value {
        let signal = json!({"file": "demand.csv", "column": app});
        let mut model = json!({"load": signal, "cpu": {"perLoad": 1}});
        // Not what the HPA would do, which is all the more work for a fit.
        model["observed"] = json!({"replicas": {"file": "demand.csv", "column": app, "scale": 3.5}});
        if self.has(Feature::RandomDelays) {
            model["lifecycle"] = json!({"start": {"min": "2s", "max": "20s"}, "ready": {"median": "15s", "p95": "1m"}});
        }
        if self.has(Feature::ThreeMetrics) {
            model["memory"] = json!({"base": "200Mi", "perLoad": "300Mi"});
        }
        if self.has(Feature::ThreeMetrics) || self.has(Feature::Keda) {
            model["metrics"] = json!({"demand": {"perLoad": 1}});
        }
        model
    }

    fn scenario(&self) -> Value {
        let max = if self.has(Feature::Starved) { 20 * self.workloads * self.size / self.node_cores } else { 10_000 };
        let group = |index: u32| {
            let allocatable =
                json!({"cpu": self.node_cores, "memory": format!("{}Gi", 4 * self.node_cores), "pods": 110});
            let mut group = json!({"min": 1, "max": max, "allocatable": allocatable});
            if self.node_groups > 1 {
                group["labels"] = json!({ZONE: format!("zone-{}", index % 3)});
            }
            (format!("pool-{index}"), group)
        };
        let apps = || (0..self.workloads).map(name);
        let rollouts = apps().filter(|_| self.has(Feature::HourlyRollouts)).zip(0..);
        let windows: Vec<_> = (1..=self.windows).map(|index| index * 600 / self.windows).collect();
        let mut scenario = json!({
            "manifests": ["apps.yaml"],
            "duration": format!("{}d", self.days),
            "workloads": apps().map(|app| (app.clone(), self.model(&app))).collect::<Value>(),
            "cluster": {"nodeGroups": (0..self.node_groups).map(group).collect::<Value>()},
            "events": rollouts.map(|(app, n)| json!({"at": format!("{}s", 60 + n * 17 % 3000), "every": "1h", "rollout": app})).collect::<Value>(),
            "expect": ["app-0000.unserved < 50%"],
            "variants": {"surge": {"events": [{"at": "2h", "for": "1h", "surge": {"factor": 1.5}}]}},
        });
        if self.recorded > 0 {
            scenario["pods"] = json!([{"file": "jobs.csv"}]);
        }
        if self.windows > 0 {
            let parameters = json!({
                "hpa/app-0000:spec.metrics[0].resource.target.averageUtilization": {"from": 35, "to": 84, "step": 1},
                "hpa/app-0000:spec.behavior.scaleDown.stabilizationWindowSeconds": windows,
            });
            scenario["sweep"] = json!({"parameters": parameters, "minimize": ["cost", "app-0000.unserved"]});
        }
        scenario
    }
}
