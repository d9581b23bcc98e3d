//! The cluster as a scan imagines it, and the placing of pods in it (`simulator/scheduling`).

use std::ops::Range;

use super::registry::upcoming;
use crate::NodeId;
use crate::class::Role;
use crate::scheduler::Filter;
use crate::world::{Guest, Place, World};

#[derive(Clone, Debug, Default)]
pub(super) struct Snapshot {
    pub filter: Filter,
    /// Where the next search starts, so that pods go round the nodes.
    pub cursor: usize,
    built: bool,
}

impl Snapshot {
    pub(super) fn begin(&mut self) {
        (self.cursor, self.built) = (0, false);
    }

    /// Leaves out expendable pods, and adds upcoming nodes and nominated pods. Most scans never need it.
    pub(super) fn build(&mut self, world: &mut World) {
        if std::mem::replace(&mut self.built, true) {
            return;
        }
        let nodes = if world.expendable_pods > 0 { world.nodes.end() as u32 } else { 0 };
        for node in (0..nodes).map(NodeId) {
            let mut seat = 0;
            while world.ledger.room(node).load(Role::Expendable).pods > 0 {
                let guest = world.guest(world.nodes[node].pods[seat]);
                if world.classes[guest.class].role == Role::Expendable {
                    world.try_lift(node, guest);
                }
                seat += 1;
            }
        }
        for group in world.group_ids() {
            for _ in 0..upcoming(world, group) {
                world.try_add_node(group);
            }
        }
        for index in 0..world.nominated.len() {
            let pod = world.nominated[index];
            if let Place::Nominated(node) = world.pods[pod].place
                && world.classes[world.pods[pod].class].role == Role::Ordinary
            {
                world.try_put(node, world.guest(pod));
            }
        }
    }

    /// Puts a pod on the next of some nodes that passes the filters.
    #[inline]
    pub(super) fn place(&mut self, world: &mut World, guest: Guest, nodes: Range<usize>) -> Option<NodeId> {
        let (class, ledger) = (&world.classes[guest.class], &world.ledger);
        if nodes.is_empty() {
            return None;
        }
        self.filter.prepare(world, class);
        if self.filter.admits_none(class) {
            return None;
        }
        let passes = |node: &NodeId| self.filter.passes(ledger, class, guest.requests, *node);
        let node = ledger.index.walk(nodes, self.cursor, guest.requests).find(passes)?;
        self.cursor = node.index() + 1;
        world.try_put(node, guest);
        Some(node)
    }

    #[inline]
    pub(super) fn fits(&mut self, world: &World, guest: Guest, node: NodeId) -> bool {
        let class = &world.classes[guest.class];
        self.filter.prepare(world, class);
        self.filter.passes(&world.ledger, class, guest.requests, node)
    }
}
