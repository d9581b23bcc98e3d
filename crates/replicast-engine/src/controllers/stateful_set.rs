//! Keeps a pod for each ordinal (`pkg/controller/statefulset/stateful_set_control.go`).

use replicast_cluster::PodId;

use crate::pod::Stage;
use crate::workload::Running;
use crate::world::World;

impl<'a> Running<'a> {
    /// `updateStatefulSet`. Unless `parallel`, every step waits for the pods before it.
    pub(super) fn sync_stateful_set(&mut self, parallel: bool, partition: Option<u32>, world: &mut World<'a>) {
        let replicas = self.replicas as usize;
        let ordinals = &mut self.controller.ordinals;
        while ordinals.len() > replicas && ordinals.pop_if(|slot| slot.is_none()).is_some() {}
        ordinals.resize(ordinals.len().max(replicas), None);
        if self.fill_ordinals(parallel, partition, world) && self.condemn_ordinals(parallel, world) {
            self.update_ordinal(partition, world);
        }
    }

    /// `processReplica`, from the lowest ordinal up. Says whether the next step may be taken.
    fn fill_ordinals(&mut self, parallel: bool, partition: Option<u32>, world: &mut World<'a>) -> bool {
        for ordinal in 0..self.replicas {
            let pod = match self.controller.ordinals[ordinal as usize] {
                Some(pod) => pod,
                None => {
                    // Below the partition a pod comes back with the revision that is current, not the update.
                    let held_back = partition.is_some_and(|partition| ordinal < partition);
                    let revision = if held_back { 0 } else { self.revisions.len() - 1 };
                    let Some(pod) = self.create_pod(revision, ordinal, world) else { return false };
                    *self.controller.ordinals[ordinal as usize].insert(pod)
                }
            };
            if !parallel && !world.pods[pod].service.available {
                return false;
            }
        }
        true
    }

    /// `processCondemned`, from the highest ordinal down. Says whether the next step may be taken.
    fn condemn_ordinals(&mut self, parallel: bool, world: &mut World<'a>) -> bool {
        let condemned: Vec<PodId> =
            self.controller.ordinals[self.replicas as usize..].iter().flatten().copied().collect();
        let first_unhealthy = condemned.iter().copied().find(|pod| !world.pods[*pod].service.ready);
        for &pod in condemned.iter().rev() {
            let in_turn = parallel || world.pods[pod].service.available || Some(pod) == first_unhealthy;
            let waited_for = world.pods[pod].stage != Stage::Pending || !in_turn;
            if in_turn && world.pods[pod].stage != Stage::Terminating {
                self.delete_pod(pod, world);
            }
            if !parallel && waited_for {
                return false;
            }
        }
        true
    }

    /// Replaces the highest pod of an older revision, once all above it are healthy.
    fn update_ordinal(&mut self, partition: Option<u32>, world: &mut World<'a>) {
        let (Some(partition), [_, .., newest]) = (partition, &self.revisions[..]) else { return };
        let update = newest.number;
        for ordinal in (partition..self.replicas).rev() {
            let Some(id) = self.controller.ordinals[ordinal as usize] else { return };
            let pod = &world.pods[id];
            if pod.revision != update && pod.stage != Stage::Terminating {
                self.delete_pod(id, world);
                if self.controller.ordinals[ordinal as usize].is_none() {
                    // A pod with no node is gone at once, and is made again at this instant.
                    self.controller.deadline = world.now;
                }
                return;
            }
            if !pod.service.available {
                return;
            }
        }
    }
}
