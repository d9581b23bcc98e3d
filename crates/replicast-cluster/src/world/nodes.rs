//! Nodes, from Ready to gone.

use std::ops::{Index, IndexMut};

use replicast_model::GroupId;

use super::World;
use crate::ledger::{Standing, put};
use crate::requests::bounded;
use crate::{ClassId, ClusterEvent, EvictionCause, NodeId, NodeName, Notice, PodId};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: NodeName,
    pub exists: bool,
    pub pods: Vec<PodId>,
    pub daemons: Vec<ClassId>,
    /// None of its pods has a lower priority.
    pub lowest_priority: i32,
    /// The world's count of changes when its pods, or the budgets, last changed.
    pub changed: u64,
    /// It has the taint `ToBeDeletedByClusterAutoscaler`.
    pub deleting: bool,
    /// It is cordoned, because the cloud is taking it back.
    pub doomed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Nodes {
    all: Vec<Node>,
    spare: Vec<NodeId>,
}

impl Nodes {
    /// The nodes that exist.
    pub(crate) fn each(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).map(NodeId).zip(&self.all).filter(|(_, node)| node.exists)
    }

    #[inline]
    pub(crate) fn count(&self) -> u32 {
        (self.all.len() - self.spare.len()) as u32
    }

    /// One more than the highest id. A trial's nodes come from here on.
    #[inline]
    pub(crate) fn end(&self) -> usize {
        self.all.len()
    }

    /// Whether a node is still there, and its id has not gone to another.
    pub(crate) fn still_is(&self, id: NodeId, name: NodeName) -> bool {
        self[id].exists && self[id].name == name
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;
    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.all[id.index()]
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.all[id.index()]
    }
}

impl World {
    /// Makes a Ready node with its DaemonSet pods.
    pub(super) fn join(&mut self, name: NodeName) {
        let id = self.nodes.spare.pop().unwrap_or(NodeId(self.nodes.all.len() as u32));
        let lists = |old: &mut Node| (std::mem::take(&mut old.pods), std::mem::take(&mut old.daemons));
        let (pods, daemons) = self.nodes.all.get_mut(id.index()).map(lists).unwrap_or_default();
        let node = Node {
            name,
            exists: true,
            pods,
            daemons,
            lowest_priority: i32::MAX,
            changed: self.changes.clock,
            deleting: false,
            doomed: false,
        };
        put(&mut self.nodes.all, id.index(), node);
        let (group, allocatable) =
            (&mut self.groups[name.group.index()], &self.spec.node_groups[name.group.index()].allocatable);
        group.counts.nodes += 1;
        self.templates_changed += u32::from(group.described.take().is_some());
        let extra = |name: &str| bounded(allocatable.amount(name).units());
        self.ledger.open(id, name.group, group.machine.allocatable, group.machine.slots, extra);
        self.start_daemons(id);
        self.note_node(id);
    }

    /// Removes a node with whatever is on it, and lowers its group's size.
    pub(crate) fn remove_node(&mut self, id: NodeId, cause: EvictionCause) -> GroupId {
        let (name, pods) = (self.nodes[id].name, self.nodes[id].pods.len() as u32);
        while let Some(&pod) = self.nodes[id].pods.last() {
            self.set_ready(pod, false);
            self.unbind(pod, id);
            self.tell(pod, Notice::Lost(pod, cause));
        }
        self.stop_daemons(id, |_| true);
        self.waiting_daemons.retain(|(node, _)| *node != id);
        self.set_standing(id, Standing::Absent);
        self.nodes[id].exists = false;
        self.nodes.spare.push(id);
        let group = &mut self.groups[name.group.index()];
        group.deleting -= u32::from(self.nodes[id].deleting);
        group.counts.target -= 1;
        group.counts.nodes -= 1;
        group.counts.paid -= 1;
        self.report(ClusterEvent::RemovingNode { node: name, lost: cause == EvictionCause::NodeLost, pods });
        name.group
    }

    /// Puts on or takes off the taint `ToBeDeletedByClusterAutoscaler`.
    pub(crate) fn set_deleting(&mut self, id: NodeId, deleting: bool) {
        let node = &mut self.nodes[id];
        let count = &mut self.groups[node.name.group.index()].deleting;
        *count = *count + u32::from(deleting) - u32::from(node.deleting);
        node.deleting = deleting;
        self.set_standing(id, if deleting || self.nodes[id].doomed { Standing::Closed } else { Standing::Open });
    }

    pub(super) fn set_standing(&mut self, id: NodeId, standing: Standing) {
        self.ledger.set_standing(id, standing);
        if standing != Standing::Open {
            self.drop_nominations_on(id, i32::MAX);
        }
        self.note_node(id);
    }

    /// Takes their claim on a node from the nominated pods up to a priority.
    pub(crate) fn drop_nominations_on(&mut self, node: NodeId, highest: i32) {
        for pod in self.nominated.clone() {
            let claims = self.pods[pod].place == super::Place::Nominated(node);
            if claims && self.classes[self.pods[pod].class].priority <= highest {
                self.drop_nomination(pod);
            }
        }
    }
}
