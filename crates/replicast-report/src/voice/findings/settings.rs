//! Remedies as settings that `--set` takes.

use replicast_input::{FieldPath, Setting, hpa_as_v2};
use replicast_model::{Duration, GroupId, HpaSpec, MetricSpec, MetricTarget, PodTemplate, Quantity};
use serde_json::{Value, json};

use super::Case;

impl<'a> Case<'a> {
    pub(super) fn spec(self) -> Option<&'a HpaSpec> {
        Some(&self.workload()?.autoscaler.as_ref()?.spec)
    }

    pub(super) fn template(self) -> Option<&'a PodTemplate> {
        Some(&self.workload()?.spec.as_ref()?.template)
    }

    pub(super) fn is_keda(self) -> bool {
        self.workload().and_then(|each| each.autoscaler.as_ref()).is_some_and(|each| each.scaled_object.is_some())
    }

    /// A field under the `spec` of the workload's HPA, or its counterpart in a ScaledObject.
    pub(super) fn on_autoscaler(self, field: &str, value: impl Into<Value>) -> Option<Setting> {
        let address = self.scenario.address(self.scenario.autoscaler_of(self.finding.workload?)?);
        let field = match field {
            _ if !self.is_keda() => field.to_owned(),
            "minReplicas" | "maxReplicas" => field.replace("Replicas", "ReplicaCount"),
            _ if field.starts_with("behavior") => format!("advanced.horizontalPodAutoscalerConfig.{field}"),
            _ if field.starts_with("metrics") => return None,
            _ => field.to_owned(),
        };
        Some(Setting::new(format!("{address}:spec.{field}"), value))
    }

    /// A stabilization window, in whole minutes and no longer than the API server allows.
    pub(super) fn window(self, direction: &str, length: Duration) -> Option<Setting> {
        let minutes = (length.secs_f64() / 60.0).ceil().min(60.0) as i64;
        self.on_autoscaler(&format!("behavior.{direction}.stabilizationWindowSeconds"), minutes * 60)
    }

    /// Another target for a metric. The manifest may list its metrics in another order than the controller.
    pub(super) fn target(self, metric: &MetricSpec, target: MetricTarget) -> Option<Setting> {
        let hpa = hpa_as_v2(self.scenario.autoscaler_of(self.finding.workload?)?.tree()).ok()?;
        let kind = metric.source.type_name();
        let key = kind[..1].to_lowercase() + &kind[1..];
        let is_it = |each: &Value| {
            let block = &each[&key];
            (block["name"] == *metric.name || block["metric"]["name"] == *metric.name)
                && block["container"].as_str() == metric.container()
        };
        let index = hpa["spec"]["metrics"].as_array()?.iter().position(is_it)?;
        let path = format!("metrics[{index}].{key}.target");
        let quantity = |value: replicast_model::Milli| Quantity::from_milli(value.0).to_string();
        match target {
            MetricTarget::Utilization(percent) => self.on_autoscaler(&format!("{path}.averageUtilization"), percent),
            MetricTarget::AverageValue(value) => {
                self.on_autoscaler(&path, json!({"type": "AverageValue", "averageValue": quantity(value)}))
            }
            MetricTarget::Value(value) => self.on_autoscaler(&format!("{path}.value"), quantity(value)),
        }
    }

    /// The first CPU utilization target, at three quarters of what it is.
    pub(super) fn lower_target(self) -> Option<Setting> {
        self.spec()?.metrics.iter().find_map(|metric| match metric.target {
            MetricTarget::Utilization(percent @ 20..) if metric.is_cpu() => {
                self.target(metric, MetricTarget::Utilization((percent / 5 - percent / 20) * 5))
            }
            _ => None,
        })
    }

    /// A field under the `spec` of the workload's own object.
    pub(super) fn on_object(self, field: &str, value: impl Into<Value>) -> Option<Setting> {
        let address = self.scenario.address(self.scenario.object_of(self.finding.workload?)?);
        Some(Setting::new(format!("{address}:spec.{field}"), value))
    }

    /// The workload's pod spec as it is written.
    pub(super) fn pod_spec(self) -> Option<&'a Value> {
        self.scenario.object_of(self.finding.workload?)?.tree().pointer("/spec/template/spec")
    }

    /// A field of a container, if the manifest has that container.
    pub(super) fn on_container(self, container: &str, field: &str, value: impl Into<Value>) -> Option<Setting> {
        let holds = |list: &&str| {
            self.pod_spec()
                .and_then(|spec| spec[list].as_array())
                .is_some_and(|all| all.iter().any(|each| each["name"] == container))
        };
        let list = ["containers", "initContainers"].into_iter().find(holds)?;
        self.on_object(&format!("template.spec.{list}[name={container}].{field}"), value)
    }

    /// A field of the workload's entry in the scenario.
    pub(super) fn on_entry(self, keys: &[&str], value: impl Into<Value>) -> Option<Setting> {
        let entry = self.scenario.workload_path(self.finding.workload?);
        let field = FieldPath::of_keys(keys).to_string();
        Some(Setting::new(format!("{entry}{}{field}", if field.starts_with('[') { "" } else { "." }), value))
    }

    /// A group's largest size, at so many times what it is.
    pub(super) fn larger_group(self, id: GroupId, factor: f64) -> Setting {
        let group = &self.plan().cluster.node_groups[id.index()];
        let path = FieldPath::of_keys(&["cluster", "nodeGroups", &group.name, "max"]);
        Setting::new(path.to_string(), (f64::from(group.max.max(1)) * factor).ceil() as u32)
    }
}

/// One of the cluster-autoscaler's flags.
pub(super) fn flag(name: &str, value: impl Into<Value>) -> Setting {
    Setting::new(format!("cluster.autoscaler.{name}"), value)
}
