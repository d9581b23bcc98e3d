//! Explains the state of the cluster, on a copy of it.

use std::collections::BTreeMap;

use replicast_model::Time;

use super::Autoscaler;
use super::pending::comes_of_age;
use super::utilization::utilization;
use crate::class::Role;
use crate::world::{Fate, Place, World};
use crate::{ClusterStatus, GroupStatus, NodeStatus, Outlook, PendingStatus, PodId};

impl Autoscaler {
    pub(crate) fn into_status(mut self, mut world: World) -> ClusterStatus {
        let groups = world.group_ids().zip(&world.groups).map(|(id, group)| GroupStatus {
            group: id,
            min: group.min,
            max: group.max,
            counts: group.counts,
            upcoming: (group.machines.iter())
                .map(|machine| (machine.asked, if let Fate::Ready(due) = machine.fate { due } else { Time::NEVER }))
                .collect(),
            refusal: self.refusal(&world, id),
        });
        ClusterStatus {
            groups: groups.collect(),
            nodes: self.node_statuses(&world),
            cooldown_until: self.registry.pause(&world, None).map(|(_, until)| until),
            pending: self.pending_statuses(&mut world),
        }
    }

    fn node_statuses(&self, world: &World) -> Vec<NodeStatus> {
        let statuses = world.nodes.each().map(|(id, node)| {
            let mut pods = BTreeMap::new();
            for pod in &node.pods {
                *pods.entry(world.classes[world.pods[*pod].class].workload).or_default() += 1;
            }
            let memory = &self.watch[id];
            NodeStatus {
                name: node.name,
                pods: pods.into_iter().collect(),
                utilization: utilization(world, id),
                stay: if node.doomed { crate::Stay::Leaving } else { memory.stay },
                unneeded_since: memory.unneeded.map(|unneeded| unneeded.since),
                recheck_at: memory.unremovable.map(|(_, at)| at).filter(|at| *at > world.now),
            }
        });
        let mut statuses: Vec<_> = statuses.collect();
        statuses.sort_by_key(|status| status.name);
        statuses
    }

    fn pending_statuses(&mut self, world: &mut World) -> Vec<PendingStatus> {
        let mut classes = world.waiting.clone();
        classes.sort_by_key(|id| (world.classes[*id].workload, *id));
        let mut statuses = Vec::new();
        for id in classes {
            let class = &world.classes[id];
            let Some((_, pod)) = class.queue.from(0).next() else { continue };
            let (workload, pods, guest) = (class.workload, class.queue.len(), world.guest(pod));
            self.snapshot.filter.prepare(world, class);
            let misfits = self.snapshot.filter.misfits(world, class, guest.requests, 0..world.nodes.end());
            let mark = world.mark();
            let outlook = self.outlook(world, pod);
            world.undo(mark);
            statuses.push(PendingStatus { workload, pods, since: world.pods[pod].created, misfits, outlook });
        }
        statuses
    }

    fn outlook(&mut self, world: &mut World, pod: PodId) -> Outlook {
        let guest = world.guest(pod);
        if let Place::Nominated(node) = world.pods[pod].place {
            return Outlook::Nominated(world.nodes[node].name);
        }
        if world.classes[guest.class].role == Role::Expendable {
            return Outlook::Expendable;
        }
        self.snapshot.begin();
        self.snapshot.build(world);
        if let Some(node) = self.snapshot.place(world, guest, world.nodes.end()..world.ledger.rooms.len()) {
            return Outlook::Upcoming(world.ledger.room(node).group);
        }
        let mut refusals = Vec::new();
        for group in world.group_ids() {
            match self.refusal_for(world, group, guest) {
                Some(refusal) => refusals.push((group, refusal)),
                None if comes_of_age(world, pod) > world.now => return Outlook::TooYoung(comes_of_age(world, pod)),
                None => return Outlook::CanGrow(group),
            }
        }
        Outlook::Stuck(refusals)
    }
}
