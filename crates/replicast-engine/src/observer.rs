//! What a run shows while it goes. A run pays only for what its observer looks at.

use std::sync::Arc;

use replicast_cluster::{Cluster, ClusterEvent, EvictionCause, GroupCounts};
use replicast_hpa::{Controller, Decision, Observation};
use replicast_keda::Poll;
use replicast_model::{GroupId, Reason, ScaledObject, Time, WorkloadId};

/// Watches a run. Calls about one workload or group come in order of time; flows come once they have ended.
#[expect(unused_variables, reason = "an observer takes only what it needs")]
pub trait Observer {
    /// A workload's counts at time 0, and at the end of each instant at which they changed.
    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {}

    /// A stretch in which a workload's rates were steady. The stretches cover the run without a gap.
    fn flow(&mut self, workload: WorkloadId, flow: &Flow) {}

    /// An HPA's sync. Syncs that would only repeat the one before, and record no event, may be left out, so a decision
    /// stands until the next. The HPA's events are [`Decision::events`].
    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {}

    /// KEDA's poll of a ScaledObject. As with syncs, polls that would only repeat the one before may be left out.
    fn poll(&mut self, workload: WorkloadId, poll: &KedaPoll<'_>) {}

    /// Something that a workload's controller or its pods did.
    fn workload_event(&mut self, now: Time, workload: WorkloadId, event: &WorkloadEvent) {}

    /// A group's size at time 0, and at the end of each instant at which it changed.
    fn group(&mut self, now: Time, group: GroupId, counts: GroupCounts) {}

    /// Something that the scheduler, the autoscaler or a node did. `cluster` answers questions about it.
    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, cluster: &Cluster) {}

    /// The run is over, and every flow has been shown.
    fn finish(&mut self, end: Time, cluster: &Cluster) {}
}

/// A workload's pods. All but `replicas` leave out pods that are being deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The scale's `spec.replicas`.
    pub replicas: u32,
    /// All pods, the surge of a rollout included.
    pub pods: u32,
    /// Ready pods.
    pub ready: u32,
    /// Pods on no node.
    pub pending: u32,
}

/// A stretch of steady rates. Load is in the workload's own unit, and backlog in that unit times seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    /// Its start.
    pub from: Time,
    /// Its end.
    pub until: Time,
    /// The work offered.
    pub load: f64,
    /// The work done, with any backlog that is being drained.
    pub served: f64,
    /// What the Ready pods can serve; infinite if there are some and nothing limits them.
    pub capacity: f64,
    /// The backlog at the start.
    pub backlog: f64,
    /// Its growth each second.
    pub backlog_slope: f64,
    /// The jobs that pods are working on.
    pub in_flight: f64,
    /// The Ready pods.
    pub ready: u32,
    /// The cores that the Ready pods use.
    pub cpu_used: f64,
    /// The cores that they would use for all the load, with no limit.
    pub cpu_demand: f64,
    /// The part of `cpu_demand` that is start-up work.
    pub cpu_warmup: f64,
    /// The cores that they request.
    pub cpu_requested: f64,
}

impl Flow {
    /// Whether the load is above what the Ready pods can serve.
    #[inline]
    pub fn overloaded(&self) -> bool {
        // Capacity comes from a division, so a load that fits exactly can miss it by a rounding error.
        self.load > self.capacity * (1.0 + 1e-9)
    }

    /// The backlog at a moment of the stretch.
    #[inline]
    pub fn backlog_at(&self, time: Time) -> f64 {
        (self.backlog + self.backlog_slope * (time - self.from).secs_f64()).max(0.0)
    }

    /// The Ready pods' CPU use over their requests; 0 with no requests.
    pub fn utilization(&self) -> f64 {
        if self.cpu_requested > 0.0 { self.cpu_used / self.cpu_requested } else { 0.0 }
    }
}

/// One sync of an HPA.
#[derive(Clone, Copy, Debug)]
pub struct HpaSync<'a> {
    /// The controller after the sync, with the spec that it followed.
    pub controller: &'a Controller,
    /// What it read.
    pub observation: &'a Observation,
    /// What it decided.
    pub decision: &'a Decision,
}

