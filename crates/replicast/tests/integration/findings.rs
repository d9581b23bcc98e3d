//! Each finding appears where it should, says what the user needs, and goes away with its remedy.

use replicast_input::{Cache, LoadOptions, Scenario, Setting};
use replicast_report::voice::{self, FindingWords};
use replicast_study::{Code, Findings};

use crate::scenario_files::{app, deployment, hpa, load};
use crate::support::{Folder, root};

pub(crate) fn findings(scenario: &Scenario) -> Vec<FindingWords> {
    let mut findings = Findings::new(scenario);
    let totals = replicast_engine::run(scenario.plan(), &mut findings);
    findings.into_findings(&totals).iter().map(|finding| voice::finding(finding, scenario)).collect()
}

fn shipped(name: &str) -> Scenario {
    let path = root().join("scenarios").join(name).join("scenario.yaml");
    Scenario::load(&path, &LoadOptions::default(), &Cache::default()).unwrap()
}

pub(crate) fn with<S: AsRef<str>>(scenario: &Scenario, settings: &[S]) -> Scenario {
    let settings: Vec<Setting> = settings.iter().map(|setting| setting.as_ref().parse().unwrap()).collect();
    scenario.with(&settings).unwrap_or_else(|error| panic!("{error}"))
}

/// An hour of `web`, whose pods request 500m and can serve a load of 0.5, with 2 to 10 of them held at 60%.
pub(crate) fn web(entry: &str, rest: &str, objects: &str) -> Scenario {
    let head = format!(
        "duration: 1h\nmanifests: [web.yaml, more.yaml]\nworkloads: {{web: {{cpu: {{perLoad: 1}}, capacity: 0.5, {entry}}}}}\n"
    );
    let filler = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}\n";
    load(&(head + rest), &[("more.yaml", &format!("{filler}{objects}"))])
}

const JUMP: &str = "load: {steps: [[0s, 0.5], [10m, 2.5]]}";

const KAFKA: &str = "---\n{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, \
                     spec: {scaleTargetRef: {name: web}, triggers: [{type: kafka}]}}";

pub(crate) fn nodes(max: u32) -> String {
    format!(
        "cluster: {{nodeGroups: {{general: {{min: 1, max: {max}, allocatable: {{cpu: 1, memory: 8Gi}}, provision: 3m}}}}}}\n"
    )
}

