//! One sync, from the scale to the new count (`reconcileAutoscaler` in `horizontal.go`).

use std::hint::select_unpredictable;
use std::sync::Arc;

use replicast_model::{Duration, HpaFlags, HpaSpec, Reason, Release, Time};

use crate::calculator::Calculator;
use crate::rate_limit::Rescales;
use crate::stabilization::{Entry, Window};
use crate::{
    Condition, Decision, Direction, Limit, MetricFailure, Observation, Proposal, Tolerance, Verdict, failure_reason,
};

/// The controller of one HPA, with all that it remembers.
#[derive(Clone, Debug)]
pub struct Controller {
    spec: Arc<HpaSpec>,
    flags: HpaFlags,
    tolerance: Tolerance,
    highs: Window<true>,
    lows: Window<false>,
    rescales: Rescales,
    decision: Decision,
    synced: bool,
}

impl Controller {
    /// A controller that has not yet run.
    pub fn new(spec: Arc<HpaSpec>, flags: HpaFlags) -> Self {
        let mut controller = Self {
            spec: spec.clone(),
            flags,
            tolerance: Tolerance::of(&spec, &flags),
            highs: Window::new(),
            lows: Window::new(),
            rescales: Rescales::default(),
            decision: Decision::default(),
            synced: false,
        };
        controller.set_spec(spec);
        controller
    }

    /// Takes an edited spec, and keeps the history.
    pub fn set_spec(&mut self, spec: Arc<HpaSpec>) {
        let behavior = spec.behavior.as_ref();
        self.highs.length =
            behavior.and_then(|b| b.scale_down.stabilization_window).unwrap_or(self.flags.downscale_stabilization);
        self.lows.length = behavior.and_then(|b| b.scale_up.stabilization_window).unwrap_or(Duration::ZERO);
        self.tolerance = Tolerance::of(&spec, &self.flags);
        self.spec = spec;
    }

    /// The HPA's spec.
    #[inline]
    pub fn spec(&self) -> &Arc<HpaSpec> {
        &self.spec
    }

    /// The controller's flags.
    pub fn flags(&self) -> &HpaFlags {
        &self.flags
    }

    /// The band in which a ratio changes nothing.
    pub fn tolerance(&self) -> Tolerance {
        self.tolerance
    }

    /// The lengths of the scale-up and the scale-down window.
    pub fn windows(&self) -> (Duration, Duration) {
        (self.lows.length, self.highs.length)
    }

    /// The latest decision; `None` before the first sync.
    #[inline]
    pub fn decision(&self) -> Option<&Decision> {
        self.synced.then_some(&self.decision)
    }

    /// Runs one sync.
    #[inline(always)]
    pub fn sync(&mut self, now: Time, observation: &Observation) -> &Decision {
        let current = observation.spec_replicas;
        if !std::mem::replace(&mut self.synced, true) {
            self.enter(now, current);
        }
        let (min, max) = (self.spec.min_replicas, self.spec.max_replicas);
        let decision = &mut self.decision;
        (decision.time, decision.current, decision.replicas) = (now, current, current);
        decision.metrics.clear();
        decision.conditions.able_to_scale = Some(Condition::SucceededGetScale);

        if current == 0 && min != 0 {
            decision.conditions.scaling_active = Some(Condition::ScalingDisabled);
            self.conclude(Verdict::Disabled, 0);
        } else if current < min || current > max {
            self.conclude(Verdict::OutOfBounds, current.min(max).max(min));
        } else if observation.ambiguous && self.flags.release >= Release(26) {
            decision.conditions.scaling_active = Some(Condition::Failed(Reason::AmbiguousSelector));
            decision.verdict = Verdict::Ambiguous;
        } else {
            match self.propose(now, observation) {
                Ok((replicas, metric)) => self.normalize(now, replicas, metric),
                Err(reason) => {
                    self.decision.conditions.scaling_active = Some(Condition::Failed(reason));
                    self.decision.verdict = Verdict::MetricsFailed;
                }
            }
        }
        &self.decision
    }

    /// The earliest moment at which the same observation could give another decision than the latest, which did not
    /// rescale. Pods whose standing changes with age are the caller's to watch.
    #[inline]
    pub fn next_deadline(&self) -> Time {
        let Some(proposal) = self.decision.proposal() else { return Time::NEVER };
        let windows = self.highs.next_expiry().min(self.lows.next_expiry());
        match (&self.spec.behavior, proposal.limit) {
            (Some(behavior), Some(Limit::Policy { direction, .. })) => {
                windows.min(self.rescales.next_expiry(self.decision.time, direction, behavior))
            }
            _ => windows,
        }
    }

    /// Stands in for the syncs up to `last`, before [`next_deadline`](Self::next_deadline), that would have repeated
    /// the latest decision.
    #[inline]
    pub fn repeat_until(&mut self, last: Time) {
        self.decision.time = last;
        if self.decision.proposal().is_some() {
            self.highs.renew(last);
            self.lows.renew(last);
        }
    }

