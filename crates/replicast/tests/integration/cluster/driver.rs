//! Drives a generated cluster directly, with the plainest of workload controllers, and shows each notice to the oracle.

use std::collections::BTreeMap;

use replicast_cluster::{ClassId, Cluster, Notice, PodId};
use replicast_model::{ClusterAction, Duration, Milli, Pace, Plan, RecordedPod, Time, WorkloadId, WorkloadKind};

use super::generated::{Dice, mishap, plan};
use super::oracle::{Oracle, Pod};

const END: Time = Time::from_secs(1200);

enum Step {
    Scale(usize, u32),
    Begin(ClusterAction),
    End(ClusterAction),
    /// With the pod's serial number, as its id may have gone to another.
    Ready(PodId, u32),
    Gone(PodId, u32),
}

struct Driver<'a> {
    plan: &'a Plan,
    cluster: Cluster,
    classes: Vec<ClassId>,
    oracle: Oracle<'a>,
    dice: Dice,
    now: Time,
    agenda: BTreeMap<(Time, u32), Step>,
    serial: u32,
    notices: Vec<(Time, Notice)>,
}

/// Every notice of the run that a seed makes up.
pub(super) fn drive(seed: u64, pace: Pace) -> Vec<(Time, Notice)> {
    let mut dice = Dice::new(seed);
    let plan = &plan(&mut dice);
    let mut cluster = Cluster::new(plan, pace);
    let classes =
        plan.each_workload().map(|(id, it)| cluster.add_class(id, it.kind, &it.spec.as_ref().unwrap().template));
    let (classes, oracle, agenda) = (classes.collect(), Oracle::new(plan), BTreeMap::new());
    let mut driver =
        Driver { plan, cluster, classes, oracle, dice, now: Time::ZERO, agenda, serial: 0, notices: Vec::new() };
    driver.start();
    while driver.now < END {
        driver.instant();
        let next = driver.agenda.keys().next().map_or(END, |key| key.0).min(driver.cluster.next_deadline());
        driver.now = next.max(driver.now + Duration::INSTANT);
    }
    driver.oracle.check_status(&driver.cluster.status(END));
    driver.notices
}