/// A scenario that has a finding, the words that it must say, and the settings that cure it if it offers none.
fn example(code: Code) -> (Scenario, &'static [&'static str], &'static [&'static str]) {
    const NO_MORE: &[&str] = &["manifests=[web.yaml]"];
    const NO_EVENTS: &[&str] = &["events=[]"];
    match code {
        Code::HpaNeverWorked => (
            shipped("sidecar-without-request"),
            &["container istio-proxy has no cpu request", "sat at 5", "went unserved"],
            &[],
        ),
        Code::HpaInterrupted => {
            (shipped("metrics-api-version"), &["either direction", "FailedGetObjectMetric"], NO_EVENTS)
        }
        Code::UnusableApiService => {
            (shipped("metrics-api-version"), &["v1beta1 or v1beta2", "own apiVersion is not the cause"], NO_EVENTS)
        }
        Code::CompetingHpas => (
            web("load: 1", "", &hpa("web").replacen("name: web", "name: second", 1)),
            &["second", "AmbiguousSelector"],
            NO_MORE,
        ),
        Code::OverlappingSelectors => {
            (web("load: 1", "", &deployment("canary").replace("app: canary", "app: web")), &["pods of canary"], NO_MORE)
        }
        Code::TargetOutOfReach => (
            with(
                &web("load: 1", "", ""),
                &[
                    "deploy/web:spec.template.spec.containers[0].resources.limits.cpu=500m",
                    "hpa/web:spec.metrics[0].resource.target.averageUtilization=95",
                ],
            ),
            &["cap it at 100%"],
            &[],
        ),
        Code::JobsInterrupted => (
            shipped("job-killed-at-zero"),
            &["10 jobs of transcoder were interrupted", "an empty queue is not success"],
            &[],
        ),
        Code::OutOfMemory => (
            with(
                &web("load: 0.5, memory: {base: 300Mi}", "", ""),
                &["deploy/web:spec.template.spec.containers[0].resources.limits.memory=256Mi"],
            ),
            &["Container app", "limit of 256Mi"],
            &[],
        ),
        Code::ReplicasOverwritten => (
            shipped("deploy-resets-replicas"),
            &["Something other than the HPA", "from 15 to 1", "went unserved"],
            NO_EVENTS,
        ),
        Code::PodsOutOfService => (
            with(
                &web("load: 1, lifecycle: {ready: 1m}", "events: [{at: 10m, rollout: web}]", ""),
                &["deploy/web:spec.strategy={type: Recreate}"],
            ),
            &["strategy Recreate", "from 10m"],
            &[],
        ),
        Code::DrainOutage => (
            with(
                &web(
                    "load: 0.2",
                    &(nodes(5) + "events: [{at: 10m, loseNodes: {group: general, count: 1, notice: 2m}}]"),
                    "",
                ),
                &["hpa/web:spec.minReplicas=1"],
            ),
            &["general-1", "no Ready pod"],
            NO_EVENTS,
        ),
        Code::PodsRefused => (
            web(
                JUMP,
                "",
                "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 3}}}",
            ),
            &["quota team", "went unserved"],
            NO_MORE,
        ),
        Code::PodsStuckPending => (shipped("full-zone"), &["7 pods", "topology spread constraint", "zone=c"], &[]),
        Code::FallbackNotReached => (
            shipped("spot-fallback"),
            &[
                "spot-a asked at 1m2s, timed out at 6m2s, in back-off until 11m2s",
                "pending for up to",
                "initial-node-group-backoff-duration is 5m",
                "max-node-provision-time, 5m",
            ],
            &[],
        ),
        Code::ScaleUpFailed => (
            web(JUMP, &(nodes(5) + "events: [{at: 5m, stockout: general}]"), ""),
            &["general asked at", "timed out"],
            NO_EVENTS,
        ),
        Code::PinnedAtMax => (web("load: 3.6", "", ""), &["maxReplicas (10)", "up to 12"], &[]),
        Code::UnreadyPodsShrinkCount => {
            (shipped("unready-pods"), &["Unready pods shrank", "asked for 2, not 4", "AverageValue target"], &[])
        }
        Code::ToleranceHolds => {
            (shipped("tolerance-strands-work"), &["The tolerance held", "4 with no slot", "above 44"], &[])
        }
        Code::LimitHidesDemand => (
            shipped("limit-hides-demand"),
            &[
                "limit capped what the HPA could see",
                "1, 2, 3, 5",
                "policy would not help",
                "end it on 6",
                "understates the demand",
            ],
            &[],
        ),
        Code::ScaleUpHeldBack => (
            shipped("scale-up-window"),
            &[
                "window of 5m from 6m8s until 10m53s, then by the policy of 1 pod per 1m",
                "then by maxReplicas",
                "periodSeconds to 300",
            ],
            &[],
        ),
        Code::OverloadUnseen => (
            with(&web("load: 1.1", "", ""), &["workloads.web.capacity=0.25", "workloads.web.initialReplicas=4"]),
            &["asked for no more"],
            &[],
        ),
        Code::WaitingForNodes => {
            (web(JUMP, &nodes(5), ""), &["waited for nodes"], &["cluster.nodeGroups.general.min=5"])
        }
        Code::WaitingForPods => (
            web("load: {steps: [[0s, 1.2], [10m, 2.4]]}, lifecycle: {ready: 2m}", "", ""),
            &["waited for pods", "before the HPA asked"],
            &[],
        ),
        Code::StartupCpu => (
            shipped("startup-cpu"),
            &["Start-up CPU, not traffic", "from 3 to 10", "probe of 1m", "scale-up window of about 3m"],
            &[],
        ),
        Code::Flapping => (
            shipped("small-request-flaps"),
            &["345 reversals", "pod starts", "request is the first thing to change"],
            &[],
        ),
        Code::SurgeAdopted => (shipped("rollout-surge"), &["surge pod, not load", "from 10 to 11"], &[]),
        Code::MetricHoldsCount => {
            (shipped("memory-holds-replicas"), &["by memory", "With cpu alone it would go to 2", "falls to 33%"], &[])
        }
        Code::NodesHeld => (
            shipped("daemonsets-hold-nodes"),
            &["small-2, small-3 and small-4", "63% by DaemonSets", "node-hours"],
            &[],
        ),
        Code::ReplicasInManifest => {
            (with(&web("load: 1", "", ""), &["deploy/web:spec.replicas=3"]), &["replicas: 3"], &[])
        }
        Code::MaxDoesNotFit => (web("load: 0.5", &nodes(3), ""), &["grow to 10 pods", "hold 6"], &[]),
        Code::NoEffect => (
            with(&web("load: 1", "", ""), &["hpa/web:spec.behavior.scaleUp.tolerance=0.05"]),
            &["scaleUp.tolerance", "HPAConfigurableTolerance"],
            &[],
        ),
        Code::AutoscalerLeftOut => (web("load: 1", "", &app("api")), &["autoscaler of api"], NO_MORE),
        Code::TraceGaps => (
            load(
                "manifests: [web.yaml]\nworkloads: {web: {load: {file: a.csv}, cpu: {perLoad: 1}}}",
                &[("a.csv", "t,cores\n0,1\n60,1\n120,1\n180,1\n900,1\n960,1\n1020,1\n")],
            ),
            &["1 gap"],
            &["workloads.web.load=1", "duration=1h"],
        ),
        Code::ScalerFailed => (shipped("scaler-fallback"), &["could not read the trigger", "fallback"], NO_EVENTS),
        Code::PartitionsCapReplicas => (
            load(
                "duration: 1h\nmanifests: [kafka.yaml]\nworkloads: {web: {metrics: {kafka: {total: 200, partitions: 12}}}}",
                &[("kafka.yaml", &(deployment("web") + KAFKA))],
            ),
            &["held web to 12 pods"],
            &[],
        ),
        Code::AsleepUnderLoad => (
            with(&shipped("queue-worker"), &["so/invoices:spec.triggers[0].metadata.activationQueueLength=100"]),
            &["only above 100"],
            &["so/invoices:spec.triggers[0].metadata.activationQueueLength=0"],
        ),
    }
}

