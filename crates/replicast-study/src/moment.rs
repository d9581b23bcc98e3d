//! A run stopped at one moment, with the state of every controller.

use std::sync::Arc;

use replicast_cluster::{Cluster, ClusterEvent, ClusterStatus, ScaleUp};
use replicast_engine::{Counts, Flow, HpaSync, KedaPoll, Observer, Simulation, WorkloadEvent};
use replicast_hpa::{Controller, Observation, Reading};
use replicast_keda::Poll;
use replicast_model::{Duration, Pace, Plan, ScaledObject, Time, WorkloadId};

/// The state of a run once everything at `time` has happened.
#[derive(Clone, Debug)]
pub struct Moment {
    /// The moment.
    pub time: Time,
    /// The workloads that were asked for.
    pub workloads: Vec<WorkloadMoment>,
    /// The nodes, and the pods that have none.
    pub cluster: ClusterStatus,
    /// For each node group, the last time that it was chosen to grow.
    pub scale_ups: Vec<Option<(Time, ScaleUp)>>,
}

/// One workload at that moment.
#[derive(Clone, Debug)]
pub struct WorkloadMoment {
    /// Which.
    pub id: WorkloadId,
    /// Its pods.
    pub counts: Counts,
    /// Its load.
    pub flow: Flow,
    /// Whether it has an autoscaler.
    pub autoscaled: bool,
    /// Its HPA's controller after the latest sync, and what that read.
    pub sync: Result<(Controller, Observation), Unsynced>,
    poll: Option<(Arc<ScaledObject>, Poll)>,
}

/// Why no sync of an HPA accounts for a workload's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsynced {
    /// The first is yet to come.
    NotYet,
    /// The HPA was applied again after the latest.
    Edited,
    /// The workload does not exist.
    NoTarget,
    /// The HPA was deleted.
    Deleted,
}

impl WorkloadMoment {
    /// KEDA's latest poll, if a ScaledObject scales it.
    pub fn poll(&self) -> Option<KedaPoll<'_>> {
        self.poll.as_ref().map(|(object, poll)| KedaPoll { object, poll })
    }
}

impl Moment {
    /// Runs a plan up to `time`, and looks at one workload or at all.
    pub fn of(plan: &Plan, time: Time, only: Option<WorkloadId>) -> Self {
        let without_sync = vec![Unsynced::NotYet; plan.workloads.len()];
        let mut latest = Latest { scale_ups: vec![None; plan.cluster.node_groups.len()], without_sync };
        let mut simulation = Simulation::new(plan, Pace::default(), &mut latest);
        simulation.run_until(time);
        let last = time.min(plan.end() - Duration::INSTANT);
        let chosen = plan.each_workload().filter(|(id, _)| only.is_none_or(|only| only == *id));
        let workloads = chosen.map(|(id, workload)| {
            let sync = simulation.latest_sync(id).ok_or(Unsynced::NotYet).and_then(|sync| awake(sync, last));
            let poll = simulation.latest_poll(id).map(|KedaPoll { object, poll }| {
                let time = latest_tick(poll.time, object.polling_interval, last);
                (object.clone(), Poll { time, ..poll.clone() })
            });
            let autoscaled = !matches!(sync, Err(Unsynced::NotYet)) || poll.is_some() || workload.autoscaler.is_some();
            WorkloadMoment { id, counts: simulation.counts(id), flow: simulation.flow(id), autoscaled, sync, poll }
        });
        let (mut workloads, mut cluster) = (workloads.collect::<Vec<_>>(), simulation.cluster().status(time));
        cluster.pending.retain(|pending| only.is_none_or(|only| only == pending.workload));
        drop(simulation);
        for workload in &mut workloads {
            match (&workload.sync, latest.without_sync[workload.id.index()]) {
                (_, why @ Unsynced::NoTarget) | (Err(Unsynced::NotYet), why) => workload.sync = Err(why),
                _ => {}
            }
        }
        Self { time, workloads, cluster, scale_ups: latest.scale_ups }
    }
}

/// The controller as if it had run the syncs up to `now` that it slept through.
fn awake(sync: HpaSync<'_>, now: Time) -> Result<(Controller, Observation), Unsynced> {
    // A new spec comes with empty readings, which the latest decision was not made from.
    let (counts, readings) = (&sync.decision.metrics, &sync.observation.readings);
    let is_stale = |(count, reading): (&Result<_, _>, &Reading)| count.is_ok() && *reading == Reading::Unavailable;
    if (!counts.is_empty() && counts.len() != readings.len()) || counts.iter().zip(readings).any(is_stale) {
        return Err(Unsynced::Edited);
    }
    let mut controller = sync.controller.clone();
    controller.repeat_until(latest_tick(sync.decision.time, controller.flags().sync_period, now));
    Ok((controller, sync.observation.clone()))
}

/// The last tick up to `now` of a loop that ran at `ran`.
fn latest_tick(ran: Time, period: Duration, now: Time) -> Time {
    ran + period * ((now - ran).millis() / period.millis())
}

/// What the state of a run does not keep.
struct Latest {
    scale_ups: Vec<Option<(Time, ScaleUp)>>,
    /// For each workload, the reason if it turns out to have no sync.
    without_sync: Vec<Unsynced>,
}

impl Observer for Latest {
    fn sync(&mut self, workload: WorkloadId, _: &HpaSync<'_>) {
        self.without_sync[workload.index()] = Unsynced::Deleted;
    }

    fn workload_event(&mut self, _: Time, workload: WorkloadId, event: &WorkloadEvent) {
        if *event == WorkloadEvent::FailedGetScale {
            self.without_sync[workload.index()] = Unsynced::NoTarget;
        }
    }

    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        if let ClusterEvent::TriggeredScaleUp(scale_up) = event {
            self.scale_ups[scale_up.chosen.index()] = Some((now, ScaleUp::clone(scale_up)));
        }
    }
}
