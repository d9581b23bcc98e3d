//! The cluster as its owner drives it.

use std::cmp::Reverse;
use std::sync::Arc;

use replicast_model::{ClusterAction, Pace, Plan, PodTemplate, RecordedPod, Time, WorkloadId, WorkloadKind};

use crate::autoscaler::Autoscaler;
use crate::scheduler::Scheduler;
use crate::world::World;
use crate::{ClassId, ClusterStatus, NodeId, NodeName, Notice, PodId};

/// The nodes, and where every pod is.
#[derive(Clone, Debug)]
pub struct Cluster {
    world: World,
    scheduler: Scheduler,
    autoscaler: Autoscaler,
}

impl Cluster {
    /// A cluster with no nodes or pods yet.
    pub fn new(plan: &Plan, pace: Pace) -> Self {
        Self { world: World::new(plan), scheduler: Scheduler::new(plan, pace), autoscaler: Autoscaler::new(plan, pace) }
    }

    /// Registers a revision of a workload.
    pub fn add_class(&mut self, workload: WorkloadId, kind: WorkloadKind, template: &Arc<PodTemplate>) -> ClassId {
        self.world.add_class(workload, kind, template)
    }

    /// Says that a class has no pods and will get none.
    pub fn retire_class(&mut self, class: ClassId) {
        self.world.retire_class(class);
    }

    /// Notes a workload's `spec.replicas`, which budgets read.
    #[inline]
    pub fn set_replicas(&mut self, now: Time, workload: WorkloadId, replicas: u32) {
        self.change(now, |world| world.set_replicas(workload, replicas));
    }

    /// Adds a pending pod. A recorded pod brings its own requests.
    #[inline]
    pub fn add_pod(&mut self, now: Time, class: ClassId, recorded: Option<&RecordedPod>) -> PodId {
        self.change(now, |world| world.add_pod(class, recorded))
    }

    /// Makes the first nodes, with their DaemonSet pods, and binds the pods added so far. Reports every group's size.
    pub fn start(&mut self) {
        let Self { world, scheduler, autoscaler } = self;
        world.now = Time::ZERO;
        let spec = world.spec.clone();
        // The groups take turns, because the scheduler's list of nodes goes round the zones.
        let sizes = || spec.node_groups.iter().map(|group| group.initial.unwrap_or(group.min));
        for turn in 0..sizes().max().unwrap_or(0) {
            for (id, size) in world.group_ids().zip(sizes()) {
                world.add_old_nodes(id, u32::from(turn < size));
            }
        }
        // Where the number of nodes is ours to choose, large pods go first, so that they pack tightly.
        let sized = world.group_ids().find(|id| spec.node_groups[id.index()].initial.is_none());
        let node = sized.map(|id| world.groups[id.index()].machine.allocatable).unwrap_or_default();
        let mut classes = world.waiting.clone();
        classes.sort_by_cached_key(|id| {
            let class = &world.classes[*id];
            (Reverse(class.priority), Reverse(class.requests.share_of(node).to_bits()), *id)
        });
        for round in 0.. {
            if !(sized.is_some() && autoscaler.make_room(world, &classes)) && round > 0 {
                break;
            }
            for class in &classes {
                scheduler.bind_old_pods(world, *class);
            }
        }
        for id in world.group_ids() {
            world.report_size(id);
        }
        autoscaler.observe(world);
    }

    /// Notes a change of a pod's Ready condition.
    #[inline]
    pub fn set_ready(&mut self, now: Time, pod: PodId, ready: bool) {
        self.change(now, |world| world.set_ready(pod, ready));
    }

    /// Notes that a bound pod is being deleted. It keeps its room until it is removed.
    #[inline]
    pub fn terminate_pod(&mut self, now: Time, pod: PodId) {
        self.change(now, |world| world.terminate_pod(pod));
    }

    /// Forgets a pod in any state, and any notice about it that has not been taken.
    #[inline]
    pub fn remove_pod(&mut self, now: Time, pod: PodId) {
        self.change(now, |world| world.remove_pod(pod));
    }

    /// Starts a scenario event.
    pub fn begin(&mut self, now: Time, action: &ClusterAction) {
        self.change(now, |world| {
            match action {
                ClusterAction::SetBudget(index, budget) => world.set_budget(*index, budget.as_ref()),
                ClusterAction::SetDaemonSet(index, template) => world.set_daemon_set(*index, template.as_ref()),
                ClusterAction::SetPriorities(priorities) => {
                    Arc::make_mut(&mut world.spec).priorities.clone_from(priorities)
                }
                ClusterAction::SetBounds(id, min, max) => {
                    let group = &mut world.groups[id.index()];
                    (group.min, group.max) = (*min, *max);
                }
                ClusterAction::LoseNodes { groups, count, notice } => world.lose_nodes(groups, *count, *notice),
                ClusterAction::Stockout(groups, mode) => groups.iter().for_each(|id| world.begin_stockout(*id, *mode)),
            }
            world.changes.rescan = true;
        });
    }

    /// Ends a scenario event that lasts.
    pub fn end(&mut self, now: Time, action: &ClusterAction) {
        if let ClusterAction::Stockout(groups, mode) = action {
            self.change(now, |world| groups.iter().for_each(|id| world.end_stockout(*id, *mode)));
        }
    }

    /// The next moment at which one of the three `run_` steps has work, which is no later than now if a pod waits to
    /// be tried or a notice to be taken.
    #[inline]
    pub fn next_deadline(&self) -> Time {
        if self.world.changes.reschedule || self.world.has_notices() {
            return self.world.now;
        }
        self.world.nodes_due.min(self.autoscaler.next_removal_step()).min(self.autoscaler.next_scan())
    }

    /// Moves nodes through their lifecycle: arrivals, drains and removals.
    #[inline]
    pub fn run_nodes(&mut self, now: Time) {
        if self.world.nodes_due <= now {
            self.change(now, World::run_nodes);
        }
        if self.autoscaler.next_removal_step() <= now {
            self.world.now = now;
            self.autoscaler.continue_removals(&mut self.world);
            self.autoscaler.observe(&mut self.world);
        }
    }

    /// Tries the pods that wait. It may be called several times at one instant.
    #[inline]
    pub fn run_scheduler(&mut self, now: Time) {
        self.world.now = now;
        if self.scheduler.has_work(&self.world) {
            self.scheduler.run(&mut self.world);
            self.autoscaler.observe(&mut self.world);
        }
    }

    /// Runs the autoscaler's loop if it is due, once at an instant.
    #[inline]
    pub fn run_autoscaler(&mut self, now: Time) {
        self.world.now = now;
        self.autoscaler.run(&mut self.world);
    }

    /// Why pods wait, groups do not grow and nodes stay, as things stand. Not for every tick: it visits everything.
    pub fn status(&self, now: Time) -> ClusterStatus {
        let mut world = self.world.clone();
        world.now = now;
        self.autoscaler.clone().into_status(world)
    }

    /// The name of a node that exists.
    pub fn node_name(&self, node: NodeId) -> NodeName {
        self.world.nodes[node].name
    }

    /// Takes the oldest notice.
    #[inline]
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.world.next_notice()
    }

    /// Changes the world, and lets the autoscaler decide whether that is worth a scan.
    #[inline]
    fn change<T>(&mut self, now: Time, change: impl FnOnce(&mut World) -> T) -> T {
        self.world.now = now;
        let result = change(&mut self.world);
        self.autoscaler.observe(&mut self.world);
        result
    }
}
