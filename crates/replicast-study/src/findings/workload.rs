//! Watches one workload, and at the end says which of the things that it saw are worth a finding.

use replicast_cluster::{EvictionCause, Misfits, Refusal};
use replicast_engine::{Counts, Flow, HpaSync, KedaPoll, WorkloadEvent, WorkloadTotals};
use replicast_hpa::Binding;
use replicast_model::{Duration, GroupId, Time, Workload, WorkloadId};

use super::cpu::CpuSteps;
use super::finding::{Finding, Outage, Severity, Symptom};
use super::keda::Polls;
use super::overload::{Cause, Overload, Shock, State};
use super::spell::{Lasting, Loss, Spell};
use super::syncs::{Episode, Syncs};

const fn minutes(minutes: i64) -> Duration {
    Duration::from_mins(minutes)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Watch {
    state: State,
    pub(super) overload: Overload,
    syncs: Syncs,
    cpu: CpuSteps,
    /// Set once KEDA has polled.
    polls: Option<Box<Polls>>,
    pending: Lasting,
    most_pending: u32,
    /// What the nodes had against the latest pod that fitted none.
    pub(super) misfits: Misfits,
    /// Why no group could grow, the last time that none could.
    pub(super) stuck: Option<Vec<(GroupId, Refusal)>>,
    /// The most pods that were seen to be stuck so.
    pub(super) most_stuck: u32,
    /// When a pod last went with its node.
    pub(super) lost_pod: Option<Time>,
    autoscaler_deleted: Option<Time>,
    refused: Lasting,
    refusal: Option<replicast_engine::Refusal>,
    /// When the count was overwritten, and the largest drop.
    overwritten: Option<(Spell, u32, u32, bool)>,
    killed: Option<(Spell, String)>,
    interrupted: Spell,
    most_unhealthy: u32,
    /// The scale-downs while pods failed their probes: the first one's time and count, and the least count.
    cut: Option<(Time, i32, i32)>,
}

impl Watch {
    pub(super) fn new(workload: &Workload) -> Self {
        let max_replicas = workload.autoscaler.as_ref().map(|autoscaler| autoscaler.spec.max_replicas.unsigned_abs());
        Self {
            state: State { max_replicas, autoscaled: max_replicas.is_some(), ..State::default() },
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn counts(&mut self, now: Time, counts: Counts) {
        self.state.counts = counts;
        self.state.refused &= counts.pods < counts.replicas;
        self.refused.set(now, self.state.refused);
        self.pending.set(now, counts.pending > 0);
        self.most_pending = self.most_pending.max(counts.pending);
        self.overload.note(now, &self.state);
    }

    #[inline]
    pub(super) fn flow(&mut self, flow: &Flow, sample_lag: Duration) {
        self.overload.flow(flow);
        self.cpu.flow(flow, sample_lag);
    }

    #[inline]
    pub(super) fn sync(&mut self, sync: &HpaSync<'_>) {
        self.syncs.sync(sync, &mut self.state);
        self.state.max_replicas = Some(sync.controller.spec().max_replicas.unsigned_abs());
        // Pods that are merely starting shrink the count too, and that passes by itself.
        self.state.shrunk &= self.most_unhealthy > 0;
        self.state.autoscaled = true;
        let decision = sync.decision;
        if self.state.unhealthy > 0 && decision.replicas < decision.current {
            let (.., least) = self.cut.get_or_insert((decision.time, decision.current, decision.replicas));
            *least = decision.replicas.min(*least);
        }
        self.overload.note(sync.decision.time, &self.state);
        if sync.decision.replicas > sync.decision.current {
            self.cpu.scaled_up(sync);
        }
    }

    pub(super) fn poll(&mut self, poll: &KedaPoll<'_>) {
        self.polls.get_or_insert_default().poll(poll, &mut self.state);
        (self.syncs.may_rest, self.state.autoscaled) = (true, true);
        self.overload.note(poll.poll.time, &self.state);
    }

    pub(super) fn event(&mut self, now: Time, event: &WorkloadEvent) {
        match event {
            &WorkloadEvent::Overwritten { from, to, by_manifest } if self.state.binding.is_some() && from != to => {
                let (when, before, after, _) =
                    self.overwritten.get_or_insert((Spell::default(), from, to, by_manifest));
                when.add(now, now);
                if from.saturating_sub(to) > before.saturating_sub(*after) {
                    self.overwritten = Some((*when, from, to, by_manifest));
                }
                self.overload.shock(now, Shock::Plain(Cause::Overwritten));
            }
            WorkloadEvent::FailedCreate(refusal) => {
                self.refusal.get_or_insert_with(|| refusal.clone());
                self.state.refused = true;
                self.refused.set(now, true);
            }
            WorkloadEvent::OomKilled { container, .. } => {
                self.killed.get_or_insert_with(|| (Spell::default(), container.clone())).0.add(now, now);
            }
            WorkloadEvent::JobsInterrupted(_) => self.interrupted.add(now, now),
            &WorkloadEvent::Unhealthy(pods @ 1..) => {
                self.state.unhealthy += pods;
                self.most_unhealthy = self.most_unhealthy.max(self.state.unhealthy);
                self.overload.shock(now, Shock::Plain(Cause::Unready));
            }
            WorkloadEvent::UnhealthyEnded => self.state.unhealthy = self.state.unhealthy.saturating_sub(1),
            WorkloadEvent::RolloutStarted { recreate: true } => {
                self.overload.shock(now, Shock::Plain(Cause::Recreated))
            }
            WorkloadEvent::Deleted => self.overload.shock(now, Shock::Plain(Cause::Deleted)),
            WorkloadEvent::Evicted(EvictionCause::NodeLost) => self.lost_pod = Some(now),
            WorkloadEvent::FailedGetScale => {
                self.syncs.faults.no_target(now);
                self.syncs.stop(now, &mut self.state);
                self.state.binding = Some(Binding::Failed);
            }
            WorkloadEvent::AutoscalerDeleted => {
                self.syncs.faults.end(now);
                self.syncs.stop(now, &mut self.state);
                self.polls.iter_mut().for_each(|polls| polls.end(now));
                self.state = State { binding: None, max_replicas: None, autoscaled: false, keda: None, ..self.state };
                (self.syncs.may_rest, self.autoscaler_deleted) = (false, self.autoscaler_deleted.or(Some(now)));
            }
            _ => return,
        }
        self.overload.note(now, &self.state);
    }

    /// Adds this workload's findings. `nodes_capped` is whether the cluster ran into `max-nodes-total`.
    pub(super) fn conclude(mut self, about: About<'_>, nodes_capped: bool, findings: &mut Vec<Finding>) {
        self.syncs.end_climb(about.end);
        let mut overload = std::mem::take(&mut self.overload);
        overload.settle_full(self.syncs.pinned.worst.is_some());
        let mut verdict = Verdict { about, overload: &overload, claimed: Vec::new(), findings };
        self.keda(&mut verdict);
        self.hpa_faults(&mut verdict);
        self.hpa_restraints(&mut verdict);
        self.hpa_excesses(&mut verdict);
        self.disruptions(&mut verdict);
        self.placement(&mut verdict, nodes_capped);
        self.slowness(&mut verdict);
    }

    fn keda(&mut self, verdict: &mut Verdict<'_>) {
        let (Some(polls), end) = (&mut self.polls, verdict.about.end) else { return };
        if let Some((when, symptom)) = polls.failure(end) {
            // The HPA's failure to get that metric is the same thing again.
            self.syncs.faults.keep_only_those_of_pods();
            let fell_back = matches!(symptom, Symptom::ScalerFailed { fallback: Some(_), .. });
            if fell_back || when.longest >= minutes(2) || verdict.hurts(&[Cause::ScalerFailed]) {
                let least = if fell_back { Severity::Note } else { Severity::Warning };
                verdict.add(least, when, &[Cause::ScalerFailed], symptom);
            }
        }
        if let Some((when, symptom)) = polls.partition_cap(end)
            && (when.longest >= minutes(5) || verdict.hurts(&[Cause::Partitions]))
        {
            verdict.add(Severity::Warning, when, &[Cause::Partitions], symptom);
        }
        if verdict.hurts(&[Cause::Asleep]) {
            verdict.add(Severity::Warning, verdict.overload.spell(Cause::Asleep), &[Cause::Asleep], polls.sleep());
        }
    }

    fn hpa_faults(&mut self, verdict: &mut Verdict<'_>) {
        let Some((when, fault, partial)) = self.syncs.faults.worst(verdict.about.end) else { return };
        if !self.syncs.worked {
            let replicas = self.state.counts.replicas.cast_signed();
            let symptom = Symptom::HpaNeverWorked { fault, replicas };
            verdict.add(Severity::Critical, when, &[Cause::Broken, Cause::NotAsked], symptom);
        } else if when.longest >= minutes(2) || verdict.hurts(&[Cause::Broken]) {
            verdict.add(Severity::Warning, when, &[Cause::Broken], Symptom::HpaInterrupted { fault, partial });
        }
    }

    /// What kept the count too low.
    fn hpa_restraints(&mut self, verdict: &mut Verdict<'_>) {
        let (end, syncs) = (verdict.about.end, &mut self.syncs);
        if let Some((when, symptom)) = evidence(&mut syncs.pinned, end)
            && (when.longest >= minutes(5) || verdict.hurts(&[Cause::Pinned]))
        {
            verdict.add(Severity::Warning, when, &[Cause::Pinned], symptom);
        }
        if let Some((when, symptom)) = evidence(&mut syncs.shrunk, end)
            && (self.most_unhealthy > 0 || syncs.shrunk_down || when.longest >= minutes(5))
        {
            verdict.add(Severity::Warning, when, &[Cause::Shrunk, Cause::Unready], symptom);
        }
        if let Some((when, symptom)) = evidence(&mut syncs.tolerated, end) {
            // With no load to measure against, a target for each pod is all that says what a pod can do.
            let counts_work = matches!(&symptom, Symptom::ToleranceHolds { metric, .. } if !metric.is_per_pod());
            let unmeasured = counts_work && verdict.about.workload.model.load.is_none();
            let overloaded = verdict.overload.spell(Cause::Tolerance);
            if overloaded.longest >= minutes(2) && verdict.hurts(&[Cause::Tolerance]) {
                verdict.add(Severity::Warning, overloaded, &[Cause::Tolerance], symptom);
            } else if unmeasured && when.longest >= minutes(5) && when.total * 5 >= end.elapsed() {
                verdict.add(Severity::Note, when, &[], symptom);
            }
        }
        if let Some(climb) = syncs.longest_climb.take() {
            // A window that outlasts a spike has done its job.
            let slow =
                climb.held() >= minutes(3) && climb.wanted >= climb.from.saturating_mul(2) && climb.to > climb.from;
            if slow || (climb.held() >= minutes(1) && verdict.hurts(&[Cause::HeldBack])) {
                let first =
                    [climb.window, climb.pace].into_iter().filter(|each| each.count > 0).min_by_key(|each| each.first);
                let when = first.unwrap_or_default();
                verdict.add(Severity::Note, when, &[Cause::HeldBack], Symptom::ScaleUpHeldBack { climb });
            }
        }
    }

    /// What made the count higher, or busier, than the load called for.
    fn hpa_excesses(&mut self, verdict: &mut Verdict<'_>) {
        let About { end, totals, .. } = verdict.about;
        if let Some((when, symptom)) = self.cpu.startup() {
            verdict.add(Severity::Warning, when, &[], symptom);
        }
        let swings = self.syncs.swings;
        if swings.count >= 3 && minutes(120) * swings.count.into() >= end.elapsed() {
            let symptom = Symptom::Flapping { swings, reversals: totals.reversals, pod_starts: totals.pod_starts };
            verdict.add(Severity::Warning, self.syncs.swung, &[], symptom);
        }
        if let Some((when, symptom)) = self.syncs.adopted.take() {
            verdict.add(Severity::Warning, when, &[], *symptom);
        }
        if let Some((when, symptom)) = evidence(&mut self.syncs.held_by_memory, end)
            && when.total * 2 >= end.elapsed()
        {
            verdict.add(Severity::Warning, when, &[], symptom);
        }
    }

    /// What took pods or work away.
    fn disruptions(&mut self, verdict: &mut Verdict<'_>) {
        let totals = verdict.about.totals;
        if let Some((when, from, to, by_manifest)) = self.overwritten {
            let symptom = Symptom::ReplicasOverwritten { from, to, by_manifest, times: when.count };
            verdict.add(Severity::Warning, when, &[Cause::Overwritten], symptom);
        }
        let unready = Outage::Unready { pods: self.most_unhealthy, cut: self.cut };
        for (cause, by) in
            [(Cause::Unready, unready), (Cause::Recreated, Outage::Recreate), (Cause::Deleted, Outage::Deleted)]
        {
            if verdict.hurts(&[cause]) {
                verdict.add(Severity::Note, verdict.overload.spell(cause), &[cause], Symptom::PodsOutOfService { by });
            }
        }
        if let Some((node, lost, ready)) = verdict.overload.drain
            && (ready == 0 || verdict.hurts(&[Cause::Drained]))
        {
            let when = verdict.overload.spell(Cause::Drained);
            verdict.add(Severity::Warning, when, &[Cause::Drained], Symptom::DrainOutage { node, lost, ready });
        }
        if totals.interrupted_jobs > 0 {
            let (interrupted, completed) = (totals.interrupted_jobs, totals.completed_jobs);
            let severity =
                if interrupted.saturating_mul(100) >= completed { Severity::Critical } else { Severity::Warning };
            verdict.add(severity, self.interrupted, &[], Symptom::JobsInterrupted { interrupted, completed });
        }
        if let Some((when, container)) = self.killed.take() {
            verdict.add(
                Severity::Warning,
                when,
                &[Cause::Starting],
                Symptom::OutOfMemory { container, restarts: totals.restarts },
            );
        }
    }

    /// What kept pods from being made, or from getting a node.
    fn placement(&mut self, verdict: &mut Verdict<'_>, nodes_capped: bool) {
        let About { end, totals, .. } = verdict.about;
        if let Some(refusal) = self.refusal.take() {
            let when = self.refused.until(end);
            if when.longest >= minutes(1) {
                verdict.add(Severity::Warning, when, &[Cause::Refused], Symptom::PodsRefused { refusal });
            }
        }
        let patience = minutes(if self.state.counts.pending > 0 { 1 } else { 5 });
        let stuck = self.stuck.take().or(nodes_capped.then(Vec::new));
        if let Some(groups) = stuck.filter(|_| totals.max_pending_time >= patience && !verdict.about.is_placeholder()) {
            let symptom = Symptom::PodsStuckPending {
                pods: if self.most_stuck > 0 { self.most_stuck } else { self.most_pending },
                misfits: std::mem::take(&mut self.misfits),
                groups,
            };
            verdict.add(Severity::Warning, self.pending.until(end), &[Cause::Pending], symptom);
        } else if verdict.hurts(&[Cause::Pending]) {
            let symptom = Symptom::WaitingForNodes { longest_pending: totals.max_pending_time };
            verdict.add(Severity::Note, verdict.overload.spell(Cause::Pending), &[Cause::Pending], symptom);
        }
    }

    /// The overload that nothing above accounts for.
    fn slowness(&self, verdict: &mut Verdict<'_>) {
        if verdict.hurts(&[Cause::Unscaled]) {
            let when = verdict.overload.spell(Cause::Unscaled);
            let deleted = self.autoscaler_deleted.filter(|deleted| *deleted <= when.first);
            verdict.add(
                Severity::Warning,
                when,
                &[Cause::Unscaled],
                Symptom::OverloadUnseen { autoscaled: false, deleted },
            );
        }
        let unasked = verdict.overload.spell(Cause::NotAsked);
        if unasked.longest >= minutes(3) && verdict.hurts(&[Cause::NotAsked]) {
            verdict.add(
                Severity::Warning,
                unasked,
                &[Cause::NotAsked],
                Symptom::OverloadUnseen { autoscaled: true, deleted: None },
            );
        }
        let waiting = [Cause::NotAsked, Cause::Tolerance, Cause::HeldBack, Cause::Starting];
        if !verdict.hurts(&waiting) {
            return;
        }
        if let Some((when, symptom)) = self.cpu.hidden_demand() {
            return verdict.add(Severity::Warning, when, &waiting, symptom);
        }
        let reacting = verdict.loss(&waiting[..2]).time;
        let spells =
            waiting.iter().filter(|cause| !verdict.claimed.contains(cause)).map(|cause| verdict.overload.spell(*cause));
        let when = spells.filter(|spell| spell.count > 0).min_by_key(|spell| spell.first).unwrap_or_default();
        verdict.add(Severity::Note, when, &waiting, Symptom::WaitingForPods { reacting });
    }
}

fn evidence(episode: &mut Episode, end: Time) -> Option<(Spell, Symptom)> {
    Some((episode.lasting.until(end), episode.worst.take()?.1))
}

/// A workload, and how its run ended.
#[derive(Clone, Copy)]
pub(super) struct About<'a> {
    pub(super) id: WorkloadId,
    pub(super) workload: &'a Workload,
    pub(super) totals: &'a WorkloadTotals,
    pub(super) end: Time,
}

impl About<'_> {
    fn is_placeholder(self) -> bool {
        is_placeholder(self.workload)
    }
}

/// Whether its pods have a negative priority: such pods are there to be pushed out.
pub(super) fn is_placeholder(workload: &Workload) -> bool {
    workload.spec.as_ref().is_some_and(|spec| spec.template.priority < 0)
}

/// Gathers a workload's findings, and lets only one of them claim each cause of overload.
struct Verdict<'a> {
    about: About<'a>,
    overload: &'a Overload,
    claimed: Vec<Cause>,
    findings: &'a mut Vec<Finding>,
}

