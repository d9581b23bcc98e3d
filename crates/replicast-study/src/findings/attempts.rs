//! Scale-ups that brought no node, and whether the cluster-autoscaler moved on to a group that would have.

use replicast_cluster::ScaleUp;
use replicast_engine::Totals;
use replicast_model::{GroupId, Time};

use super::finding::{Attempt, Attempts, Finding, Severity, Symptom};
use super::spell::{Loss, Spell};

/// Enough attempts to show their pattern.
const KEPT: usize = 10;

#[derive(Clone, Copy, Debug, Default)]
struct Group {
    asked: Time,
    /// Whether its latest scale-up failed.
    failed: bool,
    /// Whether it was an option, and not the choice, when a group that had failed was chosen again.
    passed_over: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ScaleUps {
    groups: Vec<Group>,
    attempts: Attempts,
    when: Spell,
    /// When a group that had been passed over first got a node asked of it, and did not fail.
    reached: Option<(GroupId, Time)>,
}

impl ScaleUps {
    pub(super) fn new(groups: usize) -> Self {
        Self {
            groups: vec![Group::default(); groups],
            attempts: Attempts::default(),
            when: Spell::default(),
            reached: None,
        }
    }

    pub(super) fn chosen(&mut self, scale_up: &ScaleUp) {
        if self.groups[scale_up.chosen.index()].failed {
            for option in &scale_up.options {
                let group = &mut self.groups[option.group.index()];
                group.passed_over |= !group.failed;
            }
        }
    }

    pub(super) fn asked(&mut self, now: Time, id: GroupId) {
        let group = &mut self.groups[id.index()];
        group.asked = now;
        if group.passed_over {
            self.reached.get_or_insert((id, now));
        }
    }

    pub(super) fn arrived(&mut self, id: GroupId) {
        self.groups[id.index()].failed = false;
    }

    pub(super) fn failed(&mut self, now: Time, id: GroupId, timed_out: bool, backoff_until: Time) {
        let group = &mut self.groups[id.index()];
        // A group that has no machines either would have been no fallback.
        (group.failed, group.passed_over) = (true, false);
        self.reached.take_if(|(reached, _)| *reached == id);
        self.when.add(group.asked.max(self.when.last), now);
        self.attempts.count += 1;
        if self.attempts.first.len() < KEPT {
            self.attempts.first.push(Attempt { group: id, asked: group.asked, failed: now, timed_out, backoff_until });
        }
    }

    pub(super) fn conclude(self, totals: &Totals) -> Option<Finding> {
        let longest_pending = totals.workloads.iter().map(|workload| workload.max_pending_time).max()?;
        let attempts = Some(Attempts { longest_pending, ..self.attempts }).filter(|attempts| attempts.count > 0)?;
        let groups = (0..).map(GroupId).zip(&self.groups);
        let fallbacks: Vec<_> = groups.filter(|(_, group)| group.passed_over).map(|(id, _)| id).collect();
        let (severity, symptom) = if fallbacks.is_empty() {
            (Severity::Warning, Symptom::ScaleUpFailed { attempts })
        } else {
            (
                Severity::Critical,
                Symptom::FallbackNotReached { attempts, fallbacks, reached: self.reached.map(|(_, time)| time) },
            )
        };
        Some(Finding { severity, workload: None, when: self.when, loss: Loss::default(), symptom })
    }
}
