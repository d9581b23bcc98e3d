//! The likely reason why a simulated count leaves the observed one.

use std::ops::Range;
use std::sync::Arc;

use replicast_input::Fact;
use replicast_model::{Duration, HpaSpec, MetricTarget, Milli, Plan, Time, WorkloadId};

use super::recorded::Recorded;
use super::scan::{Profile, geometric};
use super::{Overlay, error};
use crate::{Curve, Series, WorkloadSeries};

/// How far around a divergence its cause is looked for: the default scale-down window and a little more.
const NEARBY: Duration = Duration::from_mins(6);
/// How long another target must keep fitting better.
const LASTING: Duration = Duration::from_mins(24 * 60);

/// A stretch in which a simulated count differs from the observed one.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    /// When.
    pub span: Range<Time>,
    /// The observed count at its start.
    pub observed: f64,
    /// The simulated count at its start.
    pub simulated: f64,
    /// The likely reason.
    pub cause: Cause,
}

/// What the recordings suggest. None is proven.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The count jumped from this value with no such change in the load.
    ManualScale(f64),
    /// Ready pods rose above the replicas, or fell below them, with no scaling.
    Rollout,
    /// From here on, another target for a metric fits much better.
    ChangedTarget {
        /// The metric's name.
        metric: String,
        /// The scenario's target.
        stated: MetricTarget,
        /// The one that fits.
        fitting: MetricTarget,
    },
    /// The count kept to this other `minReplicas`.
    ChangedMinimum(f64),
    /// The count kept to this other `maxReplicas`.
    ChangedMaximum(f64),
    /// The load's rows are this far apart here, or have a gap this long.
    CoarseTrace(Duration),
    /// The same change came this much later in the recording; negative if sooner.
    Timing(Duration),
    /// This other count already differs.
    Follows(Series),
    /// A few percent more or less of the metric would give the observed count.
    NearThreshold,
    /// Nothing stands out.
    Unknown,
}

/// What is known about one count.
pub(super) struct Witness<'a> {
    pub(super) plan: &'a Plan,
    pub(super) facts: &'a [Fact],
    pub(super) recorded: &'a Recorded,
    pub(super) recordings: &'a [Recorded],
    pub(super) simulated: &'a Curve,
    pub(super) naive: Option<&'a Curve>,
    /// The counts that this one may follow from.
    pub(super) earlier: &'a [Overlay],
}

