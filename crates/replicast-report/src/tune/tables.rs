//! The tables of `tune`.

use std::collections::BTreeSet;

use replicast_engine::{Totals, WorkloadTotals};
use replicast_study::WorkloadTotal;
use replicast_study::tune::{Advice, Change, Choice, Tuning};
use serde_json::Value;

use super::{aim_name, cost_against, name};
use crate::human::{amount, count, money};
use crate::settings::{brief, short_names};
use crate::{Doc, Table, Text};

/// The totals that stand for risk.
const RISKS: [WorkloadTotal; 4] =
    [WorkloadTotal::Unserved, WorkloadTotal::LongestOverload, WorkloadTotal::OverRequest, WorkloadTotal::Reversals];
/// Others that are shown where they are not 0.
const OTHER_RISKS: [WorkloadTotal; 3] =
    [WorkloadTotal::MaxWait, WorkloadTotal::Restarts, WorkloadTotal::InterruptedJobs];

/// A path without what all of an autoscaler's paths have.
fn label(path: &str) -> String {
    let (object, field) = path.split_once(":spec.").unwrap_or(("", path));
    let rules = field.rsplit_once("behavior.").map(|(_, rules)| rules);
    match field.split_once("].") {
        _ if !object.starts_with("hpa/") && !object.starts_with("scaledobject/") => short_names(&[path]).concat(),
        None if field == "metrics" => "metrics[0] averageUtilization".to_owned(),
        Some((item, rest)) if rules.is_none() => format!("{item}] {}", rest.rsplit('.').next().unwrap_or(rest)),
        _ => rules.unwrap_or(field).to_owned(),
    }
}

/// Policies as `10%/60s`, and a list of one metric as its target.
fn shown(value: &Value) -> String {
    let policy = |policy: &Value| {
        let unit = if policy["type"] == "Percent" {
            "%"
        } else if policy["value"] == 1 {
            " pod"
        } else {
            " pods"
        };
        Some(format!("{}{unit}/{}s", policy.get("value")?, policy.get("periodSeconds")?))
    };
    let policies = value.as_array().and_then(|items| items.iter().map(policy).collect::<Option<Vec<_>>>());
    let target = ["target/averageUtilization", "targetAverageUtilization"]
        .map(|key| value.pointer(&format!("/0/resource/{key}")));
    let target = target[0].or(target[1]).filter(|_| value.get(1).is_none());
    policies.map_or_else(|| brief(target.unwrap_or(value)), |policies| policies.join(", "))
}

/// Each change, with what it buys.
pub(super) fn changes(tuning: &Tuning) -> Doc {
    let plan = tuning.today.scenario.plan();
    let skipped = usize::from(tuning.advice.len() == 1);
    let mut table = Table::new(["workload", "setting", "today", "advised", "what it buys"].into_iter().skip(skipped));
    for advice in &tuning.advice {
        for (index, change) in advice.changes.iter().enumerate() {
            let owner = if index == 0 { name(plan, advice.workload) } else { "" };
            let cells =
                [owner.to_owned(), label(&change.setting.path), shown(&change.from), shown(&change.setting.value)];
            table.row(cells.into_iter().chain([buys(change, advice)]).skip(skipped));
        }
    }
    let mut doc = Doc::new();
    doc.table(table);
    if tuning.advice.iter().any(|advice| advice.changes.len() > 1) {
        doc.paragraph(Text::new().faint("Each is set against the other changes without it, so apply them together."));
    }
    if skipped == 0 && !plan.cluster.node_groups.is_empty() {
        doc.paragraph(
            Text::new().faint("A workload's saving is priced by its requests; the totals below count the nodes."),
        );
    }
    doc
}

