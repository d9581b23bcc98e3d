//! The result of `replicast compare`.

mod overlay;
mod totals;

use std::collections::BTreeSet;

use replicast_study::{Alternative, Code, Finding, SideBySide, Unit};
use serde_json::{Value, json};

pub use overlay::overlays;

use crate::chart::Timeline;
use crate::check::{actual, capped, expectations_json, explanation, mark};
use crate::human::{count, list, share};
use crate::run::{add_ranges, run_json};
use crate::settings::{brief, short_names};
use crate::{Doc, Table, Text, Tone, voice};

/// The most rows of a table, and the most findings and failures of each scenario, so that it all fits a comment.
const ROWS: usize = 60;
const ITEMS: usize = 4;

/// What differs, what that does to each total, and how the expectations fare. Only a page shows the charts.
pub fn comparison_doc(comparison: &SideBySide, timelines: Vec<Timeline>) -> Doc {
    let mut doc = Doc::new();
    let all = comparison.alternatives.as_slice();
    let Some((base, others)) = all.split_first() else { return doc };
    let rows = totals::rows(all);
    doc.title(format!("{} against {}", base.name, list(others.iter().map(|other| &other.name), 4)));
    let (tone, verdict) = verdict(all);
    doc.verdict(tone, verdict);
    let gist = |(other, column): (&Alternative, _)| {
        Text::new().strong(&other.name).plain(format!(": {}.", totals::gist(&rows, column)))
    };
    doc.list(others.iter().zip(1..).map(gist));

    doc.heading("What differs");
    if comparison.differences.is_empty() {
        doc.paragraph("No setting that bears on scaling, outside the files that they name.");
    }
    let paths: Vec<_> = comparison.differences.iter().take(ROWS).map(|difference| difference.path.as_str()).collect();
    let mut names = short_names(&paths).into_iter();
    let differences = comparison.differences.iter().map(|difference| {
        let name = Text::new().code(label(&difference.path, names.next()));
        std::iter::once(name).chain(difference.values.iter().map(|value| brief(value).into()))
    });
    doc.table(capped(side_by_side("setting", all), differences, ROWS));

    doc.append(findings(base, others));
    for timeline in timelines {
        doc.chart(timeline);
    }

    doc.heading(match base.case.runs {
        1 => "Totals".to_owned(),
        runs => format!("Totals: the mean and range of {}", count(runs, "run")),
    });
    doc.table(capped(side_by_side("total", all), rows.iter().map(totals::Row::cells), ROWS));
    doc.append(expectations(all));
    let mut seen = BTreeSet::new();
    let assumed = all.iter().flat_map(|one| one.case.scenario.assumptions()).map(|assumption| assumption.to_string());
    let assumed = assumed.filter(|words| seen.insert(words.clone())).take(ROWS).map(Text::prose);
    doc.details("Assumed", Doc::new().list(assumed).clone());
    doc
}

/// `{"runs", "differences"}`, with each run as `replicast run` prints it.
pub fn comparison_json(comparison: &SideBySide) -> Value {
    let run = |one: &Alternative| {
        let mut run = run_json(&one.case.scenario, &one.run.totals, one.run.findings.as_deref().unwrap_or_default());
        run["name"] = json!(one.name);
        run["expect"] = expectations_json(&one.case);
        if one.case.runs > 1 {
            add_ranges(&mut run, one.case.scenario.plan(), &one.ranges);
        }
        run
    };
    json!({"runs": comparison.alternatives.iter().map(run).collect::<Value>(), "differences": comparison.differences})
}

/// `+12%`; nothing where there is no base to relate to, or where the values are themselves in percent.
pub(crate) fn relative_change(before: f64, after: f64, unit: Unit) -> String {
    if before == 0.0 || unit == Unit::Share {
        return String::new();
    }
    format!("{}{}", if after < before { '-' } else { '+' }, share((after / before - 1.0).abs()))
}

/// A long path by its object and the end that sets it apart.
fn label(path: &str, end: Option<String>) -> String {
    let Some(((object, field), end)) = path.split_once(':').zip(end) else { return path.to_owned() };
    let mut ends = field.rmatch_indices('.').map(|(at, _)| &field[at + 1..]).skip(2);
    match ends.find(|longer| longer.len() >= end.len()) {
        Some(end) if field.len() > end.len() + 15 => format!("{object}:...{end}"),
        _ => path.to_owned(),
    }
}

