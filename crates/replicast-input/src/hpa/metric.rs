//! One entry of `metrics` (`validateMetricSpec`), and the target that the controller takes from it.

use replicast_model::{HpaFlags, MetricSource, MetricSpec, MetricTarget, Milli, Quantity, Release};

use crate::objects::Field;
use crate::problem::Problem;

/// A metric's `type`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
}

/// Each `type`, with the key of its block.
const KINDS: [(&str, (Kind, &str)); 5] = [
    ("Resource", (Kind::Resource, "resource")),
    ("ContainerResource", (Kind::ContainerResource, "containerResource")),
    ("Pods", (Kind::Pods, "pods")),
    ("Object", (Kind::Object, "object")),
    ("External", (Kind::External, "external")),
];

/// The type of a metric or of its status, and the block that describes it.
pub(crate) fn block(metric: Field<'_>) -> Result<(Kind, Field<'_>), Problem> {
    let (kind, key) = metric.get("type").required(|kind| kind.one_of(&KINDS))?;
    metric.get(key).required(|block| Ok(block.value()))?;
    Ok((kind, metric.get(key)))
}

/// What a metric's block, or that of its status, says it measures.
pub(crate) fn identity(kind: Kind, block: Field<'_>) -> Result<(MetricSource, String), Problem> {
    let text = |field: Field<'_>| field.required(Field::text).map(str::to_owned);
    let (metric, described) = (block.get("metric"), block.get("describedObject"));
    if !matches!(kind, Kind::Resource | Kind::ContainerResource) {
        metric.required(|metric| Ok(metric.value())).map_err(|problem| hint_at_v2beta1(problem, block))?;
    }
    let selector = metric.get("selector").label_selector()?.unwrap_or_default();
    Ok(match kind {
        Kind::Resource => (MetricSource::Resource, text(block.get("name"))?),
        Kind::ContainerResource => {
            (MetricSource::ContainerResource(text(block.get("container"))?), text(block.get("name"))?)
        }
        Kind::Pods => (MetricSource::Pods, text(metric.get("name"))?),
        Kind::Object => {
            described.required(|described| Ok(described.value()))?;
            let source =
                MetricSource::Object { kind: text(described.get("kind"))?, name: text(described.get("name"))? };
            (source, text(metric.get("name"))?)
        }
        Kind::External => (MetricSource::External(selector), text(metric.get("name"))?),
    })
}

pub(super) fn read(metric: Field<'_>, flags: &HpaFlags, dropped: &mut Vec<Problem>) -> Result<MetricSpec, Problem> {
    let (kind, block) = block(metric)?;
    let is_block = |field: &Field<'_>| KINDS.iter().any(|(_, (_, key))| *key == field.name());
    if let Some(other) = metric.entries()?.find(|field| field.name() != block.name() && is_block(field)) {
        return Err(other
            .must(format_args!("not stand beside `{}`", block.name()))
            .help("give each its own list item"));
    }
    let (source, name) = identity(kind, block)?;
    block.get("target").required(|target| Ok(target.value())).map_err(|problem| hint_at_v2beta1(problem, block))?;
    Ok(MetricSpec { source, name, target: target(kind, block.get("target"), flags, dropped)? })
}

fn hint_at_v2beta1(problem: Problem, block: Field<'_>) -> Problem {
    match ["metricName", "targetAverageUtilization", "targetAverageValue"].iter().find(|old| block.get(old).is_set()) {
        Some(old) => problem.help(format!("`{old}` is a field of autoscaling/v2beta1 only")),
        None => problem,
    }
}

/// `validateMetricTarget`. The controller goes by the field that is set, and only for an Object by `type`.
fn target(
    kind: Kind,
    target: Field<'_>,
    flags: &HpaFlags,
    dropped: &mut Vec<Problem>,
) -> Result<MetricTarget, Problem> {
    const TYPES: [(&str, &str); 3] =
        [("Utilization", "averageUtilization"), ("AverageValue", "averageValue"), ("Value", "value")];
    let stated = target.get("type").required(|stated| stated.one_of(&TYPES))?;
    let utilization = match target.get("averageUtilization").int()? {
        Some(..1) => return Err(target.get("averageUtilization").must("be at least 1")),
        percent => percent.map(MetricTarget::Utilization),
    };
    let average = positive(target.get("averageValue"))?.map(MetricTarget::AverageValue);
    let value = positive(target.get("value"))?.map(MetricTarget::Value);

    let one_of = |other: Option<MetricTarget>, key: &str| match (average, other) {
        (Some(only), None) | (None, Some(only)) => Ok(only),
        (None, None) => Err(target.must(format_args!("have `{key}` or `averageValue`"))),
        (Some(_), Some(_)) => Err(target.must(format_args!("not have both `{key}` and `averageValue`"))),
    };
    let chosen = match kind {
        Kind::Resource | Kind::ContainerResource => one_of(utilization, "averageUtilization")?,
        Kind::External => one_of(value, "value")?,
        Kind::Pods => average.ok_or_else(|| target.must("have `averageValue`, the only target of a Pods metric"))?,
        // Stored as `autoscaling/v1`, an HPA loses its `type`.
        Kind::Object if flags.release < Release(27) => average.map_or_else(|| one_of(value, "value"), Ok)?,
        Kind::Object => match (stated, average, value) {
            ("averageValue", Some(chosen), _) | ("value", _, Some(chosen)) => chosen,
            _ => {
                let message = "the controller can never read an Object metric whose `type` does not match its value";
                let help = "write `type: Value` with `value`, or `type: AverageValue` with `averageValue`";
                return Err(target.problem(message).help(help));
            }
        },
    };
    let used = match chosen {
        MetricTarget::Utilization(_) => "averageUtilization",
        MetricTarget::AverageValue(_) => "averageValue",
        MetricTarget::Value(_) => "value",
    };
    if used != stated {
        dropped.push(target.get("type").problem(format!("`type` has no effect: the controller goes by `{used}`")));
    }
    Ok(chosen)
}

fn positive(field: Field<'_>) -> Result<Option<Milli>, Problem> {
    match field.quantity()? {
        Some(quantity) if quantity <= Quantity::ZERO => Err(field.must("be above 0")),
        quantity => Ok(quantity.map(Quantity::milli)),
    }
}
