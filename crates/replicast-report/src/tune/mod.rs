//! The result of `tune`: text, JSON, plots and the patch.

mod charts;
mod json;
mod patch;
mod tables;

use replicast_engine::Totals;
use replicast_model::{Plan, Time, WorkloadId};
use replicast_study::tune::{
    Advice, Aim, Breach, Choice, Fate, HIGHER_LOAD, Note, Patches, SLOW_READY, Span, Stress, Tuning,
};

pub use charts::charts;
pub use json::json;
pub use patch::{PATCH_MARK, patch_files};

use crate::chart::Chart;
use crate::human::{Clock, amount, count, duration, list, money, share};
use crate::settings::set_options;
use crate::{Doc, Text, Tone};

/// A smaller share of lost load is left to the tables.
const NOTABLE_LOSS: f64 = 0.001;
/// The most names in a sentence.
const NAMED: usize = 5;

/// For people. `charts` are those of [`charts`], or none.
pub fn doc(tuning: &Tuning, patches: &Patches, charts: &[(&str, Chart)]) -> Doc {
    let plan = tuning.today.scenario.plan();
    let mut doc = Doc::new();
    doc.title(format!("{}: tuning over {}", plan.name, duration(plan.duration)));
    if let Some(names) = noted(tuning, Note::ReadinessAssumed) {
        doc.paragraph(Text::prose(format!(
            "The readiness delay of {names} was assumed, so any advice must also hold with pods that take {}s to be Ready. \
             State `lifecycle.ready` for advice that fits better.",
            SLOW_READY.secs_f64()
        )));
    }
    doc.append(overload(tuning));
    let (tone, verdict) = verdict(tuning);
    doc.verdict(tone, Text::prose(verdict));
    if !tuning.settings.is_empty() {
        doc.heading("What to change").append(tables::changes(tuning));
    }
    doc.list(left_alone(tuning).into_iter().chain(limits(tuning)).chain(cautions(tuning)).map(Text::prose));
    if !tuning.choices.is_empty() {
        doc.heading("Today and the choices").append(tables::choices(tuning));
        doc.list(tuning.choices.iter().map(|choice| about(choice, tuning)));
    }
    for (_, chart) in charts {
        doc.chart(chart.clone());
    }
    if !patches.objects.is_empty() {
        doc.heading("The patch").append(patch::doc(patches));
    }
    if !patches.by_hand.is_empty() {
        doc.heading("To change by hand").code("sh", set_options(&patches.by_hand));
    }
    doc.heading("How it was checked").list(method(tuning).into_iter().map(Text::prose));
    doc
}

fn name(plan: &Plan, workload: Option<WorkloadId>) -> &str {
    workload.map_or("the other parameters", |id| &plan.workloads[id.index()].name)
}

fn noted(tuning: &Tuning, note: Note) -> Option<String> {
    let plan = tuning.today.scenario.plan();
    let workloads = tuning.notes.iter().filter(|(_, each)| *each == note);
    Some(list(workloads.map(|(id, _)| name(plan, Some(*id))), NAMED)).filter(|names| !names.is_empty())
}

/// `$12.30 (12% less)`.
fn cost_against(cost: f64, today: f64) -> String {
    let change = share(((cost / today - 1.0).abs() * 1000.0).round() / 1000.0);
    if cost == today || today == 0.0 {
        return money(cost);
    }
    format!("{} ({change} {})", money(cost), if cost < today { "less" } else { "more" })
}

/// Where today loses load and the advice would too, that matters more than any saving.
fn overload(tuning: &Tuning) -> Doc {
    let (plan, mut doc) = (tuning.today.scenario.plan(), Doc::new());
    let advised = &tuning.best().unwrap_or(&tuning.today).whole.workloads;
    let losing = plan.workloads.iter().zip(&tuning.today.whole.workloads).zip(advised);
    let losing = losing.filter(|((_, today), advised)| today.unserved.min(advised.unserved) > NOTABLE_LOSS);
    let losses = list(
        losing.map(|((workload, today), _)| format!("{} of the load of {}", share(today.unserved), workload.name)),
        NAMED,
    );
    if !losses.is_empty() {
        let cure = tuning.choices.iter().find(|choice| choice.aim == Aim::Cure);
        let price =
            cure.map(|cure| format!(" The cure costs {}:", cost_against(cure.whole.cost, tuning.today.whole.cost)));
        doc.verdict(Tone::Warning, format!("Today's settings leave {losses} unserved.{}", price.unwrap_or_default()));
        if let Some(cure) = cure {
            doc.code("sh", set_options(&cure.settings));
        }
        doc.paragraph(Text::prose(
            "For a checked patch that ends it, add `--set 'tune.require=[\"*.unserved < 0.1%\"]'`.",
        ));
    }
    doc
}

