//! Preemption (`defaultpreemption`).

use std::cmp::Reverse;

use replicast_model::{Duration, Stream};

use super::Filter;
use crate::class::{Class, Role};
use crate::ledger::Standing;
use crate::requests::Requests;
use crate::world::{Guest, World};
use crate::{ClusterEvent, EvictionCause, NodeId, PodId};

/// The pods that would have to leave one node.
pub(super) struct Victims {
    pub node: NodeId,
    /// The most important first.
    pods: Vec<PodId>,
    broken_budgets: usize,
}

#[inline]
pub(super) fn may_preempt(world: &World, class: &Class) -> bool {
    class.priority > world.lowest_priority && !class.template.never_preempts
}

fn priority(world: &World, pod: PodId) -> i32 {
    world.classes[world.pods[pod].class].priority
}

fn pods_below(world: &World, node: NodeId, limit: i32) -> impl Iterator<Item = PodId> {
    let node = &world.nodes[node];
    let pods = if node.lowest_priority < limit { node.pods.as_slice() } else { &[] };
    pods.iter().copied().filter(move |pod| priority(world, *pod) < limit)
}

/// The most room that a pod of a class could get on a node.
#[inline]
pub(super) fn reach(world: &World, class: &Class, node: NodeId) -> Requests {
    let limit = if may_preempt(world, class) { class.priority } else { i32::MIN };
    pods_below(world, node, limit).fold(world.ledger.room(node).free, |room, pod| room + world.pods[pod].requests)
}

/// Whether pods that a preemptor may have evicted are still on their way out (`PodEligibleToPreemptOthers`).
pub(super) fn victims_remain(world: &World, class: &Class, node: NodeId) -> bool {
    pods_below(world, node, class.priority).any(|pod| world.pods[pod].terminating)
}

/// The node on which a pod does the least harm (`DryRunPreemption`, `pickOneNodeForPreemption`).
pub(super) fn choose_victims(world: &mut World, filter: &mut Filter, pod: Guest, luck: Stream) -> Option<Victims> {
    let (end, wanted) = (world.nodes.end() as u64, (world.nodes.count() as usize / 10).max(100));
    let offset = luck.below(u64::MAX, end);
    let (mut found, mut harmless) = (Vec::new(), false);
    for node in (offset..end).chain(0..offset).map(|index| NodeId(index as u32)) {
        if let Some(victims) = victims_on(world, filter, pod, node) {
            harmless |= victims.broken_budgets == 0;
            found.push(victims);
            if harmless && found.len() >= wanted {
                break;
            }
        }
    }
    found.into_iter().min_by_key(|victims| {
        let top = victims.pods.first().map(|pod| (priority(world, *pod), Reverse(world.pods[*pod].created)));
        let weight: i64 = victims.pods.iter().map(|pod| i64::from(priority(world, *pod)) + (1 << 31)).sum();
        (victims.broken_budgets, top.map(|top| top.0), weight, victims.pods.len(), top)
    })
}

/// `SelectVictimsOnNode`.
pub(super) fn victims_on(world: &mut World, filter: &mut Filter, pod: Guest, node: NodeId) -> Option<Victims> {
    let (class, room) = (&world.classes[pod.class], world.ledger.room(node));
    let limit = class.priority;
    if world.nodes[node].lowest_priority >= limit
        || room.standing != Standing::Open
        || !class.admitted[room.group.index()]
    {
        return None;
    }
    let lowest = world.nodes[node].pods.iter().map(|pod| priority(world, *pod)).min();
    world.nodes[node].lowest_priority = lowest.unwrap_or(i32::MAX);
    if !pod.requests.fit(reach(world, class, node)) {
        return None;
    }
    let mut lower: Vec<_> = pods_below(world, node, limit).collect();
    let importance = |world: &World, pod: PodId| (Reverse(priority(world, pod)), world.pods[pod].serial);
    lower.sort_unstable_by_key(|pod| importance(world, *pod));
    let mut fits = |world: &World| {
        let class = &world.classes[pod.class];
        filter.prepare(world, class);
        filter.passes(&world.ledger, class, pod.requests, node)
    };
    let mark = world.mark();
    for other in &lower {
        world.try_lift(node, world.guest(*other));
    }
    let mut victims = Victims { node, pods: Vec::new(), broken_budgets: 0 };
    if fits(world) {
        for (breaks_budget, other) in protected_first(world, &lower) {
            let without = world.mark();
            world.try_put(node, world.guest(other));
            if !fits(world) {
                world.undo(without);
                victims.pods.push(other);
                victims.broken_budgets += usize::from(breaks_budget);
            }
        }
    }
    world.undo(mark);
    victims.pods.sort_unstable_by_key(|pod| importance(world, *pod));
    (!victims.pods.is_empty()).then_some(victims)
}

/// Each pod with whether its loss would break a budget, and those first (`filterPodsWithPDBViolation`).
fn protected_first(world: &World, pods: &[PodId]) -> Vec<(bool, PodId)> {
    let mut spent = Vec::new();
    let mut breaks = |pod: PodId| {
        let budgets = &world.classes[world.pods[pod].class].budgets;
        spent.extend(budgets.iter().copied());
        budgets
            .iter()
            .any(|it| spent.iter().filter(|other| *other == it).count() > world.disruptions_allowed(*it) as usize)
    };
    let mut marked: Vec<_> = pods.iter().map(|pod| (breaks(*pod), *pod)).collect();
    marked.sort_by_key(|(breaks, _)| !breaks);
    marked
}

pub(super) fn evict(world: &mut World, victims: &Victims, by: Guest) {
    let (class, node) = (&world.classes[by.class], world.nodes[victims.node].name);
    let by = (class.role != Role::Daemon).then_some(class.workload);
    for &pod in &victims.pods {
        if !world.pods[pod].terminating {
            world.evict(pod, EvictionCause::Preempted, Duration::MAX);
            let victim = world.classes[world.pods[pod].class].workload;
            world.report(ClusterEvent::Preempted { victim, by, node });
        }
    }
}
