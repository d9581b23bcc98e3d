//! `behavior`, completed field by field (`SetDefaults_HorizontalPodAutoscalerBehavior`, `validateScalingRules`).

use std::ops::RangeInclusive;

use replicast_model::{Behavior, Duration, HpaFlags, PolicyKind, Quantity, ScalingPolicy, ScalingRules, SelectPolicy};

use crate::objects::Field;
use crate::problem::Problem;

const DEFAULT_PERIOD: Duration = Duration::from_secs(15);
const FOUR_PODS: ScalingPolicy = ScalingPolicy { kind: PolicyKind::Pods, value: 4, period: DEFAULT_PERIOD };
const ALL_PODS: ScalingPolicy = ScalingPolicy { kind: PolicyKind::Percent, value: 100, period: DEFAULT_PERIOD };

pub(crate) fn read(
    behavior: Field<'_>,
    flags: &HpaFlags,
    dropped: &mut Vec<Problem>,
) -> Result<Option<Behavior>, Problem> {
    if !behavior.is_set() {
        return Ok(None);
    }
    let mut scale_up = rules(behavior.get("scaleUp"), &[FOUR_PODS, ALL_PODS], flags, dropped)?;
    scale_up.stabilization_window.get_or_insert(Duration::ZERO);
    Ok(Some(Behavior { scale_up, scale_down: rules(behavior.get("scaleDown"), &[ALL_PODS], flags, dropped)? }))
}

fn rules(
    rules: Field<'_>,
    default_policies: &[ScalingPolicy],
    flags: &HpaFlags,
    dropped: &mut Vec<Problem>,
) -> Result<ScalingRules, Problem> {
    const SELECT: [(&str, SelectPolicy); 3] =
        [("Max", SelectPolicy::Max), ("Min", SelectPolicy::Min), ("Disabled", SelectPolicy::Disabled)];
    let listed = rules.get("policies");
    let policies = if listed.is_set() { listed.each(policy)? } else { default_policies.to_vec() };
    if policies.is_empty() {
        return Err(listed.must("have at least one policy").help("leave it out to get the default policies"));
    }
    Ok(ScalingRules {
        stabilization_window: seconds(rules.get("stabilizationWindowSeconds"), 0..=3600)?,
        select_policy: rules.get("selectPolicy").one_of(&SELECT)?.unwrap_or(SelectPolicy::Max),
        policies,
        tolerance: tolerance(rules.get("tolerance"), flags, dropped)?,
    })
}

fn policy(policy: Field<'_>) -> Result<ScalingPolicy, Problem> {
    const KINDS: [(&str, PolicyKind); 2] = [("Pods", PolicyKind::Pods), ("Percent", PolicyKind::Percent)];
    let kind = policy.get("type").required(|kind| kind.one_of(&KINDS))?;
    let value = policy.get("value").required(Field::int)?;
    if value < 1 {
        return Err(policy.get("value").must("be at least 1").help("`selectPolicy: Disabled` allows no change"));
    }
    Ok(ScalingPolicy { kind, value, period: policy.get("periodSeconds").required(|period| seconds(period, 1..=1800))? })
}

fn seconds(field: Field<'_>, allowed: RangeInclusive<i64>) -> Result<Option<Duration>, Problem> {
    match field.int()? {
        Some(seconds) if !allowed.contains(&seconds) => {
            Err(field.must(format_args!("be from {} to {}, not {seconds}", allowed.start(), allowed.end())))
        }
        seconds => Ok(seconds.map(Duration::from_secs)),
    }
}

fn tolerance(field: Field<'_>, flags: &HpaFlags, dropped: &mut Vec<Problem>) -> Result<Option<f64>, Problem> {
    let Some(tolerance) = field.quantity()? else { return Ok(None) };
    if !flags.configurable_tolerance {
        let message = format!(
            "`tolerance` has no effect: Kubernetes {} drops it without the feature gate HPAConfigurableTolerance",
            flags.release
        );
        dropped.push(field.problem(message).help("the gate came in 1.33, and is on by default from 1.35"));
        return Ok(None);
    }
    if tolerance < Quantity::ZERO {
        return Err(field.must("not be negative"));
    }
    Ok(Some(approximate(tolerance)))
}

/// `AsApproximateFloat64` of the stored form: its digits times a power of ten, so `50m` is `50 * 0.001`.
fn approximate(quantity: Quantity) -> f64 {
    let mut digits = (quantity.to_f64() * 1e9).round();
    for unit in [1e-9, 1e-6, 1e-3] {
        if digits % 1000.0 != 0.0 {
            return digits * unit;
        }
        digits /= 1000.0;
    }
    digits
}
