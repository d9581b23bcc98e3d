//! What differs in the settings of scenarios.
//!
//! Manifests hold secrets, so only the fields that bear on scaling are ever shown.

use std::collections::BTreeMap;

use replicast_input::{Document, Scenario, hpa_as_v2};
use serde_json::{Value, json};

/// The keys of a scenario that say how it is run.
const SETTINGS: [&str; 5] = ["start", "duration", "workloads", "pods", "cluster"];
/// The kinds whose whole spec is about scaling.
const POLICIES: [&str; 4] = ["HorizontalPodAutoscaler", "PodDisruptionBudget", "LimitRange", "ResourceQuota"];
/// In other specs, the keys at or under which a field is about scaling.
const SCALING_KEYS: &[&str] = &[
    "replicas",
    "maxSurge",
    "maxUnavailable",
    "partition",
    "minReadySeconds",
    "podManagementPolicy",
    "resources",
    "overhead",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "priorityClassName",
    "terminationGracePeriodSeconds",
    "initialDelaySeconds",
    "periodSeconds",
    "successThreshold",
    "failureThreshold",
    "minReplicaCount",
    "maxReplicaCount",
    "idleReplicaCount",
    "pollingInterval",
    "cooldownPeriod",
    "fallback",
    "behavior",
    "metricType",
    "threshold",
    "activationThreshold",
    "lagThreshold",
    "queueLength",
    "desiredReplicas",
    "scaleOnInFlight",
];
/// The keys under which nothing is shown, whatever it is called.
const PRIVATE_KEYS: [&str; 3] = ["env", "annotations", "labels"];

/// A setting that is not the same in all the scenarios.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Difference {
    /// As `--set` takes it, or an object's address alone if the object is not in all of them.
    pub path: String,
    /// Its value in each scenario; null where it is not set.
    pub values: Vec<Value>,
}

/// The settings of the scenario itself, under the empty name, and of each object, under its address.
type Settings = BTreeMap<String, BTreeMap<String, Value>>;

pub(super) fn between<'a>(scenarios: impl Iterator<Item = &'a Scenario>) -> Vec<Difference> {
    let all: Vec<_> = scenarios.map(settings).collect();
    let mut differences = Vec::new();
    for owner in keys(all.iter()) {
        let owned = || all.iter().map(|settings| settings.get(owner));
        if owned().any(|fields| fields.is_none()) {
            let values = owned().map(|fields| json!(if fields.is_some() { "present" } else { "absent" }));
            differences.push(Difference { path: owner.clone(), values: values.collect() });
        }
        for field in keys(owned().flatten()) {
            let mut values = owned().flatten().map(|fields| fields.get(field));
            if values.next().is_some_and(|first| values.any(|other| other != first)) {
                let path = if owner.is_empty() { field.clone() } else { format!("{owner}:{field}") };
                let values =
                    owned().map(|fields| fields.and_then(|fields| fields.get(field)).cloned().unwrap_or_default());
                differences.push(Difference { path, values: values.collect() });
            }
        }
    }
    differences
}

fn keys<'a, T: 'a>(maps: impl Iterator<Item = &'a BTreeMap<String, T>>) -> std::collections::BTreeSet<&'a String> {
    maps.flat_map(BTreeMap::keys).collect()
}

fn settings(scenario: &Scenario) -> Settings {
    let tree = scenario.tree();
    let mut own = BTreeMap::new();
    SETTINGS.iter().for_each(|key| flatten(&tree[key], (*key).to_owned(), true, &mut own));
    let added = scenario.variant().map(|name| &tree["variants"][name]["events"]);
    for (index, event) in [&tree["events"]].into_iter().chain(added).filter_map(Value::as_array).flatten().enumerate() {
        own.insert(format!("events[{index}]"), without_objects(event.clone()));
    }
    own.insert("seed".to_owned(), json!(scenario.plan().seed));
    let objects = scenario.objects().map(|object| (scenario.address(object), fields(object)));
    objects.chain([(String::new(), own)]).collect()
}

fn fields(object: &Document) -> BTreeMap<String, Value> {
    let converted = (object.kind() == "HorizontalPodAutoscaler").then(|| hpa_as_v2(object.tree()).ok()).flatten();
    let mut fields = BTreeMap::new();
    let spec = &converted.as_ref().unwrap_or(object.tree())["spec"];
    flatten(spec, "spec".to_owned(), POLICIES.contains(&object.kind()), &mut fields);
    fields
}

/// An event with the objects that it applies reduced to their names.
fn without_objects(mut event: Value) -> Value {
    let name = |object: &mut Value| {
        if let Some(fields) = object.as_object() {
            let text = |value: Option<&Value>| value.and_then(Value::as_str).unwrap_or_default().to_owned();
            *object = json!(format!("{}/{}", text(fields.get("kind")), text(object.pointer("/metadata/name"))));
        }
    };
    match event.get_mut("apply") {
        Some(Value::Array(objects)) => objects.iter_mut().for_each(name),
        Some(object) => name(object),
        None => {}
    }
    event
}

/// Adds the values under a path that may be shown. A list of anything but maps is one value.
fn flatten(value: &Value, path: String, shown: bool, fields: &mut BTreeMap<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(map) => {
            for (key, value) in map.iter().filter(|(key, _)| shown || !PRIVATE_KEYS.contains(&key.as_str())) {
                let is_bare = key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
                let path = if is_bare { format!("{path}.{key}") } else { format!("{path}[{}]", json!(key)) };
                flatten(value, path, shown || SCALING_KEYS.contains(&key.as_str()), fields);
            }
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            items.iter().enumerate().for_each(|(index, item)| flatten(item, format!("{path}[{index}]"), shown, fields));
        }
        _ if shown => drop(fields.insert(path, value.clone())),
        _ => {}
    }
}
