//! Finds the feasible nodes, and keeps those that could win.
//!
//! Nodes of one kind that hold no pod that a rule or score counts differ only in their score by resources, so the best
//! of them stands for all. That leaves a handful of contenders for the other scores, however large the cluster.

use replicast_model::{Pace, Release, ScoringStrategy};

use super::filter::Filter;
use crate::NodeId;
use crate::class::{Class, Topology};
use crate::ledger::{NodeBits, Remembered, Room, Scores, Summary};
use crate::requests::Requests;
use crate::world::World;

/// A node that could win.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contender {
    pub node: NodeId,
    pub group: u32,
    pub soft_tainted: bool,
    pub total: i32,
    /// The raw score of the plugin at work.
    pub raw: f64,
}

impl Contender {
    #[inline]
    fn new(node: NodeId, kind: u32, score: u8) -> Self {
        Self { node, group: kind / 2, soft_tainted: kind % 2 == 1, total: score.into(), raw: 0.0 }
    }
}

/// The nodes of one group, with or without the autoscaler's soft taint.
#[derive(Clone, Copy, Debug, Default)]
struct Kind {
    admitted: bool,
    feasible: u32,
    /// The greatest [`rank`] among those that hold no counted pod; 0 if there is none.
    best: u64,
    /// A node with less free than this cannot score as well as that one, and need not be scored.
    to_draw_level: Requests,
}

impl Kind {
    /// Takes in some nodes that a summary covers, and says how many are feasible; `None` if it does not tell the best.
    #[inline]
    fn take_all(&mut self, nodes: NodeBits, summary: &Summary, luck: u64) -> Option<u32> {
        let feasible = if self.admitted { nodes.bits & summary.fitting } else { 0 };
        if feasible != 0 && summary.best.score >= (self.best >> 56) as u8 {
            let leading = NodeBits { bits: feasible & summary.leading, ..nodes };
            self.best = self.best.max(leading.map(|node| rank(summary.best.score, node, luck)).max()?);
        }
        self.feasible += feasible.count_ones();
        Some(feasible.count_ones())
    }
}

