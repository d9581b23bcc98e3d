//! An observed count, and how far a simulated one is from it.

use std::ops::Range;

use replicast_input::{Observed, ObservedSeries, limits};
use replicast_model::{Duration, Plan, Signal, Time, WorkloadId};

use crate::{Curve, GroupSeries, Series, WorkloadSeries};

/// How close a count is to the observed one. Shares are of the time that is scored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// How much time is scored: what the recording covers.
    pub compared: Duration,
    /// The share of the time at which they are equal.
    pub exact: f64,
    /// The share of the time at which they differ by one at most.
    pub within_one: f64,
    /// The mean difference, whichever way.
    pub mean_error: f64,
    /// Pod- or node-hours.
    pub hours: f64,
    /// The same, as observed.
    pub observed_hours: f64,
    /// The highest count.
    pub peak: f64,
    /// The same, as observed.
    pub observed_peak: f64,
}

/// An observed count.
#[derive(Clone, Debug)]
pub(super) struct Recorded {
    pub(super) series: Series,
    pub(super) curve: Curve,
    pub(super) covers: Range<Time>,
    /// The time between samples; zero for a recording that has the moment of each change.
    pub(super) step: Duration,
    /// When it was sampled.
    samples: Vec<Time>,
}

/// A stretch in which neither count changes.
struct Pair {
    span: Range<Time>,
    observed: f64,
    simulated: f64,
}

/// A count going up.
pub(super) struct Rise {
    pub(super) time: Time,
    pub(super) from: f64,
    pub(super) to: f64,
}

pub(super) fn rises(curve: &Curve) -> impl Iterator<Item = Rise> {
    let changes = curve.steps().windows(2).map(|pair| Rise { time: pair[1].0, from: pair[0].1, to: pair[1].1 });
    changes.filter(|change| change.to > change.from)
}

/// A signal's steps from time 0 to `end`.
pub(super) fn steps(signal: &Signal, plan: &Plan, end: Time) -> impl Iterator<Item = (Time, f64)> {
    signal.steps(plan.stream("observed"), end).map(|step| (step.from, step.value))
}

impl Recorded {
    /// `None` for a series that is no count.
    pub(super) fn new(observed: &Observed, plan: &Plan) -> Option<Self> {
        let series = match observed.series {
            ObservedSeries::Replicas(id) => Series::Workload(id, WorkloadSeries::Replicas),
            ObservedSeries::Ready(id) => Series::Workload(id, WorkloadSeries::Ready),
            ObservedSeries::Nodes(id) => Series::Group(id, GroupSeries::Nodes),
            ObservedSeries::Cpu(_) | ObservedSeries::Memory(_) => return None,
        };
        let mut covers = observed.covers.clone();
        // A dashboard's mean over a minute is not always whole.
        let rows: Vec<(Time, f64)> =
            steps(&observed.signal, plan, covers.end).map(|(time, count)| (time, count.round())).collect();
        let curve: Curve = rows.iter().copied().collect();
        let mut intervals: Vec<Duration> = rows.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        intervals.sort_unstable();
        // Samples come at a steady pace whether or not the count changes.
        let usual = intervals.get(intervals.len() / 2).copied().unwrap_or_default();
        let steady =
            intervals.iter().filter(|&&interval| (interval - usual).millis().abs() * 10 <= usual.millis()).count();
        if rows.len() >= 5 && steady * 10 >= intervals.len() * 8 && curve.steps().len() < rows.len() {
            return Some(Self {
                series,
                curve,
                covers,
                step: usual,
                samples: rows.into_iter().map(|(time, _)| time).collect(),
            });
        }
        // In a list of changes, the last stands to the end.
        if curve.steps().len() == rows.len() {
            covers.end = plan.end();
        }
        Some(Self { series, curve, covers, step: Duration::ZERO, samples: Vec::new() })
    }

    pub(super) fn workload(&self) -> Option<WorkloadId> {
        if let Series::Workload(id, _) = self.series { Some(id) } else { None }
    }

