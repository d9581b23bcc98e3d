//! `decide` answers from whatever parts of a live cluster the user has, and says what it assumed.

use serde_json::{Value, json};

use crate::scenario_files::{app, deployment, hpa};
use crate::support::{Folder, Ran, root};

fn shipped(path: &str) -> String {
    root().join("scenarios").join(path).to_str().unwrap().to_owned()
}

fn decide(files: &str, options: &[&str]) -> Ran {
    Folder::with(&[]).pipe(files, &[&["decide", "-", "--format", "json"], options].concat())
}

/// A pod of `web` that requests 500m, started and last changed its readiness at these minutes past ten.
fn pod(name: &str, started: u32, ready: bool) -> String {
    let time = format!("2026-11-27T10:{started:02}:00Z");
    let object = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name.split('-').next()}},
        "spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "500m"}}}]},
        "status": {"phase": "Running", "startTime": time,
                   "conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": time}]},
    });
    format!("---\n{object}\n")
}

/// A reply at 10:30.
fn usage(pods: &[(&str, &str)]) -> String {
    let item = |(name, cpu): &(&str, &str)| json!({"metadata": {"name": name}, "timestamp": "2026-11-27T10:30:00Z", "window": "15.2s", "containers": [{"name": "app", "usage": {"cpu": cpu}}]});
    format!("---\n{}\n", json!({"kind": "PodMetricsList", "items": Value::from_iter(pods.iter().map(item))}))
}

fn says(decision: &Value, words: &str) -> bool {
    decision.to_string().contains(words)
}

#[test]
fn an_hpa_and_a_metrics_reply_say_why_no_pod_goes() {
    let files = ["hpa.yaml", "metrics.json"].map(|file| shipped(&format!("why-no-scale-down/{file}")));
    insta::assert_snapshot!(Folder::with(&[]).run(&["decide", &files[0], &files[1]]).text());

    // With no status either, the three samples are all that says how many pods there are.
    let [hpa, reply] = files.map(|file| std::fs::read_to_string(file).unwrap());
    let decision = decide(&format!("{}---\n{reply}", hpa.split("status:").next().unwrap()), &[]).json();
    assert_eq!((&decision["replicas"], &decision["proposedReplicas"]), (&json!(3), &json!(3)));
    assert_eq!(decision["wouldMove"]["down"]["thresholds"][0]["value"], "22M");
    assert!(says(&decision, "3 Ready pods") && says(&decision, "24717994666m"), "{decision:#}");
}

#[test]
fn a_container_with_no_cpu_value_is_named() {
    let (folder, snapshot) = (Folder::with(&[]), shipped("limitrange-requests/snapshot"));
    insta::assert_snapshot!(folder.run(&["decide", &snapshot]).text());
    let decision = folder.run(&["decide", &snapshot, "--format", "json"]).json();
    assert_eq!(decision["conditions"]["ScalingActive"]["reason"], "FailedGetResourceMetric");
    assert!(says(&decision["events"][0], "init-config") && decision["replicas"] == 1, "{decision:#}");
}

#[test]
fn pods_that_are_set_aside_are_named_with_the_reason() {
    let pods = [
        pod("web-a", 0, true),
        pod("web-b", 0, true),
        pod("web-c", 29, false),
        pod("web-d", 30, true),
        pod("web-e", 0, true),
        pod("other-a", 0, true),
    ];
    let samples = usage(&[("web-a", "1"), ("web-b", "999999999n"), ("web-c", "2"), ("web-d", "2"), ("other-a", "9")]);
    let files = app("web") + &pods.concat() + &samples;
    insta::assert_snapshot!(Folder::with(&[]).pipe(&files, &["decide", "-"]).text());
    // Once they are older, only the pod that never became Ready is set aside.
    let later = decide(&files, &["--at", "2026-11-27T11:00:00Z"]).json();
    assert_eq!(later["metrics"][0]["pods"], json!({"ready": 3, "unready": 1, "missing": 1, "ignored": 0}));
}

#[test]
fn an_hpa_alone_answers_from_its_status() {
    let v1 = "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, \
              spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, targetCPUUtilizationPercentage: 60}, \
              status: {currentReplicas: 4, currentCPUUtilizationPercentage: 91}}";
    let v2 = hpa("web")
        + "status: {currentReplicas: 4, currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 91, averageValue: 457m}}}]}";
    for hpa in [v1, &v2] {
        let decision = decide(hpa, &[]).json();
        assert_eq!((&decision["replicas"], &decision["metrics"][0]["utilization"]), (&json!(7), &json!(91)));
        assert!(says(&decision["assumptions"], "as in the HPA's status") && decision["metrics"][0]["value"].is_null());
    }
}

