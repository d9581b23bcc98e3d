//! How full a node is (`simulator/utilization`).

use replicast_model::Release;

use crate::class::Role;
use crate::world::World;
use crate::{NodeId, Utilization, UtilizedResource};

/// Where a node stands against its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Under,
    /// Over it only because of DaemonSet pods, which may be all that it has.
    DaemonSets {
        empty: bool,
    },
    Over,
}

/// One resource of a node: what other pods and DaemonSet pods request, and what there is.
#[derive(Clone, Copy)]
struct Use {
    resource: UtilizedResource,
    pods: i64,
    daemons: i64,
    allocatable: i64,
}

impl Use {
    #[inline]
    fn ratio(self, ignore_daemons: bool) -> f64 {
        let ignored = if ignore_daemons { self.daemons } else { 0 };
        (self.pods + self.daemons - ignored) as f64 / (self.allocatable - ignored).max(1) as f64
    }
}

/// The resources of which the fuller decides, and the threshold. A node with GPUs is judged by those alone.
#[inline]
fn uses(world: &World, node: NodeId) -> ([Use; 2], f64) {
    let (room, flags) = (world.ledger.room(node), &world.spec.autoscaler);
    let (pods, daemons) = (room.load(Role::Ordinary), room.load(Role::Daemon));
    let (machine, options) =
        (&world.groups[room.group.index()].machine, &world.spec.node_groups[room.group.index()].options);
    let of = |resource, pods, daemons, allocatable| Use { resource, pods, daemons, allocatable };
    if machine.gpus > 0 {
        let threshold =
            options.scale_down_gpu_utilization_threshold.unwrap_or(flags.scale_down_gpu_utilization_threshold);
        return ([of(UtilizedResource::Gpu, pods.gpus, daemons.gpus, machine.gpus); 2], threshold);
    }
    let cpu = of(UtilizedResource::Cpu, pods.requests.cpu, daemons.requests.cpu, machine.allocatable.cpu);
    let memory =
        of(UtilizedResource::Memory, pods.requests.memory, daemons.requests.memory, machine.allocatable.memory);
    ([cpu, memory], options.scale_down_utilization_threshold.unwrap_or(flags.scale_down_utilization_threshold))
}

#[inline]
pub(super) fn level(world: &World, node: NodeId) -> Level {
    let (uses, threshold) = uses(world, node);
    // The latest patches of 1.32 and later let a node go that is exactly at the threshold.
    let under = |ignore_daemons: bool| {
        let ratios = uses.iter().map(|it| it.ratio(ignore_daemons));
        ratios.into_iter().all(|ratio| ratio < threshold || (ratio == threshold && world.release >= Release(32)))
    };
    let room = world.ledger.room(node);
    if under(world.spec.autoscaler.ignore_daemonsets_utilization) {
        Level::Under
    } else if room.load(Role::Daemon).pods > 0 && under(true) {
        Level::DaemonSets { empty: room.load(Role::Ordinary).pods == 0 }
    } else {
        Level::Over
    }
}

pub(super) fn utilization(world: &World, node: NodeId) -> Utilization {
    let (([first, second], threshold), ignore) =
        (uses(world, node), world.spec.autoscaler.ignore_daemonsets_utilization);
    let fuller = if second.ratio(ignore) > first.ratio(ignore) { second } else { first };
    Utilization {
        resource: fuller.resource,
        ratio: fuller.ratio(ignore) as f32,
        daemon_sets: Use { pods: 0, ..fuller }.ratio(ignore) as f32,
        threshold: threshold as f32,
    }
}
