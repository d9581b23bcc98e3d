//! One simulation, with all that a summary of it shows.

use replicast_engine::Totals;
use replicast_input::{Error, Scenario};
use replicast_model::{Plan, WorkloadId};

use crate::{Case, Evidence, Expectation, Finding, Findings, Judged, Overview, Ranges, Recording, Reference, Series};

/// A scenario that was run.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// What was run.
    pub scenario: &'a Scenario,
    /// The scenario's own plan, or one made from it.
    pub plan: &'a Plan,
    /// What it adds up to.
    pub totals: Totals,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The fleet as a whole.
    pub overview: Overview,
    /// The series of the node groups, of the [`Run::sole`] workload, and those that expectations name.
    pub recording: Recording,
    /// How the expectations fared.
    pub case: Case,
    /// How many expectations were left out because they need a baseline.
    pub unjudged: usize,
    /// The totals of all the runs, if there were several.
    pub ranges: Option<Ranges>,
}

impl<'a> Run<'a> {
    /// Runs a scenario, and then so many times in all under other seeds and offsets.
    pub fn of(scenario: &'a Scenario, runs: usize) -> Result<Self, Error> {
        let plan = scenario.plan();
        let (unjudged, expectations): (Vec<_>, Vec<_>) =
            Expectation::list(&scenario.expect(), scenario)?.into_iter().partition(Expectation::uses_baseline);
        let (totals, findings, overview, recording) = watch(scenario, plan, &expectations);
        let evidence =
            Evidence { totals: &totals, recording: Some(&recording), findings: Some(&findings), baseline: None };
        let verdicts = expectations.iter().map(|line| line.judge(&evidence)).collect::<Result<_, _>>()?;
        let mut judged = vec![Judged { totals: totals.clone(), recording: None, findings: None, verdicts }];
        if runs > 1 {
            judged.extend(Case::judge_runs(scenario, plan, &expectations, Reference::None, 1..runs)?);
        }
        let case = Case::of(scenario, plan, &expectations, &judged);
        let ranges = (runs > 1).then(|| Ranges::of(judged.into_iter().map(|run| run.totals).collect()));
        Ok(Self { scenario, plan, totals, findings, overview, recording, case, unjudged: unjudged.len(), ranges })
    }

    /// Runs `plan`, which is the scenario's own or one made from it, and whose expectations have been checked.
    pub fn with(scenario: &'a Scenario, plan: &'a Plan, case: Case) -> Self {
        let (totals, findings, overview, recording) = watch(scenario, plan, &[]);
        Self { scenario, plan, totals, findings, overview, recording, case, unjudged: 0, ranges: None }
    }

    /// The workload that the run is about: the only one, or the only one with a load or an autoscaler.
    pub fn sole(&self) -> Option<WorkloadId> {
        sole(self.plan)
    }

    /// The workloads, those that need attention first: by their worst finding, by how they served, then by size.
    pub fn by_attention(&self) -> Vec<WorkloadId> {
        let mut severity = vec![None; self.totals.workloads.len()];
        for (id, finding) in self.findings.iter().filter_map(|finding| Some((finding.workload?, finding))) {
            severity[id.index()] = severity[id.index()].max(Some(finding.severity));
        }
        let need = |id: &WorkloadId| {
            let totals = &self.totals.workloads[id.index()];
            let trouble = (severity[id.index()], totals.unserved, totals.overloaded_time, totals.max_pending_time);
            (trouble, totals.scale_ups + totals.scale_downs > 0, totals.pod_hours)
        };
        let mut ids: Vec<_> = self.plan.each_workload().map(|(id, _)| id).collect();
        ids.sort_by(|one, other| need(other).partial_cmp(&need(one)).unwrap_or(std::cmp::Ordering::Equal));
        ids
    }
}

fn watch(
    scenario: &Scenario,
    plan: &Plan,
    expectations: &[Expectation],
) -> (Totals, Vec<Finding>, Overview, Recording) {
    let series = expectations.iter().filter_map(|line| line.subject.series());
    let recording = Recording::of_series(plan, series.chain(sole(plan).into_iter().flat_map(Series::of_workload)));
    let mut observers = (recording, (Overview::new(plan), Findings::new(scenario)));
    let totals = replicast_engine::run(plan, &mut observers);
    let (recording, (overview, findings)) = observers;
    let findings = findings.into_findings(&totals);
    (totals, findings, overview, recording)
}

fn sole(plan: &Plan) -> Option<WorkloadId> {
    let lone = plan.workloads.len() == 1;
    let mut driven = plan.each_workload().filter(|(_, it)| lone || it.autoscaler.is_some() || it.model.load.is_some());
    driven.next().filter(|_| driven.next().is_none()).map(|(id, _)| id)
}
