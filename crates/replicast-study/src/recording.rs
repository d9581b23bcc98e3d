//! The observer that keeps what happened when.

use std::ops::Range;
use std::sync::Arc;

use replicast_cluster::GroupCounts;
use replicast_engine::{Counts, Flow, HpaSync, Observer};
use replicast_hpa::Decision;
use replicast_model::{GroupId, HpaSpec, Plan, Time, WorkloadId};

use crate::{Curve, GroupSeries, Series, WorkloadSeries};

/// The series of a run and, where asked, its decisions.
#[derive(Clone, Debug)]
pub struct Recording {
    workloads: Vec<Option<Box<WorkloadRecord>>>,
    groups: Vec<[Curve; GroupSeries::ALL.len()]>,
}

/// What is kept of one workload.
#[derive(Clone, Debug, Default)]
pub struct WorkloadRecord {
    series: [Curve; WorkloadSeries::ALL.len()],
    /// What the Ready pods can serve; infinite while nothing limits them.
    pub capacity: Curve,
    /// The stretches with the load above that.
    pub overloads: Vec<Range<Time>>,
    /// The HPA's syncs, if they were asked for. Each stands until the next.
    pub syncs: Option<Vec<RecordedSync>>,
}

/// One sync of an HPA.
#[derive(Clone, Debug)]
pub struct RecordedSync {
    /// The spec that it followed.
    pub spec: Arc<HpaSpec>,
    /// What it decided.
    pub decision: Decision,
}

impl Recording {
    /// Keeps the series of every workload and node group.
    pub fn new(plan: &Plan) -> Self {
        Self::only(plan, plan.each_workload().map(|(id, _)| id))
    }

    /// Keeps the series of these workloads, and of every node group.
    pub fn only(plan: &Plan, workloads: impl IntoIterator<Item = WorkloadId>) -> Self {
        let mut records = vec![None; plan.workloads.len()];
        workloads.into_iter().for_each(|id| records[id.index()] = Some(Box::default()));
        Self { workloads: records, groups: vec![Default::default(); plan.cluster.node_groups.len()] }
    }

    /// Also keeps the syncs of the workloads whose series it keeps.
    pub fn with_decisions(mut self) -> Self {
        self.workloads.iter_mut().flatten().for_each(|record| record.syncs = Some(Vec::new()));
        self
    }

    /// A series, which has no steps if it was not kept.
    pub fn curve(&self, series: Series) -> &Curve {
        static NOTHING: Curve = Curve::new();
        match series {
            Series::Workload(id, series) => self.workload(id).map_or(&NOTHING, |record| record.curve(series)),
            Series::Group(id, series) => &self.groups[id.index()][series as usize],
        }
    }

    /// What was kept of a workload.
    pub fn workload(&self, workload: WorkloadId) -> Option<&WorkloadRecord> {
        self.workloads[workload.index()].as_deref()
    }
}

impl WorkloadRecord {
    /// The sync that stands at a moment, if syncs were kept.
    pub fn sync_at(&self, time: Time) -> Option<&RecordedSync> {
        let syncs = self.syncs.as_ref()?;
        syncs[..syncs.partition_point(|sync| sync.decision.time <= time)].last()
    }

    /// One of its series.
    pub fn curve(&self, series: WorkloadSeries) -> &Curve {
        &self.series[series as usize]
    }
}

impl Observer for Recording {
    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {
        let Some(record) = &mut self.workloads[workload.index()] else { return };
        let [replicas, ready, pending, ..] = &mut record.series;
        replicas.set(now, counts.replicas.into());
        ready.set(now, counts.ready.into());
        pending.set(now, counts.pending.into());
    }

    fn flow(&mut self, workload: WorkloadId, flow: &Flow) {
        let Some(record) = &mut self.workloads[workload.index()] else { return };
        let [.., load, backlog, utilization] = &mut record.series;
        load.set(flow.from, flow.load);
        backlog.set_growing(flow.from, flow.backlog, flow.backlog_slope);
        utilization.set(flow.from, flow.utilization());
        record.capacity.set(flow.from, flow.capacity);
        if flow.overloaded() && flow.from < flow.until {
            match record.overloads.last_mut().filter(|last| last.end == flow.from) {
                Some(last) => last.end = flow.until,
                None => record.overloads.push(flow.from..flow.until),
            }
        }
    }

    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {
        if let Some(syncs) = self.workloads[workload.index()].as_mut().and_then(|record| record.syncs.as_mut()) {
            syncs.push(RecordedSync { spec: sync.controller.spec().clone(), decision: sync.decision.clone() });
        }
    }

    fn group(&mut self, now: Time, group: GroupId, counts: GroupCounts) {
        let [nodes, target] = &mut self.groups[group.index()];
        nodes.set(now, counts.nodes.into());
        target.set(now, counts.target.into());
    }
}