fn verdict(tuning: &Tuning) -> (Tone, String) {
    let today = tuning.today.whole.cost;
    if let Some(best) = tuning.best().filter(|best| !best.settings.is_empty()) {
        let met = if tuning.require.is_empty() { "with no more risk" } else { "and the requirements are met" };
        let (changes, cost) = (count(best.settings.len(), "change"), cost_against(best.whole.cost, today));
        let held = if best.holdout.is_some() {
            " That also holds on the end of the trace, which the search never saw."
        } else {
            ""
        };
        return (Tone::Good, format!("With {changes} the cost goes from {} to {cost}, {met}.{held}", money(today)));
    }
    let failed = tuning.advice.iter().find_map(|advice| match &advice.fate {
        Fate::Failed(breach) => Some(breach),
        _ => None,
    });
    let any_fits = tuning.advice.iter().all(|advice| !matches!(advice.fate, Fate::Unmet));
    match (failed, tuning.today_breaks.is_empty()) {
        (Some(_), holds) if tuning.advice.len() > 1 => (
            if holds { Tone::Warning } else { Tone::Bad },
            "There is no patch: none of the search's picks held.".to_owned(),
        ),
        (Some(breach), holds) => (
            if holds { Tone::Warning } else { Tone::Bad },
            format!("There is no patch: the search's pick failed. {}", broke(breach)),
        ),
        (None, true) => (Tone::Good, "There is no patch: nothing that holds up is at least 1% cheaper.".to_owned()),
        (None, false) if any_fits => {
            (Tone::Bad, "There is no patch: no settings meet the requirements with room to spare.".to_owned())
        }
        (None, false) => (Tone::Bad, "There is no patch: no settings meet the requirements.".to_owned()),
    }
}

fn broke(breach: &Breach) -> String {
    let span = match breach.span {
        Span::Searched => "With all the changes together",
        Span::Holdout => "On the holdout",
        Span::Whole => "Over the whole trace",
    };
    let stress = match breach.stress {
        Stress::None => "",
        Stress::SlowPods => " and with slow pods",

        _ => " and with more load",
    };
    let [actual, bound] = [breach.actual, breach.bound].map(|value| amount(value, breach.unit));
    match &breach.requirement {
        Some(requirement) => format!("{span}{stress}, {actual} breaks `{requirement}`."),
        None if actual == bound => format!("{span}{stress}, {} is just above today's {bound}.", breach.name),
        None => format!("{span}{stress}, {} is {actual} against today's {bound}.", breach.name),
    }
}

/// What today's settings break, and in a fleet which autoscalers stay as they are and why.
fn left_alone(tuning: &Tuning) -> Vec<String> {
    let plan = tuning.today.scenario.plan();
    let today = tuning.today_breaks.iter().filter_map(|breach| Some((breach, breach.requirement.as_ref()?)));
    let today =
        today.map(|(breach, text)| format!("Today breaks `{text}`, with {}.", amount(breach.actual, breach.unit)));
    let mut lines: Vec<_> = today.take(NAMED).collect();
    if tuning.advice.len() > 1 {
        let reason = |advice: &Advice| match &advice.fate {
            Fate::Changed => None,
            Fate::NothingBetter => Some("nothing that holds up is at least 1% cheaper.".to_owned()),
            Fate::Failed(breach) => Some(format!("its pick failed. {}", broke(breach))),
            Fate::Fragile => Some("no settings meet the requirements with room to spare.".to_owned()),
            Fate::Unmet => Some("no settings meet the requirements.".to_owned()),
        };
        let mut by_reason = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (advice, reason) in tuning.advice.iter().filter_map(|advice| Some((advice, reason(advice)?))) {
            by_reason.entry(reason).or_default().push(name(plan, advice.workload));
        }
        lines.extend(
            by_reason.into_iter().map(|(reason, names)| format!("No change to {}: {reason}", list(names, NAMED))),
        );
    }
    lines
}

