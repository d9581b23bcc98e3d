//! What a run adds up to.

use replicast_model::{Duration, EventCounts};
use serde::Serialize;

/// The totals of a run, or of its part so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// The time that they cover.
    pub duration: Duration,
    /// Of the nodes or, with no node groups, of the pods' requests.
    pub cost: f64,
    /// In the order of the plan's workloads.
    pub workloads: Vec<WorkloadTotals>,
    /// In the order of the plan's node groups.
    pub node_groups: Vec<GroupTotals>,
    /// The events.
    pub events: EventCounts,
}

/// The totals of one workload. Shares are fractions, and a share of nothing is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadTotals {
    /// The largest `spec.replicas`.
    pub peak_replicas: u32,
    /// The mean `spec.replicas`.
    pub mean_replicas: f64,
    /// The time with `spec.replicas` at the autoscaler's maximum.
    pub time_at_max: Duration,
    /// From bound to gone.
    pub pod_hours: f64,
    /// The pods that were given a node after the start.
    pub pod_starts: u32,
    /// The autoscaler's rescales upward.
    pub scale_ups: u32,
    /// The autoscaler's rescales downward.
    pub scale_downs: u32,
    /// Rescales that went the other way from the one before.
    pub reversals: u32,
    /// The share of the load that was lost, or still waits at the end.
    pub unserved: f64,
    /// The share of the CPU demand above the Ready pods' requests.
    pub over_request: f64,
    /// The time with the load above what the Ready pods can serve.
    pub overloaded_time: Duration,
    /// The longest stretch of it.
    pub longest_overload: Duration,
    /// The longest that a pod was on no node.
    pub max_pending_time: Duration,
    /// The mean of that, over the pods made after the start.
    pub mean_pending_time: Duration,
    /// Pods that were evicted, preempted or lost with their node.
    pub evictions: u32,
    /// Containers killed for using more than their memory limit.
    pub restarts: u32,
    /// The longest wait in the backlog.
    pub max_wait: Duration,
    /// The mean wait in the backlog, over all the work.
    pub mean_wait: Duration,
    /// Jobs that were finished.
    pub completed_jobs: u64,
    /// Jobs that were cut off, and delivered again.
    pub interrupted_jobs: u64,
    /// Where all the work went, in the load's unit times seconds.
    #[serde(skip)]
    pub work: Work,
}

/// Where the work went: what is offered is served, lost or left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// All of it, with the backlog at the start.
    pub offered: f64,
    /// Done.
    pub served: f64,
    /// Dropped.
    pub lost: f64,
    /// Waiting at the end, or in a pod's hands.
    pub left: f64,
}

/// The totals of one node group.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupTotals {
    /// The most Ready nodes.
    pub peak_nodes: u32,
    /// Paid time, from asked for to removed.
    pub node_hours: f64,
    /// What that costs.
    pub cost: f64,
}
