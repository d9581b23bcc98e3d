//! What the autoscaler remembers of each node, and the few nodes that a scan has to look at.

use std::ops::{Index, IndexMut};

use replicast_model::{Stream, Time};

use super::utilization::{Level, level};
use crate::world::World;
use crate::{ClusterEvent, NodeId, NodeName, Stay};

/// A node's place among the unneeded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unneeded {
    pub since: Time,
    /// Its turn in the last scan.
    pub rank: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Memory {
    name: Option<NodeName>,
    pub level: Level,
    pub stay: Stay,
    pub unneeded: Option<Unneeded>,
    /// Why it could not be drained, and when it is looked at again.
    pub unremovable: Option<(Stay, Time)>,
    /// Stands in for the order of a Go map.
    pub order: u32,
}

impl Memory {
    const BLANK: Self =
        Self { name: None, level: Level::Over, stay: Stay::Utilized, unneeded: None, unremovable: None, order: 0 };
}

#[derive(Clone, Debug)]
pub(super) struct Watch {
    memories: Vec<Memory>,
    /// A bit for each node that is not simply over its threshold, or was not at the last scan.
    watched: Vec<u64>,
    orders: Stream,
}

impl Watch {
    pub(super) fn new(orders: Stream) -> Self {
        Self { memories: Vec::new(), watched: Vec::new(), orders }
    }

    /// Notes a change to a node. Returns whether a scan could now find otherwise about it.
    #[inline]
    pub(super) fn look_at(&mut self, world: &World, id: NodeId) -> bool {
        let node = &world.nodes[id];
        let name = node.exists.then_some(node.name);
        if self.memories.get(id.index()).is_none_or(|memory| memory.name != name) {
            self.meet(world, id, name);
        }
        let level = if node.exists { level(world, id) } else { Level::Over };
        let memory = &mut self.memories[id.index()];
        let changed = std::mem::replace(&mut memory.level, level) != level || memory.unneeded.is_some();
        if changed {
            self.add(id);
        }
        changed && !node.deleting
    }

    fn meet(&mut self, world: &World, id: NodeId, name: Option<NodeName>) {
        self.memories.resize(world.nodes.end(), Memory::BLANK);
        self.watched.resize(world.nodes.end().div_ceil(64), 0);
        let order = name.map_or(0, |name| self.orders.bits(u64::from(name.group.0) << 32 | u64::from(name.ordinal)));
        self.memories[id.index()] = Memory { name, order: order as u32, ..Memory::BLANK };
        self.remove(id);
    }

    #[inline]
    pub(super) fn add(&mut self, node: NodeId) {
        self.watched[node.index() / 64] |= 1 << (node.0 % 64);
    }

    #[inline]
    pub(super) fn remove(&mut self, node: NodeId) {
        self.watched[node.index() / 64] &= !(1 << (node.0 % 64));
    }

    /// The first watched node from an index on.
    #[inline]
    pub(super) fn next(&self, from: usize) -> Option<NodeId> {
        let mut word = from / 64;
        let mut bits = self.watched.get(word)? & (u64::MAX << (from % 64));
        while bits == 0 {
            word += 1;
            bits = *self.watched.get(word)?;
        }
        Some(NodeId(word as u32 * 64 + bits.trailing_zeros()))
    }

    /// Notes why a node stays, and reports it if that is news.
    #[inline]
    pub(super) fn set_stay(&mut self, world: &mut World, node: NodeId, stay: Stay) {
        let same = match (std::mem::replace(&mut self[node].stay, stay), stay) {
            (Stay::DaemonSets { empty: was, .. }, Stay::DaemonSets { empty, .. }) => was == empty,
            (Stay::DelayAfterAdd(_), Stay::DelayAfterAdd(_))
            | (Stay::DelayAfterDelete(_), Stay::DelayAfterDelete(_)) => true,
            (old, new) => old == new,
        };
        if !same {
            world.report(ClusterEvent::NodeStays(world.nodes[node].name, stay));
        }
    }
}

impl Index<NodeId> for Watch {
    type Output = Memory;
    #[inline]
    fn index(&self, node: NodeId) -> &Memory {
        &self.memories[node.index()]
    }
}

impl IndexMut<NodeId> for Watch {
    #[inline]
    fn index_mut(&mut self, node: NodeId) -> &mut Memory {
        &mut self.memories[node.index()]
    }
}
