//! KEDA's ScaledObject, less what it passes on to the HPA that it generates.

use jiff::tz::TimeZone;

use crate::{Duration, MetricSource, MetricSpec, MetricTarget, Selector};

/// The name of the External metric that a formula gives.
pub const COMPOSITE_METRIC: &str = "composite-metric";

/// What a ScaledObject asks of KEDA itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaledObject {
    /// The name.
    pub name: String,
    /// `pollingInterval`; positive.
    pub polling_interval: Duration,
    /// `cooldownPeriod`.
    pub cooldown: Duration,
    /// `initialCooldownPeriod`.
    pub initial_cooldown: Duration,
    /// `minReplicaCount`, which unlike the HPA's minimum may be 0.
    pub min_replicas: u32,
    /// `idleReplicaCount`.
    pub idle_replicas: Option<u32>,
    /// The triggers other than `cpu` and `memory`, which only the HPA reads.
    pub triggers: Vec<Trigger>,
    /// `advanced.scalingModifiers`.
    pub modifiers: Option<ScalingModifiers>,
    /// `fallback`.
    pub fallback: Option<Fallback>,
    /// The annotation `paused` or `paused-replicas`: there is no poll and no HPA.
    pub paused: bool,
    /// The annotation `paused-replicas`.
    pub paused_replicas: Option<u32>,
    /// The annotation `paused-scale-in`.
    pub scale_in_paused: bool,
    /// The annotation `paused-scale-out`.
    pub scale_out_paused: bool,
    /// The annotation `force-activation`.
    pub force_activation: bool,
    /// `advanced.restoreToOriginalReplicaCount`.
    pub restores_replicas: bool,
}

/// A trigger that gives the HPA an External metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Trigger {
    /// Its `name`, else its `type`. The HPA's metric and the scenario's usage have this name.
    pub name: String,
    /// Where its value comes from.
    pub scaler: Scaler,
    /// Its threshold, with its `metricType`.
    pub target: MetricTarget,
    /// It is active above this value.
    pub activation: f64,
    /// `useCachedMetrics`: the HPA gets the value of the latest poll.
    pub cached: bool,
}

impl Trigger {
    /// Whether it reads the clock, and so no metric of the scenario.
    pub fn is_cron(&self) -> bool {
        matches!(self.scaler, Scaler::Cron(_))
    }

    /// The HPA's metric for it.
    pub fn metric(&self) -> MetricSpec {
        MetricSpec { source: MetricSource::External(Selector::default()), name: self.name.clone(), target: self.target }
    }
}

/// Where a trigger's value comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Scaler {
    /// The scenario's metric, as it is.
    Plain,
    /// The scenario's metric, as a consumer group's lag.
    Kafka(KafkaTopic),
    /// The clock.
    Cron(CronWindow),
}

/// What shapes the lag that a Kafka trigger reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KafkaTopic {
    /// How many partitions there are; positive.
    pub partitions: u32,
    /// `limitToPartitionsWithLag`.
    pub only_lagging: bool,
    /// `ensureEvenDistributionOfPartitions`.
    pub even: bool,
}

/// The hours of a cron trigger.
#[derive(Clone, Debug, PartialEq)]
pub struct CronWindow {
    /// `start`, in five fields.
    pub start: String,
    /// `end`, in five fields.
    pub end: String,
    /// `timezone`.
    pub zone: TimeZone,
    /// `desiredReplicas`.
    pub replicas: u32,
}

/// A formula whose result takes the place of all the triggers' metrics.
#[derive(Clone, Debug, PartialEq)]
pub struct ScalingModifiers {
    /// `formula`, in the language `expr`.
    pub formula: String,
    /// `target`, with `metricType`.
    pub target: MetricTarget,
    /// `activationTarget`.
    pub activation: f64,
}

/// What the HPA is told while a trigger keeps failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fallback {
    /// `failureThreshold`.
    pub failure_threshold: u32,
    /// `replicas`.
    pub replicas: u32,
    /// `behavior`.
    pub behavior: FallbackBehavior,
}

/// Which count a fallback aims at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FallbackBehavior {
    /// `fallback.replicas`.
    Static,
    /// The current count.
    CurrentReplicas,
    /// The larger of the two.
    CurrentReplicasIfHigher,
    /// The smaller of the two.
    CurrentReplicasIfLower,
    /// None: the trigger is `nil` in the formula.
    ScalingModifiers,
}
