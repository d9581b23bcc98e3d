//! Pods as they are after admission: defaults, LimitRanges, priority and injected containers applied.

use crate::{Duration, Labels, ResourceList, Selector, Taint, TaintEffect};

/// What every pod of one revision of a workload looks like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodTemplate {
    /// The namespace.
    pub namespace: String,
    /// The labels, without `pod-template-hash`.
    pub labels: Labels,
    /// The app containers and the sidecars. The first is the default container.
    pub containers: Vec<Container>,
    /// The effective requests, which the scheduler sees: with init containers, pod-level requests and overhead.
    pub requests: ResourceList,
    /// The effective limits, which a quota charges.
    pub limits: ResourceList,
    /// Like `requests`, with 100m and 200Mi for a container that states none: for `NodeResourcesFit` scoring only.
    pub non_zero_requests: ResourceList,
    /// Whether `spec.resources` states CPU or memory requests, so that the HPA reads `requests`.
    pub pod_level_requests: bool,
    /// Where it may run, and would like to.
    pub placement: Placement,
    /// The value of its PriorityClass.
    pub priority: i32,
    /// The name of its PriorityClass, if any.
    pub priority_class: Option<String>,
    /// `preemptionPolicy: Never`.
    pub never_preempts: bool,
    /// `terminationGracePeriodSeconds`.
    pub termination_grace: Duration,
    /// `controller.kubernetes.io/pod-deletion-cost`.
    pub deletion_cost: i32,
    /// The earliest that its probes let it be Ready, from Running.
    pub earliest_ready: Duration,
    /// `cluster-autoscaler.kubernetes.io/safe-to-evict`.
    pub safe_to_evict: Option<bool>,
    /// A hostPath or emptyDir volume that keeps the cluster-autoscaler from evicting it.
    pub local_storage: Option<String>,
    /// `cluster-autoscaler.kubernetes.io/pod-scale-up-delay`.
    pub scale_up_delay: Duration,
    /// Why admission refuses such a pod whatever else is running: a LimitRange, or a value that a quota demands.
    pub refused: Option<String>,
    /// A digest of the template as written. A new one starts a rollout.
    pub hash: u64,
}

/// A container that runs as long as its pod.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    /// The name.
    pub name: String,
    /// The requests.
    pub requests: ResourceList,
    /// The limits.
    pub limits: ResourceList,
    /// Whether it is an init container with `restartPolicy: Always`.
    pub sidecar: bool,
}

/// A pod's scheduling constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    /// `nodeSelector`.
    pub node_selector: Selector,
    /// The required node affinity: one of these terms must match.
    pub node_affinity: Option<Vec<Selector>>,
    /// The preferred node affinity, as weights and terms.
    pub preferred_nodes: Vec<(i32, Selector)>,
    /// `tolerations`.
    pub tolerations: Vec<Toleration>,
    /// The required pod affinity.
    pub pod_affinity: Vec<PodAffinityTerm>,
    /// The required pod anti-affinity.
    pub pod_anti_affinity: Vec<PodAffinityTerm>,
    /// The preferred pod affinity, and with negative weights the preferred anti-affinity.
    pub preferred_pods: Vec<(i32, PodAffinityTerm)>,
    /// `topologySpreadConstraints`.
    pub spread: Vec<SpreadConstraint>,
    /// The host ports that it takes, each with its protocol.
    pub host_ports: Vec<(String, u16)>,
}

impl Placement {
    /// Whether the node selector and the required node affinity match these labels.
    pub fn selects(&self, labels: &Labels) -> bool {
        self.node_selector.matches(labels)
            && self.node_affinity.as_ref().is_none_or(|terms| terms.iter().any(|term| term.matches(labels)))
    }

    /// Whether some toleration matches this taint.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| {
            toleration.effect.is_none_or(|effect| effect == taint.effect)
                && toleration.key.as_ref().is_none_or(|key| *key == taint.key)
                && toleration.value.as_ref().is_none_or(|value| *value == taint.value)
        })
    }
}

/// A toleration. A part that is `None` matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toleration {
    /// The taint's key.
    pub key: Option<String>,
    /// The taint's value; `None` is the operator `Exists`.
    pub value: Option<String>,
    /// The taint's effect.
    pub effect: Option<TaintEffect>,
}

/// The pods that an affinity or anti-affinity term is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodAffinityTerm {
    /// `labelSelector`; `None` matches no pod.
    pub selector: Option<Selector>,
    /// The namespaces that it covers; `None` is all of them.
    pub namespaces: Option<Vec<String>>,
    /// `matchLabelKeys`.
    pub match_label_keys: Vec<String>,
    /// `topologyKey`.
    pub topology_key: String,
}

/// A topology spread constraint.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpreadConstraint {
    /// `maxSkew`.
    pub max_skew: u32,
    /// `topologyKey`.
    pub topology_key: String,
    /// `DoNotSchedule`, as against `ScheduleAnyway`.
    pub required: bool,
    /// `labelSelector`; `None` matches no pod.
    pub selector: Option<Selector>,
    /// `matchLabelKeys`.
    pub match_label_keys: Vec<String>,
    /// `minDomains`, 1 by default.
    pub min_domains: u32,
    /// `nodeAffinityPolicy: Honor`, the default.
    pub honor_node_affinity: bool,
    /// `nodeTaintsPolicy: Honor`.
    pub honor_taints: bool,
}
