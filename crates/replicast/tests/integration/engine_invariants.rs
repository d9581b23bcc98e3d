//! What holds for every run, over generated workloads, autoscalers, loads and events.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use replicast_cluster::{Cluster, ClusterEvent, GroupCounts};
use replicast_engine::{Counts, Flow, HpaSync, Observer, Simulation, Totals, WorkloadEvent};
use replicast_hpa::{Conditions, Verdict};
use replicast_input::{Cache, LoadOptions, Scenario};
use replicast_model::{GroupId, Pace, Plan, Time, WorkloadId};

use crate::support::{Folder, cases};

const LOADS: &[&str] = &[
    "120",
    "{steps: [[0s, 40], [3m, 400], [11m, 0], [16m, 90], [31m, 15]]}",
    "{steps: [[0s, 300], [68s, 20], [20m, 700], [22m, 60]]}",
    "{sine: {min: 10, max: 350, period: 25m}, hold: 5m}",
    "{ramp: [[0s, 500], [15m, 20]], noise: 20%, hold: 2m}",
    "{sum: [30, {steps: [[0s, 0], [10m, 250], [13m, 0]], shift: 7s}]}",
];
const MODELS: &[&str] = &[
    "",
    "capacity: 45,",
    "capacity: 60, queue: true, initialBacklog: 500,",
    "queue: true,",
    "initialReplicas: 7,",
    "jobs: {duration: 2s, concurrency: 80},",
];
const LIFECYCLES: &[&str] = &[
    "{}",
    "{start: 0s, ready: 0s, shutdown: 0s}",
    "{start: 7s, ready: 70s, shutdown: 40s}",
    "{start: {min: 1s, max: 20s}, ready: {median: 10s, p95: 50s}}",
    "{ready: 3s, warmup: {cpu: 300m, for: 50s}}",
];
const RESOURCES: &[&str] = &[
    "{requests: {cpu: 500m, memory: 256Mi}}",
    "{requests: {cpu: 300m, memory: 256Mi}, limits: {cpu: 600m, memory: 300Mi}}",
];
const KINDS: &[(&str, &str)] = &[
    ("Deployment", ""),
    ("Deployment", "minReadySeconds: 20, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},"),
    ("Deployment", "strategy: {type: Recreate},"),
    ("StatefulSet", "serviceName: s,"),
    ("StatefulSet", "serviceName: s, podManagementPolicy: Parallel,"),
    ("ReplicaSet", ""),
];
const METRICS: &[&str] = &[
    "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}",
    "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 200Mi}}}",
    "{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: AverageValue, averageValue: 350m}}}",
    "{type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 35}}}",
    "{type: External, external: {metric: {name: depth}, target: {type: AverageValue, averageValue: 50}}}",
    "{type: External, external: {metric: {name: depth}, target: {type: Value, value: 200}}}",
];
const REPORTING: &[&str] = &["", ", delay: 40s", ", window: 2m", ", delay: 7s, window: 50s"];
const BEHAVIORS: &[&str] = &[
    "",
    "behavior: {},",
    "behavior: {scaleDown: {stabilizationWindowSeconds: 45, policies: [{type: Pods, value: 1, periodSeconds: 100}]}},",
    "behavior: {scaleUp: {stabilizationWindowSeconds: 90, selectPolicy: Min, policies: \
     [{type: Percent, value: 50, periodSeconds: 60}, {type: Pods, value: 2, periodSeconds: 200}]}},",
];
const EVENTS: &[&str] = &[
    "{at: 4m, rollout: a}",
    "{at: 203s, every: 9m, rollout: b}",
    "{at: 6m, scale: {workload: a, replicas: 1}}",
    "{at: 17m, scale: {workload: b, replicas: 25}}",
    "{at: 8m, every: 10m, killPods: {workload: a, count: 2}}",
    "{at: 9m, for: 4m, unready: {workload: b, count: 2}}",
    "{at: 12m, for: 7m, metricsOutage: {workload: a}}",
    "{at: 2m, for: 20m, metricsOutage: {count: 2}}",
    "{at: 25m, for: 6m, surge: {factor: 3, ramp: 90s}}",
    "{at: 33m, delete: HorizontalPodAutoscaler/a}",
];
const CLUSTERS: &[&str] = &[
    "",
    "version: '1.25', metricsServer: {resolution: 60s}, offsets: {hpa: 0s},",
    "controllerManager: {horizontal-pod-autoscaler-sync-period: 10s}, offsets: {hpa: 5s},",
];
const NODES: &[&str] = &[
    "",
    "nodeGroups: {pool: {min: 1, max: 8, allocatable: {cpu: 2, memory: 8Gi}}}, \
     autoscaler: {scale-down-unneeded-time: 2m, scale-down-delay-after-add: 1m}",
];

