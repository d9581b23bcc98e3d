//! `cluster`: the release, the controllers' flags and the machines.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Amount, Count, DelayEntry, Named, Period, SignalEntry, Span, Text};

/// The cluster.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ClusterEntry {
    /// The Kubernetes release, which picks the defaults and rules that differ. Default: "1.34".
    pub(crate) version: Option<Text>,
    /// kube-controller-manager's flags, like horizontal-pod-autoscaler-sync-period: 15s.
    pub(crate) controller_manager: Named<Value>,
    /// The cluster-autoscaler's flags, like expander: least-waste. They win over its Deployment's args.
    pub(crate) autoscaler: Named<Value>,
    /// How CPU and memory are measured.
    pub(crate) metrics_server: Option<MetricsServerEntry>,
    /// How nodes are chosen.
    pub(crate) scheduler: Option<SchedulerEntry>,
    /// When the control loops first run. Scrapes start at 0.
    pub(crate) offsets: Option<OffsetsEntry>,
    /// By name. With none there is room for every pod, and no autoscaler.
    pub(crate) node_groups: Named<GroupEntry>,
    /// Of a node with no price or, with no groups, of requests.
    pub(crate) prices: Option<PricesEntry>,
}

/// The metrics server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricsServerEntry {
    /// The time between scrapes. Default: 15s.
    pub(crate) resolution: Option<Period>,
}

/// The scheduler.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SchedulerEntry {
    /// How NodeResourcesFit scores nodes. Default: LeastAllocated.
    pub(crate) scoring_strategy: Option<ScoringEntry>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) enum ScoringEntry {
    /// Emptier nodes first.
    LeastAllocated,
    /// Fuller nodes first.
    MostAllocated,
}

/// When the control loops first run.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OffsetsEntry {
    /// The first HPA sync. Default: 8s.
    pub(crate) hpa: Option<Span>,
    /// The cluster-autoscaler's first scan. Default: 2s.
    pub(crate) autoscaler: Option<Span>,
}

/// Hourly prices.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PricesEntry {
    /// Of a core. Default: 0.03.
    pub(crate) cpu_hour: Option<Amount>,
    /// Of a GiB. Default: 0.004.
    pub(crate) gib_hour: Option<Amount>,
}

/// Identical nodes that the cluster-autoscaler resizes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct GroupEntry {
    /// The least size. Default: that of the MachineDeployment of this name, else 0.
    pub(crate) min: Option<Count>,
    /// The largest size. Default: that of the MachineDeployment of this name.
    pub(crate) max: Option<Count>,
    /// The size at the start. Default: enough for the first pods.
    pub(crate) initial: Option<Count>,
    /// What pods can request on a node, like {cpu: 3920m, memory: 15Gi, pods: 110}.
    #[serde(rename = "allocatable")]
    _allocatable: Named<Text>,
    /// The machine's whole size, which expanders and total limits see. Default: `allocatable`.
    #[serde(rename = "capacity")]
    _capacity: Named<Text>,
    /// Its nodes' labels. Unless they say otherwise, nodes are linux on amd64.
    pub(crate) labels: Named<Text>,
    /// Its nodes' annotations; cluster-autoscaler.kubernetes.io/scale-down-disabled has an effect.
    pub(crate) annotations: Named<Text>,
    /// Its nodes' taints.
    pub(crate) taints: Option<Vec<TaintEntry>>,
    /// From the size being raised to the node being Ready. Default: 90s.
    pub(crate) provision: Option<DelayEntry>,
    /// Of one node. Default: worked out from `prices`.
    pub(crate) price_per_hour: Option<Amount>,
    /// What really happened, for `backtest`.
    pub(crate) observed: Option<ObservedGroupEntry>,
}

/// A taint.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a taint like {key: gpu, value: \"true\", effect: NoSchedule}")]
pub(crate) struct TaintEntry {
    pub(crate) key: String,
    pub(crate) value: Option<Text>,
    pub(crate) effect: EffectEntry,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) enum EffectEntry {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// A group's recorded history.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObservedGroupEntry {
    /// Ready nodes.
    pub(crate) nodes: Option<SignalEntry>,
}
