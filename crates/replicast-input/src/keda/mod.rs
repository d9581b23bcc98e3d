//! A KEDA ScaledObject, and the HPA that KEDA generates from it. Functions are cited from kedacore/keda v2.20.2.

mod scalers;
mod trigger;

use std::sync::Arc;

use replicast_keda::{FormulaError, check_formula};
use replicast_model::{
    Behavior, COMPOSITE_METRIC, Duration, Fallback, FallbackBehavior, HpaFlags, HpaSpec, MetricSource, MetricSpec,
    MetricTarget, ScaledObject, ScalingModifiers, SelectPolicy, Selector, Trigger,
};
use serde_json::{Map, Value};

pub(crate) use self::trigger::TriggerFacts;
use self::trigger::{Triggers, external_target, number};
use crate::hpa::{self, HpaObject};
use crate::objects::{Field, go_bool, meta};
use crate::problem::{Problem, suggest};

/// What a ScaledObject says besides the HPA that KEDA generates from it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KedaObject {
    pub(crate) hpa_name: String,
    pub(crate) object: Arc<ScaledObject>,
    /// The triggers that measure the length of a queue, each with whether it counts the messages in flight.
    pub(crate) queues: Vec<(String, bool)>,
    /// The triggers whose thresholds are stated nowhere. The object cannot run like that, but it can be shown.
    pub(crate) unknown_thresholds: Vec<(String, Problem)>,
}

/// The threshold that each trigger of a ScaledObject has in its `metadata`, as the trigger's index, the key and the value.
pub fn threshold_keys(manifest: &Value) -> Vec<(usize, &'static str, f64)> {
    let threshold = |(index, trigger): (usize, Field<'_>)| {
        let (key, value) = scalers::stated_threshold(trigger.get("type").as_str()?, trigger.get("metadata"))?;
        Some((index, key, value))
    };
    let triggers = Field::root(manifest).get("spec").get("triggers").items();
    triggers.into_iter().flatten().enumerate().filter_map(threshold).collect()
}

/// Reads a ScaledObject. `facts` gives what the scenario says of the trigger with a name.
pub(crate) fn read<'a>(
    manifest: &'a Value,
    flags: &HpaFlags,
    facts: &dyn Fn(&str) -> TriggerFacts,
    warnings: &mut Vec<Problem>,
) -> Result<(HpaObject<'a>, KedaObject), Problem> {
    let (name, root) = (meta(manifest)?.name, Field::root(manifest));
    let spec = root.get("spec");
    let target_kind = spec.get("scaleTargetRef").get("kind").text()?.unwrap_or("Deployment");
    let target_name = spec.get("scaleTargetRef").get("name").required(Field::text)?;
    let advanced = spec.get("advanced");
    let modified = advanced.get("scalingModifiers").entries()?.next().is_some();
    let Triggers { external, resources, queues, unknown_thresholds } =
        Triggers::read(spec.get("triggers"), modified, facts, warnings)?;
    let (min_replicas, max_replicas, idle_replicas) = bounds(spec)?;
    let polling_interval = spec.get("pollingInterval").seconds()?.unwrap_or(Duration::from_secs(30));
    if polling_interval == Duration::ZERO {
        return Err(spec.get("pollingInterval").must("be at least 1"));
    }
    // `getBoolAnnotation`: whatever is not false is true.
    let annotated = |key| Ok(root.annotation(key).scalar()?.is_some_and(|text| go_bool(&text) != Some(false)));
    let paused_replicas = root.annotation("autoscaling.keda.sh/paused-replicas").parsed::<u16>()?.map(u32::from);
    let object = ScaledObject {
        name: name.to_owned(),
        polling_interval,
        cooldown: spec.get("cooldownPeriod").seconds()?.unwrap_or(Duration::from_mins(5)),
        initial_cooldown: spec.get("initialCooldownPeriod").seconds()?.unwrap_or_default(),
        min_replicas,
        idle_replicas,
        modifiers: modified.then(|| modifiers(advanced.get("scalingModifiers"), &external)).transpose()?,
        fallback: fallback(spec.get("fallback"), &external, modified)?,
        triggers: external,
        paused: paused_replicas.is_some() || annotated("autoscaling.keda.sh/paused")?,
        paused_replicas,
        scale_in_paused: annotated("autoscaling.keda.sh/paused-scale-in")?,
        scale_out_paused: annotated("autoscaling.keda.sh/paused-scale-out")?,
        force_activation: annotated("autoscaling.keda.sh/force-activation")?,
        restores_replicas: advanced.get("restoreToOriginalReplicaCount").boolean()?.unwrap_or(false),
    };
    let (config, mut no_effect) = (advanced.get("horizontalPodAutoscalerConfig"), Vec::new());
    note_without_effect(spec, &object, &resources, &mut no_effect);
    let spec = HpaSpec {
        min_replicas: min_replicas.max(1).cast_signed(),
        max_replicas: max_replicas.cast_signed(),
        metrics: metrics(&object, resources),
        behavior: behavior(config.get("behavior"), &object, flags, &mut no_effect)?,
    };
    warnings.extend_from_slice(&no_effect);
    let hpa_name = config.get("name").text()?.map_or_else(|| format!("keda-hpa-{name}"), str::to_owned);
    let keda = KedaObject { hpa_name, object: Arc::new(object), queues, unknown_thresholds };
    Ok((HpaObject { target_kind, target_name, spec, no_effect }, keda))
}

