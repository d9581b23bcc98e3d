//! KEDA's rules, in cases small enough to work out by hand. Polls come at 0, 30, 60 s and HPA syncs at 8, 23, 38 s.

use replicast_engine::{Counts, Observer};
use replicast_model::{Time, WorkloadId};

use crate::support::{Folder, deployment, load, refusal_of};

/// A scenario with one workload, `web`, and its ScaledObject.
#[derive(Clone, Copy)]
struct Case {
    annotations: &'static str,
    spec: &'static str,
    triggers: &'static str,
    model: &'static str,
    rest: &'static str,
}

const QUEUE: Case = Case {
    annotations: "",
    spec: "",
    triggers: "{type: prometheus, name: queue, metadata: {threshold: '10'}}",
    model: "metrics: {queue: {total: {steps: [[0s, 0], [45s, 30], [200s, 0]]}}}",
    rest: "duration: 15m",
};
const OUTAGE: &str = "duration: 15m\nevents: [{at: 1m, for: 10m, metricsOutage: {metric: queue}}]";

struct Changes(Vec<(i64, u32)>);

impl Observer for Changes {
    fn counts(&mut self, now: Time, _: WorkloadId, counts: Counts) {
        self.0.push((now.millis() / 1000, counts.replicas));
        self.0.dedup_by_key(|(_, replicas)| *replicas);
    }
}

impl Case {
    fn object(self) -> String {
        format!(
            "{{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {{name: web, annotations: {{{}}}}}, \
             spec: {{{} scaleTargetRef: {{name: web}}, triggers: [{}]}}}}",
            self.annotations, self.spec, self.triggers
        )
    }

    fn text(self) -> String {
        let web = deployment("web", "replicas: 2,", "containers: [{name: app, resources: {requests: {cpu: 1}}}]");
        format!("manifests: [{web}, {}]\nworkloads: {{web: {{{}}}}}\n{}\n", self.object(), self.model, self.rest)
    }

    /// The changes of `spec.replicas`, as seconds and counts.
    fn replicas(self) -> Vec<(i64, u32)> {
        replicas(&self.text())
    }
}

fn replicas(scenario: &str) -> Vec<(i64, u32)> {
    let mut changes = Changes(Vec::new());
    replicast_engine::run(load(scenario).unwrap().plan(), &mut changes);
    changes.0
}

#[test]
fn a_poll_wakes_it_the_hpa_scales_it_and_the_cooldown_ends_it_from_any_count() {
    // The last active poll is at 180 s, and the HPA's window would hold 3 pods until 488 s.
    assert_eq!(QUEUE.replicas(), [(0, 0), (60, 1), (68, 3), (480, 0)]);
    assert_eq!(Case { spec: "cooldownPeriod: 40,", ..QUEUE }.replicas()[3], (240, 0));
}

#[test]
fn activation_outranks_the_threshold() {
    let triggers = "{type: prometheus, name: queue, metadata: {threshold: '10', activationThreshold: '30'}}";
    assert_eq!(Case { triggers, ..QUEUE }.replicas(), [(0, 0)]);
}

#[test]
fn an_object_that_was_never_active_drops_after_the_initial_cooldown() {
    let idle = Case { model: "initialReplicas: 1, metrics: {queue: {total: 0}}", ..QUEUE };
    assert_eq!(idle.replicas(), [(0, 0)]);
    assert_eq!(Case { spec: "initialCooldownPeriod: 100,", ..idle }.replicas(), [(0, 1), (120, 0)]);
}

#[test]
fn from_idle_it_goes_straight_to_the_minimum() {
    let case = Case { spec: "idleReplicaCount: 0, minReplicaCount: 5,", ..QUEUE };
    assert_eq!(case.replicas(), [(0, 0), (60, 5), (480, 0)]);
}