/// A workload's manifests, and its entry under `workloads`.
fn workload(name: &'static str) -> impl Strategy<Value = (String, String)> {
    let objects = (select(KINDS), select(RESOURCES), subsequence(METRICS, 1..=2), select(BEHAVIORS));
    let manifests = objects.prop_map(move |((kind, strategy), resources, metrics, behavior)| {
        format!(
            "- {{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{strategy} \
               selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, \
               spec: {{containers: [{{name: app, image: app, resources: {resources}}}]}}}}}}}}\n\
             - {{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: {name}}}, spec: {{{behavior} \
               scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: {name}}}, minReplicas: 2, maxReplicas: 16, \
               metrics: [{}]}}}}\n",
            metrics.join(", ")
        )
    });
    let entry = (select(LOADS), select(MODELS), select(LIFECYCLES), select(REPORTING)).prop_map(
        move |(load, model, lifecycle, reporting)| {
            format!(
                "  {name}: {{{model} load: {load}, lifecycle: {lifecycle}, cpu: {{base: 10m, perLoad: 9m}}, \
                 memory: {{base: 100Mi, perLoad: 2Mi}}, metrics: {{requests: {{perLoad: 1{reporting}}}, \
                 depth: {{perLoad: 1, perBacklog: 0.01{reporting}}}}}}}\n"
            )
        },
    );
    (manifests, entry)
}

/// Enough nodes for the scheduler to search them by the block, and to stop early.
const MANY_NODES: &[&str] = &[
    "nodeGroups: {pool: {min: 1, max: 300, initial: 300, allocatable: {cpu: 2, memory: 8Gi}}}",
    "nodeGroups: {small: {min: 90, max: 90, allocatable: {cpu: 1, memory: 2Gi}}, \
     large: {min: 100, max: 150, initial: 150, allocatable: {cpu: 3, memory: 8Gi}}}",
];

fn scenario() -> impl Strategy<Value = String> {
    scenario_on(NODES)
}

fn scenario_on(nodes: &'static [&'static str]) -> impl Strategy<Value = String> {
    (workload("a"), workload("b"), subsequence(EVENTS, 0..=4), select(CLUSTERS), select(nodes), 1..100_u32).prop_map(
        |(a, b, events, cluster, nodes, seed)| {
            let (manifests, workloads, events) = (a.0 + &b.0, a.1 + &b.1, events.join(", "));
            format!(
                "duration: 45m\nseed: {seed}\nmanifests:\n{manifests}workloads:\n{workloads}events: [{events}]\n\
                 cluster: {{{cluster} {nodes}}}\n"
            )
        },
    )
}

fn plan_of(scenario: &str) -> Plan {
    let path = Folder::with(&[("scenario.yaml", scenario)]);
    let loaded = Scenario::load(&path.path("scenario.yaml"), &LoadOptions::default(), &Cache::default());
    loaded.unwrap_or_else(|error| panic!("{error}")).plan().clone()
}

/// All that can be seen of a workload.
#[derive(Clone, Debug, Default, PartialEq)]
struct Seen {
    counts: Vec<(Time, Counts)>,
    flows: Vec<Flow>,
    /// Each decision that differs from the one before.
    decisions: Vec<(Time, (i32, Verdict, Conditions))>,
    events: Vec<(Time, WorkloadEvent)>,
}

#[derive(Debug, Default, PartialEq)]
struct Witness {
    workloads: [Seen; 2],
    groups: Vec<(Time, GroupCounts)>,
    cluster: Vec<(Time, ClusterEvent)>,
}

impl Observer for Witness {
    fn counts(&mut self, now: Time, workload: WorkloadId, counts: Counts) {
        self.workloads[workload.index()].counts.push((now, counts));
    }

    fn flow(&mut self, workload: WorkloadId, flow: &Flow) {
        self.workloads[workload.index()].flows.push(*flow);
    }

    fn sync(&mut self, workload: WorkloadId, HpaSync { decision, .. }: &HpaSync<'_>) {
        let mut verdict = decision.verdict;
        if let Verdict::Proposed(proposal) = &mut verdict {
            // While the newest proposal is the one that holds, its end moves on with every sync.
            proposal.held_until = None;
        }
        let (seen, new) =
            (&mut self.workloads[workload.index()].decisions, (decision.replicas, verdict, decision.conditions));
        if seen.last().is_none_or(|(_, old)| *old != new) {
            seen.push((decision.time, new));
        }
    }

    fn workload_event(&mut self, now: Time, workload: WorkloadId, event: &WorkloadEvent) {
        self.workloads[workload.index()].events.push((now, event.clone()));
    }

