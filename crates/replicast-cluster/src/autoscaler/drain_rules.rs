//! Which pods keep a node from being drained (`simulator/drainability/rules`).

use replicast_model::{Time, WorkloadId, WorkloadKind};

use crate::Blocker;
use crate::world::{Guest, World};

/// The budgets as a scan spends them (`RemainingPdbTracker`). Only those that were drawn on are noted.
#[derive(Clone, Debug, Default)]
pub(super) struct BudgetsLeft {
    spent: Vec<u32>,
    drawn_on: Vec<usize>,
}

impl BudgetsLeft {
    #[inline]
    pub(super) fn refill(&mut self) {
        while let Some(budget) = self.drawn_on.pop() {
            self.spent[budget] = 0;
        }
    }

    fn is_exhausted(&self, world: &World, budget: usize) -> bool {
        world.disruptions_allowed(budget) <= self.spent.get(budget).copied().unwrap_or(0)
    }

    /// Takes one from each of a pod's budgets. Returns whether that overdraws one.
    #[inline]
    pub(super) fn spend(&mut self, world: &World, guest: Guest) -> bool {
        let mut overdrawn = false;
        for &budget in &world.classes[guest.class].budgets {
            overdrawn |= self.is_exhausted(world, budget);
            self.spent.resize(world.spec.budgets.len(), 0);
            self.spent[budget] += 1;
            self.drawn_on.push(budget);
        }
        overdrawn
    }

    /// The first rule that holds for a pod decides.
    #[inline]
    pub(super) fn blocker(&self, world: &World, guest: Guest) -> Option<(WorkloadId, Blocker)> {
        let (class, flags) = (&world.classes[guest.class], &world.spec.autoscaler);
        let has_replica_set =
            !matches!(class.kind, WorkloadKind::StatefulSet | WorkloadKind::Pod | WorkloadKind::Recorded);
        let blocker = if flags.skip_nodes_with_custom_controller_pods
            && has_replica_set
            && world.replicas[class.workload.index()] < flags.min_replica_count
        {
            Blocker::MinReplicasReached
        } else if class.template.safe_to_evict == Some(true) {
            return None;
        } else if class.kind == WorkloadKind::Pod {
            Blocker::NotReplicated
        } else if class.in_kube_system && class.budgets.is_empty() && flags.skip_nodes_with_system_pods {
            let created = guest.pod.map_or(Time::LONG_AGO, |pod| world.pods[pod].created);
            if flags.blocking_system_pod_disruption_timeout.is_some_and(|timeout| created + timeout <= world.now) {
                return None;
            }
            Blocker::UnmovableKubeSystemPod
        } else if class.template.safe_to_evict == Some(false) {
            Blocker::NotSafeToEvictAnnotation
        } else if class.template.local_storage.is_some() && flags.skip_nodes_with_local_storage {
            Blocker::LocalStorageRequested
        } else {
            let budget = *class.budgets.iter().find(|budget| self.is_exhausted(world, **budget))?;
            match class.budgets[..] {
                [first, second, ..] => Blocker::SeveralPdbs(first, second),
                _ if world.disruptions_allowed(budget) > 0 => Blocker::PdbReserved(budget),
                _ => Blocker::NotEnoughPdb(budget),
            }
        };
        Some((class.workload, blocker))
    }
}
