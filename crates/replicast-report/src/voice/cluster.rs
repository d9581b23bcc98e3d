//! Why a pod waits, a group does not grow and a node stays.

use replicast_cluster::{
    Blocker, Limit, Misfit, Misfits, NodeName, Refusal, ScaleUp, ScaleUpOption, Stay, Utilization, UtilizedResource,
};
use replicast_model::{Expander, GroupId, Plan, Time, WorkloadId};

use super::{count, list};
use crate::human::{Clock, share};

/// Names and reasons in the terms of one plan.
#[derive(Clone, Copy)]
pub(super) struct Names<'a>(pub(super) &'a Plan);

impl<'a> Names<'a> {
    pub(super) fn workload(self, id: WorkloadId) -> &'a str {
        &self.0.workloads[id.index()].name
    }

    pub(super) fn group(self, id: GroupId) -> &'a str {
        &self.0.cluster.node_groups[id.index()].name
    }

    pub(super) fn node(self, node: NodeName) -> String {
        format!("{}-{}", self.group(node.group), node.ordinal)
    }

    pub(super) fn moment(self, time: Time) -> String {
        Clock::of(self.0).moment(time)
    }

    pub(super) fn until(self, time: Time) -> String {
        format!("until {}", self.moment(time))
    }

    pub(super) fn budget(self, index: usize) -> String {
        let budget = self.0.cluster.budgets.get(index).and_then(Option::as_ref);
        budget.map_or("a PodDisruptionBudget".to_owned(), |budget| format!("PodDisruptionBudget {}", budget.name))
    }

    /// Why each of some groups does not grow. Groups with the same reason are named together.
    pub(super) fn refusals(self, groups: &[(GroupId, Refusal)]) -> String {
        let mut by_reason: Vec<(&Refusal, Vec<&str>)> = Vec::new();
        for (group, refusal) in groups {
            match by_reason.iter_mut().find(|(known, _)| *known == refusal) {
                Some((_, names)) => names.push(self.group(*group)),
                None => by_reason.push((refusal, vec![self.group(*group)])),
            }
        }
        let parts = by_reason.iter().map(|(refusal, names)| format!("{}: {}", list(names), self.refusal(refusal)));
        parts.collect::<Vec<_>>().join("; ")
    }

    pub(super) fn refusal(self, refusal: &Refusal) -> String {
        match refusal {
            Refusal::Unhealthy => "too many nodes are missing".to_owned(),
            Refusal::Backoff(until) => format!("in back-off after a failed scale-up, {}", self.until(*until)),
            Refusal::Limit(reached) => format!("{} reached", limit(*reached)),
            Refusal::Misfit(why) => format!("a new node would not do ({})", misfit(why)),
        }
    }

    /// Why the expanders chose a group.
    pub(super) fn choice(self, scale_up: &ScaleUp) -> String {
        let chosen = scale_up.options.iter().find(|each| each.group == scale_up.chosen);
        let yields =
            |option: &ScaleUpOption| format!("{} for {}", count(option.nodes, "node"), count(option.pods, "pod"));
        let mut dropped: Vec<(Expander, Vec<String>)> = Vec::new();
        for (option, by) in scale_up.options.iter().filter_map(|each| Some((each, each.dropped_by?))) {
            let figure = match by {
                Expander::LeastWaste => {
                    let unused = |option: &ScaleUpOption| share(option.waste / 2.0);
                    format!(" ({} unused, against {})", unused(option), chosen.map(unused).unwrap_or_default())
                }
                Expander::MostPods | Expander::LeastNodes | Expander::Price => format!(" ({})", yields(option)),
                Expander::Random | Expander::Priority => String::new(),
            };
            let name = format!("{}{figure}", self.group(option.group));
            match dropped.iter_mut().find(|(known, _)| *known == by) {
                Some((_, names)) => names.push(name),
                None => dropped.push((by, vec![name])),
            }
        }
        let wins: Vec<_> =
            dropped.iter().map(|(by, names)| format!("over {} by {}", list(names), expander(*by))).collect();
        let why = if wins.is_empty() {
            "is the only group that helps".to_owned()
        } else {
            format!("was chosen {}", wins.join(", and "))
        };
        let mut text = format!("{} ({}) {why}", self.group(scale_up.chosen), chosen.map(yields).unwrap_or_default());
        text.extend(scale_up.capped_by.map(|cap| format!(", cut short by {}", limit(cap))));
        if !scale_up.skipped.is_empty() {
            text += &format!(". Ruled out were {}", self.refusals(&scale_up.skipped));
        }
        text
    }

    /// Why a pod may not be evicted.
    pub(super) fn blocker(self, workload: WorkloadId, blocker: Blocker) -> String {
        let why = match blocker {
            Blocker::MinReplicasReached => "has fewer replicas than min-replica-count".to_owned(),
            Blocker::NotReplicated => "has no controller that would replace it".to_owned(),
            Blocker::UnmovableKubeSystemPod => "is in kube-system and has no PodDisruptionBudget".to_owned(),
            Blocker::NotSafeToEvictAnnotation => "is annotated safe-to-evict: \"false\"".to_owned(),
            Blocker::LocalStorageRequested => "has a hostPath or emptyDir volume".to_owned(),
            Blocker::NotEnoughPdb(budget) => format!("is covered by {}, which allows no eviction", self.budget(budget)),
            Blocker::PdbReserved(budget) => {
                format!("is covered by {}, whose evictions are reserved for nodes that go first", self.budget(budget))
            }
            Blocker::SeveralPdbs(first, second) => format!(
                "is covered by both {} and {}, so every eviction of it is refused",
                self.budget(first),
                self.budget(second)
            ),
        };
        format!("a pod of {} {why}", self.workload(workload))
    }

    /// Why a node stays.
    pub(super) fn stay(self, stay: Stay, utilization: Utilization) -> String {
        let until = |time| self.until(time);
        let threshold = share(utilization.threshold.into());
        match stay {
            Stay::Utilized => format!("that is not below the threshold of {threshold}"),
            Stay::DaemonSets { .. } => {
                format!(
                    "DaemonSets request {}, which lifts it to the threshold of {threshold} or more",
                    share(utilization.daemon_sets.into())
                )
            }
            Stay::Disabled => "scale-down is disabled".to_owned(),
            Stay::GroupAtMin => "its group is at its minimum size".to_owned(),
            Stay::ClusterAtMin(total) => format!("the cluster is at the minimum of {}", limit(total)),
            Stay::Blocked(workload, blocker) => self.blocker(workload, blocker),
            Stay::NoPlaceToMovePods(workload) => format!("a pod of {} fits on no other node", self.workload(workload)),
            Stay::Unneeded(time) => format!("it is unneeded: it waits out scale-down-unneeded-time {}", until(time)),
            Stay::DelayAfterAdd(time) => format!("scale-down-delay-after-add pauses scale-down {}", until(time)),
            Stay::DelayAfterDelete(time) => format!("scale-down-delay-after-delete pauses scale-down {}", until(time)),
            Stay::Queued => "it waits for its turn, since only so many nodes are removed at once".to_owned(),
            Stay::Leaving => "it is being removed".to_owned(),
        }
    }
}

