//! Findings: what went wrong in a run, with the evidence.
//!
//! [`Findings`] watches the run as it goes, and keeps a fixed amount for each workload however long the run is.

mod attempts;
mod cpu;
mod faults;
mod finding;
mod held;
mod keda;
mod overload;
mod setup;
mod spell;
mod syncs;
mod workload;

use replicast_cluster::{Cluster, ClusterEvent, DrainFailure, GroupCounts, NodeName, Outlook, Refusal};
use replicast_engine::{Counts, Flow, HpaSync, KedaPoll, Observer, Totals, WorkloadEvent};
use replicast_input::Scenario;
use replicast_model::{Duration, GroupId, Plan, Time, WorkloadId, WorkloadKind};

use self::attempts::ScaleUps;
pub use self::finding::{Attempt, Attempts, Climb, Code, Fault, Finding, Idle, Outage, Severity, Swings, Symptom};
use self::held::HeldNodes;
use self::overload::Shock;
use self::setup::setup_findings;
pub use self::spell::{Loss, Spell};
use self::workload::{About, Watch, is_placeholder};

/// Watches a run of a scenario for what deserves a finding.
#[derive(Clone, Debug)]
pub struct Findings {
    plan: Plan,
    /// How old the use in a CPU sample can be when the HPA reads it.
    sample_lag: Duration,
    found: Vec<Finding>,
    workloads: Vec<Watch>,
    held: HeldNodes,
    scale_ups: ScaleUps,
    nodes_capped: bool,
    /// When stuck pods may next be looked at.
    next_look: Time,
}

impl Findings {
    /// An observer for a run of this scenario, with any seed or load factor.
    pub fn new(scenario: &Scenario) -> Self {
        let plan = scenario.plan().clone();
        Self {
            sample_lag: plan.resolution * 2,
            found: setup_findings(scenario),
            workloads: plan.workloads.iter().map(Watch::new).collect(),
            held: HeldNodes::new(&plan),
            scale_ups: ScaleUps::new(plan.cluster.node_groups.len()),
            nodes_capped: false,
            next_look: Time::ZERO,
            plan,
        }
    }

    /// The findings of the finished run, worst first.
    pub fn into_findings(self, totals: &Totals) -> Vec<Finding> {
        let (mut findings, end) = (self.found, Time::ZERO + totals.duration);
        for ((watch, (id, workload)), totals) in
            self.workloads.into_iter().zip(self.plan.each_workload()).zip(&totals.workloads)
        {
            watch.conclude(About { id, workload, totals, end }, self.nodes_capped, &mut findings);
        }
        self.held.conclude(&self.plan, end, &mut findings);
        findings.extend(self.scale_ups.conclude(totals));
        findings.sort_by(|a, b| {
            let by_harm = b.severity.cmp(&a.severity).then(b.loss.share.total_cmp(&a.loss.share));
            by_harm.then((a.code(), a.workload).cmp(&(b.code(), b.workload)))
        });
        findings
    }

    /// Asks why pods are stuck now, since the scheduler's own report may be from before the last nodes came.
    /// That visits the whole cluster, so each look waits as long again as the run has lasted.
    fn look_at_stuck_pods(&mut self, now: Time, cluster: &Cluster) {
        self.next_look = now + now.elapsed();
        for pending in cluster.status(now).pending.into_iter().filter(|each| matches!(each.outlook, Outlook::Stuck(_)))
        {
            let watch = &mut self.workloads[pending.workload.index()];
            (watch.misfits, watch.most_stuck) = (pending.misfits, watch.most_stuck.max(pending.pods));
        }
    }

    fn took_pod(&mut self, now: Time, workload: usize, node: NodeName, lost: bool) {
        let evicted = &self.plan.workloads[workload];
        if !matches!(evicted.kind, WorkloadKind::Pod | WorkloadKind::Recorded) && !is_placeholder(evicted) {
            self.workloads[workload].overload.shock(now, Shock::Drained(node, lost));
        }
    }
}

impl Observer for Findings {
    #[inline]
    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {
        self.workloads[workload.index()].counts(now, counts);
    }

    #[inline]
    fn flow(&mut self, workload: WorkloadId, flow: &Flow) {
        self.workloads[workload.index()].flow(flow, self.sample_lag);
    }

    #[inline]
    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {
        self.workloads[workload.index()].sync(sync);
    }

    fn poll(&mut self, workload: WorkloadId, poll: &KedaPoll<'_>) {
        self.workloads[workload.index()].poll(poll);
    }

    fn workload_event(&mut self, now: Time, workload: WorkloadId, event: &WorkloadEvent) {
        self.workloads[workload.index()].event(now, event);
    }

    fn group(&mut self, now: Time, group: GroupId, counts: GroupCounts) {
        self.held.resized(&self.plan, now, group, counts.nodes);
    }

    fn finish(&mut self, end: Time, cluster: &Cluster) {
        if self.workloads.iter().any(|watch| watch.stuck.is_some()) {
            self.look_at_stuck_pods(end, cluster);
        }
    }

    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, cluster: &Cluster) {
        match event {
            ClusterEvent::FailedScheduling { workload, misfits, .. } => {
                self.workloads[workload.index()].misfits.clone_from(misfits);
            }
            // A group in back-off will be tried again, so its pods are not stuck.
            ClusterEvent::NotTriggerScaleUp { workload, groups, pods }
                if !groups.iter().any(|(_, refusal)| matches!(refusal, Refusal::Backoff(_))) =>
            {
                let watch = &mut self.workloads[workload.index()];
                watch.most_stuck = watch.most_stuck.max(*pods);
                if watch.stuck.replace(groups.to_vec()).is_some() && now > self.next_look {
                    self.look_at_stuck_pods(now, cluster);
                }
            }
            ClusterEvent::MaxNodesTotalReached { .. } => self.nodes_capped = true,
            &ClusterEvent::Evicted { workload, node, lost } => self.took_pod(now, workload.index(), node, lost),
            ClusterEvent::TriggeredScaleUp(scale_up) => self.scale_ups.chosen(scale_up),
            ClusterEvent::ScaledUpGroup(increase) => self.scale_ups.asked(now, increase.group),
            ClusterEvent::NodeReady { node, .. } => self.scale_ups.arrived(node.group),
            &ClusterEvent::ScaleUpFailed { group, backoff_until, .. } => {
                self.scale_ups.failed(now, group, false, backoff_until)
            }
            &ClusterEvent::ScaleUpTimedOut { group, backoff_until, .. } => {
                self.scale_ups.failed(now, group, true, backoff_until)
            }
            &ClusterEvent::NodeStays(node, stay) => self.held.stays(&self.plan, now, node, stay),
            &ClusterEvent::ScaleDownFailed(node, DrainFailure::EvictionRefused(workload, why)) => {
                self.held.drain_refused(&self.plan, now, node, workload, why);
            }
            &ClusterEvent::RemovingNode { node, lost, pods } => {
                self.held.release(&self.plan, now, node);
                for index in (0..self.workloads.len()).take_while(|_| lost && pods > 0) {
                    if self.workloads[index].lost_pod.take() == Some(now) {
                        self.took_pod(now, index, node, true);
                    }
                }
            }
            _ => {}
        }
    }
}
