//! What is under way, or wrong, with a workload's pods at one moment.

use replicast_model::{Plan, Time};
use replicast_study::WorkloadMoment;

use super::cluster::Names;
use super::events::refusal;
use super::{count, list};

/// A sentence for each.
pub(super) fn trouble_lines(plan: &Plan, now: Time, workload: &WorkloadMoment) -> Vec<String> {
    let (names, WorkloadMoment { troubles, counts, also_selected, .. }) = (Names(plan), workload);
    let mut lines = Vec::new();
    lines.extend(troubles.rollout.map(|since| format!("A rollout has been under way since {}.", names.moment(since))));
    if let Some((time, why)) = &troubles.refusal {
        let missing = match counts.replicas.saturating_sub(counts.pods) {
            0 => "The rollout's next pod".to_owned(),
            missing => count(missing, "pod"),
        };
        lines.push(format!("{missing} could not be created, last at {}: {}.", names.moment(*time), refusal(why)));
    }
    if troubles.unhealthy > 0 {
        lines.push(format!("The readiness probe fails on {}.", count(troubles.unhealthy, "pod")));
    }
    if let Some((time, container)) = troubles.oom_kill.as_ref().filter(|_| !troubles.restarts.is_empty()) {
        let waiting = || troubles.restarts.iter().filter(|restart| **restart > now);
        let backoff = waiting().min().map(|first| {
            format!(" CrashLoopBackOff holds {}, the first {}.", count(waiting().count(), "pod"), names.until(*first))
        });
        lines.push(format!(
            "Container {container} was killed at its memory limit in {}, last at {}.{}",
            count(troubles.restarts.len(), "pod"),
            names.moment(*time),
            backoff.unwrap_or_default(),
        ));
    }
    if !also_selected.is_empty() {
        let others =
            also_selected.iter().map(|(id, pods)| format!("{} of {}", count(*pods, "pod"), names.workload(*id)));
        lines.push(format!("Its selector also matches {}, which the HPA counts as its own.", list(others)));
    }
    lines
}
