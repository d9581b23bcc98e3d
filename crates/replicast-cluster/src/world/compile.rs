//! Turns a pod template into a [`Class`].

use std::collections::BTreeMap;
use std::sync::Arc;

use replicast_model::{
    CPU, HOSTNAME_LABEL, Labels, MEMORY, PODS, PodAffinityTerm, PodTemplate, Selector, SpreadConstraint,
    TEMPLATE_HASH_LABEL, Taint, TaintEffect, WorkloadId, WorkloadKind, ZONE_LABEL,
};

use super::World;
use super::selection::{Effect, Purpose, Test};
use crate::ClassId;
use crate::class::{
    Class, Demand, Domains, GroupSet, Preference, Role, Rule, SoftSpread, Spread, Taste, Topology, barring_taint,
};
use crate::ledger::{Extra, Membership, TallyId};
use crate::requests::{Requests, bounded, gpus};

const SOFT_TAINT_KEY: &str = "DeletionCandidateOfClusterAutoscaler";
const REVISION_LABELS: [&str; 3] = [TEMPLATE_HASH_LABEL, "controller-revision-hash", "rollouts-pod-template-hash"];
/// `systemDefaultConstraints`.
const DEFAULT_SPREAD: [(&str, u32); 2] = [(HOSTNAME_LABEL, 3), (ZONE_LABEL, 5)];
/// `hardPodAffinityWeight`.
const REQUIRED_AFFINITY_WEIGHT: i32 = 1;

/// What has been made already, so that classes share it.
#[derive(Clone, Debug, Default)]
pub(super) struct Compiled {
    shapes: BTreeMap<(Requests, Requests), u32>,
    /// By selection, purpose, whether terminating pods are left out, and whether it counts by node.
    tallies: BTreeMap<(usize, Purpose, bool, bool), TallyId>,
    /// The pods that have a term, by its selection, topology and weight (`None` for required anti-affinity).
    owners: BTreeMap<(usize, Topology, Option<i32>), TallyId>,
}

impl World {
    pub(crate) fn add_class(
        &mut self,
        workload: WorkloadId,
        kind: WorkloadKind,
        template: &Arc<PodTemplate>,
    ) -> ClassId {
        let expendable = template.priority < self.spec.autoscaler.expendable_pods_priority_cutoff;
        self.lowest_priority = self.lowest_priority.min(template.priority);
        self.compile(workload, kind, template, if expendable { Role::Expendable } else { Role::Ordinary })
    }

    pub(super) fn compile(
        &mut self,
        workload: WorkloadId,
        kind: WorkloadKind,
        template: &Arc<PodTemplate>,
        role: Role,
    ) -> ClassId {
        let (id, spec, placement) = (ClassId(self.classes.0.len() as u32), self.spec.clone(), &template.placement);
        let requests = Requests::of(&template.requests);
        let (padding, shape) = if kind == WorkloadKind::Recorded {
            (Requests::default(), 0)
        } else {
            let padding = Requests::of(&template.non_zero_requests);
            let padding = padding - padding.least(requests);
            let next = self.compiled.shapes.len() as u32 + 1;
            (padding, *self.compiled.shapes.entry((requests, padding)).or_insert(next))
        };
        let groups = || spec.node_groups.iter();
        let soft = |taint: &&Taint| taint.effect == TaintEffect::PreferNoSchedule && !placement.tolerates(taint);
        let soft_taint =
            Taint { key: SOFT_TAINT_KEY.into(), value: String::new(), effect: TaintEffect::PreferNoSchedule };
        let tastes = groups().map(|group| Taste {
            soft_taints: group.taints.iter().filter(soft).count() as i64,
            node_affinity: (placement.preferred_nodes.iter())
                .filter_map(|(weight, term)| term.matches(&group.labels).then_some(i64::from(*weight)))
                .sum(),
            unspread: !has_keys(&group.labels, &placement.spread, false),
        });
        let extras = (template.requests.0.iter())
            .filter(|(name, amount)| ![CPU, MEMORY, PODS].contains(&name.as_str()) && amount.units() > 0)
            .map(|(name, amount)| (self.extra_column(name), bounded(amount.units())))
            .collect();
        self.classes.0.push(Class {
            workload,
            kind,
            template: template.clone(),
            role,
            priority: template.priority,
            in_kube_system: template.namespace == "kube-system",
            scale_up_delay: spec.autoscaler.new_pod_scale_up_delay.max(template.scale_up_delay),
            requests,
            padding,
            gpus: gpus(&template.requests),
            extras,
            shape,
            admitted: groups()
                .map(|group| placement.selects(&group.labels) && barring_taint(template, &group.taints).is_none())
                .collect(),
            rules: Vec::new(),
            tastes: tastes.collect(),
            minds_soft_taint: !placement.tolerates(&soft_taint),
            soft_spreads: Default::default(),
            preferences: Vec::new(),
            filtered_in: Default::default(),
            scored_in: Default::default(),
            budgets: Default::default(),
            pods: 0,
            bound: 0,
            healthy: 0,
            queue: Default::default(),
            waiting_at: 0,
            tried_at: 0,
            retired: false,
        });
        if !self.groups.is_empty() {
            self.enrol(id);
            self.compile_ports(id, template);
            self.compile_spread(id, template);
            self.compile_affinity(id, template);
        }
        id
    }

