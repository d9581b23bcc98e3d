//! Preemption (`defaultpreemption`).

use std::cmp::Reverse;

use replicast_model::{Duration, Time};
use smallvec::SmallVec;

use super::Filter;
use crate::class::{Class, Role};
use crate::ledger::Standing;
use crate::requests::Requests;
use crate::world::{Guest, World};
use crate::{ClusterEvent, EvictionCause, NodeId, PodId};

/// Pods that would have to leave a node, each with whether its loss breaks a budget.
type Victims = SmallVec<[(bool, PodId); 32]>;

/// What preempting on a node costs. The least wins (`pickOneNodeForPreemption`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Harm {
    broken_budgets: u32,
    top_priority: i32,
    weight: i64,
    pods: u32,
    oldest_of_top: Reverse<Time>,
}

impl Harm {
    fn of(world: &World, victims: &Victims) -> Option<Self> {
        let pods = || victims.iter().map(|(_, pod)| &world.pods[*pod]);
        let (top_priority, oldest_of_top) = pods().map(|pod| (pod.priority, Reverse(pod.created))).max()?;
        Some(Self {
            broken_budgets: victims.iter().filter(|(breaks, _)| *breaks).count() as u32,
            top_priority,
            weight: pods().map(|pod| i64::from(pod.priority) + (1 << 31)).sum(),
            pods: victims.len() as u32,
            oldest_of_top,
        })
    }
}

/// All that a node's harm hangs on, where no rule, other resource or budget plays a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Question {
    requests: Requests,
    priority: i32,
    node_changed: u64,
    free: Requests,
    slots: i32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Preemptor {
    /// For each node, the last answer.
    known: Vec<Option<(Question, Option<Harm>)>>,
}

#[inline]
pub(super) fn may_preempt(world: &World, class: &Class) -> bool {
    class.priority > world.lowest_priority && !class.template.never_preempts
}

#[inline]
fn pods_below(world: &World, node: NodeId, limit: i32) -> impl Iterator<Item = PodId> {
    let node = &world.nodes[node];
    let pods = if node.lowest_priority < limit { node.pods.as_slice() } else { &[] };
    pods.iter().copied().filter(move |pod| world.pods[*pod].priority < limit)
}

/// The most room that a pod of a class could get on a node.
#[inline]
pub(super) fn reach(world: &World, class: &Class, node: NodeId) -> Requests {
    let free = world.ledger.room(node).free;
    if !may_preempt(world, class) {
        return free;
    }
    pods_below(world, node, class.priority).fold(free, |room, pod| room + world.pods[pod].requests)
}

/// Whether pods that a preemptor may have evicted are still on their way out (`PodEligibleToPreemptOthers`).
pub(super) fn victims_remain(world: &World, class: &Class, node: NodeId) -> bool {
    pods_below(world, node, class.priority).any(|pod| world.pods[pod].terminating)
}

#[inline]
fn is_candidate(world: &World, class: &Class, node: NodeId) -> bool {
    world.nodes[node].lowest_priority < class.priority && {
        let room = world.ledger.room(node);
        room.standing == Standing::Open && class.admitted[room.group.index()]
    }
}

impl Preemptor {
    /// The node on which a pod does the least harm (`DryRunPreemption`).
    pub(super) fn choose(&mut self, world: &mut World, filter: &mut Filter, pod: Guest, luck: u64) -> Option<NodeId> {
        let (end, wanted) = (world.nodes.end() as u64, (world.nodes.count() / 10).max(100));
        self.known.resize(end as usize, None);
        let offset = luck.checked_rem(end)?;
        let (mut found, mut best) = (0, None::<(Harm, NodeId)>);
        for node in (offset..end).chain(0..offset).map(|index| NodeId(index as u32)) {
            if is_candidate(world, &world.classes[pod.class], node)
                && let Some(harm) = self.harm(world, filter, pod, node)
            {
                found += 1;
                let best = best.insert(best.filter(|best| best.0 <= harm).unwrap_or((harm, node)));
                if found >= wanted && best.0.broken_budgets == 0 {
                    break;
                }
            }
        }
        best.map(|(_, node)| node)
    }

