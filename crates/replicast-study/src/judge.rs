//! One run, with its expectations judged.

use replicast_engine::Totals;
use replicast_input::{Error, Scenario};
use replicast_model::Plan;

use crate::{Baseline, Evidence, Expectation, Finding, Findings, Recording, Subject, Verdict};

/// A run, and how its expectations fared.
#[derive(Clone, Debug)]
pub struct Judged {
    /// Its totals.
    pub totals: Totals,
    /// Its series, as far as they were asked for or needed.
    pub recording: Option<Recording>,
    /// Its findings, if they were asked for or needed.
    pub findings: Option<Vec<Finding>>,
    /// One for each expectation, in their order.
    pub verdicts: Vec<Verdict>,
}

impl Judged {
    /// Whether every expectation holds.
    pub fn holds(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.holds)
    }
}

/// Runs `plan`, which is the scenario's own or one made from it, and judges the expectations. With `record` it keeps
/// every series and the findings; without, it looks only at what the expectations need.
pub fn judge(
    scenario: &Scenario,
    plan: &Plan,
    expectations: &[Expectation],
    baseline: Option<&Baseline>,
    record: bool,
) -> Result<Judged, Error> {
    let subjects = || expectations.iter().map(|expectation| expectation.subject);
    let series = || subjects().filter_map(Subject::series);
    let recording =
        if record { Some(Recording::new(plan)) } else { series().next().map(|_| Recording::of_series(plan, series())) };
    let needs_findings = record || subjects().any(|subject| matches!(subject, Subject::Findings(_)));
    let mut observers = (recording, needs_findings.then(|| Findings::new(scenario)));
    let totals = replicast_engine::run(plan, &mut observers);
    let (recording, findings) = (observers.0, observers.1.map(|findings| findings.into_findings(&totals)));
    let evidence = Evidence { totals: &totals, recording: recording.as_ref(), findings: findings.as_deref(), baseline };
    let verdicts = expectations.iter().map(|expectation| expectation.judge(&evidence)).collect::<Result<_, _>>()?;
    Ok(Judged { totals, recording, findings, verdicts })
}
