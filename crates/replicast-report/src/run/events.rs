//! The observer that writes a run's events as they happen, a line of JSON for each.

use std::io::{self, Write};

use replicast_cluster::{Cluster, ClusterEvent};
use replicast_engine::{HpaSync, KedaPoll, Observer, WorkloadEvent};
use replicast_model::{Plan, Reason, Time, WorkloadId};
use serde::Serialize;

use crate::human::Clock;
use crate::voice::{self, EventWords};

/// A page lists the first so many events of each reason, so that a rare one is not buried.
pub(super) const LISTED: usize = 25;

pub(super) struct EventLog<'a> {
    plan: &'a Plan,
    file: &'a mut dyn Write,
    written: io::Result<()>,
    listed: Vec<(Time, EventWords)>,
    seen: [usize; Reason::ALL.len()],
}

#[derive(Serialize)]
struct Line<'a> {
    t: Time,
    #[serde(flatten)]
    words: &'a EventWords,
}

impl<'a> EventLog<'a> {
    pub(super) fn new(plan: &'a Plan, file: &'a mut dyn Write) -> Self {
        Self { plan, file, written: Ok(()), listed: Vec::new(), seen: [0; _] }
    }

    /// The events for the page, if all were written.
    pub(super) fn finish(self) -> io::Result<Vec<(Time, EventWords)>> {
        self.written.map(|()| self.listed)
    }

    fn record(&mut self, t: Time, events: impl IntoIterator<Item = EventWords>) {
        for words in events {
            if self.written.is_ok() {
                let line = serde_json::to_string(&Line { t, words: &words }).unwrap_or_default();
                self.written = writeln!(self.file, "{line}");
            }
            self.seen[words.reason as usize] += 1;
            if self.seen[words.reason as usize] <= LISTED {
                self.listed.push((t, words));
            }
        }
    }
}

impl Observer for EventLog<'_> {
    fn sync(&mut self, workload: WorkloadId, sync: &HpaSync<'_>) {
        if sync.decision.has_events() {
            self.record(sync.decision.time, voice::sync_events(self.plan, workload, sync));
        }
    }

    fn poll(&mut self, _: WorkloadId, poll: &KedaPoll<'_>) {
        self.record(poll.poll.time, voice::keda::poll_events(Clock::of(self.plan), poll));
    }

    fn workload_event(&mut self, now: Time, workload: WorkloadId, event: &WorkloadEvent) {
        self.record(now, voice::workload_events(self.plan, now, workload, event));
    }

    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        self.record(now, voice::cluster_events(self.plan, event));
    }
}
