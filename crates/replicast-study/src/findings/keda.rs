//! What KEDA's polls add up to.

use replicast_engine::KedaPoll;
use replicast_keda::{Answer, Outcome};
use replicast_model::Time;

use super::finding::Symptom;
use super::overload::{Cause, State};
use super::spell::{Lasting, Spell};

/// The history of one workload's ScaledObject.
#[derive(Clone, Debug, Default)]
pub(super) struct Polls {
    failing: Lasting,
    /// The first trigger that failed, and the count of the first fallback.
    failed: Option<String>,
    fallback: Option<u32>,
    capped: Lasting,
    /// The trigger and its lag, when that was furthest above what the HPA was told.
    largest_lag: Option<(String, i64)>,
    /// The trigger and its value, when that was highest without waking the workload.
    ignored: Option<(String, f64)>,
    paused: bool,
}

impl Polls {
    pub(super) fn poll(&mut self, KedaPoll { object, poll }: &KedaPoll<'_>, state: &mut State) {
        let (mut failing, mut capped) = (false, false);
        for (trigger, seen) in object.triggers.iter().zip(&poll.triggers) {
            match seen.answer {
                Answer::Failed | Answer::Nil | Answer::Fallback { .. } => {
                    failing = true;
                    self.failed.get_or_insert_with(|| trigger.name.clone());
                }
                Answer::Partitioned { value, lag } if lag as f64 > value.to_f64() => {
                    capped = true;
                    if self.largest_lag.as_ref().is_none_or(|(_, largest)| lag > *largest) {
                        self.largest_lag = Some((trigger.name.clone(), lag));
                    }
                }
                _ => {}
            }
            if let Answer::Fallback { replicas, .. } = poll.composite.unwrap_or(seen.answer) {
                self.fallback.get_or_insert(replicas);
            }
            let value = seen.answer.value().map_or(0.0, |value| value.to_f64());
            let asleep = poll.outcome == Outcome::Inactive && poll.replicas == 0 && object.modifiers.is_none();
            if asleep && value > self.ignored.as_ref().map_or(0.0, |(_, highest)| *highest) {
                self.ignored = Some((trigger.name.clone(), value));
            }
        }
        self.failing.set(poll.time, failing);
        self.capped.set(poll.time, capped);
        self.paused |= matches!(poll.outcome, Outcome::Paused | Outcome::ActivationPaused);
        let held = poll.replicas == 0 || poll.outcome == Outcome::Paused;
        let causes = [(failing, Cause::ScalerFailed), (held, Cause::Asleep), (capped, Cause::Partitions)];
        state.keda = causes.into_iter().find_map(|(holds, cause)| holds.then_some(cause));
    }

    /// The ScaledObject is gone.
    pub(super) fn end(&mut self, now: Time) {
        self.failing.set(now, false);
        self.capped.set(now, false);
    }

    pub(super) fn failure(&mut self, end: Time) -> Option<(Spell, Symptom)> {
        Some((self.failing.until(end), Symptom::ScalerFailed { trigger: self.failed.take()?, fallback: self.fallback }))
    }

    pub(super) fn partition_cap(&mut self, end: Time) -> Option<(Spell, Symptom)> {
        let (trigger, lag) = self.largest_lag.take()?;
        Some((self.capped.until(end), Symptom::PartitionsCapReplicas { trigger, lag }))
    }

    pub(super) fn sleep(&mut self) -> Symptom {
        Symptom::AsleepUnderLoad { ignored: self.ignored.take(), paused: self.paused }
    }
}
