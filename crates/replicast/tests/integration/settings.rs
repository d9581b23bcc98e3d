//! Paths and settings: `--set`, variants and the values of a sweep.

use replicast_input::{FieldPath, LoadOptions, Scenario};
use replicast_model::{Action, MetricTarget};
use serde_json::{Value, json};

use crate::scenario_files::*;

fn steady(more: &str) -> Scenario {
    load(&format!("{HEAD}{STEADY}{more}"), &[])
}

#[test]
fn a_setting_gives_the_plan_that_editing_the_file_gives() {
    let scenario = steady("");
    let window = "maxReplicas: 10\n  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}";
    let cases = [
        ("hpa/web:spec.maxReplicas=40", "maxReplicas: 10", "maxReplicas: 40"),
        ("HorizontalPodAutoscaler/default/web:spec.minReplicas=null", "  minReplicas: 2\n", ""),
        ("hpa/web:spec.metrics.0.resource.target.averageUtilization=45", "Utilization: 60", "Utilization: 45"),
        ("hpa/web:spec.behavior.scaleDown.stabilizationWindowSeconds=60", "maxReplicas: 10", window),
        ("deploy/web:spec.template.spec.containers[name=app].resources.requests.cpu=250m", "500m", "250m"),
        (
            "deploy/web:spec.template.metadata.labels.example.com/tier=a",
            "labels: {app: web}",
            "labels: {app: web, example.com/tier: a}",
        ),
    ];
    for (setting, old, new) in cases {
        let edited = load(&format!("{HEAD}{STEADY}"), &[("web.yaml", &app("web").replace(old, new))]);
        assert_ne!(edited.plan(), scenario.plan(), "{setting}");
        assert_eq!(scenario.with(&settings(&[setting])).unwrap().plan(), edited.plan(), "{setting}");
    }
}

#[test]
fn settings_add_up_and_need_no_files() {
    let scenario = steady("");
    let first = scenario.with(&settings(&["hpa/web:spec.maxReplicas=40"])).unwrap();
    let second = first
        .with(&settings(&["cluster.version=1.31"]))
        .unwrap()
        .with(&settings(&["hpa/web:spec.minReplicas=20"]))
        .unwrap();
    assert_eq!(
        (hpa_spec(&second).min_replicas, hpa_spec(&second).max_replicas, second.plan().release().0),
        (20, 40, 31)
    );
    assert_eq!(first.get("hpa/web:spec.maxReplicas").unwrap(), Some(json!(40)));
    assert_eq!(hpa_spec(&scenario).max_replicas, 10);
}

#[test]
fn a_refused_value_is_told_from_a_wrong_path() {
    let scenario = steady("");
    let is_rejected = |setting| scenario.with(&settings(&[setting])).unwrap_err().is_rejected_value();
    for value in ["hpa/web:spec.minReplicas=11", "workloads.web.capacity=0", "duration=soon"] {
        assert!(is_rejected(value), "{value}");
    }
    let paths = [
        "hpa/wbe:spec.minReplicas=3",
        "hpa/web:spec.minReplica=3",
        "hpa/web:spec.behavior={scaleDwon: {}}",
        "hpa/web:spec.metrics[5].type=Pods",
        "workloads.wbe.capacity=3",
        "workloads.web.capcity=3",
        "cluster.autoscaler.expnder=random",
    ];
    for path in paths {
        assert!(!is_rejected(path), "{path}");
    }
}

#[test]
fn an_older_hpa_takes_the_paths_of_v2() {
    let v1 = hpa("web").replace("autoscaling/v2", "autoscaling/v1");
    let v1 = format!(
        "{}{}  targetCPUUtilizationPercentage: 70\n",
        deployment("web"),
        v1.split("  metrics:").next().unwrap()
    );
    let scenario = load(&format!("{HEAD}{STEADY}"), &[("web.yaml", &v1)]);
    let path = "hpa/web:spec.metrics[0].resource.target.averageUtilization";
    assert_eq!(scenario.get(path).unwrap(), Some(json!(70)));
    let changed = scenario.with(&settings(&[&format!("{path}=50")])).unwrap();
    assert_eq!(hpa_spec(&changed).metrics[0].target, MetricTarget::Utilization(50));
}

