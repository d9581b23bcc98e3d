//! An entry under `workloads`, as the model of one workload.

use std::sync::Arc;

use replicast_model::{
    CPU, ContainerUsage, Duration, HpaSpec, Jobs, Lifecycle, MEMORY, MetricUsage, MetricsApi, PodTemplate, Signal,
    Usage, Warmup, WorkloadId, WorkloadModel,
};

use super::at::At;
use super::format::{Amount, JobsEntry, LifecycleEntry, SignalEntry, Span, UsageEntry, WorkloadEntry};
use super::notes::{Assumed, ObservedSeries};
use super::recipe::Units;
use super::relative::{self, Driver};
use super::roster::EVERY;
use super::signal::{Reader, doubt_cores, expect_cores};
use crate::{Error, limits};

/// Makes the model of one workload.
pub(super) struct Modeller<'a, 'r> {
    pub(super) id: WorkloadId,
    pub(super) name: &'a Arc<str>,
    pub(super) entry: &'a WorkloadEntry,
    pub(super) at: &'a At<'a>,
    /// Its first template and autoscaler.
    pub(super) template: &'a PodTemplate,
    pub(super) hpa: Option<&'a HpaSpec>,
    pub(super) former_hpa: Option<&'a HpaSpec>,
    pub(super) units: &'a mut Arc<Units>,
    pub(super) reader: &'a mut Reader<'r>,
}

fn amount(amount: &Option<Amount>) -> f64 {
    amount.as_ref().map_or(0.0, |amount| amount.0)
}

fn usages(model: &WorkloadModel) -> impl Iterator<Item = &Usage> {
    let resources = model.containers.values().chain([&model.main]).flat_map(|usage| [&usage.cpu, &usage.memory]);
    resources.chain(model.metrics.values().map(|metric| &metric.usage))
}

impl Modeller<'_, '_> {
    pub(super) fn model(mut self) -> Result<WorkloadModel, Error> {
        let (entry, at) = (self.entry, self.at);
        let load = entry.load.as_ref().map(|load| self.signal(load, &at.key("load"), Driver::Load)).transpose()?;
        let jobs = entry.jobs.as_ref().map(|jobs| self.jobs(jobs, &at.key("jobs"))).transpose()?;
        let initial = |count: &super::format::Count| at.key("initialReplicas").at_most(count.0, limits::PODS, "pods");
        let mut model = WorkloadModel {
            load,
            main: self.resources(&entry.cpu, &entry.memory, at)?,
            capacity: entry.capacity.as_ref().map(|capacity| capacity.0),
            queue: entry.queue.unwrap_or(jobs.is_some()),
            initial_backlog: amount(&entry.initial_backlog),
            jobs,
            initial_replicas: entry.initial_replicas.as_ref().map(initial).transpose()?,
            lifecycle: self.lifecycle(entry.lifecycle.as_ref().unwrap_or(&LifecycleEntry::default()))?,
            ..WorkloadModel::default()
        };
        for (name, container) in entry.containers.iter() {
            let mut usage = self.resources(&container.cpu, &container.memory, &at.key("containers").key(name))?;
            if self.template.containers.first().is_some_and(|default| default.name == name) {
                usage.cpu = if container.cpu.is_some() { usage.cpu } else { model.main.cpu.clone() };
                usage.memory = if container.memory.is_some() { usage.memory } else { model.main.memory.clone() };
            }
            model.containers.insert(name.to_owned(), usage);
        }
        let read = self.hpa.into_iter().flat_map(|hpa| &hpa.metrics);
        let unlisted =
            read.filter(|metric| metric.source.api() != MetricsApi::Resource).map(|metric| metric.name.as_str());
        let covered = unlisted.filter(|name| entry.metrics.get(name).is_none());
        let covered = covered.filter_map(|name| Some((EVERY, name, entry.metrics.get(EVERY)?)));
        let listed = entry.metrics.iter().filter(|(name, _)| *name != EVERY).map(|(name, metric)| (name, name, metric));
        for (key, name, metric) in listed.chain(covered) {
            let usage = self.usage(metric, name, &at.key("metrics").key(key))?;
            model.metrics.insert(
                name.to_owned(),
                MetricUsage { usage, delay: Span::or_zero(&metric.delay), window: Span::or_zero(&metric.window) },
            );
        }
        self.check(&model)?;
        self.cpu_total_as_load(&mut model);
        self.assume(&model);
        self.observe()?;
        Ok(model)
    }

