//! What one sync decided, and why.

use replicast_model::{HpaSpec, MetricSource, Milli, Reason, Time};

/// The result of one sync.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    /// When it ran.
    pub time: Time,
    /// The scale's `spec.replicas` before.
    pub current: i32,
    /// The scale's `spec.replicas` afterwards.
    pub replicas: i32,
    /// `status.desiredReplicas`, which a failed sync leaves as it was.
    pub desired: i32,
    /// How far the sync got.
    pub verdict: Verdict,
    /// What each metric asked for; empty if the sync read none.
    pub metrics: Vec<Result<MetricCount, MetricFailure>>,
    /// `status.conditions`.
    pub conditions: Conditions,
}

/// How far a sync got.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verdict {
    /// The count is 0 and the minimum is not, which turns scaling off.
    #[default]
    Disabled,
    /// The count was outside the bounds, and goes to the nearer one with no metric read.
    OutOfBounds,
    /// Another HPA selects the same pods.
    Ambiguous,
    /// Every metric failed, or one did and the others ask for fewer pods.
    MetricsFailed,
    /// The metrics made a proposal.
    Proposed(Proposal),
}

/// The way from the metrics' proposal to the new count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proposal {
    /// The largest count that a metric asked for.
    pub replicas: i32,
    /// The index of that metric.
    pub metric: usize,
    /// The count after stabilization.
    pub stabilized: i32,
    /// If a window changed the count: when the earlier proposal that did so leaves it.
    pub held_until: Option<Time>,
    /// What cut the stabilized count short, if anything.
    pub limit: Option<Limit>,
}

/// A bound or rate limit that was binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// `maxReplicas`.
    MaxReplicas,
    /// `minReplicas`.
    MinReplicas,
    /// With no `behavior`, one sync may double the count, or raise it to 4.
    Doubling,
    /// `selectPolicy: Disabled`.
    Disabled(Direction),
    /// One of the direction's policies.
    Policy {
        /// The direction.
        direction: Direction,
        /// The policy's index.
        index: usize,
        /// The count at the start of its period.
        period_start: i32,
    },
}

/// Up or down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// More pods.
    Up,
    /// Fewer pods.
    Down,
}

/// The one rule that best says why the count is what it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// The count is what the metrics ask for.
    Metric,
    /// The leading metric is within the tolerance.
    Tolerance,
    /// The scale-up window.
    UpWindow,
    /// The scale-down window.
    DownWindow,
    /// A limit on the pace upward.
    UpPolicy,
    /// A limit on the pace downward.
    DownPolicy,
    /// `maxReplicas`.
    MaxReplicas,
    /// `minReplicas`.
    MinReplicas,
    /// The HPA could not work.
    Failed,
    /// The target is at 0, so scaling is off.
    Disabled,
}

/// The arithmetic of one metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetricCount {
    /// The count that it asks for.
    pub replicas: i32,
    /// The mean of the pods' samples, or an Object or External metric's whole value.
    pub value: Milli,
    /// For a utilization target, the whole percent.
    pub utilization: Option<i32>,
    /// Value over target.
    pub ratio: f64,
    /// The ratio again, if missing or unready pods were filled in.
    pub filled_ratio: Option<f64>,
    /// The pods that the last ratio applies to.
    pub basis: u32,
    /// How the pods were treated.
    pub pods: PodTally,
    /// Which rule gave the count.
    pub rule: CountRule,
}

/// The pods by their [`Standing`](crate::Standing).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodTally {
    /// Their samples count.
    pub ready: u32,
    /// Set aside as unready.
    pub unready: u32,
    /// With no sample.
    pub missing: u32,
    /// Being deleted, or failed.
    pub ignored: u32,
}

/// Which rule gave a metric's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountRule {
    /// The ratio times its pods, rounded up.
    Ratio,
    /// The ratio is within the tolerance.
    WithinTolerance,
    /// Filling in put the ratio on the other side of 1, so the count stays.
    Reversed,
    /// The count would move against the ratio, so it stays.
    WrongWay,
}

/// Why a metric gave no count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricFailure {
    /// The request failed, or the reply was empty.
    Unavailable,
    /// The selector matches no pod.
    NoPods,
    /// Every sample was set aside.
    NoUsableSample,
    /// The pods at this index of the reading lack a request.
    MissingRequest(usize),
    /// The requests of the pods with samples add up to nothing.
    NothingRequested,
}

