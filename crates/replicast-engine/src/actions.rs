//! What each of a scenario's events does.

use replicast_model::{Action, Autoscaler, Surge, Time, WorkloadId};

use crate::WorkloadEvent;
use crate::autoscaling::Hpa;
use crate::script::Cue;
use crate::simulation::Simulation;

impl<'a> Simulation<'a> {
    /// Plays the events that begin or end now.
    pub(crate) fn play_script(&mut self) {
        while let Some(mut cue) = self.script.take(self.world.now) {
            if cue.began == self.world.now {
                self.begin(&mut cue);
                self.script.follow_up(cue);
            } else {
                self.end(&cue);
            }
            self.take_notices();
        }
    }

    fn begin(&mut self, cue: &mut Cue<'a>) {
        match &cue.event.action {
            Action::SetWorkload(id, spec) => self.with(*id, |workload, world| workload.apply(spec.as_deref(), world)),
            Action::SetAutoscaler(id, autoscaler) => self.set_autoscaler(*id, autoscaler.as_deref()),
            Action::SetQuota(index, quota) => {
                self.world.quotas.remove(*index);
                if let Some(quota) = quota {
                    let revisions = self.workloads.iter().flat_map(|workload| &workload.revisions);
                    self.world.quotas.add(
                        *index,
                        quota,
                        revisions.map(|revision| (revision.template, revision.existing())),
                    );
                }
            }
            Action::SetApiUsable(api, usable) => {
                self.world.unusable_apis.retain(|unusable| unusable != api);
                self.world.unusable_apis.extend((!usable).then_some(*api));
                self.wake_hpas(None);
            }
            Action::Scale(id, replicas) => {
                self.with(*id, |workload, world| workload.overwrite(*replicas, false, world))
            }
            Action::Rollout(id) => self.with(*id, |workload, world| workload.restart(world)),
            Action::KillPods(id, count) => self.with(*id, |workload, world| {
                let killed = workload.pick_pods(*count, |_| true, world);
                for &pod in &killed {
                    workload.controller.cut_off(workload.planned, world.pods[pod].ordinal);
                    workload.remove_pod(pod, world);
                }
                world.record(*id, &WorkloadEvent::Killed(killed.len() as u32));
            }),
            Action::Unready(id, count) => self.with(*id, |workload, world| {
                for pod in workload.pick_pods(*count, |pod| pod.service.ready, world) {
                    world.pods[pod].probes_failing += 1;
                    workload.review(pod, world);
                    cue.pods.push((pod, world.pods[pod].serial));
                }
                world.record(*id, &WorkloadEvent::Unhealthy(cue.pods.len() as u32));
            }),
            Action::MetricsOutage(outage) => {
                self.world.outages.push(outage);
                self.wake_hpas(outage.workload);
            }
            Action::Surge(surge) => self.surge(surge, cue.began),
            Action::Cluster(action) => self.world.cluster.begin(self.world.now, action),
        }
    }

    fn end(&mut self, cue: &Cue<'a>) {
        match &cue.event.action {
            Action::Unready(id, _) => self.with(*id, |workload, world| {
                for &(held, serial) in &cue.pods {
                    let pod = &mut world.pods[held];
                    if (pod.workload, pod.serial) == (*id, serial) && pod.probes_failing > 0 {
                        pod.probes_failing -= 1;
                        workload.review(held, world);
                        world.record(*id, &WorkloadEvent::UnhealthyEnded);
                    }
                }
            }),
            Action::MetricsOutage(outage) => {
                if let Some(index) = self.world.outages.iter().position(|other| std::ptr::eq(*other, outage)) {
                    self.world.outages.remove(index);
                }
                self.wake_hpas(outage.workload);
            }
            Action::Surge(surge) => self.surge(surge, cue.began),
            Action::Cluster(action) => self.world.cluster.end(self.world.now, action),
            _ => {}
        }
    }

    pub(crate) fn set_autoscaler(&mut self, id: WorkloadId, autoscaler: Option<&'a Autoscaler>) {
        let stays = |old: &Hpa<'_>| autoscaler.is_some_and(|new| new.scaled_object.is_some() == old.keda.is_some());
        if self.hpas[id.index()].as_ref().is_some_and(|old| !stays(old)) {
            self.world.record(id, &WorkloadEvent::AutoscalerDeleted);
        }
        let keda = self.apply_scaled_object(id, autoscaler);
        match (&mut self.hpas[id.index()], autoscaler) {
            (Some(hpa), Some(autoscaler)) => hpa.edit(autoscaler),
            (slot, _) => *slot = autoscaler.map(|autoscaler| Hpa::new(id, autoscaler, &self.world)),
        }
        if let Some(hpa) = &mut self.hpas[id.index()] {
            hpa.keda = keda;
        }
        self.with(id, |workload, _| {
            workload.max_replicas = autoscaler.map(|autoscaler| autoscaler.spec.max_replicas.unsigned_abs());
            (workload.stale.hpa, workload.stale.counts) = (true, true);
        });
    }

    /// One workload, or all of them.
    fn each(&self, only: Option<WorkloadId>) -> impl Iterator<Item = WorkloadId> + use<> {
        only.map_or(0..self.workloads.len() as u32, |id| id.0..id.0 + 1).map(WorkloadId)
    }

    fn wake_hpas(&mut self, only: Option<WorkloadId>) {
        for id in self.each(only) {
            self.with(id, |workload, _| workload.stale.hpa = true);
        }
    }

    fn surge(&mut self, surge: &'a Surge, began: Time) {
        for id in self.each(surge.workload) {
            self.with(id, |workload, world| {
                workload.traffic.surge(world.now, began, surge, world.observer);
                workload.load_changed();
            });
        }
    }
}