impl Witness<'_> {
    pub(super) fn explain(&self, span: &Range<Time>) -> Divergence {
        // A real loop runs a little late, so the very start may show only that.
        let settled = span.start + Duration::from_secs(2).min((span.end - span.start) / 2);
        let (observed, simulated) =
            (self.recorded.curve.at(settled), self.recorded.sampled(self.simulated, span).at(settled));
        let mut divergence = Divergence { span: span.clone(), observed, simulated, cause: Cause::Unknown };
        let cause = match self.recorded.series {
            Series::Workload(id, WorkloadSeries::Replicas) => self.of_replicas(id, &divergence),
            Series::Workload(id, _) => self.follows(span).or_else(|| self.rollout(id, span.start)),
            Series::Group(..) => self.follows(span),
        };
        divergence.cause = cause.or_else(|| self.timing(span)).unwrap_or(Cause::Unknown);
        divergence
    }

    fn of_replicas(&self, id: WorkloadId, divergence: &Divergence) -> Option<Cause> {
        let Some(autoscaler) = &self.plan.workloads[id.index()].autoscaler else {
            return self.manual_scale(divergence);
        };
        let (hpa, span) = (&autoscaler.spec, &divergence.span);

        (self.outside_bounds(hpa, span).or_else(|| self.changed_hpa(id, hpa, span.start)))
            .or_else(|| self.rollout(id, span.start))
            .or_else(|| self.coarse_trace(id, span.start))
            .or_else(|| self.near_threshold(id, hpa, span))
            .or_else(|| self.manual_scale(divergence))
            .or_else(|| self.within_tolerance(span))
    }

    /// An HPA keeps any count that is within its tolerance, so two that parted by chance stay apart.
    fn within_tolerance(&self, span: &Range<Time>) -> Option<Cause> {
        let mean_error = self.recorded.error(self.simulated, span) / (span.end - span.start).secs_f64();
        (mean_error <= 1.5 * self.plan.hpa.tolerance * self.recorded.curve.mean(span.clone()))
            .then_some(Cause::NearThreshold)
    }

    /// An HPA brings a count back within its bounds at the next sync, so one that stays outside had other bounds.
    fn outside_bounds(&self, hpa: &HpaSpec, span: &Range<Time>) -> Option<Cause> {
        let longest = self.plan.hpa.sync_period * 2 + self.recorded.step;
        let lasting = || self.recorded.curve.pieces(span.clone()).filter(|piece| piece.until - piece.from > longest);
        let (least, most) = self.recorded.curve.extremes(span.start..self.recorded.covers.end)?;
        if lasting().any(|piece| piece.first > hpa.max_replicas.into()) {
            Some(Cause::ChangedMaximum(most))
        } else {
            // A count of 0 is set by hand, and turns the HPA off.
            lasting()
                .any(|piece| piece.first > 0.0 && piece.first < hpa.min_replicas.into())
                .then_some(Cause::ChangedMinimum(least))
        }
    }

    /// The error over a stretch, had the HPA been changed so.
    fn error_with(&self, id: WorkloadId, span: &Range<Time>, change: impl FnOnce(&mut HpaSpec)) -> f64 {
        let mut plan = self.plan.clone();
        if let Some(autoscaler) = &mut plan.workloads[id.index()].autoscaler {
            change(Arc::make_mut(&mut Arc::make_mut(autoscaler).spec));
        }
        error(&plan, self.recorded, span)
    }

    /// The same, had a metric's target been multiplied by a factor.
    fn retargeted(&self, id: WorkloadId, metric: usize, factor: f64, span: &Range<Time>) -> f64 {
        self.error_with(id, span, |hpa| hpa.metrics[metric].target = scaled(hpa.metrics[metric].target, factor))
    }

    /// Of narrower bounds and other targets, the one that fits best from here on, if it fits much better.
    fn changed_hpa(&self, id: WorkloadId, hpa: &HpaSpec, start: Time) -> Option<Cause> {
        let after = self.recorded.within(&(start..start + LASTING));
        let (least, most) = self.recorded.curve.extremes(after.clone())?;
        let is_inside = |count: f64| count > hpa.min_replicas.into() && count < hpa.max_replicas.into();
        let minimum = is_inside(least).then(|| {
            (self.error_with(id, &after, |hpa| hpa.min_replicas = least as i32), Cause::ChangedMinimum(least))
        });
        let maximum = is_inside(most)
            .then(|| (self.error_with(id, &after, |hpa| hpa.max_replicas = most as i32), Cause::ChangedMaximum(most)));
        let targets = hpa.metrics.iter().enumerate().take(4).filter_map(|(index, metric)| {
            let profile = Profile::scan(geometric(0.25, 4.0, 16).collect(), 2, 0.0, |factor| {
                self.retargeted(id, index, factor, &after)
            });
            let (stated, fitting) = (metric.target, scaled(metric.target, profile.best()));
            // With a flat count any target far enough away fits, and a few changes do not show a small difference.
            let (low, high) =
                profile.bounds(profile.least() + 1e-6).filter(|&(low, high)| low > 0.0 && high.is_finite())?;
            let is_chance = low < 1.05 && high > 0.95 && self.recorded.curve.pieces(after.clone()).nth(10).is_none();
            (!is_chance)
                .then(|| (profile.least(), Cause::ChangedTarget { metric: metric.name.clone(), stated, fitting }))
        });
        // A bound cannot be told from a coincidence unless the count also moves.
        let bounds = minimum.into_iter().chain(maximum).filter(|_| least < most);
        let (error, cause) = targets.chain(bounds).min_by(|a, b| a.0.total_cmp(&b.0))?;
        (error < 0.4 * self.recorded.error(self.simulated, &after)).then_some(cause)
    }

    fn near_threshold(&self, id: WorkloadId, hpa: &HpaSpec, span: &Range<Time>) -> Option<Cause> {
        let halves = |metric: usize| {
            [0.95, 1.05]
                .iter()
                .any(|&factor| self.retargeted(id, metric, factor, span) < 0.5 * self.retargeted(id, metric, 1.0, span))
        };
        (0..hpa.metrics.len().min(4)).any(halves).then_some(Cause::NearThreshold)
    }

    fn manual_scale(&self, divergence: &Divergence) -> Option<Cause> {
        let start = divergence.span.start;
        let before = self.recorded.curve.at(start - Duration::INSTANT);
        let jump = divergence.observed - before;
        // An HPA moves toward what the load asks for, now or within its window.
        let asked = self.naive.and_then(|naive| naive.extremes(start - NEARBY..start + self.plan.resolution));
        let unasked =
            asked.is_none_or(
                |(least, most)| if jump > 0.0 { divergence.observed > most } else { divergence.observed < least },
            );
        (start > self.recorded.covers.start && jump != 0.0 && unasked).then_some(Cause::ManualScale(before))
    }

    fn rollout(&self, id: WorkloadId, start: Time) -> Option<Cause> {
        let find = |series| self.recordings.iter().find(|recorded| recorded.series == Series::Workload(id, series));
        let (replicas, ready) = (find(WorkloadSeries::Replicas)?, find(WorkloadSeries::Ready)?);
        let lag = replicas.step.max(ready.step) + self.plan.hpa.sync_period;
        let window = ready.within(&(start - NEARBY..start + lag));
        let pieces: Vec<_> = ready.curve.pieces(window).collect();
        let unexplained = |pair: &[crate::Piece]| {
            let (time, was, is) = (pair[1].from, pair[0].first, pair[1].first);
            let (least, most) = replicas.curve.extremes(time - lag..time + Duration::INSTANT).unwrap_or((is, is));
            if is > was { is > most } else { is < least }
        };
        pieces.windows(2).any(unexplained).then_some(Cause::Rollout)
    }

    fn coarse_trace(&self, id: WorkloadId, start: Time) -> Option<Cause> {
        let load = self.plan.workloads[id.index()].model.load.as_ref()?;
        let row = load.at(start, self.plan.stream("observed"), &mut 0);
        let length = row.until.min(self.plan.end()) - row.from.max(Time::ZERO);
        let hides_bursts = |fact: &Fact| match fact {
            Fact::CoarseTrace { step, .. } => length >= *step - *step / 10 && length <= *step * 2,
            Fact::TraceGaps { longest, .. } => {
                length > self.plan.resolution * 4 && length <= *longest * 2 && length * 2 >= *longest
            }
            _ => false,
        };
        self.facts.iter().any(hides_bursts).then_some(Cause::CoarseTrace(length))
    }

    /// Ready pods follow their replicas, and nodes any workload's, within the autoscaler's timers.
    fn follows(&self, span: &Range<Time>) -> Option<Cause> {
        let reach = if self.recorded.workload().is_some() { NEARBY } else { NEARBY * 3 };
        let leads = |overlay: &&Overlay| match overlay.series {
            Series::Workload(id, WorkloadSeries::Replicas) => self.recorded.workload().is_none_or(|own| own == id),
            _ => false,
        };
        let differs = |overlay: &&Overlay| {
            overlay.apart.iter().any(|other| other.start <= span.start && other.end + reach > span.start)
        };
        self.earlier.iter().filter(leads).find(differs).map(|overlay| Cause::Follows(overlay.series))
    }

    /// One count changed at the start, and the other made the same change at the end.
    fn timing(&self, span: &Range<Time>) -> Option<Cause> {
        let (observed, simulated) = (&self.recorded.curve, &self.recorded.sampled(self.simulated, span));
        let change = |curve: &Curve, time: Time| curve.at(time) - curve.at(time - Duration::INSTANT);
        let trails = |leader: &Curve, follower: &Curve| {
            let direction = change(leader, span.start);
            let next = follower.steps().iter().find(|(time, _)| *time > span.start && *time <= span.end)?;
            (direction * change(follower, next.0) > 0.0 && change(follower, span.start) == 0.0)
                .then(|| next.0 - span.start)
        };
        let later = trails(simulated, observed).or_else(|| trails(observed, simulated).map(|sooner| -sooner))?;
        (later.millis().abs() <= (NEARBY * 3).millis() && span.start > Time::ZERO).then_some(Cause::Timing(later))
    }
}

fn scaled(target: MetricTarget, factor: f64) -> MetricTarget {
    let milli = |value: Milli| Milli(((value.0 as f64 * factor).round() as i64).max(1));
    match target {
        MetricTarget::Utilization(percent) => {
            MetricTarget::Utilization(((f64::from(percent) * factor).round() as i32).max(1))
        }
        MetricTarget::AverageValue(value) => MetricTarget::AverageValue(milli(value)),
        MetricTarget::Value(value) => MetricTarget::Value(milli(value)),
    }
}
