//! How many nodes of one group some pods need (`estimator/binpacking_estimator.go`).

use replicast_model::{GroupId, Release};
use smallvec::SmallVec;

use super::limits::Allowance;
use super::pending::Waiting;
use super::snapshot::Snapshot;
use crate::class::{Demand, Role, Topology};
use crate::world::{Guest, World};
use crate::{Limit, NodeId};

/// What growing one group would do.
#[derive(Clone, Debug)]
pub(super) struct Estimate {
    pub group: GroupId,
    pub nodes: u32,
    /// Indices into the waiting pods, each with the number that would get a place.
    pub helped: SmallVec<[(usize, u32); 4]>,
    pub capped_by: Option<Limit>,
}

impl Estimate {
    pub(super) fn pods(&self) -> u32 {
        self.helped.iter().map(|(_, count)| count).sum()
    }
}

impl Snapshot {
    /// `eligible` are the indices of the waiting pods that fit a new node.
    pub(super) fn estimate(
        &mut self,
        world: &mut World,
        group: GroupId,
        waiting: &[Waiting],
        eligible: &[usize],
        allowance: Allowance,
    ) -> Estimate {
        let (mark, cursor, first) = (world.mark(), self.cursor, world.ledger.rooms.len());
        let size = world.groups[group.index()].template().allocatable;
        let share = |index: usize| waiting[index].guest.requests.share_of(size);
        let mut helped: SmallVec<[_; 4]> = eligible.iter().map(|index| (*index, 0)).collect();
        helped.sort_by(|a, b| share(b.0).total_cmp(&share(a.0)));
        let mut capped_by = None;
        for (index, placed) in &mut helped {
            let Waiting { guest, count, .. } = waiting[*index];
            while *placed < count && self.place(world, guest, first..world.ledger.rooms.len()).is_some() {
                *placed += 1;
            }
            while *placed < count && capped_by.is_none() {
                let added = world.ledger.rooms.len() - first;
                let newest = (added > 0).then(|| NodeId((first + added - 1) as u32));
                if !newest.is_some_and(|newest| self.place_near(world, guest, newest)) {
                    if newest.is_some_and(|newest| !is_used(world, newest)) {
                        break;
                    }
                    if added >= allowance.nodes as usize {
                        capped_by = Some(allowance.limit);
                        break;
                    }
                    let node = world.try_add_node(group);
                    if !self.fits(world, guest, node) {
                        break;
                    }
                    world.try_put(node, guest);
                }
                *placed += 1;
            }
        }
        let nodes =
            (first..world.ledger.rooms.len()).filter(|node| is_used(world, NodeId(*node as u32))).count() as u32;
        helped.retain(|(_, placed)| *placed > 0);
        world.undo(mark);
        self.cursor = cursor;
        Estimate { group, nodes, helped, capped_by }
    }

    /// Tries the newest node, and any other if only a spread over hostnames keeps the pod off that one.
    fn place_near(&mut self, world: &mut World, guest: Guest, newest: NodeId) -> bool {
        if self.fits(world, guest, newest) {
            world.try_put(newest, guest);
            return true;
        }
        let class = &world.classes[guest.class];
        let is_spread = |demand: &Demand| matches!(demand, Demand::Spread(_));
        world.release >= Release(33)
            && class.rules.iter().any(|rule| is_spread(&rule.demand) && rule.topology == Topology::Host)
            && world.ledger.has_room(newest, class, guest.requests)
            && self.filter.broken_rule(&world.ledger, newest).is_some_and(|rule| is_spread(&class.rules[rule].demand))
            && self.place(world, guest, 0..world.ledger.rooms.len()).is_some()
    }
}

fn is_used(world: &World, node: NodeId) -> bool {
    world.ledger.room(node).load(Role::Ordinary).pods > 0
}
