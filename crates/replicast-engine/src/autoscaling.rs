//! Runs one HPA against the simulated workload, and lets it sleep while it would only repeat itself.

use replicast_hpa::{Controller, Observation, PodGroup, Reading, Standing};
use replicast_model::{Autoscaler, CPU, HpaFlags, MetricSource, MetricSpec, Ticks, Time, WorkloadId, WorkloadKind};

use crate::keda::Keda;
use crate::metrics::Meter;
use crate::pod::Stage;
use crate::workload::Running;
use crate::world::World;
use crate::{HpaSync, WorkloadEvent};

/// The meters for a workload whose pods the HPA selects.
struct View<'a> {
    workload: WorkloadId,
    /// The edition of the workload's revisions that they were made for.
    edition: Option<u32>,
    /// For each metric, one for each revision.
    meters: Vec<Vec<Meter<'a>>>,
}

pub(crate) struct Hpa<'a> {
    target: WorkloadId,
    autoscaler: &'a Autoscaler,
    controller: Controller,
    observation: Observation,
    /// The target's comes first.
    views: Vec<View<'a>>,
    ticks: Ticks,
    /// The last tick that ran.
    last_sync: Option<Time>,
    pub(crate) next_sync: Time,
    /// The latest scrape that was read.
    scrape: Time,
    /// What runs beside it, if KEDA generated it.
    pub(crate) keda: Option<Box<Keda<'a>>>,
}

impl<'a> Hpa<'a> {
    pub(crate) fn new(target: WorkloadId, autoscaler: &'a Autoscaler, world: &World<'a>) -> Self {
        let plan = world.plan;
        let ticks = Ticks { first: Time::ZERO + plan.offsets.hpa, period: plan.hpa.sync_period };
        let mut hpa = Self {
            target,
            autoscaler,
            controller: Controller::new(autoscaler.spec.clone(), plan.hpa),
            observation: Observation::default(),
            views: Vec::new(),
            ticks,
            last_sync: None,
            next_sync: ticks.at_or_after(world.now),
            scrape: Time::ZERO,
            keda: None,
        };
        hpa.edit(autoscaler);
        hpa
    }

    /// Takes a new spec, and keeps the history.
    pub(crate) fn edit(&mut self, autoscaler: &'a Autoscaler) {
        self.autoscaler = autoscaler;
        self.controller.set_spec(autoscaler.spec.clone());
        let selected = std::iter::once(&self.target).chain(&autoscaler.also_selects);
        self.views = selected.map(|&workload| View { workload, edition: None, meters: Vec::new() }).collect();
        self.observation.ambiguous = !autoscaler.rivals.is_empty();
        self.observation.readings = vec![Reading::Unavailable; autoscaler.spec.metrics.len()];
    }

    /// Something that it reads has changed, so it must run at its first tick from `time` on.
    #[inline]
    pub(crate) fn wake(&mut self, time: Time) {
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
        Some(HpaSync { controller: &self.controller, observation: &self.observation, decision })
    }

