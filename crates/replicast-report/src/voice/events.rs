//! Events, as `kubectl get events` would list them: Kubernetes' reasons, with messages that give the cause.

use replicast_cluster::{ClusterEvent, DrainFailure, NodeName};
use replicast_engine::{HpaSync, Refusal, WorkloadEvent};
use replicast_hpa::{Decision, request_of};
use replicast_model::{GroupId, HpaFlags, HpaSpec, MetricSpec, Plan, Reason, Time, Workload, WorkloadId};
use serde::Serialize;

use super::cluster::{Names, fullness, misfits};
use super::{count, decision, list, metric};
use crate::human::duration;

/// One event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EventWords {
    /// Kubernetes' name for it.
    pub reason: Reason,
    /// What it is about, as `KIND/NAME`.
    pub object: String,
    /// What happened.
    pub message: String,
    /// How many of Kubernetes' events it stands for: it records one for each pod.
    pub count: u32,
}

/// The events of an HPA's sync.
pub fn sync_events(plan: &Plan, workload: WorkloadId, sync: &HpaSync<'_>) -> Vec<EventWords> {
    let (workload, spec) = (&plan.workloads[workload.index()], sync.controller.spec());
    let failure = |index: usize, failure| {
        let failed = &spec.metrics[index];
        metric::failure(failed, failure, lacking_container(workload, failed, &plan.hpa))
    };
    let events = hpa_events(spec, sync.decision, &failure);
    events
        .into_iter()
        .map(|(reason, message)| EventWords { reason, object: hpa_object(workload), message, count: 1 })
        .collect()
}

/// The reasons and messages of a decision's events.
pub(super) fn hpa_events(
    spec: &HpaSpec,
    decision: &Decision,
    failure: decision::FailureWords<'_>,
) -> Vec<(Reason, String)> {
    let why = || decision::reason(spec, decision, failure);
    let message = |reason, index: Option<usize>| match (
        reason,
        index.and_then(|index| Some((index, decision.metrics[index].err()?))),
    ) {
        (_, Some((index, failed))) => failure(index, failed),
        (Reason::SuccessfulRescale, _) => format!("New size: {}; reason: {}", decision.replicas, why()),
        _ => format!("the count stays at {}: {}", decision.replicas, why()),
    };
    decision.events(spec).map(|(reason, index)| (reason, message(reason, index))).collect()
}

/// The container of a workload's first template that has no request for a metric.
pub(super) fn lacking_container<'a>(
    workload: &'a Workload,
    metric: &'a MetricSpec,
    flags: &HpaFlags,
) -> Option<&'a str> {
    request_of(&workload.spec.as_ref()?.template, &metric.name, metric.container(), flags).err()
}

fn hpa_object(workload: &Workload) -> String {
    format!("HorizontalPodAutoscaler/{}", workload.autoscaler.as_ref().map_or(&*workload.name, |hpa| &hpa.name))
}

fn workload_object(plan: &Plan, id: WorkloadId) -> String {
    let workload = &plan.workloads[id.index()];
    format!("{}/{}", workload.kind.name(), workload.name)
}

/// The Kubernetes events that a workload's event is; none for some.
pub fn workload_events(plan: &Plan, now: Time, workload: WorkloadId, event: &WorkloadEvent) -> Vec<EventWords> {
    let words = |(reason, number)| {
        let object = match reason {
            Reason::FailedGetScale => hpa_object(&plan.workloads[workload.index()]),
            _ => workload_object(plan, workload),
        };
        let message = match event {
            WorkloadEvent::ScalingReplicaSet { revision, from, to } => {
                format!(
                    "Scaled {} the replica set of revision {revision} from {from} to {to}",
                    if to > from { "up" } else { "down" }
                )
            }
            WorkloadEvent::FailedCreate(why) => format!("Error creating a pod: {}", refusal(why)),
            WorkloadEvent::Killed(pods) => format!("{} killed", count(*pods, "pod")),
            WorkloadEvent::Unhealthy(pods) => format!("Readiness probe failed on {}", count(*pods, "pod")),
            WorkloadEvent::OomKilled { container, restart } if reason == Reason::BackOff => {
                format!("Back-off restarting container {container} for {}", duration(*restart - now))
            }
            WorkloadEvent::OomKilled { container, .. } => format!("Container {container} went over its memory limit"),
            WorkloadEvent::FailedGetScale => format!("{} not found", workload_object(plan, workload)),
            _ => return None,
        };
        Some(EventWords { reason, object, message, count: number })
    };
    event.reasons(now).filter_map(words).collect()
}

