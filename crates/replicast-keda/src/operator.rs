//! The scale loop and the metrics adapter (`pkg/scaling/scale_handler.go`, v2.20.2).

use std::sync::Arc;

use jiff::Timestamp;
use replicast_model::{Milli, ScaledObject, ScalingModifiers, Time};

use crate::formula::Formula;
use crate::scaler::{ScalerState, amount};
use crate::{Answer, Outcome, Poll, TriggerState};

/// What KEDA reads of its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    /// `spec.replicas`.
    pub replicas: u32,
    /// The pods that are Running and Ready.
    pub ready: u32,
}

/// KEDA at work on one ScaledObject, with all that it remembers.
///
/// Its methods take `sources`: for each trigger the scenario's metric, or `None` while that cannot be read.
#[derive(Clone, Debug)]
pub struct Operator {
    object: Arc<ScaledObject>,
    epoch: Timestamp,
    created: Time,
    scalers: Vec<ScalerState>,
    formula: Option<Formula>,
    /// When a poll last found it active with no trigger failing.
    last_active: Option<Time>,
    poll: Poll,
    /// Scratch space for the answers that a formula reads.
    answers: Vec<Answer>,
    revision: u64,
}

impl Operator {
    /// For an object that is created now. `epoch` is the date of time 0.
    pub fn new(object: Arc<ScaledObject>, epoch: Timestamp, now: Time) -> Self {
        Self {
            scalers: object.triggers.iter().map(|trigger| ScalerState::new(trigger, epoch)).collect(),
            formula: object.modifiers.as_ref().and_then(|modifiers| Formula::compile(&modifiers.formula).ok()),
            object,
            epoch,
            created: now,
            last_active: None,
            poll: Poll::default(),
            answers: Vec::new(),
            revision: 0,
        }
    }

    /// Takes an edited object. What KEDA keeps in the object's status stays: the last activity, and the failures of
    /// the metrics that are still there (`updateHealthStatus`).
    pub fn set_object(&mut self, object: Arc<ScaledObject>) {
        let old = std::mem::replace(self, Self::new(object, self.epoch, self.created));
        self.last_active = old.last_active;
        for (trigger, scaler) in self.object.triggers.iter().zip(&mut self.scalers) {
            let same = old.object.triggers.iter().position(|known| known.name == trigger.name);
            scaler.failures = same.map_or(0, |index| old.scalers[index].failures);
        }
    }

    /// The object.
    pub fn object(&self) -> &Arc<ScaledObject> {
        &self.object
    }

    /// The latest poll.
    pub fn latest(&self) -> &Poll {
        &self.poll
    }

    /// Goes up whenever a count of failures or a cached value changes. While it stands still, equal inputs give equal
    /// polls and answers, up to [`next_deadline`](Self::next_deadline).
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// When a cron trigger next opens or closes.
    pub fn next_change(&self) -> Time {
        self.scalers.iter().map(ScalerState::next_change).min().unwrap_or(Time::NEVER)
    }

    /// The earliest moment at which the same inputs could give another poll than the latest.
    pub fn next_deadline(&self) -> Time {
        self.poll.cooldown_end().unwrap_or(Time::NEVER).min(self.next_change())
    }

    /// Stands in for the polls up to `last` that would have repeated the latest.
    pub fn repeat_until(&mut self, last: Time) {
        self.poll.time = last;
        if self.poll.outcome == Outcome::Active {
            self.last_active = Some(last);
        }
    }

    /// Runs one poll (`getScaledObjectState`). The caller writes [`Poll::replicas`] to the scale.
    pub fn poll(&mut self, now: Time, scale: Scale, sources: &[Option<f64>]) -> &Poll {
        (self.poll.time, self.poll.current) = (now, scale.replicas);
        self.poll.triggers.clear();
        if self.object.paused {
            // `handlePause`.
            (self.poll.outcome, self.poll.replicas) =
                (Outcome::Paused, self.object.paused_replicas.unwrap_or(scale.replicas));
            return &self.poll;
        }
        for ((trigger, scaler), source) in self.object.triggers.iter().zip(&mut self.scalers).zip(sources) {
            let before = (scaler.failures, scaler.cache);
            let read = scaler.read(now, trigger, *source);
            let answer = scaler.with_fallback(read.answer, trigger, &self.object, scale);
            scaler.cache = trigger.cached.then_some(answer);
            self.revision += u64::from(before != (scaler.failures, scaler.cache));
            let active = read.active || matches!(answer, Answer::Fallback { .. });
            self.poll.triggers.push(TriggerState { answer, active });
        }
        let failed = self.poll.triggers.iter().any(|trigger| trigger.answer == Answer::Failed);
        let answers = self.poll.triggers.iter().map(|trigger| trigger.answer);
        self.poll.composite = self.object.modifiers.as_ref().map(|modifiers| self.composite(modifiers, answers));
        let active = match (&self.object.modifiers, self.poll.composite.and_then(Answer::value)) {
            // With only `cpu` and `memory` triggers, nothing could ever wake the workload.
            _ if self.object.triggers.is_empty() || self.object.force_activation => true,
            (Some(modifiers), value) => !failed && value.is_some_and(|value| value.to_f64() > modifiers.activation),
            (None, _) => self.poll.triggers.iter().any(|trigger| trigger.active),
        };
        (self.poll.outcome, self.poll.replicas) = self.request_scale(now, scale.replicas, active, failed);
        if matches!(self.poll.outcome, Outcome::Activated | Outcome::Active) {
            self.last_active = Some(now);
        }
        &self.poll
    }

