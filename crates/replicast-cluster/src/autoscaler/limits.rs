//! The limits on the whole cluster's nodes, cores, memory and GPUs (`core/scaleup/resource`).

use std::ops::RangeInclusive;

use replicast_model::GroupId;

use super::registry::upcoming;
use crate::Limit;
use crate::world::World;

/// One limit: its range in the units of `of_node`, which says how much a node of a group has.
struct Total<'a> {
    limit: Limit,
    range: RangeInclusive<i64>,
    gpu_type: Option<&'a str>,
}

impl Total<'_> {
    fn of_node(&self, world: &World, group: GroupId) -> i64 {
        let template = world.groups[group.index()].template();
        match (self.limit, self.gpu_type) {
            (Limit::Cores, _) => (template.capacity.cpu + 999) / 1000,
            (_, None) => template.capacity.memory,
            (_, Some(kind)) => {
                template.gpus * i64::from(world.spec.node_groups[group.index()].labels.values().any(|it| it == kind))
            }
        }
    }

    fn sum(&self, world: &World, nodes: impl Fn(GroupId) -> u32) -> i64 {
        world
            .group_ids()
            .fold(0, |sum, id| self.of_node(world, id).saturating_mul(nodes(id).into()).saturating_add(sum))
    }
}

fn totals(world: &World) -> impl Iterator<Item = Total<'_>> {
    let (flags, bytes) = (&world.spec.autoscaler, |gib: &i64| gib.saturating_mul(1 << 30));
    let memory = bytes(flags.memory_total.start())..=bytes(flags.memory_total.end());
    let gpus = flags.gpu_total.iter().map(|(kind, range)| (Limit::Gpus, range.clone(), Some(kind.as_str())));
    let all = [(Limit::Cores, flags.cores_total.clone(), None), (Limit::Memory, memory, None)].into_iter().chain(gpus);
    all.map(|(limit, range, gpu_type)| Total { limit, range, gpu_type })
}

/// So many more nodes, and the limit that says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Allowance {
    pub nodes: u32,
    pub limit: Limit,
}

impl Allowance {
    pub(super) fn min(self, other: Self) -> Self {
        if other.nodes < self.nodes { other } else { self }
    }
}

/// What `max-nodes-total` leaves.
pub(super) fn nodes_left(world: &World) -> Allowance {
    let nodes = match world.spec.autoscaler.max_nodes_total {
        0 => u32::MAX,
        most => most.saturating_sub(world.nodes.count() + world.group_ids().map(|id| upcoming(world, id)).sum::<u32>()),
    };
    Allowance { nodes, limit: Limit::NodesTotal }
}

/// What all the limits on the cluster leave for a group.
pub(super) fn cluster_allowance(world: &World, group: GroupId) -> Allowance {
    totals(world).fold(nodes_left(world), |least, total| {
        let used = total.sum(world, |id| world.groups[id.index()].counts.target);
        let nodes = total.range.end().saturating_sub(used).max(0).checked_div(total.of_node(world, group));
        least.min(Allowance { nodes: nodes.and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX), limit: total.limit })
    })
}

/// The total that would fall below its least without a node of `group`, when `leaving` are gone too.
pub(super) fn floor_reached(world: &World, group: GroupId, leaving: &[u32]) -> Option<Limit> {
    let staying = |id: GroupId| {
        let group = &world.groups[id.index()];
        group.counts.nodes - group.deleting - leaving[id.index()]
    };
    let reached = |total: &Total| {
        let own = total.of_node(world, group);
        own > 0 && total.sum(world, staying) - own < *total.range.start()
    };
    totals(world).filter(|total| *total.range.start() > 0).find(reached).map(|total| total.limit)
}