fn side_by_side(corner: &str, all: &[Alternative]) -> Table {
    Table::new(std::iter::once(corner).chain(all.iter().map(|one| one.name.as_str())))
}

fn verdict(all: &[Alternative]) -> (Tone, String) {
    let failing: Vec<_> = all.iter().filter(|one| !one.case.holds()).map(|one| &one.name).collect();
    let cost = |one: &Alternative| one.ranges.range(replicast_study::Measure::Cost).mean;
    let cheapest = all.iter().filter(|one| one.case.holds()).min_by(|a, b| cost(a).total_cmp(&cost(b)));
    let cheapest = cheapest.filter(|least| all.iter().any(|one| one.case.holds() && cost(one) > cost(least)));
    let cheapest = |among| cheapest.map(|least| format!(" {among}{} costs least.", least.name)).unwrap_or_default();
    if all.iter().all(|one| one.case.checks.is_empty()) {
        (Tone::Neutral, format!("There are no expectations to check.{}", cheapest("Of these, ")))
    } else if failing.is_empty() {
        (Tone::Good, format!("Every expectation holds.{}", cheapest("Of these, ")))
    } else {
        (Tone::Bad, format!("Expectations fail in {}.{}", list(failing, 4), cheapest("Of the others, ")))
    }
}

fn expectations(all: &[Alternative]) -> Doc {
    let mut seen = BTreeSet::new();
    let texts = all.iter().flat_map(|one| &one.case.checks).map(|check| &check.expectation.text);
    let row = |text: &String| {
        let cell = |one: &Alternative| {
            let check = one.case.checks.iter().find(|check| check.expectation.text == *text);
            check.map_or(Text::new(), |check| mark(check.failure.is_none()).plain(format!(" {}", actual(check))))
        };
        std::iter::once(Text::new().code(text)).chain(all.iter().map(cell)).collect::<Vec<_>>()
    };
    let mut doc = Doc::new();
    if all.iter().any(|one| !one.case.checks.is_empty()) {
        let rows = texts.filter(|text| seen.insert(*text)).map(row);
        doc.heading("Expectations").table(capped(side_by_side("expect", all), rows, ROWS));
    }
    for one in all {
        for (check, failure) in one.case.failures().take(ITEMS) {
            let headline = Text::from(format!("{}: ", one.name)).code(&check.expectation.text);
            doc.item(Tone::Bad, headline, explanation(&one.case, check, failure));
        }
    }
    doc
}

/// The base's findings, and for each of the others those that came and went.
fn findings(base: &Alternative, others: &[Alternative]) -> Doc {
    fn keyed(one: &Alternative) -> Vec<((Code, Option<&str>), &Finding)> {
        let name = |id: replicast_model::WorkloadId| &*one.case.scenario.plan().workloads[id.index()].name;
        one.run
            .findings
            .iter()
            .flatten()
            .map(|finding| ((finding.code(), finding.workload.map(name)), finding))
            .collect()
    }
    let words = |one: &Alternative, prefix: &str, finding: &Finding| {
        let message = voice::finding(finding, &one.case.scenario).message;
        Text::new().plain(format!("{prefix}{}: ", finding.code().name())).then(Text::prose(message))
    };
    let known = keyed(base);
    let mut items =
        vec![(base, known.iter().take(ITEMS).map(|(_, finding)| words(base, "", finding)).collect::<Vec<_>>())];
    for other in others {
        let own = keyed(other);
        let new = own.iter().filter(|(key, _)| known.iter().all(|(known, _)| known != key));
        let mut lines: Vec<_> = new.take(ITEMS).map(|(_, finding)| words(other, "New, ", finding)).collect();
        let gone = known.iter().filter(|(key, _)| own.iter().all(|(own, _)| own != key));
        let gone = gone
            .map(|((code, name), _)| name.map_or(code.name().to_owned(), |name| format!("{} of {name}", code.name())));
        lines.extend(Some(list(gone, 6)).filter(|gone| !gone.is_empty()).map(|gone| format!("Gone: {gone}.").into()));
        items.push((other, lines));
    }
    items.retain(|(_, lines)| !lines.is_empty());
    let mut doc = Doc::new();
    if !items.is_empty() {
        doc.heading("Findings");
    }
    for (one, lines) in items {
        doc.item(Tone::Neutral, &one.name, Doc::new().list(lines).clone());
    }
    doc
}
