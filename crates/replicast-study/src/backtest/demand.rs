//! The back of an envelope: how many pods a metric needs at its target, with no timing at all.

use replicast_model::{CPU, MEMORY, MetricSpec, MetricTarget, Plan, Usage, Workload, WorkloadId};

use super::recorded::steps;
use crate::{Curve, Recording, Series, WorkloadSeries};

/// What one of an HPA's metrics is made of.
pub(super) struct Demand<'a> {
    usages: Vec<&'a Usage>,
    /// What a pod at the target has left for its share, once its base is taken.
    pub(super) room: f64,
}

impl<'a> Demand<'a> {
    /// `None` unless the target is an amount for each pod, and above the base.
    pub(super) fn of(workload: &'a Workload, metric: &MetricSpec) -> Option<Self> {
        let template = &workload.spec.as_ref()?.template;
        let usages = match metric.resource() {
            Some(resource) => usages(workload, resource, metric.container()),
            None => vec![&workload.model.metrics.get(&metric.name)?.usage],
        };
        let target = match metric.target {
            MetricTarget::AverageValue(each) => each.to_f64(),
            MetricTarget::Utilization(percent) => {
                let only =
                    template.containers.iter().find(|container| Some(container.name.as_str()) == metric.container());
                let requests = only.map_or(&template.requests, |container| &container.requests);
                requests.amount(&metric.name).to_f64() * f64::from(percent) / 100.0
            }
            MetricTarget::Value(_) => return None,
        };
        let base: f64 = usages.iter().filter(|_| metric.is_per_pod()).map(|usage| usage.base).sum();
        (target > base).then_some(Self { usages, room: target - base })
    }
}

/// What each container, or the one that is named, uses of CPU or memory.
pub(super) fn usages<'a>(workload: &'a Workload, resource: &str, only: Option<&str>) -> Vec<&'a Usage> {
    let containers = workload.spec.iter().flat_map(|spec| spec.template.containers.iter().enumerate());
    let chosen = containers.filter(|(_, container)| only.is_none_or(|name| name == container.name));
    let used = chosen.filter_map(|(index, container)| workload.model.usage_of(index, &container.name));
    used.filter_map(|usage| {
        [(CPU, &usage.cpu), (MEMORY, &usage.memory)].into_iter().find(|(name, _)| *name == resource)
    })
    .map(|(_, usage)| usage)
    .collect()
}

/// What some usages share among the pods if all of the load is served.
pub(super) fn shared(usages: &[&Usage], load: &Curve, plan: &Plan) -> Curve {
    let per_load: f64 = usages.iter().map(|usage| usage.per_load).sum();
    let mut parts = vec![load.steps().iter().map(|&(time, load)| (time, load * per_load)).collect::<Curve>()];
    parts.extend(usages.iter().filter_map(|usage| Some(steps(usage.total.as_ref()?, plan, plan.end()).collect())));
    Curve::sum(&parts)
}

/// `ceil(load / target)` for the metric that needs most, within the HPA's bounds; `None` if no metric follows the load.
pub(super) fn naive_replicas(plan: &Plan, id: WorkloadId, run: &Recording) -> Option<Curve> {
    let workload = &plan.workloads[id.index()];
    let (hpa, load) = (&workload.autoscaler.as_ref()?.spec, run.curve(Series::Workload(id, WorkloadSeries::Load)));
    let demands = hpa.metrics.iter().filter_map(|metric| Demand::of(workload, metric));
    let needs: Vec<(Curve, f64)> = demands.map(|demand| (shared(&demand.usages, load, plan), demand.room)).collect();
    let mut times: Vec<_> = needs.iter().flat_map(|(shared, _)| shared.steps()).map(|(time, _)| *time).collect();
    times.sort();
    let count = |time| {
        // The margin keeps a rounding error from adding a pod.
        let most = needs.iter().map(|(shared, room)| (shared.at(time) / room - 1e-6).ceil()).fold(0.0, f64::max);
        (time, most.min(hpa.max_replicas.into()).max(hpa.min_replicas.into()))
    };
    let follows = needs.iter().flat_map(|(shared, _)| shared.steps()).any(|(_, amount)| *amount > 0.0);
    follows.then(|| times.into_iter().map(count).collect())
}
