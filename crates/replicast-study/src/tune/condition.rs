//! The conditions under which settings are tried, and what is required of them under each.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use replicast_input::{Error, Scenario, Setting};
use replicast_model::{Delay, Duration, Plan, Signal, Step, Stream, Table, Time, Workload, WorkloadId};

use crate::{
    Baseline, Bound, Comparison, Expectation, Judged, Measure, Series, Subject, Trial, Unit, Verdict, When,
    WorkloadTotal, judge,
};

/// How long pods take to be Ready in the check on an assumed readiness delay.
pub const SLOW_READY: Duration = Duration::from_secs(60);

/// One way in which a run differs from the scenario.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stress {
    /// None.
    None,
    /// Every load is multiplied by a factor.
    Load(f64),
    /// Every load swings by this deviation from minute to minute.
    Jitter(f64),
    /// Every load strays further from its mean: its ratio to the mean is raised to this power.
    Swings(f64),
    /// Every load is played backwards. A span that mostly rises then shows what draining nodes does as the load falls.
    Backwards,
    /// Pods whose readiness delay was assumed take [`SLOW_READY`].
    SlowPods,
    /// Every new pod first waits so long for a node.
    NodeWait(Duration),
}

/// Some settings, ready to run.
pub(super) struct Candidate<'a> {
    scenario: Cow<'a, Scenario>,
    /// The workload and its plan, if it runs by itself. The scenario is then still today's.
    alone: Option<(WorkloadId, Plan)>,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(today: &'a Scenario, settings: &[Setting], alone: Option<WorkloadId>) -> Result<Self, Error> {
        Ok(match alone {
            Some(id) => Self { scenario: Cow::Borrowed(today), alone: Some((id, today.plan_alone(id, settings)?)) },
            None => Self { scenario: Cow::Owned(today.with(settings)?), alone: None },
        })
    }

    pub(super) fn plan(&self) -> &Plan {
        self.alone.as_ref().map_or(self.scenario.plan(), |(_, plan)| plan)
    }

    pub(super) fn into_scenario(self) -> Scenario {
        self.scenario.into_owned()
    }
}

/// A span of the scenario, under some stress.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Condition {
    pub(super) span: Range<Time>,
    /// Which seed and controller offsets, as in `--runs`.
    pub(super) trial: usize,
    pub(super) stress: Stress,
}

impl Condition {
    fn plan(&self, candidate: &Candidate<'_>) -> Plan {
        let mut plan = candidate.plan().during(self.span.start, self.span.end);
        Trial { seed: plan.seed, offsets: plan.offsets } = Trial::nth(&plan, self.trial);
        let (noise, end) = (plan.stream("swings"), plan.end());
        for workload in &mut plan.workloads {
            match self.stress {
                Stress::None | Stress::Load(_) => {}
                Stress::Jitter(deviation) => Arc::make_mut(&mut workload.model).change_signals(|signal| {
                    Signal::Noisy { signal: Box::new(signal), deviation, every: Some(Duration::from_mins(1)) }
                }),
                Stress::Swings(power) => {
                    Arc::make_mut(&mut workload.model).change_signals(|signal| wider(&signal, power, noise, end));
                }
                Stress::Backwards => {
                    Arc::make_mut(&mut workload.model).change_signals(|signal| backwards(&signal, noise, end));
                }
                Stress::SlowPods if is_assumed_quick(workload) => {
                    Arc::make_mut(&mut workload.model).lifecycle.ready = Some(Delay::Fixed(SLOW_READY));
                }
                Stress::SlowPods => {}
                Stress::NodeWait(wait) => {
                    let start = &mut Arc::make_mut(&mut workload.model).lifecycle.start;
                    *start = Delay::Fixed(start.typical() + wait);
                }
            }
        }
        if let Stress::Load(factor) = self.stress {
            plan.load_factor *= factor;
        }
        plan
    }

    /// A requirement on the whole scenario as one on this run, if it says anything about it.
    fn narrow(&self, requirement: &Expectation, today: &Candidate<'_>) -> Option<Expectation> {
        let (alone, whole) = (today.alone.as_ref().map(|(id, _)| *id), today.plan().duration);
        let own = |id| alone.map_or(Some(id), |alone| (alone == id).then_some(WorkloadId(0)));
        let subject = match requirement.subject {
            Subject::Total(Measure::Workload(id, total)) => Subject::Total(Measure::Workload(own(id)?, total)),
            Subject::Series(Series::Workload(id, series), when) => {
                Subject::Series(Series::Workload(own(id)?, series), self.clip(when)?)
            }
            _ if alone.is_some() => return None,
            Subject::Series(series, when) => Subject::Series(series, self.clip(when)?),
            other => other,
        };
        let bound = match (subject, requirement.bound) {
            // A part of the time gets its part of what the whole may add up to.
            (Subject::Total(measure), Bound::Value(bound)) if adds_up(measure) => {
                let part = bound * ((self.span.end - self.span.start).secs_f64() / whole.secs_f64());
                Bound::Value(if measure.unit() == Unit::Count && is_ceiling(requirement) {
                    part.ceil().min(bound)
                } else {
                    part
                })
            }
            (_, bound) => bound,
        };
        let is_part = bound != requirement.bound;
        (!is_part || requirement.comparison != Comparison::Equal).then(|| Expectation {
            subject,
            bound,
            ..requirement.clone()
        })
    }

