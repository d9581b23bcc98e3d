//! One workload as it runs: its scale, its revisions and its traffic.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use replicast_cluster::PodId;
use replicast_model::{Duration, Plan, Stream, Time, Workload, WorkloadId, WorkloadKind, WorkloadSpec};

use crate::controllers::ControllerState;
use crate::ledger::WorkloadLedger;
use crate::load::{Gauges, JobQueue, Traffic};
use crate::pod::Stage;
use crate::revision::Revision;
use crate::world::World;
use crate::{Counts, WorkloadEvent, WorkloadTotals};

/// The random streams of a workload's pods, each keyed by the pod's serial.
pub(crate) struct Luck {
    pub(crate) start: Stream,
    pub(crate) ready: Stream,
    pub(crate) warmup: Stream,
    pub(crate) shutdown: Stream,
    pub(crate) uid: Stream,
}

/// What has to catch up with a change to the pods or the scale.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stale {
    pub(crate) controller: bool,
    pub(crate) traffic: bool,
    pub(crate) hpa: bool,
    pub(crate) counts: bool,
}

pub(crate) struct Running<'a> {
    pub(crate) id: WorkloadId,
    pub(crate) planned: &'a Workload,
    /// `None` while the object does not exist.
    pub(crate) spec: Option<&'a WorkloadSpec>,
    /// The scale's `spec.replicas`.
    pub(crate) replicas: u32,
    /// The autoscaler's `maxReplicas`.
    pub(crate) max_replicas: Option<u32>,
    /// Those that have pods, oldest first, and last the one that is wanted.
    pub(crate) revisions: Vec<Revision<'a>>,
    /// Changes whenever that list does.
    pub(crate) edition: u32,
    revisions_made: u32,
    restarts: u32,
    pub(crate) pods_made: u32,
    /// An entry whose time is no longer its pod's `due` is void.
    pub(crate) timers: BinaryHeap<Reverse<(Time, PodId)>>,
    pub(crate) controller: ControllerState,
    pub(crate) gauges: Gauges<'a>,
    pub(crate) traffic: Traffic<'a>,
    pub(crate) jobs: Option<Box<JobQueue<'a>>>,
    /// Whether the load can act on the pods by itself, through jobs or a memory limit, so that no row may be slept through.
    watches_load: bool,
    /// The longest that a Pods, Object or External metric looks back.
    pub(crate) metrics_reach: Duration,
    pub(crate) luck: Luck,
    pub(crate) ledger: WorkloadLedger,
    pub(crate) stale: Stale,
    /// The next moment at which its pods or its controller have something to do.
    pub(crate) next_work: Time,
    load_deadline: Time,
    shown: Option<Counts>,
}

impl<'a> Running<'a> {
    pub(crate) fn new(id: WorkloadId, plan: &'a Plan, stream: Stream) -> Self {
        let planned = &plan.workloads[id.index()];
        let (model, stream) = (&*planned.model, stream.named(&planned.name));
        let gauges = Gauges { model, noise: stream.numbered(0) };
        let metrics_reach = model.metrics.values().map(|metric| metric.delay + metric.window).max().unwrap_or_default();
        let [start, ready, warmup, shutdown, uid, durations] =
            [1, 2, 3, 4, 5, 6].map(|purpose| stream.numbered(purpose));
        let backlog = model.initial_backlog * plan.load_factor;
        Self {
            id,
            planned,
            spec: None,
            replicas: 0,
            max_replicas: None,
            revisions: Vec::with_capacity(1),
            edition: 0,
            revisions_made: 0,
            restarts: 0,
            pods_made: 0,
            timers: BinaryHeap::new(),
            controller: ControllerState::new(planned),
            gauges,
            traffic: Traffic::new(id, plan, &gauges, metrics_reach.max(plan.resolution * 2)),
            jobs: model.jobs.as_ref().map(|jobs| Box::new(JobQueue::new(jobs, backlog, durations))),
            watches_load: model.jobs.is_some(),
            metrics_reach,
            luck: Luck { start, ready, warmup, shutdown, uid },
            ledger: WorkloadLedger::default(),
            stale: Stale { controller: true, traffic: true, hpa: true, counts: true },
            next_work: Time::ZERO,
            load_deadline: Time::ZERO,
            shown: None,
        }
    }

    /// Notes a change that the workload's controller, its HPA and the observer may care about.
    #[inline]
    pub(crate) fn changed(&mut self) {
        self.stale = Stale { controller: true, hpa: true, counts: true, ..self.stale };
        self.next_work = Time::ZERO;
    }

    /// The index of a revision that has pods.
    #[inline]
    pub(crate) fn revision_index(&self, number: u32) -> usize {
        self.revisions.iter().rposition(|revision| revision.number == number).unwrap_or(0)
    }

    /// Writes the object, or deletes it.
    pub(crate) fn apply(&mut self, spec: Option<&'a WorkloadSpec>, world: &mut World<'a>) {
        let existed = std::mem::replace(&mut self.spec, spec).is_some();
        if existed && spec.is_none() {
            world.record(self.id, &WorkloadEvent::Deleted);
        }
        let Some(spec) = spec else { return self.scale(0, world) };
        self.revise(world);
        match spec.replicas {
            Some(replicas) if existed => self.overwrite(replicas, true, world),
            None if existed => {}
            replicas => self.scale(replicas.unwrap_or(1), world),
        }
    }

    /// `kubectl rollout restart`.
    pub(crate) fn restart(&mut self, world: &mut World<'a>) {
        self.restarts += 1;
        self.revise(world);
    }