/// An HPA's conditions. One that a sync does not set keeps its last value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    /// `AbleToScale`.
    pub able_to_scale: Option<Condition>,
    /// `ScalingActive`.
    pub scaling_active: Option<Condition>,
    /// `ScalingLimited`.
    pub scaling_limited: Option<Condition>,
}

/// A condition's reason, which also fixes its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in Kubernetes")]
pub enum Condition {
    SucceededGetScale,
    SucceededRescale,
    ReadyForNewScale,
    ScaleUpStabilized,
    ScaleDownStabilized,
    ValidMetricFound,
    ScalingDisabled,
    /// Named after the event of the failure.
    Failed(Reason),
    DesiredWithinRange,
    ScaleUpLimit,
    ScaleDownLimit,
    TooManyReplicas,
    TooFewReplicas,
}

impl Condition {
    /// Whether its status is True.
    pub fn status(self) -> bool {
        !matches!(self, Self::ScalingDisabled | Self::Failed(_) | Self::DesiredWithinRange)
    }

    /// Its reason, in Kubernetes' spelling.
    pub fn reason(self) -> String {
        match self {
            Self::Failed(reason) => reason.name().to_owned(),
            other => format!("{other:?}"),
        }
    }
}

/// The event of a metric that cannot be read.
pub fn failure_reason(source: &MetricSource) -> Reason {
    match source {
        MetricSource::Resource => Reason::FailedGetResourceMetric,
        MetricSource::ContainerResource(_) => Reason::FailedGetContainerResourceMetric,
        MetricSource::Pods => Reason::FailedGetPodsMetric,
        MetricSource::Object { .. } => Reason::FailedGetObjectMetric,
        MetricSource::External(_) => Reason::FailedGetExternalMetric,
    }
}

impl Decision {
    /// The proposal, if the sync made one.
    #[inline]
    pub fn proposal(&self) -> Option<&Proposal> {
        match &self.verdict {
            Verdict::Proposed(proposal) => Some(proposal),
            _ => None,
        }
    }

    /// Whether the count changed.
    #[inline]
    pub fn rescaled(&self) -> bool {
        self.replicas != self.current
    }

    /// Whether the sync records any event.
    #[inline]
    pub fn has_events(&self) -> bool {
        self.rescaled() || matches!(self.verdict, Verdict::Ambiguous) || self.metrics.iter().any(Result::is_err)
    }

    /// The events that the sync records, in order, each with the index of the metric that it is about.
    pub fn events<'a>(&'a self, spec: &'a HpaSpec) -> impl Iterator<Item = (Reason, Option<usize>)> + 'a {
        let failed = self.metrics.iter().zip(&spec.metrics).enumerate().filter(|(_, (count, _))| count.is_err());
        let whole: &[Reason] = match self.verdict {
            Verdict::Ambiguous => &[Reason::AmbiguousSelector, Reason::FailedComputeMetricsReplicas],
            Verdict::MetricsFailed => &[Reason::FailedComputeMetricsReplicas],
            _ if self.rescaled() => &[Reason::SuccessfulRescale],
            _ => &[],
        };
        let failed = failed.map(|(index, (_, metric))| (failure_reason(&metric.source), Some(index)));
        failed.chain(whole.iter().map(|reason| (*reason, None)))
    }

    /// The rule that was binding.
    pub fn binding(&self) -> Binding {
        let proposal = match self.verdict {
            Verdict::Disabled => return Binding::Disabled,
            Verdict::Ambiguous | Verdict::MetricsFailed => return Binding::Failed,
            Verdict::OutOfBounds if self.replicas < self.current => return Binding::MaxReplicas,
            Verdict::OutOfBounds => return Binding::MinReplicas,
            Verdict::Proposed(proposal) => proposal,
        };
        let rule = self.metrics.get(proposal.metric).and_then(|count| Some(count.ok()?.rule));
        match proposal.limit {
            Some(Limit::MaxReplicas) if proposal.replicas >= self.replicas => Binding::MaxReplicas,
            Some(Limit::MinReplicas) => Binding::MinReplicas,
            Some(Limit::Disabled(Direction::Down) | Limit::Policy { direction: Direction::Down, .. }) => {
                Binding::DownPolicy
            }
            Some(Limit::Doubling | Limit::Disabled(_) | Limit::Policy { .. }) => Binding::UpPolicy,
            _ if proposal.stabilized > proposal.replicas.max(0) => Binding::DownWindow,
            _ if proposal.stabilized < proposal.replicas => Binding::UpWindow,
            _ if rule == Some(CountRule::WithinTolerance) => Binding::Tolerance,
            _ => Binding::Metric,
        }
    }
}
