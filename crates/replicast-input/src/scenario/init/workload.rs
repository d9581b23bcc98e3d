//! The `workloads` of a first scenario. What no file gives is guessed so that the HPA's metrics agree with each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use replicast_model::{CPU, HpaSpec, MEMORY, MetricSource, MetricSpec, MetricTarget, PodTemplate, Quantity, Trigger};

use super::traces::{Column, Traces};
use super::{GUESS, Page, flow, scalar};
use crate::Error;
use crate::keda::KedaObject;
use crate::scenario::Scenario;

/// The share of its CPU request that a pod is taken to use where no HPA says.
const USUAL_UTILIZATION: f64 = 0.7;
/// The cores that a pod with no request is taken to use.
const USUAL_CORES: f64 = 0.5;
/// The share of `maxReplicas` that a guessed peak needs.
const USUAL_PEAK: f64 = 0.7;
const MIB: f64 = 1024.0 * 1024.0;

struct Entry<'a> {
    name: &'a str,
    template: &'a PodTemplate,
    hpa: Option<&'a HpaSpec>,
    keda: Option<&'a KedaObject>,
    load: Option<Column>,
    cpu: Option<Column>,
}

/// Writes `duration` and `workloads`, and returns an expectation for each workload that has a load.
pub(super) fn write_all(page: &mut Page, bare: &Scenario, traces: &Traces) -> Result<Vec<String>, Error> {
    let main_file = traces.main_file();
    if main_file.is_none() {
        page.line(0, "duration: 24h", "with a trace, leave this out");
        if bare.built.scaled_objects.values().flat_map(|keda| &keda.object.triggers).any(Trigger::is_cron) {
            page.line(0, "start: 2026-11-02T00:00:00Z", &format!("{GUESS}: a Monday, for the cron triggers"));
        }
    }
    page.line(0, "\nworkloads:", "");
    let mut described = Vec::new();
    for (id, workload) in bare.plan.each_workload().filter(|(id, _)| traces.only.is_none_or(|only| only == *id)) {
        let Some(spec) = &workload.spec else { continue };
        let (name, hpa) = (&*workload.name, bare.built.first_specs.get(&id).map(Arc::as_ref));
        let keda = bare.built.scaled_objects.get(&id);
        let entry = Entry {
            name,
            template: &spec.template,
            hpa,
            keda,
            load: traces.of(name, "load")?,
            cpu: traces.of(name, "cpu")?,
        };
        let is_wanted = hpa.is_some() || traces.only.is_some() || bare.built.first_specs.is_empty();
        if entry.load.is_some() || entry.cpu.is_some() || (is_wanted && main_file.is_none()) {
            entry.write(page, traces)?;
            described.push(entry.expectation());
        } else if hpa.is_some() {
            page.line(1, format!("# {}: no column is named after it, so its HPA is left out", scalar(name)), "");
        }
    }
    match main_file {
        Some(path) if described.is_empty() => Err(traces.unmatched(&path)?),
        _ => Ok(described),
    }
}

/// A number to two digits, as a quantity.
fn rounded(amount: f64) -> String {
    let amount: f64 = format!("{amount:.1e}").parse().unwrap_or_default();
    match amount.to_string().parse::<Quantity>() {
        Ok(quantity) if !(1.0..1000.0).contains(&amount) => quantity.to_string(),
        _ => amount.to_string(),
    }
}

