//! Findings in words: what happened, what to do about it, and settings to try.

mod hpa;
mod keda;
mod nodes;
mod pace;
mod pods;
mod settings;
mod setup;

use replicast_input::{Scenario, Setting};
use replicast_model::{Plan, Workload};
use replicast_study::findings::{Code, Finding, Severity, Symptom};
use serde::Serialize;

use super::cluster::Names;
use super::count;
use crate::human::{duration, share};

/// A finding as it is shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FindingWords {
    /// Its stable code.
    pub code: Code,
    /// How bad it is.
    pub severity: Severity,
    /// The workload that it is about, if it is about one.
    pub workload: Option<String>,
    /// What happened: when, for how long and how much.
    pub message: String,
    /// The steps of it, where it had several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// What to do.
    pub remedy: String,
    /// `PATH=VALUE` settings to try together.
    pub settings: Vec<String>,
}

/// The words for a finding of a run of this scenario.
pub fn finding(finding: &Finding, scenario: &Scenario) -> FindingWords {
    let case = Case { finding, scenario, names: Names(scenario.plan()) };
    let Advice { message, details, remedy, settings } = match &finding.symptom {
        Symptom::HpaNeverWorked { fault, replicas } => case.never_worked(fault, *replicas),
        Symptom::HpaInterrupted { fault, partial } => case.interrupted(fault, *partial),
        Symptom::UnreadyPodsShrinkCount { metric, count, replicas } => case.shrunk(metric, count, *replicas),
        Symptom::ToleranceHolds { metric, count, threshold } => case.tolerance(metric, count, *threshold),
        Symptom::SurgeAdopted { metric, count, from } => case.surge(metric, count, *from),
        Symptom::MetricHoldsCount { metric, count, others_allow, threshold } => {
            case.held(metric, count, *others_allow, *threshold)
        }
        Symptom::PinnedAtMax { max, wanted } => case.pinned(*max, *wanted),
        Symptom::LimitHidesDemand { steps, demand, seen, factor } => case.hidden_demand(steps, *demand, *seen, *factor),
        Symptom::ScaleUpHeldBack { climb } => case.held_back(climb),
        Symptom::Flapping { swings, reversals, pod_starts } => case.flapping(swings, *reversals, *pod_starts),
        Symptom::OverloadUnseen { autoscaled, deleted } => case.unseen(*autoscaled, *deleted),
        Symptom::PodsOutOfService { by } => case.out_of_service(*by),
        Symptom::WaitingForPods { reacting } => case.waiting_for_pods(*reacting),
        Symptom::StartupCpu { from, to, steps } => case.startup(*from, *to, *steps),
        Symptom::ScalerFailed { trigger, fallback } => case.scaler_failed(trigger, *fallback),
        Symptom::PartitionsCapReplicas { trigger, lag } => case.partition_cap(trigger, *lag),
        Symptom::AsleepUnderLoad { ignored, paused } => case.asleep(ignored.as_ref(), *paused),
        Symptom::JobsInterrupted { interrupted, completed } => case.jobs(*interrupted, *completed),
        Symptom::OutOfMemory { container, restarts } => case.out_of_memory(container, *restarts),
        Symptom::ReplicasOverwritten { from, to, by_manifest, times } => {
            case.overwritten(*from, *to, *by_manifest, *times)
        }
        Symptom::PodsRefused { refusal } => case.refused(refusal),
        Symptom::DrainOutage { node, lost, ready } => case.drain(*node, *lost, *ready),
        Symptom::PodsStuckPending { pods, misfits, groups } => case.stuck(*pods, misfits, groups),
        Symptom::FallbackNotReached { attempts, fallbacks, reached } => case.fallback(attempts, fallbacks, *reached),
        Symptom::ScaleUpFailed { attempts } => case.failed_scale_ups(attempts),
        Symptom::WaitingForNodes { longest_pending } => case.waiting_for_nodes(*longest_pending),
        Symptom::NodesHeld { nodes, stay, node_hours, cost } => case.nodes_held(nodes, *stay, *node_hours, *cost),
        Symptom::UnusableApiService { api, object } => setup::unusable_api(*api, object),
        Symptom::CompetingHpas { rivals } => case.rivals(rivals),
        Symptom::OverlappingSelectors { others } => case.overlap(others),
        Symptom::TargetOutOfReach { metric, ceiling } => case.out_of_reach(metric, *ceiling),
        Symptom::ReplicasInManifest { replicas } => case.stated_replicas(*replicas),
        Symptom::MaxDoesNotFit { max, room, groups } => case.no_room(*max, *room, groups),
        Symptom::NoEffect { setting } => case.no_effect(setting),
        Symptom::AutoscalerLeftOut { metric } => case.left_out(metric),
        Symptom::TraceGaps { file, column, gaps, total } => setup::gaps(file, column, *gaps, *total),
    };
    let workload = case.workload().map(|workload| workload.name.to_string());
    let settings = settings.iter().map(Setting::to_string).collect();
    FindingWords { code: finding.code(), severity: finding.severity, workload, message, details, remedy, settings }
}

struct Advice {
    message: String,
    details: Vec<String>,
    remedy: String,
    settings: Vec<Setting>,
}

impl Advice {
    fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { message: message.into(), details: Vec::new(), remedy: remedy.into(), settings: Vec::new() }
    }

    fn trying(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }
}

/// A finding, with all that its words may draw on.
#[derive(Clone, Copy)]
struct Case<'a> {
    finding: &'a Finding,
    scenario: &'a Scenario,
    names: Names<'a>,
}

impl<'a> Case<'a> {
    fn plan(self) -> &'a Plan {
        self.scenario.plan()
    }

    fn workload(self) -> Option<&'a Workload> {
        self.plan().workloads.get(self.finding.workload?.index())
    }

    fn name(self) -> &'a str {
        self.workload().map_or("", |workload| &workload.name)
    }

    /// When it first happened.
    fn first(self) -> String {
        self.names.moment(self.finding.when.first)
    }

    /// `for 12m from 5m8s`, or `for 40m in 6 stretches, the longest 12m from 5m8s`.
    fn when(self) -> String {
        let when = self.finding.when;
        let longest = format!("{} from {}", duration(when.longest), self.names.moment(when.longest_from));
        match when.count {
            ..=1 => format!("for {longest}"),
            times => format!("for {} in {} (the longest {longest})", duration(when.total), count(times, "spell")),
        }
    }

    /// What became of the load that the pods could not serve.
    fn unserved(self) -> String {
        let fate = if self.workload().is_some_and(|each| each.model.queue) { "had to wait" } else { "went unserved" };
        format!("{} of the run's load {fate}", share(self.finding.loss.share))
    }

    /// A sentence on the overload that is put down to it, with a space before; nothing if there was none.
    fn harm(self) -> String {
        match self.finding.loss {
            loss if loss.share > 0.0 => format!(" In {} of overload, {}.", duration(loss.time), self.unserved()),
            _ => String::new(),
        }
    }
}
