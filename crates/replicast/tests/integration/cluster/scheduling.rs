//! The scheduler's filters, scores and preemption.

use std::sync::Arc;

use replicast_cluster::{ClusterEvent, Misfit, Outlook, Refusal, Skew};
use replicast_model::{Reason, ScoringStrategy, ZONE_LABEL};

use super::story::{Story, Told, budget, controller, deployment, template};

const HOST: &str = "kubernetes.io/hostname";

/// So many nodes, which neither grow nor shrink.
fn fixed(nodes: u32, more: &str) -> Story {
    Story::new().group("pool", [nodes; 3], more)
}

fn zones(sizes: [[u32; 3]; 3]) -> Story {
    let add = |story: Story, (zone, size)| story.group(zone, size, &format!("labels: {{{ZONE_LABEL}: {zone}}}"));
    ["a", "b", "c"].into_iter().zip(sizes).fold(Story::new(), add)
}

fn spread(key: &str, when: &str, more: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: {when}, labelSelector: {{matchLabels: {{app: web}}}}, {more}}}]"
    )
}

fn term(app: &str, key: &str) -> String {
    format!("{{labelSelector: {{matchLabels: {{app: {app}}}}}, topologyKey: {key}}}")
}

fn required(kind: &str, app: &str, key: &str) -> String {
    format!("affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{}]}}}}", term(app, key))
}

#[test]
fn every_resource_that_a_node_lacks_is_named() {
    let story = fixed(2, "allocatable: {cpu: 4, memory: 4Gi, pods: 2, nvidia.com/gpu: 2}");
    let told = story.app("web", 5, "cpu: 1, memory: 2Gi, nvidia.com/gpu: 1", "").until(5);
    let lacking =
        [(Misfit::TooManyPods, 2), (Misfit::InsufficientMemory, 2), (Misfit::Insufficient("nvidia.com/gpu".into()), 2)];
    assert_eq!(told.pending(), (1, &lacking[..]));
}

#[test]
fn taints_and_selectors_keep_pods_out() {
    let story = fixed(1, "labels: {disk: ssd}, taints: [{key: db, effect: NoSchedule}]").group("plain", [2; 3], "");
    let told = story.clone().app("web", 1, "1", "nodeSelector: {disk: ssd}").until(5);
    assert!(matches!(told.pending(), (1, [(Misfit::Taint(taint), 1), (Misfit::NodeAffinity, 2)]) if taint.key == "db"));
    let told =
        story.app("web", 2, "1", "nodeSelector: {disk: ssd}, tolerations: [{key: db, operator: Exists}]").until(5);
    assert_eq!(told.pods("web"), [2, 0, 0]);
}

#[test]
fn a_host_port_is_taken_once_on_a_node() {
    let told = fixed(2, "")
        .object(
            deployment("web", 3, "1", "")
                .replace("image: none", "image: none, ports: [{containerPort: 80, hostPort: 80}]"),
        )
        .until(5);
    assert_eq!(told.pending(), (1, &[(Misfit::Ports, 2)][..]));
}

#[test]
fn anti_affinity_works_both_ways() {
    let story = fixed(2, "").app("db", 2, "1", &required("podAntiAffinity", "web", HOST)).app("web", 0, "1", "");
    assert_eq!(story.scale(1, "web", 1).until(5).pending(), (1, &[(Misfit::ExistingAntiAffinity, 2)][..]));
}

#[test]
fn a_pod_waits_for_the_pod_that_it_must_be_near_and_follows_it() {
    let story = zones([[2; 3]; 3]).app("web", 4, "1", &required("podAffinity", "db", ZONE_LABEL));
    let story = story.app("db", 0, "1", &format!("nodeSelector: {{{ZONE_LABEL}: b}}")).scale(30, "db", 1);
    assert_eq!(story.until(29).pending(), (4, &[(Misfit::PodAffinity, 6)][..]));
    assert_eq!(story.until(31).pods("web"), [0, 0, 2, 2, 0, 0]);
}

#[test]
fn the_first_pod_with_affinity_to_its_own_kind_goes_anywhere() {
    let mut pods = fixed(3, "").app("web", 3, "1", &required("podAffinity", "web", HOST)).until(5).pods("web");
    pods.sort_unstable();
    assert_eq!(pods, [0, 0, 3]);
}

