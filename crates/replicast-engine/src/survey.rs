//! Keeps an HPA's observation up to date. Pods are grouped anew only when they have changed.

use replicast_hpa::{Observation, PodGroup, Reading, Standing};
use replicast_model::{Autoscaler, MetricSource, MetricSpec, Time, WorkloadId, WorkloadKind};

use crate::metrics::Meter;
use crate::pod::Stage;
use crate::workload::Running;
use crate::world::World;

/// One metric's meter for one revision, or for the workload as a whole.
struct Probe<'a> {
    metric: usize,
    workload: WorkloadId,
    revision: Option<usize>,
    meter: Meter<'a>,
    /// The index in the reading of the revision's settled pods, if it has any.
    settled: Option<usize>,
}

pub(crate) struct Survey<'a> {
    pub(crate) observation: Observation,
    target: WorkloadId,
    /// The workloads whose pods the HPA selects, each with the edition of its revisions that the probes are for.
    selected: Vec<(WorkloadId, Option<u32>)>,
    probes: Vec<Probe<'a>>,
    /// Whether more than the settled pods' samples and the metrics' values can differ at the next sync.
    regroup: bool,
    /// Whether the pods can look different at the next sync with no change being announced.
    restless: bool,
    /// The latest scrape that was read.
    scrape: Time,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(target: WorkloadId, autoscaler: &Autoscaler) -> Self {
        let readings = vec![Reading::Unavailable; autoscaler.spec.metrics.len()];
        Self {
            observation: Observation { ambiguous: !autoscaler.rivals.is_empty(), readings, ..Observation::default() },
            target,
            selected: std::iter::once(&target).chain(&autoscaler.also_selects).map(|id| (*id, None)).collect(),
            probes: Vec::new(),
            regroup: true,
            restless: false,
            scrape: Time::ZERO,
        }
    }

    /// The pods, the scale or the outages have changed.
    #[inline]
    pub(crate) fn expire(&mut self) {
        self.regroup = true;
    }

    #[inline(always)]
    pub(crate) fn update(&mut self, autoscaler: &Autoscaler, workloads: &mut [Running<'a>], world: &mut World<'a>) {
        let (now, resolution) = (world.now, world.plan.resolution);
        self.scrape = match self.scrape + resolution {
            next if next > now => self.scrape,
            next if next + resolution > now => next,
            _ => now.floor_to(resolution),
        };
        let target = &workloads[self.target.index()];
        if self.regroup || target.stale.hpa || target.stale.traffic {
            return self.regroup(&autoscaler.spec.metrics, workloads, world);
        }
        self.resample(workloads, world);
        // Last, since the processor can do it while the samples' arithmetic is under way.
        workloads[self.target.index()].traffic.advance(now, world.observer);
    }

    #[inline(always)]
    fn resample(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) {
        for Probe { metric, workload, revision, meter, settled } in &self.probes {
            let (traffic, span) = (&mut workloads[workload.index()].traffic, meter.timing.span(world.now, self.scrape));
            traffic.advance(span.last_moment(), world.observer);
            let history = &traffic.history;
            match (&mut self.observation.readings[*metric], settled) {
                (Reading::Pods(groups), Some(index)) => groups[*index].sample = meter.settled_sample(history, span),
                (reading, _) if revision.is_none() => {
                    *reading = meter.value(history, span).map_or(Reading::Unavailable, Reading::Value)
                }
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn regroup(&mut self, metrics: &[MetricSpec], workloads: &mut [Running<'a>], world: &mut World<'a>) {
        if self.count_pods(workloads, world) {
            self.probes = self.probes(metrics, workloads, world);
        }
        for (reading, metric) in self.observation.readings.iter_mut().zip(metrics) {
            match reading {
                Reading::Pods(groups) => groups.clear(),
                _ if is_of_pods(metric) => *reading = Reading::Pods(Vec::new()),
                _ => {}
            }
        }
        for probe in &mut self.probes {
            if let (Reading::Pods(groups), Some(index)) = (&mut self.observation.readings[probe.metric], probe.revision)
            {
                let (workload, span) =
                    (&workloads[probe.workload.index()], probe.meter.timing.span(world.now, self.scrape));
                let revision = &workload.revisions[index];
                probe.settled = (revision.count(Stage::Settled) > 0).then_some(groups.len());
                probe.meter.list(revision, &workload.traffic.history, &world.pods, span, world.now, groups);
            }
        }
        self.resample(workloads, world);
        let hides = !world.outages.is_empty() || !world.unusable_apis.is_empty();
        for (reading, metric) in self.observation.readings.iter_mut().zip(metrics).filter(|_| hides) {
            lose(reading, metric, self.target, world);
        }
        self.regroup = self.restless || hides;
    }

    /// Brings the selected workloads up to now and counts their pods. Says whether their revisions have changed.
    fn count_pods(&mut self, workloads: &mut [Running<'a>], world: &mut World<'a>) -> bool {
        let (observation, mut revised) = (&mut self.observation, false);
        (observation.listed_pods, observation.ready_pods, self.restless) = (0, 0, self.selected.len() > 1);
        for (id, edition) in &mut self.selected {
            let workload = &mut workloads[id.index()];
            workload.catch_up(world);
            if !world.pace.single_pods {
                workload.settle_pods(world.now, self.scrape, world.plan.resolution, &mut world.pods);
            }
            revised |= edition.replace(workload.edition) != Some(workload.edition);
            let (mut active, mut existing) = (0, 0);
            for revision in &workload.revisions {
                (active, existing) = (active + revision.active(), existing + revision.existing());
                observation.ready_pods += revision.ready;
                self.restless |= revision.count(Stage::Young) > 0;
            }
            observation.listed_pods += existing;
            if *id == self.target {
                let counted = if workload.planned.kind == WorkloadKind::StatefulSet { existing } else { active };
                (observation.spec_replicas, observation.status_replicas) = (workload.replicas as i32, counted as i32);
                workload.stale.hpa = false;
            }
        }
        revised
    }

    #[cold]
    fn probes(&self, metrics: &[MetricSpec], workloads: &[Running<'a>], world: &World<'a>) -> Vec<Probe<'a>> {
        let mut probes = Vec::new();
        for (index, metric) in metrics.iter().enumerate() {
            let mut add = |workload, revision, meter| {
                probes.push(Probe { metric: index, workload, revision, meter, settled: None })
            };
            if !is_of_pods(metric) {
                add(self.target, None, Meter::named(&metric.name, &workloads[self.target.index()]));
                continue;
            }
            for workload in self.selected.iter().map(|(id, _)| &workloads[id.index()]) {
                for (position, revision) in workload.revisions.iter().enumerate() {
                    add(workload.id, Some(position), Meter::new(metric, workload, revision, world.plan));
                }
            }
        }
        probes
    }

    /// When the observation next changes if the pods do not; `None` if it may at any moment.
    #[inline]
    pub(crate) fn next_change(&self, target: &Running<'a>, world: &World<'a>) -> Option<Time> {
        let start = (!self.restless && !world.pace.every_tick).then_some(Time::NEVER)?;
        let mut timings = self.probes.iter().map(|probe| probe.meter.timing);
        timings.try_fold(start, |earliest, timing| {
            Some(earliest.min(timing.next_change(target.traffic.flow(), self.scrape, world)?))
        })
    }
}

fn is_of_pods(metric: &MetricSpec) -> bool {
    !matches!(metric.source, MetricSource::Object { .. } | MetricSource::External(_))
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
                |group: &PodGroup| group.standing(world.now, metric.is_cpu(), &world.plan.hpa) == Standing::Ready;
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