/// Orders nodes by their score, and then by luck. The node itself is in the low half.
#[inline(always)]
pub(super) fn rank(score: u8, node: NodeId, luck: u64) -> u64 {
    let mixed = (luck ^ u64::from(node.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let draw = (mixed ^ (mixed >> 32)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40;
    u64::from(score) << 56 | draw << 32 | u64::from(node.0)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// Where the next search starts (`nextStartNodeIndex`).
    next_start: usize,
    /// Whether to do without the summaries of blocks.
    one_by_one: bool,
    kinds: Vec<Kind>,
    /// A bit for each node that holds a counted pod.
    hosts: Vec<u64>,
    pub contenders: Vec<Contender>,
}

/// `numFeasibleNodesToFind`.
fn nodes_to_find(nodes: u32) -> u32 {
    (nodes * 50_u32.saturating_sub(nodes / 125).max(5) / 100).max(100)
}

impl Search {
    pub(super) fn new(pace: Pace) -> Self {
        Self { one_by_one: pace.every_tick, ..Self::default() }
    }

    /// The number of feasible nodes that the last search found in a group.
    #[inline]
    pub(super) fn feasible_in(&self, group: usize) -> u32 {
        self.kinds[2 * group].feasible + self.kinds[2 * group + 1].feasible
    }

    pub(super) fn run(
        &mut self,
        world: &World,
        filter: &Filter,
        class: &Class,
        requests: Requests,
        luck: u64,
        scores: &mut Scores,
    ) {
        self.contenders.clear();
        self.kinds.clear();
        for group in 0..world.groups.len() {
            self.kinds.extend([Kind { admitted: filter.admits_group(class, group), ..Kind::default() }; 2]);
        }
        let ledger = &world.ledger;
        let mut walk = ledger.index.walk(0..world.nodes.end(), self.next_start, requests);
        if walk.clone().next().is_none() || !self.kinds.iter().any(|kind| kind.admitted) {
            return;
        }
        self.mark_hosts(world, filter, class);
        let (kinds, hosts) = (self.kinds.as_mut_slice(), self.hosts.as_slice());
        let (needs_company, has_extras) = (filter.needs_company(), !class.extras.is_empty());
        // No node remembers a score for pods that vary.
        let shape = if class.varies() { u32::MAX } else { class.shape };
        let by_resources = ResourceScore::new(world, class, requests);
        let mut wanted = nodes_to_find(world.nodes.count());
        let summarizes = world.nodes.end() > 128 && !(class.varies() || needs_company || has_extras || self.one_by_one);
        'search: while let Some(block) = walk.next_block() {
            let (summary, mut one_by_one) = (scores.blocks[block.base as usize / 64], block);
            // The order within a block matters only where the search ends.
            if summarizes && summary.best.shape == shape && block.bits.count_ones() < wanted {
                let plain = NodeBits { bits: block.bits & summary.covered & !hosts[block.base as usize / 64], ..block };
                if let Some(feasible) = kinds[summary.best.kind as usize].take_all(plain, &summary, luck) {
                    wanted -= feasible;
                    one_by_one.bits &= !plain.bits;
                }
            }
            for node in one_by_one {
                let is_host = hosts[node.index() / 64] >> (node.0 % 64) & 1 != 0;
                let mut known = scores.nodes[node.index()];
                if known.shape != shape {
                    let room = ledger.room(node);
                    let (worth_remembering, fits) = (known.shape == 0 && !class.varies(), requests.fit(room.free));
                    let kind = 2 * room.group.0 + u32::from(room.soft_tainted);
                    known = Remembered { shape: class.shape, kind, score: fits.into() };
                    let kind = &mut kinds[kind as usize];
                    if kind.admitted && (kind.to_draw_level.fit(room.free) || is_host || worth_remembering) {
                        let whole = world.groups[room.group.index()].machine.allocatable;
                        known.score *= 1 + by_resources.of(room, whole);
                        scores.nodes[node.index()] = known;
                        if known.score > (kind.best >> 56) as u8 && !is_host && !has_extras {
                            kind.to_draw_level = by_resources.least_free(known.score - 1, whole);
                        }
                    }
                }
                let kind = &mut kinds[known.kind as usize];
                let mut feasible = kind.admitted & (known.score > 0) && (!has_extras || ledger.has_extras(node, class));
                if !is_host {
                    feasible &= !needs_company;
                    if feasible & (known.score >= (kind.best >> 56) as u8) {
                        kind.best = kind.best.max(rank(known.score, node, luck));
                    }
                } else if feasible && filter.broken_on_host(ledger, node).is_none() {
                    self.contenders.push(Contender::new(node, known.kind, known.score));
                } else {
                    continue;
                }
                kind.feasible += u32::from(feasible);
                wanted -= u32::from(feasible);
                if wanted == 0 {
                    self.next_start = node.index() + 1;
                    break 'search;
                }
            }
            if summarizes && summary.best.shape == 0 && self.next_start / 64 != block.base as usize / 64 {
                scores.summarize(block, shape);
            }
        }
        for (kind, Kind { best, .. }) in (0..).zip(&self.kinds) {
            if *best > 0 {
                self.contenders.push(Contender::new(NodeId(*best as u32), kind, (*best >> 56) as u8));
            }
        }
    }

    fn mark_hosts(&mut self, world: &World, filter: &Filter, class: &Class) {
        self.hosts.clear();
        self.hosts.resize(world.nodes.end().div_ceil(64), 0);
        let mut mark = |node: NodeId| self.hosts[node.index() / 64] |= 1 << (node.0 % 64);
        filter.claimed_nodes().for_each(&mut mark);
        let mut mark_tally = |tally, topology| {
            if topology == Topology::Host {
                world.ledger.tally(tally).hosts().iter().for_each(|(node, _)| mark(*node));
            }
        };
        class.rules.iter().for_each(|it| mark_tally(it.tally, it.topology));
        class.soft_spreads.iter().for_each(|it| mark_tally(it.tally, it.topology));
        class.preferences.iter().for_each(|it| mark_tally(it.tally, it.topology));
    }
}

/// `NodeResourcesFit` plus `NodeResourcesBalancedAllocation`, each of weight 1, for one pod.
struct ResourceScore {
    requests: Requests,
    padding: Requests,
    most_allocated: bool,
    balance: Balance,
}

/// What `NodeResourcesBalancedAllocation` scores.
#[derive(Clone, Copy)]
enum Balance {
    Nothing,
    Result,
    Change,
}

impl ResourceScore {
    fn new(world: &World, class: &Class, requests: Requests) -> Self {
        let balance = match world.release {
            Release(33..) if requests == Requests::default() => Balance::Nothing,
            Release(36..) => Balance::Change,
            _ => Balance::Result,
        };
        Self {
            requests,
            padding: class.padding,
            most_allocated: world.spec.scoring == ScoringStrategy::MostAllocated,
            balance,
        }
    }

    /// What a node must have free to reach a score. By default the two plugins add up to at most 200, less the
    /// percentage in use of the fuller resource.
    fn least_free(&self, score: u8, whole: Requests) -> Requests {
        let bounded =
            matches!(self.balance, Balance::Result) && !self.most_allocated && whole.cpu.min(whole.memory) > 0;
        let share = |whole: i64| whole / 100 * i64::from(score.saturating_sub(100)) * i64::from(bounded);
        self.requests + Requests { cpu: share(whole.cpu), memory: share(whole.memory) }
    }

    #[inline(always)]
    fn of(&self, room: &Room, whole: Requests) -> u8 {
        let before = whole - room.free;
        let after = before + self.requests;
        let padded = (after + room.padding + self.padding).least(whole);
        let scored = if self.most_allocated { padded } else { whole - padded };
        // For any real machine this is exactly upstream's integer division, and it is faster.
        let percent = |part: i64, whole: i64| ((part * 100) as f64 / whole as f64) as i32;
        let (fit, lacks_one) = (
            percent(scored.cpu, whole.cpu) + percent(scored.memory, whole.memory),
            whole.cpu == 0 || whole.memory == 0,
        );
        let balance = |used: Requests| {
            let gap = used.cpu as f64 / whole.cpu as f64 - used.memory as f64 / whole.memory as f64;
            if lacks_one { 100 } else { ((1.0 - gap.abs() / 2.0) * 100.0) as i32 }
        };
        let balanced = match self.balance {
            Balance::Nothing => 0,
            Balance::Result => balance(after),
            Balance::Change => 50 + (50 + balance(after) - balance(before)) / 2,
        };
        ((fit >> u32::from(!lacks_one)) + balanced).clamp(0, 200) as u8
    }
}