    fn extra_column(&mut self, name: &str) -> usize {
        self.ledger.extras.iter().position(|column| *column.name == *name).unwrap_or_else(|| {
            let allocatable = |group: usize| bounded(self.spec.node_groups[group].allocatable.amount(name).units());
            let free = self.ledger.rooms.iter().map(|room| allocatable(room.group.index())).collect();
            self.ledger.extras.push(Extra { name: name.into(), free });
            self.ledger.extras.len() - 1
        })
    }

    fn topology(&mut self, key: &str) -> Topology {
        if key == HOSTNAME_LABEL {
            return Topology::Host;
        }
        Topology::Label(self.domains.iter().position(|domains| *domains.key == *key).unwrap_or_else(|| {
            let labels = || self.spec.node_groups.iter().map(|group| group.labels.get(key).map(String::as_str));
            let mut values: Vec<_> = labels().flatten().collect();
            values.sort_unstable();
            values.dedup();
            let of_group = labels().map(|value| values.binary_search(&value?).ok()).collect();
            self.domains.push(Domains {
                key: key.into(),
                values: values.into_iter().map(Arc::from).collect(),
                of_group,
            });
            self.domains.len() - 1
        }))
    }

    fn tally_of(&mut self, selection: usize, purpose: Purpose, live_only: bool, topology: Topology) -> TallyId {
        let key = (selection, purpose, live_only, topology == Topology::Host);
        self.compiled.tallies.get(&key).copied().unwrap_or_else(|| {
            let tally = self.new_tally(key.3);
            self.affect(selection, Effect::Counted(Membership { tally, live_only }, purpose));
            self.compiled.tallies.insert(key, tally);
            tally
        })
    }

    fn add_rule(&mut self, id: ClassId, demand: Demand, selection: usize, topology: Topology) {
        let tally = self.tally_of(selection, Purpose::Filter, matches!(demand, Demand::Spread(_)), topology);
        self.apply(id, Effect::Rule(Rule { demand, tally, topology }));
    }

    fn compile_ports(&mut self, id: ClassId, template: &PodTemplate) {
        for (protocol, port) in &template.placement.host_ports {
            let selection = self.select(vec![Test::HostPort(protocol.clone(), *port)]);
            self.add_rule(id, Demand::FreePort, selection, Topology::Host);
        }
    }

    fn compile_spread(&mut self, id: ClassId, template: &PodTemplate) {
        let (spec, placement) = (self.spec.clone(), &template.placement);
        for constraint in &placement.spread {
            let counted: GroupSet = (spec.node_groups.iter())
                .map(|group| {
                    has_keys(&group.labels, &placement.spread, constraint.required)
                        && (!constraint.honor_node_affinity || placement.selects(&group.labels))
                        && (!constraint.honor_taints || barring_taint(template, &group.taints).is_none())
                })
                .collect();
            let mut tests = label_tests(id, template, constraint.selector.as_ref(), &constraint.match_label_keys);
            // `countPodsMatchSelector` counts nothing for an empty selector.
            if tests == [Test::Labels(Selector::default())] {
                tests = vec![Test::Never];
            }
            tests.push(Test::Namespaces(vec![template.namespace.clone()]));
            let (selection, topology) = (self.select(tests), self.topology(&constraint.topology_key));
            let SpreadConstraint { max_skew, min_domains, honor_taints, .. } = *constraint;
            if constraint.required {
                let counts_itself = constraint.selector.as_ref().is_some_and(|it| it.matches(&template.labels));
                let spread = Spread { max_skew, min_domains, counts_itself, honor_taints, counted };
                self.add_rule(id, Demand::Spread(spread), selection, topology);
            } else {
                let tally = self.tally_of(selection, Purpose::Score, true, topology);
                self.classes[id].soft_spreads.push(SoftSpread { tally, topology, max_skew, counted });
            }
        }
        if placement.spread.is_empty()
            && let Some(tests) = self.default_selector(id, template)
        {
            let selection = self.select(tests);
            let tally = self.tally_of(selection, Purpose::Score, true, Topology::Host);
            let counted: GroupSet = spec.node_groups.iter().map(|group| placement.selects(&group.labels)).collect();
            for (key, max_skew) in DEFAULT_SPREAD {
                if spec.node_groups.iter().any(|group| has_key(&group.labels, key)) {
                    let spread = SoftSpread { tally, topology: self.topology(key), max_skew, counted: counted.clone() };
                    self.classes[id].soft_spreads.push(spread);
                }
            }
        }
    }

