//! Runs one HPA against the simulated workload, and lets it sleep while it would only repeat itself.

use replicast_hpa::{Controller, Observation};
use replicast_model::{Autoscaler, Ticks, Time, WorkloadId};

use crate::keda::Keda;
use crate::survey::Survey;
use crate::workload::Running;
use crate::world::World;
use crate::{HpaSync, WorkloadEvent};

pub(crate) struct Hpa<'a> {
    target: WorkloadId,
    pub(crate) autoscaler: &'a Autoscaler,
    controller: Controller,
    survey: Survey<'a>,
    ticks: Ticks,
    /// The last tick that ran.
    last_sync: Option<Time>,
    pub(crate) next_sync: Time,
    /// What runs beside it, if KEDA generated it.
    pub(crate) keda: Option<Box<Keda<'a>>>,
}

impl<'a> Hpa<'a> {
    pub(crate) fn new(target: WorkloadId, autoscaler: &'a Autoscaler, world: &World<'a>) -> Self {
        let plan = world.plan;
        let ticks = Ticks { first: Time::ZERO + plan.offsets.hpa, period: plan.hpa.sync_period };
        Self {
            target,
            autoscaler,
            controller: Controller::new(autoscaler.spec.clone(), plan.hpa),
            survey: Survey::new(target, autoscaler),
            ticks,
            last_sync: None,
            next_sync: ticks.at_or_after(world.now),
            keda: None,
        }
    }

    /// Takes a new spec, and keeps the history.
    pub(crate) fn edit(&mut self, autoscaler: &'a Autoscaler) {
        self.autoscaler = autoscaler;
        self.controller.set_spec(autoscaler.spec.clone());
        self.survey = Survey::new(self.target, autoscaler);
    }

    /// Something that it reads has changed, so it must run at its first tick from `time` on.
    #[inline]
    pub(crate) fn wake(&mut self, time: Time) {
        self.survey.expire();
        self.wake_sync(time);
        if let Some(keda) = &mut self.keda {
            keda.wake(time);
        }
    }

    /// When it, or KEDA beside it, next runs.
    #[inline]
    pub(crate) fn next_run(&self) -> Time {
        self.keda.as_ref().map_or(self.next_sync, |keda| keda.next_poll.min(self.next_sync))
    }

    #[inline]
    pub(crate) fn wake_sync(&mut self, time: Time) {
        if self.next_sync - self.ticks.period >= time {
            self.next_sync = self.ticks.at_or_after(time);
        }
    }

    /// The latest sync that ran.
    pub(crate) fn latest(&self) -> Option<HpaSync<'_>> {
        let decision = self.controller.decision()?;
        Some(HpaSync { controller: &self.controller, observation: &self.survey.observation, decision })
    }

    #[inline(never)]
    pub(crate) fn sync(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) {
        let (now, period) = (world.now, self.ticks.period);
        if self.keda.as_ref().is_some_and(|keda| keda.is_paused()) {
            self.next_sync = Time::NEVER;
            return;
        }
        if self.last_sync.replace(now).is_some_and(|last| last + period < now) {
            self.controller.repeat_until(now - period);
        }
        self.next_sync = now + period;
        if workloads[self.target.index()].spec.is_none() {
            return world.record(self.target, &WorkloadEvent::FailedGetScale);
        }
        self.observe(workloads, world);
        let workload = &mut workloads[self.target.index()];
        self.controller.sync(now, &self.survey.observation);
        let Some(sync) = self.latest() else { return };
        world.observer.sync(self.target, &sync);
        if sync.decision.has_events() {
            self.act(workload, world);
        } else if let Some(change) = self.next_change(workload, world) {
            self.next_sync = self.ticks.at_or_after(change.min(self.controller.next_deadline())).max(self.next_sync);
        }
    }

    /// Records the latest decision's events, and writes its count.
    #[inline(never)]
    fn act(&self, workload: &mut Running<'a>, world: &mut World<'a>) {
        let Some(decision) = self.controller.decision() else { return };
        for (reason, _) in decision.events(&self.autoscaler.spec) {
            world.events.add(reason, 1);
        }
        if decision.rescaled() {
            workload.rescale(decision.replicas.unsigned_abs(), world);
        }
    }

    /// When the observation next changes if the pods do not; `None` if it may at any moment.
    #[inline]
    fn next_change(&self, workload: &Running<'a>, world: &World<'a>) -> Option<Time> {
        let change = self.survey.next_change(workload, world)?;
        self.keda.as_ref().map_or(Some(change), |keda| Some(keda.answers_change(workload, world)?.min(change)))
    }

    #[inline(always)]
    pub(crate) fn observe(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) -> &Observation {
        self.survey.update(self.autoscaler, workloads, world);
        if let Some(keda) = &mut self.keda {
            keda.serve(self.autoscaler, &mut self.survey.observation, &workloads[self.target.index()], world);
        }
        &self.survey.observation
    }
}
