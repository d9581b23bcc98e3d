//! The space that `tune` picks by itself for an HPA or a ScaledObject, within the guards on its advice.

use std::cmp::Ordering;

use replicast_engine::WorkloadTotals;
use replicast_input::{Document, Scenario};
use replicast_model::{
    HpaSpec, MetricSpec, PolicyKind, ScalingPolicy, ScalingRules, SelectPolicy, Workload, WorkloadId,
};
use serde_json::{Value, json};

use super::space::{Grade, Knob};
use super::targets::{is_round, ladder};

/// Stabilization windows, in seconds.
const DOWN_WINDOWS: [i64; 17] = [0, 15, 30, 60, 90, 120, 180, 240, 300, 420, 600, 900, 1200, 1500, 1800, 2700, 3600];
const UP_WINDOWS: [i64; 8] = [0, 15, 30, 60, 90, 120, 180, 300];
/// Those that people write.
const ROUND_WINDOWS: [i64; 11] = [0, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600];
/// A trace hides what happens between its rows. Advice neither follows a fall sooner than this, nor ignores a rise for
/// longer, unless today's settings do.
const A_MINUTE: i64 = 60;

/// `type`, `value` and `periodSeconds`.
type Policy = (PolicyKind, i32, i64);
const PODS: PolicyKind = PolicyKind::Pods;
const PERCENT: PolicyKind = PolicyKind::Percent;
/// The first of each list is Kubernetes' default.
const UP_POLICIES: [&[Policy]; 6] = [
    &[(PODS, 4, 15), (PERCENT, 100, 15)],
    &[(PODS, 10, 15), (PERCENT, 300, 15)],
    &[(PODS, 4, 60), (PERCENT, 100, 60)],
    &[(PODS, 2, 60), (PERCENT, 50, 60)],
    &[(PODS, 4, 60)],
    &[(PODS, 1, 60)],
];
const DOWN_POLICIES: [&[Policy]; 11] = [
    &[(PERCENT, 100, 15)],
    &[(PERCENT, 50, 60)],
    &[(PERCENT, 25, 60)],
    &[(PERCENT, 10, 60)],
    &[(PERCENT, 25, 300)],
    &[(PERCENT, 10, 300)],
    &[(PODS, 2, 60)],
    &[(PODS, 1, 60)],
    &[(PODS, 1, 120)],
    &[(PODS, 1, 300)],
    &[(PODS, 1, 600)],
];

/// An autoscaler as it is today.
pub(super) struct Tuned<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) id: WorkloadId,
    pub(super) object: &'a Document,
    pub(super) spec: &'a HpaSpec,
    /// Of the span that the search sees.
    pub(super) totals: &'a WorkloadTotals,
}

