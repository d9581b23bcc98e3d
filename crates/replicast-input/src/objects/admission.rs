//! What the API server's admission plugins add to a pod, and what they refuse.

use std::collections::BTreeMap;

use replicast_model::{
    CPU, Container, HpaFlags, MEMORY, PodTemplate, ResourceList, ResourceQuota, Selector, Toleration,
};
use serde_json::Value;

use super::limit_range::LimitRangeItem;
use super::resources::{Pod, fill, over_limit};
use super::{Field, meta, placement, quota};
use crate::problem::Problem;

const HIGHEST_USER_PRIORITY: i32 = 1_000_000_000;
const PREEMPTION_POLICIES: [(&str, bool); 2] = [("PreemptLowerPriority", false), ("Never", true)];

/// The objects that admission reads.
#[derive(Clone, Debug)]
pub(crate) struct Admission {
    pub(super) pod_level_resources: bool,
    limits: Vec<LimitRangeItem>,
    quotas: Vec<ResourceQuota>,
    priority_classes: BTreeMap<String, PriorityClass>,
    runtime_classes: BTreeMap<String, RuntimeClass>,
}

#[derive(Clone, Copy, Debug)]
struct PriorityClass {
    value: i32,
    never_preempts: bool,
    global_default: bool,
}

#[derive(Clone, Debug)]
struct RuntimeClass {
    overhead: ResourceList,
    node_selector: Selector,
    tolerations: Vec<Toleration>,
}

impl Admission {
    /// That of a cluster with only the built-in PriorityClasses.
    pub(crate) fn new(flags: &HpaFlags) -> Self {
        let class = |(name, value): (&str, i32)| {
            (name.to_owned(), PriorityClass { value, never_preempts: false, global_default: false })
        };
        let built_in = [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];
        Self {
            pod_level_resources: flags.pod_level_resources,
            limits: Vec::new(),
            quotas: Vec::new(),
            priority_classes: built_in.map(class).into(),
            runtime_classes: BTreeMap::new(),
        }
    }

    /// Takes in a LimitRange, ResourceQuota, PriorityClass or RuntimeClass.
    pub(crate) fn add(&mut self, object: &Value) -> Result<(), Problem> {
        let (meta, root) = (meta(object)?, Field::root(object));
        match meta.kind {
            "LimitRange" => {
                for item in root.get("spec").get("limits").items()? {
                    self.limits.extend(LimitRangeItem::read(item, meta.name, meta.namespace)?);
                }
            }
            "ResourceQuota" => self.quotas.push(quota(object, &mut Vec::new())?),
            "PriorityClass" => {
                let class = PriorityClass {
                    value: root.get("value").int()?.unwrap_or(0),
                    never_preempts: root.get("preemptionPolicy").one_of(&PREEMPTION_POLICIES)?.unwrap_or(false),
                    global_default: root.get("globalDefault").boolean()?.unwrap_or(false),
                };
                if class.value > HIGHEST_USER_PRIORITY && !meta.name.starts_with("system-") {
                    return Err(root.get("value").must(format_args!("be at most {HIGHEST_USER_PRIORITY}")));
                }
                self.priority_classes.insert(meta.name.to_owned(), class);
            }
            "RuntimeClass" => {
                let class = RuntimeClass {
                    overhead: root.get("overhead").get("podFixed").resources()?,
                    node_selector: root.get("scheduling").get("nodeSelector").map_selector()?,
                    tolerations: root.get("scheduling").get("tolerations").each(placement::toleration)?,
                };
                self.runtime_classes.insert(meta.name.to_owned(), class);
            }
            _ => {}
        }
        Ok(())
    }

    /// The plugin `Priority`.
    pub(super) fn prioritize(
        &self,
        spec: Field<'_>,
        template: &mut PodTemplate,
        warnings: &mut Vec<Problem>,
    ) -> Result<(), Problem> {
        let (named, stated) = (spec.get("priorityClassName"), spec.get("priority").int()?);
        match named.text()?.map(|name| (name, self.priority_classes.get(name))) {
            Some((name, Some(class))) => class.assign(name, template),
            Some((name, None)) => {
                template.priority_class = Some(name.to_owned());
                if stated.is_none() {
                    let message = format!("PriorityClass `{name}` is not among the manifests, so the priority is 0");
                    warnings.push(named.problem(message).help("add it if the pods can preempt or be preempted"));
                }
            }
            None => self.default_priority(template),
        }
        template.priority = stated.unwrap_or(template.priority);
        template.never_preempts |= spec.get("preemptionPolicy").one_of(&PREEMPTION_POLICIES)?.unwrap_or(false);
        Ok(())
    }

