//! When the cluster-autoscaler adds nodes, to which group and how many.

use std::sync::Arc;

use replicast_cluster::{ClusterEvent, Limit, Outlook, Refusal};
use replicast_model::{Expander, GroupId, Plan, Reason, Time, ZONE_LABEL};

use super::story::{Story, Told, controller, template};

/// So many pods appear at 5 s.
fn wave(replicas: u32, requests: &str) -> Story {
    Story::new().app("web", 0, requests, "").scale(5, "web", replicas)
}

fn priorities(list: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: cluster-autoscaler-priority-expander}}, data: {{priorities: '{list}'}}}}"
    )
}

/// Twelve pods fill six small nodes exactly, or fit two large ones, or eight of them fit the one cheap node.
fn three_sizes(expander: &str) -> Story {
    wave(12, "cpu: 1, memory: 4Gi")
        .group("small", [0, 0, 9], "allocatable: {cpu: 2, memory: 8Gi}, pricePerHour: 0.2")
        .group("large", [0, 0, 9], "allocatable: {cpu: 10, memory: 40Gi}, pricePerHour: 1")
        .group("cheap", [0, 0, 1], "allocatable: {cpu: 8500m, memory: 34Gi}, pricePerHour: 0.01")
        .flags(&format!("expander: '{expander}'"))
}

#[test]
fn each_expander_has_its_own_favourite() {
    let cases = [
        ("least-waste", "small", 6),
        ("least-nodes", "cheap", 1),
        ("price", "cheap", 1),
        ("most-pods,least-nodes", "large", 2),
    ];
    for (expander, group, nodes) in cases {
        assert_eq!(three_sizes(expander).until(15).increases(), [(12, group, nodes)], "{expander}");
    }
}

#[test]
fn a_decision_says_which_expander_dropped_each_option() {
    let told = three_sizes("most-pods,least-nodes").group("full", [0; 3], "").until(15);
    let Some(ClusterEvent::TriggeredScaleUp(decision)) =
        told.events.iter().map(|it| &it.1).find(|event| matches!(event, ClusterEvent::TriggeredScaleUp(_)))
    else {
        panic!("{:?}", told.events)
    };
    let options: Vec<_> = decision.options.iter().map(|it| (it.nodes, it.pods, it.dropped_by)).collect();
    assert_eq!(options, [(6, 12, Some(Expander::LeastNodes)), (2, 12, None), (1, 8, Some(Expander::MostPods))]);
    assert_eq!(decision.skipped, [(GroupId(3), Refusal::Limit(Limit::GroupMax))]);
}

#[test]
fn the_random_expander_follows_the_seed() {
    let plan = three_sizes("random").plan();
    let chosen = |seed| Told::of(Plan { seed, ..plan.clone() }, 15).increases()[0].1.to_owned();
    assert_eq!((0..30).map(chosen).collect::<std::collections::BTreeSet<_>>().len(), 3);
}

#[test]
fn the_priority_expander_uses_up_its_favourite_and_leaves_the_rest_to_the_next() {
    let told = three_sizes("priority,least-waste").object(priorities("{50: [che.*], 10: [large]}")).until(30);
    assert_eq!(told.increases(), [(12, "cheap", 1), (22, "large", 1)]);
    let unmatched = three_sizes("priority,least-waste").object(priorities("{50: [none]}")).until(30);
    assert_eq!(unmatched.increases(), [(12, "small", 6)]);
}

#[test]
fn similar_groups_share_a_scale_up() {
    let story = wave(7, "3").flags("balance-similar-node-groups: true, expander: least-waste");
    let zone = |name: &str| format!("labels: {{{ZONE_LABEL}: {name}}}");
    let story =
        story.group("a", [2, 2, 9], &zone("a")).group("b", [0, 0, 9], &zone("b")).group("c", [0, 0, 1], &zone("c"));
    assert_eq!(
        story.group("unlike", [0, 0, 9], "allocatable: {cpu: 5, memory: 16Gi}").until(100).sizes(),
        [3, 3, 1, 0]
    );
}

#[test]
fn the_estimate_leaves_room_for_daemon_sets() {
    let agent = controller("DaemonSet", "agent", "", &template("agent", "300m", ""));
    let told = wave(10, "1").object(agent).group("pool", [0, 0, 9], "").until(200);
    assert_eq!((told.increases(), told.status.pending.len()), (vec![(12, "pool", 4)], 0));
}

