//! Idle nodes that the cluster-autoscaler could not remove, by what held them.

use std::collections::{BTreeMap, BTreeSet};

use replicast_cluster::{Blocker, NodeName, Stay};
use replicast_model::{GroupId, Plan, Time, WorkloadId};

use super::finding::{Finding, Severity, Symptom};
use super::spell::{Lasting, Loss};

/// What holds some nodes.
#[derive(Clone, Debug)]
struct Holder {
    stay: Stay,
    holding: u32,
    lasting: Lasting,
    nodes: Vec<NodeName>,
    hours: f64,
    cost: f64,
}

/// The held nodes of one group. Those that it needs for its minimum size are no waste, so each counts in part.
#[derive(Clone, Debug, Default)]
struct Group {
    above_min: u32,
    held: u32,
    /// The hours that a node held since time 0 would have wasted, up to `since`.
    meter: f64,
    since: Time,
}

impl Group {
    fn meter(&mut self, now: Time) -> f64 {
        let part = f64::from(self.above_min.min(self.held)) / f64::from(self.held.max(1));
        self.meter += part * (now - std::mem::replace(&mut self.since, now)).hours();
        self.meter
    }
}

#[derive(Clone, Debug)]
pub(super) struct HeldNodes {
    groups: Vec<Group>,
    /// By the workload whose pod blocks; `None` is DaemonSets.
    holders: BTreeMap<Option<u32>, Holder>,
    /// Each node's holder, and its group's meter and the time when that began.
    nodes: BTreeMap<NodeName, (Option<u32>, f64, Time)>,
    /// The held nodes whose drain was refused. They stay held while the autoscaler tries again.
    refused: BTreeSet<NodeName>,
}

impl HeldNodes {
    pub(super) fn new(plan: &Plan) -> Self {
        let groups = vec![Group::default(); plan.cluster.node_groups.len()];
        Self { groups, holders: BTreeMap::new(), nodes: BTreeMap::new(), refused: BTreeSet::new() }
    }

    pub(super) fn resized(&mut self, plan: &Plan, now: Time, id: GroupId, nodes: u32) {
        let group = &mut self.groups[id.index()];
        group.meter(now);
        group.above_min = nodes.saturating_sub(plan.cluster.node_groups[id.index()].min);
    }

    pub(super) fn drain_refused(&mut self, plan: &Plan, now: Time, node: NodeName, workload: WorkloadId, why: Blocker) {
        if !self.refused.contains(&node) {
            self.stays(plan, now, node, Stay::Blocked(workload, why));
            self.refused.insert(node);
        }
    }

    pub(super) fn stays(&mut self, plan: &Plan, now: Time, node: NodeName, stay: Stay) {
        if matches!(stay, Stay::Unneeded(_) | Stay::Queued | Stay::Leaving) && self.refused.contains(&node) {
            return;
        }
        self.release(plan, now, node);
        let key = match stay {
            Stay::DaemonSets { empty: true, .. } => None,
            Stay::Blocked(workload, _) => Some(workload.0),
            _ => return,
        };
        let group = &mut self.groups[node.group.index()];
        self.nodes.insert(node, (key, group.meter(now), now));
        group.held += 1;
        let fresh =
            || Holder { stay, holding: 0, lasting: Lasting::default(), nodes: Vec::new(), hours: 0.0, cost: 0.0 };
        let holder = self.holders.entry(key).or_insert_with(fresh);
        // Waiting for another node is the weakest of reasons.
        if matches!(holder.stay, Stay::Blocked(_, Blocker::PdbReserved(_))) {
            holder.stay = stay;
        }
        holder.holding += 1;
        holder.lasting.set(now, true);
    }

    pub(super) fn release(&mut self, plan: &Plan, now: Time, node: NodeName) {
        self.refused.remove(&node);
        let Some((key, meter, since)) = self.nodes.remove(&node) else { return };
        let group = &mut self.groups[node.group.index()];
        let hours = group.meter(now) - meter;
        group.held -= 1;
        let Some(holder) = self.holders.get_mut(&key) else { return };
        holder.holding -= 1;
        holder.lasting.set(now, holder.holding > 0);
        // Until then it would have stayed with nothing to hold it.
        if now - since > plan.cluster.autoscaler.scale_down_unneeded_time && hours > 0.0 {
            holder.nodes.push(node);
            holder.hours += hours;
            holder.cost += hours * plan.cluster.node_groups[node.group.index()].price_per_hour;
        }
    }

    pub(super) fn conclude(mut self, plan: &Plan, end: Time, findings: &mut Vec<Finding>) {
        while let Some(&node) = self.nodes.keys().next() {
            self.release(plan, end, node);
        }
        for Holder { stay, lasting, mut nodes, hours, cost, .. } in
            self.holders.into_values().filter(|each| each.hours > 0.0)
        {
            nodes.sort_unstable();
            nodes.dedup();
            let workload = if let Stay::Blocked(workload, _) = stay { Some(workload) } else { None };
            let symptom = Symptom::NodesHeld { nodes, stay, node_hours: hours, cost };
            findings.push(Finding {
                severity: Severity::Warning,
                workload,
                when: lasting.until(end),
                loss: Loss::default(),
                symptom,
            });
        }
    }
}
