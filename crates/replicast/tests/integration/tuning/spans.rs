//! Parts of a plan, which the holdout and a fleet's searches run.

use replicast_model::{Action, Duration, Time, WorkloadId};

use crate::scenario_files::{app, load};

const MINUTE: Duration = Duration::from_mins(1);

fn minute(minutes: i64) -> Time {
    Time::ZERO + MINUTE * minutes
}

#[test]
fn a_span_has_the_load_the_objects_and_the_events_of_its_time() {
    let scenario = load(
        "duration: 1h
manifests: [web.yaml]
workloads: {web: {load: {steps: [[0s, 1], [40m, 2]]}, cpu: {perLoad: 1}, initialReplicas: 9}}
events:
  - {at: 5m, delete: hpa/web}
  - {at: 6m, scale: {workload: web, replicas: 7}}
  - {at: 7m, killPods: {workload: web, count: 1}}
  - {at: 10m, for: 5m, surge: {factor: 5}}
  - {at: 25m, for: 10m, every: 20m, surge: {factor: 3}}
",
        &[],
    );
    let span = scenario.plan().during(minute(30), minute(60));
    assert!(span.workloads[0].autoscaler.is_none());
    let events: Vec<_> = span.events.iter().map(|event| (event.at, event.lasts, event.every)).collect();
    assert_eq!(events, [(minute(0), Some(MINUTE * 5), None), (minute(15), Some(MINUTE * 10), Some(MINUTE * 20))]);
    assert!(span.events.iter().all(|event| matches!(event.action, Action::Surge(_))));

    let totals = &replicast_engine::run(&span, &mut ()).workloads[0];
    assert_eq!(totals.mean_replicas, 7.0);
    let offered = 60.0 * (5.0 * 3.0 + 5.0 + 5.0 * 2.0 + 10.0 * 6.0 + 5.0 * 2.0);
    assert!((totals.work.offered - offered).abs() < 1e-3, "{:?}", totals.work);
}

#[test]
fn recorded_pods_move_with_the_span() {
    let pods = "created,duration,cpu,memory\n0,600,1,1Gi\n1200,1200,1,1Gi\n2400,300,1,1Gi\n";
    let scenario = load("duration: 1h\npods: [{file: pods.csv}]\n", &[("pods.csv", pods)]);
    let span = scenario.plan().during(minute(30), minute(60));
    let pods: Vec<_> =
        span.workloads[0].recorded.as_ref().unwrap().iter().map(|pod| (pod.created, pod.duration)).collect();
    assert_eq!(pods, [(minute(0), MINUTE * 10), (minute(10), MINUTE * 5)]);
}

#[test]
fn a_workload_alone_fares_as_it_does_with_room_beside_others() {
    let scenario = load(
        "duration: 1h
manifests: [web.yaml, api.yaml]
workloads: {'*': {load: {sine: {min: 1, max: 2, period: 30m}, noise: 10%}, cpu: {perLoad: 1}}}
events:
  - {at: 5m, killPods: {workload: web, count: 2}}
  - {at: 9m, rollout: api}
  - {at: 20m, for: 5m, surge: {factor: 2}}
",
        &[("api.yaml", &app("api"))],
    );
    let settings = ["hpa/api:spec.minReplicas=5".parse().unwrap()];
    let together = replicast_engine::run(scenario.with(&settings).unwrap().plan(), &mut ());
    for id in [0, 1].map(WorkloadId) {
        let alone = replicast_engine::run(&scenario.plan_alone(id, &settings).unwrap(), &mut ());
        assert_eq!(alone.workloads, [together.workloads[id.index()].clone()]);
    }
}
