//! The observer that keeps, of the workloads that are charted, why each count was what it was.

use std::collections::BTreeMap;
use std::ops::Range;

use replicast_engine::{HpaSync, KedaPoll, Observer};
use replicast_hpa::Binding;
use replicast_model::{Duration, MetricSource, MetricTarget, Plan, Time, WorkloadId};
use replicast_study::Curve;

use crate::chart::PAGE_NOTES;
use crate::human::Clock;
use crate::voice::decision_line;
use crate::voice::keda::poll_line;

pub(super) struct Reasons {
    clock: Clock,
    end: Time,
    pub(super) workloads: BTreeMap<WorkloadId, WorkloadReasons>,
}

#[derive(Default)]
pub(super) struct WorkloadReasons {
    /// When each rule was binding.
    pub(super) bindings: BTreeMap<Binding, Vec<Range<Time>>>,
    pub(super) max_replicas: Curve,
    /// The target for the CPU of whole pods, as a share of their requests.
    pub(super) cpu_target: Curve,
    /// Each other metric by its index: its name, and its value over its target.
    pub(super) ratios: BTreeMap<usize, (String, Curve)>,
    /// Decisions in words: all of a short run's, and of a long run's mostly those that changed something.
    pub(super) notes: Vec<(Time, String)>,
    /// Whether KEDA scales it. At 0 its HPA is off by design, and KEDA decides.
    pub(super) polled: bool,
    latest: Option<Binding>,
}

impl Reasons {
    pub(super) fn new(plan: &Plan, workloads: &[WorkloadId]) -> Self {
        let workloads = workloads.iter().map(|id| (*id, WorkloadReasons::default())).collect();
        Self { clock: Clock::of(plan), end: plan.end(), workloads }
    }
}

impl Observer for Reasons {
    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {
        let workloads = self.workloads.len();
        let Some(reasons) = self.workloads.get_mut(&workload) else { return };
        let (now, binding) = (sync.decision.time, sync.decision.binding());
        let changed = reasons.latest != Some(binding);
        if changed {
            let standing = reasons.latest.replace(binding).and_then(|old| reasons.bindings.get_mut(&old)?.last_mut());
            standing.into_iter().for_each(|span| span.end = now);
            reasons.bindings.entry(binding).or_default().push(now..self.end);
        }
        reasons.follow_metrics(sync);

        let idle = reasons.polled && binding == Binding::Disabled;
        if !idle && reasons.has_room(now, changed || sync.decision.rescaled(), workloads, self.end) {
            let line = decision_line(sync.controller.spec(), sync.decision);
            reasons.notes.push((now, format!("At {} the HPA {line}.", self.clock.moment_near(now, now))));
        }
    }

    fn poll(&mut self, workload: WorkloadId, poll: &KedaPoll<'_>) {
        let workloads = self.workloads.len();
        let Some(reasons) = self.workloads.get_mut(&workload) else { return };
        let (now, rescaled) = (poll.poll.time, poll.poll.replicas != poll.poll.current);
        reasons.polled = true;
        if (rescaled || poll.poll.replicas == 0) && reasons.has_room(now, rescaled, workloads, self.end) {
            let line = poll_line(self.clock, poll);
            reasons.notes.push((now, format!("At {} KEDA {line}.", self.clock.moment_near(now, now))));
        }
    }
}

impl WorkloadReasons {
    /// A quarter of a workload's room goes to notes at even spacing. Changes get the rest, as it accrues over the run.
    fn has_room(&self, now: Time, change: bool, workloads: usize, end: Time) -> bool {
        let room = (PAGE_NOTES / workloads).max(1);
        let spacing = (end.elapsed() * 4 / room as i64).max(Duration::INSTANT);
        let accrued = (self.notes.len() as f64) < room as f64 * (0.2 + 0.8 * now.secs_f64() / end.secs_f64());
        change && accrued || self.notes.last().is_none_or(|(last, _)| now - *last >= spacing)
    }

    fn follow_metrics(&mut self, sync: &HpaSync<'_>) {
        let (spec, now) = (sync.controller.spec(), sync.decision.time);
        // A setting held before the first sync too.
        let since = |curve: &Curve| if curve.steps().is_empty() { Time::ZERO } else { now };
        self.max_replicas.set(since(&self.max_replicas), spec.max_replicas.into());
        for (index, metric) in spec.metrics.iter().enumerate() {
            if let (MetricSource::Resource, "cpu", MetricTarget::Utilization(percent)) =
                (&metric.source, &*metric.name, metric.target)
            {
                self.cpu_target.set(since(&self.cpu_target), f64::from(percent) / 100.0);
                continue;
            }
            let ratio = sync.decision.metrics.get(index).and_then(|count| Some(count.ok()?.ratio));
            let (_, curve) = self.ratios.entry(index).or_insert_with(|| (metric.name.clone(), Curve::new()));
            curve.set(now, ratio.unwrap_or(f64::NAN));
        }
    }
}