#[test]
fn each_finding_appears_with_its_evidence_and_goes_with_its_remedy() {
    let mut faults = Vec::new();
    for &code in Code::ALL {
        let (scenario, phrases, cure) = example(code);
        let all = findings(&scenario);
        let Some(found) = all.iter().find(|finding| finding.code == code) else {
            faults.push(format!("{code:?} is missing from {all:#?}"));
            continue;
        };
        let words = format!("{} {} {}", found.message, found.details.join("; "), found.remedy);
        faults.extend(
            phrases.iter().filter(|phrase| !words.contains(*phrase)).map(|phrase| format!("no `{phrase}` in: {words}")),
        );
        // What is offered must be accepted, also where it is only a step toward the cure.
        let offered = with(&scenario, &found.settings);
        let cured = findings(&if cure.is_empty() { offered } else { with(&scenario, cure) });
        faults.extend(cured.iter().filter(|finding| finding.code == code).map(|left| format!("not cured: {left:#?}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn healthy_scenarios_have_no_findings() {
    let day = "load: {sine: {min: 0.5, max: 2.5, period: 24h}, noise: 2%}";
    let spike_that_a_window_outlasts = with(
        &web("load: {steps: [[0s, 0.5], [10m, 0.95], [12m, 0.5]]}", "", ""),
        &["hpa/web:spec.behavior.scaleUp.stabilizationWindowSeconds=300"],
    );
    let rollout = web("load: 1", "events: [{at: 10m, rollout: web}]", "");
    let short_queue = web(&format!("{JUMP}, queue: true"), "", "");
    let made = [with(&web(day, "", ""), &["duration=48h"]), spike_that_a_window_outlasts, rollout, short_queue];
    for scenario in ["checkout", "cluster-api-nodes", "queue-worker", "office-hours"].map(shipped).iter().chain(&made) {
        assert_eq!(findings(scenario), [], "{scenario:?}");
    }
}

#[test]
fn use_above_the_request_is_not_an_outage() {
    let codes: Vec<_> = findings(&shipped("small-request-flaps")).iter().map(|finding| finding.code).collect();
    assert_eq!(codes, [Code::Flapping]);
}

#[test]
fn the_scale_up_window_that_is_offered_against_start_up_cpu_stops_it() {
    let windowed = with(&shipped("startup-cpu"), &["hpa/orders:spec.behavior.scaleUp.stabilizationWindowSeconds=180"]);
    assert_eq!(findings(&windowed), []);
}

#[test]
fn a_pod_that_may_not_be_evicted_is_named_as_what_holds_its_node() {
    let pinned =
        "deploy/web:spec.template.metadata.annotations={cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}";
    let roomy = "cluster: {nodeGroups: {general: {min: 1, max: 9, initial: 2, allocatable: {cpu: 4, memory: 8Gi}}}}";
    let scenario = with(&web("load: 0.5", roomy, ""), &[pinned]);
    let [held] = &findings(&scenario)[..] else { panic!("{:#?}", findings(&scenario)) };
    assert!(held.message.contains("a pod of web is annotated safe-to-evict"), "{}", held.message);
    assert_eq!(findings(&with(&scenario, &held.settings)), []);
}

#[test]
fn stated_replicas_get_a_warning_with_no_run() {
    let warnings = |manifests: &str| Folder::with(&[]).pipe(manifests, &["inspect", "-"]).stderr;
    let stated = deployment("web").replacen("spec:\n", "spec:\n  replicas: 3\n", 1);
    assert!(warnings(&(stated.clone() + &hpa("web"))).contains("overwrites the autoscaler's count"));
    assert_eq!(warnings(&stated) + &warnings(&app("web")), "");
}

#[test]
fn the_worst_comes_first() {
    let scenario = with(&web("load: 8", "", ""), &["deploy/web:spec.replicas=3"]);
    let codes: Vec<_> = findings(&scenario).iter().map(|finding| finding.code).collect();
    assert_eq!(codes, [Code::PinnedAtMax, Code::ReplicasInManifest]);
}

#[test]
fn the_manual_lists_every_code() {
    let path = root().join("docs/findings.md");
    let rows: String = Code::ALL.iter().map(|code| format!("| `{}` | {} |\n", code.name(), code.meaning())).collect();
    let (manual, header) = (std::fs::read_to_string(&path).unwrap(), "| code | reported when |\n| --- | --- |\n");
    let current = format!("{}{header}{rows}", manual.split(header).next().unwrap());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return std::fs::write(path, current).unwrap();
    }
    assert_eq!(manual, current, "write it again with INSTA_UPDATE=always");
}
