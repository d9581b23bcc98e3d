//! Chooses among the nodes that pass the filters, with the default plugins and their weights.

use replicast_model::{Release, ScoringStrategy, Stream};

use super::filter::{Filter, count_by_domain};
use crate::NodeId;
use crate::class::{Class, Topology};
use crate::ledger::{Ledger, Remembered};
use crate::requests::Requests;
use crate::world::World;

const TAINT_WEIGHT: i64 = 3;
const NODE_AFFINITY_WEIGHT: i64 = 2;
const SPREAD_WEIGHT: i64 = 2;
const POD_AFFINITY_WEIGHT: i64 = 2;
/// With no more feasible nodes than this, picking out the contenders costs more than it saves.
const FEW: usize = 8;

/// A node that may win.
#[derive(Clone, Copy, Debug)]
struct Contender {
    node: NodeId,
    group: usize,
    soft_tainted: bool,
    total: i64,
    /// The raw score of the plugin at work.
    raw: f64,
}

/// Working space, and the place at which the next search starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Scorer {
    next_start: usize,
    admitted: Vec<bool>,
    feasible: Vec<NodeId>,
    contenders: Vec<Contender>,
    /// A bit for each node that holds a pod that some score counts.
    hosts: Vec<u64>,
    /// For each kind of node, the best of the others: its score, its luck and itself.
    best_of_kind: Vec<Option<(u8, u64, NodeId)>>,
    feasible_in_group: Vec<u32>,
    counts: Vec<u32>,
    logarithms: Vec<f64>,
}

/// `numFeasibleNodesToFind`.
fn nodes_to_find(nodes: u32) -> usize {
    let nodes = nodes as usize;
    (nodes * 50_usize.saturating_sub(nodes / 125).max(5) / 100).max(100)
}

impl Scorer {
    /// The best feasible node. Ties go by `luck`.
    pub(super) fn choose(
        &mut self,
        world: &mut World,
        filter: &Filter,
        class: crate::ClassId,
        requests: Requests,
        luck: Stream,
    ) -> Option<NodeId> {
        let mut remembered = std::mem::take(&mut world.ledger.remembered);
        self.find_feasible(world, filter, &world.classes[class], requests, &mut remembered);
        world.ledger.remembered = remembered;
        if self.feasible.len() <= 1 {
            return self.feasible.first().copied();
        }
        let class = &world.classes[class];
        self.pick_contenders(world, class, luck);
        self.score_groups(class);
        self.score_spread(world, class);
        self.score_pod_affinity(world, class);
        let best = self.contenders.iter().map(|it| it.total).max()?;
        self.contenders
            .iter()
            .filter(|it| it.total == best)
            .map(|it| it.node)
            .max_by_key(|node| luck.bits(node.0.into()))
    }

    fn find_feasible(
        &mut self,
        world: &World,
        filter: &Filter,
        class: &Class,
        requests: Requests,
        remembered: &mut [Remembered],
    ) {
        let (ledger, wanted, looks_at_hosts) =
            (&world.ledger, nodes_to_find(world.nodes.count()), filter.looks_at_hosts(class));
        self.feasible.clear();
        self.admitted.clear();
        self.admitted.extend((0..world.groups.len()).map(|group| filter.admits_group(class, group)));
        if !self.admitted.contains(&true) {
            return;
        }
        let last = ledger.index.find(0..world.nodes.end(), self.next_start, requests, |node| {
            let known = &mut remembered[node.index()];
            if known.shape != class.shape || class.varies() {
                let room = ledger.room(node);
                if !self.admitted[room.group.index()] {
                    return false;
                }
                let kind = 2 * room.group.0 + u32::from(world.nodes[node].soft_tainted);
                let score = requests.fit(room.free).then(|| resource_score(world, class, requests, node));
                *known = Remembered { shape: class.shape, kind, score };
            }
            if known.score.is_some()
                && self.admitted[known.kind as usize / 2]
                && (!looks_at_hosts || ledger.has_extras(node, class) && filter.broken_on_host(ledger, node).is_none())
            {
                self.feasible.push(node);
            }
            self.feasible.len() == wanted
        });
        if let Some(last) = last {
            self.next_start = last.index() + 1;
        }
    }