    fn clip(&self, when: When) -> Option<When> {
        let (Range { start, end }, skipped) = (self.span.clone(), self.span.start.elapsed());
        match when {
            When::At(time) => (start..=end).contains(&time).then(|| When::At(time - skipped)),
            When::By(time) => (start == Time::ZERO && time <= end).then_some(when),
            When::During(from, until) => {
                let (from, until) = (from.max(start), until.min(end));
                (from < until).then(|| When::During(from - skipped, until - skipped))
            }
        }
    }
}

/// A signal up to `end`, with higher peaks, lower troughs and steeper steps between them.
fn wider(signal: &Signal, power: f64, noise: Stream, end: Time) -> Signal {
    let steps: Vec<_> = signal.steps(noise, end).collect();
    let mean = steps.iter().map(|step| step.value * (step.until - step.from).secs_f64()).sum::<f64>() / end.secs_f64();
    let value =
        |step: &Step| if step.value > 0.0 && mean > 0.0 { mean * (step.value / mean).powf(power) } else { step.value };
    Signal::Steps(Table {
        times: steps.iter().map(|step| step.from).collect(),
        values: steps.iter().map(value).collect(),
    })
}

/// A signal from `end` back to 0.
fn backwards(signal: &Signal, noise: Stream, end: Time) -> Signal {
    let steps: Vec<_> = signal.steps(noise, end).collect();
    let times = steps.iter().rev().map(|step| end - step.until.elapsed()).collect();
    Signal::Steps(Table { times, values: steps.iter().rev().map(|step| step.value).collect() })
}

/// Whether nothing said how long an autoscaled workload's pods take to be Ready, and less than [`SLOW_READY`] was assumed.
pub(super) fn is_assumed_quick(workload: &Workload) -> bool {
    let quick = workload.spec.as_ref().is_none_or(|spec| spec.template.earliest_ready < SLOW_READY);
    workload.autoscaler.is_some() && workload.model.lifecycle.ready.is_none() && quick
}

/// Whether a total grows with the length of a run, as a count does and a peak or a share does not.
fn adds_up(measure: Measure) -> bool {
    use WorkloadTotal::{LongestOverload, MaxPendingTime, MaxWait, PeakReplicas};
    let is_peak = match measure {
        Measure::Workload(_, total) => matches!(total, PeakReplicas | LongestOverload | MaxPendingTime | MaxWait),
        Measure::Group(_, total) => total == crate::GroupTotal::PeakNodes,
        Measure::Cost | Measure::Events(_) => false,
    };
    measure.only_grows() && !is_peak
}

pub(super) fn is_ceiling(requirement: &Expectation) -> bool {
    matches!(requirement.comparison, Comparison::Less | Comparison::AtMost)
}

/// A condition, with its requirements worked out against today's settings under that same condition.
#[derive(Debug)]
pub(super) struct Test {
    pub(super) condition: Condition,
    /// With plain numbers for bounds.
    pub(super) require: Vec<Expectation>,
    /// For each, the requirement on the whole scenario that it came from.
    pub(super) sources: Vec<Expectation>,
    pub(super) today: Judged,
}

impl Test {
    /// Runs today's settings.
    pub(super) fn new(today: &Candidate<'_>, condition: Condition, require: &[Expectation]) -> Result<Self, Error> {
        let narrowed = |source: &Expectation| Some((condition.narrow(source, today)?, source.clone()));
        let (mut require, sources): (Vec<_>, Vec<_>) = require.iter().filter_map(narrowed).unzip();
        let plan = condition.plan(today);
        // Any baseline will do to find today's own values, which are then the real one.
        let mut today =
            judge(&today.scenario, &plan, &require, Some(&Baseline::of(&plan, &Default::default())), false)?;
        for (requirement, verdict) in require.iter_mut().zip(&mut today.verdicts) {
            if let Bound::Baseline { factor, offset } = requirement.bound {
                verdict.bound = verdict.actual * factor + offset;
                verdict.holds = requirement.comparison.holds(verdict.actual, verdict.bound);
                requirement.bound = Bound::Value(verdict.bound);
            }
        }
        Ok(Self { condition, require, sources, today })
    }

    /// Runs other settings.
    pub(super) fn run(&self, candidate: &Candidate<'_>) -> Result<Judged, Error> {
        judge(&candidate.scenario, &self.condition.plan(candidate), &self.require, None, false)
    }

    /// The requirements that a run breaks.
    pub(super) fn broken<'a>(&'a self, run: &'a Judged) -> impl Iterator<Item = (&'a Expectation, &'a Verdict)> {
        self.sources.iter().zip(&run.verdicts).filter(|(_, verdict)| !verdict.holds)
    }
}