#[test]
fn cpu_alone_never_sleeps_and_beside_a_queue_it_does_not_keep_it_awake() {
    let cpu = Case { triggers: "{type: cpu, metricType: Utilization, metadata: {value: '50'}}", ..QUEUE };
    assert_eq!(Case { model: "cpu: {base: 0}", ..cpu }.replicas(), [(0, 1)]);
    let both = Case {
        triggers: "{type: cpu, metricType: Utilization, metadata: {value: '50'}}, {type: redis, name: queue}",
        model: "initialReplicas: 4, cpu: {total: 2}, metrics: {queue: {total: {steps: [[0s, 1], [10s, 0]]}}}",
        ..QUEUE
    };
    assert_eq!(both.replicas(), [(0, 4), (300, 0)]);
}

#[test]
fn polls_and_syncs_both_count_toward_the_fallback() {
    let busy = Case { model: "metrics: {queue: {total: 20}}", rest: OUTAGE, ..QUEUE };
    // Failures at 60, 68 and 83 s reach the threshold; the poll at 90 s passes it, and the next sync gets the fallback.
    let fallback = Case { spec: "fallback: {failureThreshold: 3, replicas: 4},", ..busy };
    assert_eq!(fallback.replicas()[..2], [(0, 2), (98, 4)]);
    let lower = "fallback: {failureThreshold: 3, replicas: 4, behavior: currentReplicasIfLower},";
    assert_eq!(Case { spec: lower, ..busy }.replicas(), [(0, 2)]);
    assert_eq!(busy.replicas(), [(0, 2)], "a failing trigger is not an inactive one");
}

#[test]
fn a_fallback_wakes_a_workload_at_zero_by_polls_alone() {
    let spec = "fallback: {failureThreshold: 3, replicas: 4},";
    let case = Case { spec, model: "metrics: {queue: {total: 0}}", rest: OUTAGE, ..QUEUE };
    assert_eq!(case.replicas()[..3], [(0, 0), (150, 1), (158, 4)]);
}

#[test]
fn cached_metrics_reach_the_hpa_only_after_a_poll() {
    let spec = "pollingInterval: 120, minReplicaCount: 1,";
    assert_eq!(Case { spec, ..QUEUE }.replicas()[1], (53, 3));
    let triggers = "{type: prometheus, name: queue, useCachedMetrics: true, metadata: {threshold: '10'}}";
    assert_eq!(Case { spec, triggers, ..QUEUE }.replicas()[1], (128, 3));
}

#[test]
fn kafka_asks_for_no_more_consumers_than_partitions() {
    let first = |triggers, model| Case { triggers, model, ..QUEUE }.replicas()[0].1;
    let (long, short) =
        ("metrics: {kafka: {total: 500, partitions: 12}}", "metrics: {kafka: {total: 45, partitions: 12}}");
    assert_eq!(first("{type: kafka}", long), 12);
    assert_eq!(first("{type: kafka, metadata: {allowIdleConsumers: 'true'}}", long), 50);
    assert_eq!(first("{type: kafka, metadata: {ensureEvenDistributionOfPartitions: 'true'}}", short), 6);
    assert_eq!(first("{type: kafka, metadata: {partitionLimitation: '0,4-6'}}", "metrics: {kafka: {total: 500}}"), 4);
    // The cap is tested on a truncated quotient, so a lag just above it still gets one idle consumer.
    assert_eq!(first("{type: kafka}", "metrics: {kafka: {total: 125, partitions: 12}}"), 13);
}

#[test]
fn a_formula_replaces_the_triggers_thresholds() {
    let first = |spec| {
        let triggers = "{type: prometheus, name: queue}, {type: external, name: rate}";
        let model = "metrics: {queue: {total: 30}, rate: {total: 90}}";
        Case { spec, triggers, model, rest: OUTAGE, ..QUEUE }.replicas()
    };
    assert_eq!(first("advanced: {scalingModifiers: {formula: '(queue + rate) / 2', target: '10'}},"), [(0, 6)]);
    let conditional =
        "advanced: {scalingModifiers: {formula: 'queue > 50 ? queue : max(rate, 100) / 4', target: '5'}},";
    assert_eq!(first(conditional), [(0, 5)]);
    assert_eq!(
        first("advanced: {scalingModifiers: {formula: queue, target: '10', activationTarget: '30'}},"),
        [(0, 0)]
    );
    let counting = "advanced: {scalingModifiers: {formula: 'count([queue, rate], {# > 50}) * 3', target: '1'}},";
    assert_eq!(first(counting), [(0, 3)]);
    let coalescing = "advanced: {scalingModifiers: {formula: 'queue ?? rate', target: '15'}}, \
                      fallback: {failureThreshold: 0, replicas: 1, behavior: scalingModifiers},";
    assert_eq!(first(coalescing)[..3], [(0, 2), (68, 4), (83, 6)]);
}

