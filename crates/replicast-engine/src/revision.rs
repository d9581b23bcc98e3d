//! The pods of one template: a Deployment's ReplicaSet, or a StatefulSet's controller revision.

use replicast_cluster::{ClassId, PodId};
use replicast_model::{CPU, MEMORY, PodTemplate};

use crate::ledger::Requests;
use crate::load::{Gauge, Gauges};
use crate::pod::{Pods, Service, Stage};

pub(crate) struct Revision<'a> {
    /// From 1, in order of creation.
    pub(crate) number: u32,
    /// How many `rollout` events came before it: each changes the template.
    pub(crate) restarts: u32,
    pub(crate) template: &'a PodTemplate,
    /// Why admission now refuses its pods, whatever else is running.
    pub(crate) refused: Option<&'a str>,
    pub(crate) class: ClassId,
    /// The ReplicaSet's `spec.replicas`.
    pub(crate) size: u32,
    /// By [`Stage`].
    lists: [Vec<PodId>; 4],
    pub(crate) ready: u32,
    pub(crate) warm: u32,
    pub(crate) available: u32,
    /// The CPU of each container that uses any.
    pub(crate) cpu: Vec<Gauge<'a>>,
    /// The memory of each container that can exceed its limit.
    pub(crate) limited_memory: Vec<(&'a str, Gauge<'a>)>,
    /// The load that one pod can serve.
    pub(crate) capacity: f64,
    /// The cores that its running containers request.
    pub(crate) cpu_request: f64,
    /// What the scheduler sets aside for a pod.
    pub(crate) requests: Requests,
}

impl<'a> Revision<'a> {
    pub(crate) fn new(
        number: u32,
        restarts: u32,
        template: &'a PodTemplate,
        class: ClassId,
        gauges: &Gauges<'a>,
    ) -> Self {
        let cpu: Vec<_> = gauges.of_containers(template, CPU).map(|(_, gauge)| gauge).collect();
        let limited_memory = gauges.of_containers(template, MEMORY).filter(|(_, gauge)| gauge.limit.is_finite());
        let cpu_request = match template.requests.get(CPU) {
            Some(request) if template.pod_level_requests => request,
            _ => template.containers.iter().map(|container| container.requests.amount(CPU)).sum(),
        };
        Self {
            number,
            restarts,
            template,
            refused: template.refused.as_deref(),
            class,
            size: 0,
            lists: Default::default(),
            ready: 0,
            warm: 0,
            available: 0,
            capacity: gauges.capacity(&cpu),
            cpu,
            limited_memory: limited_memory.collect(),
            cpu_request: cpu_request.to_f64(),
            requests: Requests::new(template.requests.amount(CPU).milli(), template.requests.amount(MEMORY).units()),
        }
    }

    #[inline]
    pub(crate) fn list(&self, stage: Stage) -> &[PodId] {
        &self.lists[stage as usize]
    }

    #[inline]
    pub(crate) fn count(&self, stage: Stage) -> u32 {
        self.list(stage).len() as u32
    }

    /// How many pods are not being deleted.
    #[inline]
    pub(crate) fn active(&self) -> u32 {
        self.count(Stage::Pending) + self.count(Stage::Young) + self.count(Stage::Settled)
    }

    #[inline]
    pub(crate) fn existing(&self) -> u32 {
        self.active() + self.count(Stage::Terminating)
    }

    /// The pods that have a node and are not being deleted, in no fixed order.
    #[inline]
    pub(crate) fn bound_pods(&self) -> impl Iterator<Item = PodId> {
        self.list(Stage::Young).iter().chain(self.list(Stage::Settled)).copied()
    }

    #[inline]
    pub(crate) fn enlist(&mut self, id: PodId, stage: Stage, pods: &mut Pods) {
        (pods[id].stage, pods[id].slot) = (stage, self.count(stage));
        self.lists[stage as usize].push(id);
    }

    #[inline]
    pub(crate) fn delist(&mut self, id: PodId, pods: &mut Pods) {
        let (list, slot) = (&mut self.lists[pods[id].stage as usize], pods[id].slot);
        list.swap_remove(slot as usize);
        if let Some(&moved) = list.get(slot as usize) {
            pods[moved].slot = slot;
        }
    }

    #[inline]
    pub(crate) fn relist(&mut self, id: PodId, stage: Stage, pods: &mut Pods) {
        self.delist(id, pods);
        self.enlist(id, stage, pods);
    }

    /// Counts a pod as giving one service in place of another.
    #[inline]
    pub(crate) fn recount(&mut self, old: Service, new: Service) {
        self.ready = self.ready + u32::from(new.ready) - u32::from(old.ready);
        self.warm = self.warm + u32::from(new.warm) - u32::from(old.warm);
        self.available = self.available + u32::from(new.available) - u32::from(old.available);
    }

    /// Pretends to have so many settled pods, which must not be looked at one by one, for asking what the HPA would do.
    pub(crate) fn imagine(&mut self, pods: u32) {
        self.lists[Stage::Settled as usize].resize(pods as usize, PodId(0));
        self.ready = pods;
    }
}
