//! Everything that one run needs, checked and resolved.

use std::sync::Arc;

use crate::{
    Autoscaler, ClusterSpec, DisruptionBudget, Duration, GroupId, GroupPriorities, HpaFlags, MetricsApi, PodTemplate,
    Release, ResourceQuota, Stream, Time, Workload, WorkloadId, WorkloadSpec,
};

/// One run. Its result depends on nothing else. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The scenario's name.
    pub name: Arc<str>,
    /// The date of time 0, if there is one.
    pub start: Option<jiff::Timestamp>,
    /// How long it lasts; positive.
    pub duration: Duration,
    /// The seed of all randomness.
    pub seed: u64,
    /// A factor on every load and `total`, as if it had always been so.
    pub load_factor: f64,
    /// The HPA controller's flags, and the release.
    pub hpa: HpaFlags,
    /// The time between scrapes of CPU and memory; positive.
    pub resolution: Duration,
    /// When the control loops first run.
    pub offsets: Offsets,
    /// Every workload, also those that an event applies later.
    pub workloads: Vec<Workload>,
    /// The machines.
    pub cluster: Arc<ClusterSpec>,
    /// Every ResourceQuota; `None` for one that an event applies later.
    pub quotas: Vec<Option<Arc<ResourceQuota>>>,
    /// Metrics APIs that are registered under a version that the HPA controller cannot use.
    pub unusable_apis: Vec<MetricsApi>,
    /// What requests cost where there are no node groups.
    pub prices: Prices,
    /// What happens. Events at one instant take effect in this order.
    pub events: Arc<[PlannedEvent]>,
}

impl Plan {
    /// The moment at which the run ends.
    pub fn end(&self) -> Time {
        Time::ZERO + self.duration
    }

    /// The Kubernetes release.
    pub fn release(&self) -> Release {
        self.hpa.release
    }

    /// The random stream for a purpose.
    pub fn stream(&self, purpose: &str) -> Stream {
        Stream::new(self.seed).named(purpose)
    }

    /// The workloads with their ids.
    pub fn each_workload(&self) -> impl Iterator<Item = (WorkloadId, &Workload)> {
        (0..).map(WorkloadId).zip(&self.workloads)
    }
}

/// When the control loops first run. Scrapes start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offsets {
    /// The first HPA sync.
    pub hpa: Duration,
    /// The cluster-autoscaler's first scan.
    pub autoscaler: Duration,
}

impl Default for Offsets {
    fn default() -> Self {
        Self { hpa: Duration::from_secs(8), autoscaler: Duration::from_secs(2) }
    }
}

/// Hourly prices of resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    /// Of a core.
    pub cpu_hour: f64,
    /// Of a GiB.
    pub gib_hour: f64,
}

impl Prices {
    /// What so many cores and bytes cost for an hour.
    pub fn per_hour(self, cores: f64, bytes: f64) -> f64 {
        cores * self.cpu_hour + bytes / f64::from(1 << 30) * self.gib_hour
    }
}

impl Default for Prices {
    fn default() -> Self {
        Self { cpu_hour: 0.03, gib_hour: 0.004 }
    }
}

/// Something that happens at a time, and perhaps again and again.
#[derive(Clone, Debug, PartialEq)]
pub struct PlannedEvent {
    /// When it first happens; not before 0.
    pub at: Time,
    /// The positive time between repeats.
    pub every: Option<Duration>,
    /// How long it lasts, for an action that lasts; `None` is to the end.
    pub lasts: Option<Duration>,
    /// What happens.
    pub action: Action,
}

/// What an event does. `apply` and `delete` become one action for each object; `None` deletes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Writes a workload's object: a new template rolls out, and a stated `replicas` is written.
    SetWorkload(WorkloadId, Option<Arc<WorkloadSpec>>),
    /// Writes what scales a workload.
    SetAutoscaler(WorkloadId, Option<Arc<Autoscaler>>),
    /// Writes the quota with this index.
    SetQuota(usize, Option<Arc<ResourceQuota>>),
    /// Says whether the HPA controller can use a metrics API.
    SetApiUsable(MetricsApi, bool),
    /// Writes `spec.replicas`.
    Scale(WorkloadId, u32),
    /// Replaces every pod, as `kubectl rollout restart` does.
    Rollout(WorkloadId),
    /// So many pods vanish at once.
    KillPods(WorkloadId, u32),
    /// So many Ready pods fail their readiness probes while it lasts.
    Unready(WorkloadId, u32),
    /// Metrics cannot be read while it lasts.
    MetricsOutage(MetricsOutage),
    /// Loads and totals are multiplied while it lasts.
    Surge(Surge),
    /// Something happens to the machines, or to an object that only the scheduler and node autoscaler read.
    Cluster(ClusterAction),
}

/// Which metrics are lost. A part that is `None` covers all.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricsOutage {
    /// Of this workload.
    pub workload: Option<WorkloadId>,
    /// The resource or metric with this name.
    pub metric: Option<String>,
    /// For so many pods.
    pub count: Option<u32>,
}

/// More load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surge {
    /// On this workload; `None` is all of them.
    pub workload: Option<WorkloadId>,
    /// The factor at its height.
    pub factor: f64,
    /// How long it takes to get there. It ends at once.
    pub ramp: Duration,
}

/// What an event does to the cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum ClusterAction {
    /// Writes the budget with this index.
    SetBudget(usize, Option<Arc<DisruptionBudget>>),
    /// Writes the DaemonSet with this index.
    SetDaemonSet(usize, Option<Arc<PodTemplate>>),
    /// Writes the priority expander's ConfigMap.
    SetPriorities(Option<GroupPriorities>),
    /// Writes a group's least and largest size.
    SetBounds(GroupId, u32, u32),
    /// Nodes are taken away.
    LoseNodes {
        /// From among these groups.
        groups: Vec<GroupId>,
        /// So many.
        count: u32,
        /// How long they are cordoned and drained first.
        notice: Duration,
    },
    /// These groups get no new machines while it lasts.
    Stockout(Vec<GroupId>, StockoutMode),
}

/// How a cloud says that it has no machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StockoutMode {
    /// It accepts the request, and nothing arrives.
    Silent,
    /// It reports the failure at once.
    Error,
}