#[test]
fn any_trigger_works_once_the_scenario_names_its_threshold() {
    let model = "metrics: {external: {total: 30, threshold: 6}}";
    assert_eq!(Case { triggers: "{type: external}", model, ..QUEUE }.replicas(), [(0, 5)]);
}

#[test]
fn annotations_pause_it() {
    let with = |annotations| Case { annotations, ..QUEUE }.replicas();
    assert_eq!(with("autoscaling.keda.sh/paused: 'true'"), [(0, 2)]);
    assert_eq!(with("autoscaling.keda.sh/paused-replicas: '7'"), [(0, 7)]);
    assert_eq!(with("autoscaling.keda.sh/paused-scale-out: 'true'"), [(0, 0)]);
    assert_eq!(with("autoscaling.keda.sh/paused-scale-in: 'true'"), [(0, 1), (53, 3)]);
    assert_eq!(with("autoscaling.keda.sh/force-activation: 'true'"), [(0, 1), (53, 3), (488, 1)]);
    assert_eq!(with("autoscaling.keda.sh/paused: 'false'"), QUEUE.replicas());
}

#[test]
fn events_pause_resume_and_delete_it() {
    let case = Case {
        spec: "advanced: {restoreToOriginalReplicaCount: true},",
        model: "metrics: {queue: {total: 40}}",
        ..QUEUE
    };
    let (paused, resumed) =
        (Case { annotations: "autoscaling.keda.sh/paused-replicas: '0'", ..case }.object(), case.object());
    let events = format!(
        "events: [{{at: 100s, apply: [{paused}]}}, {{at: 205s, apply: [{resumed}]}}, {{at: 10m, delete: so/web}}]"
    );
    assert_eq!(replicas(&(case.text() + &events)), [(0, 4), (100, 0), (205, 1), (218, 4), (600, 2)]);
}

#[test]
fn a_cron_time_that_daylight_saving_skips_does_not_fire_and_one_that_it_repeats_fires_twice() {
    let night = Case {
        spec: "cooldownPeriod: 0,",
        triggers: "{type: cron, metadata: {timezone: Europe/Berlin, start: 15 2 * * *, end: 45 2 * * *, desiredReplicas: '1'}}",
        model: "",
        ..QUEUE
    };
    let minutes = |rest| Case { rest, ..night }.replicas().iter().skip(1).map(|(at, _)| at / 60).collect::<Vec<_>>();
    assert_eq!(minutes("start: 2027-03-27T00:00:00Z\nduration: 3d"), [75, 105, 2 * 1440 + 15, 2 * 1440 + 45]);
    assert_eq!(minutes("start: 2027-10-31T00:00:00Z\nduration: 1d"), [15, 45, 75, 105]);
}

#[test]
fn the_hpa_that_keda_generated_is_not_a_rival_in_a_dump() {
    let generated = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-web, \
                     ownerReferences: [{kind: ScaledObject, name: web, controller: true}]}, \
                     spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 100}}";
    assert_eq!(replicas(&QUEUE.text().replacen('[', &format!("[{generated}, "), 1)), QUEUE.replicas());
}

