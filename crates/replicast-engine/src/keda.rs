//! Runs KEDA beside the HPA that it generated, and lets its polls sleep while they would only repeat themselves.

use replicast_hpa::{Observation, Reading};
use replicast_keda::{Operator, Outcome, Scale};
use replicast_model::{Autoscaler, Duration, MetricSource, MetricsApi, Milli, Ticks, Time, WorkloadId};

use crate::KedaPoll;
use crate::autoscaling::Hpa;
use crate::metrics::Meter;
use crate::simulation::Simulation;
use crate::workload::Running;
use crate::world::World;

pub(crate) struct Keda<'a> {
    operator: Operator,
    /// For each trigger; a cron trigger has none.
    meters: Vec<Option<Meter<'a>>>,
    sources: Vec<Option<f64>>,
    ticks: Ticks,
    /// The last tick that ran, unless the ticks since would not have repeated it.
    last_poll: Option<Time>,
    pub(crate) next_poll: Time,
    /// Whether the HPA's latest requests left the operator as it was.
    served_alike: bool,
    /// The count that the workload had before KEDA took it over.
    original_replicas: u32,
}

impl<'a> Keda<'a> {
    /// Starts the scale loop, whose first poll comes at once (`startScaleLoop`).
    fn start(operator: Operator, original_replicas: u32, workload: &Running<'a>, now: Time) -> Box<Self> {
        let triggers = operator.object().triggers.iter();
        let meters = triggers.map(|each| (!each.is_cron()).then(|| Meter::named(&each.name, workload)));
        Box::new(Self {
            meters: meters.collect(),
            sources: Vec::new(),
            ticks: Ticks { first: now, period: operator.object().polling_interval },
            operator,
            last_poll: None,
            next_poll: now,
            served_alike: false,
            original_replicas,
        })
    }

    /// Whether the object is paused, so that there is no HPA.
    pub(crate) fn is_paused(&self) -> bool {
        self.operator.object().paused
    }

    /// Something that it reads has changed, so it must poll at its first tick from `time` on.
    pub(crate) fn wake(&mut self, time: Time) {
        self.next_poll = self.next_poll.min(self.ticks.at_or_after(time));
    }

    /// Stands in for the polls before `now` that it slept through.
    fn catch_up(&mut self, now: Time) {
        let latest = self.ticks.at_or_after(now) - self.ticks.period;
        if self.last_poll.take().is_some_and(|last| last < latest) {
            self.operator.repeat_until(latest);
        }
    }

    fn read_sources(&mut self, workload: &Running<'a>, world: &World<'a>) -> Scale {
        let triggers = &self.operator.object().triggers;
        self.sources.clear();
        self.sources.extend(self.meters.iter().zip(triggers).map(|(meter, trigger)| {
            let meter = meter.as_ref().filter(|_| !is_lost(&trigger.name, workload.id, world))?;
            meter.value(&workload.traffic.history, meter.timing.span(world.now, world.now)).map(Milli::to_f64)
        }));
        Scale { replicas: workload.replicas, ready: workload.counts().ready }
    }

    /// Runs one poll, and says whether it changed anything that the HPA reads.
    fn poll(&mut self, workload: &mut Running<'a>, world: &mut World<'a>) -> bool {
        let now = world.now;
        self.catch_up(now);
        if workload.spec.is_none() {
            self.next_poll = Time::NEVER;
            return false;
        }
        workload.catch_up(world);
        let (scale, revision) = (self.read_sources(workload, world), self.operator.revision());
        let poll = self.operator.poll(now, scale, &self.sources);
        let (replicas, recorded) = (poll.replicas, poll.reasons().map(|reason| world.events.add(reason, 1)).count());
        world.observer.poll(workload.id, &self.latest());
        if replicas != scale.replicas {
            workload.rescale(replicas, world);
        }
        let changed = replicas != scale.replicas || revision != self.operator.revision();
        if self.is_paused() {
            // The loop has stopped, so a count that someone else writes stays.
            (self.ticks.first, self.next_poll) = (Time::NEVER, Time::NEVER);
            return changed;
        }
        let repeats_until = self.sources_change(workload, world).filter(|_| !changed && recorded == 0);
        let deadline = repeats_until.map_or(now, |change| change.min(self.operator.next_deadline()));
        (self.last_poll, self.next_poll) = (Some(now), self.ticks.at_or_after(deadline.max(now + Duration::INSTANT)));
        changed
    }

    /// When a trigger's source next changes if the pods do not; `None` if it may at any moment.
    fn sources_change(&self, workload: &Running<'a>, world: &World<'a>) -> Option<Time> {
        let flow = workload.traffic.flow();
        let start = (!world.pace.every_tick).then_some(Time::NEVER)?;
        self.meters.iter().flatten().try_fold(start, |earliest, Meter { timing, .. }| {
            Some(earliest.min(timing.next_change(flow, world.now, world)?))
        })
    }

    /// When the HPA could next get other answers than its latest; `None` if at any moment.
    pub(crate) fn answers_change(&self, workload: &Running<'a>, world: &World<'a>) -> Option<Time> {
        let change = self.sources_change(workload, world).filter(|_| self.served_alike)?;
        Some(change.min(self.operator.next_change()))
    }

