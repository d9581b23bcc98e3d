//! The observer that keeps, of the workloads that are charted, why each count was what it was.

use std::collections::BTreeMap;
use std::ops::Range;

use replicast_engine::{HpaSync, Observer};
use replicast_hpa::Binding;
use replicast_model::{Duration, MetricSource, MetricTarget, Plan, Time, WorkloadId};
use replicast_study::Curve;

use crate::chart::PAGE_NOTES;
use crate::human::Clock;
use crate::voice::decision_line;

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
    latest: Option<Binding>,
}

/// Runs a plan for the decisions of some workloads, in words.
pub(crate) fn decision_notes(plan: &Plan, workloads: &[WorkloadId]) -> BTreeMap<WorkloadId, Vec<(Time, String)>> {
    let mut reasons = Reasons::new(plan, workloads);
    replicast_engine::run(plan, &mut reasons);
    reasons.workloads.into_iter().map(|(id, reasons)| (id, reasons.notes)).collect()
}

impl Reasons {
    pub(super) fn new(plan: &Plan, workloads: &[WorkloadId]) -> Self {
        let workloads = workloads.iter().map(|id| (*id, WorkloadReasons::default())).collect();
        Self { clock: Clock::of(plan), end: plan.end(), workloads }
    }
}

impl Observer for Reasons {
    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {
        let room = PAGE_NOTES / self.workloads.len().max(1);
        let Some(reasons) = self.workloads.get_mut(&workload) else { return };
        let (now, binding) = (sync.decision.time, sync.decision.binding());
        let changed = reasons.latest != Some(binding);
        if changed {
            let standing = reasons.latest.replace(binding).and_then(|old| reasons.bindings.get_mut(&old)?.last_mut());
            standing.into_iter().for_each(|span| span.end = now);
            reasons.bindings.entry(binding).or_default().push(now..self.end);
        }
        reasons.follow_metrics(sync);

        // A quarter of the room goes to notes at even spacing. Changes get the rest, as it accrues over the run.
        let spacing = (self.end.elapsed() * 4 / room as i64).max(Duration::INSTANT);
        let accrued = (reasons.notes.len() as f64) < room as f64 * (0.2 + 0.8 * now.secs_f64() / self.end.secs_f64());
        let due = reasons.notes.last().is_none_or(|(last, _)| now - *last >= spacing);
        if due || accrued && (changed || sync.decision.rescaled()) {
            let line = decision_line(sync.controller.spec(), sync.decision);
            reasons.notes.push((now, format!("At {} the HPA {line}.", self.clock.moment_near(now, now))));
        }
    }
}

impl WorkloadReasons {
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
