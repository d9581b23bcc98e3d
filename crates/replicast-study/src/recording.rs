//! The observer that keeps what happened when.

use std::ops::Range;

use replicast_cluster::GroupCounts;
use replicast_engine::{Counts, Flow, Observer};
use replicast_model::{GroupId, Plan, Time, WorkloadId};

use crate::{Curve, GroupSeries, Series, WorkloadSeries};

/// The series of a run.
#[derive(Clone, Debug)]
pub struct Recording {
    workloads: Vec<Option<Box<WorkloadRecord>>>,
    groups: Vec<[Curve; GroupSeries::ALL.len()]>,
}

/// What is kept of one workload.
#[derive(Clone, Debug, Default)]
pub struct WorkloadRecord {
    series: [Curve; WorkloadSeries::ALL.len()],
    keeps_flows: bool,
    /// What the Ready pods can serve; infinite while nothing limits them.
    pub capacity: Curve,
    /// The stretches with the load above that.
    pub overloads: Vec<Range<Time>>,
}

impl Recording {
    /// Keeps the series of every workload and node group.
    pub fn new(plan: &Plan) -> Self {
        Self::only(plan, plan.each_workload().map(|(id, _)| id))
    }

    /// Keeps the series of these workloads, and of every node group.
    pub fn only(plan: &Plan, workloads: impl IntoIterator<Item = WorkloadId>) -> Self {
        Self::of_series(plan, workloads.into_iter().flat_map(Series::of_workload))
    }

    /// Keeps at least these series. Counts change far less often than rates, so of a fleet they cost little.
    pub fn of_series(plan: &Plan, series: impl IntoIterator<Item = Series>) -> Self {
        let mut records = vec![None::<Box<WorkloadRecord>>; plan.workloads.len()];
        for series in series {
            if let Series::Workload(id, _) = series {
                records[id.index()].get_or_insert_default().keeps_flows |= !series.is_count();
            }
        }
        Self { workloads: records, groups: vec![Default::default(); plan.cluster.node_groups.len()] }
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
        let Some(record) = self.workloads[workload.index()].as_mut().filter(|record| record.keeps_flows) else {
            return;
        };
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

    fn group(&mut self, now: Time, group: GroupId, counts: GroupCounts) {
        let [nodes, target] = &mut self.groups[group.index()];
        nodes.set(now, counts.nodes.into());
        target.set(now, counts.target.into());
    }
}
