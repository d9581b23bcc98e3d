//! The little that a summary shows of time, kept at a cost that does not grow with the fleet.

use std::ops::Range;

use replicast_engine::{Counts, Flow, Observer};
use replicast_model::{Plan, Time, WorkloadId};

use crate::Curve;

/// The pods of all workloads together, and the worst moments of each.
#[derive(Clone, Debug, Default)]
pub struct Overview {
    /// The sum of every `spec.replicas`.
    pub replicas: Curve,
    /// All Ready pods.
    pub ready: Curve,
    /// All pods on no node.
    pub pending: Curve,
    /// In the order of the plan's workloads.
    pub workloads: Vec<WorkloadOverview>,
    sums: [f64; 3],
}

/// What a workload's totals do not say.
#[derive(Clone, Debug, Default)]
pub struct WorkloadOverview {
    /// Whether it ever had load.
    pub loaded: bool,
    /// Whether anything limited what a Ready pod can serve.
    pub limited: bool,
    /// How often it became overloaded.
    pub overloads: u32,
    /// The first of the longest overloads.
    pub longest_overload: Range<Time>,
    latest_overload: Range<Time>,
    counts: Counts,
}

impl Overview {
    /// Before the run.
    pub fn new(plan: &Plan) -> Self {
        Self { workloads: vec![WorkloadOverview::default(); plan.workloads.len()], ..Self::default() }
    }
}

impl Observer for Overview {
    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {
        let before = std::mem::replace(&mut self.workloads[workload.index()].counts, counts);
        let changes =
            [(before.replicas, counts.replicas), (before.ready, counts.ready), (before.pending, counts.pending)];
        let curves = [&mut self.replicas, &mut self.ready, &mut self.pending];
        for ((sum, curve), (before, after)) in self.sums.iter_mut().zip(curves).zip(changes) {
            if before != after || now == Time::ZERO {
                *sum += f64::from(after) - f64::from(before);
                curve.set(now, *sum);
            }
        }
    }

    fn flow(&mut self, workload: WorkloadId, flow: &Flow) {
        let workload = &mut self.workloads[workload.index()];
        workload.loaded |= flow.load > 0.0;
        workload.limited |= flow.ready > 0 && flow.capacity.is_finite();
        if flow.overloaded() && flow.from < flow.until {
            let (latest, longest) = (&mut workload.latest_overload, &mut workload.longest_overload);
            if latest.is_empty() || latest.end != flow.from {
                workload.overloads += 1;
                latest.start = flow.from;
            }
            latest.end = flow.until;
            if latest.end - latest.start > longest.end - longest.start {
                longest.clone_from(latest);
            }
        }
    }
}