impl Driver<'_> {
    fn after(&mut self, delay: Duration, step: Step) {
        self.serial += 1;
        self.agenda.insert((self.now + delay, self.serial), step);
    }

    fn start(&mut self) {
        for _ in 0..20 {
            let at = Duration::from_secs(self.dice.below(1000).into());
            if self.dice.one_in(6) {
                let (action, lasts) = (mishap(&mut self.dice, self.plan), self.dice.seconds(&[30, 400]));
                self.after(at, Step::Begin(action.clone()));
                self.after(at + lasts, Step::End(action));
            } else {
                let workload = self.dice.below(self.classes.len() as u32) as usize;
                let backlog = self.plan.workloads[workload].kind == WorkloadKind::Recorded && self.dice.one_in(8);
                let replicas = if backlog { 120 } else { self.dice.pick(&[0, 1, 3, 6, 14]) };
                self.after(at, Step::Scale(workload, replicas));
            }
        }
        for workload in 0..self.classes.len() {
            let replicas = self.dice.below(8);
            self.take_step(Step::Scale(workload, replicas));
        }
        self.reconcile();
        self.cluster.start();
        let notices: Vec<_> = std::iter::from_fn(|| self.cluster.next_notice()).collect();
        self.oracle.meet_first_nodes(&notices);
        notices.into_iter().for_each(|notice| self.take_notice(notice));
        self.oracle.started = true;
    }

    fn instant(&mut self) {
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= self.now) {
            let step = entry.remove();
            self.take_step(step);
        }
        self.if_due(Cluster::run_nodes);
        self.reconcile();
        while self.if_due(Cluster::run_scheduler) {
            self.reconcile();
        }
        self.oracle.check_nothing_waits_in_vain();
        self.if_due(Cluster::run_autoscaler);
    }

    /// Returns whether there were notices.
    fn if_due(&mut self, run: fn(&mut Cluster, Time)) -> bool {
        let before = self.notices.len();
        if self.cluster.next_deadline() <= self.now {
            run(&mut self.cluster, self.now);
        }
        while let Some(notice) = self.cluster.next_notice() {
            self.take_notice(notice);
        }
        self.notices.len() > before
    }

    fn take_step(&mut self, step: Step) {
        let is_current = |pod, serial| self.oracle.pods.get(&pod).is_some_and(|pod: &Pod| pod.serial == serial);
        match step {
            Step::Scale(workload, replicas) => {
                self.oracle.replicas[workload] = replicas;
                self.cluster.set_replicas(self.now, WorkloadId(workload as u32), replicas);
            }
            Step::Begin(action) => {
                self.oracle.note_action(&action);
                self.cluster.begin(self.now, &action);
            }
            Step::End(action) => self.cluster.end(self.now, &action),
            Step::Ready(pod, serial) if is_current(pod, serial) && !self.oracle.pods[&pod].terminating => {
                self.oracle.pod(pod).ready = true;
                self.cluster.set_ready(self.now, pod, true);
            }
            Step::Gone(pod, serial) if is_current(pod, serial) => self.remove(pod),
            Step::Ready(..) | Step::Gone(..) => {}
        }
    }

    fn reconcile(&mut self) {
        for workload in 0..self.classes.len() {
            let live = self.oracle.pods.iter().filter(|(_, pod)| pod.workload == workload && !pod.terminating);
            let mut live: Vec<_> = live.map(|(id, _)| *id).collect();
            for _ in live.len()..self.oracle.replicas[workload] as usize {
                self.create(workload);
            }
            while live.len() > self.oracle.replicas[workload] as usize {
                let pod = live.swap_remove(self.dice.below(live.len() as u32) as usize);
                if self.oracle.pods[&pod].node.is_some() {
                    self.cluster.terminate_pod(self.now, pod);
                    self.shut_down(pod);
                } else {
                    self.remove(pod);
                }
            }
        }
    }

    fn create(&mut self, workload: usize) {
        let recorded = (self.plan.workloads[workload].kind == WorkloadKind::Recorded).then(|| RecordedPod {
            created: self.now,
            duration: Duration::ZERO,
            cpu: Milli(self.dice.below(2200).into()),
            memory_bytes: i64::from(self.dice.below(5000)) << 20,
        });
        let id = self.cluster.add_pod(self.now, self.classes[workload], recorded.as_ref());
        self.serial += 1;
        let pod = Pod { workload, serial: self.serial, recorded, node: None, ready: false, terminating: false };
        assert!(self.oracle.pods.insert(id, pod).is_none(), "two pods share {id:?}");
    }

    fn shut_down(&mut self, id: PodId) {
        let pod = self.oracle.pod(id);
        (pod.terminating, pod.ready) = (true, false);
        let (step, delay) = (Step::Gone(id, pod.serial), self.dice.seconds(&[1, 5, 28]));
        self.after(delay, step);
    }

    fn remove(&mut self, pod: PodId) {
        self.oracle.pods.remove(&pod);
        self.cluster.remove_pod(self.now, pod);
    }

    fn take_notice(&mut self, notice: Notice) {
        match &notice {
            Notice::Bound(pod, node) => {
                self.oracle.bind(*pod, self.cluster.node_name(node.unwrap()));
                let delay = self.dice.seconds(&[2, 15, 60]);
                self.after(delay, Step::Ready(*pod, self.oracle.pods[pod].serial));
            }
            Notice::Evicted(pod, cause, _) => {
                self.oracle.check_eviction(*pod, *cause);
                self.shut_down(*pod);
            }
            Notice::Lost(pod, cause) => {
                self.oracle.check_loss(*pod, *cause);
                self.remove(*pod);
            }
            Notice::Resized(group, counts) => self.oracle.check_size(*group, *counts),
            Notice::Event(event) => self.oracle.note_event(event),
        }
        self.notices.push((self.now, notice));
    }
}