    fn check(&mut self, model: &WorkloadModel) -> Result<(), Error> {
        let at = self.at;
        if model.capacity == Some(0.0) {
            return Err(at.key("capacity").error("`capacity` must be above 0"));
        }
        if !model.queue && (model.jobs.is_some() || model.initial_backlog > 0.0) {
            return Err(at.key("queue").error("`jobs` and `initialBacklog` need `queue: true`"));
        }
        let usages: Vec<&Usage> = usages(model).collect();
        let idle = [
            (
                "perLoad",
                "`load`",
                model.load.is_none() && model.initial_backlog == 0.0 && usages.iter().any(|usage| usage.per_load > 0.0),
            ),
            ("perBacklog", "`queue: true`", !model.queue && usages.iter().any(|usage| usage.per_backlog > 0.0)),
            ("perInFlight", "`jobs`", model.jobs.is_none() && usages.iter().any(|usage| usage.per_in_flight > 0.0)),
        ];
        for (key, missing, _) in idle.into_iter().filter(|(.., idle)| *idle) {
            self.reader.notes.warn(at.error(format!("`{key}` has no effect, since `{}` has no {missing}", self.name)));
        }
        for metric in self.hpa.into_iter().flat_map(|hpa| &hpa.metrics).filter(|metric| !metric.is_per_pod()) {
            if self.entry.metrics.get(&metric.name).is_some_and(|usage| amount(&usage.base) > 0.0) {
                let message = format!("`base` has no effect, since `{}` is not a metric of each pod", metric.name);
                let at = at.key("metrics").key(&metric.name).key("base");
                self.reader.notes.warn(at.error(message).help("for a constant value, write `total`"));
            }
        }
        Ok(())
    }

    /// A `total` of CPU is demand too. As the load it gives every pod the same use, and what is above the limits counts
    /// as unserved. A queue, or a usage that follows the load, would change.
    fn cpu_total_as_load(&self, model: &mut WorkloadModel) {
        if model.load.is_some() || model.queue || usages(model).any(|usage| usage.per_load > 0.0) {
            return;
        }
        for (index, container) in self.template.containers.iter().enumerate() {
            let usage = model.containers.get_mut(&container.name).or((index == 0).then_some(&mut model.main));
            if let Some(ContainerUsage { cpu, .. }) = usage.filter(|usage| usage.cpu.total.is_some()) {
                (model.load, cpu.per_load, model.load_is_cpu_total) = (cpu.total.take(), 1.0, true);
                return;
            }
        }
    }

    fn assume(&mut self, model: &WorkloadModel) {
        let notes = &mut self.reader.notes;
        if model.load.is_some() && model.capacity.is_none() && model.jobs.is_none() {
            let limited = self.template.containers.iter().enumerate().any(|(index, container)| {
                let works = model.usage_of(index, &container.name).is_some_and(|usage| usage.cpu.per_load > 0.0);
                works && container.limits.get(CPU).is_some()
            });
            notes.assume_of(self.name, if limited { Assumed::CapacityFromLimit } else { Assumed::NoCapacity });
        }
        if self.hpa.is_some() && model.initial_replicas.is_none() {
            notes.assume_of(self.name, Assumed::InitialReplicas);
        }
    }

    fn observe(&mut self) -> Result<(), Error> {
        let series = [ObservedSeries::Replicas, ObservedSeries::Ready, ObservedSeries::Cpu, ObservedSeries::Memory];
        for ((key, signal), series) in self.entry.observed.iter().flat_map(|observed| observed.signals()).zip(series) {
            if let Some(signal) = signal {
                self.reader.observe(series(self.id), signal, &self.at.key("observed").key(key))?;
            }
        }
        Ok(())
    }

    fn signal(&mut self, entry: &SignalEntry, at: &At, driver: Driver) -> Result<Signal, Error> {
        if !entry.maps().iter().any(|map| map.relative == Some(true)) {
            return self.reader.signal(entry, at, None);
        }
        let place = at.pointer.splitn(4, '/').last().unwrap_or_default();
        let key = (
            self.name.clone(),
            if let Driver::Total(of) = driver { place.replace(EVERY, of) } else { place.to_owned() },
        );
        if !self.units.contains_key(&key) {
            let hpa = self.hpa.or(self.former_hpa);
            let unit = hpa.and_then(|hpa| relative::unit(driver, self.entry, hpa, self.template)).ok_or_else(|| {
                at.error(format!("`relative` needs an HPA on `{}` with a target that this signal can bring it to", self.name))
                    .help("give one of the HPA's metrics a `perLoad`, and a `base` below its target; utilization also needs requests")
            })?;
            Arc::make_mut(self.units).insert(key.clone(), unit);
        }
        self.reader.signal(entry, at, self.units.get(&key).copied())
    }

