//! Why the cluster-autoscaler keeps a node, and how it removes one.

use replicast_cluster::{Blocker, ClusterEvent, DrainFailure, Limit, Stay};
use replicast_model::{Reason, Time, WorkloadId};

use super::story::{Story, budget, controller, deployment, template};

/// A node that may go, with the workload's pod on it, and one that stays and has room.
fn lone_pod(manifest: &str) -> Story {
    let story = Story::new().object(manifest).group("spare", [0, 1, 1], "");
    story.group("fixed", [1; 3], "taints: [{key: last-resort, effect: PreferNoSchedule}]")
}

fn web(spec: &str) -> String {
    deployment("web", 1, "1", spec)
}

fn annotated(manifest: &str, annotation: &str) -> String {
    manifest.replace("labels:", &format!("annotations: {{cluster-autoscaler.kubernetes.io/{annotation}}}, labels:"))
}

fn in_kube_system(manifest: &str) -> String {
    manifest.replacen("metadata: {", "metadata: {namespace: kube-system, ", 1)
}

/// What holds the first node after an hour, if it is still there.
fn holder(story: Story) -> Option<Stay> {
    let told = story.until(3600);
    (told.sizes()[0] > 0).then(|| told.stays()[0])
}

fn blocked(blocker: Blocker) -> Option<Stay> {
    Some(Stay::Blocked(WorkloadId(0), blocker))
}

#[test]
fn an_unneeded_node_is_tainted_drained_and_removed() {
    assert_eq!(lone_pod(&web("")).until(600).stays()[0], Stay::Unneeded(Time::from_secs(602)));
    let told = lone_pod(&web("")).until(700);
    assert_eq!((told.times(Reason::ScaleDown), told.times(Reason::RemovingNode)), (vec![602], vec![612]));
    assert_eq!((told.pods("web"), told.totals.workloads[0].evictions), (vec![1], 1));
}

#[test]
fn local_storage_holds_a_node_unless_it_is_excused() {
    let stored = web("volumes: [{name: scratch, emptyDir: {}}]");
    assert_eq!(holder(lone_pod(&stored)), blocked(Blocker::LocalStorageRequested));
    assert_eq!(holder(lone_pod(&stored).flags("skip-nodes-with-local-storage: false")), None);
    assert_eq!(holder(lone_pod(&annotated(&stored, "safe-to-evict: 'true'"))), None);
}

#[test]
fn a_bare_pod_and_one_that_is_not_safe_to_evict_hold_their_nodes() {
    let bare = format!("{{apiVersion: v1, kind: Pod, {}}}", template("web", "1", ""));
    assert_eq!(holder(lone_pod(&bare)), blocked(Blocker::NotReplicated));
    assert_eq!(
        holder(lone_pod(&annotated(&web(""), "safe-to-evict: 'false'"))),
        blocked(Blocker::NotSafeToEvictAnnotation)
    );
    assert_eq!(holder(lone_pod(&web("")).flags("min-replica-count: 2")), blocked(Blocker::MinReplicasReached));
}

#[test]
fn an_old_system_pod_holds_its_node_only_before_1_33_and_with_no_budget() {
    let story = lone_pod(&in_kube_system(&web("")));
    assert_eq!(holder(story.clone()), None);
    let story = story.cluster("version: '1.32'");
    assert_eq!(holder(story.clone()), blocked(Blocker::UnmovableKubeSystemPod));
    assert_eq!(holder(story.clone().flags("skip-nodes-with-system-pods: false")), None);
    assert_eq!(holder(story.object(in_kube_system(&budget("web", "maxUnavailable: 1")))), None);
}

#[test]
fn a_budget_rounds_up_and_holds_the_node() {
    assert_eq!(
        holder(lone_pod(&web("")).object(budget("web", "minAvailable: 10%"))),
        blocked(Blocker::NotEnoughPdb(0))
    );
    assert_eq!(holder(lone_pod(&web("")).object(budget("web", "maxUnavailable: 10%"))), None);
}

#[test]
fn safe_to_evict_gets_past_the_plan_but_not_past_the_eviction_api() {
    let told =
        lone_pod(&annotated(&web(""), "safe-to-evict: 'true'")).object(budget("web", "minAvailable: 1")).until(800);
    let refused = |event: &ClusterEvent| {
        matches!(event, ClusterEvent::ScaleDownFailed(_, DrainFailure::EvictionRefused(_, Blocker::NotEnoughPdb(0))))
    };
    assert_eq!(told.events.iter().find(|it| refused(&it.1)).map(|it| it.0), Some(602 + 5 + 120));
    assert_eq!(told.sizes(), [1, 1]);
}