    /// Fills in the External metrics of the HPA's observation.
    pub(crate) fn serve(
        &mut self,
        autoscaler: &Autoscaler,
        observation: &mut Observation,
        workload: &Running<'a>,
        world: &World<'a>,
    ) {
        // A request counts toward the fallback, so none is made where the HPA would not get as far as its metrics.
        let spec = &autoscaler.spec;
        let asks = (spec.min_replicas..=spec.max_replicas).contains(&observation.spec_replicas)
            && !world.unusable_apis.contains(&MetricsApi::External);
        let (scale, revision) = (self.read_sources(workload, world), self.operator.revision());
        let readings = spec.metrics.iter().zip(&mut observation.readings);
        let external = readings.filter(|(metric, _)| matches!(metric.source, MetricSource::External(_)));
        for (trigger, (_, reading)) in external.enumerate() {
            let answer = asks.then(|| self.operator.serve(world.now, trigger, scale, &self.sources));
            *reading = answer.and_then(|answer| answer.value()).map_or(Reading::Unavailable, Reading::Value);
        }
        self.served_alike = revision == self.operator.revision();
        if !self.served_alike {
            self.wake(world.now + Duration::INSTANT);
        }
    }

    /// The count at the start where that is not the HPA's to say: the object is paused, or the workload is asleep.
    fn resting_count(&mut self, workload: &mut Running<'a>, world: &mut World<'a>) -> Option<u32> {
        workload.catch_up(world);
        let scale = self.read_sources(workload, world);
        let replicas = if self.is_paused() { scale.replicas } else { self.operator.object().min_replicas.max(1) };
        let mut trial = self.operator.clone();
        let poll = trial.poll(Time::ZERO, Scale { replicas, ..scale }, &self.sources);
        matches!(poll.outcome, Outcome::Paused | Outcome::Deactivated).then_some(poll.replicas)
    }

    fn latest(&self) -> KedaPoll<'_> {
        KedaPoll { object: self.operator.object(), poll: self.operator.latest() }
    }
}

/// Whether an outage hides a trigger's source.
fn is_lost(trigger: &str, target: WorkloadId, world: &World<'_>) -> bool {
    world.outages.iter().any(|outage| {
        outage.count.is_none()
            && outage.workload.is_none_or(|id| id == target)
            && outage.metric.as_ref().is_none_or(|name| name == trigger)
    })
}

impl<'a> Hpa<'a> {
    /// Runs KEDA's poll if it is due.
    pub(crate) fn poll_keda(&mut self, workload: &mut Running<'a>, world: &mut World<'a>) {
        if self.keda.as_mut().is_some_and(|keda| keda.next_poll <= world.now && keda.poll(workload, world)) {
            self.wake_sync(world.now);
        }
    }
}

impl<'a> Simulation<'a> {
    /// KEDA's part in writing what scales a workload: gives what is to run beside the HPA from now on.
    pub(crate) fn apply_scaled_object(
        &mut self,
        id: WorkloadId,
        autoscaler: Option<&Autoscaler>,
    ) -> Option<Box<Keda<'a>>> {
        let (slot, workload, now) = (&mut self.hpas[id.index()], &self.workloads[id.index()], self.world.now);
        let old = slot.as_mut().and_then(|hpa| hpa.keda.take());
        match (old, autoscaler.and_then(|autoscaler| autoscaler.scaled_object.as_ref())) {
            (None, None) => None,
            (Some(old), Some(object)) if old.operator.object() == object => Some(old),
            (Some(mut old), Some(object)) => {
                // Pausing deletes the HPA, and its history with it.
                slot.take_if(|_| old.is_paused() || object.paused);
                old.catch_up(now);
                old.operator.set_object(object.clone());
                Some(Keda::start(old.operator, old.original_replicas, workload, now))
            }
            (None, Some(object)) => {
                *slot = None;
                let operator = Operator::new(object.clone(), self.world.plan.start.unwrap_or_default(), now);
                Some(Keda::start(operator, workload.replicas, workload, now))
            }
            (Some(old), None) => {
                *slot = None;
                // `finalizeScaledObject`.
                if old.operator.object().restores_replicas {
                    self.with(id, |workload, world| workload.overwrite(old.original_replicas, false, world));
                }
                None
            }
        }
    }

    /// The count that KEDA would hold at the start, if it does not leave that to the HPA.
    pub(crate) fn keda_resting_count(&mut self, id: WorkloadId) -> Option<u32> {
        let workload = Some(&mut self.workloads[id.index()]).filter(|workload| workload.spec.is_some())?;
        self.hpas[id.index()].as_mut()?.keda.as_mut()?.resting_count(workload, &mut self.world)
    }

    /// The latest poll of a workload's ScaledObject that ran. Later ones, which it slept through, would have repeated it.
    pub fn latest_poll(&self, workload: WorkloadId) -> Option<KedaPoll<'_>> {
        let keda = self.hpas[workload.index()].as_ref()?.keda.as_ref()?;
        (keda.last_poll.is_some() || keda.is_paused()).then(|| keda.latest())
    }
}
