//! The summary of a run, and the parts that its page shares.

use replicast_model::{GroupId, Time};
use replicast_study::{Case, Curve, Finding, Measure, Run, Severity, Unit, WorkloadSeries};

use super::{answer, charts, tables};
use crate::chart::Sparklines;
use crate::human::{Clock, count, list};
use crate::settings::shell_word;
use crate::{Doc, Text, Tone, expectations, voice};

/// The lines of a screen that findings may take, unless the first needs more.
const FINDINGS_ROOM: isize = 12;

/// How much a summary lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// What fits one screen.
    Screen,
    /// Every workload, finding, expectation and assumption.
    Full,
}

impl Length {
    /// The items to show, and the others.
    fn split<T>(self, items: &[T], on_screen: usize) -> (&[T], &[T]) {
        items.split_at(if self == Self::Full { items.len() } else { on_screen.min(items.len()) })
    }
}

/// The answer, a small chart, the totals, findings, expectations and assumptions.
pub fn summary(run: &Run<'_>, length: Length) -> Doc {
    let mut doc = opening(run);
    doc.sparklines(sparklines(run)).append(totals(run, length));
    let mut room = FINDINGS_ROOM;
    let fits = |finding: &&Finding| {
        let words = voice::finding(finding, run.scenario);
        room -= (words.message.len() + words.remedy.len()).div_ceil(95) as isize + 1;
        room -= (words.details.len() + words.settings.len()) as isize;
        room >= 0
    };
    let (shown, others) = length.split(&run.findings, run.findings.iter().take_while(fits).count().max(1));
    doc.append(findings(run, shown));
    if !others.is_empty() {
        let mut codes: Vec<_> = others.iter().map(|finding| finding.code().name()).collect();
        codes.sort_unstable();
        codes.dedup();
        doc.item(Tone::Neutral, more(others.len(), "more finding").plain(format!(": {}", list(codes, 5))), Doc::new());
    }
    doc.append(expected(run, length)).append(assumptions(run, length));
    doc
}

fn more(items: usize, noun: &str) -> Text {
    Text::new().plain(count(items, noun)).faint(" (see ").code("--full").faint(")")
}

pub(super) fn opening(run: &Run<'_>) -> Doc {
    let mut doc = Doc::new();
    doc.title(answer::title(run)).verdict(answer::tone(run), answer::answer(run));
    doc
}

fn sparklines(run: &Run<'_>) -> Sparklines {
    let plan = run.plan;
    let mut chart = Sparklines::new(Clock::of(plan), plan.end());
    let record = run.sole().and_then(|id| run.recording.workload(id));
    let mut row = |label, unit, curve: &Curve| {
        if curve.extremes(Time::ZERO..plan.end()).is_some_and(|(_, most)| most > 0.0) {
            chart.curve(label, unit, curve);
        }
    };
    for series in [WorkloadSeries::Load, WorkloadSeries::Backlog] {
        record.iter().for_each(|record| row(series.name(), Unit::Number, record.curve(series)));
    }
    row(
        "replicas",
        Unit::Count,
        record.map_or(&run.overview.replicas, |record| record.curve(WorkloadSeries::Replicas)),
    );
    row("nodes", Unit::Count, &charts::all_nodes(plan, &run.recording));
    if record.is_none() {
        row("pending", Unit::Count, &run.overview.pending);
    }
    chart.marks("overload", record.map_or(&[], |record| &record.overloads));
    chart
}

