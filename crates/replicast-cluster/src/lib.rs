//! Nodes, the Kubernetes scheduler and the cluster-autoscaler, with no clock of their own.
#![allow(unused_variables, clippy::todo)]

mod event;
mod status;
mod why;

use std::sync::Arc;

use replicast_model::*;

pub use event::*;
pub use status::*;
pub use why::*;

/// A pod. Ids are small and dense, and are used again after [`Cluster::remove_pod`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodId(pub u32);

/// A node. Ids are small and dense, and are used again after the node is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// The pods of one revision of one workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The nodes, and where every pod is.
#[derive(Clone, Debug)]
pub struct Cluster;

impl Cluster {
    /// A cluster with no nodes or pods yet.
    pub fn new(plan: &Plan, pace: Pace) -> Self {
        todo!()
    }
    /// Registers a revision of a workload.
    pub fn add_class(&mut self, workload: WorkloadId, kind: WorkloadKind, template: &Arc<PodTemplate>) -> ClassId {
        todo!()
    }
    /// Says that a class has no pods and will get none.
    pub fn retire_class(&mut self, class: ClassId) {
        todo!()
    }
    /// Notes a workload's `spec.replicas`, which budgets read.
    pub fn set_replicas(&mut self, now: Time, workload: WorkloadId, replicas: u32) {
        todo!()
    }
    /// Adds a pending pod. A recorded pod brings its own requests.
    pub fn add_pod(&mut self, now: Time, class: ClassId, recorded: Option<&RecordedPod>) -> PodId {
        todo!()
    }
    /// Makes the first nodes, with their DaemonSet pods, and binds the pods added so far. Reports every group's size.
    pub fn start(&mut self) {
        todo!()
    }
    /// Notes a change of a pod's Ready condition.
    pub fn set_ready(&mut self, now: Time, pod: PodId, ready: bool) {
        todo!()
    }
    /// Notes that a bound pod is being deleted. It keeps its room until it is removed.
    pub fn terminate_pod(&mut self, now: Time, pod: PodId) {
        todo!()
    }
    /// Forgets a pod in any state, and any notice about it that has not been taken.
    pub fn remove_pod(&mut self, now: Time, pod: PodId) {
        todo!()
    }
    /// Starts a scenario event.
    pub fn begin(&mut self, now: Time, action: &ClusterAction) {
        todo!()
    }
    /// Ends a scenario event that lasts.
    pub fn end(&mut self, now: Time, action: &ClusterAction) {
        todo!()
    }
    /// The next moment at which one of the three `run_` steps has work, which is no later than now if a pod waits to
    /// be tried. A field read: it is asked at every instant.
    pub fn next_deadline(&self) -> Time {
        todo!()
    }
    /// Moves nodes through their lifecycle: arrivals, drains and removals.
    pub fn run_nodes(&mut self, now: Time) {
        todo!()
    }
    /// Tries the pods that wait. It may be called several times at one instant.
    pub fn run_scheduler(&mut self, now: Time) {
        todo!()
    }
    /// Runs the autoscaler's loop if it is due, once at an instant.
    pub fn run_autoscaler(&mut self, now: Time) {
        todo!()
    }
    /// Why pods wait, groups do not grow and nodes stay, as things stand. Not for every tick: it visits everything.
    pub fn status(&self, now: Time) -> ClusterStatus {
        todo!()
    }
    /// Takes the oldest notice.
    pub fn next_notice(&mut self) -> Option<Notice> {
        todo!()
    }
}