/// Why admission refused a pod.
pub(super) fn refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::Template(why) => why.clone(),
        Refusal::Quota { name, resource } => format!("exceeded quota {name} on {resource}"),
    }
}

/// The Kubernetes event that a cluster's event is, if it is one.
pub fn cluster_events(plan: &Plan, event: &ClusterEvent) -> Option<EventWords> {
    let (reason, number) = event.reason()?;
    let names = Names(plan);
    let workload = |id: &WorkloadId| workload_object(plan, *id);
    let group = |id: &GroupId| format!("NodeGroup/{}", names.group(*id));
    let node = |name: &NodeName| format!("Node/{}", names.node(*name));
    let (object, message) = match event {
        ClusterEvent::FailedScheduling { workload: id, pods, misfits: why } => {
            (workload(id), format!("{} pending: {}", count(*pods, "pod"), misfits(why)))
        }
        ClusterEvent::Preempted { victim, by, node } => {
            let by = by.map_or("a DaemonSet".to_owned(), |by| names.workload(by).to_string());
            (workload(victim), format!("Preempted by a pod of {by} on node {}", names.node(*node)))
        }
        ClusterEvent::TriggeredScaleUp(scale_up) => {
            let pods =
                scale_up.pods.iter().map(|(id, pods)| format!("{} of {}", count(*pods, "pod"), names.workload(*id)));
            (group(&scale_up.chosen), format!("{} triggered a scale-up: {}", list(pods), names.choice(scale_up)))
        }
        ClusterEvent::ScaledUpGroup(rise) => {
            (group(&rise.group), format!("Size set to {} instead of {} (max: {})", rise.to, rise.from, rise.max))
        }
        ClusterEvent::NotTriggerScaleUp { workload: id, pods, groups } => {
            (workload(id), format!("{} didn't trigger a scale-up: {}", count(*pods, "pod"), names.refusals(groups)))
        }
        ClusterEvent::MaxNodesTotalReached { limit } => {
            ("Deployment/cluster-autoscaler".to_owned(), format!("Pods wait, and max-nodes-total is {limit}"))
        }
        ClusterEvent::ScaleUpFailed { group: id, nodes, backoff_until } => (
            group(id),
            format!("The cloud refused {}; in back-off {}", count(*nodes, "node"), names.until(*backoff_until)),
        ),
        ClusterEvent::ScaleUpTimedOut { group: id, waited, backoff_until } => {
            (group(id), format!("Nodes did not arrive within {waited}; in back-off {}", names.until(*backoff_until)))
        }
        ClusterEvent::DeleteUnregistered(name) => (node(name), "Gave up a machine that never became a node".to_owned()),
        ClusterEvent::ScaleDown { node: name, pods, utilization, unneeded_since } => {
            let since = names.moment(*unneeded_since);
            (
                node(name),
                format!(
                    "Removing it: unneeded since {since}, {}, {} to move",
                    fullness(*utilization),
                    count(*pods, "pod")
                ),
            )
        }
        ClusterEvent::ScaleDownFailed(name, failure) => {
            (node(name), format!("Gave up removing it: {}", drain_failure(names, *failure)))
        }
        ClusterEvent::NodeReady { node: name, took } => {
            (node(name), format!("Ready {} after it was asked for", duration(*took)))
        }
        ClusterEvent::NodeNotSchedulable { node: name, until } => {
            (node(name), format!("Cordoned and drained; it is taken away at {}", names.moment(*until)))
        }
        ClusterEvent::RemovingNode { node: name, lost, pods } => {
            (node(name), format!("{} with {} on it", if *lost { "Lost" } else { "Removed" }, count(*pods, "pod")))
        }
        ClusterEvent::NodeStays(..) | ClusterEvent::Evicted { .. } => return None,
    };
    Some(EventWords { reason, object, message, count: number })
}

fn drain_failure(names: Names<'_>, failure: DrainFailure) -> String {
    match failure {
        DrainFailure::Blocked(workload, blocker) => names.blocker(workload, blocker),
        DrainFailure::EvictionRefused(workload, why) => {
            format!("for all of max-pod-eviction-time, {}", names.blocker(workload, why))
        }
        DrainFailure::PodsRemain => "pods were still there after max-graceful-termination-sec".to_owned(),
    }
}