    /// Nodes of one kind that hold no counted pod differ only in their score by resources, so one stands for all.
    fn pick_contenders(&mut self, world: &World, class: &Class, luck: Stream) {
        let ledger = &world.ledger;
        self.contenders.clear();
        self.feasible_in_group.clear();
        self.feasible_in_group.resize(world.groups.len(), 0);
        let few = self.feasible.len() <= FEW;
        self.best_of_kind.clear();
        if !few {
            self.best_of_kind.resize(2 * world.groups.len(), None);
            self.mark_hosts(ledger, class);
        }
        for &node in &self.feasible {
            let Remembered { kind, score, .. } = ledger.remembered[node.index()];
            let score = score.unwrap_or_default();
            self.feasible_in_group[kind as usize / 2] += 1;
            if few || self.hosts[node.index() / 64] >> (node.0 % 64) & 1 != 0 {
                self.contenders.push(Contender::new(node, kind as usize, score));
                continue;
            }
            let best = &mut self.best_of_kind[kind as usize];
            if best.is_none_or(|best| best.0 <= score) {
                *best = (*best).max(Some((score, luck.bits(node.0.into()), node)));
            }
        }
        let best = self.best_of_kind.iter().enumerate();
        self.contenders.extend(best.filter_map(|(kind, best)| best.map(|best| Contender::new(best.2, kind, best.0))));
    }

    fn mark_hosts(&mut self, ledger: &Ledger, class: &Class) {
        self.hosts.clear();
        self.hosts.resize(ledger.rooms.len().div_ceil(64), 0);
        let spreads = class.soft_spreads.iter().map(|it| (it.tally, it.topology));
        for (tally, topology) in spreads.chain(class.preferences.iter().map(|it| (it.tally, it.topology))) {
            if topology == Topology::Host {
                for (node, _) in ledger.tally(tally).hosts() {
                    self.hosts[node.index() / 64] |= 1 << (node.0 % 64);
                }
            }
        }
    }

    /// `TaintToleration` and `NodeAffinity`.
    fn score_groups(&mut self, class: &Class) {
        let raw = |it: &Contender| {
            let taste = class.tastes[it.group];
            (taste.soft_taints + i64::from(it.soft_tainted && class.minds_soft_taint), taste.node_affinity)
        };
        let most = self.contenders.iter().map(raw).fold((0, 0), |most, it| (most.0.max(it.0), most.1.max(it.1)));
        if most != (0, 0) {
            for contender in &mut self.contenders {
                let (taints, affinity) = raw(contender);
                contender.total += NODE_AFFINITY_WEIGHT * (100 * affinity / most.1.max(1));
                contender.total -= TAINT_WEIGHT * (100 * taints / most.0.max(1));
            }
        }
    }

    /// `topologyNormalizingWeight`.
    fn spread_weight(&mut self, domains: usize) -> f64 {
        let missing = self.logarithms.len()..=domains;
        self.logarithms.extend(missing.map(|size| (size as f64 + 2.0).ln()));
        self.logarithms[domains]
    }

