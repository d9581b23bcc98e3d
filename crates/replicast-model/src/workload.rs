//! Workloads: the objects that own pods, and what scales them.

use std::sync::Arc;

use crate::{CountOrPercent, Duration, HpaSpec, Milli, PodTemplate, ScaledObject, Time, WorkloadModel};

/// The index of a workload in [`Plan::workloads`](crate::Plan::workloads).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkloadId(pub u32);

impl WorkloadId {
    /// As an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What owns a workload's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkloadKind {
    /// A Deployment.
    Deployment,
    /// A StatefulSet.
    StatefulSet,
    /// A ReplicaSet of its own.
    ReplicaSet,
    /// A ReplicationController of its own.
    ReplicationController,
    /// An OpenShift DeploymentConfig.
    DeploymentConfig,
    /// An Argo Rollout.
    Rollout,
    /// Nothing: a bare pod, which is not replaced.
    Pod,
    /// Recorded pod lifecycles.
    Recorded,
}

impl WorkloadKind {
    /// The `kind` as manifests spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::StatefulSet => "StatefulSet",
            Self::ReplicaSet => "ReplicaSet",
            Self::ReplicationController => "ReplicationController",
            Self::DeploymentConfig => "DeploymentConfig",
            Self::Rollout => "Rollout",
            Self::Pod | Self::Recorded => "Pod",
        }
    }
}

/// A workload throughout a run. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    /// The name in results: the object's, or `namespace/name` where that is ambiguous.
    pub name: Arc<str>,
    /// Its object's namespace, if that is stated.
    pub namespace: Option<Arc<str>>,
    /// Its kind.
    pub kind: WorkloadKind,
    /// The object at the start; `None` if an event applies it later.
    pub spec: Option<Arc<WorkloadSpec>>,
    /// What scales it at the start.
    pub autoscaler: Option<Arc<Autoscaler>>,
    /// Its load, usage and delays.
    pub model: Arc<WorkloadModel>,
    /// For [`WorkloadKind::Recorded`], the pods in order of creation. They take all else from the spec's template.
    pub recorded: Option<Arc<[RecordedPod]>>,
}

/// One version of a workload's object.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadSpec {
    /// `spec.replicas`, if the manifest states it.
    pub replicas: Option<u32>,
    /// Its pods.
    pub template: Arc<PodTemplate>,
    /// How pods are added, removed and replaced.
    pub strategy: Strategy,
    /// `minReadySeconds`.
    pub min_ready: Duration,
}

/// How a workload's controller goes from one set of pods to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// A rolling update of ReplicaSets.
    RollingUpdate {
        /// `maxSurge`.
        max_surge: CountOrPercent,
        /// `maxUnavailable`.
        max_unavailable: CountOrPercent,
    },
    /// All the old pods go before a new one is made.
    Recreate,
    /// Only pods made from now on have the new template: a ReplicaSet or ReplicationController.
    Keep,
    /// A StatefulSet's.
    Ordinal {
        /// `podManagementPolicy: Parallel`.
        parallel: bool,
        /// A rolling update's `partition`; `None` is `OnDelete`.
        partition: Option<u32>,
    },
}

/// An HPA, and what it sees besides its own target.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    /// The HPA's name.
    pub name: String,
    /// Its spec.
    pub spec: Arc<HpaSpec>,
    /// Other workloads whose pods the target's selector also matches.
    pub also_selects: Vec<WorkloadId>,
    /// Other HPAs that select some of the same pods. From 1.26 on, none of them then works.
    pub rivals: Vec<String>,
    /// The ScaledObject from which KEDA generated it.
    pub scaled_object: Option<Arc<ScaledObject>>,
}

/// One pod of a batch job or CI runner, as it was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedPod {
    /// When it was created.
    pub created: Time,
    /// How long it runs once it has a node.
    pub duration: Duration,
    /// Its CPU request.
    pub cpu: Milli,
    /// Its memory request, in bytes.
    pub memory_bytes: i64,
}
