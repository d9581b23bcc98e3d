//! Which nodes are unneeded, and which of those go now (`core/scaledown`).

use replicast_model::{Duration, Release, Time};
use smallvec::SmallVec;

use super::Autoscaler;
use super::limits::floor_reached;
use super::removal::movable_pods;
use super::utilization::{Level, level, utilization};
use super::watch::Unneeded;
use crate::class::Role;
use crate::ledger::Standing;
use crate::world::{Guest, World};
use crate::{ClusterEvent, NodeId, Stay};

/// What removing a node takes, the easiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    Empty,
    Drain,
    /// It holds more pods than a budget lets go at once.
    RiskyDrain,
}

/// A node under its threshold that nothing rules out at first sight.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    node: NodeId,
    effort: Effort,
    before: Option<Unneeded>,
}

fn unneeded_time(world: &World, node: NodeId) -> Duration {
    let own = world.spec.node_groups[world.nodes[node].name.group.index()].options.scale_down_unneeded_time;
    own.unwrap_or(world.spec.autoscaler.scale_down_unneeded_time)
}

impl Autoscaler {
    /// `Planner.UpdateClusterState`. Leaves the unneeded nodes in `candidates`.
    pub(super) fn find_unneeded(&mut self, world: &mut World) {
        self.candidates.clear();
        if self.never_sleeps {
            world.nodes.each().for_each(|(node, _)| self.watch.add(node));
        }
        let (mut from, mut unneeded_before) = (0, 0);
        while let Some(node) = self.watch.next(from) {
            from = node.index() + 1;
            let before = self.watch[node].unneeded.take();
            unneeded_before += i64::from(before.is_some());
            if let Some(stay) = self.ruled_out(world, node) {
                self.watch.set_stay(world, node, stay);
                if self.watch[node].level == Level::Over && !world.ledger.room(node).soft_tainted {
                    self.watch.remove(node);
                }
            } else {
                let empty = world.ledger.room(node).load(Role::Ordinary).pods == 0;
                self.candidates.push(Candidate {
                    node,
                    effort: if empty { Effort::Empty } else { Effort::Drain },
                    before,
                });
            }
        }
        if !self.candidates.is_empty() {
            self.simulate_removals(world, unneeded_before);
        }
    }

    /// `eligibility.Checker.unremovableReasonAndNodeUtilization`, after the choice of candidates.
    #[inline]
    fn ruled_out(&mut self, world: &World, node: NodeId) -> Option<Stay> {
        let id = world.nodes[node].name.group;
        let group = &world.groups[id.index()];
        if world.ledger.room(node).standing != Standing::Open {
            return Some(if world.nodes[node].deleting { Stay::Leaving } else { Stay::Utilized });
        }
        let changed = self.never_sleeps || world.ledger.room(node).last_guest.is_some();
        let level = if changed { level(world, node) } else { self.watch[node].level };
        if level == Level::Over {
            Some(Stay::Utilized)
        } else if !world.spec.autoscaler.scale_down_enabled || world.spec.node_groups[id.index()].scale_down_disabled {
            Some(Stay::Disabled)
        } else if group.counts.target <= group.min {
            Some(Stay::GroupAtMin)
        } else if let Level::DaemonSets { empty } = level {
            Some(Stay::DaemonSets { empty, utilization: utilization(world, node) })
        } else {
            let wait = self.registry.pause(world, Some(id)).or(self.watch[node].unremovable);
            wait.filter(|(_, until)| !self.alarm.has_passed(*until)).map(|(stay, _)| stay)
        }
    }

    fn simulate_removals(&mut self, world: &mut World, unneeded_before: i64) {
        let watch = &self.watch;
        self.candidates.sort_unstable_by_key(|it| {
            (it.effort, it.before.map_or(u32::MAX, |it| it.rank), watch[it.node].order, it.node)
        });
        // `unneededNodesLimit`
        let flags = &world.spec.autoscaler;
        let (parallelism, recheck) =
            (i64::from(flags.max_scale_down_parallelism), flags.unremovable_node_recheck_timeout);
        let loops = flags.scale_down_unneeded_time.millis() / self.ticks.period.millis();
        let limit = (unneeded_before + 2 * parallelism).min(parallelism.saturating_mul(loops + 1));
        self.budgets.refill();
        let any_drain = self.candidates.last().is_some_and(|it| it.effort != Effort::Empty);
        if any_drain {
            self.snapshot.build(world);
        }
        let mut kept = 0;
        for index in 0..self.candidates.len() {
            let Candidate { node, before, .. } = self.candidates[index];
            if kept as i64 >= limit {
                self.watch.set_stay(world, node, Stay::Queued);
                self.sensitive = true;
                // The limit follows the number of unneeded nodes.
                self.alarm.set(if kept as i64 == unneeded_before { Time::NEVER } else { world.now });
                continue;
            }
            match self.simulate_removal(world, node, any_drain) {
                Ok(effort) => {
                    self.sensitive |= self.candidates[index].effort != Effort::Empty;
                    let since = before.map_or(world.now, |before| before.since);
                    self.watch[node].unneeded = Some(Unneeded { since, rank: kept as u32 });
                    self.candidates[kept] = Candidate { node, effort, before };
                    kept += 1;
                }
                Err(stay) => {
                    self.watch[node].unremovable = Some((stay, world.now + recheck));
                    self.alarm.set(world.now + recheck);
                    self.watch.set_stay(world, node, stay);
                }
            }
        }
        self.candidates.truncate(kept);
    }

