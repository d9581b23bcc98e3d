//! The objects that own pods: their selectors, replicas and update strategies.

use std::sync::Arc;

use replicast_model::CountOrPercent::{Count, Percent};
use replicast_model::{
    Container, CountOrPercent, Duration, PodTemplate, Selector, Strategy, Toleration, WorkloadKind, WorkloadSpec,
};
use serde_json::Value;

use super::selector::nothing;
use super::template::pod_template;
use super::{Admission, Field, Role, meta};
use crate::problem::Problem;

/// A workload's manifest, read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorkloadObject {
    pub(crate) kind: WorkloadKind,
    pub(crate) spec: WorkloadSpec,
    /// The pods that its scale subresource reports as its own.
    pub(crate) selector: Selector,
}

/// The kind and name of the object whose template a Rollout uses.
pub(crate) fn workload_ref(object: &Value) -> Option<(&str, &str)> {
    let reference = Field::root(object).get("spec").get("workloadRef");
    Some((reference.get("kind").as_str()?, reference.get("name").as_str()?))
}

/// Reads an object whose role is [`Role::Workload`]. `referenced` is the object that [`workload_ref`] names.
pub(crate) fn workload(
    object: &Value,
    referenced: Option<&Value>,
    admission: &Admission,
    injected: &[Container],
    warnings: &mut Vec<Problem>,
) -> Result<WorkloadObject, Problem> {
    let (root, namespace) = (Field::root(object), meta(object)?.namespace);
    let Role::Workload(kind) = Role::of(object) else { return Err(root.get("kind").must("be a workload's")) };
    let spec = root.get("spec");
    if kind == WorkloadKind::Pod {
        let template = Arc::new(pod_template(root, namespace, admission, injected, warnings)?);
        let spec = WorkloadSpec { replicas: Some(1), template, strategy: Strategy::Keep, min_ready: Duration::ZERO };
        return Ok(WorkloadObject { kind, spec, selector: nothing() });
    }
    let reference = spec.get("workloadRef");
    let (template, inherited) = match referenced {
        Some(referenced) => {
            let source = workload(referenced, None, admission, injected, &mut Vec::new()).map_err(|problem| {
                reference.problem(format!("in the object that `workloadRef` names, {}", problem.message))
            })?;
            (source.spec.template, Some(source.selector))
        }
        None if reference.is_set() => {
            return Err(reference
                .problem("the object that `workloadRef` names is not among the manifests")
                .help("add it"));
        }
        None => (Arc::new(owned_template(spec, namespace, admission, injected, warnings)?), None),
    };
    let selector = match inherited {
        Some(selector) if !spec.get("selector").is_set() => selector,
        _ => selector(root, kind, &template, warnings)?,
    };
    if spec.get("paused").boolean()? == Some(true) {
        warnings.push(spec.get("paused").unmodelled("a new template rolls out at once"));
    }
    let spec = WorkloadSpec {
        replicas: spec.get("replicas").count()?,
        template,
        strategy: strategy(root, kind, warnings)?,
        min_ready: spec.get("minReadySeconds").seconds()?.unwrap_or_default(),
    };
    Ok(WorkloadObject { kind, spec, selector })
}

/// Reads a DaemonSet's pod, with the tolerations that its controller adds (`AddOrUpdateDaemonPodTolerations`).
pub(crate) fn daemon_set(
    object: &Value,
    admission: &Admission,
    warnings: &mut Vec<Problem>,
) -> Result<PodTemplate, Problem> {
    let spec = Field::root(object).get("spec");
    let mut template = owned_template(spec, meta(object)?.namespace, admission, &[], warnings)?;
    let conditions = ["not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"];
    let toleration = |name| Toleration { key: Some(format!("node.kubernetes.io/{name}")), ..Toleration::default() };
    template.placement.tolerations.extend(conditions.map(toleration));
    Ok(template)
}

fn owned_template(
    spec: Field<'_>,
    namespace: &str,
    admission: &Admission,
    injected: &[Container],
    warnings: &mut Vec<Problem>,
) -> Result<PodTemplate, Problem> {
    let written = spec.get("template");
    if spec.entries().is_ok() && !written.is_set() {
        let help = "if this is a patch, give the rendered manifests instead, as from `kustomize build`";
        return Err(written.problem("`spec.template` is missing").help(help));
    }
    let restart_policy = written.get("spec").get("restartPolicy");
    if restart_policy.text()?.is_some_and(|policy| policy != "Always") {
        return Err(restart_policy.must("be Always in a workload's template"));
    }
    let deadline = written.get("spec").get("activeDeadlineSeconds");
    if deadline.is_set() {
        return Err(deadline.must("be left out of a workload's template"));
    }
    pod_template(written, namespace, admission, injected, warnings)
}

fn api_version(root: Field<'_>) -> &str {
    root.get("apiVersion").as_str().unwrap_or_default()
}

