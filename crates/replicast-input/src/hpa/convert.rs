//! `autoscaling/v1` and `v2beta1` in the shape of `v2`, as the API server converts them. `v2beta2` has that shape.

use std::borrow::Cow;

use replicast_model::CPU;
use serde_json::{Map, Value, json};

use super::metric::{Kind, block};
use crate::objects::Field;
use crate::problem::{Problem, step};

const PREFIX: &str = "autoscaling.alpha.kubernetes.io/";
const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
const BEHAVIOR_KEYS: [&str; 9] = [
    "scaleUp",
    "scaleDown",
    "stabilizationWindowSeconds",
    "selectPolicy",
    "policies",
    "tolerance",
    "type",
    "value",
    "periodSeconds",
];
const CPU_TARGET: &str = "targetCPUUtilizationPercentage";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V1,
    V2Beta1,
    V2,
}

const VERSIONS: [(&str, Version); 4] = [
    ("autoscaling/v2", Version::V2),
    ("autoscaling/v1", Version::V1),
    ("autoscaling/v2beta2", Version::V2),
    ("autoscaling/v2beta1", Version::V2Beta1),
];

/// The fields of a metric's `target`, or of its `current`, each with the names that it has had.
type Amounts = (&'static str, [(&'static str, &'static [&'static str]); 3]);

const TARGET: Amounts = (
    "target",
    [
        ("averageUtilization", &["targetAverageUtilization"]),
        ("averageValue", &["targetAverageValue", "averageValue"]),
        ("value", &["targetValue"]),
    ],
);
const CURRENT: Amounts = (
    "current",
    [
        ("averageUtilization", &["currentAverageUtilization"]),
        ("averageValue", &["currentAverageValue", "averageValue"]),
        ("value", &["currentValue"]),
    ],
);

/// An HPA in the shape of `autoscaling/v2`; borrowed if it has that shape. What is lost is noted in `dropped`.
pub(crate) fn to_v2<'a>(manifest: &'a Value, dropped: &mut Vec<Problem>) -> Result<Cow<'a, Value>, Problem> {
    let root = Field::root(manifest);
    let version = root.get("apiVersion").required(|version| version.one_of(&VERSIONS))?;
    if version == Version::V2 {
        for annotation in [METRICS, BEHAVIOR].map(|key| root.annotation(key)).into_iter().filter(|each| each.is_set()) {
            let message = format!("`{}` has no effect in this API version", annotation.name());
            dropped.push(annotation.problem(message).help("write it under `spec`"));
        }
        return Ok(Cow::Borrowed(manifest));
    }

    let (old_spec, old_status) = (root.get("spec"), root.get("status"));
    let mut spec = copy(old_spec, |key| ["scaleTargetRef", "minReplicas", "maxReplicas"].contains(&key))?;
    let mut status = copy(old_status, |key| key != "currentCPUUtilizationPercentage")?;

    let (metrics, current) = if version == Version::V1 {
        let annotated = |key, amounts, dropped: &mut _| {
            let list = parse(root.annotation(key), dropped)?;
            let converted = Field::root(&list).each(|each| metric(each, amounts));
            converted.map_err(|problem| Problem { pointer: annotation_pointer(key), ..problem })
        };
        let (mut metrics, mut current) =
            (annotated(METRICS, TARGET, dropped)?, annotated(CURRENT_METRICS, CURRENT, dropped)?);
        if let Some(percent) = old_spec.get(CPU_TARGET).int::<i32>()? {
            if percent < 1 {
                return Err(old_spec.get(CPU_TARGET).must("be at least 1"));
            }
            metrics.push(cpu("target", json!({"type": "Utilization", "averageUtilization": percent})));
        }
        if let Some(percent) = old_status.get("currentCPUUtilizationPercentage").int::<i32>()? {
            current.push(cpu("current", json!({"averageUtilization": percent})));
        }
        (metrics, current)
    } else {
        // A metric that the controller could not read has a status with no type.
        let read = old_status.get("currentMetrics").items()?.filter_map(|each| metric(each, CURRENT).ok());
        (old_spec.get("metrics").each(|each| metric(each, TARGET))?, read.collect())
    };
    for (fields, key, list) in [(&mut spec, "metrics", metrics), (&mut status, "currentMetrics", current)] {
        if !list.is_empty() {
            fields.insert(key.to_owned(), list.into());
        }
    }
    if let conditions @ Value::Array(_) = parse(root.annotation(CONDITIONS), dropped)? {
        status.insert("conditions".to_owned(), conditions);
    }
    if let Some(behavior) = behavior(root.annotation(BEHAVIOR), dropped)? {
        spec.insert("behavior".to_owned(), behavior);
    }

    let mut metadata = copy(root.get("metadata"), |key| key != "annotations")?;
    let annotations = copy(root.get("metadata").get("annotations"), |key| !key.starts_with(PREFIX))?;
    metadata.extend((!annotations.is_empty()).then(|| ("annotations".to_owned(), annotations.into())));
    let head = [("apiVersion", "autoscaling/v2".into()), ("kind", "HorizontalPodAutoscaler".into())];
    let parts = [("metadata", metadata), ("spec", spec), ("status", status)];
    let parts = parts.into_iter().filter(|(_, part)| !part.is_empty()).map(|(key, part)| (key, Value::from(part)));
    Ok(Cow::Owned(head.into_iter().chain(parts).collect()))
}

