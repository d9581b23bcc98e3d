//! The words for expectations: how each fared, and why one failed.

mod annotations;
mod junit;
mod suite;

use replicast_input::Location;
use replicast_model::Plan;
use replicast_study::{Breach, Case, Check, Comparison, Failure, Subject, Unit, When};
use serde_json::{Value, json};

pub use suite::SuiteReport;
pub(crate) use suite::capped;

use crate::human::{self, Clock, count};
use crate::{Doc, Table, Text, Tone, voice};

/// How many of a failing run's findings are shown.
const FINDINGS: usize = 3;

/// A line for each expectation of a run, and below them why each failed that did.
pub fn expectations(case: &Case) -> Doc {
    let mut table = Table::new([""; 3]);
    for check in &case.checks {
        table.row([mark(check.failure.is_none()), Text::new().code(&check.expectation.text), actual(check).into()]);
    }
    let mut doc = Doc::new();
    doc.table(table);
    for (check, failure) in case.failures() {
        doc.item(Tone::Bad, Text::new().code(&check.expectation.text), explanation(case, check, failure));
    }
    doc
}

/// Each expectation of a run as `{"expect", "file", "line", "holds", "actual", "bound"}`, and more of one that failed.
pub fn expectations_json(case: &Case) -> Value {
    let one = |check: &Check| {
        let Check { expectation, verdict, failure } = check;
        let mut value = json!({
            "expect": expectation.text,
            "file": expectation.location.file_name(),
            "line": expectation.location.line(),
            "holds": verdict.holds,
            "actual": verdict.actual,
            "bound": verdict.bound,
        });
        if let Some(failure) = failure {
            value["brokeAt"] = json!(failure.breach.broke.then_some(failure.breach.moment.time));
            value["reasons"] = json!(reasons(case.scenario.plan(), &failure.breach));
            value["failedRuns"] = json!(failure.runs);
            value["seed"] = json!(failure.trial.seed);
        }
        value
    };
    case.checks.iter().map(one).collect()
}

pub(crate) fn mark(holds: bool) -> Text {
    if holds { Text::new().toned(Tone::Good, "ok") } else { Text::new().toned(Tone::Bad, "FAIL") }
}

/// `file:line`.
fn place(location: &Location) -> String {
    location.line().map_or(location.file_name().to_owned(), |line| format!("{}:{line}", location.file_name()))
}

/// Two values that differ, with as many digits as it takes to show it.
pub(crate) fn told_apart(first: f64, second: f64, unit: Unit) -> (String, String) {
    let rounded = (human::amount(first, unit), human::amount(second, unit));
    if rounded.0 != rounded.1 || Comparison::Equal.holds(first, second) {
        return rounded;
    }
    let exact = |value: f64, decimals: usize| match unit {
        Unit::Share => format!("{:.decimals$}%", value * 100.0),
        Unit::Seconds => replicast_model::Duration::from_secs_f64(value).to_string(),
        Unit::Money => format!("${value:.decimals$}"),
        Unit::Count | Unit::Number | Unit::Hours => format!("{value:.decimals$}"),
    };
    (2..12).map(|decimals| (exact(first, decimals), exact(second, decimals))).find(|(a, b)| a != b).unwrap_or(rounded)
}

/// What was measured: `12%`, `as low as 1`.
pub(crate) fn actual(check: &Check) -> String {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let (value, _) = told_apart(check.verdict.actual, check.verdict.bound, check.expectation.unit());
    match (check.expectation.subject, check.expectation.comparison) {
        (Subject::Series(_, When::During(..)), Less | AtMost) => format!("as high as {value}"),
        (Subject::Series(_, When::During(..)), Greater | AtLeast) => format!("as low as {value}"),
        (Subject::Series(_, When::By(_)), _) if !check.verdict.holds => format!("no nearer than {value}"),
        _ => value,
    }
}

/// `expected below 0.1%, got 12%`.
fn mismatch(check: &Check) -> String {
    let (_, bound) = told_apart(check.verdict.actual, check.verdict.bound, check.expectation.unit());
    let relation = match check.expectation.comparison {
        Comparison::Less => "below ",
        Comparison::AtMost => "at most ",
        Comparison::Equal => "",
        Comparison::NotEqual => "anything but ",
        Comparison::AtLeast => "at least ",
        Comparison::Greater => "above ",
    };
    format!("expected {relation}{bound}, got {}", actual(check))
}

/// The sentences on a failure: expected against actual, and when and why.
fn sentences(case: &Case, check: &Check, failure: &Failure) -> ([String; 2], Vec<String>) {
    let plan = case.scenario.plan();
    let moment = Clock::of(plan).moment(failure.breach.moment.time);
    let runs = match case.runs {
        1 => String::new(),
        runs => {
            format!(" It failed in {} of {}, first with seed {}.", failure.runs, count(runs, "run"), failure.trial.seed)
        }
    };
    let when = match check.expectation.subject {
        Subject::Series(_, When::At(_)) => "That was at",
        _ if failure.breach.broke => "It first broke at",
        _ => "It was not met by",
    };
    let reasons = reasons(plan, &failure.breach);
    let end = if reasons.is_empty() { '.' } else { ':' };
    (
        [
            format!("{}: {}.{runs}", place(&check.expectation.location), mismatch(check)),
            format!("{when} {moment}{end}"),
        ],
        reasons,
    )
}

pub(crate) fn explanation(case: &Case, check: &Check, failure: &Failure) -> Doc {
    let ([what, when], reasons) = sentences(case, check, failure);
    let mut doc = Doc::new();
    doc.paragraph(what).paragraph(when).list(reasons.iter().map(Text::prose));
    doc
}

/// The worst findings of a failing run, each with its remedy.
pub(crate) fn findings(case: &Case) -> Vec<String> {
    let words =
        case.findings.iter().take(FINDINGS).map(|finding| (finding.code(), voice::finding(finding, &case.scenario)));
    words.map(|(code, words)| format!("{}: {} {}", code.name(), words.message, words.remedy)).collect()
}

/// What the workloads and controllers were doing.
fn reasons(plan: &Plan, Breach { moment, responses, .. }: &Breach) -> Vec<String> {
    let (mut lines, cluster) = (Vec::new(), &moment.cluster);
    for workload in &moment.workloads {
        lines.extend(voice::workload_lines(plan, moment.time, workload));
        lines.extend(responses.iter().filter(|(id, _)| *id == workload.id).map(|(_, sync)| {
            let time = Clock::of(plan).moment_near(sync.decision.time, moment.time);
            format!("Then, at {time}, the HPA {}.", voice::decision_line(&sync.spec, &sync.decision))
        }));
        let pending = cluster.pending.iter().filter(|pending| pending.workload == workload.id);
        lines.extend(pending.map(|pending| voice::pending_line(plan, pending) + "."));
    }
    for group in &cluster.groups {
        let name = &plan.cluster.node_groups[group.group.index()].name;
        lines.push(format!("Node group {name}: {}.", voice::group_line(plan, group)));
    }
    lines.extend(cluster.nodes.iter().map(|node| voice::node_line(plan, node) + "."));
    lines
}
