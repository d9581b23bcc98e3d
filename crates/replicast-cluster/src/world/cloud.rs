//! Node groups as a cloud runs them: machines are asked for, and arrive or do not.

use replicast_model::{GroupId, NodeGroup, PODS, ResourceList, StockoutMode, Stream, Time};

use super::World;
use crate::requests::{Requests, gpus};
use crate::{ClassId, ClusterEvent, GroupCounts, NodeName, Notice};

/// The kubelet's `maxPods`.
const DEFAULT_SLOTS: i64 = 110;
/// The Cluster API provider puts a made-up kube-proxy pod on a node that it describes (`BuildKubeProxy`).
const KUBE_PROXY: Requests = Requests { cpu: 100, memory: 0 };

/// The size of a group's nodes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Template {
    pub allocatable: Requests,
    pub capacity: Requests,
    pub slots: i32,
    pub gpus: i64,
}

impl Template {
    fn new(allocatable: &ResourceList, capacity: &ResourceList) -> Self {
        Self {
            allocatable: Requests::of(allocatable),
            capacity: Requests::of(capacity),
            slots: allocatable.get(PODS).map_or(DEFAULT_SLOTS, |pods| pods.units()).clamp(0, 1 << 30) as i32,
            gpus: gpus(allocatable),
        }
    }

    fn described(list: &ResourceList) -> Self {
        let whole = Self::new(list, list);
        Self { allocatable: whole.allocatable - KUBE_PROXY, slots: whole.slots - 1, ..whole }
    }
}

/// What will become of a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Ready(Time),
    /// Nothing: the cloud keeps quiet.
    Missing,
    /// The cloud reports an error.
    Failed,
}

/// A machine that has been asked for, and is not yet a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub ordinal: u32,
    pub asked: Time,
    pub fate: Fate,
    /// The scan that first found it unregistered.
    pub seen: Time,
    /// The autoscaler no longer plans with it.
    pub written_off: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub min: u32,
    pub max: u32,
    pub counts: GroupCounts,
    /// The nodes that the autoscaler is removing.
    pub deleting: u32,
    /// Oldest first.
    pub machines: Vec<Machine>,
    pub machine: Template,
    /// What the provider says of it, until it has had a node.
    pub described: Option<Template>,
    /// The DaemonSets that run on its nodes.
    pub daemons: Vec<ClassId>,
    ordinals: u32,
    stockouts: Vec<StockoutMode>,
    delays: Stream,
}

impl Group {
    pub(super) fn new(spec: &NodeGroup, delays: Stream) -> Self {
        Self {
            min: spec.min,
            max: spec.max,
            counts: GroupCounts::default(),
            deleting: 0,
            machines: Vec::new(),
            machine: Template::new(&spec.allocatable, &spec.capacity),
            described: spec.described.as_ref().map(Template::described),
            daemons: Vec::new(),
            ordinals: 0,
            stockouts: Vec::new(),
            delays: delays.named(&spec.name),
        }
    }

    /// What the autoscaler takes a new node to be.
    #[inline]
    pub(crate) fn template(&self) -> &Template {
        self.described.as_ref().unwrap_or(&self.machine)
    }

    /// How many more nodes it may lose.
    #[inline]
    pub(crate) fn spare(&self) -> u32 {
        self.counts.target.saturating_sub(self.deleting).saturating_sub(self.min)
    }

    /// How many more nodes it may have.
    #[inline]
    pub(crate) fn headroom(&self) -> u32 {
        self.max.saturating_sub(self.counts.target)
    }
}

