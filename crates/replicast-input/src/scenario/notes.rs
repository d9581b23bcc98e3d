//! What a scenario says about itself besides its plan: the defaults that were assumed, and facts for findings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use replicast_model::{Duration, GroupId, MetricsApi, Release, Signal, Time, WorkloadId};

use crate::Warning;

/// A default that stood in for something that the scenario does not say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The default.
    pub what: Assumed,
    /// The workloads or node groups that it was used for; none if it is about the whole cluster.
    pub subjects: Vec<Arc<str>>,
}

/// A default, in the order of how much it is likely to matter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumed {
    /// Pods are Ready this long after Running, the earliest that their probes allow.
    Ready(Duration),
    /// Pods are Running this long after they are bound.
    Start(Duration),
    /// A pod serves what its CPU limit allows.
    CapacityFromLimit,
    /// Nothing bounds what a pod serves.
    NoCapacity,
    /// A KEDA trigger reads the backlog.
    QueueLength {
        /// Its name.
        trigger: String,
        /// Whether it also counts the jobs that pods are working on.
        in_flight: bool,
    },
    /// There is room for every pod.
    NoNodeGroups,
    /// A node takes this long to be Ready.
    Provision(Duration),
    /// The run starts with what the autoscaler would hold.
    InitialReplicas,
    /// The run starts with enough nodes.
    InitialNodes,
    /// A group may shrink to nothing.
    GroupMinimum,
    /// A node holds this many pods.
    PodsPerNode(i64),
    /// A node has room for any request of `ephemeral-storage`.
    AmpleDisk,
    /// Pods are gone this long after they are deleted.
    Shutdown(Duration),
    /// The release.
    Release(Release),
    /// The controller manager has its default flags.
    ControllerFlags,
    /// The cluster-autoscaler has its default flags.
    AutoscalerFlags,
    /// The time between scrapes.
    Resolution(Duration),
    /// The first HPA sync, and the first scan.
    Offsets(Duration, Duration),
    /// The default prices.
    Prices,
}

/// One line, with the key that replaces the default.
impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subjects.as_slice() {
            [] => {}
            few @ ([_] | [_, _] | [_, _, _]) => write!(f, "{}: ", few.join(", "))?,
            [first, rest @ ..] => write!(f, "{first} and {} more: ", rest.len())?,
        }
        match &self.what {
            Assumed::Ready(Duration::ZERO) => write!(f, "pods are Ready as soon as they run (lifecycle.ready)"),
            Assumed::Ready(delay) => {
                write!(f, "pods are Ready after {delay}, as soon as probes allow (lifecycle.ready)")
            }
            Assumed::Start(delay) => write!(f, "pods run {delay} after they get a node (lifecycle.start)"),
            Assumed::CapacityFromLimit => write!(f, "a pod serves what its CPU limit allows (capacity)"),
            Assumed::NoCapacity => write!(f, "no CPU limit bounds a pod, so it serves any load (capacity)"),
            Assumed::QueueLength { trigger, in_flight } => {
                let counted = if *in_flight { "waiting and in flight" } else { "waiting" };
                write!(f, "the trigger {trigger} counts the work that is {counted} (metrics.{trigger})")
            }
            Assumed::NoNodeGroups => write!(f, "there is room for every pod (cluster.nodeGroups)"),
            Assumed::Provision(delay) => write!(f, "a new node is Ready after {delay} (provision)"),
            Assumed::InitialReplicas => write!(f, "starts with the pods that the first load needs (initialReplicas)"),
            Assumed::InitialNodes => write!(f, "starts with the nodes that the first pods need (initial)"),
            Assumed::GroupMinimum => write!(f, "may shrink to no nodes (min)"),
            Assumed::PodsPerNode(pods) => write!(f, "a node holds {pods} pods (allocatable.pods)"),
            Assumed::AmpleDisk => write!(f, "a node's disk has room for any pod (allocatable.ephemeral-storage)"),
            Assumed::Shutdown(delay) => write!(f, "pods are gone {delay} after they are deleted (lifecycle.shutdown)"),
            Assumed::Release(release) => write!(f, "Kubernetes {release} (cluster.version)"),
            Assumed::ControllerFlags => {
                write!(f, "the HPA controller has its default flags (cluster.controllerManager)")
            }
            Assumed::AutoscalerFlags => write!(f, "the cluster-autoscaler has its default flags (cluster.autoscaler)"),
            Assumed::Resolution(period) => write!(f, "metrics are scraped every {period} (cluster.metricsServer)"),
            Assumed::Offsets(hpa, scan) => write!(f, "first HPA sync at {hpa}, first scan at {scan} (cluster.offsets)"),
            Assumed::Prices => {
                let replicast_model::Prices { cpu_hour, gib_hour } = replicast_model::Prices::default();
                write!(f, "a core costs {cpu_hour} an hour, a GiB {gib_hour} (cluster.prices)")
            }
        }
    }
}

/// Something about the input that a finding may be made of, and that a plan does not hold.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum Fact {
    /// A column has `count` gaps, over which the value before was held.
    TraceGaps { file: String, column: String, count: usize, total: Duration, longest: Duration },
    /// A column's rows are `step` apart, which hides shorter bursts.
    CoarseTrace { file: String, column: String, step: Duration },
    /// The APIService named `object` registers a version that the HPA controller cannot use.
    UnusableApi { api: MetricsApi, object: String },
    /// A workload's autoscaler is left out, since nothing supplies `metric`.
    AutoscalerLeftOut { workload: WorkloadId, metric: String },
    /// The setting at `path` changes nothing in this scenario.
    NoEffect { path: String },
}

/// A series that was recorded on the real cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    /// What was recorded.
    pub series: ObservedSeries,
    /// Its values, in the run's time.
    pub signal: Signal,
    /// The part of the run that the recording covers.
    pub covers: std::ops::Range<Time>,
}

/// What `observed` can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObservedSeries {
    /// The scale's spec.
    Replicas(WorkloadId),
    /// Ready pods.
    Ready(WorkloadId),
    /// The cores that all the pods used.
    Cpu(WorkloadId),
    /// The bytes that all the pods used.
    Memory(WorkloadId),
    /// Ready nodes.
    Nodes(GroupId),
}

/// What is gathered while a plan is put together.
#[derive(Default)]
pub(super) struct Notes {
    pub(super) warnings: Vec<Warning>,
    pub(super) facts: Vec<Fact>,
    pub(super) observed: Vec<Observed>,
    pub(super) assumed: BTreeMap<Assumed, Vec<Arc<str>>>,
    /// Each file that was read, with a digest of its text.
    pub(super) files: BTreeMap<PathBuf, u64>,
}

impl Notes {
    pub(super) fn assume(&mut self, what: Assumed) {
        self.assumed.entry(what).or_default();
    }

    pub(super) fn assume_of(&mut self, subject: &Arc<str>, what: Assumed) {
        self.assumed.entry(what).or_default().push(subject.clone());
    }

    /// Gives an error about a missing object the warning that tells why, since a failed run shows no warnings.
    pub(super) fn explain(&self, error: crate::Error) -> crate::Error {
        let says = |text: &str, phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let is_missing =
            says(error.message(), &["there is no workload", "there is nothing", "not among the manifests"]);
        let is_cause =
            |warning: &&Warning| says(warning.message(), &["there is no kind", "holds no Kubernetes object"]);
        match self.warnings.iter().find(is_cause).filter(|_| is_missing) {
            Some(cause) => error.help(cause.to_string()),
            None => error,
        }
    }

    pub(super) fn warn(&mut self, about: crate::Error) {
        self.warnings.push(about.into_warning());
    }
}
