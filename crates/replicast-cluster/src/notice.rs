//! What the cluster tells its owner.

use replicast_model::{Duration, GroupId};

use crate::ClusterEvent;

/// A pod. Ids are small and dense, and are used again after [`remove_pod`](crate::Cluster::remove_pod).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodId(pub u32);

/// A node. Ids are small and dense, and are used again after the node is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    /// As an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The pods of one revision of one workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassId(pub u32);

/// A node group's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupCounts {
    /// The size asked for.
    pub target: u32,
    /// Ready nodes.
    pub nodes: u32,
    /// Nodes that are paid for: from asked for to removed, unless no machine ever comes.
    pub paid: u32,
}

/// Why a pod has to leave its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvictionCause {
    /// The cluster-autoscaler drains the node.
    ScaleDown,
    /// A pod of higher priority needs the room.
    Preempted,
    /// The node is being taken away.
    NodeLost,
}

/// What the cluster tells its owner.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// A pod has a node; with no node groups, `None`.
    Bound(PodId, Option<NodeId>),
    /// A pod was evicted and is now terminating. The owner removes it once it has shut down, within this grace at most.
    Evicted(PodId, EvictionCause, Duration),
    /// A pod's node is gone. The owner removes the pod at once.
    Lost(PodId, EvictionCause),
    /// A group's size changed.
    Resized(GroupId, GroupCounts),
    /// A decision, with its reasons.
    Event(ClusterEvent),
}

impl Notice {
    #[inline]
    pub(crate) fn pod(&self) -> Option<PodId> {
        match self {
            Self::Bound(pod, _) | Self::Evicted(pod, ..) | Self::Lost(pod, _) => Some(*pod),
            Self::Resized(..) | Self::Event(_) => None,
        }
    }
}
