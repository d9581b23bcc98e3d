//! Checks the parts' settings together, on the whole scenario, and takes back those that do not hold.

use rayon::prelude::*;
use replicast_input::{Error, Scenario, Setting};
use replicast_model::WorkloadId;

use super::condition::{Candidate, Test};
use super::{Breach, Span};
use crate::{Judged, Unit};

/// After so many rounds of taking settings back, none is left in.
const ROUNDS: usize = 16;

/// One part's settings on their way through the checks.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) workload: Option<WorkloadId>,
    /// The first is in force, and each of the others is the fallback of the one before. With none, it stays as it is.
    pub(super) options: Vec<Vec<Setting>>,
    /// The share of its cost that it saves.
    pub(super) saving: f64,
    /// What last made it fall back.
    pub(super) breach: Option<Breach>,
}

/// The settings in force.
pub(super) fn in_force(entries: &[Entry]) -> Vec<Setting> {
    entries.iter().filter_map(|entry| entry.options.first()).flatten().cloned().collect()
}

/// Lets entries fall back until the rest pass every test. Returns how many runs that took.
///
/// With `must_save`, costing more than today is a breach too.
pub(super) fn settle(
    scenario: &Scenario,
    entries: &mut [Entry],
    tests: &[(Test, Span)],
    must_save: bool,
) -> Result<usize, Error> {
    let mut runs = 0;
    for round in 1..=ROUNDS {
        let settings = in_force(entries);
        if settings.is_empty() {
            break;
        }
        let candidate = Candidate::new(scenario, &settings, None)?;
        let breaches = |(test, span): &(Test, Span)| Ok(breaches(test, *span, &test.run(&candidate)?, must_save));
        let breaches = tests.par_iter().map(breaches).collect::<Result<Vec<_>, Error>>()?.concat();
        runs += tests.len();
        let Some(first) = breaches.first() else { break };
        let by_workload: std::collections::BTreeMap<_, _> =
            breaches.iter().rev().filter_map(|breach| Some((breach.workload?, breach))).collect();
        let mut active: Vec<_> = entries.iter_mut().filter(|entry| !entry.options.is_empty()).collect();
        let own = |entry: &Entry| entry.workload.and_then(|id| by_workload.get(&id).copied());
        if round == ROUNDS {
            active.iter_mut().for_each(|entry| entry.options.truncate(1));
        } else if active.iter().any(|entry| own(entry).is_some()) {
            active.retain(|entry| own(entry).is_some());
        } else {
            // The harm is to a workload that was left alone, or to the whole: those that save least give way first.
            active.sort_by(|a, b| a.saving.total_cmp(&b.saving));
            active.truncate(active.len().div_ceil(2));
        }
        for entry in active {
            entry.breach = Some(own(entry).unwrap_or(first).clone());
            entry.options.remove(0);
        }
    }
    Ok(runs)
}

/// What a run breaks.
pub(super) fn breaches(test: &Test, span: Span, run: &Judged, must_save: bool) -> Vec<Breach> {
    let stress = test.condition.stress;
    let broken = test.broken(run).map(|(requirement, verdict)| Breach {
        workload: requirement.subject.workload(),
        name: requirement.name.clone(),
        requirement: (!requirement.uses_baseline() || !requirement.text.ends_with("baseline"))
            .then(|| requirement.text.clone()),
        unit: requirement.unit(),
        actual: verdict.actual,
        bound: verdict.bound,
        span,
        stress,
    });
    let (actual, bound) = (run.totals.cost, test.today.totals.cost);
    let dearer = must_save && actual > bound && stress == super::Stress::None;
    let cost = || Breach {
        workload: None,
        name: "cost".to_owned(),
        requirement: None,
        unit: Unit::Money,
        actual,
        bound,
        span,
        stress,
    };
    broken.chain(dearer.then(cost)).collect()
}
