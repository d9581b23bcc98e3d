//! `events`: what happens when.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Amount, Count, Either, List, Manifests, Moment, Period, Span, Text};

/// A time and one action.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an event like {at: 5m, rollout: web}")]
pub(crate) struct EventEntry {
    /// A time from the start, or a timestamp. Default, with `every`: after one such period.
    pub(crate) at: Option<Moment>,
    /// Repeats it this often.
    pub(crate) every: Option<Period>,
    /// How long `unready`, `metricsOutage`, `stockout` or `surge` lasts. Default: to the end.
    #[serde(rename = "for")]
    pub(crate) lasts: Option<Period>,
    /// As `manifests`. A new pod template rolls out, and a stated `replicas` is written.
    pub(crate) apply: Option<Manifests>,
    /// Objects, like Deployment/web.
    pub(crate) delete: Option<List<String>>,
    /// Writes a workload's replicas.
    pub(crate) scale: Option<ScaleEntry>,
    /// Replaces every pod of this workload, as `kubectl rollout restart` does.
    pub(crate) rollout: Option<Text>,
    /// Pods vanish at once.
    pub(crate) kill_pods: Option<SomePods>,
    /// Ready pods fail their readiness probes.
    pub(crate) unready: Option<SomePods>,
    /// Nodes are taken away.
    pub(crate) lose_nodes: Option<LoseNodesEntry>,
    /// Metrics cannot be read; {} is all of them.
    pub(crate) metrics_outage: Option<OutageEntry>,
    /// A group or zone gets no new machines.
    pub(crate) stockout: Option<Either<Text, StockoutEntry>>,
    /// Loads and totals are multiplied.
    pub(crate) surge: Option<SurgeEntry>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map like {workload: web, replicas: 12}")]
pub(crate) struct ScaleEntry {
    pub(crate) workload: Text,
    pub(crate) replicas: Count,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map like {workload: web, count: 2}")]
pub(crate) struct SomePods {
    pub(crate) workload: Text,
    /// Default: 1.
    pub(crate) count: Option<Count>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map like {group: general, count: 1}")]
pub(crate) struct LoseNodesEntry {
    /// From this group.
    pub(crate) group: Option<Text>,
    /// From the groups in this zone.
    pub(crate) zone: Option<Text>,
    /// Default: 1, or all of a zone.
    pub(crate) count: Option<Count>,
    /// How long they are cordoned and drained first. Default: 0s.
    pub(crate) notice: Option<Span>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map like {workload: web, metric: cpu}, or {} for all metrics")]
pub(crate) struct OutageEntry {
    /// Default: all.
    pub(crate) workload: Option<Text>,
    /// A resource or metric. Default: all.
    pub(crate) metric: Option<Text>,
    /// For so many pods only.
    pub(crate) count: Option<Count>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StockoutEntry {
    /// In this group.
    pub(crate) group: Option<Text>,
    /// In the groups of this zone.
    pub(crate) zone: Option<Text>,
    /// Default: silent.
    pub(crate) mode: Option<StockoutModeEntry>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StockoutModeEntry {
    /// The cloud accepts the request, and nothing arrives.
    Silent,
    /// The cloud reports the failure at once.
    Error,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map like {factor: 3, ramp: 10m}")]
pub(crate) struct SurgeEntry {
    /// The factor at its height.
    pub(crate) factor: Amount,
    /// How long it takes to get there. Default: 0s.
    pub(crate) ramp: Option<Span>,
    /// Default: all.
    pub(crate) workload: Option<Text>,
}