    fn default_priority(&self, template: &mut PodTemplate) {
        let defaults = self.priority_classes.iter().filter(|(_, class)| class.global_default);
        if let Some((name, class)) = defaults.min_by_key(|(_, class)| class.value) {
            class.assign(name, template);
        }
    }

    /// The plugin `RuntimeClass`.
    pub(super) fn apply_runtime_class(
        &self,
        spec: Field<'_>,
        pod: &mut Pod,
        template: &mut PodTemplate,
        warnings: &mut Vec<Problem>,
    ) -> Result<(), Problem> {
        let named = spec.get("runtimeClassName");
        let Some(name) = named.text()? else { return Ok(()) };
        if let Some(class) = self.runtime_classes.get(name) {
            fill(&mut pod.overhead, &class.overhead);
            template.placement.node_selector.0.extend_from_slice(&class.node_selector.0);
            template.placement.tolerations.extend_from_slice(&class.tolerations);
        } else if pod.overhead.0.is_empty() {
            let message = format!("RuntimeClass `{name}` is not among the manifests, so it adds no overhead");
            warnings.push(named.problem(message));
        }
        Ok(())
    }

    /// Completes a template with the pod's resources, after webhooks, `LimitRanger` and `ResourceQuota`.
    pub(super) fn admit(&self, mut pod: Pod, injected: &[Container], mut template: PodTemplate) -> PodTemplate {
        for container in injected {
            pod.inject(container.clone());
        }
        let limits = self.limits.iter().filter(|item| item.namespace == template.namespace);
        for item in limits.clone() {
            pod.apps.iter_mut().chain(&mut pod.init).for_each(|container| item.apply_defaults(container));
        }
        let invalid = pod.containers().find_map(|container| {
            let (resource, request, limit) = over_limit(container)?;
            let name = &container.name;
            Some(format!("the {resource} request of {name}, {request}, is above its default limit, {limit}"))
        });
        template.refused =
            invalid.or_else(|| pod.inconsistency()).or_else(|| limits.clone().find_map(|item| item.refusal(&pod)));
        template.requests = pod.requests();
        template.limits = pod.limits();
        template.non_zero_requests = pod.non_zero_requests();
        template.pod_level_requests = pod.has_own_requests();
        if template.refused.is_none() && !template.pod_level_requests {
            let mut quotas = self.quotas.iter().filter(|quota| quota.covers(&template));
            template.refused = quotas.find_map(|quota| unspecified(quota, &pod));
        }
        template.containers = pod.running();
        template
    }
}

impl PriorityClass {
    fn assign(self, name: &str, template: &mut PodTemplate) {
        template.priority = self.value;
        template.never_preempts = self.never_preempts;
        template.priority_class = Some(name.to_owned());
    }
}

/// `podEvaluator.Constraints`: every container must state the CPU and memory values that a quota counts.
fn unspecified(quota: &ResourceQuota, pod: &Pod) -> Option<String> {
    let missing = |side: &str, hard: &ResourceList, stated: fn(&Container) -> &ResourceList, resource: &str| {
        hard.get(resource)?;
        let lacking = pod.containers().filter(|container| stated(container).get(resource).is_none());
        let names: Vec<_> = lacking.map(|container| container.name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{side}.{resource} for: {}", names.join(",")))
    };
    let limits = [CPU, MEMORY].map(|resource| missing("limits", &quota.limits, |of| &of.limits, resource));
    let requests = [CPU, MEMORY].map(|resource| missing("requests", &quota.requests, |of| &of.requests, resource));
    let missing: Vec<_> = limits.into_iter().chain(requests).flatten().collect();
    (!missing.is_empty()).then(|| format!("failed quota: {}: must specify {}", quota.name, missing.join("; ")))
}