#[test]
fn requests_come_from_the_template_and_its_limit_range() {
    let limits = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 250m}}]}}\n";
    let bare = deployment("web").replace("cpu: 500m, ", "");
    let reply = usage(&[("web-5d9c-a", "300m"), ("web-5d9c-b", "300m"), ("web-api-77f-a", "9")]);
    let decision = decide(&[&hpa("web"), &bare, limits, &reply].concat(), &[]).json();
    assert_eq!((&decision["currentReplicas"], &decision["replicas"]), (&json!(2), &json!(4)));
    assert!(says(
        &decide(&[hpa("web"), bare, reply.clone()].concat(), &[]).json()["message"],
        "container app has no cpu request"
    ));
    assert!(decide(&(hpa("web") + &reply), &[]).refusal().contains("kubectl get pods"));
}

#[test]
fn pods_are_told_by_name_unless_the_count_says_that_all_are_the_targets() {
    let folder = Folder::with(&[("web.yaml", &app("web")), ("empty.json", "")]);
    let reply = usage(&[("web-a", "300m"), ("web-b", "300m"), ("canary-a", "900m")]);
    let with = |replicas| {
        folder.pipe(&reply, &["decide", "web.yaml", "empty.json", "-", "--format=json", "--replicas", replicas])
    };
    assert!(with("2").stderr.contains("empty.json: this holds no object"));
    let (two, three) = (with("2").json(), with("3").json());
    assert!(two["replicas"] == 2 && says(&two, "those named web-"), "{two:#}");
    assert!(three["replicas"] == 5 && says(&three, "every pod in the files"), "{three:#}");
}

#[test]
fn external_series_are_summed_and_settings_try_a_change() {
    let hpa = hpa("web").replace("type: Resource", "type: External").replace(
        "resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}",
        "external: {metric: {name: tasks, selector: {matchLabels: {queue: a}}}, target: {type: AverageValue, averageValue: 4}}",
    );
    let series = |queue, value| json!({"metricName": "tasks", "metricLabels": {"queue": queue}, "value": value});
    let reply =
        json!({"kind": "ExternalMetricValueList", "items": [series("a", "20"), series("a", "2"), series("b", "900")]});
    let files = format!("{hpa}---\n{reply}");
    assert!(decide(&files, &[]).refusal().contains("--replicas"));
    // 22 / (5 x 4) is exactly 1.1, which releases before 1.33 take for outside the tolerance.
    let replicas =
        |settings: &[&str]| decide(&files, &[&["--replicas", "5"], settings].concat()).json()["replicas"].clone();
    assert_eq!(replicas(&[]), 5);
    assert_eq!(replicas(&["--set", "cluster.version=1.32"]), 6);
    assert_eq!(replicas(&["--set", "cluster.controllerManager.horizontal-pod-autoscaler-tolerance=0.05"]), 6);
    assert_eq!(replicas(&["--set", "hpa/web:spec.metrics[0].external.target.averageValue=3"]), 8);
}

#[test]
fn several_hpas_are_each_answered_and_rivals_do_not_act() {
    let scale = "---\n{kind: Scale, metadata: {name: api}, spec: {replicas: 2}, status: {replicas: 2, selector: 'app in (api,b),!old'}}\n";
    let pods = ["web-a", "web-b", "api-a", "api-b"];
    let files = app("web")
        + &hpa("api")
        + &hpa("lost")
        + scale
        + &pods.map(|name| pod(name, 0, true)).concat()
        + &usage(&[("web-a", "300m"), ("web-b", "300m"), ("api-a", "450m"), ("api-b", "450m")]);
    let ran = decide(&files, &[]);
    assert!(ran.stderr.contains("left out") && ran.stderr.contains("`lost`"), "{}", ran.stderr);
    let hpas = &ran.json()["hpas"];
    assert_eq!((&hpas["web"]["replicas"], &hpas["api"]["replicas"]), (&json!(2), &json!(3)));
    assert!(decide(&files, &["--hpa", "wbe"]).refusal().contains("there is no HPA `wbe`"));

    let rival = hpa("api").replacen("name: api", "name: second", 1);
    let decision = decide(&(files + &rival), &["--hpa", "api"]).json();
    assert_eq!((&decision["replicas"], &decision["events"][0]["reason"]), (&json!(2), &json!("AmbiguousSelector")));
}

#[test]
fn bad_snapshots_and_steps_are_refused_with_their_place() {
    assert!(decide(&deployment("web"), &[]).refusal().contains("there is no HorizontalPodAutoscaler"));
    let refusal = decide(&(app("web") + &usage(&[("web-a", "lots")])), &[]).refusal();
    assert!(refusal.contains("not a quantity") && refusal.contains("<stdin>:"), "{refusal}");

    let steps = |text: &str| Folder::with(&[("s.jsonl", text)]).run(&["decide", "--steps", "s.jsonl"]).refusal();
    assert!(steps("").contains("no case"));
    assert!(steps("\n{\"case\":").contains("s.jsonl:2"));
    let hpa = json!({"apiVersion": "autoscaling/v2", "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "a"}, "maxReplicas": 2}});
    let case = json!({"case": "a", "hpa": hpa, "steps": [{"time": "2026-11-27T10:30:00Z", "objects": []}]});
    assert!(steps(&case.to_string()).contains("/steps/0/objects: `objects` must have a Scale"));
}
