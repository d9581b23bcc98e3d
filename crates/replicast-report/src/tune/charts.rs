//! The plots of `tune`.

use replicast_model::{Plan, WorkloadId};
use replicast_study::tune::{Aim, Choice, Tuning};
use replicast_study::{Curve, Recording, Series, Unit, WorkloadSeries};

use super::aim_name;
use crate::chart::{Chart, Ink, Panel, Stroke, Timeline};
use crate::human::Clock;

/// The plots, each with the stem of its file's name.
pub fn charts(tuning: &Tuning) -> Vec<(&'static str, Chart)> {
    let balanced = tuning.choices.iter().find(|choice| choice.aim == Aim::Balanced);
    balanced
        .or(tuning.choices.first())
        .map(|after| ("before-after", before_and_after(tuning, after).into()))
        .into_iter()
        .collect()
}

/// The pods before and after, and for one workload its load against what those pods can take.
fn before_and_after(tuning: &Tuning, after: &Choice) -> Timeline {
    let plan = tuning.today.scenario.plan();
    let tuned: Vec<_> = tuning.advice.iter().filter_map(|advice| advice.workload).collect();
    let record = |plan: &Plan| {
        let mut recording = Recording::only(plan, tuned.iter().copied());
        replicast_engine::run(plan, &mut recording);
        recording
    };
    let sides = [("today", Ink::Orange, record(plan)), (aim_name(after.aim), Ink::Blue, record(after.scenario.plan()))];
    let holdout = (tuning.cut < plan.end()).then_some(tuning.cut..plan.end());
    let pods = Panel::new("Ready pods", Unit::Count).shade("held out from the search", Ink::Grey, holdout.as_slice());
    let pods = sides.iter().fold(pods, |panel, (label, ink, recording)| {
        let ready = tuned.iter().map(|id| recording.curve(Series::Workload(*id, WorkloadSeries::Ready)));
        panel.line(*label, *ink, Stroke::Solid, &Curve::sum(ready))
    });
    let mut panels = vec![pods];
    if let [id] = tuned[..] {
        panels.extend(sides.iter().filter_map(|(label, ink, recording)| pressure(label, *ink, recording, id)));
    }
    Timeline::new(format!("{}: before and after", plan.name), Clock::of(plan), plan.end(), panels)
}

/// The load against the capacity or, with nothing to limit a pod, the CPU use against the requests.
fn pressure(label: &str, ink: Ink, recording: &Recording, id: WorkloadId) -> Option<Panel> {
    let record = recording.workload(id)?;
    let panel = if record.capacity.steps().iter().any(|(_, capacity)| capacity.is_finite() && *capacity > 0.0) {
        Panel::new(format!("Load, {label}"), Unit::Number)
            .line("offered", Ink::Grey, Stroke::Area, record.curve(WorkloadSeries::Load))
            .line("capacity of the Ready pods", ink, Stroke::Solid, &record.capacity)
    } else {
        let used = record.curve(WorkloadSeries::Utilization);
        Panel::new(format!("CPU, {label}"), Unit::Share).line("used, of the requests", ink, Stroke::Solid, used)
    };
    Some(panel.shade("overloaded", Ink::Red, &record.overloads))
}
