//! How manifests were read.

use replicast_input::{Inventory, ListedAutoscaler, ListedWorkload, ObservedGroup};
use replicast_model::{
    CPU, CountOrPercent, MEMORY, MetricSpec, MetricTarget, PODS, PodTemplate, Quantity, ResourceList, ScalingRules,
    SelectPolicy, Strategy,
};
use serde_json::{Map, Value, json};

use crate::human::{count, list};
use crate::voice::{self, keda};
use crate::{Doc, Table};

/// Every autoscaler and workload as a cluster would see it, then the nodes and what else there is.
pub fn doc(source: &str, inventory: &Inventory) -> Doc {
    let mut doc = Doc::new();
    doc.title(source);
    for autoscaler in &inventory.autoscalers {
        let (kind, name) = autoscaler
            .scaled_object
            .as_ref()
            .map_or(("HPA", &autoscaler.name), |object| ("ScaledObject", &object.name));
        doc.heading(format!("{kind} {name} scales {}", autoscaler.target)).table(autoscaler_facts(autoscaler));
    }
    for workload in &inventory.workloads {
        doc.heading(format!("{} {}", workload.kind.name(), workload.name)).table(workload_facts(workload));
    }
    for (name, template) in &inventory.daemon_sets {
        let mut facts = Table::new(["", ""]);
        pod_facts(template, &mut facts);
        doc.heading(format!("DaemonSet {name}")).table(facts);
    }
    if !inventory.node_groups.is_empty() {
        let mut table = Table::new(["group", "nodes", "cpu", "memory", "pods", "taints"]);
        for group in &inventory.node_groups {
            let [cpu, memory, pods] = [CPU, MEMORY, PODS].map(|name| amount(name, group.allocatable.amount(name)));
            let taints = list(group.taints.iter().map(|taint| &taint.key), 3);
            table.row([group.name.clone(), group.count.to_string(), cpu, memory, pods, taints]);
        }
        doc.heading("Nodes, with what each has for pods").table(table);
    }
    if !inventory.others.is_empty() {
        let others = inventory.others.iter().map(|(kind, name)| format!("{kind} {name}").trim_end().to_owned());
        doc.paragraph(format!("Also read: {}.", list(others, 12)));
    }
    if !inventory.skipped.is_empty() {
        let skipped = inventory.skipped.iter().map(|(kind, objects)| format!("{kind} ({objects})"));
        doc.paragraph(format!("Left out: {}.", list(skipped, 12)));
    }
    doc
}

fn autoscaler_facts(autoscaler: &ListedAutoscaler) -> Table {
    let (spec, mut facts) = (&autoscaler.spec, Table::new(["", ""]));
    let least = autoscaler.scaled_object.as_ref().filter(|object| !object.triggers.is_empty());
    let least = least.map_or(spec.min_replicas.unsigned_abs(), |object| object.min_replicas);
    facts.row(["replicas".to_owned(), format!("{least} to {}", spec.max_replicas)]);
    for metric in &spec.metrics {
        facts.row(["metric".to_owned(), voice::metric_with_target(metric)]);
    }
    match &spec.behavior {
        Some(behavior) => {
            facts.row(["scale-up", &rules(&behavior.scale_up)]).row(["scale-down", &rules(&behavior.scale_down)])
        }
        None => facts
            .row(["behavior", "none: a sync may double the count, and the way down waits for the cluster's window"]),
    };
    for (label, text) in autoscaler.scaled_object.iter().flat_map(|object| keda::settings(object)) {
        facts.row([label, &text]);
    }
    facts
}

fn rules(rules: &ScalingRules) -> String {
    let policies = list(rules.policies.iter().map(voice::policy), 6);
    let pace = match (rules.select_policy, rules.policies.len()) {
        (SelectPolicy::Disabled, _) => return "disabled".to_owned(),
        (_, 1) => policies,
        (SelectPolicy::Max, _) => format!("the faster of {policies}"),
        (SelectPolicy::Min, _) => format!("the slower of {policies}"),
    };
    let window =
        rules.stabilization_window.map_or("the cluster's window".to_owned(), |window| format!("a window of {window}"));
    let tolerance = rules.tolerance.map(|tolerance| format!("; a tolerance of {}", crate::human::share(tolerance)));
    format!("{window}; {pace}{}", tolerance.unwrap_or_default())
}