    /// `PodTopologySpread`.
    fn score_spread(&mut self, world: &World, class: &Class) {
        if class.soft_spreads.is_empty() {
            return;
        }
        let takes_part = |group: usize| !class.tastes[group].unspread;
        for spread in &class.soft_spreads {
            let (tally, slack) = (world.ledger.tally(spread.tally), f64::from(spread.max_skew) - 1.0);
            let groups =
                self.feasible_in_group.iter().enumerate().filter(|(group, nodes)| **nodes > 0 && takes_part(*group));
            if let Topology::Label(key) = spread.topology {
                let domains = &world.domains[key];
                self.counts.clear();
                self.counts.resize(domains.values.len() + 1, 0);
                groups.for_each(|(group, _)| self.counts[domains.of_group[group].map_or(0, |it| it + 1)] = 1);
                let weight = self.spread_weight(self.counts.iter().sum::<u32>() as usize);
                count_by_domain(tally, domains, |group| spread.counted[group], &mut self.counts);
                for contender in &mut self.contenders {
                    if let Some(domain) = domains.of_group[contender.group] {
                        contender.raw += f64::from(self.counts[domain]) * weight + slack;
                    }
                }
            } else {
                let nodes = groups.map(|(_, nodes)| *nodes as usize).sum();
                let weight = self.spread_weight(nodes);
                for contender in &mut self.contenders {
                    contender.raw += f64::from(tally.on(contender.node)) * weight + slack;
                }
            }
        }
        let rounded = |it: &Contender| (it.raw + 0.5) as i64;
        let scored = self.contenders.iter().filter(|it| takes_part(it.group)).map(rounded);
        let (least, most) = scored.fold((i64::MAX, 0), |(least, most), raw| (least.min(raw), most.max(raw)));
        for contender in self.contenders.iter_mut().filter(|it| takes_part(it.group)) {
            let score = if most == 0 { 100 } else { 100 * (most + least - rounded(contender)) / most };
            contender.total += SPREAD_WEIGHT * score;
        }
    }

    /// `InterPodAffinity`.
    fn score_pod_affinity(&mut self, world: &World, class: &Class) {
        if class.preferences.is_empty() {
            return;
        }
        self.contenders.iter_mut().for_each(|contender| contender.raw = 0.0);
        for preference in &class.preferences {
            let tally = world.ledger.tally(preference.tally);
            if let Topology::Label(key) = preference.topology {
                count_by_domain(tally, &world.domains[key], |_| true, &mut self.counts);
            }
            for contender in &mut self.contenders {
                let count = match preference.topology {
                    Topology::Host => tally.on(contender.node),
                    Topology::Label(key) => {
                        world.domains[key].of_group[contender.group].map_or(0, |it| self.counts[it])
                    }
                };
                contender.raw += f64::from(preference.weight) * f64::from(count);
            }
        }
        let raw = self.contenders.iter().map(|it| it.raw);
        let (least, most) = raw.fold((f64::MAX, f64::MIN), |(least, most), raw| (least.min(raw), most.max(raw)));
        if most > least {
            for contender in &mut self.contenders {
                contender.total += POD_AFFINITY_WEIGHT * (100.0 * ((contender.raw - least) / (most - least))) as i64;
            }
        }
    }
}

impl Contender {
    fn new(node: NodeId, kind: usize, score: u8) -> Self {
        Self { node, group: kind / 2, soft_tainted: kind % 2 == 1, total: score.into(), raw: 0.0 }
    }
}

/// `NodeResourcesFit` plus `NodeResourcesBalancedAllocation`, each of weight 1.
#[inline]
fn resource_score(world: &World, class: &Class, requests: Requests, node: NodeId) -> u8 {
    let room = world.ledger.room(node);
    let whole = world.groups[room.group.index()].machine.allocatable;
    let before = whole - room.free;
    let after = before + requests;
    let padded = after + room.padding + class.padding;
    let fit = |used: i64, whole: i64| {
        let used = used.clamp(0, whole);
        let scored = if world.spec.scoring == ScoringStrategy::MostAllocated { used } else { whole - used };
        (scored as u64 * 100).checked_div(whole as u64)
    };
    let fit = match (fit(padded.cpu, whole.cpu), fit(padded.memory, whole.memory)) {
        (Some(cpu), Some(memory)) => (cpu + memory) / 2,
        (cpu, memory) => cpu.or(memory).unwrap_or(0),
    };
    let balance = |used: Requests| {
        let share = |used: i64, whole: i64| (used as f64 / whole as f64).min(1.0);
        let gap = (share(used.cpu, whole.cpu) - share(used.memory, whole.memory)).abs();
        if whole.cpu == 0 || whole.memory == 0 { 100 } else { ((1.0 - gap / 2.0) * 100.0) as i64 }
    };
    let balanced = match world.release {
        Release(33..) if requests == Requests::default() => 0,
        Release(36..) => 50 + (50 + balance(after) - balance(before)) / 2,
        _ => balance(after),
    };
    fit as u8 + balanced as u8
}
