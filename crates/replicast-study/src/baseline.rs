//! The totals of an earlier run, by name, for `baseline` in expectations.

use std::collections::BTreeMap;

use replicast_engine::Totals;
use replicast_model::Plan;

use crate::Measure;

/// The totals of one run. Events that did not occur are left out.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Baseline(BTreeMap<String, f64>);

impl Baseline {
    /// Of a run. Values keep ten digits, which is finer than any comparison and hides the last bits of a sum.
    pub fn of(plan: &Plan, totals: &Totals) -> Self {
        let rounded = |value: f64| format!("{value:.9e}").parse().unwrap_or(value);
        let values = Measure::all(plan).into_iter().map(|measure| (measure, measure.read(totals)));
        let kept = values.filter(|(measure, value)| *value != 0.0 || !matches!(measure, Measure::Events(_)));
        Self(kept.map(|(measure, value)| (measure.name(plan), rounded(value))).collect())
    }

    /// The total with this name, if that run had it.
    pub fn get(&self, measure: Measure, name: &str) -> Option<f64> {
        self.0.get(name).copied().or(matches!(measure, Measure::Events(_)).then_some(0.0))
    }
}
