//! Estimates usage and delays from the first part of the recordings, and scores them on the rest.
//!
//! Each value comes from the series that show it most directly: delays from replaying the observed replicas, usage
//! from observed CPU and memory. What is still open is then searched with the whole loop closed.

mod delays;
mod parameter;
mod regression;
mod usage;

use std::ops::Range;
use std::path::Path;

use replicast_input::{Document, Error, FieldPath, Scenario, Setting, is_stdin};
use replicast_model::{CPU, Duration, MEMORY, Plan, Time, WorkloadId};
use serde_json::json;

pub use self::parameter::{Parameter, Quantity};
use super::recorded::{Recorded, rises};
use super::{Backtest, recordings, starting_as};
use crate::{Series, WorkloadSeries};

/// What a fit found.
#[derive(Clone, Debug)]
pub struct Fit {
    /// By workload, and then by node group.
    pub estimates: Vec<Estimate>,
    /// The fit saw nothing from this moment on.
    pub until: Time,
    /// The fitted scenario, scored on the rest; with no holdout, on all of it.
    pub backtest: Backtest,
    /// For each of its overlays, the share of the same time at which the scenario was exact before the fit.
    pub exact_before: Vec<f64>,
    /// The scenario's own values were exact for clearly more of that time, and so should stay.
    pub is_worse: bool,
}

/// One estimated number.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// Which.
    pub parameter: Parameter,
    /// The value that was scored. Where the data says nothing, the scenario's own.
    pub value: f64,
    /// Values below this fit worse.
    pub low: f64,
    /// Values above this fit worse; infinite if none was found that does.
    pub high: f64,
    /// How well the data pins it down.
    pub certainty: Certainty,
}

/// How well the data pins a value down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// To a tenth, or for a delay to a sync period.
    Determined,
    /// Only to a wider range.
    Loose(Doubt),
    /// Not at all.
    Undetermined(Doubt),
}

/// Why the data does not determine a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Replicas show only the ratio of `perLoad` to what `base` leaves of the target.
    OnlyReplicas,
    /// Pods and load rise and fall together, or not at all.
    LittleVariation,
    /// The observed count does not depend on it.
    NoEffect,
    /// Ready pods were not observed.
    NoReady,
    /// The group's nodes were not observed.
    NoNodes,
    /// The observed count never rose.
    NoScaleUp,
    /// The samples are too far apart, or the model too far from them.
    Noise,
}

/// A fit in progress.
struct Fitter<'a> {
    scenario: &'a Scenario,
    recordings: &'a [Recorded],
    /// With the values that have been found so far.
    plan: Plan,
    seen: Range<Time>,
    estimates: Vec<Estimate>,
}