fn workload_facts(workload: &ListedWorkload) -> Table {
    let (spec, mut facts) = (&workload.spec, Table::new(["", ""]));
    facts.row(["replicas".to_owned(), spec.replicas.map_or("not stated".to_owned(), |replicas| replicas.to_string())]);
    pod_facts(&spec.template, &mut facts);
    let size = |size| match size {
        CountOrPercent::Count(pods) => pods.to_string(),
        CountOrPercent::Percent(percent) => format!("{percent}%"),
    };
    let updates = match spec.strategy {
        Strategy::RollingUpdate { max_surge, max_unavailable } => {
            format!("rolling, with maxSurge {} and maxUnavailable {}", size(max_surge), size(max_unavailable))
        }
        Strategy::Recreate => "all old pods go first".to_owned(),
        Strategy::Keep | Strategy::Ordinal { partition: None, .. } => "only as pods are deleted".to_owned(),
        Strategy::Ordinal { .. } => "one pod at a time".to_owned(),
    };
    facts.row(["updates", &updates]);
    facts
}

fn pod_facts(pod: &PodTemplate, facts: &mut Table) {
    for container in &pod.containers {
        let [requests, limits] =
            [("requests", &container.requests), ("limits", &container.limits)].map(|(side, list)| {
                if list.0.is_empty() { format!("no {side}") } else { format!("{side} {}", amounts(list)) }
            });
        let label = if container.sidecar { "sidecar" } else { "container" };
        facts.row([label.to_owned(), format!("{}: {requests}; {limits}", container.name)]);
    }
    let placement = &pod.placement;
    let constraints = [
        (placement.node_selector.0.len() + placement.node_affinity.iter().flatten().count(), "node requirement"),
        (placement.tolerations.len(), "toleration"),
        (placement.pod_affinity.len() + placement.pod_anti_affinity.len(), "required pod affinity term"),
        (placement.spread.len(), "spread constraint"),
        (placement.host_ports.len(), "host port"),
    ];
    let constraints = constraints.iter().filter(|(some, _)| *some > 0).map(|(some, noun)| count(*some, noun));
    let keeps_node = match (pod.safe_to_evict, &pod.local_storage) {
        (Some(false), _) => Some("it is marked as not safe to evict".to_owned()),
        (None, Some(volume)) => Some(format!("the volume {volume} is local storage")),
        _ => None,
    };
    let alone = matches!(&pod.containers[..], [only] if only.requests == pod.requests);
    let optional = [
        ("a pod takes", (!alone).then(|| amounts(&pod.requests))),
        (
            "Ready",
            Some(pod.earliest_ready)
                .filter(|delay| delay.millis() > 0)
                .map(|delay| format!("after {delay} at the earliest")),
        ),
        ("priority", pod.priority_class.as_ref().map(|class| format!("{} ({class})", pod.priority))),
        ("placement", Some(list(constraints, 5)).filter(|text| !text.is_empty())),
        ("keeps its node", keeps_node),
        ("refused", pod.refused.clone()),
    ];
    for (label, text) in optional {
        text.map(|text| facts.row([label, &text]));
    }
}

fn amounts(resources: &ResourceList) -> String {
    let each: Vec<_> =
        resources.0.iter().map(|(name, quantity)| format!("{name} {}", amount(name, *quantity))).collect();
    if each.is_empty() { "nothing".to_owned() } else { each.join(", ") }
}

/// Nodes state their memory in KiB, which nobody can read.
fn amount(resource: &str, quantity: Quantity) -> String {
    let exact = quantity.to_string();
    if resource == MEMORY && exact.len() > 7 { format!("{}Mi", quantity.units() >> 20) } else { exact }
}

