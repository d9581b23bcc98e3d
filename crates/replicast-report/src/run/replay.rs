//! A run's picture, page and event log. They come from running it again, once it is known which workloads matter.

use std::io::{self, Write};

use replicast_model::{Time, WorkloadId};
use replicast_study::{Recording, Run};

use super::charts;
use super::events::{EventLog, LISTED};
use super::reasons::Reasons;
use super::summary::{self, Length};
use crate::chart::{Chart, Panel, Timeline};
use crate::human::{Clock, count, list, number};
use crate::voice::EventWords;
use crate::{Doc, Table};

/// The workloads that get a timeline of their own.
const CHARTED: usize = 6;
/// The findings that a page shows unfolded.
const OPEN_FINDINGS: usize = 8;

/// A run, seen in detail.
pub struct Replay<'a> {
    run: &'a Run<'a>,
    /// Those that need attention first.
    charted: Vec<WorkloadId>,
    recording: Recording,
    reasons: Reasons,
    events: Vec<(Time, EventWords)>,
}

impl<'a> Replay<'a> {
    /// Runs it again, and writes every event to `events` as a line of JSON.
    pub fn of(run: &'a Run<'a>, events: &mut dyn Write) -> io::Result<Self> {
        let plan = run.plan;
        let others = run.by_attention().into_iter().filter(|id| Some(*id) != run.sole());
        let charted: Vec<_> = run.sole().into_iter().chain(others).take(CHARTED).collect();
        let recording = Recording::only(plan, charted.iter().copied());
        let mut observers = (recording, (Reasons::new(plan, &charted), EventLog::new(plan, events)));
        replicast_engine::run(plan, &mut observers);
        let (recording, (reasons, log)) = observers;
        Ok(Self { run, charted, recording, reasons, events: log.finish()? })
    }

    /// The series of the node groups and of the workloads that are charted.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The workload that matters most, between the fleet and the nodes.
    pub fn picture(&self) -> Chart {
        let plan = self.run.plan;
        let several = plan.workloads.len() > 1;
        let fleet = several.then(|| charts::fleet(self.run, &self.recording));
        let first = self.charted.first().into_iter().flat_map(|id| self.panels(*id, several));
        self.timeline(&plan.name, fleet.into_iter().chain(first).chain(charts::cluster(self.run)).collect()).into()
    }

    /// The verdict, findings, timelines, totals, events and assumptions.
    pub fn page(&self) -> Doc {
        let run = self.run;
        let mut doc = summary::opening(run);
        let (open, folded) = run.findings.split_at(run.findings.len().min(OPEN_FINDINGS));
        doc.append(summary::findings(run, open));
        if !folded.is_empty() {
            doc.details(count(folded.len(), "more finding"), summary::finding_items(run, folded));
        }
        match summary::expected(run, Length::Full) {
            all if run.case.checks.len() > 12 => {
                doc.append(summary::expected(run, Length::Screen)).details("Every expectation", all)
            }
            all => doc.append(all),
        };
        doc.append(self.timelines());
        match summary::totals(run, Length::Full) {
            all if run.plan.workloads.len() > 20 => doc.details("Totals of every workload", all),
            all => doc.heading("Totals").append(all),
        };
        doc.append(self.events()).append(summary::assumptions(run, Length::Full));
        doc
    }

    fn timelines(&self) -> Doc {
        let (plan, mut doc) = (self.run.plan, Doc::new());
        let mut cluster = charts::cluster(self.run);
        doc.heading("Timeline");
        if plan.workloads.len() != 1 {
            let panels = [charts::fleet(self.run, &self.recording)].into_iter().chain(cluster.drain(..));
            doc.chart(self.timeline("The cluster", panels.collect()));
        }
        if plan.workloads.len() > self.charted.len() {
            let all = count(plan.workloads.len(), "workload");
            doc.paragraph(format!("Of the {all}, these {} need attention most.", self.charted.len()));
            doc.table(super::tables::workloads(self.run, &self.charted));
        }
        for (id, reasons) in self.charted.iter().filter_map(|id| Some((*id, self.reasons.workloads.get(id)?))) {
            let panels = self.panels(id, false).into_iter().chain(cluster.drain(..)).collect();
            doc.chart(Timeline {
                notes: reasons.notes.clone(),
                ..self.timeline(&plan.workloads[id.index()].name, panels)
            });
        }
        doc
    }

    fn events(&self) -> Doc {
        let (mut doc, clock) = (Doc::new(), Clock::of(self.run.plan));
        if self.events.is_empty() {
            return doc;
        }
        let counts = self.run.totals.events.iter();
        let counts =
            list(counts.map(|(reason, times)| format!("{}\u{a0}{}", number(times as f64), reason.name())), usize::MAX);
        let mut table = Table::new(["time", "reason", "object", "message"]);
        for (time, event) in &self.events {
            table.row([
                &clock.moment(*time).replace(' ', "\u{a0}"),
                event.reason.name(),
                &event.object,
                &event.message,
            ]);
        }
        let mut listed = Doc::new();
        listed.table(table);
        doc.heading("Events").paragraph(counts).details(format!("The first {LISTED} of each reason"), listed);
        doc
    }

    fn panels(&self, id: WorkloadId, named: bool) -> Vec<Panel> {
        let plan = self.run.plan;
        let prefix = if named { format!("{}: ", plan.workloads[id.index()].name) } else { String::new() };
        let kept = self.recording.workload(id).zip(self.reasons.workloads.get(&id));
        kept.map(|(record, reasons)| charts::workload(&prefix, record, reasons, plan.end())).unwrap_or_default()
    }

    fn timeline(&self, title: &str, panels: Vec<Panel>) -> Timeline {
        Timeline::new(title, Clock::of(self.run.plan), self.run.plan.end(), panels)
    }
}
