//! How pods, load and the workload controllers behave, in cases small enough to work out by hand.

use serde_json::Value;

use crate::support::Folder;

/// A scenario with one workload, `web`, whose pods request 500m.
#[derive(Clone, Copy)]
struct Case {
    kind: &'static str,
    spec: &'static str,
    limits: &'static str,
    /// The HPA's spec, if there is one.
    hpa: &'static str,
    manifest: &'static str,
    model: &'static str,
    events: &'static str,
}

const WEB: Case =
    Case { kind: "Deployment", spec: "replicas: 4", limits: "{}", hpa: "", manifest: "", model: "", events: "" };
const CPU_TARGET: &str = "maxReplicas: 30, metrics: [{type: Resource, resource: {name: cpu, target: \
                          {type: Utilization, averageUtilization: 50}}}]";

struct Outcome {
    summary: Value,
    timeline: String,
}

impl Case {
    fn run(self) -> Outcome {
        let Self { kind, spec, limits, hpa, manifest, model, events } = self;
        let mut manifests = format!(
            "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: web}}, spec: {{{spec}, selector: {{matchLabels: \
             {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, image: app, \
             resources: {{requests: {{cpu: 500m, memory: 128Mi}}, limits: {limits}}}}}]}}}}}}}}, "
        );
        if !hpa.is_empty() {
            manifests += &format!(
                "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}}, spec: \
                 {{scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: web}}, {hpa}}}}}, "
            );
        }
        let scenario = format!(
            "duration: 10m\nmanifests: [{manifests}{manifest}]\nworkloads: {{web: {{{model}}}}}\nevents: [{events}]\n"
        );
        let folder = Folder::with(&[("scenario.yaml", &scenario)]);
        let summary = folder.run(&["run", "scenario.yaml", "--format", "json", "--out", "out"]).json();
        Outcome { summary, timeline: folder.read("out/timeline.csv") }
    }
}

impl Outcome {
    /// A count's changes, as seconds and values.
    fn changes(&self, series: &str) -> Vec<(i64, u32)> {
        let mut rows = self.timeline.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let column = rows.next().unwrap().iter().position(|name| *name == format!("web.{series}")).unwrap();
        let mut changes: Vec<_> =
            rows.map(|row| (row[0].parse::<f64>().unwrap() as i64, row[column].parse().unwrap())).collect();
        changes.dedup_by_key(|(_, value)| *value);
        changes
    }

    #[track_caller]
    fn assert_total(&self, name: &str, expected: f64) {
        let actual = self.summary["workloads"]["web"][name].as_f64().unwrap();
        assert!((actual - expected).abs() < 1e-4, "{name} is {actual}, not {expected}");
    }
}

#[test]
fn load_above_the_cpu_limit_is_lost() {
    let model = "load: {steps: [[0s, 100], [2m, 500], [3m, 100]]}, cpu: {base: 200m, perLoad: 10m}";
    let outcome = Case { limits: "{cpu: 1}", model, ..WEB }.run();
    // Four pods serve 80 each.
    outcome.assert_total("unserved", 180.0 * 60.0 / (100.0 * 540.0 + 500.0 * 60.0));
    outcome.assert_total("longestOverload", 60.0);
    outcome.assert_total("overRequest", 3.8 * 60.0 / (1.8 * 540.0 + 5.8 * 60.0));
    outcome.assert_total("podHours", 4.0 / 6.0);
}

#[test]
fn with_no_limit_use_above_the_request_is_no_outage() {
    let outcome = Case { model: "load: 4, cpu: {perLoad: 1}", ..WEB }.run();
    outcome.assert_total("unserved", 0.0);
    outcome.assert_total("overRequest", 0.5);
}

#[test]
fn queued_work_waits_its_turn() {
    let outcome = Case { model: "load: {steps: [[0s, 200], [1m, 50]]}, capacity: 25, queue: true", ..WEB }.run();
    outcome.assert_total("unserved", 0.0);
    // What comes at 60 s finds 6,000 waiting, served at 100 a second.
    outcome.assert_total("maxWait", 60.0);
    outcome.assert_total("overloadedTime", 60.0);
}