#[test]
fn a_pod_with_nowhere_to_go_holds_its_node() {
    let story = Story::new().app("web", 1, "1", "").group("spare", [0, 1, 1], "");
    let told = story.group("other", [1; 3], "taints: [{key: db, effect: NoSchedule}]").until(400);
    assert_eq!(told.stays(), [Stay::NoPlaceToMovePods(WorkloadId(0)), Stay::GroupAtMin]);
    assert_eq!(told.status.nodes[0].recheck_at, Some(Time::from_secs(602)));
}

#[test]
fn a_node_exactly_at_the_threshold_may_go_from_1_32() {
    let half = lone_pod(&deployment("web", 1, "2", ""));
    assert_eq!([holder(half.clone().cluster("version: '1.31'")), holder(half.clone())], [Some(Stay::Utilized), None]);
    assert_eq!(holder(half.flags("scale-down-utilization-threshold: 0.4")), Some(Stay::Utilized));
}

#[test]
fn daemon_sets_are_named_when_they_alone_keep_a_node_over_the_threshold() {
    let story = lone_pod(&deployment("web", 0, "1", "")).object(controller(
        "DaemonSet",
        "agent",
        "",
        &template("agent", "2500m", ""),
    ));
    assert!(
        matches!(holder(story.clone()), Some(Stay::DaemonSets { empty: true, utilization }) if utilization.daemon_sets == 0.625)
    );
    assert_eq!(holder(story.flags("ignore-daemonsets-utilization: true")), None);
}

#[test]
fn a_node_with_gpus_is_judged_by_them_alone() {
    let story = Story::new().app("web", 1, "3", "").group(
        "gpu",
        [0, 1, 1],
        "allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}",
    );
    assert_eq!(holder(story.group("fixed", [1; 3], "taints: [{key: last-resort, effect: PreferNoSchedule}]")), None);
}

#[test]
fn switches_and_floors_hold_nodes() {
    assert_eq!(holder(lone_pod(&web("")).flags("scale-down-enabled: false")), Some(Stay::Disabled));
    assert_eq!(holder(lone_pod(&web("")).flags("cores-total: '5:100'")), Some(Stay::ClusterAtMin(Limit::Cores)));
    let marked = Story::new().app("web", 0, "1", "").group(
        "spare",
        [0, 1, 1],
        "annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}",
    );
    assert_eq!(holder(marked), Some(Stay::Disabled));
}

#[test]
fn the_delay_after_a_scale_up_overlaps_the_unneeded_time_unless_it_is_local() {
    let story =
        Story::new().app("web", 0, "3", "").group("pool", [0, 0, 1], "").scale(5, "web", 1).scale(100, "web", 0);
    assert_eq!(story.until(2000).times(Reason::ScaleDownEmpty), [712]);
    assert_eq!(
        story.clone().flags("scale-down-delay-type-local: true").until(2000).times(Reason::ScaleDownEmpty),
        [1212]
    );
    assert_eq!(
        story.flags("scale-down-delay-after-add: 20m").until(1000).stays(),
        [Stay::DelayAfterAdd(Time::from_secs(1212))]
    );
}

#[test]
fn empty_nodes_go_ten_at_a_time_and_others_one_by_one() {
    let empty = Story::new().app("web", 0, "1", "").group("pool", [0, 12, 12], "").until(700);
    assert_eq!(empty.times(Reason::ScaleDownEmpty), [[602; 10].as_slice(), &[612; 2]].concat());
    let story = Story::new().app("web", 4, "1", "").group("pool", [1, 4, 4], "");
    assert_eq!(story.until(700).times(Reason::ScaleDown), [602, 612, 622]);
    assert_eq!(story.clone().flags("max-drain-parallelism: 2").until(700).times(Reason::ScaleDown), [602, 602, 612]);
    assert_eq!(story.flags("scale-down-delay-after-delete: 30s").until(700).times(Reason::ScaleDown), [602, 632, 662]);
}

#[test]
fn one_busy_scan_restarts_the_timer() {
    let story =
        Story::new().app("web", 0, "3", "").group("pool", [0, 1, 1], "").scale(300, "web", 1).scale(303, "web", 0);
    assert_eq!(story.until(2000).times(Reason::ScaleDownEmpty), [912]);
}

#[test]
fn new_pods_avoid_a_node_that_is_unneeded() {
    let story = Story::new().app("big", 1, "2500m", "").app("web", 0, "500m", "").group("pool", [1, 2, 2], "");
    let told = story.scale(100, "web", 2).until(200);
    assert_eq!(told.pods("web"), told.pods("big").iter().map(|pods| 2 * pods).collect::<Vec<_>>());
}
