//! A decision in the shape of an HPA's status and events.

use replicast_hpa::{Condition, MetricCount};
use replicast_model::{MetricSource, MetricSpec, MetricTarget, Milli, Quantity};
use serde_json::{Map, Value, json};

use super::account::Account;
use super::events::hpa_events;

/// The counts, conditions, events and current metrics after a sync.
pub(super) fn observed(account: &Account<'_>) -> Value {
    let (spec, decision) = (account.controller.spec(), account.decision);
    let state = |condition: Condition| {
        let status = if condition.status() { "True" } else { "False" };
        json!({"status": status, "reason": condition.reason(), "message": meaning(condition)})
    };
    let all = decision.conditions;
    let conditions = [
        ("AbleToScale", all.able_to_scale),
        ("ScalingActive", all.scaling_active),
        ("ScalingLimited", all.scaling_limited),
    ];
    let conditions: Map<_, _> =
        conditions.into_iter().filter_map(|(kind, each)| Some((kind.to_owned(), state(each?)))).collect();
    let events = hpa_events(spec, decision, &|index, failure| account.failure(index, failure));
    let events = events.into_iter().map(|(reason, message)| json!({"reason": reason, "message": message}));
    let metrics = spec.metrics.iter().zip(&decision.metrics).enumerate();
    // The controller leaves an empty entry for a metric that failed.
    let metrics = metrics.map(|(index, (metric, count))| {
        count.map_or(json!({"type": ""}), |count| current(metric, &count, account.has_percent_only(index)))
    });

    let mut json = json!({"replicas": decision.replicas, "desiredReplicas": decision.desired});
    if let Some(proposal) = decision.proposal() {
        json["proposedReplicas"] = proposal.replicas.into();
    }
    (json["conditions"], json["events"], json["currentMetrics"]) =
        (conditions.into(), events.collect(), metrics.collect());
    json
}

pub(super) fn quantity(value: Milli) -> String {
    Quantity::from_milli(value.0).to_string()
}

fn current(metric: &MetricSpec, count: &MetricCount, percent_only: bool) -> Value {
    let current = match (metric.target, count.utilization) {
        (_, Some(percent)) if percent_only => json!({"averageUtilization": percent}),
        (_, Some(percent)) => json!({"averageValue": quantity(count.value), "averageUtilization": percent}),
        (MetricTarget::Value(_), _) => json!({"value": quantity(count.value)}),
        _ if metric.is_per_pod() => json!({"averageValue": quantity(count.value)}),
        _ => {
            json!({"averageValue": quantity(Milli((count.value.0 as f64 / f64::from(count.basis.max(1))).ceil() as i64))})
        }
    };
    let named = json!({"name": metric.name});
    let (key, mut block) = match &metric.source {
        MetricSource::Resource => ("resource", named),
        MetricSource::ContainerResource(container) => {
            ("containerResource", json!({"name": metric.name, "container": container}))
        }
        MetricSource::Pods => ("pods", json!({"metric": named})),
        MetricSource::Object { kind, name } => {
            ("object", json!({"metric": named, "describedObject": {"kind": kind, "name": name}}))
        }
        MetricSource::External(_) => ("external", json!({"metric": named})),
    };
    block["current"] = current;
    json!({"type": metric.source.type_name(), key: block})
}

fn meaning(condition: Condition) -> &'static str {
    match condition {
        Condition::SucceededGetScale => "the target's count was read",
        Condition::SucceededRescale => "a new count was written",
        Condition::ReadyForNewScale => "no window changed the proposal",
        Condition::ScaleUpStabilized => "the scale-up window has a lower proposal",
        Condition::ScaleDownStabilized => "the scale-down window has a higher proposal",
        Condition::ValidMetricFound => "the metrics gave a count",
        Condition::ScalingDisabled => "a count of 0 turns the HPA off",
        Condition::Failed(_) => "no count could be worked out",
        Condition::DesiredWithinRange => "no bound or policy changed the count",
        Condition::ScaleUpLimit => "the count may not rise any faster",
        Condition::ScaleDownLimit => "the count may not fall any faster",
        Condition::TooManyReplicas => "the count would be above maxReplicas",
        Condition::TooFewReplicas => "the count would be below minReplicas",
    }
}