    /// `RemovalSimulator.SimulateNodeRemoval`. On success the moves stay in the snapshot.
    fn simulate_removal(&mut self, world: &mut World, node: NodeId, any_drain: bool) -> Result<Effort, Stay> {
        if !any_drain {
            return Ok(Effort::Empty);
        }
        let mut pods: SmallVec<[Guest; 16]> = movable_pods(world, node).collect();
        pods.extend(world.guests(node));
        if let Some((workload, blocker)) = pods.iter().find_map(|guest| self.budgets.blocker(world, *guest)) {
            return Err(Stay::Blocked(workload, blocker));
        }
        let (mark, cursor) = (world.mark(), self.snapshot.cursor);
        world.try_standing(node, Standing::Closed);
        // The node takes no pods, so only the tallies can tell that these have left it.
        for guest in &pods {
            if !world.classes[guest.class].filtered_in.is_empty() {
                world.try_lift(node, *guest);
            }
        }
        for guest in &pods {
            if self.snapshot.place(world, *guest, 0..world.nodes.end()).is_none() {
                world.undo(mark);
                self.snapshot.cursor = cursor;
                return Err(Stay::NoPlaceToMovePods(world.classes[guest.class].workload));
            }
        }
        if world.release >= Release(33) {
            world.try_standing(node, Standing::Absent);
        }
        let risky = pods.iter().fold(false, |risky, guest| risky | self.budgets.spend(world, *guest));
        Ok(match (pods.is_empty(), risky) {
            (true, _) => Effort::Empty,
            (false, false) => Effort::Drain,
            (false, true) => Effort::RiskyDrain,
        })
    }

    /// Starts to remove the unneeded nodes that are due (`NodesToDelete`, `CropNodes`). Returns whether there were any.
    #[inline]
    pub(super) fn scale_down(&mut self, world: &mut World, waits_for_pods: Option<Time>) -> bool {
        !self.candidates.is_empty() && self.remove_due(world, waits_for_pods.is_some())
    }

    fn remove_due(&mut self, world: &mut World, waits_for_pods: bool) -> bool {
        self.candidates.sort_by_key(|candidate| candidate.effort);
        let (pause, mut started) = (self.registry.pause(world, None), false);
        // Nodes that are due count against the least sizes even while they wait for their turn.
        let mut queued = SmallVec::<[u32; 16]>::from_elem(0, world.groups.len());
        for index in 0..self.candidates.len() {
            let Candidate { node, effort, before } = self.candidates[index];
            let (name, since) = (world.nodes[node].name, before.map_or(world.now, |before| before.since));
            let least = if world.release >= Release(36) { Duration::ZERO } else { Duration::INSTANT };
            let due = since + unneeded_time(world, node).max(least);
            let (flags, (removing, draining)) = (&world.spec.autoscaler, self.removals.in_progress());
            let stay = if !self.alarm.has_passed(due) {
                Stay::Unneeded(due)
            } else if let Some((stay, until)) = pause {
                self.alarm.set(until);
                stay
            } else if world.groups[name.group.index()].spare() <= queued[name.group.index()] {
                Stay::GroupAtMin
            } else if let Some(limit) = floor_reached(world, name.group, &queued) {
                Stay::ClusterAtMin(limit)
            } else if waits_for_pods
                || removing >= flags.max_scale_down_parallelism
                || (effort != Effort::Empty && draining >= flags.max_drain_parallelism)
            {
                queued[name.group.index()] += 1;
                Stay::Queued
            } else {
                let (pods, utilization) = (movable_pods(world, node).count() as u32, utilization(world, node));
                world.report(ClusterEvent::ScaleDown { node: name, pods, utilization, unneeded_since: since });
                self.removals.start(world, node, effort != Effort::Empty);
                self.registry.note_deletion(name.group, world.now);
                self.watch[node].unneeded = None;
                started = true;
                Stay::Leaving
            };
            self.watch.set_stay(world, node, stay);
        }
        started
    }

    /// `UpdateSoftDeletionTaints`: so many at a time, those that come off first.
    #[inline]
    pub(super) fn update_soft_taints(&mut self, world: &mut World) {
        let mut allowed = world.spec.autoscaler.max_bulk_soft_taint_count;
        if allowed == 0 {
            return;
        }
        for tainted in [false, true] {
            let mut from = 0;
            while let Some(id) = self.watch.next(from) {
                from = id.index() + 1;
                let differs = world.ledger.room(id).soft_tainted != tainted;
                if differs && self.watch[id].unneeded.is_some() == tainted && !world.nodes[id].deleting {
                    if allowed == 0 {
                        return self.alarm.set(world.now);
                    }
                    allowed -= 1;
                    world.ledger.set_soft_taint(id, tainted);
                }
            }
        }
    }
}
