//! The controllers that turn a workload's scale and template into pods.

mod deployment;
mod replica_set;
mod stateful_set;

use replicast_cluster::PodId;
use replicast_model::{Duration, Strategy, Time, Workload, WorkloadKind};

pub(crate) use replica_set::Victims;

use crate::WorkloadEvent;
use crate::workload::Running;
use crate::world::World;

/// client-go's back-off after a failed sync: doubling from 5 ms to 1000 s.
const FIRST_RETRY: Duration = Duration::from_millis(5);
const MAX_RETRY: Duration = Duration::from_secs(1000);

/// What a workload's controller remembers.
pub(crate) struct ControllerState {
    /// When a refused pod is tried again, or the next recorded pod is made.
    deadline: Time,
    refusals: u32,
    rolling_out: bool,
    /// A Deployment's count when it last sized its ReplicaSets, and that count with its surge.
    sized_for: (u32, u32),
    /// A StatefulSet's pods.
    ordinals: Vec<Option<PodId>>,
    /// How many recorded pods, or bare ones, have been made.
    replayed: usize,
    /// Recorded pods that were cut off, and run again.
    reruns: Vec<u32>,
}

impl ControllerState {
    pub(crate) fn new(planned: &Workload) -> Self {
        Self {
            deadline: if planned.recorded.is_some() { Time::ZERO } else { Time::NEVER },
            refusals: 0,
            rolling_out: false,
            sized_for: (0, 0),
            ordinals: Vec::new(),
            replayed: 0,
            reruns: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Time {
        self.deadline
    }

    /// Admission refused a pod.
    pub(crate) fn refused(&mut self, now: Time) {
        self.deadline = now + (FIRST_RETRY * (1 << self.refusals.min(20))).min(MAX_RETRY);
        self.refusals += 1;
    }

    /// A pod was ended before its time.
    pub(crate) fn cut_off(&mut self, planned: &Workload, ordinal: u32) {
        if planned.recorded.is_some() {
            self.reruns.push(ordinal);
        }
    }

    /// A pod is gone.
    #[inline]
    pub(crate) fn vacate(&mut self, ordinal: u32, pod: PodId) {
        if let Some(slot) = self.ordinals.get_mut(ordinal as usize) {
            slot.take_if(|held| *held == pod);
        }
    }
}

impl<'a> Running<'a> {
    /// Makes the pods that are there at the start, all at once.
    pub(crate) fn populate(&mut self, world: &mut World<'a>) {
        let Some(spec) = self.spec else { return };
        match spec.strategy {
            _ if matches!(self.planned.kind, WorkloadKind::Pod | WorkloadKind::Recorded) => self.reconcile(world),
            Strategy::Ordinal { .. } => self.sync_stateful_set(true, None, world),
            _ => {
                self.revisions[0].size = self.replicas;
                self.sync_replica_set(0, world);
            }
        }
    }

    /// Runs the workload's controller until it has to wait.
    #[inline]
    pub(crate) fn reconcile(&mut self, world: &mut World<'a>) {
        self.controller.deadline = Time::NEVER;
        match (self.planned.kind, self.spec.map(|spec| spec.strategy)) {
            (_, None) => self.delete_all(world),
            (WorkloadKind::Recorded, _) => self.replay(world),
            (WorkloadKind::Pod, _) => {
                if std::mem::replace(&mut self.controller.replayed, 1) == 0 {
                    self.create_pod(self.revisions.len() - 1, 0, world);
                }
            }
            (_, Some(Strategy::RollingUpdate { max_surge, max_unavailable })) => {
                self.sync_rolling_update(max_surge, max_unavailable, world);
            }
            (_, Some(Strategy::Recreate)) => self.sync_recreate(world),
            (_, Some(Strategy::Keep)) => self.sync_own_pods(world),
            (_, Some(Strategy::Ordinal { parallel, partition })) => self.sync_stateful_set(parallel, partition, world),
        }
        if self.controller.deadline == Time::NEVER {
            self.controller.refusals = 0;
        }
        if self.revisions.len() > 1 {
            self.retire_revisions(world);
        }
    }

    /// Notes that a new revision is wanted.
    pub(crate) fn begin_rollout(&mut self, world: &mut World<'a>) {
        let replaces = self
            .spec
            .is_some_and(|spec| !matches!(spec.strategy, Strategy::Keep | Strategy::Ordinal { partition: None, .. }));
        if replaces && self.revisions.iter().rev().skip(1).any(|old| old.active() > 0) {
            self.controller.rolling_out = true;
            let recreate = self.spec.is_some_and(|spec| spec.strategy == Strategy::Recreate);
            world.record(self.id, &WorkloadEvent::RolloutStarted { recreate });
        }
    }

    fn retire_revisions(&mut self, world: &mut World<'a>) {
        let older = self.revisions.len() - 1;
        if self.controller.rolling_out && self.revisions[..older].iter().all(|old| old.active() == 0 && old.size == 0) {
            self.controller.rolling_out = false;
            world.record(self.id, &WorkloadEvent::RolloutFinished);
        }
        for retired in self.revisions.extract_if(..older, |old| old.existing() == 0 && old.size == 0) {
            world.cluster.retire_class(retired.class);
            self.edition += 1;
        }
    }

    fn delete_all(&mut self, world: &mut World<'a>) {
        self.controller.replayed = 0;
        for index in 0..self.revisions.len() {
            self.revisions[index].size = 0;
            self.sync_replica_set(index, world);
        }
    }

    /// Makes the recorded pods whose time has come.
    fn replay(&mut self, world: &mut World<'a>) {
        let (recorded, newest) = (self.planned.recorded.as_deref().unwrap_or_default(), self.revisions.len() - 1);
        while let Some(ordinal) = self.controller.reruns.pop() {
            self.create_pod(newest, ordinal, world);
        }
        while let Some(next) = recorded.get(self.controller.replayed) {
            if next.created > world.now {
                self.controller.deadline = next.created;
                return;
            }
            if next.created >= Time::ZERO || next.created + next.duration > Time::ZERO {
                self.create_pod(newest, self.controller.replayed as u32, world);
            }
            self.controller.replayed += 1;
        }
    }
}