    /// The pods that the scheduler spreads a pod from when it has no constraints (`helper.DefaultSelector`).
    fn default_selector(&self, id: ClassId, template: &PodTemplate) -> Option<Vec<Test>> {
        let class = &self.classes[id];
        match class.kind {
            _ if class.role == Role::Daemon => None,
            WorkloadKind::Deployment | WorkloadKind::DeploymentConfig | WorkloadKind::Rollout => {
                Some(vec![Test::Revision(id)])
            }
            WorkloadKind::StatefulSet | WorkloadKind::ReplicaSet | WorkloadKind::ReplicationController => {
                Some(vec![Test::Workload(class.workload)])
            }
            WorkloadKind::Pod | WorkloadKind::Recorded => {
                let services = self.spec.services.iter().filter(|(namespace, selector)| {
                    *namespace == template.namespace && !selector.0.is_empty() && selector.matches(&template.labels)
                });
                let mut tests: Vec<_> = services.map(|(_, selector)| Test::Labels(selector.clone())).collect();
                tests.push(Test::Namespaces(vec![template.namespace.clone()]));
                (tests.len() > 1).then_some(tests)
            }
        }
    }

    fn compile_affinity(&mut self, id: ClassId, template: &PodTemplate) {
        let placement = &template.placement;
        let tests_of = |term: &PodAffinityTerm| {
            let mut tests = label_tests(id, template, term.selector.as_ref(), &term.match_label_keys);
            tests.extend(term.namespaces.clone().map(Test::Namespaces));
            tests
        };
        for term in &placement.pod_affinity {
            // A pod counts only if it matches all the terms (`podMatchesAllAffinityTerms`).
            let all = self.select(placement.pod_affinity.iter().flat_map(tests_of).collect());
            let first_is_free = self.selections.all[all].members.contains(&id);
            let (selection, topology) = (self.select(tests_of(term)), self.topology(&term.topology_key));
            self.add_rule(id, Demand::Affinity { first_is_free }, all, topology);
            self.own_term(id, selection, topology, Some(REQUIRED_AFFINITY_WEIGHT));
        }
        for term in &placement.pod_anti_affinity {
            let (selection, topology) = (self.select(tests_of(term)), self.topology(&term.topology_key));
            self.add_rule(id, Demand::AntiAffinity, selection, topology);
            self.own_term(id, selection, topology, None);
        }
        for (weight, term) in &placement.preferred_pods {
            let (selection, topology) = (self.select(tests_of(term)), self.topology(&term.topology_key));
            let tally = self.tally_of(selection, Purpose::Score, false, topology);
            self.apply(id, Effect::Preference(Preference { weight: *weight, tally, topology }));
            self.own_term(id, selection, topology, Some(*weight));
        }
    }

    /// A term works both ways: the pods that it selects are drawn to, or kept from, the pods that have it.
    fn own_term(&mut self, id: ClassId, selection: usize, topology: Topology, weight: Option<i32>) {
        let key = (selection, topology, weight);
        let tally = self.compiled.owners.get(&key).copied().unwrap_or_else(|| {
            let tally = self.new_tally(topology == Topology::Host);
            let effect = match weight {
                Some(weight) => Effect::Preference(Preference { weight, tally, topology }),
                None => Effect::Rule(Rule { demand: Demand::ExistingAntiAffinity, tally, topology }),
            };
            self.affect(selection, effect);
            self.compiled.owners.insert(key, tally);
            tally
        });
        let purpose = if weight.is_some() { Purpose::Score } else { Purpose::Filter };
        self.apply(id, Effect::Counted(Membership { tally, live_only: false }, purpose));
    }
}

fn has_key(labels: &Labels, key: &str) -> bool {
    key == HOSTNAME_LABEL || labels.contains_key(key)
}

/// Whether a node has the keys of all the constraints that are required, or of all that are not.
fn has_keys(labels: &Labels, constraints: &[SpreadConstraint], required: bool) -> bool {
    constraints.iter().filter(|it| it.required == required).all(|it| has_key(labels, &it.topology_key))
}

/// A `labelSelector` with its `matchLabelKeys`, which take their values from the pod.
fn label_tests(id: ClassId, template: &PodTemplate, selector: Option<&Selector>, keys: &[String]) -> Vec<Test> {
    let Some(selector) = selector else { return vec![Test::Never] };
    let own = keys.iter().filter_map(|key| Some((key.clone(), template.labels.get(key)?.clone())));
    let mut tests = vec![Test::Labels(Selector([selector.0.clone(), Selector::matching(&own.collect()).0].concat()))];
    if keys.iter().any(|key| REVISION_LABELS.contains(&key.as_str())) {
        tests.push(Test::Revision(id));
    }
    tests
}