fn limits(tuning: &Tuning) -> impl Iterator<Item = String> {
    let capacity = noted(tuning, Note::NoCapacity).map(|names| {
        format!("Nothing says how much a pod of {names} can serve, so the targets and the scale-up stay. State `load` and `capacity`.")
    });
    let credentials = noted(tuning, Note::CredentialsInTriggers).map(|names| {
        format!(
            "The thresholds of {names} stay, since a patch would repeat triggers that seem to hold a credential. \
             Move it to a TriggerAuthentication."
        )
    });
    capacity.into_iter().chain(credentials)
}

/// What the holdout could not show, and what the advice does to `expect`.
fn cautions(tuning: &Tuning) -> Vec<String> {
    let has_load = |totals: &Totals| totals.workloads.iter().any(|totals| totals.work.offered > 0.0);
    let is_idle =
        tuning.today.holdout.as_ref().is_some_and(|(totals, _)| !has_load(totals) && has_load(&tuning.today.whole));
    let refused = |advice: &Advice| matches!(&advice.fate, Fate::Failed(breach) if breach.span != Span::Searched);
    let hints = [
        (is_idle, "The holdout has no load, so it shows little. Give a longer trace."),
        (
            tuning.settings.is_empty() && tuning.advice.iter().any(refused),
            "The end of the trace asks more than its start shows. A longer trace helps; `tune.require` can allow some risk.",
        ),
    ];
    let broken = tuning.unexpected.iter().take(NAMED).map(|breach| {
        let (line, actual) = (breach.requirement.as_ref().unwrap_or(&breach.name), amount(breach.actual, breach.unit));
        format!(
            "The advice breaks `{line}` of the scenario's `expect`, with {actual}. Add it to `tune.require` to keep it."
        )
    });
    hints.into_iter().filter(|(applies, _)| *applies).map(|(_, hint)| hint.to_owned()).chain(broken).collect()
}

fn aim_name(aim: Aim) -> &'static str {
    match aim {
        Aim::Cheapest => "cheapest",
        Aim::Balanced => "balanced",
        Aim::Safest => "safest",
        Aim::Cure => "cure",
    }
}

fn about(choice: &Choice, tuning: &Tuning) -> Text {
    let what = match choice.aim {
        Aim::Cheapest => "fits the searched span with no margin, and shows the most that can be saved.".to_owned(),
        Aim::Balanced if tuning.settings.is_empty() => "was the search's pick, and is not advised.".to_owned(),
        Aim::Balanced => "is the advice: round values, few changes, and checked under stress.".to_owned(),
        Aim::Safest => "passes the same checks with the least risk that today's cost allows.".to_owned(),
        Aim::Cure => {
            let cured = choice.searched.workloads.iter().all(|totals| totals.overloaded_time.millis() == 0);
            let cost = cost_against(choice.whole.cost, tuning.today.whole.cost);
            format!(
                "{} today's overload on the searched span, for {cost}.",
                if cured { "ends" } else { "cuts but cannot end" }
            )
        }
    };
    Text::new().strong(aim_name(choice.aim)).plain(format!(" {what}"))
}

fn method(tuning: &Tuning) -> Vec<String> {
    let plan = tuning.today.scenario.plan();
    let clock = Clock::of(plan);
    let required = match tuning.require.as_slice() {
        [] => "Required: unserved, longestOverload, overRequest and reversals no worse than today's.".to_owned(),
        written => format!("Required: {}.", list(written.iter().map(|each| format!("`{}`", each.text)), NAMED)),
    };
    let holdout = if tuning.cut < plan.end() {
        let (seen, unseen) = (clock.span(Time::ZERO, tuning.cut), duration(plan.end() - tuning.cut));
        format!("The search saw {seen}. The last {unseen} were held out, and only checked its pick.")
    } else {
        "Nothing was held out, so nothing shows that the advice holds on other traffic.".to_owned()
    };
    let stress = format!(
        "The pick also had to hold with {} more load, and was tried with wider swings, jitter, other seeds and other controller offsets.",
        share(HIGHER_LOAD - 1.0)
    );
    vec![required, holdout, stress, format!("It took {}.", count(tuning.runs, "run"))]
}
