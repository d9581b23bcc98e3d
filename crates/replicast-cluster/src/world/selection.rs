//! Which classes each selector matches. Both are indexed by label, so that they are not matched pairwise.

use std::collections::BTreeMap;

use replicast_model::{Operator, PodTemplate, Selector, Stream, WorkloadId};

use super::World;
use crate::ClassId;
use crate::class::{Class, Preference, Role, Rule};
use crate::ledger::{Membership, Tally, TallyId};

/// One test of a class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Test {
    Never,
    Revision(ClassId),
    Workload(WorkloadId),
    Namespaces(Vec<String>),
    Labels(Selector),
    HostPort(String, u16),
}

impl Test {
    fn passes(&self, id: ClassId, class: &Class) -> bool {
        let template = &class.template;
        match self {
            Self::Never => false,
            Self::Revision(revision) => *revision == id,
            Self::Workload(workload) => *workload == class.workload,
            Self::Namespaces(namespaces) => namespaces.contains(&template.namespace),
            Self::Labels(selector) => selector.matches(&template.labels),
            Self::HostPort(protocol, port) => {
                template.placement.host_ports.iter().any(|taken| taken.0 == *protocol && taken.1 == *port)
            }
        }
    }

    /// Sets of marks. A class that passes has a mark of each set.
    fn marks(&self) -> Vec<Vec<u64>> {
        match self {
            Self::Never => vec![Vec::new()],
            Self::Revision(revision) => vec![vec![revision_mark(*revision)]],
            Self::Workload(workload) => vec![vec![workload_mark(*workload)]],
            Self::Namespaces(namespaces) => vec![namespaces.iter().map(|name| label_mark("", name)).collect()],
            Self::Labels(selector) => {
                let listing = selector.0.iter().filter(|requirement| requirement.operator == Operator::In);
                listing.map(|it| it.values.iter().map(|value| label_mark(&it.key, value)).collect()).collect()
            }
            Self::HostPort(_, port) => vec![vec![port_mark(*port)]],
        }
    }
}

// Marks only narrow the search, so two that collide do no harm.
fn label_mark(key: &str, value: &str) -> u64 {
    Stream::new(0).named(key).named(value).bits(0)
}

fn revision_mark(revision: ClassId) -> u64 {
    1 << 32 | u64::from(revision.0)
}

fn workload_mark(workload: WorkloadId) -> u64 {
    2 << 32 | u64::from(workload.0)
}

fn port_mark(port: u16) -> u64 {
    port.into()
}

fn marks_of(id: ClassId, workload: WorkloadId, template: &PodTemplate) -> impl Iterator<Item = u64> {
    [EVERY_CLASS, revision_mark(id), workload_mark(workload), label_mark("", &template.namespace)]
        .into_iter()
        .chain(template.labels.iter().map(|(key, value)| label_mark(key, value)))
        .chain(template.placement.host_ports.iter().map(|(_, port)| port_mark(*port)))
}

const EVERY_CLASS: u64 = u64::MAX;

/// What a class gets by being selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Counted(Membership, Purpose),
    /// Another pod's required anti-affinity.
    Rule(Rule),
    /// Another pod's preference.
    Preference(Preference),
    Budget(usize),
}

/// What a tally is read by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Filter,
    Score,
}

/// The classes that pass some tests.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    tests: Vec<Test>,
    /// In the order of their workloads.
    pub members: Vec<ClassId>,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, Default)]
