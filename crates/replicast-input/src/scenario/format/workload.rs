//! `workloads` and `pods`, with their signals, usages and delays.

use replicast_model::{CPU, MEMORY};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Amount, Count, Either, Named, Offset, Period, Repeat, Share, Span, Text};
use crate::trace::{DateOrder, DecimalMark};

/// A constant, or a value over time.
pub(crate) type SignalEntry = Either<Amount, Box<SignalMap>>;
/// A duration, or a spread of them.
pub(crate) type DelayEntry = Either<Span, DelayMap>;

/// A workload's load, what the load costs, and how long its pods take.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct WorkloadEntry {
    /// All the work that is offered, in any unit.
    pub(crate) load: Option<SignalEntry>,
    /// The default container's CPU use. For a load that is total cores: {perLoad: 1}.
    pub(crate) cpu: Option<UsageEntry>,
    /// The default container's memory use.
    pub(crate) memory: Option<UsageEntry>,
    /// What other containers use, by name.
    pub(crate) containers: Named<ContainerEntry>,
    /// Pods, Object and External metrics, by metric name (KEDA: the trigger's name, else its type). "*" is each
    /// one that the HPA reads and that is not listed.
    pub(crate) metrics: Named<UsageEntry>,
    /// The load that one pod can serve. Default: what its CPU limit allows.
    pub(crate) capacity: Option<Amount>,
    /// Whether unserved work waits as backlog. Default: it is lost.
    pub(crate) queue: Option<bool>,
    /// The work that is waiting at the start.
    pub(crate) initial_backlog: Option<Amount>,
    /// For a worker whose jobs take time. The load is then jobs a second.
    pub(crate) jobs: Option<JobsEntry>,
    /// Default: what the HPA would hold at the first load; with no HPA, spec.replicas.
    pub(crate) initial_replicas: Option<Count>,
    /// How long its pods' steps take.
    pub(crate) lifecycle: Option<LifecycleEntry>,
    /// What really happened, for `backtest`.
    pub(crate) observed: Option<ObservedEntry>,
}

impl WorkloadEntry {
    /// What the container at `index` of the template uses of a resource, if that is said.
    pub(crate) fn usage(&self, index: usize, container: &str, resource: &str) -> Option<&UsageEntry> {
        let own = self.containers.get(container).and_then(|entry| pick(resource, &entry.cpu, &entry.memory));
        own.or(pick(resource, &self.cpu, &self.memory).filter(|_| index == 0))
    }

    /// Every signal that drives the workload.
    pub(crate) fn signals(&self) -> impl Iterator<Item = &SignalEntry> {
        let containers = self.containers.iter().flat_map(|(_, entry)| [&entry.cpu, &entry.memory]);
        let resources = [&self.cpu, &self.memory].into_iter().chain(containers).flatten();
        let usages = resources.chain(self.metrics.iter().map(|(_, usage)| usage));
        self.load.iter().chain(usages.filter_map(|usage| usage.total.as_ref()))
    }
}

fn pick<'a>(resource: &str, cpu: &'a Option<UsageEntry>, memory: &'a Option<UsageEntry>) -> Option<&'a UsageEntry> {
    match resource {
        CPU => cpu.as_ref(),
        MEMORY => memory.as_ref(),
        _ => None,
    }
}

/// What one container uses.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ContainerEntry {
    /// In cores.
    pub(crate) cpu: Option<UsageEntry>,
    /// In bytes.
    pub(crate) memory: Option<UsageEntry>,
    /// For a container that a webhook adds, and that is not in the manifest.
    pub(crate) injected: Option<InjectedEntry>,
}

/// The resources of an injected container.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map like {requests: {cpu: 100m}}, or {} for no requests")]
pub(crate) struct InjectedEntry {
    /// As in a manifest.
    #[serde(rename = "requests")]
    _requests: Named<Text>,
    /// As in a manifest.
    #[serde(rename = "limits")]
    _limits: Named<Text>,
}

/// How a resource or metric follows the load. A Running pod uses `base`; Ready pods share the rest evenly.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a usage like {base: 20m, perLoad: 5m}")]
pub(crate) struct UsageEntry {
    /// For each Running pod.
    pub(crate) base: Option<Amount>,
    /// For each unit of load.
    pub(crate) per_load: Option<Amount>,
    /// For each unit of backlog.
    pub(crate) per_backlog: Option<Amount>,
    /// For each job that a pod is working on.
    pub(crate) per_in_flight: Option<Amount>,
    /// Of all pods together, given outright.
    pub(crate) total: Option<SignalEntry>,
    /// Under `metrics` only: how late it is reported.
    pub(crate) delay: Option<Span>,
    /// Under `metrics` only: it is reported as a moving mean over this long.
    pub(crate) window: Option<Span>,
    /// For a KEDA trigger only: its threshold, where that cannot be read from the ScaledObject.
    pub(crate) threshold: Option<Amount>,
    /// For a KEDA trigger only: its activation threshold, likewise.
    pub(crate) activation_threshold: Option<Amount>,
    /// For a KEDA Kafka trigger only: the topic's partitions, which cap the replicas.
    pub(crate) partitions: Option<Count>,
}

/// Work that comes as whole jobs.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct JobsEntry {
    /// How long one takes.
    pub(crate) duration: DelayEntry,
    /// How many a pod works on at once. Default: 1.
    pub(crate) concurrency: Option<Count>,
    /// Whether a deleted pod goes on with its jobs for as long as its grace period allows. Default: true.
    pub(crate) finish_on_shutdown: Option<bool>,
    /// How long a job that was cut off stays out of sight. Default: 0s.
    pub(crate) redeliver_after: Option<Span>,
}