#[test]
fn the_hpa_starts_where_it_would_rest_and_sees_a_step_after_the_next_scrape() {
    let outcome =
        Case { hpa: CPU_TARGET, model: "load: {steps: [[0s, 1.5], [1m, 2.5]]}, cpu: {perLoad: 1}", ..WEB }.run();
    assert_eq!(outcome.changes("replicas"), [(0, 6), (83, 10)]);
    assert_eq!(outcome.changes("ready"), [(0, 6), (88, 10)]);
}

#[test]
fn a_metric_is_reported_late_and_as_a_moving_mean() {
    let hpa = "maxReplicas: 30, behavior: {}, metrics: [{type: External, external: {metric: {name: jobs}, target: \
               {type: AverageValue, averageValue: 10}}}]";
    let model = "load: {steps: [[0s, 20], [68s, 60]]}, metrics: {jobs: {perLoad: 1, delay: 30s, window: 1m}}";
    let outcome = Case { hpa, model, ..WEB }.run();
    assert_eq!(outcome.changes("replicas"), [(0, 2), (113, 3), (128, 4), (143, 5), (158, 6)]);
}

#[test]
fn a_rolling_update_keeps_to_its_surge_and_its_unavailable_pods() {
    let model = "lifecycle: {start: 5s, ready: 15s}";
    let outcome = Case { spec: "replicas: 10", model, events: "{at: 1m, rollout: web}", ..WEB }.run();
    // 25% of 10 allows 3 more and 2 fewer, so five pods are replaced at a time.
    assert_eq!(outcome.changes("ready"), [(0, 10), (60, 8), (100, 10)]);
    outcome.assert_total("podStarts", 10.0);
}

#[test]
fn min_ready_seconds_slow_a_rollout() {
    let spec = "replicas: 2, minReadySeconds: 30, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";
    let outcome = Case { spec, events: "{at: 1m, rollout: web}", ..WEB }.run();
    assert_eq!(outcome.changes("ready"), [(0, 2), (65, 3), (95, 2), (100, 3), (130, 2)]);
}

#[test]
fn a_new_count_in_mid_rollout_is_shared_among_the_revisions() {
    let spec = "replicas: 10, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}";
    let events = "{at: 1m, rollout: web}, {at: 70s, scale: {workload: web, replicas: 15}}";
    let outcome = Case { spec, model: "lifecycle: {start: 0s, ready: 1m}", events, ..WEB }.run();
    // Sets of 8 and 5 become 11 and 7, so the old revision gets three pods that are replaced in their turn.
    outcome.assert_total("podStarts", 18.0);
    assert_eq!(outcome.changes("ready").last().unwrap().1, 15);
}

#[test]
fn recreate_waits_until_the_old_pods_are_gone() {
    let spec = "replicas: 4, strategy: {type: Recreate}";
    let outcome = Case { spec, model: "lifecycle: {shutdown: 2m}", events: "{at: 1m, rollout: web}", ..WEB }.run();
    // The grace period cuts the shutdown to 30 s.
    assert_eq!(outcome.changes("ready"), [(0, 4), (60, 0), (95, 4)]);
}

#[test]
fn a_stateful_set_moves_one_ordinal_at_a_time() {
    let events = "{at: 1m, scale: {workload: web, replicas: 4}}, {at: 2m, scale: {workload: web, replicas: 2}}, \
                  {at: 3m, rollout: web}";
    let ordered = Case { kind: "StatefulSet", spec: "replicas: 2", events, ..WEB };
    let rollout = [(180, 1), (200, 2)];
    assert_eq!(
        ordered.run().changes("ready"),
        [&[(0, 2), (65, 3), (70, 4), (120, 3), (125, 2)], &rollout[..]].concat()
    );
    let parallel = Case { spec: "replicas: 2, podManagementPolicy: Parallel", ..ordered };
    assert_eq!(parallel.run().changes("ready"), [&[(0, 2), (65, 4), (120, 2)], &rollout[..]].concat());
}

