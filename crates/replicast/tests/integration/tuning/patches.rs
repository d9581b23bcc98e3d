//! The patch: in the manifest's own API version where it can be, and with nothing in it that it need not say.

use replicast_input::{Cache, LoadOptions, Scenario, Setting};
use replicast_study::tune::Patches;
use serde_json::{Value, json};

use super::{SCALED_OBJECT, TARGETS_ONLY, assert_same_totals, hpa_of, run_with, wave, wave_under};
use crate::support::Folder;

/// One wasteful HPA for each API version and metric type, with the path of its target.
pub(super) fn autoscalers() -> Vec<(String, &'static str)> {
    let object = "describedObject: {kind: Service, name: web}, metric: {name: rate}";
    let metrics = |version, metric: &str| hpa_of(version, &format!("metrics: [{{{metric}}}]"));
    vec![
        (hpa_of("v1", "targetCPUUtilizationPercentage: 30"), "targetCPUUtilizationPercentage"),
        (
            metrics("v2beta1", "type: Pods, pods: {metricName: rate, targetAverageValue: 20}"),
            "metrics[0].pods.targetAverageValue",
        ),
        (
            metrics(
                "v2beta2",
                "type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 150m}}",
            ),
            "metrics[0].resource.target.averageValue",
        ),
        (
            metrics(
                "v2",
                &format!("type: Object, object: {{{object}, target: {{type: AverageValue, averageValue: '20'}}}}"),
            ),
            "metrics[0].object.target.averageValue",
        ),
        (
            metrics(
                "v2",
                "type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 30}}",
            ),
            "metrics[0].containerResource.target.averageUtilization",
        ),
    ]
}

fn patches(folder: &Folder, settings: &Value) -> Patches {
    let scenario = Scenario::load(&folder.path("s.yaml"), &LoadOptions::default(), &Cache::default()).unwrap();
    let settings = settings.as_object().unwrap().iter().map(|(path, value)| Setting::new(path, value.clone()));
    Patches::new(&scenario, &settings.collect::<Vec<_>>()).unwrap()
}

#[test]
fn a_target_is_changed_where_the_manifest_has_it() {
    for (hpa, field) in autoscalers() {
        let folder = wave_under(&hpa, TARGETS_ONLY);
        let best = &folder.run(&["tune", "s.yaml", "--format", "json"]).json()["best"];
        assert_eq!(
            best["settings"].as_object().unwrap().keys().collect::<Vec<_>>(),
            [&format!("hpa/web:spec.{field}")]
        );
        assert_same_totals(&best["totals"], &run_with(&folder, &[], &best["settings"]));
        assert_eq!(patches(&folder, &best["settings"]).objects[0].moved_from, None);
    }
}

#[test]
fn the_patch_has_what_set_changed() {
    let text = wave(TARGETS_ONLY).run(&["tune", "s.yaml", "--set", "hpa/web:spec.maxReplicas=77"]).text();
    assert!(text.contains("maxReplicas: 77") && text.contains("averageUtilization: 80"), "{text}");
}

#[test]
fn behavior_moves_an_old_hpa_up() {
    let folder = wave_under(&autoscalers()[0].0, "");
    let settings = json!({"hpa/web:spec.targetCPUUtilizationPercentage": 55, "hpa/web:spec.behavior.scaleDown.selectPolicy": "Min"});
    let expected = json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web"},
        "spec": {
            "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 55}}}],
            "behavior": {"scaleDown": {"selectPolicy": "Min"}},
            "targetCPUUtilizationPercentage": null,
        },
    });
    assert_eq!(patches(&folder, &settings).objects[0].tree, expected);
}

#[test]
fn a_container_is_patched_by_name_and_a_flag_by_hand() {
    let folder = wave("");
    folder.write(
        "deployment.yaml",
        folder.read("deployment.yaml").replace("image: app", "env: [{name: A, value: hunter2}]"),
    );
    let flag = "cluster.controllerManager.horizontal-pod-autoscaler-tolerance";
    let patches = patches(
        &folder,
        &json!({"deploy/web:spec.template.spec.containers[0].resources.requests.cpu": "1", flag: 0.05}),
    );
    let containers = json!([{"name": "app", "resources": {"requests": {"cpu": "1"}}}]);
    assert_eq!(patches.objects[0].tree["spec"], json!({"template": {"spec": {"containers": containers}}}));
    assert_eq!(patches.by_hand, [Setting::new(flag, 0.05)]);
}

#[test]
fn the_patch_is_to_the_scaled_object_and_never_repeats_a_credential() {
    let keep = "tune: {keep: ['scaledobject/web:spec.advanced']}";
    let folder = wave_under(SCALED_OBJECT, keep);
    let best = &folder.run(&["tune", "s.yaml", "--format", "json"]).json()["best"];
    let patch = &patches(&folder, &best["settings"]).objects[0].tree;
    assert_eq!(patch["kind"], "ScaledObject");
    assert!(patch["spec"]["triggers"][0]["metadata"]["threshold"].as_str().unwrap().parse::<u32>().unwrap() > 20);

    let text =
        wave_under(&SCALED_OBJECT.replace("http://", "http://me:hunter2@"), keep).run(&["tune", "s.yaml"]).text();
    assert!(!text.contains("hunter2") && text.contains("TriggerAuthentication"), "{text}");
}
