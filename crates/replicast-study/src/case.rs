//! A scenario checked against its expectations, in one run or several.

use rayon::prelude::*;
use replicast_input::{Error, Scenario};
use replicast_model::Plan;

use crate::{Baseline, Breach, Expectation, Finding, Findings, Judged, Trial, Verdict, judge};

/// How an expectation fared over all the runs.
#[derive(Clone, Debug)]
pub struct Check {
    /// The expectation.
    pub expectation: Expectation,
    /// In the first run that it failed, else in the plain run.
    pub verdict: Verdict,
    /// How it failed, if it did.
    pub failure: Option<Failure>,
}

/// How an expectation failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// In how many runs.
    pub runs: usize,
    /// The first of those.
    pub trial: Trial,
    /// When it broke in that run, and why.
    pub breach: Breach,
}

/// A scenario or one of its variants, checked.
#[derive(Clone, Debug)]
pub struct Case {
    /// What was run.
    pub scenario: Scenario,
    /// How many runs were made.
    pub runs: usize,
    /// The totals of the plain run.
    pub totals: Baseline,
    /// Its expectations, in order.
    pub checks: Vec<Check>,
    /// The findings of the run in which an expectation first failed.
    pub findings: Vec<Finding>,
}

/// What `baseline` stands for.
#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    /// Nothing, so that it is an error.
    None,
    /// The same totals in every run.
    Saved(&'a Baseline),
    /// This plan, under each run's own seed and offsets.
    Plan(&'a Plan),
}

impl Reference<'_> {
    /// The baseline of the run with this index, if an expectation needs one.
    pub(crate) fn nth(self, index: usize, expectations: &[Expectation]) -> Option<Baseline> {
        match self {
            _ if !expectations.iter().any(Expectation::uses_baseline) => None,
            Self::None => None,
            Self::Saved(baseline) => Some(baseline.clone()),
            Self::Plan(plan) => {
                let totals = replicast_engine::run(&Trial::nth(plan, index).plan(plan), &mut ());
                Some(Baseline::of(plan, &totals))
            }
        }
    }
}

impl Case {
    /// Makes so many runs of `plan`, which is the scenario's own or one made from it. An expectation must hold in all.
    pub fn check(
        scenario: &Scenario,
        plan: &Plan,
        expectations: &[Expectation],
        reference: Reference<'_>,
        runs: usize,
    ) -> Result<Self, Error> {
        let judged = Self::judge_runs(scenario, plan, expectations, reference, 0..runs.max(1))?;
        let mut case = Self::of(scenario, plan, expectations, &judged);
        if let Some(failure) = case.checks.iter().find_map(|check| check.failure.as_ref()) {
            let mut findings = Findings::new(scenario);
            let totals = replicast_engine::run(&failure.trial.plan(plan), &mut findings);
            case.findings = findings.into_findings(&totals);
        }
        Ok(case)
    }

    /// Makes the runs with these indices.
    pub(crate) fn judge_runs(
        scenario: &Scenario,
        plan: &Plan,
        expectations: &[Expectation],
        reference: Reference<'_>,
        runs: std::ops::Range<usize>,
    ) -> Result<Vec<Judged>, Error> {
        let run = |index| {
            let (plan, baseline) = (Trial::nth(plan, index).plan(plan), reference.nth(index, expectations));
            judge(scenario, &plan, expectations, baseline.as_ref(), false).map(|run| Judged { recording: None, ..run })
        };
        runs.into_par_iter().map(run).collect::<Vec<_>>().into_iter().collect()
    }

    /// Of runs that were made, at least one. It has no findings.
    pub(crate) fn of(scenario: &Scenario, plan: &Plan, expectations: &[Expectation], judged: &[Judged]) -> Self {
        let check = |(line, expectation): (usize, &Expectation)| {
            let mut failed = (0..judged.len()).filter(|&index| !judged[index].verdicts[line].holds);
            let first = failed.next();
            let verdict = judged[first.unwrap_or(0)].verdicts[line];
            let failure = first.map(|index| {
                let trial = Trial::nth(plan, index);
                Failure {
                    runs: 1 + failed.count(),
                    trial,
                    breach: Breach::of(&trial.plan(plan), expectation, &verdict),
                }
            });
            Check { expectation: expectation.clone(), verdict, failure }
        };
        let checks: Vec<_> = expectations.par_iter().enumerate().map(check).collect();
        let totals = Baseline::of(plan, &judged[0].totals);
        Self { scenario: scenario.clone(), runs: judged.len(), totals, checks, findings: Vec::new() }
    }

    /// The expectations that failed.
    pub fn failures(&self) -> impl Iterator<Item = (&Check, &Failure)> {
        self.checks.iter().filter_map(|check| Some((check, check.failure.as_ref()?)))
    }

    /// Whether every expectation holds.
    pub fn holds(&self) -> bool {
        self.failures().next().is_none()
    }
}
