//! From one metric's reading to a count (`replica_calculator.go`, `metrics/utilization.go`).
//!
//! Sums wrap and floats are combined in upstream's order, since rounding up makes the last bit matter.

use std::hint::select_unpredictable;

use replicast_model::{HpaFlags, MetricSource, MetricSpec, MetricTarget, Milli, Release, Time};

use crate::{CountRule, MetricCount, MetricFailure, Observation, PodGroup, PodTally, Reading, Standing, Tolerance};

type Counted = Result<MetricCount, MetricFailure>;

/// What every metric of a sync shares.
pub(crate) struct Calculator<'a> {
    pub(crate) now: Time,
    pub(crate) flags: &'a HpaFlags,
    pub(crate) tolerance: Tolerance,
    pub(crate) observation: &'a Observation,
}

/// Samples, added up.
#[derive(Clone, Copy, Default)]
struct Sum {
    values: i64,
    requests: i64,
    samples: u32,
}

impl Sum {
    #[inline]
    fn add(&mut self, group: &PodGroup, value: i64) {
        let count = i64::from(group.count);
        self.values = self.values.wrapping_add(value.wrapping_mul(count));
        self.requests = self.requests.wrapping_add(group.request.map_or(0, |request| request.0).wrapping_mul(count));
    }

    #[inline]
    fn mean(self) -> i64 {
        self.values / i64::from(self.samples.max(1))
    }

    #[inline]
    fn utilization(self) -> i32 {
        self.values.wrapping_mul(100).checked_div(self.requests).unwrap_or(0) as i32
    }

    #[inline]
    fn ratio(self, target: MetricTarget) -> f64 {
        match target {
            MetricTarget::Utilization(percent) => f64::from(self.utilization()) / f64::from(percent),
            MetricTarget::AverageValue(value) | MetricTarget::Value(value) => self.mean() as f64 / value.0 as f64,
        }
    }
}

