//! The panels of a run's timelines.

use replicast_hpa::Binding;
use replicast_model::{GroupId, NodeGroup, Plan, Time};
use replicast_study::{Curve, GroupSeries, Recording, Run, Series, Unit, WorkloadRecord, WorkloadSeries};

use super::reasons::WorkloadReasons;
use crate::chart::{Ink, Panel, Stretches, Stroke};
use crate::voice::binding_name;

/// More lines than this in one panel cannot be told apart.
const MOST_LINES: usize = 6;
/// More node groups than this are added up.
const MOST_GROUPS: usize = 4;

/// The Ready nodes of all groups together.
pub(crate) fn all_nodes(plan: &Plan, recording: &Recording) -> Curve {
    sum_of_groups(plan, recording, GroupSeries::Nodes)
}

fn sum_of_groups(plan: &Plan, recording: &Recording, series: GroupSeries) -> Curve {
    let groups = (0..).map(GroupId).take(plan.cluster.node_groups.len());
    Curve::sum(groups.map(|group| recording.curve(Series::Group(group, series))))
}

fn peak(curve: &Curve) -> f64 {
    curve.steps().iter().map(|(_, value)| *value).filter(|value| value.is_finite()).fold(0.0, f64::max)
}

/// Load against capacity, any backlog, the pods, and the metrics against their targets. Titles start with `prefix`.
pub(super) fn workload(prefix: &str, record: &WorkloadRecord, reasons: &WorkloadReasons, end: Time) -> Vec<Panel> {
    use WorkloadSeries::*;
    let panel = |title, unit| Panel::new(format!("{prefix}{title}"), unit);
    let shaded = |panel: Panel| panel.shade("overloaded", Ink::Red, &record.overloads);
    let mut panels = Vec::new();

    if peak(record.curve(Load)) > 0.0 {
        let (mut load, room) = (panel("Load", Unit::Number), peak(&record.capacity) / peak(record.curve(Load)));
        if room > 0.0 {
            // Far more capacity than load would flatten the load.
            let stroke = if room > 5.0 { Stroke::Limit } else { Stroke::Solid };
            load = load.line("capacity of the Ready pods", Ink::Orange, stroke, &record.capacity);
        }
        panels.push(shaded(load.line("offered", Ink::Blue, Stroke::Area, record.curve(Load))));
    }
    if record.curve(Backlog).extremes(Time::ZERO..end).is_some_and(|(_, most)| most > 0.0) {
        panels.push(panel("Backlog", Unit::Number).line("waiting", Ink::Purple, Stroke::Area, record.curve(Backlog)));
    }

    let mut pods = pods(panel("Pods", Unit::Count), record.curve(Ready), record.curve(Replicas));
    if peak(&reasons.max_replicas) > 0.0 {
        pods = pods.line("maxReplicas", Ink::Red, Stroke::Limit, &reasons.max_replicas);
    }
    let rule = |(binding, spans): (&Binding, &Vec<_>)| Stretches {
        label: binding_name(*binding).to_owned(),
        ink: ink(*binding),
        spans: spans.clone(),
    };
    let rules = reasons.bindings.iter().filter(|(binding, _)| !reasons.polled || **binding != Binding::Disabled);
    pods.strip_title = "Decided by:";
    pods.strip = rules.map(rule).collect();
    panels.push(shaded(pods));

    if peak(record.curve(Utilization)) > 0.0 {
        let used = panel("CPU", Unit::Share).line(
            "used, of the requests",
            Ink::Blue,
            Stroke::Solid,
            record.curve(Utilization),
        );
        let target = &reasons.cpu_target;
        panels.push(shaded(if peak(target) > 0.0 {
            used.line("target", Ink::Black, Stroke::Dashed, target)
        } else {
            used
        }));
    }
    if reasons.ratios.values().any(|(_, ratio)| peak(ratio) > 0.0) {
        let ratios = reasons.ratios.values().take(MOST_LINES).enumerate();
        let metrics = ratios.fold(panel("Metric over target", Unit::Share), |panel, (index, (name, ratio))| {
            panel.line(name, Ink::nth(index), Stroke::Solid, ratio)
        });
        panels.push(metrics.line("target", Ink::Black, Stroke::Dashed, &Curve::from_iter([(Time::ZERO, 1.0)])));
    }
    panels
}

fn pods(panel: Panel, ready: &Curve, desired: &Curve) -> Panel {
    panel.line("Ready", Ink::Green, Stroke::Area, ready).line("desired", Ink::Black, Stroke::Solid, desired)
}

fn ink(binding: Binding) -> Ink {
    match binding {
        Binding::Metric => Ink::Blue,
        Binding::Tolerance => Ink::Grey,
        Binding::UpWindow => Ink::Yellow,
        Binding::DownWindow => Ink::Sky,
        Binding::UpPolicy => Ink::Orange,
        Binding::DownPolicy => Ink::Purple,
        Binding::MaxReplicas => Ink::Red,
        Binding::MinReplicas => Ink::Green,
        Binding::Failed | Binding::Disabled => Ink::Black,
    }
}

/// The replicas of each workload if they are few and all recorded, else the pods of all together.
pub(super) fn fleet(run: &Run<'_>, recording: &Recording) -> Panel {
    let each = run.plan.each_workload().map(|(id, workload)| Some((&workload.name, recording.workload(id)?)));
    match each.collect::<Option<Vec<_>>>().filter(|each| each.len() <= MOST_LINES) {
        Some(each) => {
            each.iter().enumerate().fold(Panel::new("Replicas", Unit::Count), |panel, (index, (name, record))| {
                panel.line(&***name, Ink::nth(index), Stroke::Solid, record.curve(WorkloadSeries::Replicas))
            })
        }
        None => pods(Panel::new("Pods of all workloads", Unit::Count), &run.overview.ready, &run.overview.replicas),
    }
}

/// The nodes, by group if there are few, and the pods that wait for one.
pub(super) fn cluster(run: &Run<'_>) -> Vec<Panel> {
    let (plan, recording, groups) = (run.plan, &run.recording, &run.plan.cluster.node_groups);
    let nodes = |title: String, curve: &dyn Fn(GroupSeries) -> Curve, most: f64| {
        Panel::new(title, Unit::Count)
            .line("Ready", Ink::Sky, Stroke::Area, &curve(GroupSeries::Nodes))
            .line("asked for", Ink::Blue, Stroke::Solid, &curve(GroupSeries::Target))
            .line("maximum", Ink::Red, Stroke::Limit, &Curve::from_iter([(Time::ZERO, most)]))
    };
    let mut panels: Vec<_> = match groups.len() {
        0 => return Vec::new(),
        2..=MOST_GROUPS => {
            let of_group = |(id, group): (GroupId, &NodeGroup)| {
                let curve = |series| recording.curve(Series::Group(id, series)).clone();
                nodes(format!("{}: Nodes", group.name), &curve, group.max.into())
            };
            (0..).map(GroupId).zip(groups).map(of_group).collect()
        }
        _ => {
            let most = groups.iter().map(|group| f64::from(group.max)).sum();
            vec![nodes("Nodes".to_owned(), &|series| sum_of_groups(plan, recording, series), most)]
        }
    };
    if peak(&run.overview.pending) > 0.0 {
        panels.push(Panel::new("Pending pods", Unit::Count).line(
            "on no node",
            Ink::Red,
            Stroke::Area,
            &run.overview.pending,
        ));
    }
    panels
}
