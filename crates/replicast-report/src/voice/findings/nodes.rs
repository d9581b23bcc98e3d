//! Findings about nodes: those that came late, never came, went too soon or stayed too long.

use std::collections::BTreeSet;

use replicast_cluster::{Blocker, Limit, Misfit, Misfits, NodeName, Refusal, Stay};
use replicast_model::{Duration, GroupId, Time};
use replicast_study::findings::{Attempt, Attempts};

use super::settings::flag;
use super::{Advice, Case};
use crate::human::{count, duration, money, number, share};
use crate::voice::cluster::{fullness, misfits};
use crate::voice::list;

/// The groups that brought no node.
fn failing(attempts: &Attempts) -> BTreeSet<GroupId> {
    attempts.first.iter().map(|attempt| attempt.group).collect()
}

impl Case<'_> {
    pub(super) fn drain(self, node: NodeName, lost: bool, ready: u32) -> Advice {
        let who = if lost { "The loss of node" } else { "The cluster-autoscaler's drain of node" };
        let left = if ready == 0 {
            "with no Ready pod".to_owned()
        } else {
            format!("overloaded on {}", count(ready, "Ready pod"))
        };
        let message =
            format!("{who} {} left {} {left} {}.{}", self.names.node(node), self.name(), self.when(), self.harm());
        let remedy = if lost {
            "Run a spare replica, spread the pods over several nodes, and keep room for them on the rest. \
             A PodDisruptionBudget helps only where the loss comes with notice."
        } else {
            "A pod is evicted before its replacement starts. Run a spare replica, \
             with a PodDisruptionBudget that lets only one go at a time."
        };
        let spare = match self.spec() {
            Some(spec) => {
                self.on_autoscaler("minReplicas", 2).filter(|_| spec.min_replicas < 2 && spec.max_replicas >= 2)
            }
            None => self
                .workload()
                .and_then(|each| self.on_object("replicas", each.spec.as_ref()?.replicas.unwrap_or(1) + 1)),
        };
        Advice::new(message, remedy).trying(spare)
    }

    pub(super) fn stuck(self, pods: u32, why: &Misfits, groups: &[(GroupId, Refusal)]) -> Advice {
        let head = format!("Up to {} of {} stayed Pending {}", count(pods, "pod"), self.name(), self.when());
        let refused = groups
            .iter()
            .filter_map(|(_, refusal)| if let Refusal::Misfit(misfit) = refusal { Some(misfit) } else { None });
        let skew = refused.chain(why.reasons.iter().map(|(misfit, _)| misfit)).find_map(|misfit| match misfit {
            Misfit::Spread(skew) => Some((skew, skew.lowest_domain.as_ref()?)),
            _ => None,
        });
        if let Some((skew, domain)) = skew {
            let message = format!(
                "{head}, blocked by its topology spread constraint and not by a general lack of room: {}={domain} has {} and \
                 can take no more, and with maxSkew {} no other may hold more than {}. More nodes elsewhere change nothing.{}",
                skew.key,
                count(skew.lowest, "pod"),
                skew.max_skew,
                skew.lowest.saturating_add(skew.max_skew),
                self.harm(),
            );
            let constraints = self.pod_spec().and_then(|spec| spec["topologySpreadConstraints"].as_array());
            let index = constraints.and_then(|all| all.iter().position(|each| each["topologyKey"] == *skew.key));
            let relax = |index| {
                self.on_object(
                    &format!("template.spec.topologySpreadConstraints[{index}].whenUnsatisfiable"),
                    "ScheduleAnyway",
                )
            };
            return Advice::new(message, format!("Make room in {domain}, or use whenUnsatisfiable: ScheduleAnyway."))
                .trying(index.and_then(relax));
        }
        let growth = if groups.is_empty() {
            "the cluster is at max-nodes-total".to_owned()
        } else {
            self.names.refusals(groups)
        };
        let message = format!("{head} ({}). No group could grow: {growth}.{}", misfits(why), self.harm());
        let full = groups.iter().find(|(_, refusal)| *refusal == Refusal::Limit(Limit::GroupMax));
        let is_misfit = |(_, refusal): &(GroupId, Refusal)| matches!(refusal, Refusal::Misfit(_));
        let remedy = if !groups.is_empty() && groups.iter().all(is_misfit) {
            "Add a node group that these pods fit, or change their requests and constraints."
        } else {
            "Raise that limit, or lower the pods' requests."
        };
        Advice::new(message, remedy).trying(full.map(|(group, _)| self.larger_group(*group, 2.0)))
    }

    /// Adds the scale-ups that failed, and the longest that a pod waited, to some advice.
    fn with_attempts(self, advice: Advice, attempts: &Attempts) -> Advice {
        let words = |attempt: &Attempt| {
            let (names, ended) = (self.names, if attempt.timed_out { "timed out" } else { "refused" });
            let (asked, failed) = (names.moment(attempt.asked), names.moment(attempt.failed));
            let (group, until) = (names.group(attempt.group), names.until(attempt.backoff_until));
            format!("{group} asked at {asked}, {ended} at {failed}, in back-off {until}")
        };
        let mut details: Vec<_> = attempts.first.iter().map(words).collect();
        let more = attempts.count as usize - details.len();
        details.extend((more > 0).then(|| format!("and {more} more")));
        let message = format!(
            "{}{} of {} brought no node, and a pod was pending for up to {}.",
            advice.message,
            count(attempts.count, "scale-up"),
            list(failing(attempts).into_iter().map(|group| self.names.group(group))),
            duration(attempts.longest_pending),
        );
        Advice { message, details, ..advice }
    }

    pub(super) fn fallback(self, attempts: &Attempts, fallbacks: &[GroupId], reached: Option<Time>) -> Advice {
        let fate =
            reached.map_or("was never tried".to_owned(), |time| format!("was not tried {}", self.names.until(time)));
        let flags = &self.plan().cluster.autoscaler;
        let (backoff, timeout) = (flags.initial_node_group_backoff_duration, flags.max_node_provision_time);
        let message = format!(
            "The fallback ({}) {fate}, because a group that had failed left its back-off before the others had failed too: \
             initial-node-group-backoff-duration is {backoff}, and one attempt takes max-node-provision-time, {timeout}. ",
            list(fallbacks.iter().map(|group| self.names.group(*group))),
        );
        let longer = (timeout * (failing(attempts).len() as i64 + 1)).max(Duration::from_mins(30));
        let ceiling = (longer > flags.max_node_group_backoff_duration)
            .then(|| flag("max-node-group-backoff-duration", longer.to_string()));
        self.with_attempts(
            Advice::new(message, "Make the back-off longer than it takes every preferred group to fail in turn."),
            attempts,
        )
        .trying([flag("initial-node-group-backoff-duration", longer.to_string())])
        .trying(ceiling)
    }

    pub(super) fn failed_scale_ups(self, attempts: &Attempts) -> Advice {
        let timeout = self.plan().cluster.autoscaler.max_node_provision_time;
        let slow = attempts.first.iter().any(|attempt| attempt.timed_out) && timeout > Duration::from_mins(5);
        let remedy =
            "Have another group to fall back on, and set max-node-provision-time no higher than a node really takes.";
        self.with_attempts(Advice::new("", remedy), attempts)
            .trying(slow.then(|| flag("max-node-provision-time", "5m")))
    }

    pub(super) fn waiting_for_nodes(self, longest_pending: Duration) -> Advice {
        let (name, when, unserved, pending) = (self.name(), self.when(), self.unserved(), duration(longest_pending));
        let message =
            format!("{name} was overloaded {when} while its pods waited for nodes, up to {pending} each: {unserved}.");
        let remedy = "Keep spare room on the nodes, with a higher group minimum or placeholder pods of low priority, \
                      or scale sooner with a lower target.";
        Advice::new(message, remedy).trying(self.lower_target())
    }

    pub(super) fn nodes_held(self, nodes: &[NodeName], stay: Stay, hours: f64, cost: f64) -> Advice {
        let (why, advice) = match stay {
            Stay::DaemonSets { utilization, .. } => (
                format!(
                    "each has only DaemonSet pods, yet {} ({} by DaemonSets), and the threshold is {}",
                    fullness(utilization),
                    share(utilization.daemon_sets.into()),
                    share(utilization.threshold.into())
                ),
                Advice::new("", "Leave DaemonSets out of that figure, or use larger nodes. Marking pods safe to evict does not help: utilization is tested first.")
                    .trying([flag("ignore-daemonsets-utilization", true)]),
            ),
            Stay::Blocked(workload, blocker) => (self.names.blocker(workload, blocker), self.unblock(blocker)),
            _ => (self.names.stay(stay, replicast_cluster::Utilization::default()), Advice::new("", "")),
        };
        let message = format!(
            "{} could not be removed from {} on ({}), which wasted {} node-hours ({}): {why}.",
            count(nodes.len(), "idle node"),
            self.first(),
            list(nodes.iter().map(|node| self.names.node(*node))),
            number(hours),
            money(cost),
        );
        Advice { message, ..advice }
    }

    fn unblock(self, blocker: Blocker) -> Advice {
        const SAFE: &str = "template.metadata.annotations[\"cluster-autoscaler.kubernetes.io/safe-to-evict\"]";
        let (remedy, setting) = match blocker {
            Blocker::MinReplicasReached => ("Lower min-replica-count.", Some(flag("min-replica-count", 0))),
            Blocker::NotReplicated => ("Run the pod under a controller, or annotate it safe-to-evict: \"true\".", None),
            Blocker::UnmovableKubeSystemPod => {
                ("Give it a PodDisruptionBudget.", Some(flag("skip-nodes-with-system-pods", false)))
            }
            Blocker::NotSafeToEvictAnnotation => {
                ("Drop the annotation, or keep such pods together on a few nodes.", self.on_object(SAFE, "true"))
            }
            Blocker::LocalStorageRequested => (
                "If the volume's data can be lost, annotate the pod safe-to-evict: \"true\".",
                self.on_object(SAFE, "true"),
            ),
            Blocker::PdbReserved(_) => {
                ("Let the budget allow more evictions at once, if nodes should go sooner.", None)
            }
            Blocker::SeveralPdbs(..) => {
                ("Keep one budget for these pods: delete the other, or narrow its selector.", None)
            }
            Blocker::NotEnoughPdb(_) => {
                ("Let the budget allow one eviction (maxUnavailable: 1), or run one more replica.", None)
            }
        };
        Advice::new("", remedy).trying(setting)
    }
}
