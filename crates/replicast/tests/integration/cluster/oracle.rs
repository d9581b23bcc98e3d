//! Kubernetes' rules, read straight off the templates with no index or short cut, to hold the cluster to.

use std::collections::BTreeMap;
use std::sync::Arc;

use replicast_cluster::{ClusterEvent, ClusterStatus, EvictionCause, GroupCounts, NodeName, Notice, PodId};
use replicast_model::*;

use super::generated::GPU;

pub(super) struct Pod {
    pub(super) workload: usize,
    pub(super) serial: u32,
    pub(super) recorded: Option<RecordedPod>,
    pub(super) node: Option<NodeName>,
    pub(super) ready: bool,
    pub(super) terminating: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Closed {
    deleting: bool,
    doomed: bool,
}

pub(super) struct Oracle<'a> {
    plan: &'a Plan,
    pub(super) pods: BTreeMap<PodId, Pod>,
    pub(super) replicas: Vec<u32>,
    /// The first pods are bound while the first nodes are still being added, so their spread is not checked.
    pub(super) started: bool,
    nodes: BTreeMap<NodeName, Closed>,
    budgets: Vec<Option<Arc<DisruptionBudget>>>,
    /// Once the DaemonSet has changed, some nodes may be without its pod.
    daemon_changed: bool,
}

