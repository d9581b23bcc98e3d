//! The result of `replicast headroom`.

use std::ops::RangeInclusive;

use replicast_model::{Duration, Plan};
use replicast_study::{Case, Check, Failure, Growth, Headroom};
use serde_json::{Value, json};

use crate::check::{expectations_json, explanation, findings};
use crate::human::{Clock, count, duration, list};
use crate::{Doc, Text, Tone};

/// How many limits are explained, where there are many.
const LIMITS: usize = 3;

/// `{"factor", "breaks"}` and the detail behind them. `breaks` is what fails first just above `factor`.
pub fn headroom_json(plan: &Plan, headroom: &Headroom) -> Value {
    let breaks = headroom
        .deciding_limit()
        .and_then(|(_, case)| in_order(case).first().map(|(check, _)| &check.expectation.text));
    let limits =
        headroom.limits.iter().map(|(factor, case)| json!({"factor": factor, "expect": expectations_json(case)}));
    json!({
        "name": plan.name,
        "factor": headroom.factor(),
        "breaks": breaks,
        "unbrokenUpTo": headroom.unbroken(),
        "holds": headroom.holds.iter().map(|stretch| json!([stretch.start(), stretch.end()])).collect::<Value>(),
        "tried": [headroom.tried.start(), headroom.tried.end()],
        "limits": limits.collect::<Value>(),
    })
}

/// The largest factor, and what breaks above it and why.
pub fn headroom_doc(plan: &Plan, headroom: &Headroom) -> Doc {
    let mut doc = Doc::new();
    let (tone, verdict) = verdict(headroom);
    doc.title(format!("Headroom of {}", plan.name)).verdict(tone, verdict);
    if headroom.holds.len() > 1 {
        let stretches = list(headroom.holds.iter().map(stretch), 8);
        doc.paragraph(format!(
            "More load is not always worse here. The expectations hold {stretches}, and fail in between."
        ));
    }
    let last = headroom.limits.len().saturating_sub(1);
    for (_, (factor, case)) in
        headroom.limits.iter().enumerate().filter(|(index, _)| *index < LIMITS - 1 || *index == last)
    {
        doc.heading(if *factor == 1.0 {
            "What fails at today's load".to_owned()
        } else {
            format!("What breaks at {factor}x")
        });
        for (check, failure) in in_order(case) {
            doc.item(Tone::Bad, Text::new().code(&check.expectation.text), explanation(case, check, failure));
        }
        let findings = findings(case);
        if !findings.is_empty() {
            doc.paragraph("Findings of that run:").list(findings.iter().map(Text::prose));
        }
    }
    let (tried, growth) = (count(headroom.factors, "factor"), growth(plan, headroom.growth));
    doc.paragraph(Text::new().faint(format!("Tried {tried} {}, {growth}.", stretch(&headroom.tried))));
    doc
}

/// The failures of a run, the earliest first.
fn in_order(case: &Case) -> Vec<(&Check, &Failure)> {
    let mut failures: Vec<_> = case.failures().collect();
    failures.sort_by_key(|(_, failure)| failure.breach.moment.time);
    failures
}

fn verdict(headroom: &Headroom) -> (Tone, Text) {
    let breaking = |limit: Option<&(f64, Case)>| {
        let first = limit.and_then(|(factor, case)| Some((factor, in_order(case).first()?.0)));
        first.map_or("That is the most that was tried: `--max` raises it.".to_owned(), |(factor, check)| {
            format!("At {factor}x, `{}` breaks first.", check.expectation.text)
        })
    };
    let then = breaking(headroom.deciding_limit());
    let (tone, words) = match (headroom.factor(), headroom.unbroken()) {
        (None, _) => (Tone::Bad, "The expectations hold at no load that was tried.".to_owned()),
        (Some(factor), None) if factor < 1.0 => (
            Tone::Bad,
            format!("There is no headroom: the expectations hold only up to {factor}x today's load. {then}"),
        ),
        (Some(factor), None) => {
            (Tone::Warning, format!("The expectations fail at today's load, and hold at {factor}x at most. {then}"))
        }
        (Some(factor), Some(unbroken)) if unbroken < factor => {
            let gap = breaking(headroom.limit_above(unbroken));
            (
                Tone::Warning,
                format!(
                    "The expectations hold at {factor}x today's load, but without a gap only up to {unbroken}x. {gap}"
                ),
            )
        }
        (Some(factor), Some(_)) => (Tone::Good, format!("The expectations hold up to {factor}x today's load. {then}")),
    };
    (tone, Text::prose(words))
}

fn stretch(factors: &RangeInclusive<f64>) -> String {
    match (factors.start(), factors.end()) {
        (least, most) if least == most => format!("at {least}x"),
        (least, most) => format!("from {least}x to {most}x"),
    }
}

fn growth(plan: &Plan, growth: Growth) -> String {
    let Growth::Surge { at, ramp, lasts, workload } = growth else {
        return "as if the load had always been that high".to_owned();
    };
    let on = workload.map(|id| format!(" on {}", plan.workloads[id.index()].name)).unwrap_or_default();
    let pace =
        if ramp > Duration::ZERO { format!("builds over {}", duration(ramp)) } else { "comes at once".to_owned() };
    let end = lasts.map_or("to the end".to_owned(), duration);
    format!("as a surge{on} at {} that {pace} and lasts {end}", Clock::of(plan).moment(at))
}
