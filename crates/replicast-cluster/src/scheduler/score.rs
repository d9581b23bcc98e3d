//! Chooses among the nodes that pass the filters, with the default plugins and their weights.

use replicast_model::Pace;

use super::filter::{Filter, count_by_domain};
use super::search::{Contender, Search, rank};
use crate::class::{Class, Topology};
use crate::ledger::TallyId;
use crate::requests::Requests;
use crate::world::World;
use crate::{ClassId, NodeId};

const TAINT_WEIGHT: i32 = 3;
const NODE_AFFINITY_WEIGHT: i32 = 2;
const SPREAD_WEIGHT: i32 = 2;
const POD_AFFINITY_WEIGHT: i32 = 2;

#[derive(Clone, Debug, Default)]
pub(super) struct Scorer {
    search: Search,
    by_domain: Vec<u32>,
    /// Zeros, except while a tally is being read.
    by_node: Vec<u32>,
    logarithms: Vec<f64>,
}

impl Scorer {
    pub(super) fn new(pace: Pace) -> Self {
        Self { search: Search::new(pace), ..Self::default() }
    }

    /// The best feasible node. Ties go by `luck`.
    pub(super) fn choose(
        &mut self,
        world: &mut World,
        filter: &Filter,
        class: ClassId,
        requests: Requests,
        luck: u64,
    ) -> Option<NodeId> {
        let (class, mut scores) = (&world.classes[class], std::mem::take(&mut world.ledger.scores));
        self.search.run(world, filter, class, requests, luck, &mut scores);
        world.ledger.scores = scores;
        if self.search.contenders.len() > 1 {
            self.score_groups(class);
            self.score_spread(world, class);
            self.score_pod_affinity(world, class);
        }
        let best = self.search.contenders.iter().map(|it| it.total).max()?;
        let tied = self.search.contenders.iter().filter(|it| it.total == best);
        tied.map(|it| rank(0, it.node, luck)).max().map(|rank| NodeId(rank as u32))
    }

    /// `TaintToleration` and `NodeAffinity`.
    fn score_groups(&mut self, class: &Class) {
        let tastes = class.tastes.as_slice();
        let raw = |it: &Contender| {
            let taste = tastes[it.group as usize];
            (taste.soft_taints + i64::from(it.soft_tainted && class.minds_soft_taint), taste.node_affinity)
        };
        let (mut most_taints, mut most_affinity) = (0, 0);
        for (taints, affinity) in self.search.contenders.iter().map(raw) {
            (most_taints, most_affinity) = (most_taints.max(taints), most_affinity.max(affinity));
        }
        if most_taints > 0 || most_affinity > 0 {
            for contender in &mut self.search.contenders {
                let (taints, affinity) = raw(contender);
                contender.total += NODE_AFFINITY_WEIGHT * (100 * affinity.max(0) / most_affinity.max(1)) as i32;
                contender.total -= TAINT_WEIGHT * (100 * taints / most_taints.max(1)) as i32;
            }
        }
    }

    /// Adds to the raw score of each contender that has a domain, from the count of some pods there.
    #[inline]
    fn add_raw(
        &mut self,
        world: &World,
        (tally, topology): (TallyId, Topology),
        counted: impl Fn(usize) -> bool,
        score: impl Fn(f64) -> f64,
    ) {
        let tally = world.ledger.tally(tally);
        if let Topology::Label(key) = topology {
            let domains = &world.domains[key];
            count_by_domain(tally, domains, counted, &mut self.by_domain);
            for contender in &mut self.search.contenders {
                if let Some(domain) = domains.of_group[contender.group as usize] {
                    contender.raw += score(self.by_domain[domain].into());
                }
            }
        } else {
            self.by_node.resize(world.nodes.end(), 0);
            let by_node = self.by_node.as_mut_slice();
            tally.hosts().iter().for_each(|(node, count)| by_node[node.index()] = *count);
            for contender in &mut self.search.contenders {
                contender.raw += score(by_node[contender.node.index()].into());
            }
            tally.hosts().iter().for_each(|(node, _)| by_node[node.index()] = 0);
        }
    }

    /// `topologyNormalizingWeight`, from the number of domains among the feasible nodes.
    fn spread_weight(&mut self, world: &World, class: &Class, topology: Topology) -> f64 {
        let groups = (0..world.groups.len()).filter(|group| !class.tastes[*group].unspread);
        let size = if let Topology::Label(key) = topology {
            let domains = &world.domains[key];
            self.by_domain.clear();
            self.by_domain.resize(domains.values.len() + 1, 0);
            for group in groups.filter(|group| self.search.feasible_in(*group) > 0) {
                self.by_domain[domains.of_group[group].map_or(0, |domain| domain + 1)] = 1;
            }
            self.by_domain.iter().sum::<u32>()
        } else {
            groups.map(|group| self.search.feasible_in(group)).sum()
        };
        while self.logarithms.len() <= size as usize {
            self.logarithms.push((self.logarithms.len() as f64 + 2.0).ln());
        }
        self.logarithms[size as usize]
    }

    /// `PodTopologySpread`.
    fn score_spread(&mut self, world: &World, class: &Class) {
        if class.soft_spreads.is_empty() {
            return;
        }
        for spread in &class.soft_spreads {
            let (weight, slack) = (self.spread_weight(world, class, spread.topology), f64::from(spread.max_skew) - 1.0);
            self.add_raw(
                world,
                (spread.tally, spread.topology),
                |group| spread.counted[group],
                |count| count * weight + slack,
            );
        }
        let tastes = class.tastes.as_slice();
        let rounded = |it: &Contender| (!tastes[it.group as usize].unspread).then_some((it.raw + 0.5) as i64);
        let (mut least, mut most) = (i64::MAX, 0);
        for raw in self.search.contenders.iter().filter_map(rounded) {
            (least, most) = (least.min(raw), most.max(raw));
        }
        for contender in &mut self.search.contenders {
            if let Some(raw) = rounded(contender) {
                contender.total += SPREAD_WEIGHT * (100 * (most + least - raw)).checked_div(most).unwrap_or(100) as i32;
            }
        }
    }

    /// `InterPodAffinity`.
    fn score_pod_affinity(&mut self, world: &World, class: &Class) {
        if class.preferences.is_empty() {
            return;
        }
        self.search.contenders.iter_mut().for_each(|contender| contender.raw = 0.0);
        for preference in &class.preferences {
            self.add_raw(
                world,
                (preference.tally, preference.topology),
                |_| true,
                |count| count * f64::from(preference.weight),
            );
        }
        let raw = self.search.contenders.iter().map(|it| it.raw);
        let (least, most) = raw.fold((f64::MAX, f64::MIN), |(least, most), raw| (least.min(raw), most.max(raw)));
        if most > least {
            for contender in &mut self.search.contenders {
                contender.total += POD_AFFINITY_WEIGHT * (100.0 * ((contender.raw - least) / (most - least))) as i32;
            }
        }
    }
}