pub(super) fn totals(run: &Run<'_>, length: Length) -> Doc {
    let mut doc = Doc::new();
    if let Some(ranges) = &run.ranges {
        let (runs, cost) = (count(ranges.totals().len(), "run"), tables::cell(run, Measure::Cost));
        doc.paragraph(format!(
            "Over {runs} with other seeds and controller offsets, the cost is {cost}, and the totals are:"
        ));
    }
    let workloads = run.by_attention();
    let mut groups: Vec<_> = (0..).map(GroupId).take(run.totals.node_groups.len()).collect();
    groups.sort_by(|a, b| run.totals.node_groups[b.index()].cost.total_cmp(&run.totals.node_groups[a.index()].cost));
    let ((workloads, more_workloads), (groups, more_groups)) = (length.split(&workloads, 5), length.split(&groups, 3));
    let (mut workloads, mut groups) = (tables::workloads(run, workloads), tables::node_groups(run, groups));
    for (table, others) in [(&mut workloads, more_workloads.len()), (&mut groups, more_groups.len())] {
        if others > 0 {
            table.footer(more(others, "other"));
        }
    }
    doc.table(workloads).table(groups);
    doc
}

/// A section of these findings, unless there are none.
pub(super) fn findings(run: &Run<'_>, findings: &[Finding]) -> Doc {
    let mut doc = Doc::new();
    if !findings.is_empty() {
        doc.heading("Findings").append(finding_items(run, findings));
    }
    doc
}

pub(super) fn finding_items(run: &Run<'_>, findings: &[Finding]) -> Doc {
    let mut doc = Doc::new();
    for finding in findings {
        let words = voice::finding(finding, run.scenario);
        let (tone, severity) = match finding.severity {
            Severity::Critical => (Tone::Bad, "critical"),
            Severity::Warning => (Tone::Warning, "warning"),
            Severity::Note => (Tone::Neutral, "note"),
        };
        let mut body = Doc::new();
        if words.details.is_empty() {
            body.paragraph(Text::prose(&words.message).plain(" ").then(Text::prose(&words.remedy)));
        } else {
            body.paragraph(Text::prose(&words.message)).list(&words.details).paragraph(Text::prose(&words.remedy));
        }
        if !words.settings.is_empty() {
            let settings = words.settings.iter().map(|setting| format!("--set {}", shell_word(setting)));
            body.paragraph(settings.fold(Text::from("Try"), |text, setting| text.plain(" ").code(setting)));
        }
        doc.item(tone, Text::from(finding.code().name()).faint(format!(" ({severity})")), body);
    }
    doc
}

pub(super) fn expected(run: &Run<'_>, length: Length) -> Doc {
    let mut doc = Doc::new();
    let (all, failed) = (run.case.checks.len(), run.case.failures().count());
    if all + run.unjudged == 0 {
        return doc;
    }
    let mut heading = Text::from(format!("Expectations: {} of {all} met", all - failed));
    if run.unjudged > 0 {
        heading = heading.faint(format!("; {} with a baseline left to ", run.unjudged)).code("replicast test");
    }
    let checks = match length {
        Length::Full => run.case.checks.clone(),
        Length::Screen => run.case.failures().take(1).map(|(check, _)| check.clone()).collect(),
    };
    if checks.is_empty() {
        doc.paragraph(heading.plain("."));
    } else {
        doc.heading(heading).append(expectations(&Case { checks, ..run.case.clone() }));
    }
    if length == Length::Screen && failed > 1 {
        let others = run.case.failures().skip(1).map(|(check, _)| format!("`{}`", check.expectation.text));
        doc.item(Tone::Bad, Text::prose(format!("Also not met: {}", list(others, 4))), Doc::new());
    }
    doc
}

/// On a screen, those that matter least are named only by the keys that would replace them.
pub(super) fn assumptions(run: &Run<'_>, length: Length) -> Doc {
    let mut doc = Doc::new();
    let lines: Vec<_> = run.scenario.assumptions().iter().map(ToString::to_string).collect();
    let (shown, others) = length.split(&lines, 3);
    let mut keys: Vec<_> =
        others.iter().filter_map(|line| line.strip_suffix(')')?.rsplit_once('(')).map(|(_, key)| key).collect();
    keys.dedup();
    let rest = (!others.is_empty()).then(|| format!("the defaults of {} (see --full)", list(keys, 14)));
    if !shown.is_empty() {
        doc.heading("Assumed").list(shown.iter().chain(&rest));
    }
    doc
}
