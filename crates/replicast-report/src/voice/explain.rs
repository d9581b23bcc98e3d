//! What `explain` prints: every controller's reasons at one moment of a run.

use replicast_cluster::GroupStatus;
use replicast_hpa::Binding;
use replicast_model::{Plan, Time};
use replicast_study::{Moment, Unsynced, WorkloadMoment};
use serde_json::{Map, Value, json};

use super::account::Account;
use super::cluster::Names;
use super::decide::IN_FULL;
use super::nodes::{group_line, node_line, pending_line, why_it_stays};
use super::troubles::trouble_lines;
use super::{count, keda};
use crate::human::{Clock, compact, number};
use crate::{Doc, Table, Tone};

/// A list of workloads, pods or nodes in text stops here. JSON has them all.
const MOST_LINES: usize = 30;

fn account<'a>(plan: &'a Plan, workload: &'a WorkloadMoment) -> Option<Account<'a>> {
    let (controller, observation) = workload.sync.as_ref().ok()?;
    let template = plan.workloads[workload.id.index()].spec.as_ref().map(|spec| &*spec.template);
    let cooldown_ends = workload.poll().and_then(|keda| keda.poll.cooldown_end());
    Some(Account { clock: Some(Clock::of(plan)), template, cooldown_ends, ..Account::of(controller, observation)? })
}

/// The reasons, for people.
pub fn explanation_doc(plan: &Plan, moment: &Moment) -> Doc {
    let (names, mut doc) = (Names(plan), Doc::new());
    doc.title(format!("{} at {}", plan.name, names.moment(moment.time)));
    let (mut scaled, fixed): (Vec<_>, Vec<_>) = moment.workloads.iter().partition(|each| each.autoscaled);
    if scaled.len() > IN_FULL {
        // Those that a metric alone does not account for come first.
        scaled.sort_by_key(|each| {
            let content = account(plan, each).is_none_or(|it| {
                matches!(it.decision.binding(), Binding::Metric | Binding::Tolerance | Binding::MinReplicas)
            });
            (!each.flow.overloaded(), content)
        });
        let mut table = Table::new(["workload", "decision"]);
        for workload in scaled.iter().take(MOST_LINES) {
            let line = match workload.poll().filter(keda::holds_count) {
                Some(poll) => format!("KEDA {}", keda::poll_line(Clock::of(plan), &poll)),
                None => account(plan, workload).map_or(unsynced(workload).to_owned(), |it| it.line()),
            };
            let line = followed_by(line, trouble_lines(plan, moment.time, workload));
            table.row([names.workload(workload.id).to_owned(), line]);
        }
        let more = if scaled.len() > MOST_LINES {
            format!("There are {} more. ", number((scaled.len() - MOST_LINES) as f64))
        } else {
            String::new()
        };
        doc.table(table).paragraph(format!("{more}Add --only NAME to see the arithmetic of one."));
    } else {
        for workload in scaled {
            doc.append(workload_doc(plan, moment.time, workload));
        }
    }
    let fixed = fixed.iter().filter(|each| each.counts.replicas + each.counts.pods > 0 || moment.workloads.len() == 1);
    section(
        &mut doc,
        "With no autoscaler",
        fixed.map(|each| {
            let line = format!("{}: {}", names.workload(each.id), state(each, moment.time));
            followed_by(line, trouble_lines(plan, moment.time, each))
        }),
    );
    section(&mut doc, "Pending pods", moment.cluster.pending.iter().map(|pending| pending_line(plan, pending) + "."));
    for group in &moment.cluster.groups {
        let choice = choice(plan, moment, group).map(|choice| format!("Its last scale-up, {choice}."));
        doc.heading(format!("Node group {}: {}", names.group(group.group), group_line(plan, group)));
        let mut nodes: Vec<_> = moment.cluster.nodes.iter().filter(|node| node.name.group == group.group).collect();
        nodes.sort_by_key(|node| node.stay == replicast_cluster::Stay::Utilized);
        doc.list(cut(choice.into_iter().chain(nodes.iter().map(|node| node_line(plan, node) + "."))));
    }
    doc
}

/// A workload's pods and its autoscaler's decision, a sentence each.
pub(crate) fn workload_lines(plan: &Plan, now: Time, workload: &WorkloadMoment) -> [String; 2] {
    let account = account(plan, workload);
    let hpa_is_off = account.as_ref().is_some_and(|it| it.decision.current == 0);
    let decision = match (workload.poll().filter(|poll| hpa_is_off || keda::holds_count(poll)), account) {
        _ if !workload.autoscaled && matches!(workload.sync, Err(Unsynced::NotYet)) => "No HPA scales it.".to_owned(),
        (Some(poll), _) => format!("KEDA {}.", keda::poll_line(Clock::of(plan), &poll)),
        (None, Some(account)) => format!("Its HPA {}.", account.line()),
        (None, None) => unsynced(workload).to_owned(),
    };
    let pods = format!("{} has {}.", Names(plan).workload(workload.id), state(workload, now));
    [followed_by(pods, trouble_lines(plan, now, workload)), decision]
}

fn followed_by(line: String, sentences: Vec<String>) -> String {
    if sentences.is_empty() { line } else { format!("{}. {}", line.trim_end_matches('.'), sentences.join(" ")) }
}