#[test]
fn a_description_that_is_too_generous_costs_a_second_scale_up() {
    let mut plan = wave(4, "1").group("pool", [0, 0, 9], "allocatable: {cpu: 3500m, memory: 16Gi}").plan();
    let group = &mut Arc::make_mut(&mut plan.cluster).node_groups[0];
    group.described = Some(group.allocatable.clone());
    group.described.as_mut().unwrap().0.insert("cpu".into(), "4100m".parse().unwrap());
    assert_eq!(Told::of(plan, 200).increases(), [(12, "pool", 1), (72, "pool", 1)]);
}

#[test]
fn total_limits_cut_a_scale_up_and_are_named() {
    for (flags, limit) in [
        ("max-nodes-total: 3", Limit::NodesTotal),
        ("cores-total: '0:13'", Limit::Cores),
        ("memory-total: '0:50'", Limit::Memory),
    ] {
        let told = wave(8, "3").group("pool", [1, 1, 9], "").flags(flags).until(400);
        assert_eq!(told.increases(), [(12, "pool", 2)], "{flags}");
        assert_eq!(*told.outlook(), Outlook::Stuck(vec![(GroupId(0), Refusal::Limit(limit))]));
        assert_eq!(told.times(Reason::NotTriggerScaleUp), [22, 322], "{flags}");
    }
}

#[test]
fn a_large_scale_up_is_cut_into_several() {
    let told = wave(5, "3").group("pool", [0, 0, 9], "").flags("max-nodes-per-scaleup: 2").until(60);
    assert_eq!(told.increases(), [(12, "pool", 2), (22, "pool", 2), (32, "pool", 1)]);
}

#[test]
fn very_new_pods_wait_a_scan_and_those_with_gpus_half_a_minute() {
    let first = |at, requests| {
        let story = Story::new().app("web", 0, requests, "").scale(at, "web", 1);
        story.group("pool", [0, 0, 1], "allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}").until(60).increases()
            [0]
        .0
    };
    assert_eq!([first(10, "1"), first(11, "1"), first(10, "nvidia.com/gpu: 1")], [12, 22, 42]);
}

#[test]
fn only_pods_below_the_cutoff_are_expendable() {
    let told = |value| {
        Story::new()
            .priority("low", value, "")
            .app("web", 1, "1", "priorityClassName: low")
            .group("pool", [0, 0, 1], "")
            .until(30)
    };
    assert_eq!(*told(-10).outlook(), Outlook::Upcoming(GroupId(0)));
    assert_eq!(*told(-11).outlook(), Outlook::Expendable);
}

#[test]
fn the_back_off_doubles_up_to_its_limit() {
    let told = wave(1, "1").group("pool", [0, 0, 1], "").at(0, "stockout: {group: pool, mode: error}").until(6000);
    let failures = told.times(Reason::ScaleUpFailed);
    assert_eq!(
        failures.windows(2).map(|pair| pair[1] - pair[0] - 10).collect::<Vec<_>>(),
        [300, 600, 1200, 1800, 1800]
    );
    assert_eq!(told.status.groups[0].refusal, Some(Refusal::Backoff(Time::from_secs(failures[5] + 1800))));
    assert_eq!(told.totals.cost, 0.0);
}

#[test]
fn a_fallback_follows_an_error_at_once_and_silence_only_after_the_timeout() {
    let story = wave(1, "1").group("spot", [0, 0, 5], "").group("sure", [0, 0, 5], "").flags("expander: priority");
    let story = story.object(priorities("{50: [spot], 10: [sure]}"));
    let fallback = |mode: &str, version: &str| {
        let story = story.clone().cluster(&format!("version: '{version}'"));
        story.at(0, &format!("stockout: {{group: spot, mode: {mode}}}")).until(1000).increases()[1].0
    };
    assert_eq!([fallback("error", "1.34"), fallback("silent", "1.34")], [22, 922]);
    // From 1.36 the loop runs as the pod appears, and a timeout lowers the group's size by itself.
    assert_eq!(fallback("silent", "1.36"), 915);
}

#[test]
fn a_group_below_its_least_size_grows_only_if_that_is_enforced() {
    let size = |flags: &str| {
        let mut plan = wave(0, "1").group("pool", [1, 1, 5], "").flags(flags).plan();
        Arc::make_mut(&mut plan.cluster).node_groups[0].min = 3;
        Told::of(plan, 100).sizes()
    };
    assert_eq!([size(""), size("enforce-node-group-min-size: true")], [[1], [3]]);
}

#[test]
fn a_group_of_no_stated_size_starts_tightly_packed() {
    let mut plan =
        Story::new().app("small", 30, "1", "").app("large", 30, "3", "").group("pool", [1, 1, 99], "").plan();
    Arc::make_mut(&mut plan.cluster).node_groups[0].initial = None;
    let told = Told::of(plan, 3600);
    assert_eq!((told.sizes(), told.events), (vec![30], vec![]));
}