fn selector(
    root: Field<'_>,
    kind: WorkloadKind,
    template: &PodTemplate,
    warnings: &mut Vec<Problem>,
) -> Result<Selector, Problem> {
    let field = root.get("spec").get("selector");
    let selector = match kind {
        WorkloadKind::ReplicationController | WorkloadKind::DeploymentConfig => field.map_selector()?,
        _ => field.label_selector()?.unwrap_or_default(),
    };
    if selector.0.is_empty() {
        if api_version(root) == "apps/v1" {
            warnings.push(field.problem("a cluster demands a `selector`; the template's labels stand in for it"));
        }
        return Ok(if template.labels.is_empty() { nothing() } else { Selector::matching(&template.labels) });
    }
    if !selector.matches(&template.labels) {
        let help = "give `spec.template.metadata.labels` every label that the selector asks for";
        return Err(field.problem("`selector` does not match the template's labels").help(help));
    }
    Ok(selector)
}

fn strategy(root: Field<'_>, kind: WorkloadKind, warnings: &mut Vec<Problem>) -> Result<Strategy, Problem> {
    let spec = root.get("spec");
    let strategy = spec.get("strategy");
    match kind {
        WorkloadKind::Deployment => {
            let parameters = strategy.get("rollingUpdate");
            match strategy.get("type").one_of(&[("RollingUpdate", true), ("Recreate", false)])? {
                Some(false) if parameters.is_set() => Err(parameters.must("be left out with the type Recreate")),
                Some(false) => Ok(Strategy::Recreate),
                _ if api_version(root) == "extensions/v1beta1" => rolling(parameters, Count(1)),
                _ => rolling(parameters, Percent(25)),
            }
        }
        WorkloadKind::DeploymentConfig => {
            match strategy.get("type").one_of(&["Rolling", "Recreate", "Custom"].map(|name| (name, name)))? {
                Some("Recreate") => return Ok(Strategy::Recreate),
                Some("Custom") => warnings.push(strategy.unmodelled("updates are rolling ones")),
                _ => {}
            }
            rolling(strategy.get("rollingParams"), Percent(25))
        }
        WorkloadKind::Rollout => rollout_strategy(strategy, warnings),
        WorkloadKind::StatefulSet => ordinal_strategy(root, warnings),
        _ => Ok(Strategy::Keep),
    }
}

/// `ValidateRollingUpdateDeployment`.
fn rolling(parameters: Field<'_>, default: CountOrPercent) -> Result<Strategy, Problem> {
    let unavailable = parameters.get("maxUnavailable");
    let max_surge = parameters.get("maxSurge").count_or_percent()?.unwrap_or(default);
    match (max_surge, unavailable.count_or_share()?.unwrap_or(default)) {
        (Count(0) | Percent(0), Count(0) | Percent(0)) => Err(unavailable.must("not be 0 when `maxSurge` is 0")),
        (max_surge, max_unavailable) => Ok(Strategy::RollingUpdate { max_surge, max_unavailable }),
    }
}

fn rollout_strategy(strategy: Field<'_>, warnings: &mut Vec<Problem>) -> Result<Strategy, Problem> {
    let (canary, blue_green) = (strategy.get("canary"), strategy.get("blueGreen"));
    if blue_green.is_set() {
        warnings.push(blue_green.unmodelled("a whole new set of pods starts, and old pods go as new ones are Ready"));
        return Ok(Strategy::RollingUpdate { max_surge: Percent(100), max_unavailable: Count(0) });
    }
    if canary.get("steps").has_items() {
        warnings.push(canary.get("steps").unmodelled("an update is a rolling one with no pauses"));
    }
    if canary.get("trafficRouting").is_set() {
        warnings.push(canary.get("trafficRouting").unmodelled("all Ready pods share the load evenly"));
    }
    rolling(canary, Percent(25))
}

fn ordinal_strategy(root: Field<'_>, warnings: &mut Vec<Problem>) -> Result<Strategy, Problem> {
    let spec = root.get("spec");
    let update = spec.get("updateStrategy");
    let (parameters, claims) = (update.get("rollingUpdate"), spec.get("volumeClaimTemplates"));
    if parameters.get("maxUnavailable").count_or_share()?.is_some_and(|most| most != Count(1)) {
        warnings.push(parameters.get("maxUnavailable").unmodelled("a StatefulSet updates one pod at a time"));
    }
    if claims.has_items() {
        warnings.push(claims.unmodelled("the volumes tie the pods to no zone, and count toward no quota"));
    }
    let rolls = update.get("type").one_of(&[("RollingUpdate", true), ("OnDelete", false)])?;
    let partition = parameters.get("partition").count()?.unwrap_or(0);
    let parallel = spec.get("podManagementPolicy").one_of(&[("OrderedReady", false), ("Parallel", true)])?;
    Ok(Strategy::Ordinal {
        parallel: parallel.unwrap_or(false),
        partition: rolls.unwrap_or(api_version(root) != "apps/v1beta1").then_some(partition),
    })
}
