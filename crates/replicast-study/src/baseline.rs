//! The totals of an earlier run, by name, for `baseline` in expectations.

use std::collections::BTreeMap;

use replicast_engine::Totals;
use replicast_model::{Plan, Reason};

use crate::{Comparison, Measure, Unit};

/// The totals of one run. Events that did not occur are left out.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Baseline(BTreeMap<String, f64>);

/// A total that is not what it was.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Change {
    /// Its name.
    pub name: String,
    /// What it counts.
    #[serde(skip)]
    pub unit: Unit,
    /// What it was; `None` if its workload or node group is new.
    pub before: Option<f64>,
    /// What it is; `None` if its workload or node group is gone.
    pub after: Option<f64>,
}

impl Baseline {
    /// Of a run. Values keep ten digits, which is finer than any comparison and hides the last bits of a sum.
    pub fn of(plan: &Plan, totals: &Totals) -> Self {
        let rounded = |value: f64| format!("{value:.9e}").parse().unwrap_or(value);
        let values = Measure::all(plan).into_iter().map(|measure| (measure, measure.read(totals)));
        let kept = values.filter(|(measure, value)| *value != 0.0 || !matches!(measure, Measure::Events(_)));
        Self(kept.map(|(measure, value)| (measure.name(plan), rounded(value))).collect())
    }

    /// The total with this name, if that run had it.
    pub fn get(&self, name: &str) -> Option<f64> {
        let is_event = |reason| Reason::ALL.iter().any(|known| known.name() == reason);
        self.0.get(name).copied().or_else(|| name.strip_prefix("events.").is_some_and(is_event).then_some(0.0))
    }

    /// What is different in a later run of `plan`. Of an owner that came or went, the totals at 0 are left out.
    pub fn changes(&self, plan: &Plan, later: &Self) -> Vec<Change> {
        let kept = Measure::all(plan).into_iter().map(|measure| (measure.name(plan), measure.unit()));
        let gone = self.0.keys().filter(|name| later.get(name).is_none());
        let names = kept.chain(gone.map(|name| (name.clone(), Measure::unit_of(name))));
        let changes = names.map(|(name, unit)| Change { unit, before: self.get(&name), after: later.get(&name), name });
        let moved =
            |change: &Change| Comparison::NotEqual.holds(change.after.unwrap_or(0.0), change.before.unwrap_or(0.0));
        changes.filter(moved).collect()
    }
}