fn unsynced(workload: &WorkloadMoment) -> &'static str {
    match workload.sync {
        Ok(_) | Err(Unsynced::NotYet) => "Its HPA has not synced yet.",
        Err(Unsynced::Edited) => "Its HPA was applied again, and has not synced since.",
        Err(Unsynced::NoTarget) => "It does not exist, so its HPA has no target (FailedGetScale).",
        Err(Unsynced::Deleted) => "Its HPA was deleted, so the count stays as it is.",
    }
}

fn workload_doc(plan: &Plan, now: Time, workload: &WorkloadMoment) -> Doc {
    let mut doc = Doc::new();
    doc.heading(format!("{}: {}", Names(plan).workload(workload.id), state(workload, now)));
    let troubles = trouble_lines(plan, now, workload);
    if !troubles.is_empty() {
        doc.paragraph(troubles.join(" "));
    }
    if let Some(poll) = workload.poll() {
        doc.append(keda::poll_doc(Clock::of(plan), now, &poll));
        if keda::holds_count(&poll) || account(plan, workload).is_some_and(|it| it.decision.current == 0) {
            return doc;
        }
    }
    let subject = if workload.poll().is_some() { "the HPA" } else { "it" };
    match account(plan, workload) {
        Some(account) => {
            let synced = Clock::of(plan).moment_near(account.decision.time, now);
            doc.verdict(account.tone(), format!("At its sync at {synced} {subject} {}.", account.line()))
                .append(account.doc())
        }
        None => doc.verdict(Tone::Neutral, unsynced(workload)),
    };
    doc
}

/// The pods, and the load against what they can serve.
fn state(workload: &WorkloadMoment, now: Time) -> String {
    let WorkloadMoment { counts, flow, .. } = workload;
    let mut text = format!("{}, {} Ready", count(counts.replicas, "replica"), counts.ready);
    text.extend((counts.pending > 0).then(|| format!(", {} pending", counts.pending)));
    if flow.load > 0.0 {
        text += &format!("; load {}", compact(flow.load));
        let verb = if flow.overloaded() { "is above" } else { "of" };
        text.extend(flow.capacity.is_finite().then(|| format!(" {verb} a capacity of {}", compact(flow.capacity))));
    }
    if flow.cpu_demand > flow.cpu_used * 1.01 && flow.ready > 0 {
        text += &format!("; it needs {} cores and can use {}", number(flow.cpu_demand), number(flow.cpu_used));
    }
    text.extend((flow.cpu_warmup > 0.0).then(|| format!("; {} cores are start-up work", number(flow.cpu_warmup))));
    text.extend(
        Some(flow.backlog_at(now))
            .filter(|backlog| *backlog > 0.0)
            .map(|backlog| format!("; backlog {}", compact(backlog))),
    );
    text
}

fn section(doc: &mut Doc, title: &str, lines: impl Iterator<Item = String>) {
    let lines = cut(lines);
    if !lines.is_empty() {
        doc.heading(title).list(lines);
    }
}

fn cut(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut shown: Vec<_> = lines.by_ref().take(MOST_LINES).collect();
    shown.extend(
        Some(lines.count()).filter(|more| *more > 0).map(|more| format!("and {more} more, which --format json lists")),
    );
    shown
}

/// When and why a group was last chosen to grow.
fn choice(plan: &Plan, moment: &Moment, group: &GroupStatus) -> Option<String> {
    let (time, scale_up) = moment.scale_ups.get(group.group.index())?.as_ref()?;
    Some(format!("at {}: {}", Names(plan).moment(*time), Names(plan).choice(scale_up)))
}

/// The reasons, for programs.
pub fn explanation_json(plan: &Plan, moment: &Moment) -> Value {
    let names = Names(plan);
    let workload = |workload: &WorkloadMoment| {
        let counts = workload.counts;
        let mut json = account(plan, workload).map_or(json!({"replicas": counts.replicas}), |account| {
            let mut json = account.json();
            json["syncedAt"] = json!(account.decision.time);
            json
        });
        json["now"] = json!({"replicas": counts.replicas, "ready": counts.ready, "pending": counts.pending, "load": workload.flow.load, "overloaded": workload.flow.overloaded()});
        json["troubles"] = json!(trouble_lines(plan, moment.time, workload));
        if let Some(poll) = workload.poll() {
            json["keda"] = keda::poll_json(Clock::of(plan), &poll);
        }
        let pending = moment.cluster.pending.iter().filter(|pending| pending.workload == workload.id);
        json["pending"] = pending
            .map(|each| json!({"pods": each.pods, "since": each.since, "message": pending_line(plan, each)}))
            .collect();
        (names.workload(workload.id).to_owned(), json)
    };
    let group = |group: &GroupStatus| {
        let nodes = moment.cluster.nodes.iter().filter(|node| node.name.group == group.group);
        let stays = nodes.map(|node| (names.node(node.name), why_it_stays(plan, node).into()));
        let json = json!({
            "nodes": group.counts.nodes,
            "target": group.counts.target,
            "min": group.min,
            "max": group.max,
            "message": group_line(plan, group),
            "lastScaleUp": choice(plan, moment, group),
            "stays": stays.collect::<Map<_, _>>(),
        });
        (names.group(group.group).to_owned(), json)
    };
    json!({
        "at": moment.time,
        "workloads": moment.workloads.iter().map(workload).collect::<Map<_, _>>(),
        "nodeGroups": moment.cluster.groups.iter().map(group).collect::<Map<_, _>>(),
    })
}