impl Tuned<'_> {
    /// Its knobs.
    pub(super) fn knobs(&self) -> Vec<Knob> {
        let behavior = self.spec.behavior.as_ref();
        let (up, down) = (behavior.map(|each| &each.scale_up), behavior.map(|each| &each.scale_down));
        let mut knobs = Vec::new();
        // Where too few pods show as no risk at all, slower or leaner scaling would look free.
        if self.shows_risk() {
            knobs.extend(self.targets());
            knobs.extend(self.max_replicas());
            knobs.extend(self.direction(true, up));
        }
        knobs.push(self.min_replicas());
        knobs.extend(self.direction(false, down));
        knobs.extend(self.cooldown());
        knobs
    }

    /// Whether the scenario says how much a pod can take, as a capacity or as CPU that follows the load.
    pub(super) fn shows_risk(&self) -> bool {
        let Workload { model, spec, .. } = self.workload();
        let containers = spec.iter().flat_map(|spec| spec.template.containers.iter().enumerate());
        let mut usages = containers.filter_map(|(index, container)| {
            let sized = [&container.requests, &container.limits].iter().any(|list| list.get("cpu").is_some());
            model.usage_of(index, &container.name).filter(|_| sized)
        });
        let loaded = model.load.is_some();
        (loaded && (model.capacity.is_some() || model.jobs.is_some()))
            || usages.any(|usage| usage.cpu.total.is_some() || (loaded && usage.cpu.per_load > 0.0))
    }

    pub(super) fn workload(&self) -> &Workload {
        &self.scenario.plan().workloads[self.id.index()]
    }

    pub(super) fn is_keda(&self) -> bool {
        self.object.kind() == "ScaledObject"
    }

    pub(super) fn path(&self, field: &str) -> String {
        format!("{}:spec.{field}", self.scenario.address(self.object))
    }

    pub(super) fn metrics(&self) -> &[MetricSpec] {
        &self.spec.metrics
    }

    fn min_replicas(&self) -> Knob {
        let stated = self.object.tree()["spec"]["minReplicaCount"].as_f64();
        let today = if self.is_keda() { stated.unwrap_or(0.0) } else { self.spec.min_replicas.into() };
        let peak = f64::from(self.totals.peak_replicas).max(today);
        let value = |count: f64| {
            let usual = if count <= 20.0 || is_round(count) { Grade::Round } else { Grade::Fine };
            (count, json!(count as i64), if count > peak { Grade::Lavish } else { usual })
        };
        let counts = ladder(today.min(2.0), 4.0 * peak).filter(|count| count.fract() == 0.0);
        let counts = counts.filter(|count| *count <= peak || is_round(*count));
        let field = if self.is_keda() { "minReplicaCount" } else { "minReplicas" };
        Knob::new(self.path(field), (today, json!(today as i64)), counts.map(value))
            .weighing(4)
            .safer_when(Ordering::Greater)
    }

    /// Only upward, and only where the count comes near it.
    fn max_replicas(&self) -> Option<Knob> {
        let today = f64::from(self.spec.max_replicas);
        let at_least =
            |factor: f64| ladder(today * factor, today * factor * 2.0).find(|n| is_round(*n) && n.fract() == 0.0);
        let counts = [1.2, 1.5, 2.0, 3.0, 5.0, 10.0].into_iter().filter_map(at_least);
        let near = 2.0 * f64::from(self.totals.peak_replicas) > today || self.totals.unserved > 0.0;
        let values = counts.map(|count| (count, json!(count as i64), Grade::Round));
        let field = if self.is_keda() { "maxReplicaCount" } else { "maxReplicas" };
        near.then(|| Knob::new(self.path(field), (today, json!(today as i64)), values).safer_when(Ordering::Greater))
    }

    /// KEDA's wait before it goes to zero.
    fn cooldown(&self) -> Option<Knob> {
        let spec = &self.object.tree()["spec"];
        let idles = spec["minReplicaCount"].as_i64().unwrap_or(0) == 0 || !spec["idleReplicaCount"].is_null();
        let today = spec["cooldownPeriod"].as_i64().unwrap_or(300);
        let others = DOWN_WINDOWS.into_iter().filter(|seconds| *seconds >= A_MINUTE);
        (self.is_keda() && idles).then(|| seconds(self.path("cooldownPeriod"), today, others, |_| true).weighing(2))
    }

    /// The window, the policies, `selectPolicy` and the tolerance of one direction.
    fn direction(&self, up: bool, rules: Option<&ScalingRules>) -> Vec<Knob> {
        let flags = &self.scenario.plan().hpa;
        let behavior = if self.is_keda() { "advanced.horizontalPodAutoscalerConfig.behavior" } else { "behavior" };
        let path = |field: &str| self.path(&format!("{behavior}.{}.{field}", if up { "scaleUp" } else { "scaleDown" }));
        let window =
            rules.and_then(|rules| rules.stabilization_window).or((!up).then_some(flags.downscale_stabilization));
        let (window, window_path) = (window.unwrap_or_default().millis() / 1000, path("stabilizationWindowSeconds"));
        let window = if up {
            seconds(window_path, window, UP_WINDOWS, |other| other <= window.max(A_MINUTE)).weighing(2)
        } else {
            seconds(window_path, window, DOWN_WINDOWS, |other| other >= window.min(A_MINUTE)).weighing(4)
        };
        let mut knobs = vec![window, self.policies(path("policies"), up, rules)];
        // A direction that is disabled was meant to be.
        let select = rules.map_or(SelectPolicy::Max, |rules| rules.select_policy);
        if select != SelectPolicy::Disabled {
            let today = if select == SelectPolicy::Max { (1.0, json!("Max")) } else { (0.0, json!("Min")) };
            let others =
                [(0.0, json!("Min"), if up { Grade::Fine } else { Grade::Round }), (1.0, json!("Max"), Grade::Round)];
            let several = up || rules.is_some_and(|rules| rules.policies.len() > 1);
            knobs.extend(several.then(|| Knob::new(path("selectPolicy"), today, others)));
        }
        if flags.configurable_tolerance {
            let today = rules.and_then(|rules| rules.tolerance).unwrap_or(flags.tolerance);
            // A wider tolerance upward is a higher target by another name.
            let most = if up { today.max(0.1) } else { 0.3 };
            let others = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3].into_iter().filter(|other| *other <= most);
            let others = others.map(|other| (other, json!(other.to_string()), Grade::Round));
            knobs.push(Knob::new(path("tolerance"), (today, json!(today.to_string())), others).weighing(2));
        }
        knobs
    }

    /// Ordered by how many pods they let go or come in a minute. Advice never slows a scale-up.
    fn policies(&self, path: String, up: bool, rules: Option<&ScalingRules>) -> Knob {
        let usual: &[&[Policy]] = if up { &UP_POLICIES } else { &DOWN_POLICIES };
        let written = |policy: &ScalingPolicy| (policy.kind, policy.value, policy.period.millis() / 1000);
        let today: Vec<_> = rules.map_or(usual[0].to_vec(), |rules| rules.policies.iter().map(written).collect());
        let pace = |policies: &[Policy], replicas: f64| {
            let of_one = |&(kind, value, period): &Policy| {
                let pods = if kind == PODS { value.into() } else { (replicas * f64::from(value) / 100.0).ceil() };
                pods * 60.0 / period as f64
            };
            policies.iter().map(of_one).fold(0.0, f64::max)
        };
        let as_json = |policies: &[Policy]| {
            let one = |&(kind, value, period): &Policy| json!({"type": if kind == PODS { "Pods" } else { "Percent" }, "value": value, "periodSeconds": period});
            policies.iter().map(one).collect::<Value>()
        };
        let (mean, range) =
            (self.totals.mean_replicas, [self.spec.min_replicas, self.spec.max_replicas].map(f64::from));
        let other = |policies: &&[Policy]| {
            let slows = up && range.iter().any(|replicas| pace(policies, *replicas) < pace(&today, *replicas));
            (pace(policies, mean), as_json(policies), if slows { Grade::Fine } else { Grade::Round })
        };
        Knob::new(path, (pace(&today, mean), as_json(&today)), usual.iter().map(other)).weighing(if up { 1 } else { 2 })
    }
}

fn seconds(path: String, today: i64, others: impl IntoIterator<Item = i64>, advisable: impl Fn(i64) -> bool) -> Knob {
    let grade =
        |other: i64| if advisable(other) && ROUND_WINDOWS.contains(&other) { Grade::Round } else { Grade::Fine };
    Knob::new(
        path,
        (today as f64, json!(today)),
        others.into_iter().map(|other| (other as f64, json!(other), grade(other))),
    )
}
