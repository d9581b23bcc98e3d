//! `explain` gives each controller's reasons at one moment, and what it says would move the count does move it.

use proptest::prelude::*;
use replicast_engine::Simulation;
use replicast_input::Scenario;
use replicast_model::{Duration, Milli, Pace, Quantity, Time, WorkloadId};
use replicast_study::Moment;
use serde_json::json;

use crate::scenario_files::{HEAD, STEADY, deployment, folder, hpa, load};
use crate::support::{Folder, Ran, cases, root};

fn explain(scenario: &str, options: &[&str]) -> Ran {
    let path = root().join("scenarios").join(scenario).join("scenario.yaml");
    Folder::with(&[]).run(&[&["explain", path.to_str().unwrap()], options].concat())
}

#[test]
fn the_binding_rule_is_named_with_the_time_of_the_next_step() {
    let texts = ["8m", "11m30s", "20m"].map(|at| explain("scale-up-window", &["--at", at]).text());
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn a_metric_that_holds_the_count_is_named_with_its_threshold() {
    insta::assert_snapshot!(explain("memory-holds-replicas", &["--at", "1h"]).text());
}

#[test]
fn pending_pods_groups_and_nodes_give_their_reasons() {
    let moments = [
        ("cluster-api-nodes", "6m"),
        ("cluster-api-nodes", "25m"),
        ("spot-fallback", "13m"),
        ("full-zone", "10m"),
        ("daemonsets-hold-nodes", "end"),
    ];
    insta::assert_snapshot!(moments.map(|(scenario, at)| explain(scenario, &["--at", at]).text()).join("\n"));
}

#[test]
fn json_has_the_decision_in_the_shape_of_a_status() {
    let json = explain("scale-up-window", &["--at", "11m30s", "--format", "json"]).json();
    let decision = &json["workloads"]["render"];
    assert_eq!((&decision["replicas"], &decision["binding"]), (&json!(3), &json!("scale-up policy")));
    assert_eq!(decision["conditions"]["ScalingLimited"]["reason"], "ScaleUpLimit");
    assert_eq!(decision["wouldMove"]["ahead"], json!({"after": 30, "replicas": 4}));
    assert_eq!(json["nodeGroups"], json!({}));
}

#[test]
fn a_moment_outside_the_run_or_an_unknown_workload_is_refused() {
    assert!(explain("scale-up-window", &["--at", "9h"]).refusal().contains("outside the run"));
    assert!(
        explain("scale-up-window", &["--at", "1m", "--only", "rendr"]).refusal().contains("did you mean `render`?")
    );
}

#[test]
fn an_hpa_that_has_no_sync_to_show_says_why() {
    let events = "events: [{at: 10m, apply: [lower.yaml]}, {at: 20m, delete: Deployment/web}, {at: 30m, apply: [web.yaml]}, {at: 40m, delete: hpa/web}]";
    let folder = folder(&[HEAD, STEADY, events].concat(), &[("lower.yaml", &hpa("web").replace("60", "30"))]);
    for (at, words) in [
        ("1s", "not synced yet"),
        ("10m", "applied again"),
        ("11m", "target of 30%"),
        ("25m", "no target"),
        ("50m", "was deleted"),
    ] {
        let text = folder.run(&["explain", "s.yaml", "--at", at]).text();
        assert!(text.contains(words), "{text}");
    }
}

/// An HPA on one metric, and pods on which that metric can be set to any level.
#[derive(Clone, Debug)]
struct Setup {
    kind: usize,
    target: i64,
    pods: i64,
    /// The level at the start, in percent of the target.
    level: i64,
    behavior: &'static str,
    release: &'static str,
}

const ASKED: Time = Time::from_secs(600);

impl Setup {
    /// The metric's level steps to `then` just after it is asked about.
    fn scenario(&self, then: Option<Milli>) -> Scenario {
        let Self { kind, target, pods, level, behavior, release } = *self;
        // The level of one pod's sample, or of the whole value, and how many of those the total is.
        let (metric, unit, parts) = [
            (format!("type: Resource, resource: {{name: cpu, target: {{type: Utilization, averageUtilization: {target}}}}}"), target * 5, pods),
            (format!("type: Pods, pods: {{metric: {{name: m}}, target: {{type: AverageValue, averageValue: {target}}}}}"), target * 1000, pods),
            (format!("type: External, external: {{metric: {{name: m}}, target: {{type: AverageValue, averageValue: {target}}}}}"), target * 1000 * pods, 1),
            (format!("type: External, external: {{metric: {{name: m}}, target: {{type: Value, value: {target}}}}}"), target * 1000, 1),
        ][kind].clone();
        let total = |level: i64| Quantity::from_milli(level * parts);
        let first = unit * level / 100;
        let usage = format!(
            "{{total: {{steps: [[0s, {}], [600001ms, {}]]}}}}",
            total(first),
            total(then.map_or(first, |level| level.0))
        );
        let hpa = format!(
            "---\n{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}}, \
             spec: {{scaleTargetRef: {{kind: Deployment, name: web}}, maxReplicas: 60, metrics: [{{{metric}}}], behavior: {behavior}}}}}"
        );
        let entry = if kind == 0 { format!("cpu: {usage}") } else { format!("metrics: {{m: {usage}}}") };
        let scenario = format!(
            "{{duration: 30m, manifests: [a.yaml], cluster: {{version: '{release}'}}, workloads: {{web: {{initialReplicas: {pods}, {entry}}}}}}}"
        );
        load(&scenario, &[("a.yaml", &(deployment("web") + &hpa))])
    }
}

/// The first count after the moment that was asked about that is not `pods`, and when it is written.
fn first_move(scenario: &Scenario, pods: i64) -> Option<(Time, i32)> {
    let (plan, nothing) = (scenario.plan(), &mut ());
    let mut simulation = Simulation::new(plan, Pace::default(), nothing);
    let syncs = (0..80).map(|sync| ASKED + plan.offsets.hpa + plan.hpa.sync_period * sync);
    let mut counts = syncs.map(|time| {
        simulation.run_until(time);
        (time, simulation.counts(WorkloadId(0)).replicas.cast_signed())
    });
    counts.find(|(_, replicas)| i64::from(*replicas) != pods)
}

fn setups() -> impl Strategy<Value = Setup> {
    let behaviors = vec![
        "null",
        "{}",
        "{scaleUp: {stabilizationWindowSeconds: 100}, scaleDown: {stabilizationWindowSeconds: 0}}",
        "{scaleUp: {tolerance: 0, policies: [{type: Pods, value: 1, periodSeconds: 60}]}, scaleDown: {tolerance: 0.3}}",
    ];
    let choices = (prop::sample::select(behaviors), prop::sample::select(vec!["1.30", "1.34", "1.35"]));
    (0..4_usize, 20..200_i64, 2..40_i64, 96..=100_i64, choices).prop_map(
        |(kind, target, pods, level, (behavior, release))| Setup { kind, target, pods, level, behavior, release },
    )
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn the_stated_value_moves_the_count_and_a_thousandth_short_of_it_does_not(setup in setups()) {
        let moment = Moment::of(setup.scenario(None).plan(), ASKED, None);
        let (controller, observation) = moment.workloads[0].sync.as_ref().unwrap();
        let outlook = controller.outlook(observation);
        prop_assert_eq!(outlook.ahead, None);
        for (trigger, short) in [(&outlook.up[0], -1), (outlook.down.as_ref().unwrap(), 1)] {
            let value = trigger.thresholds[0].value;
            let (time, replicas) = first_move(&setup.scenario(Some(value)), setup.pods).unwrap();
            prop_assert_eq!(replicas, trigger.rescale.replicas);
            // CPU reaches the HPA through scrapes, which the first whole one of them delays.
            let lag = if setup.kind == 0 { Duration::from_secs(30) } else { Duration::ZERO };
            prop_assert!((trigger.rescale.time..=trigger.rescale.time + lag).contains(&time), "{time} against {trigger:?}");
            prop_assert_eq!(first_move(&setup.scenario(Some(Milli(value.0 + short))), setup.pods), None);
        }
    }
}
