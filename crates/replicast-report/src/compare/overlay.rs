//! The timelines of several scenarios, drawn over each other.

use std::collections::BTreeMap;

use replicast_model::{Plan, Time, WorkloadId};
use replicast_study::{Alternative, Curve, Recording, Series, SideBySide, Unit, WorkloadSeries};

use crate::chart::{Ink, Panel, Stroke, Timeline};
use crate::human::Clock;
use crate::run::{all_nodes, decision_notes};

/// How many workloads get a timeline.
const WORKLOADS: usize = 6;

/// A timeline for each of the workloads whose replicas differ most, with the cluster's nodes below.
pub fn overlays(comparison: &SideBySide) -> Vec<Timeline> {
    let all = comparison.alternatives.as_slice();
    let plans = || all.iter().map(|one| one.case.scenario.plan());
    let end = plans().map(Plan::end).max().unwrap_or(Time::ZERO);
    let clock = plans().map(Clock::of).reduce(|a, b| if a == b { a } else { Clock::default() }).unwrap_or_default();
    let timeline = |name: &str| {
        let series = |title: &str, unit, series| {
            panel(all, title, unit, |plan, recording| {
                Some(recording.curve(Series::Workload(find(plan, name)?, series)).clone())
            })
        };
        let nodes = panel(all, "Ready nodes", Unit::Count, |plan, recording| Some(all_nodes(plan, recording)));
        let panels = [
            series("Load", Unit::Number, WorkloadSeries::Load),
            series("Replicas", Unit::Count, WorkloadSeries::Replicas),
            series("Ready pods", Unit::Count, WorkloadSeries::Ready),
            series("CPU use over requests", Unit::Share, WorkloadSeries::Utilization),
            series("Backlog", Unit::Number, WorkloadSeries::Backlog),
            nodes,
        ];
        Timeline::new(name, clock, end, panels.into_iter().flatten().collect())
    };
    let timelines = by_difference(all).into_iter().map(timeline);
    let mut timelines: Vec<_> = timelines.filter(|timeline| !timeline.panels.is_empty()).take(WORKLOADS).collect();
    let sides: Vec<_> = all.iter().map(|one| (one.name.as_str(), one.case.scenario.plan())).collect();
    let notes = decision_notes(&sides, &timelines.iter().map(|timeline| timeline.title.as_str()).collect::<Vec<_>>());
    timelines.iter_mut().zip(notes).for_each(|(timeline, notes)| timeline.notes = notes);
    timelines
}

fn find(plan: &Plan, name: &str) -> Option<WorkloadId> {
    plan.each_workload().find(|(_, workload)| *workload.name == *name).map(|(id, _)| id)
}

/// A line for each scenario, unless all are at 0 throughout. All but the base's are dashed, so that none hides another.
fn panel(
    all: &[Alternative],
    title: &str,
    unit: Unit,
    curve: impl Fn(&Plan, &Recording) -> Option<Curve>,
) -> Option<Panel> {
    let (mut panel, mut rises) = (Panel::new(title, unit), false);
    for (index, one) in all.iter().enumerate() {
        let plan = one.case.scenario.plan();
        let Some(mut curve) = one.run.recording.as_ref().and_then(|recording| curve(plan, recording)) else { continue };
        rises |= curve.extremes(Time::ZERO..plan.end()).is_some_and(|(_, most)| most > 0.0);
        if all.iter().any(|other| other.case.scenario.plan().end() > plan.end()) {
            curve.set(plan.end(), f64::INFINITY);
        }
        panel = panel.line(&one.name, Ink::nth(index), if index == 0 { Stroke::Solid } else { Stroke::Dashed }, &curve);
    }
    rises.then_some(panel)
}

/// The workloads' names, by how far their mean replicas are apart.
fn by_difference(all: &[Alternative]) -> Vec<&str> {
    let mut spans = BTreeMap::<&str, (f64, f64)>::new();
    for one in all {
        for (workload, totals) in one.case.scenario.plan().workloads.iter().zip(&one.run.totals.workloads) {
            let (least, most) = spans.entry(&workload.name).or_insert((f64::INFINITY, 0.0));
            (*least, *most) = (least.min(totals.mean_replicas), most.max(totals.mean_replicas));
        }
    }
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by(|(_, a), (_, b)| (b.1 - b.0).total_cmp(&(a.1 - a.0)).then(b.1.total_cmp(&a.1)));
    spans.into_iter().map(|(name, _)| name).collect()
}
