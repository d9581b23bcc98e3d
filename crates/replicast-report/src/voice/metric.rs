//! One metric: its name, its value against its target, and why it gave no count.

use replicast_hpa::{Direction, MetricCount, MetricFailure, Threshold};
use replicast_model::{MetricSource, MetricSpec, MetricTarget, Milli};

use super::quantity::{Rounding, level, rounded_level};

/// `cpu`, `cpu of container app`, `threatmessages`.
pub(super) fn name(metric: &MetricSpec) -> String {
    metric
        .container()
        .map_or_else(|| metric.name.clone(), |container| format!("{} of container {container}", metric.name))
}

/// The name with the metric's type, where the name does not give that away.
pub(super) fn title(metric: &MetricSpec) -> String {
    match &metric.source {
        MetricSource::Resource | MetricSource::ContainerResource(_) => name(metric),
        MetricSource::Object { kind, name } => format!("{} (Object metric of {kind} {name})", metric.name),
        source => format!("{} ({} metric)", metric.name, source.type_name()),
    }
}

/// `60%`, `33M`, `4k a pod`.
pub(super) fn target(metric: &MetricSpec) -> String {
    match metric.target {
        MetricTarget::Utilization(percent) => format!("{percent}%"),
        MetricTarget::AverageValue(value) if !metric.is_per_pod() => format!("{} a pod", level(metric, value)),
        MetricTarget::AverageValue(value) | MetricTarget::Value(value) => level(metric, value),
    }
}

/// `cpu, with a target of 60%`.
pub(crate) fn with_target(metric: &MetricSpec) -> String {
    format!("{}, with a target of {}", title(metric), target(metric))
}

/// A value in the terms of the metric's target.
pub(super) fn value(metric: &MetricSpec, value: Milli, utilization: Option<i32>) -> String {
    utilization.map_or_else(|| level(metric, value), |percent| format!("{percent}%"))
}

/// `cpu is 72% against a target of 60%`.
pub(super) fn standing(metric: &MetricSpec, count: &MetricCount) -> String {
    let value = value(metric, count.value, count.utilization);
    format!("{} is {value} against a target of {}", name(metric), target(metric))
}

/// `the mean of memory_usage_bytes is 22M or less`. Where digits are dropped, the statement stays true.
pub(super) fn reaches(metric: &MetricSpec, threshold: Threshold, direction: Direction) -> String {
    let name = name(metric);
    let bound = match direction {
        Direction::Down => format!("{} or less", rounded_level(metric, threshold.value, Rounding::Down)),
        Direction::Up if metric.is_cpu() => format!("{} or more", level(metric, threshold.value)),
        Direction::Up => format!("above {}", rounded_level(metric, Milli(threshold.value.0 - 1), Rounding::Up)),
    };
    match threshold.utilization {
        Some(percent) => format!("{} (its mean is {bound})", reaches_percent(metric, percent, direction)),
        None if metric.is_per_pod() => format!("the mean of {name} is {bound}"),
        None => format!("{name} is {bound}"),
    }
}

/// `memory falls to 33%`.
pub(super) fn reaches_percent(metric: &MetricSpec, percent: i32, direction: Direction) -> String {
    format!("{} {} {percent}%", name(metric), if direction == Direction::Down { "falls to" } else { "reaches" })
}

/// Why a metric gave no count. `lacking` names the container that has no request, if that is known.
pub(super) fn failure(metric: &MetricSpec, failure: MetricFailure, lacking: Option<&str>) -> String {
    let (name, resource) = (name(metric), &metric.name);
    match (failure, lacking) {
        (MetricFailure::Unavailable, _) => format!("the metrics API returned no value for {name}"),
        (MetricFailure::NoPods, _) => format!("{name} needs pods, and the selector matches none"),
        (MetricFailure::NoUsableSample, _) => format!("no Ready pod has a usable sample of {name}"),
        (MetricFailure::MissingRequest(_), Some(container)) => {
            format!("container {container} has no {resource} request, so {resource} utilization is undefined")
        }
        (MetricFailure::MissingRequest(_), None) => {
            format!("a container has no {resource} request, so {resource} utilization is undefined")
        }
        (MetricFailure::NothingRequested, _) => {
            format!("the pods request no {name}, so its utilization is undefined")
        }
    }
}
