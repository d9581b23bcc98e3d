//! Findings about the manifests and settings themselves.

use replicast_input::Setting;
use replicast_model::{Duration, GroupId, MetricSpec, MetricTarget, MetricsApi, Release, WorkloadId};
use replicast_study::findings::Idle;
use serde_json::Value;

use super::settings::flag;
use super::{Advice, Case};
use crate::human::{count, duration};
use crate::voice::{list, metric};

pub(super) fn unusable_api(api: MetricsApi, object: &str) -> Advice {
    let (group, versions) = match api {
        MetricsApi::Resource => ("metrics.k8s.io", "v1beta1"),
        MetricsApi::Custom => ("custom.metrics.k8s.io", "v1beta1 or v1beta2"),
        MetricsApi::External => ("external.metrics.k8s.io", "v1beta1"),
    };
    let message = format!(
        "APIService {object} registers {group} under a spec.version that the HPA controller cannot use, so no HPA can read a \
         metric from it. The APIService's own apiVersion is not the cause."
    );
    Advice::new(message, format!("Register it with spec.version {versions}."))
}

pub(super) fn gaps(file: &str, column: &str, gaps: usize, total: Duration) -> Advice {
    let message = format!(
        "Column {column} of {file} has {}, {} in all. The value before each was held, so the run may miss a peak.",
        count(gaps, "gap"),
        duration(total)
    );
    Advice::new(message, "Export the trace again, or choose a stretch with no gap.")
}

impl Case<'_> {
    pub(super) fn rivals(self, rivals: &[String]) -> Advice {
        let effect = if self.plan().release() >= Release(26) {
            "none of them acts (AmbiguousSelector)"
        } else {
            "they undo each other's work"
        };
        let message = format!("The HPA of {} selects the same pods as {}, so {effect}.", self.name(), list(rivals));
        Advice::new(
            message,
            "Keep one HPA for each workload, with all its metrics, and give each workload a selector of its own.",
        )
    }

    pub(super) fn overlap(self, others: &[WorkloadId]) -> Advice {
        let (name, others) = (self.name(), list(others.iter().map(|other| self.names.workload(*other))));
        let message = format!(
            "The selector of {name} also matches the pods of {others}, so its HPA counts them and averages their metrics in."
        );
        Advice::new(message, format!("Add a label to the selector and the pods of {name} that the others do not have."))
    }

    pub(super) fn out_of_reach(self, unreachable: &MetricSpec, ceiling: i32) -> Advice {
        let message = format!(
            "The HPA of {} can never add a pod for {}: limits cap it at {ceiling}% of the request, which is not beyond the target of {} and its tolerance.",
            self.name(),
            metric::name(unreachable),
            metric::target(unreachable),
        );
        let lower = MetricTarget::Utilization((ceiling / 10 * 7).max(1));
        Advice::new(message, "Lower the target, or raise the limit.").trying(self.target(unreachable, lower))
    }

    pub(super) fn stated_replicas(self, replicas: u32) -> Advice {
        let message = format!(
            "The manifest of {} states replicas: {replicas}, so each apply overwrites the HPA's count.",
            self.name()
        );
        Advice::new(message, "Take replicas out of the manifest.").trying(self.on_object("replicas", Value::Null))
    }

    pub(super) fn no_room(self, max: i32, room: u64, groups: &[GroupId]) -> Advice {
        let name = self.name();
        if room == 0 {
            let message =
                format!("No node group can hold a pod of {name}: none matches its requests, selector and tolerations.");
            return Advice::new(message, "Add a group that it fits, or change its requests and constraints.");
        }
        let names = list(groups.iter().map(|group| self.names.group(*group)));
        let message = format!(
            "{name} may grow to {max} pods, but at full size {names} can hold {room} of them at most. The rest would stay Pending."
        );
        let larger: Vec<Setting> =
            groups.iter().map(|group| self.larger_group(*group, f64::from(max) / room as f64)).collect();
        Advice::new(message, "Raise the largest size of a group, or lower maxReplicas.").trying(larger)
    }

    pub(super) fn no_effect(self, setting: &Idle) -> Advice {
        match setting {
            Idle::Path(path) if path.ends_with("tolerance") => Advice::new(
                format!(
                    "{path} has no effect: Kubernetes {} drops it without the feature gate HPAConfigurableTolerance.",
                    self.plan().release()
                ),
                "Turn the gate on (from 1.33), or move to 1.35.",
            )
            .trying([Setting::new("cluster.version", "1.35")]),
            Idle::Path(path) => {
                Advice::new(format!("{path} has no effect."), "Remove it, or follow the warning about it.")
            }
            Idle::ShortWindow(window) => Advice::new(
                format!(
                    "The scale-up window of {} has no effect: {window} is less than the {} between syncs.",
                    self.name(),
                    self.plan().hpa.sync_period
                ),
                "Make it span at least two syncs, or remove it.",
            ),
            Idle::Priorities => Advice::new(
                "The priority expander's ConfigMap has no effect, since that expander is not in use.",
                "Name it in the expander flag.",
            )
            .trying([flag("expander", "priority")]),
        }
    }

    pub(super) fn left_out(self, metric: &str) -> Advice {
        let name = self.name();
        let message = format!("The autoscaler of {name} is left out of this run, since nothing supplies {metric}.");
        Advice::new(message, format!("Describe {name} under workloads in the scenario."))
    }
}