/// `63% of its cpu is requested`.
pub(super) fn fullness(utilization: Utilization) -> String {
    let resource = match utilization.resource {
        UtilizedResource::Cpu => "cpu",
        UtilizedResource::Memory => "memory",
        UtilizedResource::Gpu => "GPU",
    };
    format!("{} of its {resource} is requested", share(utilization.ratio.into()))
}

/// The scheduler's summary: `0/3 nodes are available: 3 Insufficient cpu`.
pub(super) fn misfits(misfits: &Misfits) -> String {
    if misfits.reasons.is_empty() {
        return "no nodes available to schedule pods".to_owned();
    }
    let reasons: Vec<_> = misfits.reasons.iter().map(|(why, nodes)| format!("{nodes} {}", misfit(why))).collect();
    format!("0/{} nodes are available: {}", misfits.nodes, reasons.join(", "))
}

/// A filter's reason, in the scheduler's words, so that it can be searched for.
fn misfit(misfit: &Misfit) -> String {
    const SPREAD: &str = "node(s) didn't match pod topology spread constraints";
    match misfit {
        Misfit::Cordoned => "node(s) were unschedulable".to_owned(),
        Misfit::Taint(taint) => format!("node(s) had untolerated taint {{{}: {}}}", taint.key, taint.value),
        Misfit::ToBeDeleted => "node(s) had untolerated taint {ToBeDeletedByClusterAutoscaler}".to_owned(),
        Misfit::NodeAffinity => "node(s) didn't match Pod's node affinity/selector".to_owned(),
        Misfit::Ports => "node(s) didn't have free ports for the requested pod ports".to_owned(),
        Misfit::TooManyPods => "Too many pods".to_owned(),
        Misfit::InsufficientCpu => "Insufficient cpu".to_owned(),
        Misfit::InsufficientMemory => "Insufficient memory".to_owned(),
        Misfit::Insufficient(resource) => format!("Insufficient {resource}"),
        Misfit::MissingLabel(label) => format!("{SPREAD} (missing required label {label})"),
        Misfit::Spread(skew) => match &skew.lowest_domain {
            Some(domain) => format!(
                "{SPREAD} (maxSkew {}, and {}={domain} has {})",
                skew.max_skew,
                skew.key,
                count(skew.lowest, "pod")
            ),
            None => format!("{SPREAD} (maxSkew {} over {})", skew.max_skew, skew.key),
        },
        Misfit::PodAffinity => "node(s) didn't match pod affinity rules".to_owned(),
        Misfit::PodAntiAffinity => "node(s) didn't match pod anti-affinity rules".to_owned(),
        Misfit::ExistingAntiAffinity => "node(s) didn't satisfy existing pods anti-affinity rules".to_owned(),
    }
}

fn limit(limit: Limit) -> &'static str {
    match limit {
        Limit::GroupMax => "max node group size",
        Limit::NodesTotal => "max-nodes-total",
        Limit::NodesPerScaleUp => "max-nodes-per-scaleup",
        Limit::Cores => "cores-total",
        Limit::Memory => "memory-total",
        Limit::Gpus => "gpu-total",
    }
}

fn expander(expander: Expander) -> &'static str {
    match expander {
        Expander::Random => "chance",
        Expander::LeastWaste => "least-waste",
        Expander::MostPods => "most-pods",
        Expander::LeastNodes => "least-nodes",
        Expander::Price => "price",
        Expander::Priority => "priority",
    }
}