/// How long a pod's steps take.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LifecycleEntry {
    /// From bound to Running: the image pull and init containers. Default: 5s.
    pub(crate) start: Option<DelayEntry>,
    /// From Running to Ready. Default: the earliest that the probes allow.
    pub(crate) ready: Option<DelayEntry>,
    /// From deleted to gone. Default: 5s.
    pub(crate) shutdown: Option<DelayEntry>,
    /// Extra use from Running onward.
    pub(crate) warmup: Option<WarmupEntry>,
}

/// Start-up work.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WarmupEntry {
    /// In cores.
    pub(crate) cpu: Amount,
    /// How long it lasts.
    #[serde(rename = "for")]
    pub(crate) length: DelayEntry,
}

/// A workload's recorded history.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ObservedEntry {
    /// The scale's spec.
    pub(crate) replicas: Option<SignalEntry>,
    /// Ready pods.
    pub(crate) ready: Option<SignalEntry>,
    /// The cores that all its pods used.
    pub(crate) cpu: Option<SignalEntry>,
    /// The bytes that all its pods used.
    pub(crate) memory: Option<SignalEntry>,
}

impl ObservedEntry {
    pub(crate) fn signals(&self) -> [(&'static str, &Option<SignalEntry>); 4] {
        [("replicas", &self.replicas), ("ready", &self.ready), (CPU, &self.cpu), (MEMORY, &self.memory)]
    }
}

/// A value over time: one of `file`, `constant`, `steps`, `ramp`, `sine` and `sum`, and any of the other keys.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "a number, or a map like {file: load.csv} or {steps: [[0s, 1], [5m, 4]]}")]
pub(crate) struct SignalMap {
    /// A trace. A value holds until the next row.
    pub(crate) file: Option<String>,
    /// The file's column, if it has several.
    pub(crate) column: Option<Text>,
    /// The same for ever.
    pub(crate) constant: Option<Amount>,
    /// Times and values, like [[0s, 1], [5m, 4]]. Each holds until the next.
    pub(crate) steps: Option<Vec<(Span, Amount)>>,
    /// Times and values, with straight lines between them.
    pub(crate) ramp: Option<Vec<(Span, Amount)>>,
    /// A wave.
    pub(crate) sine: Option<SineEntry>,
    /// Signals to add up; beside `file`, a pattern like "web-*" for the columns to add up.
    pub(crate) sum: Option<Either<String, Vec<SignalEntry>>>,
    /// A factor.
    pub(crate) scale: Option<Amount>,
    /// Makes it later by a duration.
    pub(crate) shift: Option<Offset>,
    /// Starts it again at its end, or after a duration.
    pub(crate) repeat: Option<Repeat>,
    /// The deviation of a normal factor, drawn for each row of a file and otherwise for each scrape.
    pub(crate) noise: Option<Share>,
    /// Samples it this often, and holds each sample.
    pub(crate) hold: Option<Period>,
    /// Whether 1 is the load that holds minReplicas at the HPA's target.
    pub(crate) relative: Option<bool>,
    /// Whether the column is a counter, to be turned into a rate a second.
    pub(crate) counter: Option<bool>,
    /// The zone of the file's times that state none, like Europe/Berlin. Default: UTC.
    pub(crate) time_zone: Option<String>,
    /// How to read a date like 01/02/2026.
    pub(crate) date_order: Option<DateOrder>,
    /// How to read a number like 1,234.
    pub(crate) decimal: Option<DecimalMark>,
    /// The column that holds the time.
    pub(crate) time_column: Option<Text>,
}

impl SignalEntry {
    /// Its long form and those of the parts that it adds up.
    pub(crate) fn maps(&self) -> Vec<&SignalMap> {
        let Either::Long(map) = self else { return Vec::new() };
        let parts = match &map.sum {
            Some(Either::Long(parts)) => parts.as_slice(),
            _ => &[],
        };
        std::iter::once(&**map).chain(parts.iter().flat_map(Self::maps)).collect()
    }
}

/// A wave that is at `min` when time + phase is 0.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SineEntry {
    /// The trough.
    pub(crate) min: Amount,
    /// The peak.
    pub(crate) max: Amount,
    /// From one trough to the next.
    pub(crate) period: Period,
    /// Added to the time.
    pub(crate) phase: Option<Offset>,
}

/// {min, max}, {median, p95} or {file, column}.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DelayMap {
    /// The shortest of an even spread.
    pub(crate) min: Option<Span>,
    /// The longest of an even spread.
    pub(crate) max: Option<Span>,
    /// The median of a log-normal spread.
    pub(crate) median: Option<Span>,
    /// The 95th percentile of a log-normal spread.
    pub(crate) p95: Option<Span>,
    /// Observed values, to draw from.
    pub(crate) file: Option<String>,
    /// The file's column, if it has several.
    pub(crate) column: Option<Text>,
}

/// A file of recorded pods.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map like {file: jobs.csv}")]
pub(crate) struct PodsEntry {
    /// With the columns created, duration or deleted, cpu and memory.
    pub(crate) file: String,
    /// Their name in results. Default: the file's stem.
    pub(crate) name: Option<Text>,
    /// Whether the cluster-autoscaler may evict them. Default: they keep their node.
    pub(crate) safe_to_evict: Option<bool>,
    /// As in a pod's spec.
    #[serde(default, rename = "nodeSelector")]
    _node_selector: Named<Text>,
    /// As in a pod's spec.
    #[serde(rename = "tolerations")]
    _tolerations: Option<Vec<Value>>,
    /// The zone of the file's times that state none. Default: UTC.
    pub(crate) time_zone: Option<String>,
    /// How to read a date like 01/02/2026.
    pub(crate) date_order: Option<DateOrder>,
}