#[test]
fn settings_reach_a_scaled_object_and_its_events_and_findings_are_reported() {
    let case = Case { model: "load: 30, capacity: 10, metrics: {queue: {perLoad: 1}}", ..QUEUE };
    let folder = Folder::with(&[("scenario.yaml", &case.text())]);
    let run = |setting| folder.run(&["run", "scenario.yaml", "--format", "json", "--set", setting]);
    assert_eq!(run("so/web:spec.triggers[0].metadata.threshold=5").json()["workloads"]["web"]["peakReplicas"], 6);
    let asleep = run("scaledobject/web:spec.triggers[0].metadata.activationThreshold=50").json();
    assert_eq!(asleep["findings"][0]["code"], "AsleepUnderLoad");
    assert!(asleep["findings"][0]["message"].as_str().unwrap().ends_with("read up to 30, and wakes it only above 50."));
    assert!(run("scaledobject/web:spec.cooldown=5").refusal().contains("did you mean `cooldownPeriod`?"));

    folder.write("scenario.yaml", QUEUE.text());
    folder.run(&["run", "scenario.yaml", "--out", "out"]).text();
    let events = folder.read("out/events.jsonl");
    insta::assert_snapshot!(events.lines().filter(|line| line.contains("KEDA")).collect::<Vec<_>>().join("\n"));
}

#[test]
fn explain_gives_the_poll_and_then_the_hpa_unless_that_is_off() {
    let folder = Folder::with(&[("scenario.yaml", &QUEUE.text())]);
    let explain = |at| folder.run(&["explain", "scenario.yaml", "--at", at]).text();
    insta::assert_snapshot!(["70s", "5m", "10m"].map(explain).join("\n"));
    let json = folder.run(&["explain", "scenario.yaml", "--at", "5m", "--format", "json"]).json();
    assert_eq!(json["workloads"]["web"]["keda"]["cooldownUntil"], 480);
}

#[test]
fn init_writes_a_scenario_that_runs_whatever_the_triggers() {
    let triggers = "{type: external, name: sessions}, {type: kafka, name: lag}, \
                    {type: cron, name: day, metadata: {timezone: UTC, start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: '1'}}";
    for spec in ["", "advanced: {scalingModifiers: {formula: sessions + lag, target: '10'}},"] {
        let web = deployment("web", "", "containers: [{name: app}]");
        let folder = Folder::with(&[("web.yaml", &format!("[{web}, {}]", Case { spec, triggers, ..QUEUE }.object()))]);
        folder.write("scenario.yaml", folder.run(&["init", "-f", "web.yaml"]).text());
        let summary = folder.run(&["run", "scenario.yaml", "--format", "json"]).json();
        assert!(summary["workloads"]["web"]["peakReplicas"].as_u64() > Some(50), "{summary}");
    }
}

#[test]
fn what_keda_would_refuse_is_refused_with_the_reason() {
    let specs = [
        "minReplicaCount: 5, maxReplicaCount: 4,",
        "idleReplicaCount: 0,",
        "fallback: {replicas: 2},",
        "advanced: {scalingModifiers: {formula: 'queue > 0 ? qeue : 0', target: '1'}},",
        "advanced: {scalingModifiers: {formula: 'queue +', target: '1'}},",
        "advanced: {scalingModifiers: {formula: 'queue > 1', target: '1'}},",
        "advanced: {scalingModifiers: {formula: 'sum(1..9999999999)', target: '1'}},",
        "advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 9000}}}},",
    ];
    let triggers = [
        "",
        "{type: prometheus, name: queue}",
        "{type: external, name: queue}",
        "{type: prometheus, name: other, metadata: {threshold: '1'}}",
        "{type: prometheus, name: queue, metadata: {threshold: 1k}}",
        "{type: prometheus, name: queue, metricType: Utilization, metadata: {threshold: '1'}}",
        "{type: cpu, metadata: {value: '50'}}",
        "{type: cron, metadata: {timezone: Berlin, start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: '1'}}",
        "{type: cron, metadata: {timezone: UTC, start: 0 8 * * 6-7, end: 0 9 * * *, desiredReplicas: '1'}}",
        "{type: cron, metadata: {timezone: UTC, start: 0 25 * * *, end: 0 9 * * *, desiredReplicas: '1'}}",
        "{type: cron, metadata: {timezone: UTC, start: 0 8 * * MON-FRI, end: 0 9 ? * *, desiredReplicas: '1'}}",
    ];
    let cases =
        specs.map(|spec| Case { spec, ..QUEUE }).into_iter().chain(triggers.map(|triggers| Case { triggers, ..QUEUE }));
    insta::assert_snapshot!(cases.map(|case| refusal_of(&case.text())).collect::<Vec<_>>().join("\n"));
}