    #[inline]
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
        workload.stale.hpa = false;
        self.controller.sync(now, &self.observation);
        let Some(sync) = self.latest() else { return };
        world.observer.sync(self.target, &sync);
        if sync.decision.has_events() {
            for (reason, _) in sync.decision.events(&self.autoscaler.spec) {
                world.events.add(reason, 1);
            }
            if sync.decision.rescaled() {
                workload.rescale(sync.decision.replicas.unsigned_abs(), world);
            }
        } else if let Some(change) = self.next_change(workload, world) {
            self.next_sync = self.ticks.at_or_after(change.min(self.controller.next_deadline())).max(self.next_sync);
        }
    }

    /// When the observation next changes if the pods do not; `None` if it may at any moment.
    #[inline]
    fn next_change(&self, workload: &Running<'a>, world: &World<'a>) -> Option<Time> {
        let (flow, [view]) = (workload.traffic.flow(), &self.views[..]) else { return None };
        let mut meters = view.meters.iter().flatten();
        // The first flow also stands for the time before the start.
        let read_one_flow =
            |meter: &Meter<'_>| flow.from <= meter.timing.span(world.now, self.scrape).from.max(Time::ZERO);
        let steady = meters.clone().all(read_one_flow)
            && flow.backlog_slope == 0.0
            && workload.revisions.iter().all(|revision| revision.count(Stage::Young) == 0)
            && !world.pace.every_tick;
        let change = steady
            .then(|| meters.by_ref().map(|meter| meter.timing.shows(flow.until, world.plan.resolution)).min())??;
        self.keda.as_ref().map_or(Some(change), |keda| Some(keda.answers_change(workload, world)?.min(change)))
    }

    #[inline]
    fn observe(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) {
        let (now, plan, metrics) = (world.now, world.plan, &self.autoscaler.spec.metrics);
        self.scrape = match self.scrape + plan.resolution {
            next if next > now => self.scrape,
            next if next + plan.resolution > now => next,
            _ => now.floor_to(plan.resolution),
        };
        let observation = &mut self.observation;
        (observation.listed_pods, observation.ready_pods) = (0, 0);
        for view in &mut self.views {
            let workload = &mut workloads[view.workload.index()];
            workload.catch_up(world);
            if !world.pace.single_pods {
                workload.settle_pods(now, self.scrape, plan.resolution, &mut world.pods);
            }
            if view.edition.replace(workload.edition) != Some(workload.edition) {
                view.meters = meters(metrics, workload, world);
            }
            let (mut active, mut existing) = (0, 0);
            for revision in &workload.revisions {
                (active, existing) = (active + revision.active(), existing + revision.existing());
                observation.ready_pods += revision.ready;
            }
            observation.listed_pods += existing;
            if view.workload == self.target {
                let counted = if workload.planned.kind == WorkloadKind::StatefulSet { existing } else { active };
                (observation.spec_replicas, observation.status_replicas) = (workload.replicas as i32, counted as i32);
            }
        }
        for (index, (metric, reading)) in metrics.iter().zip(&mut observation.readings).enumerate() {
            if matches!(metric.source, MetricSource::Object { .. } | MetricSource::External(_)) {
                let (meter, history) =
                    (&self.views[0].meters[index][0], &workloads[self.target.index()].traffic.history);
                *reading = meter
                    .value(history, meter.timing.span(now, self.scrape))
                    .map_or(Reading::Unavailable, Reading::Value);
            } else {
                let groups = emptied(reading);
                for view in &self.views {
                    let workload = &workloads[view.workload.index()];
                    for (meter, revision) in view.meters[index].iter().zip(&workload.revisions) {
                        let span = meter.timing.span(now, self.scrape);
                        meter.read(revision, &workload.traffic.history, &world.pods, span, now, groups);
                    }
                }
            }
            if !world.outages.is_empty() || !world.unusable_apis.is_empty() {
                lose(reading, metric, self.target, world);
            }
        }
        if let Some(keda) = &mut self.keda {
            keda.serve(self.autoscaler, observation, &workloads[self.target.index()], world);
        }
    }

    /// The least count that the HPA would not raise at the first load; `None` if it cannot read any metric.
    pub(crate) fn resting_count(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) -> Option<u32> {
        let spec = &self.autoscaler.spec;
        let (min, max) = (spec.min_replicas.unsigned_abs(), spec.max_replicas.unsigned_abs());
        // With no tolerance it starts on target. Only if no count does is one taken that the tolerance would keep.
        let exact = HpaFlags { tolerance: 0.0, configurable_tolerance: false, ..world.plan.hpa };
        let mut count = Some(max);
        for flags in [exact, world.plan.hpa] {
            let mut controller = Controller::new(spec.clone(), flags);
            let mut holds = |pods: u32| self.would_hold(pods, &mut controller, workloads, world);
            if holds(min.max(1)).is_none() {
                count = None;
                break;
            }
            if let Some(least) = least_that_holds(min, max, |pods| holds(pods) == Some(true)) {
                count = Some(least);
                break;
            }
        }
        workloads[self.target.index()].revisions[0].imagine(0);
        workloads[self.target.index()].stale.traffic = true;
        count
    }

    fn would_hold(
        &mut self,
        pods: u32,
        controller: &mut Controller,
        workloads: &mut [Running<'a>],
        world: &mut World<'a>,
    ) -> Option<bool> {
        let workload = &mut workloads[self.target.index()];
        (workload.replicas, workload.stale.traffic) = (pods, true);
        workload.revisions[0].imagine(pods);
        self.observe(workloads, world);
        let counts = controller.sync(Time::ZERO, &self.observation).metrics.iter().flatten();
        counts.map(|count| count.replicas).max().map(|wanted| wanted <= pods as i32)
    }
}

/// Doubles and then halves, so that a generous maximum costs nothing.
fn least_that_holds(min: u32, max: u32, mut holds: impl FnMut(u32) -> bool) -> Option<u32> {
    let (mut low, mut high) = (min, min);
    while !holds(high) {
        (low, high) = (Some(high + 1).filter(|next| *next <= max)?, high.saturating_mul(2).clamp(high + 1, max));
    }
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}

#[cold]
fn meters<'a>(metrics: &[MetricSpec], workload: &Running<'a>, world: &World<'a>) -> Vec<Vec<Meter<'a>>> {
    let of_metric =
        |metric| workload.revisions.iter().map(move |revision| Meter::new(metric, workload, revision, world.plan));
    metrics.iter().map(|metric| of_metric(metric).collect()).collect()
}

/// The reading's list of pods, emptied but with its memory kept.
#[inline]
fn emptied(reading: &mut Reading) -> &mut Vec<PodGroup> {
    loop {
        match reading {
            Reading::Pods(groups) => {
                groups.clear();
                return groups;
            }
            _ => *reading = Reading::Pods(Vec::new()),
        }
    }
}

/// Takes from a reading what an outage hides.
#[cold]
fn lose(reading: &mut Reading, metric: &MetricSpec, target: WorkloadId, world: &World<'_>) {
    let mut hidden = if world.unusable_apis.contains(&metric.source.api()) { None } else { Some(0_u32) };
    for outage in &world.outages {
        if outage.workload.is_none_or(|id| id == target)
            && outage.metric.as_ref().is_none_or(|name| *name == metric.name)
        {
            hidden = hidden.zip(outage.count).map(|(some, more)| some.saturating_add(more));
        }
    }
    match (hidden, &mut *reading) {
        (None, _) => *reading = Reading::Unavailable,
        (Some(mut hidden @ 1..), Reading::Pods(groups)) => {
            // An order that does not depend on how the pods are grouped.
            let ready =
                |group: &PodGroup| group.standing(world.now, metric.name == CPU, &world.plan.hpa) == Standing::Ready;
            groups.sort_by_key(|group| (!ready(group), group.sample.map(|sample| sample.value), group.request));
            for index in 0..groups.len() {
                let lost = hidden.min(groups[index].count) * u32::from(groups[index].sample.is_some());
                (hidden, groups[index].count) = (hidden - lost, groups[index].count - lost);
                groups.push(PodGroup { count: lost, sample: None, ..groups[index] });
            }
            groups.retain(|group| group.count > 0);
        }
        _ => {}
    }
}