    fn usage(&mut self, entry: &UsageEntry, of: &str, at: &At) -> Result<Usage, Error> {
        if let Some((key, _)) = at.tree().as_object().into_iter().flatten().find(|(_, value)| value.is_null()) {
            return Err(at.key(key).error(format!("`{key}` has no value")).help("give it one, or remove it"));
        }
        Ok(Usage {
            base: amount(&entry.base),
            per_load: amount(&entry.per_load),
            per_backlog: amount(&entry.per_backlog),
            per_in_flight: amount(&entry.per_in_flight),
            total: entry
                .total
                .as_ref()
                .map(|total| self.signal(total, &at.key("total"), Driver::Total(of)))
                .transpose()?,
        })
    }

    fn resources(
        &mut self,
        cpu: &Option<UsageEntry>,
        memory: &Option<UsageEntry>,
        at: &At,
    ) -> Result<ContainerUsage, Error> {
        let mut resource = |entry: &Option<UsageEntry>, name| match entry {
            None => Ok(Usage::default()),
            Some(entry) if entry.delay.is_some() || entry.window.is_some() => Err(at
                .key(name)
                .error("`delay` and `window` belong under `metrics`")
                .help("for CPU and memory, set cluster.metricsServer.resolution")),
            Some(entry) if entry.trigger_facts() != Default::default() => {
                Err(at.key(name).error("a KEDA trigger's thresholds and partitions belong under `metrics`"))
            }
            Some(entry) => self.usage(entry, name, &at.key(name)),
        };
        let usage = ContainerUsage { cpu: resource(cpu, CPU)?, memory: resource(memory, MEMORY)? };
        let as_load = self.entry.load.as_ref().filter(|_| usage.cpu.per_load == 1.0);
        for cores in cpu.iter().filter_map(|cpu| cpu.total.as_ref()).chain(as_load) {
            let maps = cores.maps();
            if maps.iter().all(|map| map.scale.is_none() && map.relative.is_none()) {
                let each = self.template.limits.amount(CPU).max(self.template.requests.amount(CPU)).to_f64();
                let most = self.hpa.map(|hpa| each * f64::from(hpa.max_replicas));
                for map in maps {
                    let Some(trace) = self.reader.trace(map)? else { continue };
                    expect_cores(&trace).map_err(|error| error.at(at.key(CPU).location()))?;
                    if let Some(doubt) = doubt_cores(&trace, map.counter == Some(true), most) {
                        self.reader.notes.warn(doubt.at(at.key(CPU).location()));
                    }
                }
            }
        }
        Ok(usage)
    }

    fn jobs(&mut self, entry: &JobsEntry, at: &At) -> Result<Jobs, Error> {
        let jobs = Jobs {
            duration: self.reader.delay(&entry.duration, &at.key("duration"))?,
            concurrency: entry.concurrency.as_ref().map_or(1, |count| count.0),
            finish_on_shutdown: entry.finish_on_shutdown.unwrap_or(true),
            redeliver_after: Span::or_zero(&entry.redeliver_after),
        };
        if jobs.concurrency == 0 || jobs.duration.typical() == Duration::ZERO {
            return Err(at.error("a job's `duration` and `concurrency` must be above 0"));
        }
        Ok(jobs)
    }

    fn lifecycle(&mut self, entry: &LifecycleEntry) -> Result<Lifecycle, Error> {
        let (at, default) = (self.at.key("lifecycle"), Lifecycle::default());
        let mut delay = |entry: &Option<_>, key, assumed| {
            if entry.is_none() {
                self.reader.notes.assume_of(self.name, assumed);
            }
            entry.as_ref().map(|entry| self.reader.delay(entry, &at.key(key))).transpose()
        };
        Ok(Lifecycle {
            start: delay(&entry.start, "start", Assumed::Start(default.start.typical()))?.unwrap_or(default.start),
            ready: delay(&entry.ready, "ready", Assumed::Ready(self.template.earliest_ready))?,
            shutdown: delay(&entry.shutdown, "shutdown", Assumed::Shutdown(default.shutdown.typical()))?
                .unwrap_or(default.shutdown),
            warmup: match &entry.warmup {
                Some(warmup) => Some(Warmup {
                    cpu: warmup.cpu.0,
                    length: self.reader.delay(&warmup.length, &at.key("warmup").key("for"))?,
                }),
                None => None,
            },
        })
    }
}