impl Calculator<'_> {
    /// Writes a metric's arithmetic in place: on the path of every sync, moving it there would cost as much again.
    #[inline(never)]
    pub(crate) fn write(&self, result: &mut Counted, metric: &MetricSpec, reading: &Reading) {
        match reading {
            Reading::Unavailable => *result = Err(MetricFailure::Unavailable),
            Reading::Pods(groups) => self.of_pods(result, metric, groups),
            Reading::Value(value) => *result = self.of_value(metric, *value),
        }
    }

    pub(crate) fn count(&self, metric: &MetricSpec, reading: &Reading) -> Counted {
        let mut result = Err(MetricFailure::Unavailable);
        self.write(&mut result, metric, reading);
        result
    }

    /// `GetResourceReplicas` and `calcPlainMetricReplicas`.
    #[inline(always)]
    fn of_pods(&self, result: &mut Counted, metric: &MetricSpec, groups: &[PodGroup]) {
        let cpu = metric.is_cpu();
        let by_request = matches!(metric.target, MetricTarget::Utilization(_));
        let (mut pods, mut sum, mut lacks_request) = (PodTally::default(), Sum::default(), false);
        for group in groups {
            let standing = group.standing(self.now, cpu, self.flags);
            match standing {
                Standing::Ready => pods.ready += group.count,
                Standing::Unready => pods.unready += group.count,
                Standing::Missing => pods.missing += group.count,
                Standing::Ignored => pods.ignored += group.count,
                Standing::Unlisted => {}
            }
            if let (Standing::Ready | Standing::Unlisted, Some(sample)) = (standing, group.sample) {
                sum.samples += group.count;
                if standing == Standing::Ready || !by_request {
                    sum.add(group, sample.value.0);
                }
            }
            lacks_request |= group.request.is_none() && standing != Standing::Unlisted;
        }
        if sum.samples == 0 || pods == PodTally::default() || (by_request && (lacks_request || sum.requests == 0)) {
            *result = Err(failure(groups, pods, sum));
            return;
        }

        let ratio = sum.ratio(metric.target);
        let kept = (self.observation.spec_replicas, CountRule::WithinTolerance);
        let moved = (self.ceil(ratio * f64::from(pods.ready)), CountRule::Ratio);
        // Under a noisy load this is a coin toss, which a branch would lose.
        let (replicas, rule) = select_unpredictable(self.tolerance.covers(ratio), kept, moved);
        let (value, utilization) = (Milli(sum.mean()), by_request.then(|| sum.utilization()));
        *result =
            Ok(MetricCount { replicas, value, utilization, ratio, filled_ratio: None, basis: pods.ready, pods, rule });
        if let Ok(count) = result
            && (pods.missing > 0 || (pods.unready > 0 && ratio > 1.0))
        {
            self.fill_in(count, sum, metric, groups);
        }
    }

    /// Counts again, with the missing and unready pods at whatever value slows the change.
    #[inline(never)]
    fn fill_in(&self, count: &mut MetricCount, mut sum: Sum, metric: &MetricSpec, groups: &[PodGroup]) {
        let (current, ratio, target) = (self.observation.spec_replicas, count.ratio, metric.target);
        for group in groups {
            let value = match (group.standing(self.now, metric.is_cpu(), self.flags), target) {
                (Standing::Missing | Standing::Unready, _) if ratio > 1.0 => 0,
                (Standing::Missing, MetricTarget::Utilization(percent)) if ratio < 1.0 => {
                    let percent = if self.flags.release >= Release(26) { percent.max(100) } else { 100 };
                    group.request.map_or(0, |request| request.0).wrapping_mul(percent.into()) / 100
                }
                (Standing::Missing, MetricTarget::AverageValue(value) | MetricTarget::Value(value)) if ratio < 1.0 => {
                    value.0
                }
                _ => continue,
            };
            sum.samples += group.count;
            sum.add(group, value);
        }
        let filled = sum.ratio(target);
        let replicas = self.ceil(filled * f64::from(sum.samples));
        (count.filled_ratio, count.basis) = (Some(filled), sum.samples);
        (count.replicas, count.rule) = if self.tolerance.covers(filled) {
            (current, CountRule::WithinTolerance)
        } else if (ratio < 1.0 && filled > 1.0) || (ratio > 1.0 && filled < 1.0) {
            (current, CountRule::Reversed)
        } else if (filled < 1.0 && replicas > current) || (filled > 1.0 && replicas < current) {
            (current, CountRule::WrongWay)
        } else {
            (replicas, CountRule::Ratio)
        };
    }

    /// `getUsageRatioReplicaCount`, `GetObjectPerPodMetricReplicas` and `GetExternalPerPodMetricReplicas`.
    #[inline(never)]
    fn of_value(&self, metric: &MetricSpec, mut value: Milli) -> Counted {
        let Observation { spec_replicas: current, status_replicas: status, listed_pods, ready_pods, .. } =
            *self.observation;
        let (ratio, basis, (replicas, rule)) = match metric.target {
            MetricTarget::Utilization(_) => return Err(MetricFailure::Unavailable),
            MetricTarget::Value(target) => {
                let ratio = value.0 as f64 / target.0 as f64;
                let basis = if current == 0 { 1 } else { ready_pods };
                if current != 0 && self.tolerance.covers(ratio) {
                    (ratio, basis, (current, CountRule::WithinTolerance))
                } else if current != 0 && listed_pods == 0 {
                    return Err(MetricFailure::NoPods);
                } else {
                    (ratio, basis, (self.ceil(ratio * f64::from(basis)), CountRule::Ratio))
                }
            }
            MetricTarget::AverageValue(target) => {
                let external = matches!(metric.source, MetricSource::External(_));
                if external && value.0 < 0 && self.flags.release >= Release(34) {
                    // Upstream takes a negative sum for an overflow.
                    value = Milli(i64::MAX);
                }
                let ratio = value.0 as f64 / (target.0 as f64 * f64::from(status));
                let wanted = value.0 as f64 / target.0 as f64;
                let wanted = if external { wanted.min(i32::MAX.into()) } else { wanted };
                let within = self.tolerance.covers(ratio);
                let count =
                    if within { (status, CountRule::WithinTolerance) } else { (self.ceil(wanted), CountRule::Ratio) };
                (ratio, status.unsigned_abs(), count)
            }
        };
        let pods =
            PodTally { ready: ready_pods, unready: listed_pods.saturating_sub(ready_pods), ..PodTally::default() };
        Ok(MetricCount { replicas, value, utilization: None, ratio, filled_ratio: None, basis, pods, rule })
    }

    /// Until 1.35 a count too large for 32 bits becomes the most negative number, as Go converts it on amd64.
    #[inline]
    fn ceil(&self, count: f64) -> i32 {
        if count.abs() < 2e9 {
            // `ceil` is a library call on plain x86-64. This sum has no bits for a fraction, and ends in the count.
            const NO_FRACTION: f64 = (3_u64 << 51) as f64;
            let nearest = count + NO_FRACTION;
            return nearest.to_bits() as i32 + i32::from(nearest - NO_FRACTION < count);
        }
        if count > f64::from(i32::MAX) && self.flags.release < Release(35) { i32::MIN } else { count.ceil() as i32 }
    }
}

/// The first of upstream's checks that fails.
#[cold]
fn failure(groups: &[PodGroup], pods: PodTally, sum: Sum) -> MetricFailure {
    let lacking = |group: &PodGroup| group.request.is_none() && group.status != crate::PodStatus::Unlisted;
    if groups.iter().all(|group| group.sample.is_none()) {
        MetricFailure::Unavailable
    } else if pods == PodTally::default() {
        MetricFailure::NoPods
    } else if sum.samples == 0 {
        MetricFailure::NoUsableSample
    } else {
        groups.iter().position(lacking).map_or(MetricFailure::NothingRequested, MetricFailure::MissingRequest)
    }
}
