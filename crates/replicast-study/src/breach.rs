//! When an expectation first broke, and what the controllers were doing then.

use std::cmp::Reverse;
use std::sync::Arc;

use replicast_cluster::{GroupStatus, NodeStatus, PendingStatus};
use replicast_engine::{Counts, Flow, Simulation};
use replicast_hpa::Decision;
use replicast_model::{Action, Duration, GroupId, HpaSpec, Pace, Plan, Time, WorkloadId};

use crate::{Expectation, Measure, Series, Subject, Verdict, When};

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
    /// The moment.
    pub time: Time,
    /// Whether it broke then. If not, it had yet to be met when its time ran out.
    pub broke: bool,
    /// The workloads that it concerns.
    pub workloads: Vec<WorkloadState>,
    /// The node group that it concerns, with a few of its nodes.
    pub group: Option<(GroupStatus, Vec<NodeStatus>)>,
}

/// A workload at one moment.
#[derive(Clone, Debug)]
pub struct WorkloadState {
    /// The workload.
    pub id: WorkloadId,
    /// Its pods.
    pub counts: Counts,
    /// Its load and what its pods can serve.
    pub flow: Flow,
    /// Whether an HPA was to scale it from the start, and has not been deleted.
    pub is_autoscaled: bool,
    /// Its HPA's latest sync, if there has been one.
    pub sync: Option<RecordedSync>,
    /// If it is overloaded, the HPA's first other decision soon after: the latest may not have seen the load yet.
    pub response: Option<RecordedSync>,
    /// Its pods that have no node.
    pub pending: Vec<PendingStatus>,
}

impl Breach {
    /// Runs the plan again to look into a verdict that does not hold.
    pub fn of(plan: &Plan, expectation: &Expectation, verdict: &Verdict) -> Self {
        let (moment, missed_deadline) = match expectation.subject {
            Subject::Total(measure) => (last_crossing(plan, measure, expectation, verdict.bound), false),
            Subject::Series(_, when) => (verdict.at, matches!(when, When::By(_))),
            Subject::Findings(_) => (verdict.at, false),
        };
        let time = moment.unwrap_or(plan.end());
        let mut nobody = ();
        let mut simulation = Simulation::new(plan, Pace::default(), &mut nobody);
        simulation.run_until(time);
        let status = simulation.cluster().status(time);
        let deleted =
            |id| plan.events.iter().any(|event| event.at <= time && event.action == Action::SetAutoscaler(id, None));
        let state = |id: WorkloadId| WorkloadState {
            id,
            counts: simulation.counts(id),
            flow: simulation.flow(id),
            is_autoscaled: plan.workloads[id.index()].autoscaler.is_some() && !deleted(id),
            sync: latest_sync(&simulation, id),
            response: None,
            pending: status.pending.iter().filter(|pending| pending.workload == id).cloned().collect(),
        };
        let mut workloads = match expectation.subject.workload() {
            Some(id) => vec![state(id)],
            None => witnesses(plan.each_workload().map(|(id, _)| state(id)).collect(), expectation.subject),
        };
        let group = group_of(expectation.subject).and_then(|id| {
            let nodes = status.nodes.iter().filter(|node| node.name.group == id).rev().take(WITNESSES);
            Some((status.groups.get(id.index())?.clone(), nodes.cloned().collect()))
        });
        await_responses(&mut simulation, plan, time, &mut workloads);
        Self { time, broke: moment.is_some() && !missed_deadline, workloads, group }
    }
}

fn latest_sync(simulation: &Simulation<'_>, workload: WorkloadId) -> Option<RecordedSync> {
    let sync = simulation.latest_sync(workload)?;
    Some(RecordedSync { spec: sync.controller.spec().clone(), decision: sync.decision.clone() })
}

/// Runs on for as long as it takes the load at `time` to fill a scrape and reach the HPA.
fn await_responses(simulation: &mut Simulation<'_>, plan: &Plan, time: Time, workloads: &mut [WorkloadState]) {
    let (period, gist) =
        (plan.hpa.sync_period, |sync: &RecordedSync| (sync.decision.replicas, sync.decision.binding()));
    let until = plan.end().min(time + plan.resolution * 2 + period * 2);
    for later in
        std::iter::successors(Some(time + period), |&time| Some(time + period)).take_while(|&time| time <= until)
    {
        simulation.run_until(later);
        for state in workloads.iter_mut().filter(|state| state.flow.overloaded() && state.response.is_none()) {
            state.response =
                latest_sync(simulation, state.id).filter(|sync| Some(gist(sync)) != state.sync.as_ref().map(gist));
        }
    }
}

fn group_of(subject: Subject) -> Option<GroupId> {
    match subject {
        Subject::Total(Measure::Group(id, _)) | Subject::Series(Series::Group(id, _), _) => Some(id),
        _ => None,
    }
}

/// The workloads most likely to be behind something that is not one workload's own.
fn witnesses(mut states: Vec<WorkloadState>, subject: Subject) -> Vec<WorkloadState> {
    let recorded_it = |state: &WorkloadState| {
        let mut events = state.sync.iter().flat_map(|sync| sync.decision.events(&sync.spec));
        events.any(|(reason, _)| subject == Subject::Total(Measure::Events(reason)))
    };
    let named = states.iter().any(recorded_it);
    states.retain(|state| if named { recorded_it(state) } else { state.sync.is_some() || state.counts.pending > 0 });
    states.sort_by_key(|state| Reverse((state.counts.pending, state.flow.overloaded(), state.counts.replicas)));
    states.truncate(WITNESSES);
    states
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