    fn group(&mut self, now: Time, _: GroupId, counts: GroupCounts) {
        self.groups.push((now, counts));
    }

    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        self.cluster.push((now, event.clone()));
    }
}

fn watch(plan: &Plan, pace: Pace) -> (Totals, Witness) {
    let mut witness = Witness::default();
    (Simulation::new(plan, pace, &mut witness).finish(), witness)
}

#[track_caller]
fn assert_same_list<T: PartialEq + std::fmt::Debug>(one: &[T], other: &[T]) {
    let first = (0..one.len().max(other.len())).find(|index| one.get(*index) != other.get(*index));
    assert_eq!(first.map(|index| one.get(index)), first.map(|index| other.get(index)));
}

fn assert_same((totals, witness): &(Totals, Witness), (other_totals, other): &(Totals, Witness)) {
    for (one, other) in witness.workloads.iter().zip(&other.workloads) {
        assert_same_list(&one.decisions, &other.decisions);
        assert_same_list(&one.counts, &other.counts);
        assert_same_list(&one.flows, &other.flows);
        assert_same_list(&one.events, &other.events);
    }
    assert_same_list(&witness.groups, &other.groups);
    assert_same_list(&witness.cluster, &other.cluster);
    assert_eq!(totals, other_totals);
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn sleeping_gives_the_result_of_every_tick(scenario in scenario()) {
        let plan = plan_of(&scenario);
        assert_same(&watch(&plan, Pace::default()), &watch(&plan, Pace { every_tick: true, single_pods: false }));
    }

    #[test]
    fn grouped_pods_give_the_result_of_single_pods(scenario in scenario()) {
        let plan = plan_of(&scenario);
        assert_same(&watch(&plan, Pace::default()), &watch(&plan, Pace { every_tick: false, single_pods: true }));
    }

    #[test]
    fn stopping_to_look_changes_nothing(scenario in scenario(), step in 20..400_i64) {
        let (plan, mut witness) = (plan_of(&scenario), Witness::default());
        let mut simulation = Simulation::new(&plan, Pace::default(), &mut witness);
        for stop in (0..2700).step_by(step as usize) {
            simulation.run_until(Time::from_secs(stop));
            prop_assert_eq!(simulation.totals().duration, Time::from_secs(stop).elapsed());
        }
        assert_same(&(simulation.finish(), witness), &watch(&plan, Pace::default()));
    }

    #[test]
    fn the_load_is_served_lost_or_left(scenario in scenario()) {
        let plan = plan_of(&scenario);
        let (totals, witness) = watch(&plan, Pace::default());
        for ((totals, seen), workload) in totals.workloads.iter().zip(&witness.workloads).zip(&plan.workloads) {
            prop_assert_eq!((seen.flows[0].from, seen.flows.last().unwrap().until), (Time::ZERO, plan.end()));
            prop_assert!(seen.flows.windows(2).all(|pair| pair[0].until == pair[1].from));
            let flowed: f64 = seen.flows.iter().map(|flow| flow.load * (flow.until - flow.from).secs_f64()).sum();
            let (work, offered) = (totals.work, flowed + workload.model.initial_backlog);
            // Jobs come whole and once a second, so the last second's have not arrived.
            let in_transit = if workload.model.jobs.is_some() { seen.flows.last().unwrap().load + 1.0 } else { 1e-6 };
            prop_assert!((work.offered - offered).abs() <= in_transit, "{work:?} of {offered}");
            prop_assert!((work.served + work.lost + work.left - work.offered).abs() < 1e-6, "{work:?}");
            prop_assert!(work.served >= 0.0 && work.lost >= 0.0 && work.left >= 0.0, "{work:?}");
        }
    }
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn short_cuts_change_nothing_on_a_large_cluster(scenario in scenario_on(MANY_NODES)) {
        let plan = plan_of(&scenario);
        assert_same(&watch(&plan, Pace::default()), &watch(&plan, Pace { every_tick: true, single_pods: true }));
    }
}

#[test]
fn one_seed_gives_the_same_bytes_on_any_thread_count() {
    let mut runner = proptest::test_runner::TestRunner::new(cases(4));
    let check = |scenario: String| {
        let sweep = "sweep: {parameters: {'hpa/a:spec.maxReplicas': [4, 9, 20], 'hpa/b:spec.minReplicas': [1, 3]}}";
        let folder = Folder::with(&[("scenario.yaml", &format!("{scenario}{sweep}"))]);
        for command in [&["sweep"][..], &["run", "--runs", "4"]] {
            let on =
                |jobs| folder.run(&[command, &["scenario.yaml", "--format", "json", "--jobs", jobs]].concat()).text();
            prop_assert_eq!(on("1"), on("3"));
        }
        Ok(())
    };
    runner.run(&scenario(), check).unwrap();
}