struct Marked {
    classes: Vec<ClassId>,
    selections: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Selections {
    pub all: Vec<Selection>,
    by_tests: BTreeMap<Vec<Test>, usize>,
    by_mark: BTreeMap<u64, Marked>,
}

impl World {
    /// The selection with these tests, which is made if it is new.
    pub(super) fn select(&mut self, tests: Vec<Test>) -> usize {
        let Selections { all, by_tests, by_mark } = &mut self.selections;
        if let Some(known) = by_tests.get(&tests) {
            return *known;
        }
        let classes_with = |mark: &u64| by_mark.get(mark).map_or(0, |marked| marked.classes.len());
        let rarest = tests.iter().flat_map(Test::marks).min_by_key(|set| set.iter().map(classes_with).sum::<usize>());
        let mut members = Vec::new();
        for mark in rarest.unwrap_or_else(|| vec![EVERY_CLASS]) {
            let marked = by_mark.entry(mark).or_default();
            marked.selections.push(all.len());
            let current = marked.classes.iter().filter(|id| !self.classes[**id].retired);
            members.extend(current.filter(|id| tests.iter().all(|test| test.passes(**id, &self.classes[**id]))));
        }
        members.sort_unstable_by_key(|id: &ClassId| (self.classes[*id].workload, *id));
        members.dedup();
        by_tests.insert(tests.clone(), all.len());
        all.push(Selection { tests, members, effects: Vec::new() });
        all.len() - 1
    }

    /// The selections that a class passes, each once.
    fn selections_of(&self, id: ClassId) -> Vec<usize> {
        let class = &self.classes[id];
        let marked =
            marks_of(id, class.workload, &class.template).filter_map(|mark| self.selections.by_mark.get(&mark));
        let mut found: Vec<_> = marked.flat_map(|marked| &marked.selections).copied().collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|selection| self.selections.all[*selection].tests.iter().all(|test| test.passes(id, class)));
        found
    }

    /// Enters a new class in the index, and in the selections that it passes.
    pub(super) fn enrol(&mut self, id: ClassId) {
        let workload = self.classes[id].workload;
        for mark in marks_of(id, workload, &self.classes[id].template) {
            self.selections.by_mark.entry(mark).or_default().classes.push(id);
        }
        for selection in self.selections_of(id) {
            let Selection { members, effects, .. } = &mut self.selections.all[selection];
            members.insert(members.partition_point(|member| self.classes[*member].workload <= workload), id);
            for effect in effects.clone() {
                self.apply(id, effect);
            }
        }
    }

    pub(crate) fn retire_class(&mut self, id: ClassId) {
        self.classes[id].retired = true;
        for selection in self.selections_of(id) {
            self.selections.all[selection].members.retain(|member| *member != id);
        }
    }

    /// Gives an effect to a selection's members, now and to come.
    pub(super) fn affect(&mut self, selection: usize, effect: Effect) {
        for member in self.selections.all[selection].members.clone() {
            self.apply(member, effect.clone());
        }
        self.selections.all[selection].effects.push(effect);
    }

    pub(super) fn apply(&mut self, id: ClassId, effect: Effect) {
        let class = &mut self.classes[id];
        match effect {
            Effect::Counted(member, purpose) => {
                let list = if purpose == Purpose::Filter { &mut class.filtered_in } else { &mut class.scored_in };
                if !list.contains(&member) {
                    list.push(member);
                    self.count_existing(id, member);
                }
            }
            Effect::Rule(rule) => class.rules.insert(class.rules.partition_point(|other| *other < rule), rule),
            Effect::Preference(preference) => class.preferences.push(preference),
            Effect::Budget(budget) if class.role != Role::Daemon => class.budgets.push(budget),
            Effect::Budget(_) => {}
        }
    }

    fn count_existing(&mut self, id: ClassId, member: Membership) {
        if self.classes[id].bound == 0 {
            return;
        }
        for (node_id, node) in self.nodes.each() {
            let pods = node.pods.iter().map(|pod| &self.pods[*pod]);
            let counted = pods.filter(|pod| pod.class == id && !(member.live_only && pod.terminating)).count();
            let count = counted + node.daemons.iter().filter(|daemon| **daemon == id).count();
            if count > 0 {
                self.ledger.count(node_id, &[member], |_| true, count as i32);
            }
        }
    }

    pub(super) fn new_tally(&mut self, by_node: bool) -> TallyId {
        self.ledger.tallies.push(Tally::new(self.groups.len(), by_node));
        TallyId(self.ledger.tallies.len() as u32 - 1)
    }
}
