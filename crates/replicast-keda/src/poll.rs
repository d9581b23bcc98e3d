//! What a poll saw and decided.

use replicast_model::{Milli, Reason, Time};

/// One poll of a ScaledObject, with its reasons.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Poll {
    /// When it ran.
    pub time: Time,
    /// One for each of the object's triggers.
    pub triggers: Vec<TriggerState>,
    /// What `scalingModifiers` made of them.
    pub composite: Option<Answer>,
    /// The scale's `spec.replicas` before.
    pub current: u32,
    /// The same after.
    pub replicas: u32,
    /// What was done, and why.
    pub outcome: Outcome,
}

/// What a poll made of one trigger.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TriggerState {
    /// Its metric.
    pub answer: Answer,
    /// Whether it counts as active.
    pub active: bool,
}

/// What KEDA has for a metric.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Answer {
    /// The value.
    Value(Milli),
    /// A Kafka lag, changed so that the consumers suit the topic's partitions.
    Partitioned {
        /// What the HPA gets.
        value: Milli,
        /// The real lag.
        lag: i64,
    },
    /// The source has failed too often, and a value is made up that asks for so many replicas.
    Fallback {
        /// What the HPA gets.
        value: Milli,
        /// The count that it stands for.
        replicas: u32,
    },
    /// The source has failed too often, and is `nil` in the formula.
    Nil,
    /// The source failed, and no fallback applies yet.
    #[default]
    Failed,
}

impl Answer {
    /// What the HPA gets.
    pub fn value(self) -> Option<Milli> {
        match self {
            Self::Value(value) | Self::Partitioned { value, .. } | Self::Fallback { value, .. } => Some(value),
            Self::Nil | Self::Failed => None,
        }
    }
}

/// The branch that a poll took (`scaleExecutor.RequestScale`, v2.20.2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// An annotation stops the polls and the HPA.
    Paused,
    /// Active, so the workload was woken.
    Activated,
    /// Active, but `paused-scale-out` keeps the workload asleep.
    ActivationPaused,
    /// Active; the count is the HPA's business.
    Active,
    /// A trigger failed, so nothing is done, and the time of the last activity stays as it is.
    Failing,
    /// Inactive, but not yet for long enough.
    CoolingDown {
        /// From when a poll puts the workload to sleep.
        until: Time,
    },
    /// Inactive for long enough, so the workload was put to zero, or to `idleReplicaCount`.
    Deactivated,
    /// Inactive, but `paused-scale-in` keeps the workload awake.
    DeactivationPaused,
    /// Inactive, and below `minReplicaCount`, so it was raised to that.
    RaisedToMinimum,
    /// Inactive, with nothing to do.
    #[default]
    Inactive,
}

impl Outcome {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paused => "Paused",
            Self::Activated => "Activated",
            Self::ActivationPaused => "ActivationPaused",
            Self::Active => "Active",
            Self::Failing => "Failing",
            Self::CoolingDown { .. } => "CoolingDown",
            Self::Deactivated => "Deactivated",
            Self::DeactivationPaused => "DeactivationPaused",
            Self::RaisedToMinimum => "RaisedToMinimum",
            Self::Inactive => "Inactive",
        }
    }
}

impl Poll {
    /// When the cooldown ends, if it is running.
    pub fn cooldown_end(&self) -> Option<Time> {
        if let Outcome::CoolingDown { until } = self.outcome { Some(until) } else { None }
    }

    /// The Kubernetes events that it records.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        let failure = if self.composite.is_some() { Reason::KEDAMetricSourceFailed } else { Reason::KEDAScalerFailed };
        let failures = self.triggers.iter().filter(|trigger| trigger.answer == Answer::Failed).map(move |_| failure);
        failures.chain(match self.outcome {
            Outcome::Activated => Some(Reason::KEDAScaleTargetActivated),
            Outcome::Deactivated => Some(Reason::KEDAScaleTargetDeactivated),
            _ => None,
        })
    }
}
