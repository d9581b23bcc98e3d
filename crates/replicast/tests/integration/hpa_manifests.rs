//! An HPA of any API version is read, defaulted and refused as the API server does it.

use replicast_input::{Document, Error, LoadOptions, Scenario, hpa_as_v2};
use replicast_model::{Duration, HpaSpec, MetricTarget, PolicyKind};

use crate::scenario_files::{deployment, folder, open};

fn manifest(version: &str, annotations: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: autoscaling/{version}\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: web\n  annotations: {{{annotations}}}\n\
         spec:\n  scaleTargetRef: {{kind: Deployment, name: web}}\n  maxReplicas: 10\n  {spec}\n"
    )
}

fn read(hpa: &str) -> Result<Scenario, Error> {
    let scenario = "duration: 1m\nmanifests: [hpa.yaml, app.yaml]\n\
                    workloads: {web: {load: 1, cpu: {perLoad: 1}, metrics: {depth: {perLoad: 1}}}}\n";
    open(&folder(scenario, &[("hpa.yaml", hpa), ("app.yaml", &deployment("web"))]), &LoadOptions::default())
}

fn spec(hpa: &str) -> HpaSpec {
    HpaSpec::clone(&read(hpa).unwrap().plan().workloads[0].autoscaler.as_ref().unwrap().spec)
}

const BEHAVIOR: &str = r#"autoscaling.alpha.kubernetes.io/behavior: '{"ScaleUp":null,"ScaleDown":{"StabilizationWindowSeconds":30,"SelectPolicy":null,"Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":30}]}}'"#;
const OLD_METRIC: &str = r#"{"type":"Object","object":{"target":{"kind":"Service","name":"queue"},"metricName":"depth","targetValue":"0","averageValue":"4k"}}"#;
const V2: &str = "metrics: [{type: Object, object: {describedObject: {kind: Service, name: queue}, metric: {name: depth}, \
                  target: {type: AverageValue, averageValue: 4k}}}, \
                  {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]\n  \
                  behavior: {scaleDown: {stabilizationWindowSeconds: 30, policies: [{type: Pods, value: 1, periodSeconds: 30}]}}";

#[test]
fn every_api_version_and_its_conversion_give_the_same_spec() {
    let in_annotations = format!("{BEHAVIOR}, autoscaling.alpha.kubernetes.io/metrics: '[{OLD_METRIC}]'");
    let old_metrics =
        format!("metrics: [{OLD_METRIC}, {{type: Resource, resource: {{name: cpu, targetAverageUtilization: 60}}}}]");
    let expected = spec(&manifest("v2", "", V2));
    for hpa in [
        manifest("v1", &in_annotations, "targetCPUUtilizationPercentage: 60"),
        manifest("v2beta1", BEHAVIOR, &old_metrics),
        manifest("v2beta2", "", V2),
    ] {
        assert_eq!(spec(&hpa), expected, "{hpa}");
        let converted = hpa_as_v2(Document::parse(String::new(), hpa).unwrap()[0].tree()).unwrap();
        assert_eq!(converted["apiVersion"], "autoscaling/v2");
        assert_eq!(spec(&converted.to_string()), expected, "{converted}");
    }
}

#[test]
fn defaults_are_the_api_servers() {
    let bare = spec(&manifest("v2", "", ""));
    assert_eq!((bare.min_replicas, bare.metrics[0].target, bare.behavior), (1, MetricTarget::Utilization(80), None));

    let behavior = spec(&manifest("v2", "", "behavior: {}")).behavior.unwrap();
    let up: Vec<_> = behavior.scale_up.policies.iter().map(|policy| (policy.kind, policy.value)).collect();
    assert_eq!(up, [(PolicyKind::Pods, 4), (PolicyKind::Percent, 100)]);
    assert_eq!(
        (behavior.scale_up.stabilization_window, behavior.scale_down.stabilization_window),
        (Some(Duration::ZERO), None)
    );
}

#[test]
fn what_the_api_server_rejects_is_refused_at_its_line() {
    let cpu = |target: &str| format!("metrics: [{{type: Resource, resource: {{name: cpu, {target}}}}}]");
    let policy = |policy: &str| format!("behavior: {{scaleUp: {{policies: [{policy}]}}}}");
    let bare_direction = r#"autoscaling.alpha.kubernetes.io/behavior: '{"ScaleUp":{"StabilizationWindowSeconds":30}}'"#;
    for (hpa, line, words) in [
        (manifest("v3", "", ""), 2, "`autoscaling/v2`"),
        (manifest("v2", "", "minReplicas: 11"), 9, "at least `minReplicas`"),
        (manifest("v2", "", "minReplicas: 0"), 10, "HPAScaleToZero"),
        (manifest("v1", "", "targetCPUUtilizationPercentage: 0"), 10, "at least 1"),
        (manifest("v1", bare_direction, ""), 6, "must have `policies`"),
        (manifest("v2", "", &cpu("targetAverageUtilization: 60")), 10, "autoscaling/v2beta1 only"),
        (manifest("v2beta1", "", &cpu("targetAverageValue: 0")), 10, "above 0"),
        (manifest("v2", "", &cpu("target: {type: Utilization, averageUtilization: 60, averageValue: 1}")), 10, "both"),
        (manifest("v2", "", &cpu("target: {type: Utilisation, averageUtilization: 60}")), 10, "`Utilization`"),
        (
            manifest(
                "v2",
                "",
                "metrics: [{type: Pods, pods: {metric: {name: depth}, target: {type: Value, value: 1}}}]",
            ),
            10,
            "`averageValue`",
        ),
        (manifest("v2", "", "behavior: {scaleDown: {stabilizationWindowSeconds: 3601}}"), 10, "from 0 to 3600"),
        (manifest("v2", "", &policy("")), 10, "at least one policy"),
        (manifest("v2", "", &policy("{type: Pods, value: 0, periodSeconds: 15}")), 10, "selectPolicy: Disabled"),
        (manifest("v2", "", &policy("{type: Pods, value: 1, periodSeconds: 1801}")), 10, "from 1 to 1800"),
    ] {
        let error = read(&hpa).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(error.location().unwrap().line(), Some(line), "{error}");
    }
}

#[test]
fn what_the_api_server_drops_is_named_in_a_warning() {
    for (hpa, words) in [
        (manifest("v2", "", "behavior: {scaleUp: {tolerance: 0}}"), "HPAConfigurableTolerance"),
        (manifest("v2", BEHAVIOR, ""), "no effect in this API version"),
        (manifest("v1", "autoscaling.alpha.kubernetes.io/metrics: '[{'", ""), "not JSON"),
        (manifest("v1", "", "behavior: {}"), "`behavior`"),
    ] {
        let warnings: Vec<_> = read(&hpa).unwrap().warnings().iter().map(ToString::to_string).collect();
        assert!(matches!(&warnings[..], [only] if only.contains(words)), "{warnings:?}");
    }
}
