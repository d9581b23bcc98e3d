//! The main loop: from one instant at which something can change to the next.

use replicast_cluster::{Cluster, Notice};
use replicast_model::{Duration, GroupId, Pace, Plan, Time, WorkloadId};

use crate::agenda::Agenda;
use crate::autoscaling::Hpa;
use crate::ledger::GroupLedger;
use crate::script::Script;
use crate::workload::Running;
use crate::world::World;
use crate::{Counts, Flow, HpaSync, Observer, Totals};

/// Runs a plan to its end.
pub fn run(plan: &Plan, observer: &mut dyn Observer) -> Totals {
    Simulation::new(plan, Pace::default(), observer).finish()
}

/// A run that can be stopped and looked into. Stopping does not change its result.
pub struct Simulation<'a> {
    pub(crate) world: World<'a>,
    pub(crate) workloads: Vec<Running<'a>>,
    pub(crate) hpas: Vec<Option<Hpa<'a>>>,
    pub(crate) script: Script<'a>,
    agenda: Agenda,
    /// The workloads that the present instant concerns.
    concerned: Vec<WorkloadId>,
    is_concerned: Vec<bool>,
    groups: Vec<GroupLedger>,
    resized: bool,
    /// The earliest instant that has not been run.
    frontier: Time,
    /// Whether the pods that are bound now have always been there.
    starting: bool,
}

impl<'a> Simulation<'a> {
    /// The state at time 0, before anything has run.
    pub fn new(plan: &'a Plan, pace: Pace, observer: &'a mut dyn Observer) -> Self {
        let (count, stream) = (plan.workloads.len(), plan.stream("workload"));
        let mut simulation = Self {
            world: World::new(plan, pace, observer),
            workloads: plan.each_workload().map(|(id, _)| Running::new(id, plan, stream)).collect(),
            hpas: std::iter::repeat_with(|| None).take(count).collect(),
            script: Script::new(&plan.events),
            agenda: Agenda::new(count),
            concerned: Vec::new(),
            is_concerned: vec![false; count],
            groups: vec![GroupLedger::default(); plan.cluster.node_groups.len()],
            resized: false,
            frontier: Time::ZERO,
            starting: true,
        };
        for (id, planned) in plan.each_workload() {
            simulation.with(id, |workload, world| workload.apply(planned.spec.as_deref(), world));
            simulation.set_autoscaler(id, planned.autoscaler.as_deref());
        }
        let counts: Vec<_> = plan.each_workload().map(|(id, _)| simulation.initial_replicas(id)).collect();
        for (workload, replicas) in simulation.workloads.iter_mut().zip(counts) {
            workload.scale(replicas, &mut simulation.world);
            workload.populate(&mut simulation.world);
        }
        simulation.world.cluster.start();
        simulation.take_notices();
        simulation.starting = false;
        for workload in &mut simulation.workloads {
            workload.catch_up(&mut simulation.world);
        }
        simulation
    }

