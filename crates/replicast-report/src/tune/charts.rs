//! The plots of `tune`.

use replicast_model::{Plan, WorkloadId};
use replicast_study::tune::{Aim, Choice, Tuning};
use replicast_study::{Curve, Recording, Series, Unit, WorkloadSeries};

use super::aim_name;
use crate::chart::{Chart, Ink, Panel, Stroke, Timeline};
use crate::human::Clock;
use crate::run::decision_notes;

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
    let (mut panels, mut notes) = (vec![pods], Vec::new());
    if let [id] = tuned[..] {
        panels.extend(pressure(&sides, id));
        let plans = [("today", plan), (aim_name(after.aim), after.scenario.plan())];
        notes = decision_notes(&plans, &[&plan.workloads[id.index()].name]).concat();
    }
    Timeline { notes, ..Timeline::new(format!("{}: before and after", plan.name), Clock::of(plan), plan.end(), panels) }
}

/// The load against each side's capacity, and each side's CPU use against its requests, as far as there are any.
fn pressure(sides: &[(&str, Ink, Recording)], id: WorkloadId) -> Vec<Panel> {
    let records: Vec<_> =
        sides.iter().filter_map(|(label, ink, all)| Some((*label, *ink, all.workload(id)?))).collect();
    let shows = |curve: &Curve| curve.steps().iter().any(|(_, value)| value.is_finite() && *value > 0.0);
    let mut load = Panel::new("Load and capacity", Unit::Number);
    let mut cpu = Panel::new("CPU used, of the requests", Unit::Share);
    for (index, (label, ink, record)) in records.iter().enumerate() {
        if index == 0 {
            load = load.line("offered", Ink::Grey, Stroke::Area, record.curve(WorkloadSeries::Load));
        }
        if shows(&record.capacity) {
            let shade = if index == 0 { Ink::Yellow } else { Ink::Red };
            load = load.line(*label, *ink, Stroke::Solid, &record.capacity);
            load = load.shade(format!("{label}: overloaded"), shade, &record.overloads);
        }
        cpu = cpu.line(*label, *ink, Stroke::Solid, record.curve(WorkloadSeries::Utilization));
    }
    [load, cpu].into_iter().filter(|panel| panel.lines.iter().any(|line| shows(&line.curve))).collect()
}
