//! A run stopped at one moment, with the state of every controller.

use std::sync::Arc;

use replicast_cluster::{Cluster, ClusterEvent, ClusterStatus, ScaleUp};
use replicast_engine::{Counts, Flow, HpaSync, KedaPoll, Observer, Simulation};
use replicast_hpa::{Controller, Observation};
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
    pub sync: Option<(Controller, Observation)>,
    poll: Option<(Arc<ScaledObject>, Poll)>,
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
        let mut choices = Choices(vec![None; plan.cluster.node_groups.len()]);
        let mut simulation = Simulation::new(plan, Pace::default(), &mut choices);
        simulation.run_until(time);
        let last = time.min(plan.end() - Duration::INSTANT);
        let chosen = plan.each_workload().filter(|(id, _)| only.is_none_or(|only| only == *id));
        let workloads = chosen.map(|(id, workload)| {
            let sync = simulation.latest_sync(id).map(|sync| awake(sync, last));
            let poll = simulation.latest_poll(id).map(|KedaPoll { object, poll }| {
                let time = latest_tick(poll.time, object.polling_interval, last);
                (object.clone(), Poll { time, ..poll.clone() })
            });
            let autoscaled = sync.is_some() || poll.is_some() || workload.autoscaler.is_some();
            WorkloadMoment { id, counts: simulation.counts(id), flow: simulation.flow(id), autoscaled, sync, poll }
        });
        let (workloads, mut cluster) = (workloads.collect(), simulation.cluster().status(time));
        cluster.pending.retain(|pending| only.is_none_or(|only| only == pending.workload));
        drop(simulation);
        Self { time, workloads, cluster, scale_ups: choices.0 }
    }
}

/// The controller as if it had run the syncs up to `now` that it slept through.
fn awake(sync: HpaSync<'_>, now: Time) -> (Controller, Observation) {
    let mut controller = sync.controller.clone();
    controller.repeat_until(latest_tick(sync.decision.time, controller.flags().sync_period, now));
    (controller, sync.observation.clone())
}

/// The last tick up to `now` of a loop that ran at `ran`.
fn latest_tick(ran: Time, period: Duration, now: Time) -> Time {
    ran + period * ((now - ran).millis() / period.millis())
}

struct Choices(Vec<Option<(Time, ScaleUp)>>);

impl Observer for Choices {
    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        if let ClusterEvent::TriggeredScaleUp(scale_up) = event {
            self.0[scale_up.chosen.index()] = Some((now, ScaleUp::clone(scale_up)));
        }
    }
}