    /// Runs everything up to and including `time`. Nothing happens at the very end of the run, or after it.
    pub fn run_until(&mut self, time: Time) {
        let last = time.min(self.world.plan.end() - Duration::INSTANT);
        loop {
            let others = self.script.next().min(self.world.cluster.next_deadline());
            let now = if self.frontier == Time::ZERO {
                Time::ZERO
            } else {
                self.agenda.next().min(others).max(self.frontier)
            };
            if now > last {
                break;
            }
            self.world.now = now;
            if !self.sync_alone(others.min(last + Duration::INSTANT)) {
                self.begin_instant(now);
            }
            self.end_instant(self.world.now);
        }
        self.world.now = self.world.now.max(time.min(self.world.plan.end()));
        for workload in &mut self.workloads {
            workload.traffic.advance(last, self.world.observer);
        }
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Totals {
        let end = self.world.plan.end();
        self.run_until(end);
        for workload in &mut self.workloads {
            workload.traffic.interrupt(end, self.world.observer);
        }
        self.world.observer.finish(end, &self.world.cluster);
        self.totals()
    }

    /// If all that is due before `horizon` is one HPA, runs its syncs until one rescales. Most instants are like that.
    #[inline]
    fn sync_alone(&mut self, horizon: Time) -> bool {
        let (id, others) = self.agenda.first();
        let (Some(Some(hpa)), Some(workload)) = (self.hpas.get_mut(id.index()), self.workloads.get(id.index())) else {
            return false;
        };
        let horizon = horizon.min(others).min(workload.next_work);
        let alone = hpa.next_sync < horizon && hpa.keda.is_none();
        while alone && hpa.next_sync < horizon && !self.workloads[id.index()].stale.controller {
            self.world.now = hpa.next_sync;
            hpa.sync(&mut self.workloads, &mut self.world);
        }
        if alone {
            concern(id, &mut self.concerned, &mut self.is_concerned);
        }
        alone
    }

    /// Everything up to the HPAs.
    #[inline]
    fn begin_instant(&mut self, now: Time) {
        if self.script.next() <= now {
            self.play_script();
        }
        self.agenda.each_due(now, |id| concern(id, &mut self.concerned, &mut self.is_concerned));
        for id in &self.concerned {
            let workload = &mut self.workloads[id.index()];
            if workload.next_work <= now {
                workload.run_lifecycles(&mut self.world);
            }
        }
        if self.world.cluster.next_deadline() <= now {
            self.world.cluster.run_nodes(now);
            self.take_notices();
        }
        self.sync_hpas(now);
    }

    /// Everything from the workload controllers on.
    #[inline]
    fn end_instant(&mut self, now: Time) {
        self.frontier = now + Duration::INSTANT;
        self.converge(now);
        if self.world.cluster.next_deadline() <= now {
            self.world.cluster.run_autoscaler(now);
            if self.take_notices() {
                self.converge(now);
            }
        }
        self.close_instant(now);
    }

    #[inline]
    fn sync_hpas(&mut self, now: Time) {
        for id in &self.concerned {
            let (Some(hpa), workload) = (&mut self.hpas[id.index()], &self.workloads[id.index()]) else { continue };
            if workload.stale.hpa || workload.stale.traffic {
                hpa.wake(now);
            }
            if hpa.keda.is_some() {
                hpa.poll_keda(&mut self.workloads[id.index()], &mut self.world);
            }
            if hpa.next_sync <= now {
                hpa.sync(&mut self.workloads, &mut self.world);
            }
        }
    }

    /// Runs the workload controllers and the scheduler until neither has more to do.
    #[inline]
    fn converge(&mut self, now: Time) {
        loop {
            // The order in which pods are made must not depend on which workloads were awake.
            self.concerned.sort_unstable();
            for id in &self.concerned {
                self.workloads[id.index()].work(&mut self.world);
            }
            if self.world.cluster.next_deadline() <= now {
                self.world.cluster.run_scheduler(now);
            }
            if !self.take_notices() {
                return;
            }
        }
    }

    #[inline]
    fn close_instant(&mut self, now: Time) {
        for &id in &self.concerned {
            let workload = &mut self.workloads[id.index()];
            workload.close_instant(&mut self.world);
            let mut next = workload.next_work;
            if let Some(hpa) = &mut self.hpas[id.index()] {
                if std::mem::take(&mut workload.stale.hpa) {
                    hpa.wake(self.frontier);
                }
                next = next.min(hpa.next_run());
            }
            self.agenda.set(id, next);
            self.is_concerned[id.index()] = false;
        }
        self.concerned.clear();
        if std::mem::take(&mut self.resized) {
            for (id, group) in (0..).map(GroupId).zip(&mut self.groups) {
                if group.close(now) {
                    self.world.observer.group(now, id, group.counts);
                }
            }
        }
    }

    /// Acts on a workload at this instant.
    #[inline]
    pub(crate) fn with(&mut self, id: WorkloadId, act: impl FnOnce(&mut Running<'a>, &mut World<'a>)) {
        concern(id, &mut self.concerned, &mut self.is_concerned);
        act(&mut self.workloads[id.index()], &mut self.world);
    }

    /// Acts on what the cluster has to say, and says whether there was anything.
    #[inline]
    pub(crate) fn take_notices(&mut self) -> bool {
        let mut any = false;
        while let Some(notice) = self.world.cluster.next_notice() {
            self.take_notice(notice);
            any = true;
        }
        any
    }

    fn take_notice(&mut self, notice: Notice) {
        let (world, old) = (&mut self.world, self.starting);
        let owner = |pod| world.pods[pod].workload;
        match notice {
            Notice::Bound(pod, node) => {
                let id = owner(pod);
                self.with(id, |workload, world| workload.bind(pod, node, old, world));
            }
            Notice::Evicted(pod, cause, grace) => {
                let id = owner(pod);
                self.with(id, |workload, world| workload.evict(pod, cause, Some(grace), world));
            }
            Notice::Lost(pod, cause) => {
                let id = owner(pod);
                self.with(id, |workload, world| workload.evict(pod, cause, None, world));
            }
            Notice::Resized(group, counts) => (self.groups[group.index()].counts, self.resized) = (counts, true),
            Notice::Event(event) => {
                if let Some((reason, count)) = event.reason() {
                    world.events.add(reason, count.into());
                }
                world.observer.cluster_event(world.now, &event, &world.cluster);
            }
        }
    }

    /// The totals so far.
    pub fn totals(&self) -> Totals {
        let (now, plan) = (self.world.now, self.world.plan);
        let groups = self.groups.iter().zip(&plan.cluster.node_groups);
        let node_groups: Vec<_> = groups.map(|(ledger, group)| ledger.totals(now, group.price_per_hour)).collect();
        let cost = if node_groups.is_empty() {
            self.workloads.iter().fold(0.0, |cost, workload| cost + workload.ledger.cost(now, plan.prices))
        } else {
            node_groups.iter().fold(0.0, |cost, group| cost + group.cost)
        };
        let workloads = self.workloads.iter().map(|workload| workload.totals(now, &self.world)).collect();
        Totals { duration: now.elapsed(), cost, workloads, node_groups, events: self.world.events.clone() }
    }

    /// A workload's counts now.
    pub fn counts(&self, workload: WorkloadId) -> Counts {
        self.workloads[workload.index()].counts()
    }

    /// A workload's rates now.
    pub fn flow(&self, workload: WorkloadId) -> Flow {
        *self.workloads[workload.index()].traffic.flow()
    }

    /// The latest sync of a workload's HPA that ran. Later ones, which it slept through, would have repeated it.
    pub fn latest_sync(&self, workload: WorkloadId) -> Option<HpaSync<'_>> {
        self.hpas[workload.index()].as_ref()?.latest()
    }

    /// The other workloads whose pods a workload's HPA selects.
    pub fn also_selected(&self, workload: WorkloadId) -> &[WorkloadId] {
        self.hpas[workload.index()].as_ref().map_or(&[], |hpa| &hpa.autoscaler.also_selects)
    }

    /// For each pod of a workload that crashed and is not Ready again, when its containers start, or started, anew.
    pub fn restarts(&self, workload: WorkloadId) -> impl Iterator<Item = Time> {
        let pods = self.workloads[workload.index()].revisions.iter().flat_map(|revision| revision.bound_pods());
        let pods = pods.map(|id| &self.world.pods[id]);
        pods.filter(|pod| pod.life.restarts > 0 && pod.probes_pass > self.world.now).map(|pod| pod.life.running)
    }

    /// The nodes and placements now.
    pub fn cluster(&self) -> &Cluster {
        &self.world.cluster
    }
}

#[inline]
fn concern(id: WorkloadId, concerned: &mut Vec<WorkloadId>, is_concerned: &mut [bool]) {
    if !std::mem::replace(&mut is_concerned[id.index()], true) {
        concerned.push(id);
    }
}