/// The least, the largest and the idle count (`CheckReplicaCountBoundsAreValid`).
fn bounds(spec: Field<'_>) -> Result<(u32, u32, Option<u32>), Problem> {
    let (min, max) = (spec.get("minReplicaCount").count()?, spec.get("maxReplicaCount").count()?.unwrap_or(100));
    let idle = spec.get("idleReplicaCount").count()?;
    let least = min.unwrap_or(0).max(1);
    if max < least {
        return Err(spec.get("maxReplicaCount").must(format_args!("be at least {least}, the HPA's minimum")));
    }
    if idle.is_some_and(|idle| min.is_none() || idle >= least) {
        return Err(spec.get("idleReplicaCount").must("be below `minReplicaCount`"));
    }
    Ok((min.unwrap_or(0), max, idle))
}

/// `ValidateAndCompileScalingModifiers`.
fn modifiers(field: Field<'_>, triggers: &[Trigger]) -> Result<ScalingModifiers, Problem> {
    let formula = field.get("formula").required(Field::scalar)?.into_owned();
    let names: Vec<_> = triggers.iter().map(|trigger| trigger.name.as_str()).collect();
    check_formula(&formula, &names).map_err(|error| {
        let help = if let FormulaError::UnknownName(name) = &error { Some(suggest(name, &names)) } else { None };
        Problem { help, ..field.get("formula").problem(format!("`formula` cannot be used: {error}")) }
    })?;
    let target = external_target(field.get("metricType"), field.get("target").required(number)?, field.get("target"))?;
    Ok(ScalingModifiers { formula, target, activation: number(field.get("activationTarget"))?.unwrap_or(0.0) })
}

/// `CheckFallbackValid`.
fn fallback(field: Field<'_>, triggers: &[Trigger], modified: bool) -> Result<Option<Fallback>, Problem> {
    const BEHAVIORS: [(&str, FallbackBehavior); 5] = [
        ("static", FallbackBehavior::Static),
        ("currentReplicas", FallbackBehavior::CurrentReplicas),
        ("currentReplicasIfHigher", FallbackBehavior::CurrentReplicasIfHigher),
        ("currentReplicasIfLower", FallbackBehavior::CurrentReplicasIfLower),
        ("scalingModifiers", FallbackBehavior::ScalingModifiers),
    ];
    if !field.is_set() {
        return Ok(None);
    }
    if triggers.is_empty() {
        return Err(field.problem("`fallback` needs a trigger other than cpu and memory"));
    }
    let behavior = field.get("behavior").one_of(&BEHAVIORS)?.unwrap_or(FallbackBehavior::Static);
    if behavior == FallbackBehavior::ScalingModifiers && !modified {
        return Err(field.get("behavior").problem("this `behavior` needs a formula in `advanced.scalingModifiers`"));
    }
    Ok(Some(Fallback {
        failure_threshold: field.get("failureThreshold").required(Field::count)?,
        replicas: field.get("replicas").required(Field::count)?,
        behavior,
    }))
}

/// `getScaledObjectMetricSpecs`.
fn metrics(object: &ScaledObject, mut metrics: Vec<MetricSpec>) -> Vec<MetricSpec> {
    if let Some(modifiers) = &object.modifiers {
        metrics.retain(|metric| metric.source == MetricSource::Resource);
        let source = MetricSource::External(Selector::default());
        metrics.push(MetricSpec { source, name: COMPOSITE_METRIC.to_owned(), target: modifiers.target });
    } else {
        metrics.extend(object.triggers.iter().map(Trigger::metric));
        metrics.sort_by_key(|metric| metric.source.type_name());
    }
    metrics
}

/// `newHPAForScaledObject`: pausing a direction gives the HPA a `behavior` if it has none.
fn behavior(
    stated: Field<'_>,
    object: &ScaledObject,
    flags: &HpaFlags,
    dropped: &mut Vec<Problem>,
) -> Result<Option<Behavior>, Problem> {
    let empty = Value::Object(Map::new());
    let needed = !stated.is_set() && (object.scale_in_paused || object.scale_out_paused);
    let mut behavior = hpa::behavior::read(if needed { Field::root(&empty) } else { stated }, flags, dropped)?;
    if let Some(Behavior { scale_up, scale_down }) = &mut behavior {
        for (rules, paused) in [(scale_up, object.scale_out_paused), (scale_down, object.scale_in_paused)] {
            rules.select_policy = if paused { SelectPolicy::Disabled } else { rules.select_policy };
        }
    }
    Ok(behavior)
}

/// Settings that KEDA accepts and then does nothing with.
fn note_without_effect(spec: Field<'_>, object: &ScaledObject, resources: &[MetricSpec], notes: &mut Vec<Problem>) {
    let Some(modifiers) = &object.modifiers else { return };
    let fractional = matches!(modifiers.target, MetricTarget::Value(target) | MetricTarget::AverageValue(target) if target.0 % 1000 != 0);
    if fractional && object.fallback.is_some() {
        let message = "`fallback` has no effect unless the `target` of `scalingModifiers` is a whole number";
        notes.push(spec.get("fallback").problem(message));
    }
    if resources.iter().any(|metric| metric.source != MetricSource::Resource) {
        let message = "a trigger with `containerName` has no effect beside `scalingModifiers`: KEDA drops it";
        notes.push(spec.get("triggers").problem(message));
    }
}
