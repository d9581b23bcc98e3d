//! How many pods each workload has at the start.

use replicast_hpa::Controller;
use replicast_model::{HpaFlags, HpaSpec, Time, WorkloadId};
use std::sync::Arc;

use crate::simulation::Simulation;

impl Simulation<'_> {
    /// As the scenario states it, or else what the autoscaler would hold at the first load, or else as written.
    pub(crate) fn initial_replicas(&mut self, id: WorkloadId) -> u32 {
        let workload = &self.workloads[id.index()];
        let (planned, written) = (workload.planned, workload.replicas);
        if workload.spec.is_none() {
            return 0;
        }
        if let Some(replicas) = planned.model.initial_replicas.or_else(|| self.keda_resting_count(id)) {
            return replicas;
        }
        match &planned.autoscaler {
            // A count of 0 turns off an HPA that may not go there itself, unless KEDA wakes the workload.
            Some(autoscaler)
                if written > 0 || autoscaler.spec.min_replicas == 0 || autoscaler.scaled_object.is_some() =>
            {
                let count = self.resting_count(id, &autoscaler.spec, written);
                self.with(id, |workload, _| {
                    workload.revisions[0].imagine(0);
                    workload.stale.traffic = true;
                });
                count
            }
            _ => written,
        }
    }

    /// The least count that the HPA would not raise.
    fn resting_count(&mut self, id: WorkloadId, spec: &Arc<HpaSpec>, written: u32) -> u32 {
        let (min, max) = (spec.min_replicas.unsigned_abs(), spec.max_replicas.unsigned_abs());
        // With no tolerance it starts on target. Only if no count does is one taken that the tolerance would keep.
        let exact = HpaFlags { tolerance: 0.0, configurable_tolerance: false, ..self.world.plan.hpa };
        for flags in [exact, self.world.plan.hpa] {
            let mut controller = Controller::new(spec.clone(), flags);
            let mut holds = |pods: u32| self.would_hold(id, pods, &mut controller);
            if holds(min.max(1)).is_none() {
                return written.min(max).max(min);
            }
            if let Some(least) = least_that_holds(min, max, |pods| holds(pods) == Some(true)) {
                return least;
            }
        }
        max
    }

    /// Whether the metrics ask for no more than so many Ready pods; `None` if none can be read.
    fn would_hold(&mut self, id: WorkloadId, pods: u32, controller: &mut Controller) -> Option<bool> {
        let workload = &mut self.workloads[id.index()];
        (workload.replicas, workload.stale.traffic) = (pods, true);
        workload.revisions[0].imagine(pods);
        let observation = self.hpas[id.index()].as_mut()?.observe(&mut self.workloads, &mut self.world);
        let counts = controller.sync(Time::ZERO, observation).metrics.iter().flatten();
        counts.map(|count| count.replicas).max().map(|wanted| wanted <= pods as i32)
    }
}

/// Doubles and then halves, so that a generous maximum costs nothing.
fn least_that_holds(min: u32, max: u32, mut holds: impl FnMut(u32) -> bool) -> Option<u32> {
    let (mut low, mut high) = (min, min);
    while !holds(high) {
        (low, high) = (Some(high + 1).filter(|next| *next <= max)?, high.saturating_mul(2).clamp(high + 1, max));
    }
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}
