//! A run stopped at one moment, with the state of every controller.

use std::sync::Arc;

use replicast_cluster::{Cluster, ClusterEvent, ClusterStatus, ScaleUp};
use replicast_engine::{Counts, Flow, HpaSync, KedaPoll, Observer, Refusal, Simulation, WorkloadEvent};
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
    /// What is under way, or wrong, with its pods.
    pub troubles: Troubles,
    /// The other workloads whose pods its HPA selects, with how many each has.
    pub also_selected: Vec<(WorkloadId, u32)>,
    poll: Option<(Arc<ScaledObject>, Poll)>,
}

/// Why a workload's pods are not simply its replicas, all Ready.
#[derive(Clone, Debug, Default)]
pub struct Troubles {
    /// The start of a rollout that is not over.
    pub rollout: Option<Time>,
    /// The latest attempt to make a pod, if admission refused it and the pod is still wanted.
    pub refusal: Option<(Time, Refusal)>,
    /// The pods that fail their readiness probes.
    pub unhealthy: u32,
    /// The latest kill at a memory limit, and the container.
    pub oom_kill: Option<(Time, String)>,
    /// For each pod that is not Ready again after such a kill, when it starts, or started, anew.
    pub restarts: Vec<Time>,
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
        let troubles = vec![Default::default(); plan.workloads.len()];
        let mut latest = Latest { scale_ups: vec![None; plan.cluster.node_groups.len()], without_sync, troubles };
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
            let troubles = Troubles { restarts: simulation.restarts(id).collect(), ..Troubles::default() };
            let others = simulation.also_selected(id).iter().map(|other| (*other, simulation.counts(*other).pods));
            let also_selected = others.filter(|(_, pods)| *pods > 0).collect();
            let (counts, flow) = (simulation.counts(id), simulation.flow(id));
            WorkloadMoment { id, counts, flow, autoscaled, sync, troubles, also_selected, poll }
        });
        let (mut workloads, mut cluster) = (workloads.collect::<Vec<_>>(), simulation.cluster().status(time));
        cluster.pending.retain(|pending| only.is_none_or(|only| only == pending.workload));
        drop(simulation);
        for workload in &mut workloads {
            let (seen, _) = std::mem::take(&mut latest.troubles[workload.id.index()]);
            workload.troubles = Troubles { restarts: std::mem::take(&mut workload.troubles.restarts), ..seen };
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
    /// For each workload, its troubles and its number of pods.
    troubles: Vec<(Troubles, u32)>,
}

impl Observer for Latest {
    fn sync(&mut self, workload: WorkloadId, _: &HpaSync<'_>) {
        self.without_sync[workload.index()] = Unsynced::Deleted;
    }

    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {
        let (troubles, pods) = &mut self.troubles[workload.index()];
        let made = std::mem::replace(pods, counts.pods) < counts.pods;
        let complete = counts.pods >= counts.replicas && troubles.rollout.is_none();
        troubles.refusal.take_if(|(refused, _)| complete || (made && *refused < now));
    }

    fn workload_event(&mut self, now: Time, workload: WorkloadId, event: &WorkloadEvent) {
        let (troubles, _) = &mut self.troubles[workload.index()];
        match event {
            WorkloadEvent::FailedGetScale => self.without_sync[workload.index()] = Unsynced::NoTarget,
            WorkloadEvent::RolloutStarted { .. } => troubles.rollout = Some(now),
            WorkloadEvent::RolloutFinished | WorkloadEvent::Deleted => {
                troubles.rollout = None;
                troubles.refusal.take_if(|(refused, _)| *refused < now);
            }
            WorkloadEvent::FailedCreate(why) => troubles.refusal = Some((now, why.clone())),
            WorkloadEvent::Unhealthy(pods) => troubles.unhealthy += pods,
            WorkloadEvent::UnhealthyEnded => troubles.unhealthy = troubles.unhealthy.saturating_sub(1),
            WorkloadEvent::OomKilled { container, .. } => troubles.oom_kill = Some((now, container.clone())),
            _ => {}
        }
    }

    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        if let ClusterEvent::TriggeredScaleUp(scale_up) = event {
            self.scale_ups[scale_up.chosen.index()] = Some((now, ScaleUp::clone(scale_up)));
        }
    }
}
