//! Removing a node: taint, drain, wait, delete (`core/scaledown/actuation`).

use replicast_model::{Duration, Time};

use super::Autoscaler;
use crate::class::Role;
use crate::world::{Guest, World};
use crate::{ClusterEvent, DrainFailure, EvictionCause, NodeId, NodeName};

/// `DefaultEvictionRetryTime`.
const EVICTION_RETRY: Duration = Duration::from_secs(10);
/// How often the autoscaler looks whether the evicted pods are gone.
const POLL: Duration = Duration::from_secs(5);
/// `DefaultPodEvictionHeadroom`.
const HEADROOM: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug)]
enum Stage {
    Tainted,
    /// Until this time, with the last refusal.
    Evicting(Time, Option<DrainFailure>),
    /// Until this time.
    Waiting(Time),
    Drained,
}

#[derive(Clone, Copy, Debug)]
struct Removal {
    node: NodeId,
    name: NodeName,
    drains: bool,
    stage: Stage,
    next: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Removals {
    all: Vec<Removal>,
    next: Time,
}

impl Default for Removals {
    fn default() -> Self {
        Self { all: Vec::new(), next: Time::NEVER }
    }
}

/// The pods that a drain has to get off a node.
#[inline]
pub(super) fn movable_pods(world: &World, node: NodeId) -> impl Iterator<Item = Guest> {
    let guests = world.nodes[node].pods.iter().map(|pod| world.guest(*pod));
    guests.filter(|guest| world.classes[guest.class].role == Role::Ordinary)
}

impl Removals {
    pub(super) fn start(&mut self, world: &mut World, node: NodeId, drains: bool) {
        let next = world.now + world.spec.autoscaler.node_delete_delay_after_taint;
        world.set_deleting(node, true);
        self.all.push(Removal { node, name: world.nodes[node].name, drains, stage: Stage::Tainted, next });
        self.next = self.next.min(next);
    }

    /// All the removals, and the drains among them.
    #[inline]
    pub(super) fn in_progress(&self) -> (u32, u32) {
        (self.all.len() as u32, self.all.iter().filter(|removal| removal.drains).count() as u32)
    }

    pub(super) fn draining(&self, world: &World) -> impl Iterator<Item = NodeId> {
        self.all.iter().filter(|it| it.drains && world.nodes.still_is(it.node, it.name)).map(|it| it.node)
    }
}

impl Autoscaler {
    #[inline]
    pub(crate) fn next_removal_step(&self) -> Time {
        self.removals.next
    }

    pub(crate) fn continue_removals(&mut self, world: &mut World) {
        let mut all = std::mem::take(&mut self.removals.all);
        all.retain_mut(|removal| {
            while removal.next <= world.now {
                if !world.nodes.still_is(removal.node, removal.name) {
                    world.changes.rescan = true;
                    return false;
                }
                match self.advance(world, removal) {
                    Ok(Some((stage, delay))) => (removal.stage, removal.next) = (stage, world.now + delay),
                    Ok(None) => return false,
                    Err(failure) => {
                        world.set_deleting(removal.node, false);
                        world.report(ClusterEvent::ScaleDownFailed(removal.name, failure));
                        self.watch.add(removal.node);
                        return false;
                    }
                }
            }
            true
        });
        self.removals = Removals { next: all.iter().map(|removal| removal.next).min().unwrap_or(Time::NEVER), all };
    }

    /// The next stage and how long from now, or `None` once the node is gone.
    fn advance(&mut self, world: &mut World, removal: &Removal) -> Result<Option<(Stage, Duration)>, DrainFailure> {
        let (node, now, flags) = (removal.node, world.now, &world.spec.autoscaler);
        let grace = flags.max_graceful_termination;
        Ok(Some(match removal.stage {
            Stage::Tainted => {
                self.budgets.refill();
                if let Some((workload, blocker)) =
                    movable_pods(world, node).find_map(|it| self.budgets.blocker(world, it))
                {
                    return Err(DrainFailure::Blocked(workload, blocker));
                }
                (Stage::Evicting(now + flags.max_pod_eviction_time, None), Duration::ZERO)
            }
            Stage::Evicting(until, Some(refusal)) if until <= now => return Err(refusal),
            Stage::Evicting(until, _) => {
                match world.drain(node, EvictionCause::ScaleDown, grace, |it| it.role == Role::Ordinary) {
                    Some((workload, why)) => {
                        (Stage::Evicting(until, Some(DrainFailure::EvictionRefused(workload, why))), EVICTION_RETRY)
                    }
                    None => (Stage::Waiting(now + grace + HEADROOM), Duration::ZERO),
                }
            }
            Stage::Waiting(until) if until <= now => return Err(DrainFailure::PodsRemain),
            Stage::Waiting(_) if world.ledger.room(node).load(Role::Ordinary).pods > 0 => (removal.stage, POLL),
            Stage::Waiting(_) => (Stage::Drained, flags.node_deletion_batcher_interval),
            Stage::Drained => {
                let group = world.remove_node(node, EvictionCause::ScaleDown);
                world.report_size(group);
                world.restore_minimum(group);
                return Ok(None);
            }
        }))
    }
}