    /// Makes the spec's template the newest revision. One that is still there from before is taken up again.
    fn revise(&mut self, world: &mut World<'a>) {
        let Some(spec) = self.spec else { return };
        let same = |old: &Revision<'_>| (old.template.hash, old.restarts) == (spec.template.hash, self.restarts);
        let revision = match self.revisions.iter().position(same) {
            Some(index) => {
                // Admission may have changed since.
                self.revisions[index].refused = spec.template.refused.as_deref();
                if index + 1 == self.revisions.len() {
                    return self.changed();
                }
                self.revisions.remove(index)
            }
            None => {
                self.revisions_made += 1;
                let class = world.cluster.add_class(self.id, self.planned.kind, &spec.template);
                Revision::new(self.revisions_made, self.restarts, &spec.template, class, &self.gauges)
            }
        };
        self.watches_load |= !revision.limited_memory.is_empty();
        self.revisions.push(revision);
        self.edition += 1;
        self.stale.traffic = true;
        self.changed();
        self.begin_rollout(world);
    }

    /// Writes `spec.replicas` on behalf of something other than the autoscaler.
    pub(crate) fn overwrite(&mut self, replicas: u32, by_manifest: bool, world: &mut World<'a>) {
        if self.spec.is_some() && replicas != self.replicas {
            world.record(self.id, &WorkloadEvent::Overwritten { from: self.replicas, to: replicas, by_manifest });
            self.scale(replicas, world);
        }
    }

    /// Writes `spec.replicas` on behalf of the autoscaler.
    #[inline]
    pub(crate) fn rescale(&mut self, replicas: u32, world: &mut World<'a>) {
        self.ledger.rescaled(replicas > self.replicas);
        self.scale(replicas, world);
    }

    #[inline]
    pub(crate) fn scale(&mut self, replicas: u32, world: &mut World<'a>) {
        self.replicas = replicas;
        world.cluster.set_replicas(world.now, self.id, replicas);
        self.changed();
    }

    /// Brings the flows up to now, with the pods as they are.
    #[inline]
    pub(crate) fn catch_up(&mut self, world: &mut World<'a>) {
        if std::mem::take(&mut self.stale.traffic) {
            let jobs = self.jobs.as_ref().map(|jobs| jobs.counts());
            self.traffic.supply(world.now, &self.revisions, jobs, world.observer);
            (self.stale.hpa, self.load_deadline) = (true, Time::ZERO);
        } else {
            self.traffic.advance(world.now, world.observer);
        }
    }

    /// Moves the pods and the jobs on to now.
    #[inline]
    pub(crate) fn run_lifecycles(&mut self, world: &mut World<'a>) {
        self.fire_timers(world);
        if self.watches_load && (self.stale.traffic || self.load_deadline <= world.now) {
            self.follow_load(world);
        }
    }

    fn follow_load(&mut self, world: &mut World<'a>) {
        self.catch_up(world);
        if let Some(jobs) = &mut self.jobs {
            let before = jobs.counts();
            jobs.run(world.now, &self.traffic);
            self.stale.traffic |= jobs.counts() != before;
            self.catch_up(world);
        }
        let out_of_memory = self.enforce_memory_limits(world);
        let jobs = self.jobs.as_ref().map_or(Time::NEVER, |jobs| jobs.next_deadline(&self.traffic));
        self.load_deadline = self.traffic.flow().until.min(out_of_memory).min(jobs);
    }

    /// Looks at the load again at this instant, since it has changed.
    pub(crate) fn load_changed(&mut self) {
        self.stale.traffic = true;
        self.next_work = Time::ZERO;
    }

    /// Runs the pods and the controller until they have nothing more to do at this instant.
    #[inline]
    pub(crate) fn work(&mut self, world: &mut World<'a>) {
        while self.next_work <= world.now {
            self.run_lifecycles(world);
            if self.stale.controller || self.controller.deadline() <= world.now {
                self.reconcile(world);
                self.stale.controller = false;
            }
            let timer = self.timers.peek().map_or(Time::NEVER, |Reverse((time, _))| *time);
            self.next_work = timer.min(self.controller.deadline());
            if self.watches_load {
                self.next_work = self.next_work.min(if self.stale.traffic { world.now } else { self.load_deadline });
            }
        }
    }

    /// Enters what an instant changed.
    #[inline]
    pub(crate) fn close_instant(&mut self, world: &mut World<'a>) {
        if self.stale.traffic {
            self.catch_up(world);
        }
        if std::mem::take(&mut self.stale.counts) {
            let counts = self.counts();
            let at_max = self.max_replicas.is_some_and(|max| counts.replicas >= max);
            self.ledger.counted(world.now, counts.replicas, at_max, counts.pending);
            if self.shown.replace(counts) != Some(counts) {
                world.observer.counts(world.now, self.id, counts);
            }
        }
    }

    #[inline]
    pub(crate) fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for revision in &self.revisions {
            counts.pods += revision.active();
            counts.ready += revision.ready;
            counts.pending += revision.count(Stage::Pending);
        }
        let scalable = !matches!(self.planned.kind, WorkloadKind::Pod | WorkloadKind::Recorded);
        Counts { replicas: if scalable { self.replicas } else { counts.pods }, ..counts }
    }

    pub(crate) fn totals(&self, now: Time, world: &World<'a>) -> WorkloadTotals {
        let pending = self.revisions.iter().flat_map(|revision| revision.list(Stage::Pending));
        let mut totals = self.ledger.totals(now, pending.map(|id| world.pods[*id].created));
        self.traffic.fill(now, &mut totals);
        if let Some(jobs) = &self.jobs {
            jobs.fill(now, &mut totals);
        }
        totals
    }
}
