//! What manifests cannot say about a workload: its load, what the load costs, and how long its pods take.

use std::collections::BTreeMap;

use crate::{Delay, Duration, Signal};

/// How a resource or metric follows the load, in its own unit (cores, bytes, messages).
///
/// The shared part is `per_load x load + per_backlog x backlog + per_in_flight x jobs in flight + total(t)`. A Running
/// pod uses `base`, and a Ready pod also an even share of the shared part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// For each Running pod.
    pub base: f64,
    /// For each unit of load.
    pub per_load: f64,
    /// For each unit of backlog.
    pub per_backlog: f64,
    /// For each job that a pod is working on.
    pub per_in_flight: f64,
    /// Given outright.
    pub total: Option<Signal>,
}

/// What one container uses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContainerUsage {
    /// In cores.
    pub cpu: Usage,
    /// In bytes.
    pub memory: Usage,
}

/// A Pods, Object or External metric.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MetricUsage {
    /// Its true value.
    pub usage: Usage,
    /// How late it is reported.
    pub delay: Duration,
    /// The length of the moving mean that is reported; zero for none.
    pub window: Duration,
}

/// How long a pod's steps take.
#[derive(Clone, Debug, PartialEq)]
pub struct Lifecycle {
    /// From bound to Running.
    pub start: Delay,
    /// From Running to Ready; `None` is the earliest that the probes allow.
    pub ready: Option<Delay>,
    /// From deleted to gone; the grace period cuts it short.
    pub shutdown: Delay,
    /// Extra use by the default container from Running onward.
    pub warmup: Option<Warmup>,
}

impl Default for Lifecycle {
    fn default() -> Self {
        let five_seconds = Delay::Fixed(Duration::from_secs(5));
        Self { start: five_seconds.clone(), ready: None, shutdown: five_seconds, warmup: None }
    }
}

/// Start-up work.
#[derive(Clone, Debug, PartialEq)]
pub struct Warmup {
    /// In cores.
    pub cpu: f64,
    /// How long it lasts.
    pub length: Delay,
}

/// Work that comes as whole jobs, each of which takes time. The load is then jobs a second.
#[derive(Clone, Debug, PartialEq)]
pub struct Jobs {
    /// How long one takes; positive.
    pub duration: Delay,
    /// How many a pod works on at once; positive.
    pub concurrency: u32,
    /// Whether a deleted pod goes on with its jobs for as long as its grace period allows.
    pub finish_on_shutdown: bool,
    /// How long a job that was cut off stays out of sight before it is delivered again.
    pub redeliver_after: Duration,
}

/// A scenario's entry for one workload.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkloadModel {
    /// All the work that is offered; `None` is none.
    pub load: Option<Signal>,
    /// Whether the load was not stated, and is what the scenario gives as a container's `total` of CPU.
    pub load_is_cpu_total: bool,
    /// What the default container uses.
    pub main: ContainerUsage,
    /// What containers use, by name. An entry for the default container replaces `main`.
    pub containers: BTreeMap<String, ContainerUsage>,
    /// Pods, Object and External metrics, by name.
    pub metrics: BTreeMap<String, MetricUsage>,
    /// The load that one pod can serve; `None` is what its CPU limits allow.
    pub capacity: Option<f64>,
    /// Whether unserved work waits as backlog, or is lost.
    pub queue: bool,
    /// The work that is waiting at the start.
    pub initial_backlog: f64,
    /// Set for a worker whose jobs take time. It implies a queue.
    pub jobs: Option<Jobs>,
    /// The count at the start; `None` is what the autoscaler would hold at the first load, else `spec.replicas`.
    pub initial_replicas: Option<u32>,
    /// How long its pods take.
    pub lifecycle: Lifecycle,
}

impl WorkloadModel {
    /// What the container at `index` of a template uses, if anything is said.
    pub fn usage_of(&self, index: usize, name: &str) -> Option<&ContainerUsage> {
        self.containers.get(name).or((index == 0).then_some(&self.main))
    }
}
