//! The reasons for which a pod waits, a group does not grow and a node stays.

use std::sync::Arc;

use replicast_model::{GroupId, Taint, Time, WorkloadId};

/// A node as people see it: `GROUP-ORDINAL`. It is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeName {
    /// Its group.
    pub group: GroupId,
    /// Its number in the group, from 1.
    pub ordinal: u32,
}

/// A scheduler filter's reason to reject a node, in the order in which the filters run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit {
    /// `node(s) were unschedulable`
    Cordoned,
    /// `node(s) had untolerated taint {KEY: VALUE}`
    Taint(Arc<Taint>),
    /// `node(s) had untolerated taint {ToBeDeletedByClusterAutoscaler}`
    ToBeDeleted,
    /// `node(s) didn't match Pod's node affinity/selector`
    NodeAffinity,
    /// `node(s) didn't have free ports for the requested pod ports`
    Ports,
    /// `Too many pods`
    TooManyPods,
    /// `Insufficient cpu`
    InsufficientCpu,
    /// `Insufficient memory`
    InsufficientMemory,
    /// `Insufficient NAME`
    Insufficient(Arc<str>),
    /// `node(s) didn't match pod topology spread constraints (missing required label)`, with that label.
    MissingLabel(Arc<str>),
    /// `node(s) didn't match pod topology spread constraints`
    Spread(Arc<Skew>),
    /// `node(s) didn't match pod affinity rules`
    PodAffinity,
    /// `node(s) didn't match pod anti-affinity rules`
    PodAntiAffinity,
    /// `node(s) didn't satisfy existing pods anti-affinity rules`
    ExistingAntiAffinity,
}

/// A topology spread constraint that blocks a pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skew {
    /// `topologyKey`.
    pub key: Arc<str>,
    /// `maxSkew`.
    pub max_skew: u32,
    /// The domain that holds the minimum down, such as a zone; `None` for a hostname, or too few for `minDomains`.
    pub lowest_domain: Option<Arc<str>>,
    /// The matching pods there.
    pub lowest: u32,
}

/// Why a pod fits none of the nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Misfits {
    /// The nodes that there are.
    pub nodes: u32,
    /// Each reason with its number of nodes. A node that lacks several resources counts for each.
    pub reasons: Box<[(Misfit, u32)]>,
}

/// A limit on how many nodes there may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The group's largest size.
    GroupMax,
    /// `max-nodes-total`.
    NodesTotal,
    /// `max-nodes-per-scaleup`.
    NodesPerScaleUp,
    /// `cores-total`.
    Cores,
    /// `memory-total`.
    Memory,
    /// `gpu-total`.
    Gpus,
}

/// Why a group does not grow for a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Too many of its nodes are missing (`not ready for scale-up`).
    Unhealthy,
    /// A scale-up failed, and it is not tried until then (`in backoff after failed scale-up`).
    Backoff(Time),
    /// One more node would pass this limit.
    Limit(Limit),
    /// The pod would not fit a new node.
    Misfit(Misfit),
}

/// How full a node is by requests, as the autoscaler works it out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Utilization {
    /// The resource that decides.
    pub resource: UtilizedResource,
    /// Requests over allocatable.
    pub ratio: f32,
    /// The part of `ratio` that DaemonSets request; 0 with `ignore-daemonsets-utilization`.
    pub daemon_sets: f32,
    /// The threshold for this node.
    pub threshold: f32,
}

/// What a node's utilization is measured in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the resources")]
pub enum UtilizedResource {
    #[default]
    Cpu,
    Memory,
    Gpu,
}

/// Why a pod keeps its node from being drained (`drain.BlockingPodReason`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// Its controller has fewer replicas than `min-replica-count`.
    MinReplicasReached,
    /// It has no controller that would replace it.
    NotReplicated,
    /// It is in `kube-system` and has no budget.
    UnmovableKubeSystemPod,
    /// It has `safe-to-evict: "false"`.
    NotSafeToEvictAnnotation,
    /// It has a hostPath or emptyDir volume.
    LocalStorageRequested,
    /// The budget with this index in `ClusterSpec::budgets` allows no more evictions.
    NotEnoughPdb(usize),
    /// That budget allows evictions, and the plan has spent them on other nodes.
    PdbReserved(usize),
    /// These two budgets both cover it, and the eviction API refuses such a pod whatever they allow.
    SeveralPdbs(usize, usize),
}

/// Why the autoscaler does not remove a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stay {
    /// It is above the threshold (`NotUnderutilized`).
    Utilized,
    /// It is above the threshold, and would not be with `ignore-daemonsets-utilization`.
    DaemonSets {
        /// Whether it holds nothing but DaemonSet pods.
        empty: bool,
        /// How full it was when this began.
        utilization: Utilization,
    },
    /// Scale-down is off, or the node has the `scale-down-disabled` annotation.
    Disabled,
    /// Its group is at its least size (`NodeGroupMinSizeReached`).
    GroupAtMin,
    /// Without it the cluster would be under the least of this total (`MinimalResourceLimitExceeded`).
    ClusterAtMin(Limit),
    /// A pod of this workload may not be evicted (`BlockedByPod`).
    Blocked(WorkloadId, Blocker),
    /// A pod of this workload fits on no other node (`NoPlaceToMovePods`).
    NoPlaceToMovePods(WorkloadId),
    /// It is unneeded, and may go from then on (`NotUnneededLongEnough`).
    Unneeded(Time),
    /// Scale-down pauses until then after a scale-up.
    DelayAfterAdd(Time),
    /// Scale-down pauses until then after a removal.
    DelayAfterDelete(Time),
    /// It waits for its turn: only so many nodes are looked at, or removed, at once.
    Queued,
    /// It is being removed.
    Leaving,
}