impl<'a> Oracle<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let (replicas, budgets) = (vec![0; plan.workloads.len()], plan.cluster.budgets.clone());
        Self {
            plan,
            pods: BTreeMap::new(),
            replicas,
            started: false,
            nodes: BTreeMap::new(),
            budgets,
            daemon_changed: false,
        }
    }

    pub(super) fn pod(&mut self, id: PodId) -> &mut Pod {
        self.pods.get_mut(&id).unwrap()
    }

    pub(super) fn meet_first_nodes(&mut self, notices: &[Notice]) {
        for notice in notices {
            if let Notice::Resized(group, counts) = *notice {
                self.nodes.extend((1..=counts.nodes).map(|ordinal| (NodeName { group, ordinal }, Closed::default())));
            }
        }
    }

    pub(super) fn note_action(&mut self, action: &ClusterAction) {
        match action {
            ClusterAction::SetBudget(index, budget) => self.budgets[*index] = budget.clone(),
            ClusterAction::SetDaemonSet(..) => self.daemon_changed = true,
            _ => {}
        }
    }

    pub(super) fn note_event(&mut self, event: &ClusterEvent) {
        match event {
            ClusterEvent::NodeReady { node, .. } => assert!(self.nodes.insert(*node, Closed::default()).is_none()),
            ClusterEvent::RemovingNode { node, .. } => assert!(self.nodes.remove(node).is_some()),
            ClusterEvent::ScaleDown { node, .. } => self.nodes.get_mut(node).unwrap().deleting = true,
            ClusterEvent::ScaleDownFailed(node, _) => self.nodes.get_mut(node).unwrap().deleting = false,
            ClusterEvent::NodeNotSchedulable { node, .. } => self.nodes.get_mut(node).unwrap().doomed = true,
            ClusterEvent::Preempted { victim, by: Some(by), .. } => {
                assert!(self.template(victim.index()).priority < self.template(by.index()).priority);
            }
            _ => {}
        }
    }

    fn template(&self, workload: usize) -> &'a PodTemplate {
        &self.plan.workloads[workload].spec.as_ref().unwrap().template
    }

    fn group(&self, node: NodeName) -> &'a NodeGroup {
        &self.plan.cluster.node_groups[node.group.index()]
    }

    fn request(&self, pod: &Pod, resource: &str) -> Quantity {
        match (pod.recorded, resource) {
            (_, PODS) => Quantity::from_units(1),
            (Some(recorded), CPU) => Quantity::from_milli(recorded.cpu.0),
            (Some(recorded), MEMORY) => Quantity::from_units(recorded.memory_bytes),
            _ => self.template(pod.workload).requests.amount(resource),
        }
    }

    fn same_domain(&self, key: &str, a: NodeName, b: NodeName) -> bool {
        let value = |node| self.group(node).labels.get(key);
        if key == HOSTNAME_LABEL { a == b } else { value(a).is_some() && value(a) == value(b) }
    }

    fn matches(&self, selector: &Option<Selector>, pod: &Pod) -> bool {
        selector.as_ref().unwrap().matches(&self.template(pod.workload).labels)
    }

    fn bound(&self) -> impl Iterator<Item = (&Pod, NodeName)> {
        self.pods.values().filter_map(|pod| Some((pod, pod.node?)))
    }

    fn has_room(&self, pod: &Pod, node: NodeName) -> bool {
        let daemon = self.plan.cluster.daemon_sets[0].template.as_ref().filter(|_| !self.daemon_changed);
        [CPU, MEMORY, PODS, GPU].into_iter().all(|resource| {
            let pods = self.bound().filter(|it| it.1 == node).map(|it| it.0).chain([pod]);
            let daemon =
                daemon.map(|it| if resource == PODS { Quantity::from_units(1) } else { it.requests.amount(resource) });
            pods.map(|pod| self.request(pod, resource)).chain(daemon).sum::<Quantity>()
                <= self.group(node).allocatable.amount(resource)
        })
    }

    fn keeps_spread(&self, pod: &Pod, node: NodeName, spread: &SpreadConstraint) -> bool {
        let (key, placement) = (&spread.topology_key, &self.template(pod.workload).placement);
        let counted = |node: NodeName| {
            self.same_domain(key, node, node)
                && (!spread.honor_node_affinity || placement.selects(&self.group(node).labels))
        };
        let count = |node: NodeName| {
            let near = self.bound().filter(|(_, other)| counted(*other) && self.same_domain(key, node, *other));
            near.filter(|(pod, _)| !pod.terminating && self.matches(&spread.selector, pod)).count()
        };
        let mut domains = Vec::new();
        for other in self.nodes.keys().copied().filter(|other| counted(*other)) {
            if !domains.iter().any(|known| self.same_domain(key, *known, other)) {
                domains.push(other);
            }
        }
        let least = domains.iter().map(|it| count(*it)).min().filter(|_| domains.len() >= spread.min_domains as usize);
        let own = usize::from(self.matches(&spread.selector, pod));
        counted(node) && (!self.started || count(node) + own <= least.unwrap_or(0) + spread.max_skew as usize)
    }

    /// The first filter that keeps a pod off a node.
    fn objection(&self, pod: &Pod, node: NodeName) -> Option<&'static str> {
        let (placement, group) = (&self.template(pod.workload).placement, self.group(node));
        let near = |term: &PodAffinityTerm| {
            self.bound().any(|(other, at)| {
                self.matches(&term.selector, other) && self.same_domain(&term.topology_key, node, at)
            })
        };
        let is_first = |term: &PodAffinityTerm| {
            self.matches(&term.selector, pod)
                && self.same_domain(&term.topology_key, node, node)
                && !self.bound().any(|(other, at)| {
                    self.matches(&term.selector, other) && self.same_domain(&term.topology_key, at, at)
                })
        };
        let others = || self.bound().map(|(other, at)| (&self.template(other.workload).placement, at));
        let repels = |term: &PodAffinityTerm, at| {
            self.matches(&term.selector, pod) && self.same_domain(&term.topology_key, node, at)
        };
        let filters: [(_, &dyn Fn() -> bool); 9] = [
            ("closed", &|| self.nodes[&node] == Closed::default()),
            ("taint", &|| {
                group.taints.iter().all(|it| it.effect == TaintEffect::PreferNoSchedule || placement.tolerates(it))
            }),
            ("selector", &|| placement.selects(&group.labels)),
            ("resources", &|| self.has_room(pod, node)),
            ("port", &|| {
                placement.host_ports.is_empty() || others().all(|(it, at)| at != node || it.host_ports.is_empty())
            }),
            ("spread", &|| placement.spread.iter().all(|it| !it.required || self.keeps_spread(pod, node, it))),
            ("affinity", &|| placement.pod_affinity.iter().all(|term| near(term) || is_first(term))),
            ("anti-affinity", &|| !placement.pod_anti_affinity.iter().any(near)),
            ("repelled", &|| !others().any(|(it, at)| it.pod_anti_affinity.iter().any(|term| repels(term, at)))),
        ];
        filters.into_iter().find(|(_, passes)| !passes()).map(|(name, _)| name)
    }

    pub(super) fn bind(&mut self, id: PodId, node: NodeName) {
        assert_eq!(self.objection(&self.pods[&id], node), None, "{id:?} was bound to {node:?}");
        assert_eq!(self.pod(id).node.replace(node), None, "{id:?} was bound twice");
    }

    /// While a pod is terminating another may have a claim on some room, which is not visible from here.
    pub(super) fn check_nothing_waits_in_vain(&self) {
        if self.daemon_changed || self.pods.values().any(|pod| pod.terminating) {
            return;
        }
        let mut pending: Vec<_> = self.pods.values().filter(|pod| pod.node.is_none()).collect();
        pending.dedup_by_key(|pod| (pod.workload, pod.recorded));
        for pod in pending.into_iter().take(12) {
            let fitting = self.nodes.keys().find(|node| self.objection(pod, **node).is_none());
            assert_eq!(fitting, None, "a pod of workload {} was left pending", pod.workload);
        }
    }

    pub(super) fn check_eviction(&self, id: PodId, cause: EvictionCause) {
        let pod = &self.pods[&id];
        assert!(!pod.terminating, "{id:?} was evicted twice");
        if cause == EvictionCause::ScaleDown {
            assert_ne!(self.template(pod.workload).safe_to_evict, Some(false));
        }
        let enforced = cause != EvictionCause::Preempted && pod.ready;
        for budget in self.budgets.iter().flatten().filter(|budget| enforced && self.matches(&budget.selector, pod)) {
            let covered = || self.pods.values().filter(|pod| self.matches(&budget.selector, pod));
            let scaled = |it: &usize| {
                self.plan.workloads[*it].kind != WorkloadKind::Recorded && covered().any(|pod| pod.workload == *it)
            };
            let scale = (0..self.replicas.len()).filter(scaled).map(|workload| self.replicas[workload]).sum();
            let desired = match budget.rule {
                BudgetRule::MinAvailable(least) => least.ceil(scale),
                BudgetRule::MaxUnavailable(most) => scale.saturating_sub(most.ceil(scale)),
            };
            assert!(covered().filter(|pod| pod.ready).count() > desired as usize, "evicting {id:?} breaks {budget:?}");
        }
    }

    pub(super) fn check_loss(&self, id: PodId, cause: EvictionCause) {
        let expendable = self.template(self.pods[&id].workload).priority
            < self.plan.cluster.autoscaler.expendable_pods_priority_cutoff;
        assert!(cause == EvictionCause::NodeLost || expendable, "{id:?} was on a node that was scaled down");
    }

    pub(super) fn check_size(&self, id: GroupId, counts: GroupCounts) {
        let group = &self.plan.cluster.node_groups[id.index()];
        assert!((group.min..=group.max).contains(&counts.target), "{} has {counts:?}", group.name);
        assert!(counts.nodes <= counts.paid && counts.paid <= counts.target, "{} has {counts:?}", group.name);
        assert_eq!(counts.nodes as usize, self.nodes.keys().filter(|node| node.group == id).count());
    }

    pub(super) fn check_status(&self, status: &ClusterStatus) {
        assert!(status.nodes.iter().map(|node| &node.name).eq(self.nodes.keys()));
        let pending: u32 = status.pending.iter().map(|class| class.pods).sum();
        assert_eq!(pending as usize, self.pods.len() - self.bound().count());
    }
}
