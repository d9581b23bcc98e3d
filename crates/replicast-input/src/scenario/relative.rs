//! `relative: true`: the amount that holds `minReplicas` at the HPA's target.

use replicast_model::{CPU, HpaSpec, MetricSource, MetricSpec, MetricTarget, PodTemplate};

use super::format::{Amount, UsageEntry, WorkloadEntry};
use super::roster::EVERY;

/// The share of their CPU requests that pods use at a relative load of 1, where the HPA sets no target for it.
const USUAL_UTILIZATION: f64 = 0.6;

/// The signal that is relative.
#[derive(Clone, Copy)]
pub(super) enum Driver<'a> {
    Load,
    /// The `total` of the resource or metric with this name.
    Total(&'a str),
}

/// The least amount at which one of the metrics is at its target, if any metric follows the signal.
pub(super) fn unit(driver: Driver, entry: &WorkloadEntry, hpa: &HpaSpec, template: &PodTemplate) -> Option<f64> {
    let pods = f64::from(hpa.min_replicas.max(1));
    let amounts = hpa.metrics.iter().filter_map(|metric| at_target(driver, entry, metric, template, pods));
    let least = amounts.filter(|amount| amount.is_finite() && *amount > 0.0).min_by(f64::total_cmp);
    // An entry that is written for any HPA must also work for one that does not look at CPU.
    let fits_any = matches!(driver, Driver::Load) && entry.metrics.get(EVERY).is_some();
    least.or_else(|| fits_any.then(|| usual_load(entry, template) * pods))
}

fn usual_load(entry: &WorkloadEntry, template: &PodTemplate) -> f64 {
    let per_load = entry.cpu.as_ref().and_then(|cpu| cpu.per_load.as_ref()).map_or(0.0, |amount| amount.0);
    let load = template.requests.amount(CPU).to_f64() * USUAL_UTILIZATION / per_load;
    if load.is_normal() { load } else { 1.0 }
}

fn at_target(
    driver: Driver,
    entry: &WorkloadEntry,
    metric: &MetricSpec,
    template: &PodTemplate,
    pods: f64,
) -> Option<f64> {
    let name = metric.name.as_str();
    let measured = template.containers.iter().enumerate().filter(|(_, container)| match &metric.source {
        MetricSource::ContainerResource(only) => container.name == *only,
        source => *source == MetricSource::Resource,
    });
    let usages: Vec<&UsageEntry> = match metric.source {
        MetricSource::Resource | MetricSource::ContainerResource(_) => {
            measured.clone().filter_map(|(index, container)| entry.usage(index, &container.name, name)).collect()
        }
        _ => vec![entry.metrics.get(name).or(entry.metrics.get(EVERY))?],
    };
    let sum = |part: fn(&UsageEntry) -> &Option<Amount>| {
        usages.iter().filter_map(|usage| part(usage).as_ref()).map(|amount| amount.0).sum::<f64>()
    };
    let slope = match driver {
        Driver::Load => sum(|usage| &usage.per_load),
        Driver::Total(of) => (of == name).then_some(1.0)?,
    };
    let base = match metric.source {
        MetricSource::Object { .. } | MetricSource::External(_) => 0.0,
        _ => sum(|usage| &usage.base),
    };
    let shared = match metric.target {
        MetricTarget::Utilization(percent) => {
            let requests = if template.pod_level_requests && metric.source == MetricSource::Resource {
                template.requests.amount(name)
            } else {
                measured.map(|(_, container)| container.requests.amount(name)).sum()
            };
            (requests.to_f64() * f64::from(percent) / 100.0 - base) * pods
        }
        MetricTarget::AverageValue(each) => (each.to_f64() - base) * pods,
        MetricTarget::Value(all) => all.to_f64(),
    };
    Some(shared / slope)
}
