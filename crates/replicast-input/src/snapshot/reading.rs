//! One metric's reading, as the controller's metrics client makes it of a reply (`metrics/client.go`).

use replicast_hpa::{PodGroup, PodStatus, Reading, Sample, request_of};
use replicast_model::{Duration, HpaFlags, MetricSource, MetricSpec, Milli, PodTemplate, Release, Time};

use super::pods::Pod;
use super::replies::Replies;
use super::{NamedPod, SampleGap};

/// A pod that the selector matches, or that the replies cover.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member<'a> {
    pub(super) name: &'a str,
    pub(super) pod: &'a Pod<'a>,
    pub(super) status: PodStatus,
    pub(super) template: Option<&'a PodTemplate>,
}

impl<'a> Member<'a> {
    /// A pod as its own object describes it; if it is not `selected`, only its samples count.
    pub(super) fn new(name: &'a str, pod: &'a Pod<'a>, selected: bool) -> Self {
        let object = pod.object.as_ref().filter(|_| selected);
        let (status, template) =
            (object.map_or(PodStatus::Unlisted, |each| each.status), object.map(|each| &each.template));
        Self { name, pod, status, template }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.status != PodStatus::Unlisted
    }

    pub(super) fn is_ready(&self) -> bool {
        self.is_listed() && self.pod.object.as_ref().is_some_and(|object| object.ready)
    }
}

/// Where an HPA's metrics come from.
pub(super) struct Reader<'a> {
    pub(super) replies: &'a Replies<'a>,
    pub(super) namespace: &'a str,
    pub(super) members: &'a [Member<'a>],
    pub(super) flags: &'a HpaFlags,
    pub(super) now: Time,
}

impl Reader<'_> {
    /// The reading, and the pod of each of its groups; `None` if no reply covers the metric.
    pub(super) fn read(&self, metric: &MetricSpec) -> Option<(Reading, Vec<NamedPod>)> {
        let value = match &metric.source {
            MetricSource::Object { kind, name } => self.replies.object(self.namespace, kind, name, &metric.name),
            MetricSource::External(selector) => self.replies.external(&metric.name, selector),
            _ => return self.of_pods(metric),
        };
        Some((Reading::Value(value?), Vec::new()))
    }

    fn of_pods(&self, metric: &MetricSpec) -> Option<(Reading, Vec<NamedPod>)> {
        let (mut groups, mut pods, mut covered, mut broken) = (Vec::new(), Vec::new(), false, false);
        for member in self.members {
            let sample = self.sample(member.pod, metric);
            covered |= sample.is_some();
            let (sample, gap) = sample.map_or((None, None), |sample| (sample.clone().ok(), sample.err()));
            broken |=
                gap == Some(SampleGap::NoContainer) && metric.container().is_some() && self.flags.release < Release(33);
            if member.is_listed() || sample.is_some() {
                let request =
                    member.template.map(|template| request_of(template, &metric.name, metric.container(), self.flags));
                groups.push(PodGroup {
                    count: 1,
                    status: member.status,
                    sample,
                    request: request.and_then(Result::ok),
                });
                let lacks_request = request.and_then(Result::err).map(str::to_owned);
                pods.push(NamedPod { name: member.name.to_owned(), gap, lacks_request });
            }
        }
        covered.then_some((if broken { Reading::Unavailable } else { Reading::Pods(groups) }, pods))
    }

    /// `getPodMetrics` and `getContainerMetrics`; `None` if the reply does not list the pod.
    fn sample(&self, pod: &Pod<'_>, metric: &MetricSpec) -> Option<Result<Sample, SampleGap>> {
        let Some(resource) = metric.resource() else {
            return Some(Ok(Sample {
                value: *pod.metrics.get(metric.name.as_str())?,
                timestamp: self.now,
                window: Duration::ZERO,
            }));
        };
        let usage = pod.usage.as_ref()?;
        let mut counted =
            usage.containers.iter().filter(|(name, _)| metric.container().is_none_or(|only| only == *name)).peekable();
        if counted.peek().is_none() {
            return Some(Err(SampleGap::NoContainer));
        }
        let sum = counted.try_fold(0_i64, |sum, (name, used)| {
            Ok(sum.wrapping_add(used.get(resource).ok_or_else(|| SampleGap::NoValue((*name).to_owned()))?.milli().0))
        });
        Some(sum.map(|sum| Sample {
            value: Milli(sum),
            timestamp: usage.timestamp.unwrap_or(self.now),
            window: usage.window,
        }))
    }
}
