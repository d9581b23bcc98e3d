//! DaemonSet pods. They have no lifecycle here: each is a share of its node from the moment that there is room.

use std::sync::Arc;

use replicast_model::{PodTemplate, WorkloadId, WorkloadKind};

use super::World;
use crate::class::Role;
use crate::{ClassId, NodeId};

/// DaemonSets are not among the plan's workloads.
const NO_WORKLOAD: WorkloadId = WorkloadId(u32::MAX);

impl World {
    pub(crate) fn set_daemon_set(&mut self, index: usize, template: Option<&Arc<PodTemplate>>) {
        let nodes: Vec<_> = self.nodes.each().map(|(id, _)| id).collect();
        if let Some(old) = self.daemon_sets[index].take() {
            for group in &mut self.groups {
                group.daemons.retain(|daemon| *daemon != old);
            }
            self.waiting_daemons.retain(|(_, daemon)| *daemon != old);
            for node in &nodes {
                self.stop_daemons(*node, |daemon| daemon == old);
            }
            self.retire_class(old);
        }
        if let Some(template) = template {
            let new = self.compile(NO_WORKLOAD, WorkloadKind::Pod, template, Role::Daemon);
            self.daemon_sets[index] = Some(new);
            let admitted = self.classes[new].admitted.clone();
            for (group, _) in self.groups.iter_mut().zip(&admitted).filter(|(_, admitted)| **admitted) {
                group.daemons.push(new);
            }
            for node in nodes {
                if admitted[self.nodes[node].name.group.index()] {
                    self.start_or_wait(node, new);
                }
            }
        }
        self.templates_changed += 1;
        self.changes.rescan = true;
    }

    pub(super) fn start_daemons(&mut self, node: NodeId) {
        let group = self.nodes[node].name.group.index();
        for index in 0..self.groups[group].daemons.len() {
            self.start_or_wait(node, self.groups[group].daemons[index]);
        }
    }

    fn start_or_wait(&mut self, node: NodeId, daemon: ClassId) {
        if !self.start_daemon(node, daemon) {
            self.waiting_daemons.push((node, daemon));
            self.changes.reschedule = true;
        }
    }

    /// Returns whether there was room.
    pub(crate) fn start_daemon(&mut self, node: NodeId, daemon: ClassId) -> bool {
        let class = &self.classes[daemon];
        let fits = self.ledger.has_room(node, class, class.requests);
        if fits {
            self.account(node, daemon, class.requests, true, 1);
            self.nodes[node].daemons.push(daemon);
        }
        fits
    }

    pub(super) fn stop_daemons(&mut self, node: NodeId, which: impl Fn(ClassId) -> bool) {
        let mut daemons = std::mem::take(&mut self.nodes[node].daemons);
        for daemon in daemons.extract_if(.., |daemon| which(*daemon)) {
            self.account(node, daemon, self.classes[daemon].requests, true, -1);
        }
        self.nodes[node].daemons = daemons;
        self.note_freed(node);
    }
}
