//! When an expectation first broke, and what the controllers were doing then.

use std::cmp::Reverse;
use std::sync::Arc;

use replicast_engine::Simulation;
use replicast_hpa::Decision;
use replicast_model::{Duration, GroupId, HpaSpec, Pace, Plan, Time, WorkloadId};

use crate::{Expectation, Measure, Moment, Series, Subject, Verdict, When, WorkloadMoment};

/// How many workloads or nodes are shown where an expectation names none.
const WITNESSES: usize = 3;

/// One sync of an HPA.
#[derive(Clone, Debug)]
pub struct RecordedSync {
    /// The spec that it followed.
    pub spec: Arc<HpaSpec>,
    /// What it decided.
    pub decision: Decision,
}

/// The state of a run at the moment that decided a failed expectation.
#[derive(Clone, Debug)]
pub struct Breach {
    /// The moment, with only the workloads, node group and nodes that it concerns.
    pub moment: Moment,
    /// Whether it broke then. If not, it had yet to be met when its time ran out.
    pub broke: bool,
    /// For each overloaded workload, its HPA's first other decision soon after: the latest may not have seen the load.
    pub responses: Vec<(WorkloadId, RecordedSync)>,
}

impl Breach {
    /// Runs the plan again to look into a verdict that does not hold.
    pub fn of(plan: &Plan, expectation: &Expectation, verdict: &Verdict) -> Self {
        let subject = expectation.subject;
        let (time, missed_deadline) = match subject {
            Subject::Total(measure) => (last_crossing(plan, measure, expectation, verdict.bound), false),
            Subject::Series(_, when) => (verdict.at, matches!(when, When::By(_))),
            Subject::Findings(_) => (verdict.at, false),
        };
        let mut moment = Moment::of(plan, time.unwrap_or(plan.end()), subject.workload());
        if subject.workload().is_none() {
            keep_witnesses(&mut moment.workloads, subject);
        }
        let (cluster, group) = (&mut moment.cluster, group_of(subject));
        cluster.groups.retain(|status| Some(status.group) == group);
        cluster.nodes =
            cluster.nodes.drain(..).rev().filter(|node| Some(node.name.group) == group).take(WITNESSES).collect();
        Self { responses: responses(plan, &moment), moment, broke: time.is_some() && !missed_deadline }
    }
}

fn group_of(subject: Subject) -> Option<GroupId> {
    match subject {
        Subject::Total(Measure::Group(id, _)) | Subject::Series(Series::Group(id, _), _) => Some(id),
        _ => None,
    }
}

/// Keeps the workloads most likely to be behind something that is not one workload's own.
fn keep_witnesses(workloads: &mut Vec<WorkloadMoment>, subject: Subject) {
    let recorded_it = |workload: &WorkloadMoment| {
        let mut events = workload.sync.iter().flat_map(|(controller, _)| {
            controller.decision().into_iter().flat_map(|decision| decision.events(controller.spec()))
        });
        events.any(|(reason, _)| subject == Subject::Total(Measure::Events(reason)))
    };
    let named = workloads.iter().any(recorded_it);
    workloads.retain(|each| if named { recorded_it(each) } else { each.autoscaled || each.counts.pending > 0 });
    workloads.sort_by_key(|each| Reverse((each.counts.pending, each.flow.overloaded(), each.counts.replicas)));
    workloads.truncate(WITNESSES);
}

/// Runs on for as long as it takes the load at a moment to fill a scrape and reach the HPA.
fn responses(plan: &Plan, moment: &Moment) -> Vec<(WorkloadId, RecordedSync)> {
    let (period, gist) = (plan.hpa.sync_period, |decision: &Decision| (decision.replicas, decision.binding()));
    let until = plan.end().min(moment.time + plan.resolution * 2 + period * 2);
    let response = |workload: &WorkloadMoment| {
        let mut nobody = ();
        let mut simulation = Simulation::new(plan, Pace::default(), &mut nobody);
        simulation.run_until(moment.time);
        let before = simulation.latest_sync(workload.id).map(|sync| gist(sync.decision));
        let ticks = std::iter::successors(Some(moment.time + period), |&time| Some(time + period));
        ticks.take_while(|&time| time <= until).find_map(|time| {
            simulation.run_until(time);
            let sync = simulation.latest_sync(workload.id).filter(|sync| Some(gist(sync.decision)) != before)?;
            Some((workload.id, RecordedSync { spec: sync.controller.spec().clone(), decision: sync.decision.clone() }))
        })
    };
    moment.workloads.iter().filter(|each| each.autoscaled && each.flow.overloaded()).filter_map(response).collect()
}

/// The second from which the total so far never again meets the expectation; `None` if it never did. For a total that
/// only grows that is when it passed its bound. Each pass replays the run, and looks closer at a shorter stretch.
fn last_crossing(plan: &Plan, measure: Measure, expectation: &Expectation, bound: f64) -> Option<Time> {
    const LOOKS: i64 = 512;
    const SECOND: Duration = Duration::from_secs(1);
    let (mut from, mut until) = (Time::ZERO, plan.end());
    loop {
        let step = (Time::ZERO + (until - from) / LOOKS).ceil_to(SECOND).elapsed().max(SECOND);
        let mut nobody = ();
        let mut simulation = Simulation::new(plan, Pace::default(), &mut nobody);
        let looks = std::iter::successors(Some(from), |&time| Some(time + step)).take_while(|&time| time < until);
        let held = looks.filter(|&time| {
            simulation.run_until(time);
            expectation.comparison.holds(measure.read(&simulation.totals()), bound)
        });
        let Some(last) = held.last() else {
            return expectation.comparison.is_exceeded(measure.read(&simulation.totals()), bound).then_some(from);
        };
        (from, until) = (last, until.min(last + step));
        if step == SECOND {
            return Some(until);
        }
    }
}