#[test]
fn a_setting_survives_the_same_file_being_applied_again() {
    let scenario =
        steady("events: [{at: 5m, apply: web.yaml}]").with(&settings(&["hpa/web:spec.maxReplicas=40"])).unwrap();
    let applied = &scenario.plan().events[1].action;
    assert!(matches!(applied, Action::SetAutoscaler(_, Some(autoscaler)) if autoscaler.spec.max_replicas == 40));
}

#[test]
fn variants_add_events_and_inherit_what_they_do_not_replace() {
    let scenario = steady(
        "events: [{at: 1m, rollout: web}]
expect: [web.unserved < 1%]
variants:
  roomier: {set: {'hpa/web:spec.maxReplicas': 40}}
  rush: {events: [{at: 2m, surge: {factor: 3}}], expect: [web.unserved < 9%]}
  unchecked: {expect: []}",
    );
    let variants = scenario.with(&settings(&["hpa/web:spec.minReplicas=3"])).unwrap().variants().unwrap();
    let describe = |variant: &Scenario| {
        let (plan, hpa) = (variant.plan(), hpa_spec(variant));
        let expect: Vec<_> =
            variant.expect().iter().map(|line| (line.value.clone(), line.location.line().unwrap())).collect();
        format!("{} {}..{} {} {expect:?}", plan.name, hpa.min_replicas, hpa.max_replicas, plan.events.len())
    };
    assert_eq!(
        variants.iter().map(describe).collect::<Vec<_>>(),
        [
            r#"roomier 3..40 1 [("web.unserved < 1%", 5)]"#,
            r#"rush 3..10 2 [("web.unserved < 9%", 8)]"#,
            "unchecked 3..10 1 []"
        ]
    );
}

#[test]
fn ranges_are_exact_in_numbers_quantities_and_durations() {
    let cases = [
        (
            "cluster.autoscaler.scale-down-utilization-threshold",
            "{from: 0.1, to: 0.4, step: 0.1}",
            json!([0.1, 0.2, 0.3, 0.4]),
        ),
        ("hpa/web:spec.minReplicas", "{from: 1, to: 3}", json!([1, 2, 3])),
        ("workloads.web.cpu.perLoad", "{from: 500m, to: 1500m, step: 500m}", json!(["500m", "1", "1500m"])),
        ("workloads.web.memory.base", "{from: 512Mi, to: 1Gi, step: 512Mi}", json!(["512Mi", "1Gi"])),
        (
            "cluster.autoscaler.scale-down-unneeded-time",
            "{from: 30m, to: 100m, step: 30m}",
            json!(["30m", "1h", "1h30m"]),
        ),
    ];
    for (path, range, expected) in cases {
        let sweep = steady(&format!("sweep: {{parameters: {{'{path}': {range}}}}}")).sweep().unwrap().unwrap();
        assert_eq!(Value::from(sweep.parameters[0].values.clone()), expected);
    }
}

#[test]
fn the_digest_follows_contents_and_settings_but_not_places() {
    let scenario = steady("");
    assert_eq!(scenario.digest(), steady("").digest());
    let edited = load(&format!("{HEAD}{STEADY}"), &[("web.yaml", &app("web").replace("500m", "501m"))]);
    let seeded =
        open(&folder(&format!("{HEAD}{STEADY}"), &[]), &LoadOptions { seed: Some(2), ..LoadOptions::default() })
            .unwrap();
    for other in [edited, seeded, scenario.with(&settings(&["hpa/web:spec.maxReplicas=11"])).unwrap()] {
        assert_ne!(other.digest(), scenario.digest());
    }
}

#[test]
fn a_key_with_dots_can_be_written_in_each_usual_way() {
    for text in [r#"a["b.c"].d"#, "a['b.c'].d", r#"a."b.c".d"#, r"a.b\.c.d"] {
        assert_eq!(text.parse::<FieldPath>().unwrap().pointer(), "/a/b.c/d", "{text}");
    }
}