    pub(super) fn count_at(&self, time: Time) -> u32 {
        (self.curve.at(time) as u32).min(limits::PODS)
    }

    /// The part of a stretch that the recording covers.
    pub(super) fn within(&self, span: &Range<Time>) -> Range<Time> {
        span.start.max(self.covers.start)..span.end.min(self.covers.end)
    }

    /// The curve, with no value outside the recording.
    pub(super) fn bounded(&self) -> Curve {
        let inside = self.curve.pieces(self.covers.clone()).map(|piece| (piece.from, piece.first));
        [(Time::ZERO, f64::NAN)].into_iter().chain(inside).chain([(self.covers.end, f64::NAN)]).collect()
    }

    /// A simulated count as the recording's sampling would have shown it: from just before a stretch up to its end.
    pub(super) fn sampled(&self, simulated: &Curve, span: &Range<Time>) -> Curve {
        let seen = |&(time, count): &(Time, f64)| match &self.samples[..] {
            [] => Some((time, count)),
            samples => Some((*samples.get(samples.partition_point(|&at| at < time))?, count)),
        };
        let steps = simulated.steps();
        let earlier = steps.partition_point(|step| seen(step).is_some_and(|(time, _)| time < span.start));
        steps[earlier.saturating_sub(1)..].iter().map_while(seen).take_while(|(time, _)| *time <= span.end).collect()
    }

    fn pairs(&self, simulated: &Curve, span: &Range<Time>) -> Vec<Pair> {
        let (sampled, mut pairs) = (self.sampled(simulated, span), Vec::new());
        for real in self.curve.pieces(self.within(span)) {
            let pair =
                |own: crate::Piece| Pair { span: own.from..own.until, observed: real.first, simulated: own.first };
            pairs.extend(sampled.pieces(real.from..real.until).map(pair));
        }
        pairs
    }

    /// The area between the two counts, in pod- or node-seconds.
    pub(super) fn error(&self, simulated: &Curve, span: &Range<Time>) -> f64 {
        self.pairs(simulated, span).iter().map(|pair| pair.difference() * pair.seconds()).sum()
    }

    /// `None` if the recording does not reach into the stretch.
    pub(super) fn score(&self, simulated: &Curve, span: &Range<Time>) -> Option<Score> {
        let pairs = self.pairs(simulated, span);
        let over_time = |value: fn(&Pair) -> f64| pairs.iter().map(|pair| value(pair) * pair.seconds()).sum::<f64>();
        let seconds = over_time(|_| 1.0);
        Some(Score {
            compared: Duration::from_secs_f64(seconds),
            peak: pairs.iter().map(|pair| pair.simulated).reduce(f64::max)?,
            observed_peak: pairs.iter().map(|pair| pair.observed).reduce(f64::max)?,
            exact: over_time(|pair| f64::from(pair.difference() == 0.0)) / seconds,
            within_one: over_time(|pair| f64::from(pair.difference() <= 1.0)) / seconds,
            mean_error: over_time(Pair::difference) / seconds,
            hours: over_time(|pair| pair.simulated) / 3600.0,
            observed_hours: over_time(|pair| pair.observed) / 3600.0,
        })
    }

    /// The stretches in which the counts differ for longer than `chance` and than one sample.
    pub(super) fn apart(&self, simulated: &Curve, span: &Range<Time>, chance: Duration) -> Vec<Range<Time>> {
        let mut apart: Vec<Range<Time>> = Vec::new();
        for pair in self.pairs(simulated, span).into_iter().filter(|pair| pair.difference() > 0.0) {
            match apart.last_mut().filter(|last| last.end == pair.span.start) {
                Some(last) => last.end = pair.span.end,
                None => apart.push(pair.span),
            }
        }
        apart.retain(|span| span.end - span.start > chance.max(self.step));
        apart
    }
}

impl Pair {
    fn seconds(&self) -> f64 {
        (self.span.end - self.span.start).secs_f64()
    }

    fn difference(&self) -> f64 {
        (self.simulated - self.observed).abs()
    }
}