#[test]
fn a_scale_down_takes_unready_pods_first() {
    let events = "{at: 1m, for: 5m, unready: {workload: web, count: 2}}, {at: 2m, scale: {workload: web, replicas: 2}}";
    assert_eq!(Case { events, ..WEB }.run().changes("ready"), [(0, 4), (60, 2)]);
}

#[test]
fn killed_pods_are_replaced_and_unready_ones_come_back() {
    let events = "{at: 1m, every: 5m, killPods: {workload: web, count: 3}}, {at: 2m, for: 30s, unready: {workload: web, count: 1}}";
    let changes = Case { events, ..WEB }.run().changes("ready");
    assert_eq!(changes, [(0, 4), (60, 1), (65, 4), (120, 3), (150, 4), (360, 1), (365, 4)]);
}

#[test]
fn a_quota_refuses_pods_while_the_count_stays_high() {
    let manifest = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 3}}}";
    let outcome = Case { manifest, events: "{at: 1m, scale: {workload: web, replicas: 9}}", ..WEB }.run();
    assert_eq!(outcome.changes("replicas"), [(0, 4), (60, 9)]);
    assert_eq!(outcome.changes("ready"), [(0, 4), (65, 6)]);
    assert_eq!(outcome.changes("pending"), [(0, 0)]);
    assert!(outcome.summary["events"]["FailedCreate"].as_u64().unwrap() > 0);
}

#[test]
fn a_pod_above_its_memory_limit_restarts_with_back_off() {
    let model = "load: {steps: [[0s, 1], [1m, 9], [3m, 1]]}, memory: {perLoad: 100Mi}, lifecycle: {ready: 5s}";
    let outcome = Case { limits: "{memory: 200Mi}", model, ..WEB }.run();
    // Killed at 60, 65, 80, 105 and 150 s, after waits of 0, 10, 20 and 40 s; the wait of 80 s outlasts the load.
    assert_eq!(outcome.changes("ready"), [(0, 4), (60, 0), (235, 4)]);
    outcome.assert_total("restarts", 20.0);
}

#[test]
fn a_job_that_outlasts_the_grace_period_is_delivered_again() {
    let model = "initialBacklog: 1, jobs: {duration: 3m, concurrency: 1}";
    let events = "{at: 1m, scale: {workload: web, replicas: 0}}, {at: 2m, scale: {workload: web, replicas: 1}}";
    let outcome = Case { spec: "replicas: 1", model, events, ..WEB }.run();
    outcome.assert_total("interruptedJobs", 1.0);
    outcome.assert_total("completedJobs", 1.0);
    outcome.assert_total("maxWait", 35.0);
}

#[test]
fn a_surge_ramps_up_and_ends_at_once() {
    let events = "{at: 1m, for: 4m, surge: {factor: 3, ramp: 2m}}";
    let outcome = Case { model: "load: 100, capacity: 50", events, ..WEB }.run();
    // The step that has 120 s in its middle just fits.
    outcome.assert_total("longestOverload", 179.5);
    outcome.assert_total("unserved", (50.0 * 60.0 + 100.0 * 120.0) / (100.0 * 600.0 + 100.0 * 120.0 + 200.0 * 120.0));
}

#[test]
fn a_curve_is_exact_at_round_times() {
    let ramp = Case { hpa: CPU_TARGET, model: "load: {ramp: [[0s, 1], [2m, 9]]}, cpu: {perLoad: 1}", ..WEB }.run();
    assert_eq!(ramp.changes("replicas")[0], (0, 4));
    let wave = "load: {sine: {min: 0, max: 100, period: 20m}, hold: 5m}, capacity: 10";
    Case { model: wave, ..WEB }.run().assert_total("unserved", 0.2);
}

#[test]
fn a_quota_acts_from_when_it_is_applied_until_it_is_deleted() {
    let events = "{at: 1m, apply: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: \
                  {limits.cpu: 100}}}]}, {at: 2m, scale: {workload: web, replicas: 6}}, \
                  {at: 4m, delete: ResourceQuota/team}";
    // The pods state no CPU limit, which such a quota demands.
    assert_eq!(Case { events, ..WEB }.run().changes("ready"), [(0, 4), (245, 6)]);
}
