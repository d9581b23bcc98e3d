//! Pods as the HPA controller reads them, each with what the metrics APIs say about it.

use std::collections::BTreeMap;

use replicast_hpa::PodStatus;
use replicast_model::{Duration, Labels, Milli, PodTemplate, ResourceList, Time};

use crate::objects::{Field, PodResources, pod_resources};
use crate::problem::Problem;
use crate::trace::parse_timestamp;

/// The pods of one namespace, by name.
pub(super) type Pods<'a> = BTreeMap<&'a str, Pod<'a>>;

/// All that is known of one pod.
#[derive(Debug, Default)]
pub(super) struct Pod<'a> {
    pub(super) labels: Labels,
    /// `None` if only a metrics reply names it.
    pub(super) object: Option<PodObject>,
    pub(super) usage: Option<PodUsage<'a>>,
    /// Its custom metrics, by name.
    pub(super) metrics: BTreeMap<&'a str, Milli>,
}

#[derive(Debug)]
pub(super) struct PodObject {
    pub(super) status: PodStatus,
    /// Whether it is Running and Ready (`getReadyPodsCount`).
    pub(super) ready: bool,
    pub(super) template: PodTemplate,
}

/// A `PodMetrics`.
#[derive(Debug)]
pub(super) struct PodUsage<'a> {
    pub(super) timestamp: Option<Time>,
    pub(super) window: Duration,
    pub(super) containers: Vec<(&'a str, ResourceList)>,
}

impl Pod<'_> {
    /// Takes in the pod's own object.
    pub(super) fn read(&mut self, pod: Field<'_>) -> Result<(), Problem> {
        let status = pod.get("status");
        let condition = status.get("conditions").items()?.find(|each| each.get("type").as_str() == Some("Ready"));
        let state = condition.map(|ready| ready.get("status").string()).transpose()?.unwrap_or_default();
        let phase = status.get("phase").text()?;
        let status = match (phase, condition, timestamp(status.get("startTime"))?) {
            _ if pod.get("metadata").get("deletionTimestamp").is_set() => PodStatus::Ending,
            (Some("Failed"), ..) => PodStatus::Ending,
            (Some("Pending"), ..) => PodStatus::Pending,
            (_, Some(ready), Some(start_time)) => PodStatus::Started {
                start_time,
                not_ready: state.eq_ignore_ascii_case("False"),
                transition: timestamp(ready.get("lastTransitionTime"))?.unwrap_or(Time::LONG_AGO),
            },
            _ => PodStatus::Unreported,
        };
        let spec = pod.get("spec");
        let PodResources { containers, requests, pod_level_requests } =
            pod_resources(spec.required(|spec| Ok(spec.value()))?)
                .map_err(|problem| problem.under(&spec.problem("").pointer))?;
        let template = PodTemplate { containers, requests, pod_level_requests, ..PodTemplate::default() };
        let ready = phase == Some("Running") && state.eq_ignore_ascii_case("True");
        (self.labels, self.object) =
            (pod.get("metadata").get("labels").labels()?, Some(PodObject { status, ready, template }));
        Ok(())
    }

    /// The latest moment that is known to have passed.
    pub(super) fn newest(&self) -> Option<Time> {
        let changed = self.object.as_ref().and_then(|object| match object.status {
            PodStatus::Started { start_time, transition, .. } => Some(start_time.max(transition)),
            _ => None,
        });
        changed.max(self.usage.as_ref().and_then(|usage| usage.timestamp))
    }
}

/// A date, in milliseconds since 1970.
pub(super) fn timestamp(field: Field<'_>) -> Result<Option<Time>, Problem> {
    let parse = |text: &str| {
        let exact = text.parse::<jiff::Timestamp>().ok().map(|date| Time::from_millis(date.as_millisecond()));
        exact.or_else(|| parse_timestamp(text)).ok_or_else(|| field.must("be a date like 2026-11-27T10:42:15Z"))
    };
    field.text()?.map(parse).transpose()
}