/// The same, for programs.
pub fn json(inventory: &Inventory) -> Value {
    let daemon_set = |(name, pod): &(String, PodTemplate)| pod_json(name, "DaemonSet", pod);
    let workload = |workload: &ListedWorkload| {
        let mut json = pod_json(&workload.name, workload.kind.name(), &workload.spec.template);
        json["replicas"] = workload.spec.replicas.into();
        json
    };
    json!({
        "hpas": inventory.autoscalers.iter().map(hpa_json).collect::<Value>(),
        "scaledObjects": inventory.autoscalers.iter().filter_map(scaled_object_json).collect::<Value>(),
        "workloads": inventory.workloads.iter().map(workload).collect::<Value>(),
        "daemonSets": inventory.daemon_sets.iter().map(daemon_set).collect::<Value>(),
        "nodeGroups": inventory.node_groups.iter().map(group_json).collect::<Value>(),
        "leftOut": inventory.skipped,
    })
}

fn hpa_json(autoscaler: &ListedAutoscaler) -> Value {
    let metric = |metric: &MetricSpec| {
        let (kind, target) = match metric.target {
            MetricTarget::Utilization(percent) => ("Utilization", percent.to_string()),
            MetricTarget::AverageValue(value) => ("AverageValue", Quantity::from_milli(value.0).to_string()),
            MetricTarget::Value(value) => ("Value", Quantity::from_milli(value.0).to_string()),
        };
        format!("{}/{}/{kind}/{target}", metric.source.type_name(), metric.name)
    };
    json!({
        "name": autoscaler.name,
        "namespace": autoscaler.namespace,
        "target": autoscaler.target,
        "minReplicas": autoscaler.spec.min_replicas,
        "maxReplicas": autoscaler.spec.max_replicas,
        "metrics": autoscaler.spec.metrics.iter().map(metric).collect::<Value>(),
    })
}

fn scaled_object_json(autoscaler: &ListedAutoscaler) -> Option<Value> {
    let object = autoscaler.scaled_object.as_ref()?;
    Some(json!({
        "name": object.name,
        "hpa": autoscaler.name,
        "target": autoscaler.target,
        "minReplicaCount": object.min_replicas,
        "maxReplicaCount": autoscaler.spec.max_replicas,
        "idleReplicaCount": object.idle_replicas,
        "pollingInterval": object.polling_interval,
        "cooldownPeriod": object.cooldown,
        "triggers": object.triggers.iter().map(|trigger| trigger.name.as_str()).collect::<Value>(),
    }))
}

/// The two requests are those that an HPA measures against; the scheduler's also count init containers and overhead.
fn pod_json(name: &str, kind: &str, pod: &PodTemplate) -> Value {
    let request = |resource| match pod.pod_level_requests {
        true => pod.requests.amount(resource),
        false => pod.containers.iter().map(|container| container.requests.amount(resource)).sum(),
    };
    let containers = pod.containers.iter().map(|container| {
        json!({"name": container.name, "requests": list_json(&container.requests), "limits": list_json(&container.limits)})
    });
    json!({
        "name": name,
        "kind": kind,
        "namespace": pod.namespace,
        "cpuRequestMillis": request(CPU).milli().0,
        "memoryRequestBytes": request(MEMORY).units(),
        "effectiveRequests": list_json(&pod.requests),
        "containers": containers.collect::<Value>(),
        "earliestReady": pod.earliest_ready,
        "priority": pod.priority,
        "refused": pod.refused,
    })
}

fn group_json(group: &ObservedGroup) -> Value {
    let taints = group.taints.iter().map(|taint| format!("{}={}:{:?}", taint.key, taint.value, taint.effect));
    json!({
        "name": group.name,
        "nodes": group.count,
        "allocatable": list_json(&group.allocatable),
        "labels": group.labels,
        "taints": taints.collect::<Value>(),
    })
}

fn list_json(resources: &ResourceList) -> Map<String, Value> {
    resources.0.iter().map(|(name, quantity)| (name.clone(), quantity.to_string().into())).collect()
}
