//! Says what the filters have against a pod.

use std::ops::Range;
use std::sync::Arc;

use replicast_model::HOSTNAME_LABEL;
use smallvec::SmallVec;

use super::filter::{Filter, lowest};
use crate::class::{Class, Demand, Rule, Topology, barring_taint};
use crate::requests::Requests;
use crate::world::World;
use crate::{Misfit, Misfits, NodeId, Skew};

#[derive(Default)]
struct Reasons(Vec<(Misfit, u32)>);

impl Reasons {
    fn add(&mut self, nodes: u32, misfit: impl FnOnce() -> Misfit) {
        if nodes > 0 {
            let misfit = misfit();
            match self.0.binary_search_by(|known| known.0.cmp(&misfit)) {
                Ok(at) => self.0[at].1 += nodes,
                Err(at) => self.0.insert(at, (misfit, nodes)),
            }
        }
    }
}

impl Filter {
    /// For each of these nodes, the reasons of the first filter that rejects it.
    pub(crate) fn misfits(&self, world: &World, class: &Class, requests: Requests, nodes: Range<usize>) -> Misfits {
        let (ledger, mut reasons) = (&world.ledger, Reasons::default());
        let (mut total, mut slots, mut cpu, mut memory) = (0, 0, 0, 0);
        let zeros = |len: usize| SmallVec::<[u32; 16]>::from_elem(0, len);
        let (mut barred, mut extras) = (zeros(world.groups.len()), zeros(class.extras.len()));
        // For each rule, the nodes that lack its label and those that have the wrong count.
        let mut broken = SmallVec::<[[u32; 2]; 4]>::from_elem([0; 2], class.rules.len());
        // The index answers for most nodes that lack CPU, memory or a slot, unless an earlier filter may object too.
        let counts_suffice =
            class.extras.is_empty() && class.rules.first().is_none_or(|it| it.demand != Demand::FreePort);
        let mut unclear = SmallVec::<[NodeId; 64]>::new();
        for survey in ledger.index.survey(nodes, requests) {
            total += (survey.open | survey.closed).count_ones();
            for node in each(survey.base, survey.closed) {
                let cordoned = world.nodes[node].doomed || world.spec.autoscaler.cordon_node_before_terminating;
                reasons.add(1, || if cordoned { Misfit::Cordoned } else { Misfit::ToBeDeleted });
            }
            let mut admitted = survey.open;
            for (group, members) in survey.by_group.iter().enumerate().filter(|(group, _)| !class.admitted[*group]) {
                barred[group] += (admitted & members).count_ones();
                admitted &= !members;
            }
            let lacking = survey.cpu.short | survey.memory.short | !survey.has_slot;
            let clear =
                if counts_suffice { admitted & lacking & !(survey.cpu.in_doubt | survey.memory.in_doubt) } else { 0 };
            slots += (clear & !survey.has_slot).count_ones();
            cpu += (clear & survey.cpu.short).count_ones();
            memory += (clear & survey.memory.short).count_ones();
            unclear.extend(each(survey.base, admitted & !clear));
        }
        for node in unclear {
            let room = ledger.room(node);
            let rule = if class.rules.is_empty() { None } else { self.broken_rule(ledger, node) };
            if let Some(rule) = rule
                && (class.rules[rule].demand == Demand::FreePort || ledger.has_room(node, class, requests))
            {
                let labelled = class.rules[rule].topology.labels(&world.domains, room.group.index());
                broken[rule][usize::from(labelled)] += 1;
                continue;
            }
            slots += u32::from(room.slots <= 0);
            cpu += u32::from(requests.cpu > room.free.cpu.max(0));
            memory += u32::from(requests.memory > room.free.memory.max(0));
            for (count, (column, amount)) in extras.iter_mut().zip(&class.extras) {
                *count += u32::from(*amount > ledger.extras[*column].free[node.index()]);
            }
        }
        for (count, group) in barred.into_iter().zip(&world.spec.node_groups) {
            let taint = || barring_taint(&class.template, &group.taints).cloned().map(Arc::new);
            reasons.add(count, || taint().map_or(Misfit::NodeAffinity, Misfit::Taint));
        }
        reasons.add(slots, || Misfit::TooManyPods);
        reasons.add(cpu, || Misfit::InsufficientCpu);
        reasons.add(memory, || Misfit::InsufficientMemory);
        for (count, (column, _)) in extras.into_iter().zip(&class.extras) {
            reasons.add(count, || Misfit::Insufficient(ledger.extras[*column].name.clone()));
        }
        for ([unlabelled, miscounted], rule) in broken.into_iter().zip(&class.rules) {
            reasons.add(unlabelled, || misfit_of(world, rule, false));
            reasons.add(miscounted, || misfit_of(world, rule, true));
        }
        Misfits { nodes: total, reasons: reasons.0.into() }
    }
}

/// The nodes of a set of 64.
fn each(base: u32, bits: u64) -> impl Iterator<Item = NodeId> {
    let rest = |bits: u64| Some(bits).filter(|bits| *bits != 0);
    std::iter::successors(rest(bits), move |bits| rest(bits & (bits - 1)))
        .map(move |bits| NodeId(base + bits.trailing_zeros()))
}

fn misfit_of(world: &World, rule: &Rule, labelled: bool) -> Misfit {
    match &rule.demand {
        Demand::FreePort => Misfit::Ports,
        Demand::Affinity { .. } => Misfit::PodAffinity,
        Demand::AntiAffinity => Misfit::PodAntiAffinity,
        Demand::ExistingAntiAffinity => Misfit::ExistingAntiAffinity,
        Demand::Spread(spread) => {
            let domains = match rule.topology {
                Topology::Host => None,
                Topology::Label(key) => Some(&world.domains[key]),
            };
            let key = domains.map_or_else(|| HOSTNAME_LABEL.into(), |domains| domains.key.clone());
            if !labelled {
                return Misfit::MissingLabel(key);
            }
            let lowest = lowest(world, rule, spread, &mut Vec::new());
            let lowest_domain = domains.zip(lowest.domain).map(|(domains, domain)| domains.values[domain].clone());
            Misfit::Spread(Arc::new(Skew { key, max_skew: spread.max_skew, lowest_domain, lowest: lowest.count }))
        }
    }
}
