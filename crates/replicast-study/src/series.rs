//! The names of the series that a run has.

use replicast_model::{GroupId, Plan, WorkloadId};

/// A series of a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorkloadSeries {
    /// The scale's `spec.replicas`.
    Replicas,
    /// Ready pods.
    Ready,
    /// Pods on no node.
    Pending,
    /// The work offered.
    Load,
    /// The work that waits.
    Backlog,
    /// The Ready pods' true CPU use over their requests.
    Utilization,
}

impl WorkloadSeries {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 6] =
        [Self::Replicas, Self::Ready, Self::Pending, Self::Load, Self::Backlog, Self::Utilization];

    /// The name after the workload's.
    pub fn name(self) -> &'static str {
        ["replicas", "ready", "pending", "load", "backlog", "utilization"][self as usize]
    }
}

/// A series of a node group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupSeries {
    /// Ready nodes.
    Nodes,
    /// The size asked for.
    Target,
}

impl GroupSeries {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 2] = [Self::Nodes, Self::Target];

    /// The name after the group's.
    pub fn name(self) -> &'static str {
        ["nodes", "target"][self as usize]
    }
}

/// One series of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    /// Of a workload.
    Workload(WorkloadId, WorkloadSeries),
    /// Of a node group.
    Group(GroupId, GroupSeries),
}

impl Series {
    /// Every series of a plan.
    pub fn all(plan: &Plan) -> impl Iterator<Item = Self> {
        plan.each_workload().flat_map(|(id, _)| Self::of_workload(id)).chain(Self::of_groups(plan))
    }

    /// Every series of a workload.
    pub fn of_workload(workload: WorkloadId) -> impl Iterator<Item = Self> {
        WorkloadSeries::ALL.into_iter().map(move |series| Self::Workload(workload, series))
    }

    /// Every series of every node group.
    pub fn of_groups(plan: &Plan) -> impl Iterator<Item = Self> {
        let groups = (0..).map(GroupId).take(plan.cluster.node_groups.len());
        groups.flat_map(|group| GroupSeries::ALL.map(|series| Self::Group(group, series)))
    }

    /// Its name, such as `checkout.ready`.
    pub fn name(self, plan: &Plan) -> String {
        match self {
            Self::Workload(id, series) => format!("{}.{}", plan.workloads[id.index()].name, series.name()),
            Self::Group(id, series) => format!("{}.{}", plan.cluster.node_groups[id.index()].name, series.name()),
        }
    }

    /// Whether it counts pods or nodes, as against changing smoothly.
    pub fn is_count(self) -> bool {
        !matches!(self, Self::Workload(_, WorkloadSeries::Load | WorkloadSeries::Backlog | WorkloadSeries::Utilization))
    }
}
