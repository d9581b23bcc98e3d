//! A usage, ready to be read: of one container's CPU or memory, or of one metric.

use replicast_model::{CPU, MEMORY, PodTemplate, Signal, Stream, Time, Usage, WorkloadModel};

use super::Segment;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gauge<'a> {
    pub(crate) base: f64,
    /// Start-up use, on top of the base.
    pub(crate) warmup: f64,
    /// The container's limit, or infinity.
    pub(crate) limit: f64,
    per_load: f64,
    pub(crate) per_backlog: f64,
    per_in_flight: f64,
    total: Option<(&'a Signal, Stream)>,
    /// CPU follows the work that is done and is throttled at the limit. All else follows the work that is offered.
    cpu: bool,
    follows_only_load: bool,
}

impl<'a> Gauge<'a> {
    fn new(usage: &'a Usage, noise: impl FnOnce() -> Stream) -> Self {
        Self {
            base: usage.base,
            warmup: 0.0,
            limit: f64::INFINITY,
            per_load: usage.per_load,
            per_backlog: usage.per_backlog,
            per_in_flight: usage.per_in_flight,
            total: usage.total.as_ref().map(|signal| (signal, noise())),
            cpu: false,
            follows_only_load: usage.per_backlog == 0.0 && usage.per_in_flight == 0.0 && usage.total.is_none(),
        }
    }

    /// The part that the Ready pods share, with the segment's backlog at `time`.
    #[inline(always)]
    pub(crate) fn shared(&self, segment: &Segment, time: Time) -> f64 {
        let by_load = self.per_load * if self.cpu { segment.flow.served } else { segment.flow.load };
        if self.follows_only_load { by_load } else { by_load + self.beyond_load(segment, time) }
    }

    #[inline(never)]
    fn beyond_load(&self, Segment { flow, factor, .. }: &Segment, time: Time) -> f64 {
        let total = self.total.map_or(0.0, |(signal, noise)| signal.at(flow.from, noise, &mut 0).value * factor);
        self.per_backlog * flow.backlog_at(time.max(flow.from)) + self.per_in_flight * flow.in_flight + total
    }

    /// What it would take on top of [`shared`](Self::shared) to serve all the load.
    #[inline]
    pub(crate) fn unmet(&self, segment: &Segment) -> f64 {
        self.per_load * (segment.flow.load - segment.flow.served)
    }

    /// What one Running pod uses, given its share of the shared part.
    #[inline]
    pub(crate) fn of_pod(&self, share: f64, warm: bool) -> f64 {
        let wanted = self.base + if warm { self.warmup } else { 0.0 } + share;
        if self.cpu && wanted > self.limit { self.limit } else { wanted }
    }
}

/// Makes the gauges of one workload.
#[derive(Clone, Copy)]
pub(crate) struct Gauges<'a> {
    pub(crate) model: &'a WorkloadModel,
    pub(crate) noise: Stream,
}

impl<'a> Gauges<'a> {
    /// The gauge of each container that uses a resource, with the container's name.
    pub(crate) fn of_containers<'r>(
        &self,
        template: &'a PodTemplate,
        resource: &'r str,
    ) -> impl Iterator<Item = (&'a str, Gauge<'a>)> + use<'a, 'r> {
        let Self { model, noise } = *self;
        template.containers.iter().enumerate().filter_map(move |(index, container)| {
            let (usages, cpu) = (model.usage_of(index, &container.name)?, resource == CPU);
            let usage = if cpu { &usages.cpu } else { (resource == MEMORY).then_some(&usages.memory)? };
            let warmup = model.lifecycle.warmup.as_ref().filter(|_| cpu && index == 0).map_or(0.0, |warmup| warmup.cpu);
            let limit = container.limits.get(resource).map(|limit| limit.to_f64()).filter(|limit| *limit > 0.0);
            let gauge = Gauge::new(usage, || noise.named(resource).named(&container.name));
            let gauge = Gauge { warmup, limit: limit.unwrap_or(f64::INFINITY), cpu, ..gauge };
            (warmup > 0.0 || *usage != Usage::default()).then_some((container.name.as_str(), gauge))
        })
    }

    /// The gauge of a Pods, Object or External metric.
    pub(crate) fn of_metric(&self, name: &str, usage: &'a Usage) -> Gauge<'a> {
        Gauge::new(usage, || self.noise.named("metric").named(name))
    }

    /// The load that one pod can serve: as stated, or else until one of its containers reaches its CPU limit.
    pub(crate) fn capacity(&self, cpu: &[Gauge<'a>]) -> f64 {
        if let Some(jobs) = &self.model.jobs {
            return f64::from(jobs.concurrency) / jobs.duration.typical().secs_f64().max(0.001);
        }
        let allowed =
            cpu.iter().filter(|cpu| cpu.per_load > 0.0).map(|cpu| (cpu.limit - cpu.base).max(0.0) / cpu.per_load);
        self.model.capacity.unwrap_or_else(|| allowed.fold(f64::INFINITY, f64::min))
    }
}