/// One poll of a ScaledObject.
#[derive(Clone, Copy, Debug)]
pub struct KedaPoll<'a> {
    /// The object that KEDA followed.
    pub object: &'a Arc<ScaledObject>,
    /// What it saw and decided.
    pub poll: &'a Poll,
}

/// Something that happened to a workload, other than an HPA's sync.
#[derive(Clone, Debug, PartialEq)]
pub enum WorkloadEvent {
    /// Something other than the autoscaler wrote `spec.replicas`.
    Overwritten {
        /// The count before.
        from: u32,
        /// The count after.
        to: u32,
        /// Whether a manifest that states `replicas` did it, as against a `scale` event.
        by_manifest: bool,
    },
    /// A new revision began to roll out.
    RolloutStarted {
        /// Whether all the old pods go before a new one is made.
        recreate: bool,
    },
    /// The last pod of the older revisions is being deleted.
    RolloutFinished,
    /// A Deployment resized one of its ReplicaSets.
    ScalingReplicaSet {
        /// The set's revision, from 1.
        revision: u32,
        /// Its size before.
        from: u32,
        /// Its size after.
        to: u32,
    },
    /// Admission refused a pod.
    FailedCreate(Refusal),
    /// So many pods were killed by the scenario.
    Killed(u32),
    /// So many pods were made to fail their readiness probes.
    Unhealthy(u32),
    /// One of those pods passes its probe again, or is gone.
    UnhealthyEnded,
    /// A pod had to leave its node.
    Evicted(EvictionCause),
    /// A container went over its memory limit.
    OomKilled {
        /// Its name.
        container: String,
        /// When it starts again, after any back-off.
        restart: Time,
    },
    /// So many jobs were cut off.
    JobsInterrupted(u64),
    /// The HPA has no target, because the workload does not exist.
    FailedGetScale,
    /// The workload was deleted.
    Deleted,
    /// Its HPA or ScaledObject was deleted.
    AutoscalerDeleted,
}

/// Why admission refused a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The template can never be admitted, for this reason.
    Template(String),
    /// A quota is used up.
    Quota {
        /// The quota's name.
        name: String,
        /// The key that would be exceeded, such as `requests.cpu`.
        resource: String,
    },
}

impl WorkloadEvent {
    /// The Kubernetes events that this is, each with how many there are.
    pub fn reasons(&self, now: Time) -> impl Iterator<Item = (Reason, u32)> + use<> {
        let reason = match self {
            Self::ScalingReplicaSet { .. } => Some((Reason::ScalingReplicaSet, 1)),
            Self::FailedCreate(_) => Some((Reason::FailedCreate, 1)),
            Self::Killed(count) => Some((Reason::Killing, *count)),
            Self::Unhealthy(count) => Some((Reason::Unhealthy, *count)),
            Self::OomKilled { .. } => Some((Reason::OOMKilled, 1)),
            Self::FailedGetScale => Some((Reason::FailedGetScale, 1)),
            _ => None,
        };
        let backs_off = matches!(self, Self::OomKilled { restart, .. } if *restart > now);
        reason.into_iter().chain(backs_off.then_some((Reason::BackOff, 1)))
    }
}

/// Looks at nothing.
impl Observer for () {}

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*);)*) => {
        /// Shows everything to both.
        impl<A: Observer, B: Observer> Observer for (A, B) {
            $(#[inline]
            fn $method(&mut self, $($name: $type),*) {
                self.0.$method($($name),*);
                self.1.$method($($name),*);
            })*
        }

        /// Shows everything to it, if it is there.
        impl<A: Observer> Observer for Option<A> {
            $(#[inline]
            fn $method(&mut self, $($name: $type),*) {
                if let Some(observer) = self {
                    observer.$method($($name),*);
                }
            })*
        }
    };
}

forward! {
    counts(now: Time, workload: WorkloadId, counts: Counts);
    flow(workload: WorkloadId, flow: &Flow);
    sync(workload: WorkloadId, sync: &HpaSync<'_>);
    poll(workload: WorkloadId, poll: &KedaPoll<'_>);
    workload_event(now: Time, workload: WorkloadId, event: &WorkloadEvent);
    group(now: Time, group: GroupId, counts: GroupCounts);
    cluster_event(now: Time, event: &ClusterEvent, cluster: &Cluster);
    finish(end: Time, cluster: &Cluster);
}
