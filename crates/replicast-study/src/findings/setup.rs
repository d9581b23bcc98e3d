//! Findings that need no run: faults of the manifests and settings themselves.

use replicast_hpa::{Tolerance, request_of};
use replicast_input::{Fact, Scenario};
use replicast_model::{
    Autoscaler, ClusterSpec, Duration, Expander, GroupId, MetricSpec, MetricTarget, NodeGroup, PODS, Plan, PodTemplate,
    Quantity, TaintEffect, WorkloadId,
};

use super::finding::{Finding, Idle, Severity, Symptom};
use super::spell::{Loss, Spell};

/// What is wrong with a scenario whatever its load.
pub(super) fn setup_findings(scenario: &Scenario) -> Vec<Finding> {
    let (plan, mut findings) = (scenario.plan(), Vec::new());
    let mut add = |workload, (severity, symptom)| {
        findings.push(Finding { severity, workload, when: Spell::default(), loss: Loss::default(), symptom });
    };
    for fact in scenario.facts() {
        match fact {
            Fact::UnusableApi { api, object } => {
                add(None, (Severity::Critical, Symptom::UnusableApiService { api, object }))
            }
            Fact::AutoscalerLeftOut { workload, metric } => {
                add(Some(workload), (Severity::Note, Symptom::AutoscalerLeftOut { metric }))
            }
            Fact::NoEffect { path } => add(None, no_effect(Idle::Path(path))),
            Fact::TraceGaps { file, column, count, total, .. } => {
                add(None, (Severity::Note, Symptom::TraceGaps { file, column, gaps: count, total }))
            }
            Fact::CoarseTrace { .. } => {}
        }
    }
    if plan.cluster.priorities.is_some() && !plan.cluster.autoscaler.expander.contains(&Expander::Priority) {
        add(None, no_effect(Idle::Priorities));
    }
    for (id, workload) in plan.each_workload() {
        let Some((hpa, spec)) = workload.autoscaler.as_ref().zip(workload.spec.as_ref()) else { continue };
        let stated = spec.replicas.filter(|_| !is_dump(scenario, id));
        let stated = stated.map(|replicas| (Severity::Note, Symptom::ReplicasInManifest { replicas }));
        stated.into_iter().chain(of_autoscaler(plan, hpa, &spec.template)).for_each(|found| add(Some(id), found));
    }
    findings
}

fn no_effect(setting: Idle) -> (Severity, Symptom) {
    (Severity::Note, Symptom::NoEffect { setting })
}

/// An object that was read from a cluster always has `replicas`, whatever its manifest says.
fn is_dump(scenario: &Scenario, workload: WorkloadId) -> bool {
    scenario.object_of(workload).is_some_and(|object| object.is_from_cluster())
}

fn of_autoscaler(plan: &Plan, hpa: &Autoscaler, pod: &PodTemplate) -> impl Iterator<Item = (Severity, Symptom)> {
    let (spec, tolerance) = (&hpa.spec, Tolerance::of(&hpa.spec, &plan.hpa));
    let rivals =
        (!hpa.rivals.is_empty()).then(|| (Severity::Critical, Symptom::CompetingHpas { rivals: hpa.rivals.clone() }));
    let overlap = (!hpa.also_selects.is_empty())
        .then(|| (Severity::Warning, Symptom::OverlappingSelectors { others: hpa.also_selects.clone() }));
    let out_of_reach = spec.metrics.iter().find_map(|metric| {
        let (MetricTarget::Utilization(target), ceiling) = (metric.target, ceiling(plan, metric, pod)?) else {
            return None;
        };
        let ratio = f64::from(ceiling) / f64::from(target);
        let symptom = || (Severity::Warning, Symptom::TargetOutOfReach { metric: metric.clone(), ceiling });
        (ratio <= 1.0 || tolerance.covers(ratio)).then(symptom)
    });
    let window = spec.behavior.as_ref().and_then(|behavior| behavior.scale_up.stabilization_window);
    let short = window.filter(|window| *window > Duration::ZERO && *window < plan.hpa.sync_period);
    let short = short.map(|window| no_effect(Idle::ShortWindow(window)));
    [rivals, overlap, out_of_reach, short, does_not_fit(&plan.cluster, pod, spec.max_replicas)].into_iter().flatten()
}

/// The utilization of pods whose containers are all at their limits, if all have one.
fn ceiling(plan: &Plan, metric: &MetricSpec, pod: &PodTemplate) -> Option<i32> {
    let resource = metric.resource()?;
    let request = request_of(pod, resource, metric.container(), &plan.hpa).ok()?;
    let counted = pod.containers.iter().filter(|each| metric.container().is_none_or(|name| name == each.name));
    let limit: Quantity = counted.map(|each| each.limits.get(resource)).sum::<Option<_>>()?;
    limit.milli().0.checked_mul(100)?.checked_div(request.0)?.try_into().ok()
}

fn does_not_fit(cluster: &ClusterSpec, pod: &PodTemplate, max: i32) -> Option<(Severity, Symptom)> {
    let groups = (0..).map(GroupId).zip(&cluster.node_groups).filter(|(_, group)| may_run_on(pod, group));
    let (mut room, mut ids) = (0_u64, Vec::new());
    for (id, group) in groups {
        room = room.saturating_add(pods_per_node(cluster, group, pod).saturating_mul(group.max.into()));
        if room >= max.unsigned_abs().into() {
            return None;
        }
        ids.push(id);
    }
    (!cluster.node_groups.is_empty()).then_some((Severity::Note, Symptom::MaxDoesNotFit { max, room, groups: ids }))
}

fn may_run_on(pod: &PodTemplate, group: &NodeGroup) -> bool {
    let mut barring = group.taints.iter().filter(|taint| taint.effect != TaintEffect::PreferNoSchedule);
    pod.placement.selects(&group.labels) && barring.all(|taint| pod.placement.tolerates(taint))
}

/// By requests alone, beside the DaemonSets.
fn pods_per_node(cluster: &ClusterSpec, group: &NodeGroup, pod: &PodTemplate) -> u64 {
    let daemons =
        || cluster.daemon_sets.iter().filter_map(|set| set.template.as_deref()).filter(|each| may_run_on(each, group));
    let fitting = pod.requests.0.iter().filter_map(|(resource, request)| {
        let taken: Quantity = daemons().map(|daemon| daemon.requests.amount(resource)).sum();
        group.allocatable.amount(resource).milli().0.saturating_sub(taken.milli().0).checked_div(request.milli().0)
    });
    let slots = group.allocatable.amount(PODS).units().saturating_sub(daemons().count() as i64);
    fitting.fold(slots, i64::min).try_into().unwrap_or(0)
}
