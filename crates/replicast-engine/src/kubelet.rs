//! A pod's life: made, bound, started, Ready, crashed, deleted and gone.

use std::cmp::Reverse;

use replicast_cluster::{EvictionCause, NodeId, PodId};
use replicast_model::{Duration, RecordedPod, Time};

use crate::WorkloadEvent;
use crate::ledger::Requests;
use crate::load::Traffic;
use crate::pod::{Life, Pod, Service, Stage};
use crate::workload::Running;
use crate::world::World;

/// The kubelet's crash-loop back-off: none at first, then doubling from 10 s to 5 min, and forgotten after 10 min.
const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const MAX_BACKOFF: Duration = Duration::from_mins(5);
const BACKOFF_RESET: Duration = Duration::from_mins(10);

impl<'a> Running<'a> {
    #[inline]
    fn recorded(&self, ordinal: u32) -> Option<&'a RecordedPod> {
        self.planned.recorded.as_ref()?.get(ordinal as usize)
    }

    #[inline]
    fn requests(&self, pod: &Pod, revision: usize) -> Requests {
        let own = self.recorded(pod.ordinal).map(|recorded| Requests::new(recorded.cpu, recorded.memory_bytes));
        own.unwrap_or(self.revisions[revision].requests)
    }

    /// Makes a pod of the revision at an index, unless admission refuses it.
    pub(crate) fn create_pod(&mut self, index: usize, ordinal: u32, world: &mut World<'a>) -> Option<PodId> {
        let (now, recorded) = (world.now, self.recorded(ordinal));
        let revision = &mut self.revisions[index];
        if recorded.is_none()
            && let Some(refusal) = world.quotas.refusal(revision)
        {
            world.record(self.id, &WorkloadEvent::FailedCreate(refusal));
            self.controller.refused(now);
            return None;
        }
        world.quotas.charge(revision.template, 1);
        let id = world.cluster.add_pod(now, revision.class, recorded);
        let pod = Pod {
            workload: self.id,
            revision: revision.number,
            serial: self.pods_made,
            ordinal,
            uid: self.luck.uid.bits(self.pods_made.into()) as u32,
            stage: Stage::Pending,
            slot: 0,
            node: None,
            created: now,
            life: Life { serving_until: Time::LONG_AGO, ..Life::OLD },
            probes_pass: Time::NEVER,
            probes_failing: 0,
            service: Service::default(),
            ends: Time::NEVER,
            due: Time::NEVER,
            crashes: 0,
        };
        world.pods.insert(id, pod);
        revision.enlist(id, Stage::Pending, &mut world.pods);
        self.pods_made = self.pods_made.wrapping_add(1);
        self.changed();
        Some(id)
    }

    /// Starts a pod that was given a node. One that is `old` has always been running there.
    pub(crate) fn bind(&mut self, id: PodId, node: Option<NodeId>, old: bool, world: &mut World<'a>) {
        let (now, index) = (world.now, self.revision_index(world.pods[id].revision));
        self.revisions[index].relist(id, Stage::Young, &mut world.pods);
        let pod = &mut world.pods[id];
        pod.node = node;
        self.ledger.occupied(now, self.requests(pod, index), 1);
        if let Some(recorded) = self.recorded(pod.ordinal) {
            pod.ends = now + recorded.duration + recorded.created.elapsed().min(Duration::ZERO);
        }
        if old {
            (pod.created, pod.probes_pass, pod.life) = (Time::LONG_AGO, Time::LONG_AGO, Life::OLD);
        } else {
            self.ledger.waited(now - pod.created);
            self.ledger.totals.pod_starts += 1;
            (pod.life.bound, pod.life.serving_from, pod.life.serving_until) = (now, now, now);
            self.start_containers(
                pod,
                index,
                now + self.gauges.model.lifecycle.start.draw(self.luck.start, pod.serial.into()),
            );
        }
        self.review(id, world);
    }

    #[inline]
    fn start_containers(&self, pod: &mut Pod, revision: usize, running: Time) {
        let (lifecycle, draw) =
            (&self.gauges.model.lifecycle, u64::from(pod.life.restarts) << 32 | u64::from(pod.serial));
        let ready = lifecycle.ready.as_ref().map(|delay| delay.draw(self.luck.ready, draw));
        let warmup = lifecycle.warmup.as_ref().map(|warmup| warmup.length.draw(self.luck.warmup, draw));
        pod.life.running = running;
        pod.life.warm_until = running + warmup.unwrap_or_default();
        pod.probes_pass = running + ready.unwrap_or(self.revisions[revision].template.earliest_ready);
    }

    #[inline]
    pub(crate) fn fire_timers(&mut self, world: &mut World<'a>) {
        while let Some(&Reverse((time, id))) = self.timers.peek().filter(|Reverse((time, _))| *time <= world.now) {
            self.timers.pop();
            let pod = &world.pods[id];
            if (pod.workload, pod.due) != (self.id, time) {
                continue;
            }
            if pod.ends <= world.now { self.remove_pod(id, world) } else { self.review(id, world) }
        }
    }

    /// Brings a bound pod's readiness up to date, and sets its timer to its next change.
    pub(crate) fn review(&mut self, id: PodId, world: &mut World<'a>) {
        let (now, index) = (world.now, self.revision_index(world.pods[id].revision));
        let pod = &mut world.pods[id];
        let live = pod.stage != Stage::Terminating;
        let ready = live && pod.probes_pass <= now && pod.probes_failing == 0;
        if ready != pod.life.is_ready() {
            (pod.life.serving_from, pod.life.serving_until) =
                if ready { (now, Time::NEVER) } else { (pod.life.serving_from, now) };
        }
        let available = pod.life.serving_from + self.spec.map_or(Duration::ZERO, |spec| spec.min_ready);
        let service = Service { ready, warm: ready && now < pod.life.warm_until, available: ready && available <= now };
        let due = match service {
            Service { ready: false, .. } if live && pod.probes_pass > now => pod.probes_pass,
            Service { ready: false, .. } => Time::NEVER,
            _ => [pod.life.warm_until, available].into_iter().filter(|time| *time > now).min().unwrap_or(Time::NEVER),
        };
        let due = due.min(pod.ends);
        if std::mem::replace(&mut pod.due, due) != due && due < Time::NEVER {
            self.timers.push(Reverse((due, id)));
        }

        let (old, revision) = (std::mem::replace(&mut pod.service, service), &mut self.revisions[index]);
        revision.recount(old, service);
        self.stale.traffic |= (old.ready, old.warm) != (ready, service.warm);
        if old.ready != ready {
            if pod.stage == Stage::Settled {
                revision.relist(id, Stage::Young, &mut world.pods);
            }
            if live {
                world.cluster.set_ready(now, id, ready);
            }
            if let Some(jobs) = &mut self.jobs {
                jobs.set_ready(id, ready);
            }
        }
        self.changed();
    }

    /// Deletes a pod. One that has a node shuts down first.
    pub(crate) fn delete_pod(&mut self, id: PodId, world: &mut World<'a>) {
        if world.pods[id].stage == Stage::Pending {
            return self.remove_pod(id, world);
        }
        world.cluster.terminate_pod(world.now, id);
        self.shut_down(id, Duration::MAX, world);
    }

    /// Takes a pod off its node: within a grace period, or with none at once.
    pub(crate) fn evict(&mut self, id: PodId, cause: EvictionCause, grace: Option<Duration>, world: &mut World<'a>) {
        if world.pods[id].stage != Stage::Terminating {
            self.ledger.totals.evictions += 1;
            world.record(self.id, &WorkloadEvent::Evicted(cause));
            self.controller.cut_off(self.planned, world.pods[id].ordinal);
        }
        match grace {
            Some(grace) => self.shut_down(id, grace, world),
            None => self.remove_pod(id, world),
        }
    }

    fn shut_down(&mut self, id: PodId, grace: Duration, world: &mut World<'a>) {
        let (now, index) = (world.now, self.revision_index(world.pods[id].revision));
        let mut done =
            now + self.gauges.model.lifecycle.shutdown.draw(self.luck.shutdown, world.pods[id].serial.into());
        match &self.jobs {
            Some(jobs) if jobs.spec.finish_on_shutdown => done = done.max(jobs.busy_until(id)),
            Some(_) => self.stop_jobs(id, world),
            None => {}
        }
        let revision = &mut self.revisions[index];
        revision.relist(id, Stage::Terminating, &mut world.pods);
        let pod = &mut world.pods[id];
        pod.ends = pod.ends.min(done).min(now + grace.min(revision.template.termination_grace));
        self.review(id, world);
    }

    /// Ends a pod at once, whatever its state.
    pub(crate) fn remove_pod(&mut self, id: PodId, world: &mut World<'a>) {
        let (now, index) = (world.now, self.revision_index(world.pods[id].revision));
        self.stop_jobs(id, world);
        if world.pods[id].probes_failing > 0 {
            world.record(self.id, &WorkloadEvent::UnhealthyEnded);
        }
        let pod = &mut world.pods[id];
        if pod.stage == Stage::Pending {
            self.ledger.waited(now - pod.created);
        } else {
            self.ledger.occupied(now, self.requests(pod, index), -1);
        }
        self.stale.traffic |= pod.service.ready;
        self.controller.vacate(pod.ordinal, id);
        let revision = &mut self.revisions[index];
        revision.recount(pod.service, Service::default());
        // No timer or lasting event may take the next pod with this id for this one.
        (pod.due, pod.probes_failing) = (Time::NEVER, 0);
        revision.delist(id, &mut world.pods);
        world.quotas.charge(revision.template, -1);
        world.cluster.remove_pod(now, id);
        self.changed();
    }

    #[inline]
    fn stop_jobs(&mut self, id: PodId, world: &mut World<'a>) {
        let Some(jobs) = &mut self.jobs else { return };
        let cut_off = jobs.stop(world.now, id);
        self.stale.traffic = true;
        if cut_off > 0 {
            world.record(self.id, &WorkloadEvent::JobsInterrupted(cut_off));
        }
    }

    /// So many of the pods that pass a test, chosen at random but the same on every run.
    pub(crate) fn pick_pods(&self, count: u32, test: impl Fn(&Pod) -> bool, world: &World<'a>) -> Vec<PodId> {
        let bound = self.revisions.iter().flat_map(|revision| revision.bound_pods());
        let mut picked: Vec<_> = bound.filter(|id| test(&world.pods[*id])).collect();
        let order = self.luck.uid.numbered(world.now.millis() as u64);
        picked.sort_by_cached_key(|id| order.bits(world.pods[*id].serial.into()));
        picked.truncate(count as usize);
        picked
    }

    /// Kills the Ready pods whose share takes a container past its memory limit. Says when a growing backlog next will.
    pub(crate) fn enforce_memory_limits(&mut self, world: &mut World<'a>) -> Time {
        let (segment, now, mut next) = (self.traffic.history.current, world.now, Time::NEVER);
        for index in 0..self.revisions.len() {
            let revision = &self.revisions[index];
            let (number, mut exceeded) = (revision.number, None);
            for (container, gauge) in revision.limited_memory.iter().filter(|_| revision.ready > 0) {
                let room = gauge.limit - gauge.of_pod(gauge.shared(&segment, now) * segment.share, false);
                let growth = gauge.per_backlog * segment.flow.backlog_slope * segment.share;
                if room < 0.0 {
                    exceeded = Some(*container);
                } else if growth > 0.0 {
                    next = next.min(now + Traffic::time_to(room, growth));
                }
            }
            if let Some(container) = exceeded {
                for id in self.pick_pods(u32::MAX, |pod| pod.revision == number && pod.service.ready, world) {
                    self.crash(id, index, container, world);
                }
            }
        }
        next
    }

    fn crash(&mut self, id: PodId, revision: usize, container: &str, world: &mut World<'a>) {
        self.stop_jobs(id, world);
        let (now, pod) = (world.now, &mut world.pods[id]);
        if now - pod.life.running > BACKOFF_RESET {
            pod.crashes = 0;
        }
        let backoff =
            pod.crashes.checked_sub(1).map_or(Duration::ZERO, |n| (FIRST_BACKOFF * (1 << n.min(8))).min(MAX_BACKOFF));
        pod.crashes += 1;
        pod.life.restarts += 1;
        self.start_containers(pod, revision, now + backoff);
        // A restart always takes the pod out of service, if only for a moment.
        pod.probes_pass = pod.probes_pass.max(now + Duration::INSTANT);
        self.ledger.totals.restarts += 1;
        world.record(self.id, &WorkloadEvent::OomKilled { container: container.to_owned(), restart: now + backoff });
        self.review(id, world);
    }
}