    /// `scaleExecutor.RequestScale`, with `scaleFromZeroOrIdle` and `scaleToZeroOrIdle`.
    fn request_scale(&self, now: Time, current: u32, active: bool, failed: bool) -> (Outcome, u32) {
        let object = &*self.object;
        let (min, idle) = (object.min_replicas, object.idle_replicas);
        if active {
            return match (current == 0 || (idle.is_some() && current < min), object.scale_out_paused) {
                (true, true) => (Outcome::ActivationPaused, current),
                (true, false) => (Outcome::Activated, min.max(1)),
                _ if failed => (Outcome::Failing, current),
                _ => (Outcome::Active, current),
            };
        }
        let until = self.last_active.map_or(self.created + object.initial_cooldown, |last| last + object.cooldown);
        if failed && object.fallback.is_none_or(|fallback| fallback.replicas != 0) {
            (Outcome::Failing, current)
        } else if idle.is_some_and(|idle| current > idle) || (current > 0 && min == 0) {
            match (object.scale_in_paused, now >= until) {
                (true, _) => (Outcome::DeactivationPaused, current),
                // A real poll comes a little after its tick, so a cooldown that ends on one is over.
                (false, true) => (Outcome::Deactivated, idle.unwrap_or(0)),
                (false, false) => (Outcome::CoolingDown { until }, current),
            }
        } else if idle.is_none() && current < min {
            (Outcome::RaisedToMinimum, min)
        } else {
            (Outcome::Inactive, current)
        }
    }

    /// Answers the HPA's request for a trigger's metric or, with `scalingModifiers`, for the composite one
    /// (`GetScaledObjectMetrics`).
    pub fn serve(&mut self, now: Time, trigger: usize, scale: Scale, sources: &[Option<f64>]) -> Answer {
        if self.object.modifiers.is_none() {
            return self.serve_trigger(now, trigger, scale, sources);
        }
        self.answers.clear();
        for index in 0..self.scalers.len() {
            let answer = self.serve_trigger(now, index, scale, sources);
            self.answers.push(answer);
        }
        let answers = self.answers.iter().copied();
        self.object.modifiers.as_ref().map_or(Answer::Failed, |modifiers| self.composite(modifiers, answers))
    }

    fn serve_trigger(&mut self, now: Time, index: usize, scale: Scale, sources: &[Option<f64>]) -> Answer {
        let (Some(trigger), Some(scaler)) = (self.object.triggers.get(index), self.scalers.get_mut(index)) else {
            return Answer::Failed;
        };
        let read = match scaler.cache {
            // A cached stand-in looks like any value, so reading it clears the count of failures.
            Some(Answer::Fallback { value, .. }) => Answer::Value(value),
            Some(Answer::Nil) => Answer::Value(Milli(-1000)),
            Some(answer) => answer,
            None => scaler.read(now, trigger, sources.get(index).copied().flatten()).answer,
        };
        let failures = scaler.failures;
        let answer = scaler.with_fallback(read, trigger, &self.object, scale);
        self.revision += u64::from(failures != scaler.failures);
        answer
    }

    /// `HandleScalingModifiers`.
    fn composite(&self, modifiers: &ScalingModifiers, answers: impl Iterator<Item = Answer> + Clone) -> Answer {
        let stand_in = answers.clone().find(|answer| matches!(answer, Answer::Fallback { .. }));
        if let Some(answer) = stand_in.or_else(|| answers.clone().find(|answer| *answer == Answer::Failed)) {
            return answer;
        }
        let names = self.object.triggers.iter().map(|trigger| trigger.name.as_str());
        let values = names.zip(answers.map(|answer| answer.value().map(Milli::to_f64)));
        match (self.formula.as_ref().map(|formula| formula.evaluate(values)), self.object.fallback) {
            // Go's conversion of a number that does not fit gives the most negative one, on amd64.
            (Some(Ok(Some(result))), _) if !result.is_finite() => Answer::Value(Milli(i64::MIN)),
            (Some(Ok(Some(result))), _) => Answer::Value(Milli((result * 1000.0) as i64)),
            // `scalingModifiersFallbackTarget`.
            (Some(Ok(None)), Some(fallback)) => Answer::Fallback {
                value: Milli(amount(modifiers.target).0.saturating_mul(fallback.replicas.into())),
                replicas: fallback.replicas,
            },
            _ => Answer::Failed,
        }
    }
}
