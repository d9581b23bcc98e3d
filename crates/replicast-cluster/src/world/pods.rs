//! Pods, from pending to gone.

use std::ops::{Index, IndexMut};

use replicast_model::{Duration, RecordedPod, Time, WorkloadId};

use super::World;
use crate::class::Role;
use crate::ledger::put;
use crate::requests::Requests;
use crate::{ClassId, EvictionCause, NodeId, Notice, PodId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Pending,
    /// Pending, with a claim on the room of the pods that it has preempted.
    Nominated(NodeId),
    Bound(NodeId),
    /// Its node is gone, or the cluster has no nodes to speak of.
    Nowhere,
}

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub class: ClassId,
    pub place: Place,
    /// Its index among its node's pods.
    seat: u32,
    pub priority: i32,
    pub requests: Requests,
    /// Its number among all the pods of the run.
    pub serial: u64,
    pub created: Time,
    pub ready: bool,
    pub terminating: bool,
    /// The notices about it that have not been taken.
    pub(super) untaken: u8,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pods {
    all: Vec<Pod>,
    spare: Vec<PodId>,
    added: u64,
}

impl Index<PodId> for Pods {
    type Output = Pod;
    #[inline]
    fn index(&self, id: PodId) -> &Pod {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<PodId> for Pods {
    #[inline]
    fn index_mut(&mut self, id: PodId) -> &mut Pod {
        &mut self.all[id.0 as usize]
    }
}

impl World {
    #[inline]
    pub(crate) fn add_pod(&mut self, class_id: ClassId, recorded: Option<&RecordedPod>) -> PodId {
        let (class, serial) = (&mut self.classes[class_id], self.pods.added);
        let id = self.pods.spare.pop().unwrap_or(PodId(self.pods.all.len() as u32));
        let pod = Pod {
            class: class_id,
            place: if self.groups.is_empty() { Place::Nowhere } else { Place::Pending },
            seat: 0,
            priority: class.priority,
            requests: recorded.filter(|_| class.varies()).map_or(class.requests, Requests::recorded),
            serial,
            created: self.now,
            ready: false,
            terminating: false,
            untaken: 0,
        };
        put(&mut self.pods.all, id.0 as usize, pod);
        self.pods.added += 1;
        class.pods += 1;
        self.changes.budgets |= !class.budgets.is_empty();
        if self.groups.is_empty() {
            self.tell(id, Notice::Bound(id, None));
            return id;
        }
        if class.queue.len() == 0 {
            class.waiting_at = self.waiting.len();
            self.waiting.push(class_id);
        }
        class.queue.push(serial, id);
        self.changes.reschedule = true;
        id
    }

    /// Takes a pending pod out of its queue.
    #[inline]
    fn dequeue(&mut self, id: PodId) {
        self.drop_nomination(id);
        let pod = &self.pods[id];
        let class = &mut self.classes[pod.class];
        // The autoscaler sees a pod only once it has been found unschedulable.
        self.changes.rescan |= class.queue.untried > 0;
        class.queue.remove(pod.serial);
        if class.queue.len() == 0 {
            let at = class.waiting_at;
            self.waiting.swap_remove(at);
            if let Some(moved) = self.waiting.get(at) {
                self.classes[*moved].waiting_at = at;
            }
        }
    }

    pub(crate) fn nominate(&mut self, id: PodId, node: NodeId) {
        self.drop_nomination(id);
        self.pods[id].place = Place::Nominated(node);
        self.nominated.push(id);
        self.changes.rescan = true;
    }

    fn end_nomination(&mut self, id: PodId) {
        self.pods[id].place = Place::Pending;
        self.nominated.retain(|other| *other != id);
    }

    /// Gives up a pod's claim, if it has one.
    #[inline]
    pub(crate) fn drop_nomination(&mut self, id: PodId) {
        if let Place::Nominated(node) = self.pods[id].place {
            self.end_nomination(id);
            // It has not been tried on the nodes that were freed while it held its claim.
            self.classes[self.pods[id].class].tried_at = 0;
            self.note_freed(node);
            self.changes.rescan = true;
        }
    }

    #[inline]
    pub(crate) fn bind(&mut self, id: PodId, node_id: NodeId) {
        if self.pods[id].place == Place::Nominated(node_id) {
            self.end_nomination(id);
        }
        self.dequeue(id);
        let (pod, node) = (&mut self.pods[id], &mut self.nodes[node_id]);
        let class = &mut self.classes[pod.class];
        (pod.place, pod.seat) = (Place::Bound(node_id), node.pods.len() as u32);
        node.pods.push(id);
        node.lowest_priority = node.lowest_priority.min(class.priority);
        self.expendable_pods += u32::from(class.role == Role::Expendable);
        let (class, requests) = (pod.class, pod.requests);
        self.account(node_id, class, requests, true, 1);
        self.tell(id, Notice::Bound(id, Some(node_id)));
    }

    /// Adds (1) or removes (-1) a pod in all of a node's accounts.
    #[inline]
    pub(super) fn account(&mut self, node: NodeId, class_id: ClassId, requests: Requests, live: bool, sign: i32) {
        let class = &mut self.classes[class_id];
        class.bound = class.bound.wrapping_add_signed(sign);
        self.ledger.charge(node, class, requests, live, sign);
        self.ledger.count(node, &class.scored_in, |member| live || !member.live_only, sign);
        self.changes.clock += 1;
        self.nodes[node].changed = self.changes.clock;
        self.note_counted(class_id);
        self.changes.touched.push(node);
    }

    #[inline]
    pub(super) fn unbind(&mut self, id: PodId, node_id: NodeId) {
        let (pod, node) = (&mut self.pods[id], &mut self.nodes[node_id]);
        let (class, requests, live, seat) = (pod.class, pod.requests, !pod.terminating, pod.seat);
        pod.place = Place::Nowhere;
        node.pods.swap_remove(seat as usize);
        if let Some(moved) = node.pods.get(seat as usize) {
            self.pods[*moved].seat = seat;
        }
        self.expendable_pods -= u32::from(self.classes[class].role == Role::Expendable);
        self.account(node_id, class, requests, live, -1);
        self.note_freed(node_id);
    }

    #[inline]
    pub(crate) fn set_replicas(&mut self, workload: WorkloadId, replicas: u32) {
        self.replicas[workload.index()] = replicas;
        self.changes.budgets |= !self.budgets.is_empty() || self.spec.autoscaler.min_replica_count > 0;
    }

    #[inline]
    pub(crate) fn set_ready(&mut self, id: PodId, ready: bool) {
        let pod = &mut self.pods[id];
        let (class, ready) = (&mut self.classes[pod.class], ready && !pod.terminating);
        class.healthy = class.healthy + u32::from(ready) - u32::from(pod.ready);
        pod.ready = ready;
        self.changes.budgets |= !class.budgets.is_empty();
    }

    #[inline]
    pub(crate) fn terminate_pod(&mut self, id: PodId) {
        self.set_ready(id, false);
        let pod = &mut self.pods[id];
        if let (Place::Bound(node), false) = (pod.place, pod.terminating) {
            pod.terminating = true;
            let (class_id, class) = (pod.class, &self.classes[pod.class]);
            self.ledger.count(node, &class.filtered_in, |member| member.live_only, -1);
            self.ledger.count(node, &class.scored_in, |member| member.live_only, -1);
            // Unless a filter counts it, a terminating pod is to the autoscaler what it was before.
            if !class.filtered_in.is_empty() || self.nodes[node].deleting {
                self.changes.touched.push(node);
            }
            self.note_counted(class_id);
        }
    }

    /// Deletes a bound pod that is not yet terminating.
    pub(crate) fn evict(&mut self, id: PodId, cause: EvictionCause, longest_grace: Duration) {
        let grace = self.classes[self.pods[id].class].template.termination_grace.min(longest_grace);
        self.terminate_pod(id);
        self.tell(id, Notice::Evicted(id, cause, grace));
    }

    #[inline]
    pub(crate) fn remove_pod(&mut self, id: PodId) {
        self.set_ready(id, false);
        match self.pods[id].place {
            Place::Pending | Place::Nominated(_) => self.dequeue(id),
            Place::Bound(node) => self.unbind(id, node),
            Place::Nowhere => {}
        }
        let pod = &self.pods[id];
        if pod.untaken > 0 {
            self.forget_notices(id);
        }
        self.classes[self.pods[id].class].pods -= 1;
        self.pods.spare.push(id);
    }

    #[cold]
    fn forget_notices(&mut self, id: PodId) {
        for _ in 0..self.pods[id].untaken {
            if let Some(at) = self.notices.iter().rposition(|notice| notice.pod() == Some(id)) {
                self.notices.remove(at);
            }
        }
    }
}