impl Verdict<'_> {
    fn loss(&self, causes: &[Cause]) -> Loss {
        let open = causes.iter().filter(|cause| !self.claimed.contains(cause));
        open.fold(Loss::default(), |sum, cause| sum + self.overload.loss(*cause, self.about.totals.work.offered))
    }

    /// Whether these causes cost enough to speak of. A queue is there to take a short overload.
    fn hurts(&self, causes: &[Cause]) -> bool {
        let (loss, About { workload, totals, .. }) = (self.loss(causes), self.about);
        let absorbed = workload.model.queue && totals.max_wait < minutes(2);
        !absorbed && (loss.share >= 0.001 || loss.time >= minutes(1))
    }

    /// Adds a finding, which is at least as severe as the overload that it caused.
    fn add(&mut self, least: Severity, when: Spell, causes: &[Cause], symptom: Symptom) {
        let loss = self.loss(causes);
        let by_loss = match self.hurts(causes) {
            true if loss.share.min(self.about.totals.unserved) >= 0.01 => Severity::Critical,
            true if loss.share >= 0.001 => Severity::Warning,
            _ => Severity::Note,
        };
        self.claimed.extend(causes);
        self.findings.push(Finding {
            severity: least.max(by_loss),
            workload: Some(self.about.id),
            when,
            loss,
            symptom,
        });
    }
}
