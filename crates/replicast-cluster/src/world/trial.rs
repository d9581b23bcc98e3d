//! Changes to the ledger that are only tried out: upstream's forks of a cluster snapshot, as a journal to undo.

use replicast_model::GroupId;

use super::World;
use crate::ledger::Standing;
use crate::requests::{Requests, bounded};
use crate::{ClassId, NodeId, PodId};

/// A pod as a trial moves it about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guest {
    /// `None` for a DaemonSet's.
    pub pod: Option<PodId>,
    pub class: ClassId,
    pub requests: Requests,
    pub live: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// With the node's previous guest.
    Put(NodeId, Guest, Option<u32>),
    Lifted(NodeId, Guest),
    Standing(NodeId, Standing),
    Added,
}

/// A point to go back to.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub(crate) struct Mark(usize);

impl World {
    #[inline]
    pub(crate) fn guest(&self, id: PodId) -> Guest {
        let pod = &self.pods[id];
        Guest { pod: Some(id), class: pod.class, requests: pod.requests, live: !pod.terminating }
    }

    pub(crate) fn daemon_guest(&self, class: ClassId) -> Guest {
        Guest { pod: None, class, requests: self.classes[class].requests, live: true }
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.journal.len())
    }

    #[inline]
    fn charge(&mut self, node: NodeId, guest: Guest, sign: i32) {
        self.ledger.charge(node, &self.classes[guest.class], guest.requests, guest.live, sign);
    }

    pub(crate) fn claim(&mut self, node: NodeId, guest: Guest) {
        self.ledger.take_room(node, &self.classes[guest.class], guest.requests, 1);
        self.claims.insert(self.claims.partition_point(|claim| claim.0 <= node), (node, guest));
    }

    pub(crate) fn release_claim(&mut self, at: usize) {
        let (node, guest) = self.claims.remove(at);
        self.ledger.take_room(node, &self.classes[guest.class], guest.requests, -1);
    }

    /// The place among the claims of a pod's claim on a node.
    pub(crate) fn claim_of(&self, pod: PodId, node: NodeId) -> Option<usize> {
        let from = self.claims.partition_point(|claim| claim.0 < node);
        (from..self.claims.len())
            .take_while(|at| self.claims[*at].0 == node)
            .find(|at| self.claims[*at].1.pod == Some(pod))
    }

    #[inline]
    pub(crate) fn try_put(&mut self, node: NodeId, guest: Guest) {
        self.charge(node, guest, 1);
        let previous = self.ledger.rooms[node.index()].last_guest.replace(self.journal.len() as u32);
        self.journal.push(Step::Put(node, guest, previous));
    }

    #[inline]
    pub(crate) fn try_lift(&mut self, node: NodeId, guest: Guest) {
        self.charge(node, guest, -1);
        self.journal.push(Step::Lifted(node, guest));
    }

    pub(crate) fn try_standing(&mut self, node: NodeId, standing: Standing) {
        self.journal.push(Step::Standing(node, self.ledger.room(node).standing));
        self.ledger.set_standing(node, standing);
    }

    /// Adds a copy of a group's template, with its DaemonSet pods.
    pub(crate) fn try_add_node(&mut self, id: GroupId) -> NodeId {
        let (node, group, spec) =
            (NodeId(self.ledger.rooms.len() as u32), &self.groups[id.index()], &self.spec.node_groups[id.index()]);
        let list = group.described.and(spec.described.as_ref()).unwrap_or(&spec.allocatable);
        let template = group.template();
        self.ledger.open(node, id, template.allocatable, template.slots, |name| bounded(list.amount(name).units()));
        self.journal.push(Step::Added);
        for index in 0..group.daemons.len() {
            let guest = self.daemon_guest(self.groups[id.index()].daemons[index]);
            if self.ledger.has_room(node, &self.classes[guest.class], guest.requests) {
                self.try_put(node, guest);
            }
        }
        node
    }

    /// The pods that the trial has put on a node, latest first.
    pub(crate) fn guests(&self, node: NodeId) -> impl Iterator<Item = Guest> {
        let mut next = self.ledger.room(node).last_guest;
        std::iter::from_fn(move || {
            let Step::Put(_, guest, previous) = self.journal[next? as usize] else { return None };
            next = previous;
            Some(guest)
        })
    }

    #[inline]
    pub(crate) fn undo(&mut self, mark: Mark) {
        while self.journal.len() > mark.0
            && let Some(step) = self.journal.pop()
        {
            match step {
                Step::Put(node, guest, previous) => {
                    self.charge(node, guest, -1);
                    self.ledger.rooms[node.index()].last_guest = previous;
                }
                Step::Lifted(node, guest) => self.charge(node, guest, 1),
                Step::Standing(node, standing) => self.ledger.set_standing(node, standing),
                Step::Added => self.ledger.pop(),
            }
        }
    }
}