#[test]
fn a_full_zone_holds_a_required_spread_back_and_is_named() {
    let story = zones([[1, 1, 5], [1, 1, 5], [1; 3]]).app("hog", 1, "4", &format!("nodeSelector: {{{ZONE_LABEL}: c}}"));
    let told = story.clone().app("web", 8, "1", &spread(ZONE_LABEL, "DoNotSchedule", "")).until(300);
    let skew = Misfit::Spread(Arc::new(Skew {
        key: ZONE_LABEL.into(),
        max_skew: 1,
        lowest_domain: Some("c".into()),
        lowest: 0,
    }));
    assert_eq!(told.pending(), (6, &[(Misfit::InsufficientCpu, 1), (skew.clone(), 2)][..]));
    assert!(matches!(told.outlook(), Outlook::Stuck(groups) if groups[0].1 == Refusal::Misfit(skew)));
    assert_eq!(story.app("web", 8, "1", &spread(ZONE_LABEL, "ScheduleAnyway", "")).until(5).pods("web"), [4, 4, 0]);
}

#[test]
fn a_zone_with_no_node_counts_only_through_min_domains() {
    let story = zones([[1; 3], [1; 3], [0, 0, 1]]);
    assert_eq!(
        story.clone().app("web", 6, "1", &spread(ZONE_LABEL, "DoNotSchedule", "")).until(100).pods("web"),
        [3, 3]
    );
    assert_eq!(
        story.app("web", 6, "1", &spread(ZONE_LABEL, "DoNotSchedule", "minDomains: 3")).until(100).pods("web"),
        [2, 2, 2]
    );
}

#[test]
fn a_tainted_node_holds_the_minimum_down_unless_taints_are_honoured() {
    let story = fixed(2, "").group("tainted", [1; 3], "taints: [{key: db, effect: NoSchedule}]");
    let pods = |more| story.clone().app("web", 4, "1", &spread(HOST, "DoNotSchedule", more)).until(5).pods("web");
    assert_eq!(pods(""), [1, 1, 0]);
    assert_eq!(pods("nodeTaintsPolicy: Honor"), [2, 2, 0]);
}

#[test]
fn a_node_without_the_topology_label_takes_no_spread_pod() {
    let told = fixed(1, "").app("web", 1, "1", &spread("rack", "DoNotSchedule", "")).until(5);
    assert_eq!(told.pending(), (1, &[(Misfit::MissingLabel("rack".into()), 1)][..]));
}

#[test]
fn match_label_keys_spread_each_revision_by_itself() {
    let story = zones([[1; 3]; 3]).app(
        "web",
        3,
        "1",
        &spread(ZONE_LABEL, "DoNotSchedule", "matchLabelKeys: [pod-template-hash]"),
    );
    let story = (1..=8).fold(story, |story, turn| story.at(turn * 100, "rollout: web"));
    assert!((1..=8).all(|turn| story.until(turn * 100 + 90).pods("web") == [1, 1, 1]));
}

#[test]
fn replicas_spread_over_nodes_and_zones_by_default() {
    assert_eq!(fixed(30, "").app("web", 60, "100m", "").until(5).pods("web"), [2; 30]);
    let pods = zones([[8; 3], [1; 3], [1; 3]]).app("web", 3, "100m", "").until(5).pods("web");
    assert_eq!(pods[8..], [1, 1]);
}

#[test]
fn a_search_that_stops_early_still_sees_every_zone() {
    let pods = zones([[200; 3]; 3]).app("web", 3, "100m", "").until(1).pods("web");
    assert_eq!(pods.chunks(200).map(|zone| zone.iter().sum()).collect::<Vec<u32>>(), [1, 1, 1]);
}

#[test]
fn the_strategy_chooses_the_emptier_or_the_fuller_node() {
    let story = fixed(2, "").app("big", 1, "cpu: 2, memory: 8Gi", "").app("web", 1, "cpu: 1, memory: 4Gi", "");
    let mut plan = story.plan();
    assert_ne!(story.until(5).pods("web"), story.until(5).pods("big"));
    Arc::make_mut(&mut plan.cluster).scoring = ScoringStrategy::MostAllocated;
    let told = Told::of(plan, 5);
    assert_eq!(told.pods("web"), told.pods("big"));
}

#[test]
fn preferences_outweigh_free_room() {
    let story =
        fixed(1, "labels: {disk: ssd}").group("other", [12; 3], "").app("db", 1, "2", "nodeSelector: {disk: ssd}");
    let first = |spec: &str| story.clone().app("web", 1, "1", spec).until(5).pods("web")[0];
    let prefer = |kind, what| {
        format!("affinity: {{{kind}: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 1, {what}}}]}}}}")
    };
    assert_eq!(first(""), 0);
    assert_eq!(
        first(&prefer("nodeAffinity", "preference: {matchExpressions: [{key: disk, operator: Exists}]}".into())),
        1
    );
    assert_eq!(first(&prefer("podAffinity", format!("podAffinityTerm: {}", term("db", HOST)))), 1);
}