    #[inline]
    fn harm(&mut self, world: &mut World, filter: &mut Filter, pod: Guest, node: NodeId) -> Option<Harm> {
        let (class, room) = (&world.classes[pod.class], world.ledger.room(node));
        let (priority, plain, node_changed) = (class.priority, class.is_plain(), world.nodes[node].changed);
        let question = Question { requests: pod.requests, priority, node_changed, free: room.free, slots: room.slots };
        if let Some((known, harm)) = self.known[node.index()]
            && known == question
            && plain
        {
            return harm;
        }
        let lowest = world.nodes[node].pods.iter().map(|pod| world.pods[*pod].priority).min();
        world.nodes[node].lowest_priority = lowest.unwrap_or(i32::MAX);
        let victims = victims_on(world, filter, pod, node);
        let harm = Harm::of(world, &victims);
        if plain && pods_below(world, node, priority).all(|pod| world.classes[world.pods[pod].class].budgets.is_empty())
        {
            self.known[node.index()] = Some((question, harm));
        }
        harm
    }
}

/// Takes every pod of lower priority off a node, and puts back those that leave room (`SelectVictimsOnNode`).
fn victims_on(world: &mut World, filter: &mut Filter, pod: Guest, node: NodeId) -> Victims {
    let class = &world.classes[pod.class];
    let mut free = reach(world, class, node);
    if !pod.requests.fit(free) {
        return Victims::new();
    }
    let mut lower: Victims = pods_below(world, node, class.priority).map(|pod| (false, pod)).collect();
    lower.sort_unstable_by_key(|(_, pod)| (Reverse(world.pods[*pod].priority), world.pods[*pod].serial));
    put_protected_first(world, &mut lower);
    // Sums are enough unless rules or other resources play a part.
    let (plain, mark, mut slots) = (class.is_plain(), world.mark(), world.ledger.room(node).slots + lower.len() as i32);
    let mut passes = |world: &World| {
        let class = &world.classes[pod.class];
        filter.prepare(world, class);
        filter.passes(&world.ledger, class, pod.requests, node)
    };
    if !plain {
        lower.iter().for_each(|(_, other)| world.try_lift(node, world.guest(*other)));
    }
    if slots <= 0 || !(plain || passes(world)) {
        lower.clear();
    }
    lower.retain(|(_, other)| {
        let (other, without) = (world.guest(*other), world.mark());
        let stays = slots > 1
            && pod.requests.fit(free - other.requests)
            && (plain || {
                world.try_put(node, other);
                passes(world)
            });
        if stays {
            (free, slots) = (free - other.requests, slots - 1);
        } else {
            world.undo(without);
        }
        !stays
    });
    world.undo(mark);
    lower
}

/// `filterPodsWithPDBViolation`.
fn put_protected_first(world: &World, pods: &mut Victims) {
    let mut spent = Vec::new();
    for (breaks, pod) in pods.iter_mut() {
        for &budget in &world.classes[world.pods[*pod].class].budgets {
            *breaks |= spent.iter().filter(|it| **it == budget).count() >= world.disruptions_allowed(budget) as usize;
            spent.push(budget);
        }
    }
    if !spent.is_empty() {
        pods.sort_by_key(|(breaks, _)| !breaks);
    }
}

/// Evicts what has to leave a node for a pod. Returns whether that makes room.
pub(super) fn preempt_on(world: &mut World, filter: &mut Filter, pod: Guest, node: NodeId) -> bool {
    let (class, name) = (&world.classes[pod.class], world.nodes[node].name);
    if !is_candidate(world, class, node) {
        return false;
    }
    let by = (class.role != Role::Daemon).then_some(class.workload);
    let victims = victims_on(world, filter, pod, node);
    for &(_, victim) in &victims {
        if !world.pods[victim].terminating {
            world.evict(victim, EvictionCause::Preempted, Duration::MAX);
            let victim = world.classes[world.pods[victim].class].workload;
            world.report(ClusterEvent::Preempted { victim, by, node: name });
        }
    }
    !victims.is_empty()
}
