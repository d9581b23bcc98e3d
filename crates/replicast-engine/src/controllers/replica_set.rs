//! Keeps so many pods of one template (`pkg/controller/replicaset`), and picks the ones to delete.

use std::ops::Range;

use replicast_cluster::PodId;
use replicast_model::Time;

use crate::pod::{Pod, Stage};
use crate::workload::Running;
use crate::world::World;

/// Room for ranking pods, kept from one scale-down to the next.
#[derive(Default)]
pub(crate) struct Victims {
    /// A workload's active pods on each node; all zero between uses.
    neighbours: Vec<u32>,
    ranked: Vec<(u64, PodId)>,
}

/// `ActivePodsWithRanks.Less` as one number: the lowest goes first.
#[inline]
fn rank(pod: &Pod, neighbours: u32, now: Time) -> u64 {
    let (progress, restarts, since) = match pod.stage {
        Stage::Pending => (0, 0, pod.created),
        _ if pod.service.ready => (3, 0, pod.life.serving_from),
        _ if pod.life.running > now && pod.life.restarts == 0 => (1, 0, pod.created),
        _ => (2, pod.life.restarts, pod.created),
    };
    // Ages are compared by their power of two in nanoseconds, and equal ones by UID.
    let age = u64::BITS - ((now - since).millis() as u64).wrapping_mul(1_000_000).leading_zeros();
    let most_first = |count: u32, bits: u32| u64::from((1_u32 << bits) - 1 - count.min((1 << bits) - 1));
    progress << 62
        | most_first(neighbours, 12) << 50
        | most_first(restarts, 11) << 39
        | u64::from(age) << 32
        | u64::from(pod.uid)
}

impl<'a> Running<'a> {
    /// `manageReplicas`.
    #[inline]
    pub(super) fn sync_replica_set(&mut self, index: usize, world: &mut World<'a>) {
        while self.revisions[index].active() < self.revisions[index].size && self.create_pod(index, 0, world).is_some()
        {
        }
        self.trim_replica_set(index, world);
    }

    #[inline]
    pub(super) fn trim_replica_set(&mut self, index: usize, world: &mut World<'a>) {
        let surplus = self.revisions[index].active().saturating_sub(self.revisions[index].size);
        if surplus > 0 {
            self.delete_surplus(index..index + 1, surplus as usize, world);
        }
    }

    /// A ReplicaSet that no Deployment owns: a new template replaces no pod.
    pub(super) fn sync_own_pods(&mut self, world: &mut World<'a>) {
        let (pods, newest) = (self.counts().pods, self.revisions.len() - 1);
        self.revisions[newest].size = 0;
        if pods > self.replicas {
            self.delete_surplus(0..newest + 1, (pods - self.replicas) as usize, world);
        }
        let _all_made = (pods..self.replicas).all(|_| self.create_pod(newest, 0, world).is_some());
    }

    /// Ranks the pods of some revisions once, and deletes so many from the front.
    fn delete_surplus(&mut self, among: Range<usize>, surplus: usize, world: &mut World<'a>) {
        let Victims { mut neighbours, mut ranked } = std::mem::take(&mut world.victims);
        let nodes =
            || self.revisions.iter().flat_map(|revision| revision.bound_pods()).filter_map(|id| world.pods[id].node);
        nodes().for_each(|node| {
            if neighbours.len() <= node.0 as usize {
                neighbours.resize(node.0 as usize + 1, 0);
            }
            neighbours[node.0 as usize] += 1;
        });
        for revision in &self.revisions[among] {
            for stage in [Stage::Pending, Stage::Young, Stage::Settled] {
                ranked.extend(revision.list(stage).iter().map(|&id| {
                    let pod = &world.pods[id];
                    (rank(pod, pod.node.map_or(0, |node| neighbours[node.0 as usize]), world.now), id)
                }));
            }
        }
        nodes().for_each(|node| neighbours[node.0 as usize] = 0);
        if surplus < ranked.len() {
            ranked.select_nth_unstable(surplus - 1);
            ranked.truncate(surplus);
        }
        ranked.sort_unstable();
        for (_, id) in ranked.drain(..) {
            self.delete_pod(id, world);
        }
        world.victims = Victims { neighbours, ranked };
    }
}
