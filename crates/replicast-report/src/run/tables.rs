//! A run's totals as tables. A column with nothing in it is left out, and several runs give ranges.

use replicast_model::{GroupId, WorkloadId};
use replicast_study::{GroupTotal, Measure, Run, WorkloadTotal};

use crate::Table;
use crate::human::amount;

pub(super) fn workloads(run: &Run<'_>, ids: &[WorkloadId]) -> Table {
    use WorkloadTotal::*;
    let columns = [
        ("peak", PeakReplicas),
        ("mean", MeanReplicas),
        ("at max", TimeAtMax),
        ("ups", ScaleUps),
        ("downs", ScaleDowns),
        ("reversals", Reversals),
        ("unserved", Unserved),
        ("overloaded", OverloadedTime),
        ("over request", OverRequest),
        ("pending", MaxPendingTime),
        ("wait", MaxWait),
        ("evicted", Evictions),
        ("restarts", Restarts),
        ("jobs cut off", InterruptedJobs),
    ];
    let rows = ids
        .iter()
        .map(|id| (&*run.plan.workloads[id.index()].name, columns.map(|(_, total)| Measure::Workload(*id, total))));
    table(run, "workload", columns.map(|(name, _)| name), &rows.collect::<Vec<_>>())
}

pub(super) fn node_groups(run: &Run<'_>, ids: &[GroupId]) -> Table {
    let totals = [GroupTotal::PeakNodes, GroupTotal::NodeHours, GroupTotal::Cost];
    let rows = ids
        .iter()
        .map(|id| (&*run.plan.cluster.node_groups[id.index()].name, totals.map(|total| Measure::Group(*id, total))));
    table(run, "node group", ["peak", "node-hours", "cost"], &rows.collect::<Vec<_>>())
}

fn table<const N: usize>(run: &Run<'_>, kind: &str, names: [&str; N], rows: &[(&str, [Measure; N])]) -> Table {
    let filled =
        |column: &usize| *column == 0 || rows.iter().any(|(_, measures)| range(run, measures[*column]).1 > 0.0);
    let columns: Vec<_> = (0..N).filter(filled).collect();
    let mut table = Table::new([kind].into_iter().chain(columns.iter().map(|column| names[*column])));
    for (name, measures) in rows {
        table.row([(*name).to_owned()].into_iter().chain(columns.iter().map(|column| cell(run, measures[*column]))));
    }
    table
}

/// A total, or its range.
pub(super) fn cell(run: &Run<'_>, measure: Measure) -> String {
    let (least, most) = range(run, measure);
    let (least, most) = (amount(least, measure.unit()), amount(most, measure.unit()));
    if least == most { most } else { format!("{least}..{most}") }
}

fn range(run: &Run<'_>, measure: Measure) -> (f64, f64) {
    let (plain, range) = (measure.read(&run.totals), run.ranges.as_ref().map(|ranges| ranges.range(measure)));
    range.map_or((plain, plain), |range| (range.min, range.max))
}