#[test]
fn a_soft_taint_is_avoided_while_anything_else_fits() {
    let story = fixed(1, "").group("spare", [1; 3], "taints: [{key: spare, effect: PreferNoSchedule}]");
    assert_eq!(story.app("web", 5, "1", "").until(5).pods("web"), [4, 1]);
}

#[test]
fn ties_follow_the_seed() {
    let plan = fixed(12, "").app("web", 1, "1", "").plan();
    let node = |seed| Told::of(replicast_model::Plan { seed, ..plan.clone() }, 1).pods("web");
    assert_eq!(node(1), node(1));
    assert_eq!((0..100).map(node).collect::<std::collections::BTreeSet<_>>().len(), 12);
}

fn ranked() -> Story {
    Story::new().priority("low", -5, "").priority("lower", -8, "").priority("polite", 10, "preemptionPolicy: Never")
}

#[test]
fn a_preemptor_takes_the_least_important_pods_and_waits_until_they_are_gone() {
    let story = ranked().group("pool", [2; 3], "").app("low", 2, "2", "priorityClassName: low");
    let story = story.app("lower", 4, "1", "priorityClassName: lower").app("web", 0, "2", "").scale(20, "web", 1);
    let told = story.until(24);
    assert_eq!(told.times(Reason::Preempted), [20, 20]);
    assert!(told.status.pending.iter().any(|it| matches!(it.outlook, Outlook::Nominated(_))));
    let told = story.until(26);
    assert_eq!(["web", "low", "lower"].map(|app| told.pods(app).iter().sum::<u32>()), [1, 2, 2]);
}

#[test]
fn preemption_spares_pods_with_a_budget_if_it_can() {
    let story = ranked().group("pool", [2; 3], "").app("low", 1, "4", "priorityClassName: low");
    let story = story.app("lower", 1, "4", "priorityClassName: lower").object(budget("lower", "minAvailable: 1"));
    let told = story.app("web", 0, "4", "").scale(20, "web", 1).until(40);
    let victims = told.events.iter().filter_map(|(_, event)| match event {
        ClusterEvent::Preempted { victim, by, .. } => Some((victim.0, by.unwrap().0)),
        _ => None,
    });
    // The replacement of the first victim has no such choice.
    assert_eq!(victims.collect::<Vec<_>>(), [(0, 2), (1, 0)]);
}

#[test]
fn a_pod_that_never_preempts_only_goes_first_in_the_queue() {
    let story =
        ranked().group("pool", [1; 3], "").app("web", 3, "2", "").app("polite", 0, "2", "priorityClassName: polite");
    let told = story.scale(10, "polite", 1).at(30, "killPods: {workload: web, count: 1}").until(60);
    assert_eq!((told.times(Reason::Preempted).len(), told.pods("polite")), (0, vec![1]));
}

#[test]
fn daemon_sets_take_their_share_of_the_nodes_that_they_match() {
    let agent = controller("DaemonSet", "agent", "", &template("agent", "1500m", "nodeSelector: {disk: ssd}"));
    let told = fixed(1, "labels: {disk: ssd}").group("plain", [1; 3], "").object(agent).app("web", 7, "1", "").until(5);
    assert_eq!(told.pods("web"), [2, 4]);
}

#[test]
fn a_new_critical_daemon_set_makes_room_for_itself() {
    let agent =
        controller("DaemonSet", "agent", "", &template("agent", "1500m", "priorityClassName: system-node-critical"));
    let told = fixed(1, "").app("web", 4, "1", "").at(20, &format!("apply: [{agent}]")).until(60);
    assert_eq!((told.pods("web"), told.times(Reason::Preempted)), (vec![2], vec![20, 20]));
}

#[test]
fn each_pod_is_reported_once_however_long_it_waits() {
    let told = fixed(1, "").app("web", 6, "1", "").scale(100, "web", 9).until(3000);
    let failed = told.events.iter().filter_map(|(time, event)| match event {
        ClusterEvent::FailedScheduling { pods, .. } => Some((*time, *pods)),
        _ => None,
    });
    assert_eq!(failed.collect::<Vec<_>>(), [(0, 2), (100, 3)]);
}
