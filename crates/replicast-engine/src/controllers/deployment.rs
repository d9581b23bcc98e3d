//! How a Deployment sizes its ReplicaSets (`pkg/controller/deployment`: `rolling.go`, `recreate.go`, `sync.go`).

use std::cmp::Reverse;

use replicast_model::{CountOrPercent, WorkloadKind};

use crate::WorkloadEvent;
use crate::workload::Running;
use crate::world::World;

impl<'a> Running<'a> {
    /// Sets a ReplicaSet's size, and says whether that changed it.
    #[inline]
    fn resize(&mut self, index: usize, size: u32, world: &mut World<'a>) -> bool {
        let revision = &mut self.revisions[index];
        let from = std::mem::replace(&mut revision.size, size);
        if from != size && self.planned.kind == WorkloadKind::Deployment {
            world.record(self.id, &WorkloadEvent::ScalingReplicaSet { revision: revision.number, from, to: size });
        }
        from != size
    }

    fn total_size(&self) -> u32 {
        self.revisions.iter().fold(0, |total, revision| total.saturating_add(revision.size))
    }

    #[inline]
    pub(super) fn sync_rolling_update(
        &mut self,
        max_surge: CountOrPercent,
        max_unavailable: CountOrPercent,
        world: &mut World<'a>,
    ) {
        let (replicas, newest) = (self.replicas, self.revisions.len() - 1);
        let surge = max_surge.ceil(replicas);
        let most = replicas.saturating_add(surge);
        let (sized_for, was_most) = std::mem::replace(&mut self.controller.sized_for, (replicas, most));
        if newest == 0 {
            self.resize(0, replicas, world);
            return self.sync_replica_set(0, world);
        }
        if sized_for != replicas {
            self.share_out(if replicas == 0 { 0 } else { most }, was_most, world);
        }
        // `ResolveFenceposts`: with no surge, at least one pod may be unavailable.
        let unavailable = max_unavailable.floor(replicas).max(u32::from(surge == 0)).min(replicas);
        while self.grow_new(most, world) || self.shrink_old(replicas - unavailable, world) {
            // Shrinking counts on the available pods being up to date; making pods can wait for the last step.
            (0..=newest).for_each(|index| self.trim_replica_set(index, world));
        }
        (0..=newest).for_each(|index| self.sync_replica_set(index, world));
    }

    /// `reconcileNewReplicaSet`.
    fn grow_new(&mut self, most: u32, world: &mut World<'a>) -> bool {
        let newest = self.revisions.len() - 1;
        let size = self.revisions[newest].size.saturating_add(most.saturating_sub(self.total_size()));
        self.resize(newest, size.min(self.replicas), world)
    }

    /// `reconcileOldReplicaSets`: first the old pods that are not available, then those that can be spared.
    fn shrink_old(&mut self, least_available: u32, world: &mut World<'a>) -> bool {
        let newest = self.revisions.len() - 1;
        let new_unavailable = self.revisions[newest].size.saturating_sub(self.revisions[newest].available);
        let mut room = self.total_size().saturating_sub(least_available).saturating_sub(new_unavailable);
        let available: u32 = self.revisions.iter().map(|revision| revision.available.min(revision.size)).sum();
        let mut spare = if room > 0 { available.saturating_sub(least_available) } else { 0 };
        let mut changed = false;
        for index in 0..newest {
            let (size, available) = (self.revisions[index].size, self.revisions[index].available);
            let unhealthy = room.min(size.saturating_sub(available));
            let healthy = spare.min(size - unhealthy);
            (room, spare) = (room - unhealthy, spare - healthy);
            changed |= self.resize(index, size - unhealthy - healthy, world);
        }
        changed
    }

    /// `scale`: a new count in mid-rollout is shared among the sets in proportion to their sizes.
    fn share_out(&mut self, most: u32, was_most: u32, world: &mut World<'a>) {
        let newest = self.revisions.len() - 1;
        let mut active: Vec<usize> = (0..=newest).filter(|index| self.revisions[*index].size > 0).collect();
        if active.len() < 2 {
            self.resize(active.first().copied().unwrap_or(newest), self.replicas, world);
            return;
        }
        let mut left = i64::from(most) - i64::from(self.total_size());
        let growing = left > 0;
        active
            .sort_by_key(|&index| (Reverse(self.revisions[index].size), if growing { newest - index } else { index }));
        let mut sizes = Vec::with_capacity(active.len());
        for &index in &active {
            let size = i64::from(self.revisions[index].size);
            let wanted = (size as f64 * f64::from(most) / f64::from(was_most.max(1))).round() as i64 - size;
            let change = match left {
                0 => 0,
                _ if growing => wanted.min(left),
                _ => wanted.max(left),
            };
            left -= change;
            sizes.push(size + change);
        }
        sizes[0] += left;
        for (index, size) in active.into_iter().zip(sizes) {
            self.resize(index, size.clamp(0, u32::MAX.into()) as u32, world);
        }
        (0..=newest).for_each(|index| self.trim_replica_set(index, world));
    }

    /// `rolloutRecreate`.
    pub(super) fn sync_recreate(&mut self, world: &mut World<'a>) {
        let newest = self.revisions.len() - 1;
        for index in 0..newest {
            self.resize(index, 0, world);
            self.sync_replica_set(index, world);
        }
        if self.revisions[..newest].iter().all(|old| old.existing() == 0) {
            self.resize(newest, self.replicas, world);
        }
        self.sync_replica_set(newest, world);
    }
}
