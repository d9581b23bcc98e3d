//! The state that the scheduler and a node autoscaler read and act on.

mod budgets;
mod cloud;
mod compile;
mod daemons;
mod losses;
mod nodes;
mod pods;
mod selection;
mod trial;

use std::collections::VecDeque;
use std::sync::Arc;

use replicast_model::{ClusterSpec, Plan, Release, Time};

use self::budgets::Budget;
pub(crate) use self::cloud::{Fate, Group};
use self::compile::Compiled;
use self::losses::Losses;
pub(crate) use self::nodes::Nodes;
pub(crate) use self::pods::{Place, Pods};
use self::selection::Selections;
pub(crate) use self::trial::Guest;
use self::trial::Step;
use crate::class::{Classes, Domains};
use crate::ledger::{Ledger, Presence};
use crate::{ClassId, ClusterEvent, NodeId, Notice, PodId};

/// What has happened that the scheduler or the autoscaler has yet to look at.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    /// A pod waits to be tried, or may fit now.
    pub reschedule: bool,
    /// The nodes that have gained room while pods were waiting.
    pub freed: Vec<NodeId>,
    /// Counts the changes to nodes and tallies, so that a class can tell whether any came after it was tried.
    pub clock: u64,
    /// The clock when a node last came, went or was closed.
    pub nodes_changed: u64,
    /// The nodes whose pods have changed, or that came or went.
    pub touched: Vec<NodeId>,
    /// Groups, nodes or pending pods are not what they were.
    pub rescan: bool,
    /// A number that budgets or drain rules read has changed.
    pub budgets: bool,
    /// A pod was found unschedulable.
    pub unschedulable: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct World {
    pub spec: Arc<ClusterSpec>,
    pub release: Release,
    pub now: Time,
    pub classes: Classes,
    pub domains: Vec<Domains>,
    pub pods: Pods,
    pub nodes: Nodes,
    pub groups: Vec<Group>,
    pub ledger: Ledger,
    /// The classes with pending pods.
    pub waiting: Vec<ClassId>,
    /// The pending pods that have preempted others.
    pub nominated: Vec<PodId>,
    /// During a pass of the scheduler, by node: the nominated pods whose room is taken in the ledger. Pods come by
    /// falling priority, so each sees the claims of its own priority and above.
    pub claims: Vec<(NodeId, Guest)>,
    /// DaemonSet pods that have no room on their nodes.
    pub waiting_daemons: Vec<(NodeId, ClassId)>,
    /// The pods on nodes that the autoscaler does not see.
    pub expendable_pods: u32,
    /// No class has had a lower priority.
    pub lowest_priority: i32,
    /// Counts the changes to what a new node would look like.
    pub templates_changed: u32,
    /// Each workload's `spec.replicas`.
    pub replicas: Vec<u32>,
    pub changes: Changes,
    /// When the next machine arrives, or a doomed node needs attention.
    pub nodes_due: Time,
    notices: VecDeque<Notice>,
    budgets: Vec<Option<Budget>>,
    daemon_sets: Vec<Option<ClassId>>,
    losses: Losses,
    selections: Selections,
    compiled: Compiled,
    journal: Vec<Step>,
}

impl World {
    pub(crate) fn new(plan: &Plan) -> Self {
        let spec = &plan.cluster;
        let provision = plan.stream("provision");
        let mut world = Self {
            spec: spec.clone(),
            release: plan.release(),
            now: Time::ZERO,
            classes: Classes::default(),
            domains: Vec::new(),
            pods: Pods::default(),
            nodes: Nodes::default(),
            groups: spec.node_groups.iter().map(|group| Group::new(group, provision)).collect(),
            ledger: Ledger { presence: vec![Presence::default(); spec.node_groups.len()], ..Ledger::default() },
            waiting: Vec::new(),
            nominated: Vec::new(),
            claims: Vec::new(),
            waiting_daemons: Vec::new(),
            expendable_pods: 0,
            lowest_priority: i32::MAX,
            templates_changed: 0,
            replicas: vec![0; plan.workloads.len()],
            changes: Changes::default(),
            nodes_due: Time::NEVER,
            notices: VecDeque::new(),
            budgets: vec![None; spec.budgets.len()],
            daemon_sets: vec![None; spec.daemon_sets.len()],
            losses: Losses::new(plan.stream("lost nodes")),
            selections: Selections::default(),
            compiled: Compiled::default(),
            journal: Vec::new(),
        };
        for (index, daemon_set) in spec.daemon_sets.iter().enumerate() {
            world.set_daemon_set(index, daemon_set.template.as_ref());
        }
        for (index, budget) in spec.budgets.iter().enumerate() {
            world.set_budget(index, budget.as_ref());
        }
        world
    }

    /// Delivers the machines that are due, and drains and removes doomed nodes.
    pub(crate) fn run_nodes(&mut self) {
        self.nodes_due = Time::NEVER;
        self.run_losses();
        self.deliver_machines();
    }

    #[inline]
    pub(crate) fn report(&mut self, event: ClusterEvent) {
        self.notices.push_back(Notice::Event(event));
    }

    #[inline]
    fn tell(&mut self, pod: PodId, notice: Notice) {
        self.pods[pod].untaken += 1;
        self.notices.push_back(notice);
    }

    #[inline]
    pub(crate) fn has_notices(&self) -> bool {
        !self.notices.is_empty()
    }

    #[inline]
    pub(crate) fn next_notice(&mut self) -> Option<Notice> {
        let notice = self.notices.pop_front()?;
        if let Some(pod) = notice.pod() {
            self.pods[pod].untaken -= 1;
        }
        Some(notice)
    }

    /// Whether any pod waits for room.
    #[inline]
    fn anything_waits(&self) -> bool {
        !(self.waiting.is_empty() && self.waiting_daemons.is_empty())
    }

    /// Notes that a node has more room than it had.
    #[inline]
    fn note_freed(&mut self, node: NodeId) {
        if self.anything_waits() {
            self.changes.reschedule = true;
            if self.changes.freed.last() != Some(&node) {
                self.changes.freed.push(node);
            }
        }
    }

    /// Notes that the pods of a class have changed where some filter counts them.
    #[inline]
    fn note_counted(&mut self, class: ClassId) {
        for member in &self.classes[class].filtered_in {
            self.changes.clock += 1;
            self.ledger.tallies[member.tally.0 as usize].changed = self.changes.clock;
            self.changes.reschedule |= !self.waiting.is_empty();
        }
    }

    /// Notes that a node came, went, was closed or was opened.
    fn note_node(&mut self, node: NodeId) {
        self.changes.clock += 1;
        self.changes.nodes_changed = self.changes.clock;
        self.changes.touched.push(node);
        self.changes.rescan = true;
        self.note_freed(node);
    }
}
