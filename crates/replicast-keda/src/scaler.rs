//! One trigger: its scaler's value, its count of failures, and its cache.

use jiff::Timestamp;
use replicast_model::{
    Fallback, FallbackBehavior, KafkaTopic, MetricTarget, Milli, ScaledObject, Scaler, Time, Trigger,
};

use crate::cron::Clock;
use crate::{Answer, Scale, TriggerState};

/// What KEDA remembers of a trigger.
#[derive(Clone, Debug)]
pub(crate) struct ScalerState {
    clock: Option<Clock>,
    /// Failures in a row. It stops one past the threshold, since nothing changes from there on.
    pub(crate) failures: u32,
    /// The latest poll's answer, with `useCachedMetrics`.
    pub(crate) cache: Option<Answer>,
}

impl ScalerState {
    pub(crate) fn new(trigger: &Trigger, epoch: Timestamp) -> Self {
        let clock = if let Scaler::Cron(window) = &trigger.scaler { Clock::new(window, epoch) } else { None };
        Self { clock, failures: 0, cache: None }
    }

    /// When its value next changes by itself.
    pub(crate) fn next_change(&self) -> Time {
        self.clock.as_ref().map_or(Time::NEVER, |clock| clock.until)
    }

    /// `GetMetricsAndActivity`. `source` is the scenario's metric; `None` is a failure.
    pub(crate) fn read(&mut self, now: Time, trigger: &Trigger, source: Option<f64>) -> TriggerState {
        let state = |answer, active| TriggerState { answer, active };
        match (&trigger.scaler, &mut self.clock, source) {
            (Scaler::Cron(window), Some(clock), _) => {
                let open = clock.is_open(now);
                state(Answer::Value(Milli(if open { i64::from(window.replicas) * 1000 } else { 0 })), open)
            }
            (Scaler::Plain, _, Some(value)) => state(Answer::Value(thousandths(value)), value > trigger.activation),
            (Scaler::Kafka(topic), _, Some(value)) => {
                let lag = (value.round() as i64).max(0);
                let reported = reported_lag(lag, (amount(trigger.target).0 / 1000).max(1), *topic);
                let value = Milli(reported.saturating_mul(1000));
                let answer = if reported == lag { Answer::Value(value) } else { Answer::Partitioned { value, lag } };
                state(answer, lag as f64 > trigger.activation)
            }
            _ => state(Answer::Failed, false),
        }
    }

    /// `GetMetricsWithFallback`: counts a failure or clears the count, and past the threshold stands in for the value.
    pub(crate) fn with_fallback(
        &mut self,
        answer: Answer,
        trigger: &Trigger,
        object: &ScaledObject,
        scale: Scale,
    ) -> Answer {
        let target = object.modifiers.as_ref().map_or(trigger.target, |modifiers| modifiers.target);
        // `HasValidFallback` parses a formula's target as a whole number.
        let valid = object.modifiers.is_none() || amount(target).0 % 1000 == 0;
        let Some(fallback) = object.fallback.filter(|_| valid) else { return answer };
        if answer != Answer::Failed {
            self.failures = 0;
            return answer;
        }
        self.failures = self.failures.min(fallback.failure_threshold).saturating_add(1);
        if self.failures > fallback.failure_threshold { stand_in(fallback, target, scale) } else { answer }
    }
}

/// `doFallback`: the value at which the HPA asks for the fallback's count.
fn stand_in(fallback: Fallback, target: MetricTarget, scale: Scale) -> Answer {
    let replicas = match fallback.behavior {
        FallbackBehavior::Static => fallback.replicas,
        FallbackBehavior::CurrentReplicas => scale.replicas,
        FallbackBehavior::CurrentReplicasIfHigher => fallback.replicas.max(scale.replicas),
        FallbackBehavior::CurrentReplicasIfLower => fallback.replicas.min(scale.replicas),
        FallbackBehavior::ScalingModifiers => return Answer::Nil,
    };
    let factor = match (target, scale.ready) {
        (MetricTarget::Value(_), 0) => return Answer::Failed,
        (MetricTarget::Value(_), ready) => f64::from(replicas) / f64::from(ready),
        _ => f64::from(replicas),
    };
    Answer::Fallback { value: Milli((amount(target).0 as f64 * factor) as i64), replicas }
}

/// `kafkaScaler.getTotalLag`: consumers beyond the partitions would be idle, so the lag stops asking for them.
fn reported_lag(lag: i64, threshold: i64, topic: KafkaTopic) -> i64 {
    let partitions = i64::from(topic.partitions);
    let mut reported = lag;
    if topic.even {
        // `getNextFactorThatBalancesConsumersToTopicPartitions`.
        let needed = (lag.saturating_add(threshold - 1) / threshold).max(1);
        reported =
            (needed..partitions).find(|count| partitions % count == 0).unwrap_or(partitions).saturating_mul(threshold);
    }
    // Messages are taken to be spread over the partitions as evenly as they can be.
    let most = if topic.only_lagging { partitions.min(lag) } else { partitions };
    if reported / threshold > most { most * threshold } else { reported }
}

/// `quantityFromFloat64`.
fn thousandths(value: f64) -> Milli {
    Milli(if value.is_finite() && value > 0.0 { (value * 1000.0).round() as i64 } else { 0 })
}

/// An External metric's threshold.
pub(crate) fn amount(target: MetricTarget) -> Milli {
    match target {
        MetricTarget::AverageValue(amount) | MetricTarget::Value(amount) => amount,
        MetricTarget::Utilization(_) => Milli(0),
    }
}
