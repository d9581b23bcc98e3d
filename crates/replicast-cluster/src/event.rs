//! What the scheduler, the autoscaler and the nodes did or declined to do, with the reasons as data.

use replicast_model::{Duration, Expander, GroupId, Reason, Time, WorkloadId};

use crate::{Blocker, Limit, Misfits, NodeName, Refusal, Stay, Utilization};

/// Something that the scheduler, the autoscaler or a node did or declined to do.
#[derive(Clone, Debug, PartialEq)]
pub enum ClusterEvent {
    /// Pods fit no node. Reported once for each pod, when it is first tried.
    FailedScheduling {
        /// Whose pods.
        workload: WorkloadId,
        /// How many.
        pods: u32,
        /// What each node had against them.
        misfits: Misfits,
    },
    /// A pod was evicted to make room for one of higher priority.
    Preempted {
        /// Whose pod had to go.
        victim: WorkloadId,
        /// Whose pod needs the room; `None` is a DaemonSet's.
        by: Option<WorkloadId>,
        /// Where.
        node: NodeName,
    },
    /// The autoscaler chose a group to grow. A [`ClusterEvent::ScaledUpGroup`] follows for each group that grew.
    TriggeredScaleUp(Box<ScaleUp>),
    /// A group's size was raised.
    ScaledUpGroup(Increase),
    /// No group can help pending pods. Repeated every five minutes, as upstream does.
    NotTriggerScaleUp {
        /// Whose pods.
        workload: WorkloadId,
        /// How many.
        pods: u32,
        /// Why not, for every group.
        groups: Box<[(GroupId, Refusal)]>,
    },
    /// Pods wait, and the cluster has `max-nodes-total` nodes. Repeated every five minutes.
    MaxNodesTotalReached {
        /// The limit.
        limit: u32,
    },
    /// The cloud reported that it has no machines, and the group's size was lowered again.
    ScaleUpFailed {
        /// The group.
        group: GroupId,
        /// The machines that failed.
        nodes: u32,
        /// The end of the group's back-off.
        backoff_until: Time,
    },
    /// Nodes did not arrive within `max-node-provision-time`.
    ScaleUpTimedOut {
        /// The group.
        group: GroupId,
        /// That time.
        waited: Duration,
        /// The end of the group's back-off.
        backoff_until: Time,
    },
    /// A machine that never became a node was given up.
    DeleteUnregistered(NodeName),
    /// The reason for which a node stays is now of another kind, or names another workload or budget. A new node
    /// starts as [`Stay::Utilized`], without an event.
    NodeStays(NodeName, Stay),
    /// The autoscaler tainted a node to remove it.
    ScaleDown {
        /// The node.
        node: NodeName,
        /// The pods that have to move; 0 for an empty node.
        pods: u32,
        /// How full it is.
        utilization: Utilization,
        /// Since when it has been unneeded.
        unneeded_since: Time,
    },
    /// A drain evicted a pod.
    Evicted {
        /// Whose pod.
        workload: WorkloadId,
        /// From where.
        node: NodeName,
        /// Whether the node is being taken away, as against scaled down.
        lost: bool,
    },
    /// The autoscaler gave up removing a node, and took its taint off.
    ScaleDownFailed(NodeName, DrainFailure),
    /// A new node takes pods.
    NodeReady {
        /// The node.
        node: NodeName,
        /// The time since it was asked for.
        took: Duration,
    },
    /// A node that is being taken away was cordoned, and is drained.
    NodeNotSchedulable {
        /// The node.
        node: NodeName,
        /// When it goes.
        until: Time,
    },
    /// A node is gone.
    RemovingNode {
        /// The node.
        node: NodeName,
        /// Whether it was taken away, as against scaled down.
        lost: bool,
        /// The pods that went with it, DaemonSet pods aside.
        pods: u32,
    },
}

impl ClusterEvent {
    /// The Kubernetes event that this is, if any, and how many of them.
    #[inline]
    pub fn reason(&self) -> Option<(Reason, u32)> {
        Some(match self {
            Self::FailedScheduling { pods, .. } => (Reason::FailedScheduling, *pods),
            Self::Preempted { .. } => (Reason::Preempted, 1),
            Self::TriggeredScaleUp(scale_up) => (Reason::TriggeredScaleUp, scale_up.pods.iter().map(|p| p.1).sum()),
            Self::ScaledUpGroup(_) => (Reason::ScaledUpGroup, 1),
            Self::NotTriggerScaleUp { pods, .. } => (Reason::NotTriggerScaleUp, *pods),
            Self::MaxNodesTotalReached { .. } => (Reason::MaxNodesTotalReached, 1),
            Self::ScaleUpFailed { .. } => (Reason::ScaleUpFailed, 1),
            Self::ScaleUpTimedOut { .. } => (Reason::ScaleUpTimedOut, 1),
            Self::DeleteUnregistered(_) => (Reason::DeleteUnregistered, 1),
            Self::ScaleDown { pods: 0, .. } => (Reason::ScaleDownEmpty, 1),
            Self::ScaleDown { .. } => (Reason::ScaleDown, 1),
            Self::ScaleDownFailed(..) => (Reason::ScaleDownFailed, 1),
            Self::NodeReady { .. } => (Reason::NodeReady, 1),
            Self::NodeNotSchedulable { .. } => (Reason::NodeNotSchedulable, 1),
            Self::RemovingNode { .. } => (Reason::RemovingNode, 1),
            Self::NodeStays(..) | Self::Evicted { .. } => return None,
        })
    }
}

/// One scale-up decision.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleUp {
    /// The group that the expanders chose.
    pub chosen: GroupId,
    /// The pending pods that it helps, by workload.
    pub pods: Vec<(WorkloadId, u32)>,
    /// The groups that could have helped, the chosen one included.
    pub options: Vec<ScaleUpOption>,
    /// The others, each with its reason.
    pub skipped: Vec<(GroupId, Refusal)>,
    /// The limit that cut the number of nodes, if one did.
    pub capped_by: Option<Limit>,
}

/// What growing one group would do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaleUpOption {
    /// The group.
    pub group: GroupId,
    /// The nodes that it would get.
    pub nodes: u32,
    /// The pods that those would hold.
    pub pods: u32,
    /// The unused share of their CPU plus that of their memory, which `least-waste` compares.
    pub waste: f64,
    /// The expander that dropped it ([`Expander::Random`] also for a last tie); `None` for the winner.
    pub dropped_by: Option<Expander>,
}

/// A rise in a group's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Increase {
    /// The group.
    pub group: GroupId,
    /// The size before.
    pub from: u32,
    /// The size after.
    pub to: u32,
    /// The group's largest size.
    pub max: u32,
}

/// Why a node's removal was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainFailure {
    /// A pod on it may no longer be moved.
    Blocked(WorkloadId, Blocker),
    /// An eviction was refused for `max-pod-eviction-time`.
    EvictionRefused(WorkloadId, Blocker),
    /// Pods were still there after `max-graceful-termination-sec` and 30 s.
    PodsRemain,
}
