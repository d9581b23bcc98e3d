//! The state of the cluster at one moment, with the reasons for it.

use replicast_model::{GroupId, Time, WorkloadId};

use crate::{GroupCounts, Misfits, NodeName, Refusal, Stay, Utilization};

/// What [`Cluster::status`](crate::Cluster::status) answers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterStatus {
    /// Every group, in order.
    pub groups: Vec<GroupStatus>,
    /// Every Ready node, by name.
    pub nodes: Vec<NodeStatus>,
    /// The pods that wait, by workload and revision.
    pub pending: Vec<PendingStatus>,
    /// The end of the pause in scale-down, if there is one.
    pub cooldown_until: Option<Time>,
}

/// A node group.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupStatus {
    /// The group.
    pub group: GroupId,
    /// Its least size.
    pub min: u32,
    /// Its largest size.
    pub max: u32,
    /// Its size.
    pub counts: GroupCounts,
    /// The nodes on their way: when each was asked for, and when it will be Ready ([`Time::NEVER`] in a stockout).
    pub upcoming: Vec<(Time, Time)>,
    /// Why it cannot grow, whatever the pod.
    pub refusal: Option<Refusal>,
}

/// A node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeStatus {
    /// Its name.
    pub name: NodeName,
    /// Its pods by workload, terminating ones included.
    pub pods: Vec<(WorkloadId, u32)>,
    /// How full it is.
    pub utilization: Utilization,
    /// Why it stays, as of the last scan.
    pub stay: Stay,
    /// Since when it has been unneeded.
    pub unneeded_since: Option<Time>,
    /// When a node that could not be drained is looked at again (`unremovable-node-recheck-timeout`).
    pub recheck_at: Option<Time>,
}

/// Pods of one revision that have no node.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingStatus {
    /// Whose pods.
    pub workload: WorkloadId,
    /// How many.
    pub pods: u32,
    /// When the oldest was created.
    pub since: Time,
    /// What each node has against the oldest.
    pub misfits: Misfits,
    /// What the autoscaler makes of the oldest.
    pub outlook: Outlook,
}

/// What lies ahead for a pending pod.
#[derive(Clone, Debug, PartialEq)]
pub enum Outlook {
    /// It has preempted pods on this node, and waits for them to go.
    Nominated(NodeName),
    /// Its priority is below `expendable-pods-priority-cutoff`, so it brings no node.
    Expendable,
    /// It fits a node of this group that is on its way.
    Upcoming(GroupId),
    /// It is too young to bring a node until then (`new-pod-scale-up-delay`).
    TooYoung(Time),
    /// This group could grow for it at the next scan.
    CanGrow(GroupId),
    /// No group can grow for it, each for its reason.
    Stuck(Vec<(GroupId, Refusal)>),
}
