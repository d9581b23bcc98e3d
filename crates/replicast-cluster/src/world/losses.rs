//! Nodes that the cloud takes away. The group keeps its size, so the cloud starts another machine for each.

use replicast_model::{Duration, GroupId, Stream, Time};

use super::World;
use crate::ledger::Standing;
use crate::{ClusterEvent, EvictionCause, NodeId, NodeName};

/// How often `kubectl drain` and the termination handlers built on it repeat an eviction that a budget refused.
const RETRY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
struct Doomed {
    node: NodeId,
    name: NodeName,
    next: Time,
    until: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Losses {
    doomed: Vec<Doomed>,
    choices: Stream,
    chosen: u64,
}

impl Losses {
    pub(super) fn new(choices: Stream) -> Self {
        Self { doomed: Vec::new(), choices, chosen: 0 }
    }
}

impl World {
    pub(crate) fn lose_nodes(&mut self, groups: &[GroupId], count: u32, notice: Duration) {
        let eligible = self.nodes.each().filter(|(_, node)| !node.doomed && groups.contains(&node.name.group));
        let mut nodes: Vec<_> = eligible.map(|(id, node)| (id, node.name)).collect();
        for _ in 0..nodes.len().min(count as usize) {
            let (node, name) =
                nodes.swap_remove(self.losses.choices.below(self.losses.chosen, nodes.len() as u64) as usize);
            self.losses.chosen += 1;
            let until = self.now + notice;
            self.nodes[node].doomed = true;
            self.set_standing(node, Standing::Closed);
            if until > self.now {
                self.report(ClusterEvent::NodeNotSchedulable { node: name, until });
            }
            self.losses.doomed.push(Doomed { node, name, next: self.now, until });
            self.nodes_due = self.now;
        }
    }

    pub(super) fn run_losses(&mut self) {
        let mut all = std::mem::take(&mut self.losses.doomed);
        all.retain_mut(|doomed| {
            if !self.nodes.still_is(doomed.node, doomed.name) {
                return false;
            }
            if doomed.until <= self.now {
                let group = self.remove_node(doomed.node, EvictionCause::NodeLost);
                self.request_machines(group, 1);
                return false;
            }
            if doomed.next <= self.now {
                let refused = self.drain(doomed.node, EvictionCause::NodeLost, Duration::MAX, |_| true).is_some();
                doomed.next = if refused { doomed.until.min(self.now + RETRY) } else { doomed.until };
            }
            self.nodes_due = self.nodes_due.min(doomed.next);
            true
        });
        self.losses.doomed = all;
    }
}
