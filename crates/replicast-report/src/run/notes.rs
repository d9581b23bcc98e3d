//! The decisions of several plans side by side, for the cursor of a timeline that overlays them.

use std::collections::BTreeSet;

use replicast_model::{Plan, Time};

use super::reasons::Reasons;
use crate::chart::PAGE_NOTES;

/// For each named workload, what the autoscaler of every named plan had last decided, at as many moments as a page has
/// room for.
pub(crate) fn decision_notes(sides: &[(&str, &Plan)], workloads: &[&str]) -> Vec<Vec<(Time, String)>> {
    let of_side = |(_, plan): &(&str, &Plan)| {
        let find = |name: &&str| plan.each_workload().find(|(_, workload)| *workload.name == **name).map(|(id, _)| id);
        let ids: Vec<_> = workloads.iter().map(find).collect();
        let mut reasons = Reasons::new(plan, &ids.iter().flatten().copied().collect::<Vec<_>>());
        replicast_engine::run(plan, &mut reasons);
        ids.into_iter().map(|id| reasons.workloads.remove(&id?)).map(|kept| kept.unwrap_or_default().notes).collect()
    };
    let notes: Vec<Vec<_>> = sides.iter().map(of_side).collect();
    let room = (PAGE_NOTES / (workloads.len() * sides.len()).max(1)).max(1);
    let of_workload = |index: usize| {
        let moments: BTreeSet<_> = notes.iter().flat_map(|side| &side[index]).map(|(time, _)| *time).collect();
        let note = |&time: &Time| {
            let latest = sides.iter().zip(&notes).filter_map(|((name, _), side)| {
                let (_, words) = side[index][..side[index].partition_point(|(at, _)| *at <= time)].last()?;
                Some(format!("\n{name}: {words}"))
            });
            (time, latest.collect())
        };
        moments.iter().step_by(moments.len().div_ceil(room).max(1)).map(note).collect()
    };
    (0..workloads.len()).map(of_workload).collect()
}
