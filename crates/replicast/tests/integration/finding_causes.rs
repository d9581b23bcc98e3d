//! Findings and `explain` name the true cause when something other than the load acts on a workload.

use replicast_input::Scenario;
use replicast_model::{Duration, Time};
use replicast_report::voice;
use replicast_study::{Code, Moment};

use crate::findings::{findings, nodes, web, with};
use crate::scenario_files::{app, deployment};
use crate::support::Folder;

/// Asserts the codes of a run's findings, and phrases among their words.
#[track_caller]
fn assert_finds(scenario: &Scenario, codes: &[Code], phrases: &[&str]) {
    let all = findings(scenario);
    let words: String = all.iter().map(|each| format!("{} {}\n", each.message, each.remedy)).collect();
    assert_eq!(all.iter().map(|each| each.code).collect::<Vec<_>>(), codes, "{words}");
    assert!(phrases.iter().all(|phrase| words.contains(phrase)), "{words}");
}

fn after(load: &str, events: &str) -> Scenario {
    web(&format!("load: {load}"), &format!("events: [{events}]"), "")
}

fn troubles(scenario: &Scenario, minute: i64) -> String {
    let moment = Moment::of(scenario.plan(), Time::ZERO + Duration::from_mins(minute), None);
    voice::explanation_json(scenario.plan(), &moment)["workloads"]["web"]["troubles"].to_string()
}

#[test]
fn unready_pods_are_named_with_the_scale_down_that_they_led_to() {
    let scenario = after("2", "{at: 2m, for: 10m, unready: {workload: web, count: 6}}");
    assert_finds(&scenario, &[Code::PodsOutOfService], &["6 pods failed the readiness probe", "cut the count from 7"]);
    assert!(troubles(&scenario, 3).contains("probe fails on 6 pods"));
    assert_eq!(troubles(&scenario, 20), "[]");
}

#[test]
fn a_deleted_workload_is_not_blamed_on_its_target() {
    let scenario = after("2", "{at: 5m, delete: Deployment/web}");
    assert_finds(&scenario, &[Code::PodsOutOfService, Code::HpaInterrupted], &["was deleted", "for 55m from 5m"]);
}

#[test]
fn the_state_of_an_hpa_ends_when_it_is_deleted() {
    let delete = "{at: 10m, delete: HorizontalPodAutoscaler/web}";
    assert_finds(&after("3.6", delete), &[Code::PinnedAtMax], &["for 9m52s"]);
    let rising = after("{steps: [[0s, 1], [20m, 4]]}", delete);
    assert_finds(&rising, &[Code::OverloadUnseen], &["deleted at 10m", "for 40m from 20m"]);
}

#[test]
fn a_count_of_zero_is_not_said_to_be_repaired() {
    let scenario = after("1", "{at: 5m, scale: {workload: web, replicas: 0}}");
    assert_finds(&scenario, &[Code::HpaInterrupted, Code::ReplicasOverwritten], &["nothing repairs that"]);
}

#[test]
fn a_node_that_is_lost_without_notice_is_named() {
    let scenario = web("load: 0.5", &(nodes(5) + "events: [{at: 10m, loseNodes: {group: general, count: 1}}]"), "");
    assert_finds(&scenario, &[Code::DrainOutage, Code::HpaInterrupted], &["The loss of node general-1"]);
}

#[test]
fn stuck_pods_are_counted_after_the_last_node_has_come() {
    let scenario =
        web("load: 0.1", &(nodes(2) + "events: [{at: 1m, scale: {workload: api, replicas: 8}}]"), &deployment("api"));
    let scenario = with(&scenario, &["cluster.nodeGroups.general.allocatable.cpu=2"]);
    assert_finds(&scenario, &[Code::PodsStuckPending, Code::MaxDoesNotFit], &["Up to 2 pods", "0/2 nodes"]);
}

#[test]
fn two_budgets_on_one_pod_are_both_named() {
    let budget = |name| {
        format!(
            "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}}, \
             spec: {{maxUnavailable: 1, selector: {{matchLabels: {{app: web}}}}}}}}\n"
        )
    };
    let roomy = "cluster: {nodeGroups: {general: {min: 1, max: 9, initial: 2, allocatable: {cpu: 4, memory: 8Gi}}}}";
    let both = "both PodDisruptionBudget a and PodDisruptionBudget b";
    assert_finds(&web("load: 0.5", roomy, &(budget("a") + &budget("b"))), &[Code::NodesHeld], &[both, "Keep one"]);

    let one = web("load: 0.5", roomy, &budget("a"));
    let moment = Moment::of(one.plan(), Time::ZERO + Duration::from_mins(1), None);
    let stays = voice::explanation_json(one.plan(), &moment)["nodeGroups"].to_string();
    assert!(stays.contains("reserved for nodes that go first"), "{stays}");
}

#[test]
fn explain_names_refused_pods_and_a_rollout_that_waits_for_them() {
    let quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 2}}}";
    let short = troubles(&web("load: 1", "", quota), 2);
    assert!(short.contains("could not be created") && short.contains("quota q on pods"), "{short}");
    let rollout = web("load: 0.5", "events: [{at: 1m, rollout: web}, {at: 6m, delete: ResourceQuota/q}]", quota);
    let stuck = troubles(&rollout, 5);
    assert!(stuck.contains("under way since 1m") && stuck.contains("next pod could not be created"), "{stuck}");
    assert_eq!(troubles(&rollout, 40), "[]");
}

#[test]
fn crash_looping_pods_are_named_and_the_metrics_api_is_not_blamed() {
    let limit = "deploy/web:spec.template.spec.containers[0].resources.limits.memory=256Mi";
    let scenario = with(&web("load: 0.5, memory: {base: 300Mi}", "", ""), &[limit]);
    let said = troubles(&scenario, 20);
    assert!(said.contains("memory limit in 2 pods") && said.contains("CrashLoopBackOff holds 2 pods"), "{said}");
    assert!(findings(&scenario).iter().all(|each| !each.remedy.contains("Restore the metric")));
}

#[test]
fn explain_names_the_pods_of_another_workload() {
    let scenario = web("load: 1", "", &deployment("canary").replace("app: canary", "app: web"));
    assert!(troubles(&scenario, 5).contains("1 pod of canary"));
}

#[test]
fn a_pod_that_asks_for_a_hostname_gets_a_warning_and_a_node() {
    let pinned = "deploy/web:spec.template.spec.nodeSelector={kubernetes.io/hostname: ip-10-0-0-1}";
    let scenario = with(&web("load: 0.5", &nodes(5), ""), &[pinned]);
    assert_finds(&scenario, &[], &[]);
    assert!(format!("{:?}", scenario.warnings()).contains("kubernetes.io/hostname"));
}

#[test]
fn decide_says_that_a_new_template_does_not_change_existing_pods() {
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: web-1, labels: {app: web}}, spec: {containers: [{name: app}]}}\n";
    let set = "deploy/web:spec.template.spec.containers[0].resources.requests.cpu=1";
    let warns = |objects: String| {
        Folder::with(&[])
            .pipe(&objects, &["decide", "-", "--replicas", "1", "--set", set])
            .stderr
            .contains("does not change the pods")
    };
    assert!(warns(app("web") + pod) && !warns(app("web")));
}
