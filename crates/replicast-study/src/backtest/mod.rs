//! A scenario against what its cluster really did.

mod cause;
mod demand;
mod fit;
mod recorded;
mod scan;

use std::ops::Range;
use std::sync::Arc;

use replicast_input::{Error, Location, Scenario, file_name};
use replicast_model::{Plan, Time, WorkloadId};

pub use self::cause::{Cause, Divergence};
pub use self::fit::{Certainty, Doubt, Estimate, Fit, Parameter, Quantity, placeholders};
use self::recorded::Recorded;
pub use self::recorded::Score;
use crate::{Curve, Recording, Series, WorkloadSeries};

/// With more workloads than this, a search runs each by itself, so that its cost grows with the fleet and no faster.
const FLEET: usize = 8;

/// A run, compared with each observed count.
#[derive(Clone, Debug)]
pub struct Backtest {
    /// What ran. Where the scenario leaves the first counts open, they are the observed ones.
    pub plan: Plan,
    /// The part of the run that is scored.
    pub scored: Range<Time>,
    /// One for each observed count that reaches into that part.
    pub overlays: Vec<Overlay>,
}

/// One count, as observed and as simulated.
#[derive(Clone, Debug)]
pub struct Overlay {
    /// Which count.
    pub series: Series,
    /// As observed; not a number outside the recording.
    pub observed: Curve,
    /// As simulated.
    pub simulated: Curve,
    /// How close they are.
    pub score: Score,
    /// For replicas, `ceil(load / target)` within the HPA's bounds, and how close that is.
    pub naive: Option<(Curve, Score)>,
    /// Every stretch in which they differ for longer than the loops' timing explains.
    pub apart: Vec<Range<Time>>,
    /// The first of those.
    pub first: Option<Divergence>,
    /// The one with the most error, if that is another.
    pub worst: Option<Divergence>,
}

impl Backtest {
    /// Runs a scenario, and scores all of it.
    pub fn run(scenario: &Scenario) -> Result<Self, Error> {
        let recordings = recordings(scenario)?;
        let plan = starting_as(scenario.plan(), &recordings);
        Ok(Self::of(scenario, Time::ZERO..plan.end(), plan, &recordings))
    }

    fn of(scenario: &Scenario, scored: Range<Time>, plan: Plan, recordings: &[Recorded]) -> Self {
        let run = record(&plan, recordings);
        let mut backtest = Self { plan, scored, overlays: Vec::new() };
        let facts = scenario.facts();
        for recorded in recordings {
            let (plan, simulated) = (&backtest.plan, run.curve(recorded.series));
            let Some(score) = recorded.score(simulated, &backtest.scored) else { continue };
            let naive = match recorded.series {
                Series::Workload(id, WorkloadSeries::Replicas) => demand::naive_replicas(plan, id, &run),
                _ => None,
            };
            let naive = naive.and_then(|curve| recorded.score(&curve, &backtest.scored).map(|score| (curve, score)));
            // A sync or a scan earlier or later is chance.
            let apart = recorded.apart(simulated, &backtest.scored, plan.hpa.sync_period + plan.resolution);
            let witness = cause::Witness {
                plan,
                facts: &facts,
                recorded,
                recordings,
                simulated,
                naive: naive.as_ref().map(|(curve, _)| curve),
                earlier: &backtest.overlays,
            };
            let errors = apart.iter().map(|span| recorded.error(simulated, span)).zip(0..apart.len());
            let worst = errors.reduce(|most, next| if next.0 > most.0 { next } else { most });
            backtest.overlays.push(Overlay {
                series: recorded.series,
                observed: recorded.bounded(),
                simulated: simulated.clone(),
                score,
                first: apart.first().map(|span| witness.explain(span)),
                worst: worst.filter(|&(_, index)| index > 0).map(|(_, index)| witness.explain(&apart[index])),
                naive,
                apart,
            });
        }
        backtest
    }
}

/// The observed counts: each workload's replicas before its Ready pods, and nodes last.
fn recordings(scenario: &Scenario) -> Result<Vec<Recorded>, Error> {
    let mut recordings: Vec<_> =
        scenario.observed().iter().filter_map(|observed| Recorded::new(observed, scenario.plan())).collect();
    recordings.sort_by_key(|recorded| recorded.series);
    if recordings.is_empty() {
        let error = Error::new("the scenario has no observed replicas or nodes to compare with").help(
            "add `observed: {replicas: {file: replicas.csv}}` to a workload; `replicast import` fetches that file",
        );
        return Err(scenario.path().into_iter().fold(error, |error, path| error.at(Location::file(file_name(path)))));
    }
    Ok(recordings)
}

/// The plan, starting from the observed counts where it states none.
fn starting_as(plan: &Plan, recordings: &[Recorded]) -> Plan {
    let mut plan = plan.clone();
    for recorded in recordings.iter().filter(|recorded| recorded.covers.start <= Time::ZERO + recorded.step) {
        let count = Some(recorded.count_at(recorded.covers.start));
        match recorded.series {
            Series::Workload(id, WorkloadSeries::Replicas) if plan.workloads[id.index()].autoscaler.is_some() => {
                let model = Arc::make_mut(&mut plan.workloads[id.index()].model);
                model.initial_replicas = model.initial_replicas.or(count);
            }
            Series::Workload(..) => {}
            Series::Group(id, _) => {
                let group = &mut Arc::make_mut(&mut plan.cluster).node_groups[id.index()];
                group.initial = group.initial.or(count.map(|count| count.min(replicast_input::limits::NODES)));
            }
        }
    }
    plan
}

/// Runs the engine, and keeps the series of the workloads that were observed.
fn record(plan: &Plan, recordings: &[Recorded]) -> Recording {
    let mut recording = Recording::only(plan, recordings.iter().filter_map(Recorded::workload));
    replicast_engine::run(plan, &mut recording);
    recording
}

/// One series of a run up to `end`. A workload runs by itself, unless it shares nodes or pods with a few others.
fn simulate(plan: &Plan, series: Series, end: Time) -> Curve {
    let is_tied = |id: WorkloadId| {
        let shares_pods =
            plan.workloads[id.index()].autoscaler.as_ref().is_some_and(|hpa| !hpa.also_selects.is_empty());
        shares_pods || !plan.cluster.node_groups.is_empty() && plan.workloads.len() <= FLEET
    };
    let (plan, series, kept) = match series {
        Series::Workload(id, own) if !is_tied(id) => {
            (plan.only(id), Series::Workload(WorkloadId(0), own), Some(WorkloadId(0)))
        }
        Series::Workload(id, _) => (plan.clone(), series, Some(id)),
        Series::Group(..) => (plan.clone(), series, None),
    };
    let plan = Plan { duration: plan.duration.min(end.elapsed()), ..plan };
    let mut recording = Recording::only(&plan, kept);
    replicast_engine::run(&plan, &mut recording);
    recording.curve(series).clone()
}

/// How far a plan is from a recording, in pod- or node-seconds.
fn error(plan: &Plan, recorded: &Recorded, span: &Range<Time>) -> f64 {
    recorded.error(&simulate(plan, recorded.series, span.end), span)
}
