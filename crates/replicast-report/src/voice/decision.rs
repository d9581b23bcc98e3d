//! An HPA's decision in one line.

use replicast_hpa::{Binding, CountRule, Decision, Direction, Limit, MetricFailure, Proposal, Verdict};
use replicast_model::{HpaSpec, PolicyKind, ScalingPolicy};

use super::{count, metric};

/// The rule that was binding, in two or three words.
pub fn binding_name(binding: Binding) -> &'static str {
    match binding {
        Binding::Metric => "metric",
        Binding::Tolerance => "tolerance",
        Binding::UpWindow => "scale-up window",
        Binding::DownWindow => "scale-down window",
        Binding::UpPolicy => "scale-up policy",
        Binding::DownPolicy => "scale-down policy",
        Binding::MaxReplicas => "maxReplicas",
        Binding::MinReplicas => "minReplicas",
        Binding::Failed => "no metric",
        Binding::Disabled => "scaling off",
    }
}

/// What a sync did and why: `scales from 4 to 5: cpu is 72% against a target of 60%, which asks for 5`.
pub fn decision_line(spec: &HpaSpec, decision: &Decision) -> String {
    let failure = |index: usize, failure| metric::failure(&spec.metrics[index], failure, None);
    format!("{}: {}", outcome(decision), reason(spec, decision, &failure))
}

/// `stays at 3`, `scales from 4 to 5`.
pub(super) fn outcome(decision: &Decision) -> String {
    if decision.rescaled() {
        format!("scales from {} to {}", decision.current, decision.replicas)
    } else {
        format!("stays at {}", decision.replicas)
    }
}

/// Says why the metric with some index failed.
pub(super) type FailureWords<'a> = &'a dyn Fn(usize, MetricFailure) -> String;

/// Why the count is what it is.
pub(super) fn reason(spec: &HpaSpec, decision: &Decision, failure: FailureWords<'_>) -> String {
    let mut counts = spec.metrics.iter().zip(&decision.metrics);
    match decision.verdict {
        Verdict::Disabled => "a count of 0 turns the HPA off".to_owned(),
        Verdict::OutOfBounds if decision.replicas < decision.current => "the count was above maxReplicas".to_owned(),
        Verdict::OutOfBounds => "the count was below minReplicas".to_owned(),
        Verdict::Ambiguous => "another HPA selects the same pods, so neither acts".to_owned(),
        Verdict::MetricsFailed => {
            let first = counts.enumerate().find_map(|(index, (_, count))| Some(failure(index, count.err()?)));
            let others = decision.metrics.iter().any(Result::is_ok);
            first.unwrap_or_default() + if others { ", and no pod goes while a metric fails" } else { "" }
        }
        Verdict::Proposed(proposal) => {
            let Some((lead, Ok(count))) = counts.nth(proposal.metric) else { return String::new() };
            let asks = match count.rule {
                CountRule::Ratio if proposal.replicas == i32::MIN => "which overflows the count".to_owned(),
                CountRule::Ratio => format!("which asks for {}", count.replicas),
                CountRule::WithinTolerance if count.filled_ratio.is_none() => {
                    "which is within the tolerance".to_owned()
                }
                _ => "but unready or unmeasured pods cancel that out".to_owned(),
            };
            let restraint = restraint(spec, decision, &proposal).map(|rule| format!(", but {rule}"));
            format!("{}, {asks}{}", metric::standing(lead, count), restraint.unwrap_or_default())
        }
    }
}

/// The window, policy or bound that kept the count from the proposal.
fn restraint(spec: &HpaSpec, decision: &Decision, proposal: &Proposal) -> Option<String> {
    match decision.binding() {
        _ if rests_on_minimum(spec, decision) => Some(limit(spec, Limit::MinReplicas, decision.replicas)),
        Binding::UpWindow => Some("the scale-up window still has a lower proposal".to_owned()),
        Binding::DownWindow => Some(format!("the scale-down window still has a proposal of {}", proposal.stabilized)),
        _ => Some(limit(spec, proposal.limit?, decision.replicas)),
    }
}

/// Whether the metrics ask for less than the minimum, where the count is: it would be there with no window too.
pub(super) fn rests_on_minimum(spec: &HpaSpec, decision: &Decision) -> bool {
    decision.replicas == spec.min_replicas && decision.proposal().is_some_and(|each| each.replicas < spec.min_replicas)
}

/// A bound or rate limit that allowed no more change than to `allowed`.
pub(super) fn limit(spec: &HpaSpec, limit: Limit, allowed: i32) -> String {
    match limit {
        Limit::MaxReplicas => format!("maxReplicas is {allowed}"),
        Limit::MinReplicas => format!("minReplicas is {allowed}"),
        Limit::Doubling => "with no behavior one sync may only double the count, or raise it to 4".to_owned(),
        Limit::Disabled(direction) => format!("{} is disabled by selectPolicy", way(direction)),
        Limit::Policy { direction, index, period_start } => {
            let rules = spec.behavior.as_ref().map(|each| direction.rules(each));
            let pace = rules.and_then(|rules| rules.policies.get(index)).map(policy).unwrap_or_default();
            format!("the {} policy of {pace}, counting from {period_start}, stops at {allowed}", way(direction))
        }
    }
}

/// `1 pod per 30s`.
pub(crate) fn policy(policy: &ScalingPolicy) -> String {
    match policy.kind {
        PolicyKind::Pods => format!("{} per {}", count(policy.value, "pod"), policy.period),
        PolicyKind::Percent => format!("{}% per {}", policy.value, policy.period),
    }
}

pub(super) fn way(direction: Direction) -> &'static str {
    match direction {
        Direction::Up => "scale-up",
        Direction::Down => "scale-down",
    }
}
