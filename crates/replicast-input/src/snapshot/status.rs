//! An HPA's own status, which stands in for replies that a snapshot lacks.

use replicast_hpa::{PodGroup, PodStatus, Reading, Sample};
use replicast_model::{Duration, MetricSpec, MetricTarget, Milli, Quantity, Time};

use crate::hpa::metric::block;
use crate::objects::Field;
use crate::problem::Problem;

/// A metric's entry in `status.currentMetrics`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reported {
    utilization: Option<i32>,
    average: Option<Milli>,
    value: Option<Milli>,
}

impl Reported {
    /// The entry for the metric at `index`, from a status in the shape of `autoscaling/v2`.
    pub(super) fn find(status: Field<'_>, index: usize, metric: &MetricSpec) -> Result<Self, Problem> {
        let is_it = |(_, entry): &(usize, Field<'_>)| {
            let named = |(_, block): (_, Field<'_>)| {
                let name = block.get("name").as_str().or(block.get("metric").get("name").as_str());
                name == Some(&metric.name) && block.get("container").as_str() == metric.container()
            };
            entry.get("type").as_str() == Some(metric.source.type_name()) && block(*entry).is_ok_and(named)
        };
        // Metrics that share a name differ only by their place.
        let entries = status.get("currentMetrics").items()?.enumerate().filter(is_it);
        let Some((_, entry)) = entries.min_by_key(|(place, _)| place.abs_diff(index)) else {
            return Ok(Self::default());
        };
        let current = block(entry)?.1.get("current");
        let amount = |key| Ok::<_, Problem>(current.get(key).quantity()?.map(Quantity::milli));
        Ok(Self {
            utilization: current.get("averageUtilization").int()?,
            average: amount("averageValue")?,
            value: amount("value")?,
        })
    }

    /// The value that `kubectl get hpa` shows, unless that is a percentage.
    pub(super) fn shown(self, metric: &MetricSpec) -> Option<Milli> {
        match metric.target {
            MetricTarget::Utilization(_) => None,
            MetricTarget::AverageValue(_) => self.average,
            MetricTarget::Value(_) => self.value,
        }
    }

    /// The request of a pod, as far as the whole percent tells.
    pub(super) fn request(self) -> Option<Milli> {
        self.average?
            .0
            .checked_mul(100)?
            .checked_div(self.utilization?.into())
            .filter(|request| *request > 0)
            .map(Milli)
    }

    /// A reading of so many Ready pods that gives this entry again. `request` is that of the target's template.
    pub(super) fn reading(self, metric: &MetricSpec, pods: u32, request: Option<Milli>) -> Option<Reading> {
        let (value, request) = match metric.target {
            MetricTarget::Utilization(_) => {
                let percent = i64::from(self.utilization?);
                let gives_it = |(value, request): &(Milli, Milli)| {
                    value.0.saturating_mul(100).checked_div(request.0) == Some(percent)
                };
                let mut pairs = [request, self.request()].into_iter().filter_map(|request| self.average.zip(request));
                // The mean is rounded, and an older status has none. The percent is what counts.
                pairs.find(gives_it).unwrap_or((Milli(percent), Milli(100)))
            }
            MetricTarget::AverageValue(_) if !metric.is_per_pod() => {
                return Some(Reading::Value(Milli(self.average?.0.saturating_mul(pods.max(1).into()))));
            }
            MetricTarget::AverageValue(_) => (self.average?, Milli(0)),
            MetricTarget::Value(_) => return self.value.map(Reading::Value),
        };
        let sample = Some(Sample { value, timestamp: Time::ZERO, window: Duration::ZERO });
        let group = PodGroup { count: pods, status: PodStatus::SETTLED, sample, request: Some(request) };
        Some(Reading::Pods(Vec::from_iter((pods > 0).then_some(group))))
    }
}

/// `currentReplicas`. A 0 is also what a status has before the controller has read the scale.
pub(super) fn last_count(status: Field<'_>) -> Result<Option<i32>, Problem> {
    let disabled = inactive(status)?.is_some_and(|(reason, _)| reason == "ScalingDisabled");
    let known = disabled || status.get("currentMetrics").has_items();
    Ok(super::scale::count(status.get("currentReplicas"))?.filter(|count| *count > 0).or(known.then_some(0)))
}

/// The reason and message of a condition which says that the HPA cannot work.
pub(super) fn inactive(status: Field<'_>) -> Result<Option<(String, String)>, Problem> {
    let is_it = |each: &Field<'_>| {
        matches!(each.get("type").as_str(), Some("AbleToScale" | "ScalingActive"))
            && each.get("status").as_str() == Some("False")
    };
    let condition = status.get("conditions").items()?.find(is_it);
    condition.map(|each| Ok((each.get("reason").string()?, each.get("message").string()?))).transpose()
}