impl Fit {
    /// Fits a scenario on all but the last `holdout` of the time that was observed.
    pub fn run(scenario: &Scenario, holdout: f64) -> Result<Self, Error> {
        let recordings = recordings(scenario)?;
        let stated = starting_as(scenario.plan(), &recordings);
        let first = recordings.iter().map(|recorded| recorded.covers.start).min().unwrap_or_default();
        let end = recordings.iter().map(|recorded| recorded.covers.end).max().unwrap_or_default();
        let until = end - Duration::from_secs(((end - first).secs_f64() * holdout) as i64);
        // A delay shows only where a count rises, so the fit gets to see each count's first rise.
        let first_rises = recordings.iter().filter_map(|recorded| rises(&recorded.curve).next());
        let until = first_rises
            .map(|rise| rise.time + stated.hpa.sync_period)
            .filter(|&seen| seen < end - (end - until) / 4)
            .fold(until, Time::max);
        let mut fitter = Fitter {
            scenario,
            recordings: &recordings,
            plan: stated.clone(),
            seen: Time::ZERO..until,
            estimates: Vec::new(),
        };
        let mut workloads: Vec<WorkloadId> = recordings.iter().filter_map(Recorded::workload).collect();
        workloads.dedup();
        fitter.delays(&workloads);
        for &id in &workloads {
            fitter.measured_usage(id);
        }
        for &id in &workloads {
            fitter.searched_usage(id);
        }

        let Fitter { plan, mut estimates, .. } = fitter;
        estimates.sort_by_key(|estimate| match &estimate.parameter {
            Parameter::Base(id, quantity) | Parameter::PerLoad(id, quantity) => {
                (false, id.0, false, Some(quantity.clone()))
            }
            Parameter::Ready(id) => (false, id.0, true, None),
            Parameter::Provision(id) => (true, id.0, true, None),
        });
        let scored = if until < end { until..plan.end() } else { Time::ZERO..plan.end() };
        let before = super::record(&stated, &recordings);
        let scores = recordings.iter().filter_map(|recorded| recorded.score(before.curve(recorded.series), &scored));
        let exact_before: Vec<f64> = scores.map(|score| score.exact).collect();
        let backtest = Backtest::of(scenario, scored, plan, &recordings);
        let changes = backtest.overlays.iter().zip(&exact_before).map(|(overlay, before)| overlay.score.exact - before);
        let had_usage = estimates.iter().all(|estimate| {
            !matches!(estimate.parameter, Parameter::PerLoad(..)) || estimate.parameter.get(&stated) > 0.0
        });
        let is_worse = had_usage && changes.sum::<f64>() < -0.05 * exact_before.len() as f64;
        Ok(Self { estimates, until, backtest, exact_before, is_worse })
    }
}

impl<'a> Fitter<'a> {
    fn recorded(&self, id: WorkloadId, series: WorkloadSeries) -> Option<&'a Recorded> {
        self.recordings.iter().find(|recorded| recorded.series == Series::Workload(id, series))
    }

    /// Takes a value into the plan. `doubt` is the reason if its bounds turn out to be wide.
    fn settle(&mut self, parameter: Parameter, value: f64, (low, high): (f64, f64), doubt: Doubt) {
        let value = parameter.rounded(value);
        let negligible = match parameter {
            Parameter::Ready(_) | Parameter::Provision(_) => self.plan.hpa.sync_period.secs_f64(),
            Parameter::Base(_, Quantity::Cpu) => 1e-3,
            Parameter::Base(_, Quantity::Memory) => 1e6,
            _ => 0.0,
        };
        let margin = (0.1 * value).max(negligible);
        let certainty = match high {
            _ if high.is_infinite() || doubt == Doubt::NoEffect => Certainty::Undetermined(doubt),
            _ if value - low <= margin && high - value <= margin => Certainty::Determined,
            _ => Certainty::Loose(doubt),
        };
        parameter.set(&mut self.plan, value);
        self.estimates.retain(|estimate| estimate.parameter != parameter);
        self.estimates.push(Estimate {
            parameter,
            value,
            low: low.clamp(0.0, value.max(0.0)),
            high: high.max(value),
            certainty,
        });
    }

    /// Leaves a value as it is.
    fn leave(&mut self, parameter: Parameter, doubt: Doubt) {
        self.estimates.retain(|estimate| estimate.parameter != parameter);
        let (value, certainty) = (parameter.get(&self.plan), Certainty::Undetermined(doubt));
        self.estimates.push(Estimate { parameter, value, low: 0.0, high: f64::INFINITY, certainty });
    }
}

/// Settings that give each observed workload of a scenario file an empty usage where it has none, so that the
/// scenario loads before the usage is known.
pub fn placeholders(path: &Path) -> Result<Vec<Setting>, Error> {
    let documents = if is_stdin(path) { Vec::new() } else { Document::read(path)? };
    let entries = documents.iter().filter_map(|document| document.tree().get("workloads")?.as_object()).flatten();
    let observed = entries.filter(|(_, entry)| entry.get("observed").is_some());
    let missing = observed.flat_map(|(name, entry)| {
        let keys = [CPU, MEMORY].into_iter().filter(|resource| entry.get(resource).is_none());
        keys.map(|resource| Setting::new(FieldPath::of_keys(&["workloads", name, resource]).to_string(), json!({})))
    });
    Ok(missing.collect())
}
