//! PodDisruptionBudgets and ResourceQuotas.

use replicast_model::{
    BudgetRule, CPU, CountOrPercent, DisruptionBudget, MEMORY, Operator, Requirement, ResourceList, ResourceQuota,
    Selector,
};
use serde_json::Value;

use super::selector::nothing;
use super::{Field, meta};
use crate::problem::Problem;

/// Reads a PodDisruptionBudget (`ValidatePodDisruptionBudgetSpec`).
pub(crate) fn budget(object: &Value) -> Result<DisruptionBudget, Problem> {
    let (meta, root) = (meta(object)?, Field::root(object));
    let spec = root.get("spec");
    let rule = match (spec.get("minAvailable").count_or_share()?, spec.get("maxUnavailable").count_or_share()?) {
        (Some(_), Some(_)) => return Err(spec.get("maxUnavailable").must("be left out where `minAvailable` is set")),
        (Some(least), None) => BudgetRule::MinAvailable(least),
        (None, Some(most)) => BudgetRule::MaxUnavailable(most),
        // With neither, the controller expects no pods, and so allows no disruption (`getExpectedPodCount`).
        (None, None) => BudgetRule::MaxUnavailable(CountOrPercent::Count(0)),
    };
    // An empty selector matches every pod in policy/v1, and none in policy/v1beta1.
    let beta = root.get("apiVersion").as_str() == Some("policy/v1beta1");
    let policy = spec.get("unhealthyPodEvictionPolicy").one_of(&[("IfHealthyBudget", false), ("AlwaysAllow", true)])?;
    Ok(DisruptionBudget {
        name: meta.name.to_owned(),
        namespace: meta.namespace.to_owned(),
        selector: spec.get("selector").label_selector()?.filter(|selector| !(beta && selector.0.is_empty())),
        rule,
        always_allow_unhealthy: policy.unwrap_or(false),
    })
}

#[derive(Clone, Copy)]
enum Scope {
    BestEffort(bool),
    /// Pods with a deadline, which no workload's pods have.
    Terminating(bool),
    PriorityClass,
    CrossNamespacePodAffinity,
    VolumeAttributesClass,
}

const SCOPES: [(&str, Scope); 7] = [
    ("BestEffort", Scope::BestEffort(true)),
    ("NotBestEffort", Scope::BestEffort(false)),
    ("Terminating", Scope::Terminating(true)),
    ("NotTerminating", Scope::Terminating(false)),
    ("PriorityClass", Scope::PriorityClass),
    ("CrossNamespacePodAffinity", Scope::CrossNamespacePodAffinity),
    ("VolumeAttributesClass", Scope::VolumeAttributesClass),
];

/// Reads what a ResourceQuota says about pods (`evaluator/core/pods.go`).
pub(crate) fn quota(object: &Value, warnings: &mut Vec<Problem>) -> Result<ResourceQuota, Problem> {
    let (meta, spec) = (meta(object)?, Field::root(object).get("spec"));
    let mut quota = ResourceQuota {
        name: meta.name.to_owned(),
        namespace: meta.namespace.to_owned(),
        pods: None,
        requests: ResourceList::default(),
        limits: ResourceList::default(),
        best_effort: None,
        priority_class: Selector::default(),
    };
    let computed = |name: &str| matches!(name, CPU | MEMORY | "ephemeral-storage");
    for (key, hard) in spec.get("hard").resources()?.0 {
        let (list, resource) = match key.split_once('.') {
            _ if key == "pods" || key == "count/pods" => {
                let pods = hard.units().try_into().unwrap_or(u32::MAX);
                quota.pods = Some(quota.pods.map_or(pods, |earlier| earlier.min(pods)));
                continue;
            }
            Some(("requests", resource)) if resource != "storage" => (&mut quota.requests, resource),
            Some(("limits", resource)) if computed(resource) => (&mut quota.limits, resource),
            _ if computed(&key) || key.starts_with("hugepages-") => (&mut quota.requests, key.as_str()),
            _ => continue,
        };
        list.0.insert(resource.to_owned(), list.get(resource).map_or(hard, |earlier| earlier.min(hard)));
    }
    let plain = spec.get("scopes").items()?.map(|name| (name, None));
    let expressions = spec.get("scopeSelector").get("matchExpressions").items()?;
    for (name, expression) in plain.chain(expressions.map(|expression| (expression.get("scopeName"), Some(expression))))
    {
        match name.required(|name| name.one_of(&SCOPES))? {
            Scope::BestEffort(wanted) => quota.best_effort = Some(wanted),
            Scope::Terminating(false) => {}
            Scope::PriorityClass => quota.priority_class.0.push(match expression {
                Some(expression) => expression.requirement("scopeName")?,
                None => Requirement { key: name.string()?, operator: Operator::Exists, values: Vec::new() },
            }),
            scope => {
                if matches!(scope, Scope::CrossNamespacePodAffinity) {
                    warnings.push(name.problem("this scope is not modelled: the quota covers no pod"));
                }
                quota.priority_class = nothing();
            }
        }
    }
    Ok(quota)
}