impl Entry<'_> {
    fn metrics(&self) -> &[MetricSpec] {
        self.hpa.map_or(&[], |hpa| &hpa.metrics)
    }

    fn replicas(&self) -> (f64, f64) {
        let (min, max) = self.hpa.map_or((1, 1), |hpa| (hpa.min_replicas.max(1), hpa.max_replicas));
        (min.into(), (f64::from(max) * USUAL_PEAK).max(min.into()))
    }

    /// What one pod has of a metric when the HPA is at its target.
    fn per_pod(&self, metric: &MetricSpec) -> f64 {
        let requests = match &metric.source {
            MetricSource::ContainerResource(name) => self
                .template
                .containers
                .iter()
                .find(|container| container.name == *name)
                .map(|container| &container.requests),
            _ => Some(&self.template.requests),
        };
        match metric.target {
            MetricTarget::Utilization(percent) => {
                requests.map_or(0.0, |list| list.amount(&metric.name).to_f64()) * f64::from(percent) / 100.0
            }
            MetricTarget::AverageValue(each) => each.to_f64(),
            MetricTarget::Value(all) => all.to_f64() / self.replicas().1,
        }
    }

    fn cores_per_pod(&self) -> f64 {
        let aimed = self.metrics().iter().filter(|metric| metric.name == CPU).map(|metric| self.per_pod(metric));
        let usual = self.template.requests.amount(CPU).to_f64() * USUAL_UTILIZATION;
        aimed.chain([usual]).find(|cores| *cores > 0.0).unwrap_or(USUAL_CORES)
    }

    /// One that too few pods would break. Only a CPU limit bounds what a pod serves.
    fn expectation(&self) -> String {
        let is_limited = self.template.containers.first().is_some_and(|main| main.limits.get(CPU).is_some());
        let condition = match self.hpa {
            _ if is_limited => "unserved < 1%",
            _ if self.template.requests.get(CPU).is_some() => "overRequest < 1%",
            Some(hpa) if hpa.min_replicas < hpa.max_replicas => "timeAtMax == 0",
            _ => "ready >= 1",
        };
        format!("{}.{condition}", self.name)
    }

    fn write(&self, page: &mut Page, traces: &Traces) -> Result<(), Error> {
        page.line(1, format!("{}:", scalar(self.name)), "");
        let load_per_pod = self.write_load(page);
        let memory = traces.of(self.name, MEMORY)?;
        if let Some(memory) = &memory {
            let replicas = traces
                .of(self.name, "replicas")?
                .map_or(self.replicas().0, |replicas| replicas.trace.summary.mean.max(1.0));
            page.line(
                2,
                format!("memory: {{base: {:.0}Mi}}", memory.trace.summary.mean / replicas / MIB),
                "the mean for each pod",
            );
        }
        self.write_metrics(page, load_per_pod, memory.is_some());

        let startup = traces.imported(&format!("startup-{}", self.name));
        let measured = |column: &'static str| {
            let path = startup.as_ref().filter(|path| traces.has_delays(path, column))?;
            Some(format!("{column}: {}", flow([("file", page.path(path)), ("column", column.to_owned())])))
        };
        match (measured("start"), measured("ready")) {
            (None, None) => {
                page.line(2, "# lifecycle: {start: 5s, ready: 30s}", "how long a new pod takes; it matters most")
            }
            (start, ready) => {
                page.line(2, "lifecycle:", "");
                start.into_iter().chain(ready).for_each(|line| page.line(3, line, ""));
            }
        }
        let mut observed = Vec::new();
        for key in ["replicas", "ready"] {
            observed.extend(traces.of(self.name, key)?.map(|column| format!("{key}: {}", column.signal(page))));
        }
        observed
            .extend(self.cpu.as_ref().filter(|_| self.load.is_some()).map(|cpu| format!("cpu: {}", cpu.signal(page))));
        observed.extend(memory.map(|memory| format!("memory: {}", memory.signal(page))));
        if !observed.is_empty() {
            page.line(2, "observed:", "for `replicast backtest`");
            observed.into_iter().for_each(|line| page.line(3, line, ""));
        }
        Ok(())
    }

    /// Writes `load` and `cpu`, and returns the load that one pod takes at the target.
    fn write_load(&self, page: &mut Page) -> f64 {
        let (cores, (least, peak)) = (self.cores_per_pod(), self.replicas());
        let Some(load) = &self.load else {
            match &self.cpu {
                Some(cpu) => page.line(2, format!("load: {}", cpu.signal(page)), "total cores"),
                None if least == peak => {
                    page.line(2, format!("load: {}", rounded(cores * least)), &format!("{GUESS}, in cores"));
                }
                None => {
                    let sine =
                        format!("{{min: {}, max: {}, period: 24h}}", rounded(cores * least), rounded(cores * peak));
                    page.line(
                        2,
                        format!("load: {{sine: {sine}}}"),
                        &format!("{GUESS}, in cores; a trace is {{file: cpu.csv}}"),
                    );
                }
            }
            page.line(2, "cpu: {perLoad: 1}", "");
            return cores;
        };
        let summary = &load.trace.summary;
        let (per_load, source) = match &self.cpu {
            Some(cpu) => (cpu.trace.summary.mean * cpu.scale / summary.mean, "mean cores over mean load"),
            None => (cores * peak / summary.max, GUESS),
        };
        let per_load = if per_load.is_normal() { per_load } else { 1.0 };
        page.line(2, format!("load: {}", load.signal(page)), "");
        page.line(2, format!("cpu: {{perLoad: {}}}", rounded(per_load)), source);
        cores / per_load
    }

    /// Gives each metric of the HPA a usage.
    fn write_metrics(&self, page: &mut Page, load_per_pod: f64, has_memory: bool) {
        let default = self.template.containers.first().map(|container| &container.name);
        let (mut memory, mut containers, mut custom) = (None, BTreeMap::<_, BTreeMap<_, _>>::new(), BTreeMap::new());
        for metric in self.metrics() {
            let is_resource = matches!(metric.source, MetricSource::Resource | MetricSource::ContainerResource(_));
            let usage = match is_resource && metric.name == MEMORY {
                true => format!("{{base: {:.0}Mi}}", self.per_pod(metric) / 2.0 / MIB),
                false => {
                    let mut unknown = self.keda.iter().flat_map(|keda| &keda.unknown_thresholds);
                    let threshold = if unknown.any(|(name, _)| *name == metric.name) { ", threshold: 1" } else { "" };
                    format!("{{perLoad: {}{threshold}}}", rounded(self.per_pod(metric) / load_per_pod))
                }
            };
            match &metric.source {
                MetricSource::ContainerResource(name) if Some(name) != default => {
                    if self.template.containers.iter().any(|container| container.name == *name) {
                        containers.entry(name).or_default().insert(&metric.name, usage);
                    }
                }
                _ if is_resource => memory = memory.or((metric.name == MEMORY && !has_memory).then_some(usage)),
                _ => drop(custom.insert(&metric.name, usage)),
            }
        }
        memory.into_iter().for_each(|usage| page.line(2, format!("memory: {usage}"), GUESS));
        let containers = containers.into_iter().map(|(name, usages)| (name, flow(usages))).collect();
        for (key, entries) in
            [("containers:", containers), ("metrics:", custom)].into_iter().filter(|(_, entries)| !entries.is_empty())
        {
            page.line(2, key, "");
            entries.into_iter().for_each(|(name, usage)| page.line(3, format!("{}: {usage}", scalar(name)), GUESS));
        }
    }
}