/// A problem of the converted HPA, at the field of the manifest that it came from.
pub(super) fn relocate(problem: Problem, manifest: &Value) -> Problem {
    let mut pointer = match problem.pointer.split('/').nth(2) {
        Some("behavior") => annotation_pointer(BEHAVIOR),
        Some("metrics") if manifest["apiVersion"] == "autoscaling/v1" => annotation_pointer(METRICS),
        _ => problem.pointer,
    };
    while manifest.pointer(&pointer).is_none() {
        pointer.truncate(pointer.rfind('/').unwrap_or(0));
    }
    Problem { pointer, ..problem }
}

fn annotation_pointer(key: &str) -> String {
    format!("/metadata/annotations{}", step(key))
}

fn copy(map: Field<'_>, keep: impl Fn(&str) -> bool) -> Result<Map<String, Value>, Problem> {
    let kept = map.entries()?.filter(|field| keep(field.name()));
    Ok(kept.filter_map(|field| Some((field.name().to_owned(), field.value()?.clone()))).collect())
}

fn cpu(key: &str, amounts: Value) -> Value {
    json!({"type": "Resource", "resource": {"name": CPU, key: amounts}})
}

/// The JSON in an annotation. The API server passes over one that it cannot parse.
fn parse(annotation: Field<'_>, dropped: &mut Vec<Problem>) -> Result<Value, Problem> {
    Ok(annotation.text()?.map_or(Ok(Value::Null), serde_json::from_str).unwrap_or_else(|error| {
        dropped.push(annotation.problem(format!("`{}` has no effect: it is not JSON ({error})", annotation.name())));
        Value::Null
    }))
}

/// A metric, or its status, from the shape of `v2beta1`.
fn metric(old: Field<'_>, (key, names): Amounts) -> Result<Value, Problem> {
    let (kind, block) = block(old)?;
    let mut new = copy(block, |key| key == "name" || key == "container")?;
    if !matches!(kind, Kind::Resource | Kind::ContainerResource) {
        let mut metric = json!({"name": block.get("metricName").required(Field::text)?});
        if let Some(selector) = block.get("selector").value().or(block.get("metricSelector").value()) {
            metric["selector"] = selector.clone();
        }
        new.insert("metric".to_owned(), metric);
    }
    if kind == Kind::Object {
        new.insert("describedObject".to_owned(), block.get("target").required(|target| Ok(target.value()))?.clone());
    }
    let find = |(new, old): &(&'static str, &'static [&str])| {
        Some((*new, old.iter().find_map(|old| block.get(old).value())?.clone()))
    };
    let mut amounts: Vec<_> = names.iter().filter_map(find).collect();
    if key == "target" {
        let Some((first, _)) = amounts.first() else {
            let help = "this API version has `targetAverageUtilization`, `targetAverageValue` and `targetValue`";
            return Err(block.problem(format!("`{}` has no target", block.name())).help(help));
        };
        let name = [("averageUtilization", "Utilization"), ("averageValue", "AverageValue")];
        let name = name.iter().find(|(field, _)| field == first).map_or("Value", |(_, name)| name);
        // An Object's `targetValue` cannot be left out, so beside `averageValue` it is a placeholder.
        amounts.truncate(if kind == Kind::Object { 1 } else { names.len() });
        amounts.insert(0, ("type", name.into()));
    }
    new.insert(key.to_owned(), amounts.into_iter().collect());
    Ok(json!({"type": old.get("type").value(), block.name(): new}))
}

/// The annotation's `behavior`. It is validated before any default is filled in.
fn behavior(annotation: Field<'_>, dropped: &mut Vec<Problem>) -> Result<Option<Value>, Problem> {
    let behavior = respell(parse(annotation, dropped)?);
    let directions = ["scaleUp", "scaleDown"].map(|direction| Field::root(&behavior).get(direction));
    if let Some(bare) = directions.iter().find(|rules| rules.is_set() && !rules.get("policies").has_items()) {
        let problem = annotation.problem(format!("`{}` must have `policies` in this annotation", bare.name()));
        return Err(problem.help("add a policy, or write the HPA as autoscaling/v2, which fills them in"));
    }
    Ok(directions.iter().any(|rules| rules.is_set()).then(|| behavior.clone()))
}

/// Go reads the keys of an annotation in any letter case, and writes them capitalized, with `null` for what is unset.
fn respell(value: Value) -> Value {
    let spelled = |key: String| {
        BEHAVIOR_KEYS.iter().find(|known| known.eq_ignore_ascii_case(&key)).map_or(key, |known| (*known).to_owned())
    };
    match value {
        Value::Object(map) => map
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (spelled(key), respell(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(respell).collect(),
        scalar => scalar,
    }
}
