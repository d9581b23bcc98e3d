//! What would move the count. Every answer comes from running the controller itself, with the pods as they are.

use replicast_model::{Duration, Milli, Time};

use crate::calculator::Calculator;
use crate::{Controller, Decision, Direction, MetricCount, Observation, PodStatus, Reading, Sample, Standing};

/// What lies ahead after a sync.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook {
    /// The next rescale if every reading stays as it is.
    pub ahead: Option<Rescale>,
    /// Ways to get a pod, one for each metric that does not ask for one yet.
    pub up: Vec<Trigger>,
    /// The way to lose one, unless the metrics ask for that already.
    pub down: Option<Trigger>,
}

/// Values that move the count if they hold from the next sync on.
#[derive(Clone, Debug, PartialEq)]
pub struct Trigger {
    /// All of them have to be reached.
    pub thresholds: Vec<Threshold>,
    /// What then happens.
    pub rescale: Rescale,
}

/// The value at which a metric first asks for another count. A thousandth short of it, it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold {
    /// The metric's index.
    pub metric: usize,
    /// The mean of the pods' samples, or an Object or External metric's whole value.
    pub value: Milli,
    /// For a utilization target, the whole percent that this is.
    pub utilization: Option<i32>,
}

/// A change of the count that is to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rescale {
    /// The sync that makes it.
    pub time: Time,
    /// The new count.
    pub replicas: i32,
}

impl Controller {
    /// What would move the count after the latest sync, which read `observation`.
    ///
    /// After a rescale there are no thresholds, since they depend on pods that have yet to start or go.
    pub fn outlook(&self, observation: &Observation) -> Outlook {
        let Some(decision) = self.decision() else { return Outlook::default() };
        let frozen = self.freeze(decision, observation);
        let unmet = decision.proposal().is_some_and(|proposal| proposal.replicas != decision.replicas);
        let ahead = unmet.then(|| self.next_rescale(decision, &frozen)).flatten();
        if decision.rescaled() {
            return Outlook { ahead, ..Outlook::default() };
        }

        let trigger = |direction, metrics: &[usize]| {
            let thresholds = metrics.iter().map(|metric| self.threshold(&frozen, *metric, direction));
            let thresholds: Vec<_> = thresholds.collect::<Option<_>>()?;
            let mut changed = frozen.clone();
            thresholds.iter().for_each(|each| set_level(&mut changed.readings[each.metric], each.value));
            let rescale = self.next_rescale(decision, &changed)?;
            let moves = !thresholds.is_empty() && is_beyond(rescale.replicas, decision.replicas, direction);
            moves.then_some(Trigger { thresholds, rescale })
        };
        let not_asking = |direction| {
            let counts = decision.metrics.iter().enumerate();
            let content = move |count: MetricCount| !is_beyond(count.replicas, decision.replicas, direction);
            counts.filter(move |(_, count)| count.is_ok_and(content)).map(|(metric, _)| metric)
        };
        let rising = decision.proposal().is_some_and(|proposal| proposal.replicas > decision.replicas);
        Outlook {
            ahead,
            up: not_asking(Direction::Up)
                .filter(|_| !rising)
                .filter_map(|each| trigger(Direction::Up, &[each]))
                .collect(),
            down: trigger(Direction::Down, &not_asking(Direction::Down).collect::<Vec<_>>()),
        }
    }

    /// The value at which a metric asks for a count beyond the observed one, if there is one.
    pub fn threshold(&self, observation: &Observation, metric: usize, direction: Direction) -> Option<Threshold> {
        let (spec, mut reading) = (self.spec().metrics.get(metric)?, observation.readings.get(metric)?.clone());
        let (now, flags, tolerance) = (self.decision()?.time, self.flags(), self.tolerance());
        let calculator = Calculator { now, flags, tolerance, observation };
        let present = calculator.count(spec, &reading).ok()?.value.0.max(0);
        let mut count_at = |level| {
            set_level(&mut reading, Milli(level));
            calculator.count(spec, &reading).ok()
        };
        // A count that has overflowed is negative.
        let mut moves = |level| {
            count_at(level).is_some_and(|count| {
                count.replicas >= 0 && is_beyond(count.replicas, observation.spec_replicas, direction)
            })
        };
        let mut higher = std::iter::successors(Some(present), |level| level.checked_mul(2)?.checked_add(1));
        let (mut short, mut enough) = match direction {
            Direction::Up => {
                ([present, 0].into_iter().find(|level| !moves(*level))?, higher.find(|level| moves(*level))?)
            }
            Direction::Down => (higher.find(|level| !moves(*level))?, moves(0).then_some(0)?),
        };
        while short.abs_diff(enough) > 1 {
            let middle = short.midpoint(enough);
            *(if moves(middle) { &mut enough } else { &mut short }) = middle;
        }
        Some(Threshold { metric, value: Milli(enough), utilization: count_at(enough)?.utilization })
    }

    /// The observation after the decision, with pods whose standing no longer changes with their age.
    fn freeze(&self, decision: &Decision, observation: &Observation) -> Observation {
        let mut frozen = Observation { spec_replicas: decision.replicas, ..observation.clone() };
        for (metric, reading) in self.spec().metrics.iter().zip(&mut frozen.readings) {
            let Reading::Pods(groups) = reading else { continue };
            for group in groups {
                match group.standing(decision.time, metric.is_cpu(), self.flags()) {
                    Standing::Unready => group.status = PodStatus::Pending,
                    Standing::Ready => group.status = PodStatus::SETTLED,
                    Standing::Missing | Standing::Ignored | Standing::Unlisted => {}
                }
            }
        }
        frozen
    }

    /// Syncs a copy of the controller until it rescales, or has nothing left to wait for.
    fn next_rescale(&self, latest: &Decision, observation: &Observation) -> Option<Rescale> {
        let (mut controller, period) = (self.clone(), self.flags().sync_period);
        let mut time = latest.time + period;
        loop {
            let decision = controller.sync(time, observation);
            if decision.rescaled() {
                return Some(Rescale { time, replicas: decision.replicas });
            }
            let deadline = controller.next_deadline();
            if deadline >= Time::NEVER {
                return None;
            }
            let idle = (deadline - Duration::INSTANT - time).millis().max(0) / period.millis();
            controller.repeat_until(time + period * idle);
            time = time + period * (idle + 1);
        }
    }
}

fn is_beyond(replicas: i32, current: i32, direction: Direction) -> bool {
    if direction == Direction::Up { replicas > current } else { replicas < current }
}

/// Gives every sample, or the whole value, this level.
fn set_level(reading: &mut Reading, level: Milli) {
    match reading {
        Reading::Unavailable => {}
        Reading::Value(value) => *value = level,
        Reading::Pods(groups) => {
            groups.iter_mut().flat_map(|group| &mut group.sample).for_each(|Sample { value, .. }| *value = level);
        }
    }
}
