//! The totals of several scenarios, a row for each.

use std::collections::BTreeMap;

use replicast_model::Reason;
use replicast_study::{Alternative, Comparison, Measure, Range, Unit, WorkloadTotal};

use super::relative_change;
use crate::Text;
use crate::check::told_apart;
use crate::human::{amount, list};

/// The totals that sum up a difference, the weightiest first.
const TELLING: [WorkloadTotal; 6] = {
    use WorkloadTotal::{LongestOverload, MaxPendingTime, OverRequest, PeakReplicas, Reversals, Unserved};
    [Unserved, LongestOverload, PeakReplicas, Reversals, MaxPendingTime, OverRequest]
};
/// Past so many workloads, only the telling totals of each are shown.
const FEW_WORKLOADS: usize = 3;

pub(super) struct Row {
    name: String,
    measure: Measure,
    /// For each scenario that has this total.
    values: Vec<Option<Range>>,
}

/// The cost, and the totals that are not the same throughout. With few workloads, their telling totals too.
pub(super) fn rows(all: &[Alternative]) -> Vec<Row> {
    let (mut rows, mut by_name) = (Vec::<Row>::new(), BTreeMap::new());
    for (column, one) in all.iter().enumerate() {
        let plan = one.case.scenario.plan();
        for measure in Measure::all(plan) {
            let index = *by_name.entry(measure.name(plan)).or_insert_with_key(|name| {
                rows.push(Row { name: name.clone(), measure, values: vec![None; all.len()] });
                rows.len() - 1
            });
            rows[index].values[column] = Some(one.ranges.range(measure));
        }
    }
    let few = all.iter().all(|one| one.case.scenario.plan().workloads.len() <= FEW_WORKLOADS);
    let one_group = all.iter().all(|one| one.case.scenario.plan().cluster.node_groups.len() == 1);
    rows.retain(|row| {
        let differs = (1..all.len()).any(|column| row.differs(column));
        match row.measure {
            Measure::Cost => true,
            Measure::Workload(_, total) if TELLING[..3].contains(&total) => differs || few,
            Measure::Workload(_, total) => differs && (few || TELLING.contains(&total)),
            Measure::Group(..) if row.measure.unit() == Unit::Money => differs && !one_group,
            // These repeat `scaleUps` and `scaleDowns`.
            Measure::Events(Reason::SuccessfulRescale | Reason::ScalingReplicaSet) => false,
            Measure::Group(..) | Measure::Events(_) => differs,
        }
    });
    rows.sort_by_key(|row| matches!(row.measure, Measure::Events(_)));
    rows
}

/// The few changes from the base that matter most, for a sentence.
pub(super) fn gist(rows: &[Row], column: usize) -> String {
    let weight = |row: &Row| match row.measure {
        Measure::Cost => Some(0),
        Measure::Workload(_, total) => TELLING.iter().position(|telling| *telling == total).map(|at| at + 1),
        _ => None,
    };
    let mut changed: Vec<_> = rows.iter().filter(|row| row.differs(column)).collect();
    changed.sort_by_key(|row| weight(row).unwrap_or(usize::MAX));
    let words = changed.iter().filter_map(|row| {
        let (before, after, unit) = (row.values[0]?.mean, row.values[column]?.mean, row.measure.unit());
        let (from, to) = told_apart(before, after, unit);
        Some(format!("{} {} from {from} to {to}", row.name, if after < before { "falls" } else { "rises" }))
    });
    match list(words.take(3), 3) {
        words if !words.is_empty() => words,
        _ if changed.is_empty() => "every total is the same".to_owned(),
        _ => "it has other workloads or node groups".to_owned(),
    }
}

impl Row {
    fn differs(&self, column: usize) -> bool {
        let mean = |column: usize| self.values[column].map_or(0.0, |range| range.mean);
        Comparison::NotEqual.holds(mean(column), mean(0))
    }

    pub(super) fn cells(&self) -> Vec<Text> {
        let unit = self.measure.unit();
        let cell = |(column, range): (usize, &Option<Range>)| {
            let Some(range) = range else { return Text::new() };
            let (least, most) = (amount(range.min, unit), amount(range.max, unit));
            let spread = if least == most { String::new() } else { format!(" [{least} to {most}]") };
            let base = self.values[0].filter(|_| self.differs(column));
            let change = base.map(|base| relative_change(base.mean, range.mean, unit)).filter(|text| !text.is_empty());
            Text::from(amount(range.mean, unit))
                .faint(spread)
                .plain(change.map(|text| format!(" ({text})")).unwrap_or_default())
        };
        std::iter::once(Text::from(&self.name)).chain(self.values.iter().enumerate().map(cell)).collect()
    }
}
