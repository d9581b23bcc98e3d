//! The scheduler's filters, which the autoscaler runs too.

use std::ops::RangeInclusive;

use crate::NodeId;
use crate::class::{Class, Demand, Domains, Rule, Spread, Topology};
use crate::ledger::{Ledger, Standing, Tally, TallyId};
use crate::requests::Requests;
use crate::world::World;

/// What a class's rules come to as things stand: the scheduler's `PreFilter` state. Any pod that is added to or taken
/// from the ledger puts it out of date.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// For each group, the first rule that its domain breaks. Empty for a class with no rules.
    broken: Vec<Option<usize>>,
    /// The rules about hostnames, with the counts that they allow.
    hosts: Vec<(usize, TallyId, RangeInclusive<u32>)>,
    /// The nodes on which the nominated pods would make it break a rule (`addNominatedPods`).
    claimed: Vec<(NodeId, usize)>,
    counts: Vec<u32>,
}

/// The least count of a spread constraint, and the domain that has it.
pub(super) struct Lowest {
    pub count: u32,
    pub domain: Option<usize>,
}

impl Filter {
    #[inline]
    pub(crate) fn prepare(&mut self, world: &World, class: &Class) {
        self.broken.clear();
        self.hosts.clear();
        self.claimed.clear();
        if !class.rules.is_empty() {
            self.prepare_rules(world, class);
        }
    }

    fn prepare_rules(&mut self, world: &World, class: &Class) {
        self.broken.resize(world.groups.len(), None);
        for (index, rule) in class.rules.iter().enumerate() {
            let tally = world.ledger.tally(rule.tally);
            let allowed = match &rule.demand {
                Demand::Spread(spread) => {
                    let lowest = lowest(world, rule, spread, &mut self.counts).count;
                    0..=lowest.saturating_add(spread.max_skew).saturating_sub(spread.counts_itself.into())
                }
                Demand::Affinity { first_is_free } => {
                    let any = (0..world.groups.len())
                        .any(|group| tally.by_group[group] > 0 && rule.topology.labels(&world.domains, group));
                    u32::from(!first_is_free || any)..=u32::MAX
                }
                Demand::FreePort | Demand::AntiAffinity | Demand::ExistingAntiAffinity => 0..=0,
            };
            let Topology::Label(key) = rule.topology else {
                self.note_claims(world, index, rule, *allowed.end(), |_, node| Some(tally.on(node)));
                self.hosts.push((index, rule.tally, allowed));
                continue;
            };
            let domains = &world.domains[key];
            if !matches!(rule.demand, Demand::Spread(_)) {
                count_by_domain(tally, domains, |_| true, &mut self.counts);
            }
            self.note_claims(world, index, rule, *allowed.end(), |counts, node| {
                Some(counts[domains.of_group[world.ledger.room(node).group.index()]?])
            });
            let needs_label = matches!(rule.demand, Demand::Spread(_) | Demand::Affinity { .. });
            for (broken, domain) in self.broken.iter_mut().zip(&domains.of_group) {
                if domain.map_or(needs_label, |domain| !allowed.contains(&self.counts[domain])) {
                    broken.get_or_insert(index);
                }
            }
        }
    }

    #[inline]
    fn note_claims(
        &mut self,
        world: &World,
        index: usize,
        rule: &Rule,
        most: u32,
        count: impl Fn(&[u32], NodeId) -> Option<u32>,
    ) {
        for claims in world.claims.chunk_by(|a, b| a.0 == b.0) {
            let counted = |class: &Class| class.filtered_in.iter().any(|member| member.tally == rule.tally);
            let (node, more) =
                (claims[0].0, claims.iter().filter(|claim| counted(&world.classes[claim.1.class])).count());
            if more > 0 && count(&self.counts, node).is_some_and(|count| count + more as u32 > most) {
                self.claimed.insert(self.claimed.partition_point(|other| other.0 <= node), (node, index));
            }
        }
    }

    /// Whether the labels, taints and domains of a group let the pod in.
    #[inline]
    pub(crate) fn admits_group(&self, class: &Class, group: usize) -> bool {
        class.admitted[group] && self.broken.get(group).is_none_or(Option::is_none)
    }

