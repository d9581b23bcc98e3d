//! Scale-ups under way, their timeouts, and the back-off after a failure (`clusterstate`).

use replicast_model::{Duration, GroupId, Release, Time};

use super::Alarm;
use crate::world::{Fate, World};
use crate::{ClusterEvent, Increase, Refusal, Stay};

#[derive(Clone, Copy, Debug)]
struct Request {
    increase: u32,
    deadline: Time,
}

#[derive(Clone, Copy, Debug)]
struct Backoff {
    duration: Duration,
    began: Time,
}

/// When nodes were last added, and last began to go.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cooldown {
    added: Option<Time>,
    deleted: Option<Time>,
}

impl Cooldown {
    /// The pause in scale-down, if there is one, and its end.
    pub(super) fn pause(&self, world: &World) -> Option<(Stay, Time)> {
        let flags = &world.spec.autoscaler;
        let end = |since: Option<Time>, delay| since.map(|since| since + delay).filter(|end| *end > world.now);
        let added = end(self.added, flags.scale_down_delay_after_add).map(|end| (Stay::DelayAfterAdd(end), end));
        added.or_else(|| {
            end(self.deleted, flags.scale_down_delay_after_delete).map(|end| (Stay::DelayAfterDelete(end), end))
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    request: Option<Request>,
    backoff: Option<Backoff>,
    cooldown: Cooldown,
}

#[derive(Clone, Debug)]
pub(super) struct Registry {
    groups: Vec<Record>,
    cooldown: Cooldown,
}

fn provision_time(world: &World, group: GroupId) -> Duration {
    let own = world.spec.node_groups[group.index()].options.max_node_provision_time;
    own.unwrap_or(world.spec.autoscaler.max_node_provision_time)
}

/// The machines that the autoscaler still expects.
fn awaited(world: &World, group: GroupId) -> impl Iterator<Item = bool> {
    let overdue = world.now - provision_time(world, group);
    world.groups[group.index()].machines.iter().filter(move |machine| machine.seen > overdue).map(|it| it.written_off)
}

/// `GetUpcomingNodes`.
pub(super) fn upcoming(world: &World, group: GroupId) -> u32 {
    awaited(world, group).filter(|written_off| !written_off).count() as u32
}

impl Registry {
    pub(super) fn new(groups: usize) -> Self {
        Self { groups: vec![Record::default(); groups], cooldown: Cooldown::default() }
    }

    pub(super) fn increase(&mut self, world: &mut World, id: GroupId, count: u32) {
        let (record, group) = (&mut self.groups[id.index()], &world.groups[id.index()]);
        let increase = count + record.request.map_or(0, |request| request.increase);
        record.request = Some(Request { increase, deadline: world.now + provision_time(world, id) });
        (record.cooldown.added, self.cooldown.added) = (Some(world.now), Some(world.now));
        let from = group.counts.target;
        world.report(ClusterEvent::ScaledUpGroup(Increase { group: id, from, to: from + count, max: group.max }));
        world.request_machines(id, count);
    }

    pub(super) fn note_deletion(&mut self, group: GroupId, now: Time) {
        (self.groups[group.index()].cooldown.deleted, self.cooldown.deleted) = (Some(now), Some(now));
    }

    /// The cooldown of one group, or with `None` that of the cluster. Only one of the two kinds applies.
    #[inline]
    pub(super) fn pause(&self, world: &World, group: Option<GroupId>) -> Option<(Stay, Time)> {
        match (group, world.spec.autoscaler.scale_down_delay_type_local) {
            (Some(group), true) => self.groups[group.index()].cooldown.pause(world),
            (None, false) => self.cooldown.pause(world),
            _ => None,
        }
    }

    /// `UpdateNodes`, `removeOldUnregisteredNodes` and `deleteCreatedNodesWithErrors`.
    #[inline]
    pub(super) fn update(&mut self, world: &mut World, alarm: &mut Alarm) {
        for id in world.group_ids() {
            if world.groups[id.index()].machines.is_empty() {
                self.groups[id.index()].request = None;
                continue;
            }
            self.time_out(world, id, alarm);
            self.delete_failed(world, id);
            let (now, patience) = (world.now, provision_time(world, id));
            let mut any_overdue = false;
            for machine in &mut world.groups[id.index()].machines {
                machine.seen = machine.seen.min(now);
                any_overdue |= alarm.has_passed(machine.seen + patience);
            }
            if any_overdue {
                for name in world.cancel_machines(id, |machine| machine.seen + patience <= now) {
                    world.report(ClusterEvent::DeleteUnregistered(name));
                }
            }
        }
    }

    fn time_out(&mut self, world: &mut World, id: GroupId, alarm: &mut Alarm) {
        let request = &mut self.groups[id.index()].request;
        let Some(request) = request.take_if(|request| alarm.has_passed(request.deadline)) else { return };
        let backoff_until = self.back_off(world, id);
        world.report(ClusterEvent::ScaleUpTimedOut { group: id, waited: provision_time(world, id), backoff_until });
        if world.release >= Release(36) {
            let mut left = 0..request.increase;
            world.cancel_machines(id, |_| left.next().is_some());
            world.groups[id.index()].machines.iter_mut().for_each(|machine| machine.written_off = true);
        }
    }

    fn delete_failed(&mut self, world: &mut World, id: GroupId) {
        let nodes = world.groups[id.index()].machines.iter().filter(|it| it.fate == Fate::Failed).count() as u32;
        if nodes == 0 {
            return;
        }
        let request = &mut self.groups[id.index()].request;
        *request = request.filter(|it| it.increase > nodes).map(|it| Request { increase: it.increase - nodes, ..it });
        let backoff_until = self.back_off(world, id);
        world.report(ClusterEvent::ScaleUpFailed { group: id, nodes, backoff_until });
        world.cancel_machines(id, |machine| machine.fate == Fate::Failed);
        // The group's least size keeps the rest.
        for machine in world.groups[id.index()].machines.iter_mut().filter(|it| it.fate == Fate::Failed) {
            machine.fate = Fate::Missing;
        }
    }

    /// `exponentialBackoff.Backoff`. Returns its end.
    fn back_off(&mut self, world: &World, id: GroupId) -> Time {
        let (flags, backoff) = (&world.spec.autoscaler, &mut self.groups[id.index()].backoff);
        let duration = match backoff.filter(|last| world.now < last.began + flags.node_group_backoff_reset_timeout) {
            None => flags.initial_node_group_backoff_duration,
            Some(last) if world.now < last.began + last.duration => last.duration,
            Some(last) => (last.duration * 2).min(flags.max_node_group_backoff_duration),
        };
        *backoff = Some(Backoff { duration, began: world.now });
        world.now + duration
    }

    /// `NodeGroupScaleUpSafety`.
    pub(super) fn refusal(&self, world: &World, id: GroupId) -> Option<Refusal> {
        let (flags, record) = (&world.spec.autoscaler, &self.groups[id.index()]);
        let missing = (awaited(world, id).count() as u32).saturating_sub(record.request.map_or(0, |it| it.increase));
        let tolerated = flags.max_total_unready_percentage / 100.0 * f64::from(world.groups[id.index()].counts.nodes);
        if missing > flags.ok_total_unready_count && f64::from(missing) > tolerated {
            return Some(Refusal::Unhealthy);
        }
        let end = record.backoff.map(|it| it.began + it.duration.min(flags.node_group_backoff_reset_timeout));
        end.filter(|end| *end > world.now).map(Refusal::Backoff)
    }
}