fn buys(change: &Change, advice: &Advice) -> String {
    let Some(without) = &change.without else { return "the others are not valid without it".to_owned() };
    let saved = without.cost - advice.totals.cost;
    let cost =
        (saved != 0.0).then(|| format!("{} {}", if saved > 0.0 { "saves" } else { "costs" }, money(saved.abs())));
    let own = advice.own.and_then(|index| without.workloads.get(index).zip(advice.totals.workloads.get(index)));
    let moves = own.into_iter().flat_map(|(before, after)| {
        RISKS.into_iter().chain(OTHER_RISKS).map(move |total| (total, total.read(before), total.read(after)))
    });
    let gain = |(_, before, after): &(WorkloadTotal, f64, f64)| (before - after) / before;
    let greatest = moves.filter(|each| gain(each) > 0.05).min_by(|a, b| gain(b).total_cmp(&gain(a)));
    let risk = greatest.map(|(total, before, after)| {
        format!("cuts {} from {} to {}", total.name(), amount(before, total.unit()), amount(after, total.unit()))
    });
    let margin = (saved <= 0.0 && risk.is_none()).then(|| "holds up under stress".to_owned());
    cost.into_iter().chain(risk).chain(margin).collect::<Vec<_>>().join("; ")
}

/// A column for today and for each choice: the whole trace, the holdout, and for one autoscaler the settings.
pub(super) fn choices(tuning: &Tuning) -> Doc {
    let all = || [&tuning.today].into_iter().chain(&tuning.choices);
    let names = tuning.choices.iter().map(|choice| aim_name(choice.aim));
    let mut table = Table::new(["", "today"].into_iter().chain(names));
    let mut row = |label: Text, cell: &dyn Fn(&Choice) -> String| {
        table.row([label].into_iter().chain(all().map(cell).map(Text::from)));
    };
    let fleet = tuning.advice.iter().filter(|advice| advice.workload.is_some()).count() > 1;
    let tuned: Vec<_> = tuning.advice.iter().filter_map(|advice| advice.workload).collect();
    let worst = |total: WorkloadTotal, totals: &Totals| {
        let of_tuned = tuned.iter().filter_map(|id| totals.workloads.get(id.index()));
        of_tuned.map(|each: &WorkloadTotals| total.read(each)).fold(0.0, f64::max)
    };
    let occurs = |total: &WorkloadTotal| all().any(|choice| worst(*total, &choice.whole) > 0.0);
    let risks: Vec<_> = RISKS.into_iter().chain(OTHER_RISKS.into_iter().filter(occurs)).collect();
    let holdout: fn(&Choice) -> Option<&Totals> = |choice| choice.holdout.as_ref().map(|(totals, _)| totals);
    let whole: fn(&Choice) -> Option<&Totals> = |choice| Some(&choice.whole);
    for (title, span) in [("whole trace", whole), ("holdout", holdout)] {
        let Some(today) = span(&tuning.today) else { continue };
        let cell = |choice: &Choice, text: &dyn Fn(&Totals) -> String| span(choice).map(text).unwrap_or_default();
        row(Text::new().strong(format!("{title}: cost")), &|choice| {
            cell(choice, &|totals| cost_against(totals.cost, today.cost))
        });
        for total in &risks {
            let label = format!("  {}{}", if fleet { "worst " } else { "" }, total.name());
            row(label.into(), &|choice| cell(choice, &|totals| amount(worst(*total, totals), total.unit())));
        }
    }
    if tuning.today.holdout.is_some() {
        let holds = |choice: &Choice| choice.holdout.iter().all(|(_, breaches)| breaches.is_empty());
        row("  holds there".into(), &|choice| if holds(choice) { "yes" } else { "no" }.to_owned());
    }
    if fleet {
        row(Text::new().strong("settings"), &|choice| count(choice.settings.len(), "change"));
    } else {
        let changed: BTreeSet<_> = all().flat_map(|choice| &choice.settings).map(|setting| &setting.path).collect();
        for today in tuning.space.iter().filter(|setting| changed.contains(&setting.path)) {
            row(Text::new().code(label(&today.path)), &|choice| {
                let own = choice.settings.iter().find(|setting| setting.path == today.path);
                own.or(choice.settings.is_empty().then_some(today))
                    .map_or("-".to_owned(), |setting| shown(&setting.value))
            });
        }
    }
    let mut doc = Doc::new();
    doc.table(table);
    doc
}
