//! The scenario file, as it is written. Doc comments here are what editors show, through the JSON Schema.

mod cluster;
mod events;
mod values;
mod workload;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use self::cluster::*;
pub(crate) use self::events::*;
pub(crate) use self::values::*;
pub(crate) use self::workload::*;
use crate::problem::{Problem, typed};
use crate::{Document, Error, suggest};

/// Files, folders, globs, or Kubernetes objects written inline.
pub(crate) type Manifests = List<Either<String, Map<String, Value>>>;

/// What Kubernetes manifests cannot say: the load, how long things take, the machines, what happens when, and what is
/// expected. Paths are relative to this file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "replicast scenario")]
pub(crate) struct ScenarioFile {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// Its name in results. Default: the file's stem.
    pub(crate) name: Option<Text>,
    /// Words for the reader; it changes nothing.
    #[serde(rename = "description")]
    _description: Option<Text>,
    /// Time 0. Default: the traces' first timestamp.
    pub(crate) start: Option<Date>,
    /// How long it runs. Default: the span of the traces.
    pub(crate) duration: Option<Period>,
    /// The seed of all randomness. Default: 1.
    pub(crate) seed: Option<u64>,
    /// Files, folders, globs, or Kubernetes objects written inline.
    pub(crate) manifests: Manifests,
    /// By name, or namespace/name where that is ambiguous. "*" is each autoscaled workload that is not listed.
    pub(crate) workloads: Named<WorkloadEntry>,
    /// Recorded pod lifecycles, such as batch jobs and CI runners, replayed as they came.
    pub(crate) pods: Option<Vec<PodsEntry>>,
    /// The release, the controllers' flags and the machines.
    pub(crate) cluster: Option<ClusterEntry>,
    /// What happens when.
    pub(crate) events: Option<Vec<EventEntry>>,
    /// What must hold, like `web.unserved < 0.1%` or `web.replicas == 4 at 10m`.
    pub(crate) expect: List<String>,
    /// Other forms of this scenario, for `compare` and `test`.
    pub(crate) variants: Named<VariantEntry>,
    /// The grid that `sweep` runs.
    pub(crate) sweep: Option<SweepEntry>,
    /// What `tune` may change, and what it must keep.
    pub(crate) tune: Option<TuneEntry>,
}

/// Another form of the scenario.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VariantEntry {
    /// Words for the reader; it changes nothing.
    #[serde(rename = "description")]
    _description: Option<Text>,
    /// Values by path, like "hpa/web:spec.maxReplicas": 40. `null` removes a field.
    pub(crate) set: Named<Value>,
    /// Objects that are added, or replace those of the same kind and name.
    pub(crate) overlay: Manifests,
    /// Added to the scenario's.
    pub(crate) events: Option<Vec<EventEntry>>,
    /// Replaces the scenario's; `[]` is none.
    pub(crate) expect: Option<List<String>>,
}

/// A grid of settings.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SweepEntry {
    /// By path: a list of values, or {from, to, step} of numbers, quantities or durations.
    pub(crate) parameters: Named<Value>,
    /// The totals by which the best point is chosen, in order.
    pub(crate) minimize: List<String>,
    /// What a point must meet, written like `expect`.
    pub(crate) require: List<String>,
}

/// The bounds of a search.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TuneEntry {
    /// What the winner must meet, written like `expect`. Default: to be no worse than today.
    pub(crate) require: Option<List<String>>,
    /// Paths that are not searched.
    pub(crate) keep: List<String>,
    /// As in `sweep`: adds settings to the search, or bounds them.
    pub(crate) parameters: Named<Value>,
    /// The end of the trace that is used only to check the winner.
    pub(crate) holdout: Option<Share>,
}

impl ScenarioFile {
    pub(crate) fn read(document: &Document) -> Result<Self, Error> {
        typed(document.tree()).map_err(|problem| {
            let unknown = problem.message.starts_with("unknown field");
            let error = document.locate(reword(problem));
            if unknown { error.misnamed() } else { error }
        })
    }
}

/// serde's words, as words about a YAML file.
pub(crate) fn reword(problem: Problem) -> Problem {
    let message = problem.message.as_str();
    let mut quoted = message.split('`').skip(1).step_by(2);
    if let Some(unknown) = message.strip_prefix("unknown ") {
        let what = if unknown.starts_with("field") { "key" } else { "value" };
        let word = quoted.next().unwrap_or_default();
        return Problem::new(problem.pointer, format!("unknown {what} `{word}`")).help(suggest(word, quoted));
    }
    let expected = message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid "));
    let message = match expected.map(|(_, expected)| expected) {
        Some("u64") => "this must be a whole number of 0 or more".to_owned(),
        Some("a sequence") => "this must be a list, with a dash before each item".to_owned(),
        Some("a boolean") => "this must be true or false".to_owned(),
        Some("a string") => "this must be text; put it in quotes".to_owned(),
        Some(expected) if expected.starts_with("struct ") => "this must be a map of keys and values".to_owned(),
        Some(expected) if expected.contains("tuple") => "this must be a time and a value, like [5m, 4]".to_owned(),
        Some(expected) => format!("this must be {expected}"),
        None => message.replace("missing field", "this needs the key"),
    };
    Problem { message, ..problem }
}

/// The JSON Schema of a scenario file.
pub fn schema() -> Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<ScenarioFile>().to_value()
}
