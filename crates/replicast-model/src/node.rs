//! Node groups, and the cluster that they make up.

use std::sync::Arc;

use crate::{
    AutoscalerFlags, Delay, DisruptionBudget, Duration, GroupPriorities, Labels, PodTemplate, ResourceList, Selector,
};

/// The index of a group in [`ClusterSpec::node_groups`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub u32);

impl GroupId {
    /// As an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a taint does to the pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaintEffect {
    /// They are not scheduled there.
    NoSchedule,
    /// They go elsewhere if they can.
    PreferNoSchedule,
    /// They may not run there.
    NoExecute,
}

/// A taint on a node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taint {
    /// The key.
    pub key: String,
    /// The value, which may be empty.
    pub value: String,
    /// The effect.
    pub effect: TaintEffect,
}

/// A set of identical nodes that the cluster-autoscaler resizes.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeGroup {
    /// The name.
    pub name: String,
    /// The least size.
    pub min: u32,
    /// The largest size.
    pub max: u32,
    /// The size at the start; `None` is enough for the first pods.
    pub initial: Option<u32>,
    /// What pods can request on a node, `pods` included.
    pub allocatable: ResourceList,
    /// The machine's size, which expanders and total limits see.
    pub capacity: ResourceList,
    /// The labels of its nodes, without the hostname.
    pub labels: Labels,
    /// The taints of its nodes.
    pub taints: Vec<Taint>,
    /// From the size being raised to the node being Ready.
    pub provision: Delay,
    /// What a node costs, stated or worked out from the plan's prices.
    pub price_per_hour: f64,
    /// Whether its nodes carry `cluster-autoscaler.kubernetes.io/scale-down-disabled`.
    pub scale_down_disabled: bool,
    /// Its own values for some of the autoscaler's flags.
    pub options: GroupOptions,
    /// What the provider says that a node has, where that differs from `allocatable`: Cluster API's capacity
    /// annotations. The autoscaler plans with it until the group has had a node.
    pub described: Option<ResourceList>,
}

/// A group's overrides of the flags of the same names.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "named after the flags")]
pub struct GroupOptions {
    pub scale_down_utilization_threshold: Option<f64>,
    pub scale_down_gpu_utilization_threshold: Option<f64>,
    pub scale_down_unneeded_time: Option<Duration>,
    pub max_node_provision_time: Option<Duration>,
}

/// A DaemonSet: a share of every node that it matches.
#[derive(Clone, Debug, PartialEq)]
pub struct DaemonSet {
    /// The name.
    pub name: String,
    /// Its pod; `None` while the DaemonSet does not exist.
    pub template: Option<Arc<PodTemplate>>,
}

/// How `NodeResourcesFit` scores nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScoringStrategy {
    /// Emptier nodes first.
    #[default]
    LeastAllocated,
    /// Fuller nodes first.
    MostAllocated,
}

/// The machines, and everything that the scheduler and the cluster-autoscaler read.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterSpec {
    /// With none there is room for every pod, and no autoscaler.
    pub node_groups: Vec<NodeGroup>,
    /// The cluster-autoscaler's flags.
    pub autoscaler: AutoscalerFlags,
    /// The priority expander's ConfigMap, if there is one.
    pub priorities: Option<GroupPriorities>,
    /// The scheduler's strategy.
    pub scoring: ScoringStrategy,
    /// Every DaemonSet of the run, also those that an event applies later.
    pub daemon_sets: Vec<DaemonSet>,
    /// Every PodDisruptionBudget of the run; `None` for one that an event applies later.
    pub budgets: Vec<Option<Arc<DisruptionBudget>>>,
    /// The namespace and selector of each Service, which the scheduler's default spreading reads.
    pub services: Vec<(String, Selector)>,
}
