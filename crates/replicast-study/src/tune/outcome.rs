//! What `tune` found.

use replicast_engine::Totals;
use replicast_input::{Scenario, Setting};
use replicast_model::{Time, WorkloadId};
use serde::Serialize;
use serde_json::Value;

use super::Stress;
use crate::{Expectation, Unit};

/// The result of tuning a scenario.
#[derive(Clone)]
pub struct Tuning {
    /// The settings that are advised; none if today's should stay.
    pub settings: Vec<Setting>,
    /// The lines of the scenario's `expect` that hold today and not with them.
    pub unexpected: Vec<Breach>,
    /// What the search picked, before the holdout had its say.
    pub picked: Vec<Setting>,
    /// Today's settings, measured like a choice.
    pub today: Choice,
    /// The requirements that they break over the whole trace.
    pub today_breaks: Vec<Breach>,
    /// Every setting that was searched, with the value that holds today.
    pub space: Vec<Setting>,
    /// The best that was found for each aim, where that is a change.
    pub choices: Vec<Choice>,
    /// For each autoscaler, and for the settings that belong to none.
    pub advice: Vec<Advice>,
    /// The requirements that the scenario states.
    pub require: Vec<Expectation>,
    /// What limits the advice on a workload.
    pub notes: Vec<(WorkloadId, Note)>,
    /// Where the holdout starts; the end, if there is none.
    pub cut: Time,
    /// All the runs that it took.
    pub runs: usize,
    /// Those of them that found the cheapest choice.
    pub search_runs: usize,
}

impl Tuning {
    /// The choice that is advised: the balanced one, else today's if they meet the requirements.
    pub fn best(&self) -> Option<&Choice> {
        let balanced = self.choices.iter().find(|choice| choice.aim == Aim::Balanced && !self.settings.is_empty());
        balanced.or(self.today_breaks.is_empty().then_some(&self.today))
    }
}

/// What a search looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Aim {
    /// The least cost that meets the requirements on the span that was searched, with no margin.
    Cheapest,
    /// A low cost with few and round changes, which also meets them under stress.
    Balanced,
    /// Likewise, but the least risk for no more than today's cost.
    Safest,
    /// The least cost with no overload, where today has some.
    Cure,
}

impl Aim {
    /// In the order in which they are searched, each starting from those before.
    pub const ALL: [Self; 4] = [Self::Cheapest, Self::Balanced, Self::Safest, Self::Cure];
}

/// Some settings, and how they fare.
#[derive(Clone)]
pub struct Choice {
    /// What they are best at.
    pub aim: Aim,
    /// The changes to today.
    pub settings: Vec<Setting>,
    /// The scenario with them.
    pub scenario: Scenario,
    /// Of the span that was searched.
    pub searched: Totals,
    /// Of the holdout, with what they break there.
    pub holdout: Option<(Totals, Vec<Breach>)>,
    /// Of the whole trace.
    pub whole: Totals,
}

/// The outcome for one autoscaler, or for the settings that belong to none.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The workload that it scales.
    pub workload: Option<WorkloadId>,
    /// Whether it is changed, and if not, why.
    pub fate: Fate,
    /// What is changed.
    pub changes: Vec<Change>,
    /// Of the whole trace with these changes and no others. In a fleet, of this workload by itself.
    pub totals: Totals,
    /// Where the workload is in those totals.
    pub own: Option<usize>,
}

/// Whether an autoscaler is changed, and if not, why.
#[derive(Clone, Debug)]
pub enum Fate {
    /// It is.
    Changed,
    /// Nothing that holds is enough cheaper than today.
    NothingBetter,
    /// The pick broke a requirement on the holdout, or beside the other picks.
    Failed(Breach),
    /// Some settings meet the requirements, but none of them does under stress.
    Fragile,
    /// No settings meet the requirements.
    Unmet,
}

/// One changed setting.
#[derive(Clone, Debug)]
pub struct Change {
    /// Its path and new value.
    pub setting: Setting,
    /// The value that holds today, stated or not; null if that is not known.
    pub from: Value,
    /// The totals with all the other changes but not this one; `None` if they cannot be made without it.
    pub without: Option<Totals>,
}

/// A requirement that a run broke.
#[derive(Clone, Debug)]
pub struct Breach {
    /// The workload that it is about.
    pub workload: Option<WorkloadId>,
    /// The name of its subject.
    pub name: String,
    /// As it was written; `None` for "no worse than today".
    pub requirement: Option<String>,
    /// Of the two values.
    pub unit: Unit,
    /// What the run had.
    pub actual: f64,
    /// What it should have kept to.
    pub bound: f64,
    /// Where.
    pub span: Span,
    /// Under what.
    pub stress: Stress,
}

/// A part of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Span {
    /// The start, which the search sees.
    Searched,
    /// The end, which it does not.
    Holdout,
    /// Both.
    Whole,
}

/// Something that limits the advice on a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Note {
    /// Nothing says how long its pods take to be Ready, so the advice was also checked with slow ones.
    ReadinessAssumed,
    /// Nothing says how much a pod can take, so the targets and the scale-up were left alone.
    NoCapacity,
    /// A patch to a threshold would repeat the list of triggers, which seems to hold a credential.
    CredentialsInTriggers,
}