    /// Whether a node must hold some other pod.
    #[inline]
    pub(super) fn needs_company(&self) -> bool {
        self.hosts.iter().any(|(_, _, allowed)| *allowed.start() > 0)
    }

    pub(super) fn claimed_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.claimed.iter().map(|(node, _)| *node)
    }

    #[inline]
    pub(super) fn broken_on_host(&self, ledger: &Ledger, node: NodeId) -> Option<usize> {
        for (rule, tally, allowed) in &self.hosts {
            if !allowed.contains(&ledger.tally(*tally).on(node)) {
                return Some(*rule);
            }
        }
        self.claimed.binary_search_by_key(&node, |it| it.0).ok().map(|at| self.claimed[at].1)
    }

    /// The first of the class's rules that a node breaks.
    #[inline]
    pub(crate) fn broken_rule(&self, ledger: &Ledger, node: NodeId) -> Option<usize> {
        let in_domain = self.broken.get(ledger.room(node).group.index()).copied().flatten();
        [in_domain, self.broken_on_host(ledger, node)].into_iter().flatten().min()
    }

    #[inline]
    pub(crate) fn passes(&self, ledger: &Ledger, class: &Class, requests: Requests, node: NodeId) -> bool {
        let room = ledger.room(node);
        ledger.has_room(node, class, requests)
            && room.standing == Standing::Open
            && self.admits_group(class, room.group.index())
            && self.broken_on_host(ledger, node).is_none()
    }

    /// Whether no node at all can pass, whatever room it has.
    #[inline]
    pub(crate) fn admits_none(&self, class: &Class) -> bool {
        !(0..class.admitted.len()).any(|group| self.admits_group(class, group))
    }
}

#[inline]
pub(super) fn count_by_domain(
    tally: &Tally,
    domains: &Domains,
    counted: impl Fn(usize) -> bool,
    counts: &mut Vec<u32>,
) {
    counts.clear();
    counts.resize(domains.values.len(), 0);
    for (group, (domain, count)) in domains.of_group.iter().zip(&tally.by_group).enumerate() {
        if let Some(domain) = domain
            && counted(group)
        {
            counts[*domain] += count;
        }
    }
}

/// `minMatchNum`. For a label, it leaves each domain's count in `counts`.
pub(super) fn lowest(world: &World, rule: &Rule, spread: &Spread, counts: &mut Vec<u32>) -> Lowest {
    let (ledger, none) = (&world.ledger, Lowest { count: 0, domain: None });
    let tally = ledger.tally(rule.tally);
    let nodes_of = |group: usize| match (spread.counted[group], spread.honor_taints) {
        (false, _) => 0,
        (true, false) => ledger.presence[group].nodes,
        (true, true) => ledger.presence[group].open,
    };
    let Topology::Label(key) = rule.topology else {
        let nodes: u32 = (0..world.groups.len()).map(nodes_of).sum();
        if nodes < spread.min_domains || tally.hosts().len() < nodes as usize {
            return none;
        }
        let counted = tally.hosts().iter().filter(|(node, _)| {
            let room = ledger.room(*node);
            let present =
                room.standing == Standing::Open || (room.standing == Standing::Closed && !spread.honor_taints);
            present && spread.counted[room.group.index()]
        });
        let (hosts, least) = counted.fold((0, u32::MAX), |(hosts, least), (_, count)| (hosts + 1, least.min(*count)));
        return if hosts < nodes.max(1) { none } else { Lowest { count: least, domain: None } };
    };
    let domains = &world.domains[key];
    count_by_domain(tally, domains, |group| spread.counted[group], counts);
    let existing =
        || domains.of_group.iter().enumerate().filter(|(group, _)| nodes_of(*group) > 0).filter_map(|it| *it.1);
    if spread.min_domains > 1
        && (0..counts.len()).filter(|domain| existing().any(|it| it == *domain)).count() < spread.min_domains as usize
    {
        return none;
    }
    existing()
        .min_by_key(|domain| counts[*domain])
        .map_or(none, |domain| Lowest { count: counts[domain], domain: Some(domain) })
}
