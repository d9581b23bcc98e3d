//! The times at which an HPA could not work, and what it was that kept it from working the longest.

use replicast_engine::HpaSync;
use replicast_hpa::{MetricFailure, Reading, Verdict};
use replicast_model::{MetricSpec, Time};

use super::finding::Fault;
use super::spell::{Lasting, Spell};

#[derive(Clone, Debug, Default)]
pub(super) struct Faults {
    any: Lasting,
    /// Each fault that there has been, and whether other metrics could still be read.
    each: Vec<((Fault, bool), Lasting)>,
}

impl Faults {
    /// If the workload `may_rest` at zero, as under KEDA, an HPA that this turns off is at no fault.
    #[inline]
    pub(super) fn sync(&mut self, sync: &HpaSync<'_>, may_rest: bool) {
        let decision = sync.decision;
        let mut counts = sync.controller.spec().metrics.iter().zip(&decision.metrics);
        let is_unsampled = |metric: &MetricSpec| {
            let answered = sync.observation.readings.iter().any(|reading| matches!(reading, Reading::Pods(_)));
            answered && metric.is_per_pod() && sync.observation.ready_pods == 0
        };
        let fault = match (decision.verdict, counts.find_map(|(metric, count)| Some((metric, count.err()?)))) {
            (_, Some((metric, MetricFailure::Unavailable))) if is_unsampled(metric) => {
                Some(Fault::NoSample(metric.clone()))
            }
            (_, Some((metric, failure))) => Some(Fault::Metric(metric.clone(), failure)),
            (Verdict::Ambiguous, _) => Some(Fault::Ambiguous),
            (Verdict::Disabled, _) if !may_rest => Some(Fault::Disabled),
            _ if self.each.is_empty() => return,
            _ => None,
        };
        self.note(decision.time, fault.map(|fault| (fault, decision.metrics.iter().any(Result::is_ok))));
    }

    /// Notes a sync that found no target.
    pub(super) fn no_target(&mut self, now: Time) {
        self.note(now, Some((Fault::NoTarget, false)));
    }

    /// The HPA is gone, and its faults with it.
    pub(super) fn end(&mut self, now: Time) {
        self.note(now, None);
    }

    fn note(&mut self, now: Time, fault: Option<(Fault, bool)>) {
        self.any.set(now, fault.is_some());
        if let Some(new) = fault.as_ref().filter(|fault| self.each.iter().all(|(known, _)| known != *fault)) {
            self.each.push((new.clone(), Lasting::default()));
        }
        self.each.iter_mut().for_each(|(known, lasting)| lasting.set(now, fault.as_ref() == Some(known)));
    }

    /// Forgets Object and External metrics, whose failures another finding speaks of.
    pub(super) fn keep_only_those_of_pods(&mut self) {
        self.each.retain(|((fault, _), _)| !matches!(fault, Fault::Metric(metric, _) if !metric.is_per_pod()));
    }

    /// When there was any fault, the one that lasted longest, and whether other metrics could be read then.
    pub(super) fn worst(&self, end: Time) -> Option<(Spell, Fault, bool)> {
        let ((fault, partial), _) = self.each.iter().max_by_key(|(_, lasting)| lasting.until(end).total)?;
        Some((self.any.until(end), fault.clone(), *partial))
    }
}
