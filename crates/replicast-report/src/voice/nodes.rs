//! The nodes at one moment: why each pod waits, why each group is the size that it is, and why each node stays.

use replicast_cluster::{GroupStatus, NodeStatus, Outlook, PendingStatus, Stay};
use replicast_model::{Plan, Time};

use super::cluster::{Names, fullness, misfits};
use super::{count, list};

/// Why some pods have no node, and what lies ahead for them.
pub fn pending_line(plan: &Plan, pending: &PendingStatus) -> String {
    let names = Names(plan);
    let outlook = match &pending.outlook {
        Outlook::Nominated(node) => format!("It has preempted pods on {}, and waits for them to go", names.node(*node)),
        Outlook::Expendable => "Its priority is below expendable-pods-priority-cutoff, so it brings no node".to_owned(),
        Outlook::Upcoming(group) => format!("A node of {} has been asked for", names.group(*group)),
        Outlook::TooYoung(until) => {
            format!("new-pod-scale-up-delay keeps it from bringing a node {}", names.until(*until))
        }
        Outlook::CanGrow(group) => format!("{} can grow for it at the next scan", names.group(*group)),
        Outlook::Stuck(groups) => format!("No group can grow ({})", names.refusals(groups)),
    };
    let (pods, name, since) =
        (count(pending.pods, "pod"), names.workload(pending.workload), names.moment(pending.since));
    format!("{pods} of {name} pending since {since}: {}. {outlook}", misfits(&pending.misfits))
}

/// Why a node stays, and until when.
pub fn node_line(plan: &Plan, node: &NodeStatus) -> String {
    format!("{}: {}", Names(plan).node(node.name), why_it_stays(plan, node))
}

pub(super) fn why_it_stays(plan: &Plan, node: &NodeStatus) -> String {
    let names = Names(plan);
    let joint = if matches!(node.stay, Stay::Utilized | Stay::DaemonSets { .. } | Stay::Leaving | Stay::Unneeded(_)) {
        "and"
    } else {
        "but"
    };
    let mut text = format!("{}, {joint} {}", fullness(node.utilization), names.stay(node.stay, node.utilization));
    text.extend(node.recheck_at.map(|time| format!("; it is looked at again at {}", names.moment(time))));
    text
}

/// A group's size, the nodes that are on their way, and why it cannot grow.
pub fn group_line(plan: &Plan, group: &GroupStatus) -> String {
    let names = Names(plan);
    let mut text = format!("{} ({} to {})", count(group.counts.nodes, "Ready node"), group.min, group.max);
    if let Some((asked, _)) = group.upcoming.first() {
        let mut arrivals: Vec<_> =
            group.upcoming.iter().map(|(_, ready)| *ready).filter(|ready| *ready < Time::NEVER).collect();
        arrivals.sort_unstable();
        arrivals.dedup();
        let due = match list(arrivals.iter().map(|ready| names.moment(*ready))) {
            none if none.is_empty() => "and no machine is coming".to_owned(),
            times => format!("due at {times}"),
        };
        text += &format!("; {} more asked for at {}, {due}", group.upcoming.len(), names.moment(*asked));
    }
    text.extend(group.refusal.iter().map(|refusal| format!("; it cannot grow: {}", names.refusal(refusal))));
    text
}
