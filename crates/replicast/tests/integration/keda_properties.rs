//! KEDA's polls sleep with no effect on the result, and its parsers take any text.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use replicast_engine::{Counts, KedaPoll, Observer, Simulation};
use replicast_keda::{Poll, check_formula, check_schedule};
use replicast_model::{Pace, Time, WorkloadId};

use crate::support::{cases, deployment, load};

const SPECS: &[&str] = &[
    "",
    "pollingInterval: 7, cooldownPeriod: 45, initialCooldownPeriod: 100,",
    "pollingInterval: 100, idleReplicaCount: 0, minReplicaCount: 2,",
    "pollingInterval: 15, minReplicaCount: 1, cooldownPeriod: 0,",
];
const FALLBACKS: &[&str] = &[
    "",
    "fallback: {failureThreshold: 3, replicas: 5},",
    "fallback: {failureThreshold: 9, replicas: 0},",
    "fallback: {failureThreshold: 0, replicas: 3, behavior: currentReplicasIfHigher},",
];
const ADVANCED: &[&str] = &[
    "",
    "advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 20}}}},",
    "advanced: {scalingModifiers: {formula: 'depth * 2', target: '7', activationTarget: '1'}},",
];
const DEPTH: &[&str] = &["", "useCachedMetrics: true,", "metricType: Value,"];
const OTHER_TRIGGERS: &[&str] = &[
    "{type: cron, name: hours, metadata: {timezone: Asia/Kolkata, start: '*/20 * * * *', end: '5-59/20 * * * *', desiredReplicas: '3'}}",
    "{type: cpu, metricType: Utilization, metadata: {value: '50'}}",
    "{type: kafka, name: lag}",
];
const MODELS: &[&str] = &["capacity: 2,", "capacity: 2, queue: true,", "jobs: {duration: 40s, concurrency: 30},"];
const LOADS: &[&str] = &[
    "{steps: [[0s, 0], [4m, 6], [11m, 0], [30m1s, 1], [33m, 0]]}",
    "{steps: [[0s, 9], [90s, 0], [20m, 0.01]]}",
    "{sine: {min: 0, max: 8, period: 25m}, hold: 5m}",
];
const REPORTING: &[&str] = &["", ", delay: 40s", ", delay: 7s, window: 50s"];
const EVENTS: &[&str] = &[
    "{at: 5m, for: 9m, metricsOutage: {metric: depth}}",
    "{at: 21m8s, for: 50s, every: 7m, metricsOutage: {}}",
    "{at: 15m, scale: {workload: web, replicas: 9}}",
    "{at: 6m1s, scale: {workload: web, replicas: 0}}",
    "{at: 8m, every: 10m, killPods: {workload: web, count: 1}}",
    "{at: 10m3s, apply: [PAUSED]}",
    "{at: 17m, apply: [EDITED]}",
    "{at: 31m, for: 4m, surge: {factor: 4}}",
    "{at: 41m, delete: deployment/web}",
];

fn scenario() -> impl Strategy<Value = String> {
    let object =
        (select(SPECS), select(FALLBACKS), select(ADVANCED), select(DEPTH), subsequence(OTHER_TRIGGERS, 0..=2));
    let rest = (select(MODELS), select(LOADS), select(REPORTING), subsequence(EVENTS, 0..=4));
    (object, rest).prop_map(|((spec, fallback, advanced, depth, others), (model, load, reporting, events))| {
        let object = |annotations: &str, max: u32| {
            format!(
                "{{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {{name: web, annotations: {{{annotations}}}}}, \
                 spec: {{{spec} {fallback} {advanced} maxReplicaCount: {max}, scaleTargetRef: {{name: web}}, \
                 triggers: [{{{depth} type: redis, name: depth}}, {}]}}}}",
                others.join(", ")
            )
        };
        let events = events.join(", ").replace("PAUSED", &object("autoscaling.keda.sh/paused-replicas: '1'", 12));
        format!(
            "start: 2027-01-04T10:00:00Z\nduration: 45m\nmanifests: [{}, {}]\nevents: [{}]\n\
             workloads: {{web: {{{model} load: {load}, cpu: {{base: 10m, perLoad: 0.2}}, metrics: \
             {{depth: {{perLoad: 3, perBacklog: 0.1{reporting}}}, lag: {{perLoad: 20, partitions: 4}}}}}}}}",
            deployment("web", "", "containers: [{name: app, resources: {requests: {cpu: 1}}}]"),
            object("", 12),
            events.replace("EDITED", &object("", 6)),
        )
    })
}

/// The counts, and each poll that differs from the one before.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    counts: Vec<(Time, Counts)>,
    polls: Vec<Poll>,
}

impl Observer for Seen {
    fn counts(&mut self, now: Time, _: WorkloadId, counts: Counts) {
        self.counts.push((now, counts));
    }

    fn poll(&mut self, _: WorkloadId, keda: &KedaPoll<'_>) {
        if self.polls.last().is_none_or(|last| *last != Poll { time: last.time, ..keda.poll.clone() }) {
            self.polls.push(keda.poll.clone());
        }
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn sleeping_gives_the_result_of_polling_at_every_tick(text in scenario()) {
        let scenario = load(&text).unwrap();
        let run = |every_tick| {
            let mut seen = Seen::default();
            let totals = Simulation::new(scenario.plan(), Pace { every_tick, ..Pace::default() }, &mut seen).finish();
            (seen, totals)
        };
        prop_assert_eq!(run(false), run(true));
    }

    #[test]
    fn a_formula_is_accepted_only_if_it_names_nothing_unknown(text in "([ab1 ()?:+*/%<.,\\[\\]#'-]|min|nil|0.5){0,24}") {
        prop_assert!(check_formula(&text, &["a"]).is_err() || !text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "b"));
    }

    #[test]
    fn a_schedule_is_accepted_only_with_five_fields(text in "(([0-9*?,/L#é-]|MON|jan){1,4} ){4,6}") {
        prop_assert!(check_schedule(&text).is_err() || text.split_whitespace().count() == 5);
    }
}