impl World {
    #[inline]
    pub(crate) fn group_ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.groups.len() as u32).map(GroupId)
    }

    pub(crate) fn report_size(&mut self, group: GroupId) {
        self.notices.push_back(Notice::Resized(group, self.groups[group.index()].counts));
        self.changes.rescan = true;
    }

    /// Adds nodes that were there before the run began.
    pub(crate) fn add_old_nodes(&mut self, id: GroupId, count: u32) {
        for _ in 0..count {
            let group = &mut self.groups[id.index()];
            group.ordinals += 1;
            group.counts.target += 1;
            group.counts.paid += 1;
            let name = NodeName { group: id, ordinal: group.ordinals };
            self.join(name);
        }
    }

    /// Raises a group's size.
    pub(crate) fn request_machines(&mut self, id: GroupId, count: u32) {
        for _ in 0..count {
            let group = &mut self.groups[id.index()];
            group.ordinals += 1;
            group.counts.target += 1;
            let fate = if group.stockouts.contains(&StockoutMode::Error) { Fate::Failed } else { Fate::Missing };
            group.machines.push(Machine {
                ordinal: group.ordinals,
                asked: self.now,
                fate,
                seen: Time::NEVER,
                written_off: false,
            });
            if group.stockouts.is_empty() {
                let last = group.machines.len() - 1;
                self.boot(id, last);
            }
        }
        self.report_size(id);
    }

    fn boot(&mut self, id: GroupId, index: usize) {
        let group = &mut self.groups[id.index()];
        let machine = &mut group.machines[index];
        let due = self.now + self.spec.node_groups[id.index()].provision.draw(group.delays, machine.ordinal.into());
        machine.fate = Fate::Ready(due);
        group.counts.paid += 1;
        self.nodes_due = self.nodes_due.min(due);
    }

    /// Gives up some machines, newest first and never below the group's least size. Returns their names.
    pub(crate) fn cancel_machines(&mut self, id: GroupId, mut which: impl FnMut(&Machine) -> bool) -> Vec<NodeName> {
        let (group, mut cancelled) = (&mut self.groups[id.index()], Vec::new());
        for index in (0..group.machines.len()).rev() {
            if group.spare() > 0 && which(&group.machines[index]) {
                let machine = group.machines.remove(index);
                group.counts.target -= 1;
                group.counts.paid -= u32::from(matches!(machine.fate, Fate::Ready(_)));
                cancelled.push(NodeName { group: id, ordinal: machine.ordinal });
            }
        }
        if !cancelled.is_empty() {
            self.report_size(id);
        }
        cancelled.reverse();
        cancelled
    }

    pub(super) fn deliver_machines(&mut self) {
        for id in self.group_ids() {
            let mut machines = std::mem::take(&mut self.groups[id.index()].machines);
            let before = machines.len();
            machines.retain(|machine| {
                let Fate::Ready(due) = machine.fate else { return true };
                if due > self.now {
                    self.nodes_due = self.nodes_due.min(due);
                    return true;
                }
                let node = NodeName { group: id, ordinal: machine.ordinal };
                self.join(node);
                self.report(ClusterEvent::NodeReady { node, took: self.now - machine.asked });
                false
            });
            if machines.len() < before {
                self.report_size(id);
            }
            self.groups[id.index()].machines = machines;
        }
    }

    pub(crate) fn begin_stockout(&mut self, id: GroupId, mode: StockoutMode) {
        self.groups[id.index()].stockouts.push(mode);
    }

    pub(crate) fn end_stockout(&mut self, id: GroupId, mode: StockoutMode) {
        let group = &mut self.groups[id.index()];
        if let Some(at) = group.stockouts.iter().position(|other| *other == mode) {
            group.stockouts.remove(at);
        }
        self.restore_minimum(id);
    }

    /// What was asked for in a stockout stays lost, except what the group needs for its least size: nobody may give
    /// that up, so the cloud keeps trying.
    pub(crate) fn restore_minimum(&mut self, id: GroupId) {
        let group = &self.groups[id.index()];
        if group.counts.paid >= group.min || !group.stockouts.is_empty() {
            return;
        }
        let lost = (0..group.machines.len()).filter(|index| !matches!(group.machines[*index].fate, Fate::Ready(_)));
        for index in lost.take(group.min.saturating_sub(group.counts.paid) as usize).collect::<Vec<_>>() {
            self.groups[id.index()].machines[index].seen = Time::NEVER;
            self.boot(id, index);
            self.report_size(id);
        }
    }
}
