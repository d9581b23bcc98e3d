//! What the controller can read in one sync.

use replicast_model::{Duration, HpaFlags, Milli, PodTemplate, Time};

/// The target's scale, its pods and the metrics replies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The scale's `spec.replicas`.
    pub spec_replicas: i32,
    /// The scale's `status.replicas`.
    pub status_replicas: i32,
    /// The pods that the selector matches.
    pub listed_pods: u32,
    /// Those of them that are Running and Ready.
    pub ready_pods: u32,
    /// Whether another HPA selects one of them.
    pub ambiguous: bool,
    /// One for each metric of the spec.
    pub readings: Vec<Reading>,
}

/// The reply for one metric.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reading {
    /// The request failed, or returned no series.
    #[default]
    Unavailable,
    /// For Resource, ContainerResource and Pods: every listed pod, and every sample.
    Pods(Vec<PodGroup>),
    /// For Object and External: the value, or the sum of the series.
    Value(Milli),
}

/// Pods that look the same to one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PodGroup {
    /// How many; at least 1.
    pub count: u32,
    /// Their status.
    pub status: PodStatus,
    /// Each one's sample.
    pub sample: Option<Sample>,
    /// Each one's request, as [`request_of`] gives it. Only a utilization target reads it.
    pub request: Option<Milli>,
}

/// A pod's value of a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The sum over its containers, each rounded up.
    pub value: Milli,
    /// When it was taken.
    pub timestamp: Time,
    /// The time that it covers.
    pub window: Duration,
}

/// What the controller reads of a pod's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodStatus {
    /// There is a sample, but no such pod in the list.
    Unlisted,
    /// Being deleted, or phase Failed.
    Ending,
    /// Phase Pending.
    Pending,
    /// Any other phase, with no Ready condition or no start time.
    Unreported,
    /// Any other phase.
    Started {
        /// `status.startTime`.
        start_time: Time,
        /// Whether the Ready condition's status is False, as against True or Unknown.
        not_ready: bool,
        /// The Ready condition's `lastTransitionTime`.
        transition: Time,
    },
}

impl PodStatus {
    /// A pod that has been Ready for a long time.
    pub const SETTLED: Self =
        Self::Started { start_time: Time::LONG_AGO, not_ready: false, transition: Time::LONG_AGO };
}

/// How a metric treats a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its sample counts.
    Ready,
    /// Its sample is dropped, and it counts as 0 on the way up.
    Unready,
    /// It has no sample, and counts as whatever slows the change.
    Missing,
    /// It plays no part.
    Ignored,
    /// It is not in the list; its sample counts toward an average value only.
    Unlisted,
}

impl PodGroup {
    /// `groupPods`. Only a CPU metric doubts the samples of pods that have just started.
    #[inline]
    pub fn standing(&self, now: Time, cpu: bool, flags: &HpaFlags) -> Standing {
        let doubted = match (self.status, self.sample) {
            (PodStatus::Unlisted, _) => return Standing::Unlisted,
            (PodStatus::Ending, _) => return Standing::Ignored,
            (PodStatus::Pending, _) => return Standing::Unready,
            (_, None) => return Standing::Missing,
            (PodStatus::Unreported, _) => true,
            (PodStatus::Started { start_time, not_ready, transition }, Some(sample)) => {
                if start_time + flags.cpu_initialization_period > now {
                    not_ready || sample.timestamp < transition + sample.window
                } else {
                    not_ready && start_time + flags.initial_readiness_delay > transition
                }
            }
        };
        if cpu && doubted { Standing::Unready } else { Standing::Ready }
    }
}

/// The request that utilization is measured against (`calculateRequests`), for a whole pod or for one container.
///
/// # Errors
/// The name of a container that lacks it.
pub fn request_of<'a>(
    pod: &'a PodTemplate,
    resource: &str,
    container: Option<&'a str>,
    flags: &HpaFlags,
) -> Result<Milli, &'a str> {
    if container.is_none() && flags.pod_level_resources && pod.pod_level_requests {
        let name = pod.containers.first().map_or("", |first| &first.name);
        return pod.requests.get(resource).map(|request| request.milli()).ok_or(name);
    }
    let mut counted = pod.containers.iter().filter(|each| container.is_none_or(|name| name == each.name)).peekable();
    if let (Some(name), None, 35..) = (container, counted.peek(), flags.release.0) {
        return Err(name);
    }
    counted.try_fold(Milli(0), |sum, each| {
        let request = each.requests.get(resource).ok_or(each.name.as_str())?;
        Ok(Milli(sum.0.saturating_add(request.milli().0)))
    })
}
