//! The result of `replicast test`, for a terminal, a pull request and programs.

use replicast_input::file_name;
use replicast_study::{Change, Check, Failure, Suite, Tested};
use serde_json::{Value, json};

use super::{expectations_json, explanation, findings, mark, sentences, told_apart};
use crate::compare::relative_change;
use crate::human::{amount, count, number};
use crate::settings::shell_word;
use crate::{Doc, Table, Text, Tone, voice};

/// How many failures, and how many rows of a table, a pull-request comment shows. It can hold 65,536 characters.
const COMMENT_LIMITS: (usize, usize) = (15, 150);

/// A suite, and how it was asked for.
#[derive(Clone, Copy, Debug)]
pub struct SuiteReport<'a> {
    /// What was checked.
    pub suite: &'a Suite,
    /// The words of the command line that a repeat of one run needs too.
    pub options: &'a [String],
}

impl SuiteReport<'_> {
    /// For a terminal or a log, where the end is what is seen.
    pub fn text(self) -> Doc {
        let (tone, verdict) = self.verdict();
        let mut doc = Doc::new();
        doc.table(self.overview(usize::MAX));
        if self.changes().next().is_some() {
            doc.heading("Moved since the baseline").table(self.change_table(usize::MAX));
        }
        doc.append(self.failures(usize::MAX)).verdict(tone, verdict);
        doc
    }

    /// For a job summary or a comment, where the start is.
    pub fn summary(self) -> Doc {
        let ((tone, verdict), (failures, rows)) = (self.verdict(), COMMENT_LIMITS);
        let mut doc = Doc::new();
        doc.title("Autoscaling scenarios").verdict(tone, verdict);
        for error in self.suite.distinct_errors().take(failures) {
            doc.code("text", format!("error: {error}"));
        }
        doc.append(self.failures(failures));
        let folded = |table| Doc::new().table(table).clone();
        if self.changes().next().is_some() {
            let moved = format!("{} moved since the baseline", count(self.changes().count(), "total"));
            doc.details(moved, folded(self.change_table(rows)));
        }
        doc.details(count(self.suite.cases.len(), "scenario"), folded(self.overview(rows)));
        doc
    }

    /// `{"passed", "expectations", "failures", "scenarios", "errors"}`.
    pub fn json(self) -> Value {
        let scenario = |tested: &Tested| {
            let mut expect = expectations_json(&tested.case);
            for (index, check) in tested.case.checks.iter().enumerate() {
                check.failure.iter().for_each(|failure| expect[index]["repeat"] = json!(self.repeat(tested, failure)));
            }
            json!({
                "name": tested.name,
                "file": file_name(&tested.file),
                "passed": tested.case.holds(),
                "expect": expect,
                "findings": tested.case.findings.iter().map(|found| json!(voice::finding(found, &tested.case.scenario))).collect::<Value>(),
                "moved": tested.changes,
            })
        };
        let errors = self.suite.errors.iter();
        json!({
            "passed": self.verdict().0 == Tone::Good,
            "expectations": self.suite.checks(),
            "failures": self.suite.failures(),
            "scenarios": self.suite.cases.iter().map(scenario).collect::<Value>(),
            "errors": errors.map(|(file, error)| json!({"file": file_name(file), "message": error.to_string()})).collect::<Value>(),
        })
    }

    fn verdict(self) -> (Tone, String) {
        let Suite { cases, errors, .. } = self.suite;
        let (checks, scenarios) = (count(self.suite.checks(), "expectation"), count(cases.len(), "scenario"));
        let failing = cases.iter().filter(|tested| !tested.case.holds()).count();
        let mut words = match self.suite.failures() {
            0 => format!("{checks} held in {scenarios}"),
            failures => {
                format!("{} of {checks} failed, in {} of {scenarios}", number(failures as f64), number(failing as f64))
            }
        };
        if let Some(runs) = cases.first().map(|tested| tested.case.runs).filter(|runs| *runs > 1) {
            words += &format!(", over {} of each", count(runs, "run"));
        }
        if !errors.is_empty() {
            words = format!("{} could not be checked. Of the others, {words}", count(errors.len(), "file"));
        } else if cases.iter().any(|tested| tested.changes.is_some()) && self.changes().next().is_none() {
            words += ". Nothing moved since the baseline";
        }
        (if failing == 0 && errors.is_empty() { Tone::Good } else { Tone::Bad }, words + ".")
    }

    fn overview(self, most: usize) -> Table {
        let row = |tested: &Tested| {
            let (all, failed) = (tested.case.checks.len(), tested.case.failures().count());
            let (mark, note) = match (all, failed) {
                (0, _) => (Text::new().faint("none"), "no expectations".to_owned()),
                (_, 0) => (mark(true), count(all, "expectation")),
                _ => (mark(false), format!("{failed} of {} failed", count(all, "expectation"))),
            };
            [mark, tested.name.clone().into(), Text::new().faint(note)]
        };
        let unread = |(file, _): &(std::path::PathBuf, _)| {
            [Text::new().toned(Tone::Bad, "ERROR"), file_name(file).into(), Text::new().faint("could not be checked")]
        };
        capped(Table::new([""; 3]), self.suite.cases.iter().map(row).chain(self.suite.errors.iter().map(unread)), most)
    }

    fn changes(&self) -> impl Iterator<Item = (&Tested, &Change)> {
        self.suite.cases.iter().flat_map(|tested| tested.changes.iter().flatten().map(move |change| (tested, change)))
    }

    fn change_table(self, most: usize) -> Table {
        let row = |(tested, change): (&Tested, &Change)| {
            let shown = |value: Option<f64>| value.map(|value| amount(value, change.unit)).unwrap_or_default();
            let ((before, after), relative) = match change.before.zip(change.after) {
                Some((before, after)) => {
                    (told_apart(before, after, change.unit), relative_change(before, after, change.unit))
                }
                None => ((shown(change.before), shown(change.after)), String::new()),
            };
            [tested.name.clone(), change.name.clone(), before, after, relative].map(Text::from)
        };
        capped(Table::new(["scenario", "total", "baseline", "now", "change"]), self.changes().map(row), most)
    }

    fn failures(self, most: usize) -> Doc {
        let (mut doc, mut left) = (Doc::new(), most);
        for tested in self.suite.cases.iter().filter(|tested| !tested.case.holds()) {
            if left == 0 {
                doc.paragraph(format!("{} more failed; the log has them all.", self.suite.failures() - most));
                break;
            }
            doc.heading(&tested.name);
            for (check, failure) in tested.case.failures().take(left) {
                let mut body = explanation(&tested.case, check, failure);
                if tested.case.runs > 1 {
                    body.paragraph("To repeat that run:").code("sh", self.repeat(tested, failure));
                }
                doc.item(Tone::Bad, Text::new().code(&check.expectation.text), body);
                left -= 1;
            }
            let findings = findings(&tested.case);
            if !findings.is_empty() {
                doc.paragraph("Findings of that run:").list(findings.iter().map(Text::prose));
            }
        }
        doc
    }

    /// The command that makes a failing run again, and no other.
    fn repeat(self, tested: &Tested, failure: &Failure) -> String {
        let filter = tested.case.scenario.variant().map(|variant| format!("--filter=/{variant}"));
        let words = [file_name(&tested.file)].into_iter().chain(filter).chain(self.options.iter().cloned());
        let words: Vec<_> = words.map(|word| shell_word(&word)).collect();
        format!("replicast test {} {}", words.join(" "), failure.trial.options())
    }

    /// All that there is to say about a failure, as plain lines.
    pub(super) fn plain_failure(self, tested: &Tested, check: &Check, failure: &Failure) -> String {
        let (lead, reasons) = sentences(&tested.case, check, failure);
        let repeat = (tested.case.runs > 1).then(|| format!("To repeat that run: {}", self.repeat(tested, failure)));
        let lines = lead.into_iter().chain(reasons).chain(findings(&tested.case)).chain(repeat);
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// A table of the first rows, and a last that counts the others.
pub(crate) fn capped<R: IntoIterator<Item = Text>>(
    mut table: Table,
    mut rows: impl Iterator<Item = R>,
    most: usize,
) -> Table {
    for row in rows.by_ref().take(most) {
        table.row(row);
    }
    if let more @ 1.. = rows.count() {
        table.footer(format!("and {more} more"));
    }
    table
}