    /// The largest count that the metrics ask for, and which one does (`computeReplicasForMetrics`).
    #[inline]
    fn propose(&mut self, now: Time, observation: &Observation) -> Result<(i32, usize), Reason> {
        let (mut best, mut first_failure) = (None, None);
        let (calculator, counts) = (
            Calculator { now, flags: &self.flags, tolerance: self.tolerance, observation },
            &mut self.decision.metrics,
        );
        for (index, (metric, reading)) in self.spec.metrics.iter().zip(&observation.readings).enumerate() {
            let result = counts.push_mut(Err(MetricFailure::Unavailable));
            calculator.write(result, metric, reading);
            match result.as_ref().ok().map(|count| count.replicas) {
                // Upstream takes 0 for "none yet", so a later negative count replaces it.
                Some(count) if best.is_none_or(|(most, _)| most == 0 || count > most) => best = Some((count, index)),
                Some(_) => {}
                None => first_failure = first_failure.or(Some(failure_reason(&metric.source))),
            }
        }
        best.filter(|(most, _)| first_failure.is_none() || *most >= observation.spec_replicas)
            .ok_or(first_failure.unwrap_or(Reason::FailedComputeMetricsReplicas))
    }

    #[inline(always)]
    fn enter(&mut self, time: Time, replicas: i32) -> (Entry, Entry) {
        (self.lows.enter(Entry { time, replicas }), self.highs.enter(Entry { time, replicas }))
    }

    /// Stabilizes and limits a proposal (`normalizeDesiredReplicas`, `normalizeDesiredReplicasWithBehaviors`).
    #[inline(always)]
    fn normalize(&mut self, now: Time, replicas: i32, metric: usize) {
        let (current, wanted) = (self.decision.current, replicas.max(0));
        let (low, high) = self.enter(now, wanted);
        let has_behavior = self.spec.behavior.is_some();
        let stabilized = if has_behavior { current.max(low.replicas).min(high.replicas) } else { high.replicas };
        let (holder, length, held) = if stabilized < wanted {
            (low, self.lows.length, Condition::ScaleUpStabilized)
        } else {
            (high, self.highs.length, Condition::ScaleDownStabilized)
        };
        let unchanged = stabilized == wanted;
        let stabilization = select_unpredictable(unchanged, Condition::ReadyForNewScale, held);
        let held_until = select_unpredictable(unchanged, None, Some(holder.time + length));
        let (limited, limit) = if stabilized == current { (current, None) } else { self.limit(now, stabilized) };
        let conditions = &mut self.decision.conditions;
        conditions.scaling_active = Some(Condition::ValidMetricFound);
        conditions.able_to_scale = Some(stabilization);
        conditions.scaling_limited = Some(match limit {
            None => Condition::DesiredWithinRange,
            Some(Limit::MaxReplicas) => Condition::TooManyReplicas,
            Some(Limit::MinReplicas) => Condition::TooFewReplicas,
            Some(_) if limited < stabilized => Condition::ScaleUpLimit,
            Some(_) => Condition::ScaleDownLimit,
        });
        self.conclude(Verdict::Proposed(Proposal { replicas, metric, stabilized, held_until, limit }), limited);
    }

    /// Applies the rate limits and the bounds to a change. A bound wins a tie.
    #[inline(never)]
    fn limit(&self, now: Time, wanted: i32) -> (i32, Option<Limit>) {
        let (current, min, max) = (self.decision.current, self.spec.min_replicas, self.spec.max_replicas);
        let allowance = |direction| {
            let behavior = self.spec.behavior.as_ref()?;
            Some(self.rescales.allowance(now, current, direction, behavior, self.flags.release))
        };
        let cut = if wanted > current {
            let pace = allowance(Direction::Up).unwrap_or((current.saturating_mul(2).max(4), Limit::Doubling));
            Some(if pace.0 < max { pace } else { (max, Limit::MaxReplicas) }).filter(|(most, _)| wanted > *most)
        } else {
            let pace = allowance(Direction::Down).filter(|pace| pace.0 > min);
            Some(pace.unwrap_or((min, Limit::MinReplicas))).filter(|(least, _)| wanted < *least)
        };
        cut.map_or((wanted, None), |(replicas, limit)| (replicas, Some(limit)))
    }

    #[inline(always)]
    fn conclude(&mut self, verdict: Verdict, replicas: i32) {
        let decision = &mut self.decision;
        (decision.verdict, decision.replicas, decision.desired) = (verdict, replicas, replicas);
        if decision.rescaled() {
            decision.conditions.able_to_scale = Some(Condition::SucceededRescale);
            if let Some(behavior) = &self.spec.behavior {
                self.rescales.store(decision.time, replicas.saturating_sub(decision.current), behavior);
            }
        }
    }
}
