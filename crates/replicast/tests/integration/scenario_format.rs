//! What a scenario's keys mean, seen in the plan that they give.

use replicast_input::{Assumed, Fact, LoadOptions};
use replicast_model::{Action, CPU, ClusterAction, Duration, GroupId, Quantity, Time, WorkloadId, WorkloadKind};

use crate::scenario_files::*;

const DATED: (&str, &str) =
    ("load.csv", "time,rps\n2026-03-01T10:00:00Z,1\n2026-03-01T10:01:00Z,2\n2026-03-01T10:02:00Z,3\n");

fn with_load(top: &str, signal: &str) -> replicast_input::Scenario {
    load(
        &format!("{top}\nmanifests: [web.yaml]\nworkloads: {{web: {{load: {signal}, cpu: {{perLoad: 1}}}}}}"),
        &[DATED],
    )
}

#[test]
fn a_trace_gives_the_start_and_the_duration() {
    let scenario = with_load("", "{file: load.csv}");
    assert_eq!(scenario.plan().start.unwrap().to_string(), "2026-03-01T10:00:00Z");
    assert_eq!(scenario.plan().duration, Duration::from_mins(3));
    assert_eq!(loads(&scenario, [0, 1, 2]), [1.0, 2.0, 3.0]);

    let later = with_load("start: 2026-03-01T10:01:00Z", "{file: load.csv}");
    assert_eq!((later.plan().duration, loads(&later, [0, 1])), (Duration::from_mins(2), [2.0, 3.0]));
}

#[test]
fn signals_are_shifted_scaled_repeated_held_and_summed() {
    let cases = [
        ("{file: load.csv, repeat: true}", [1.0, 2.0, 3.0, 1.0, 2.0]),
        ("{file: load.csv, repeat: true, shift: 1m, scale: 2}", [6.0, 2.0, 4.0, 6.0, 2.0]),
        ("{file: load.csv, repeat: true, hold: 2m}", [1.0, 1.0, 3.0, 3.0, 2.0]),
        ("{steps: [[0s, 1], [1m, 4k]], repeat: true}", [1.0, 4000.0, 1.0, 4000.0, 1.0]),
        ("{steps: [[0s, 1], [2m, 4], [3m, 1]], repeat: true}", [1.0, 1.0, 4.0, 1.0, 1.0]),
        ("{steps: [[0s, 4], [1m, 1]], repeat: 4m}", [4.0, 1.0, 1.0, 1.0, 4.0]),
        ("{sum: [500m, {file: load.csv}], repeat: true}", [1.5, 2.5, 3.5, 1.5, 2.5]),
    ];
    for (signal, expected) in cases {
        assert_eq!(loads(&with_load("duration: 1h", signal), [0, 1, 2, 3, 4]), expected, "{signal}");
    }
}

#[test]
fn a_relative_load_of_one_holds_min_replicas_at_the_target() {
    // Two pods at 60% of 500m have 600m, of which 200m is their base.
    let workload = "workloads: {web: {load: {constant: 1, relative: true}, cpu: {base: 100m, perLoad: 10m}}}";
    let folder = folder(&format!("{HEAD}{workload}"), &[]);
    let scenario = open(&folder, &LoadOptions::default()).unwrap();
    assert!((loads(&scenario, [0])[0] - 40.0).abs() < 1e-9);

    let raised = settings(&["hpa/web:spec.minReplicas=4", "workloads.web.queue=true"]);
    assert_eq!(loads(&scenario.with(&raised).unwrap(), [0]), loads(&scenario, [0]));
    let with_set = |settings| loads(&open(&folder, &LoadOptions { settings, ..LoadOptions::default() }).unwrap(), [0]);
    assert_eq!(with_set(raised), loads(&scenario, [0]));
    assert_eq!(with_set(settings(&["workloads.web.cpu.perLoad=20m"])), loads(&scenario, [0]));
    let anew = settings(&["workloads.web={load: {constant: 1, relative: true}, cpu: {perLoad: 1}}"]);
    assert!((with_set(anew)[0] - 0.6).abs() < 1e-9);
}

#[test]
fn the_star_covers_autoscaled_workloads_that_are_not_listed() {
    let more = app("api") + &deployment("cron");
    let scenario = load(
        "duration: 1h\nmanifests: [web.yaml, more.yaml]\nworkloads: {web: {load: 1, cpu: {}}, '*': {load: 7, cpu: {}}}",
        &[("more.yaml", &more)],
    );
    let loads: Vec<_> = scenario.plan().workloads.iter().map(|workload| format!("{:?}", workload.model.load)).collect();
    assert_eq!(loads, ["Some(Constant(1.0))", "Some(Constant(7.0))", "None"]);

    let changed = scenario.with(&settings(&["workloads.api.load.scale=2"])).unwrap();
    assert_eq!(format!("{:?}", changed.plan().workloads[1].model.load), "Some(Scaled(Constant(7.0), 2.0))");
}

#[test]
fn an_autoscaler_that_nothing_supplies_is_left_out_with_a_warning() {
    let scenario = load(HEAD, &[]);
    assert!(scenario.plan().workloads[0].autoscaler.is_none() && scenario.is_left_out(WorkloadId(0)));
    assert!(scenario.warnings()[0].message().contains("HPA `web` is left out"));
    assert_eq!(scenario.facts(), [Fact::AutoscalerLeftOut { workload: WorkloadId(0), metric: CPU.to_owned() }]);
}

#[test]
fn names_take_their_namespace_only_where_they_are_ambiguous() {
    let within = |namespace: &str, name| {
        app(name).replace("metadata:\n  name", &format!("metadata:\n  namespace: {namespace}\n  name"))
    };
    let manifests = within("a", "web") + &within("b", "web") + &within("b", "api");
    let scenario =
        load(&format!("{HEAD}workloads: {{a/web: {{cpu: {{}}}}, b/api: {{cpu: {{}}}}}}"), &[("web.yaml", &manifests)]);
    let seen: Vec<_> =
        scenario.plan().workloads.iter().map(|workload| (&*workload.name, workload.autoscaler.is_some())).collect();
    assert_eq!(seen, [("a/web", true), ("b/web", false), ("api", true)]);
    assert!(scenario.plan().workloads[0].autoscaler.as_ref().unwrap().rivals.is_empty());
    assert_eq!(scenario.address(scenario.autoscaler_of(WorkloadId(0)).unwrap()), "hpa/a/web");
}

#[test]
fn a_selector_that_matches_other_pods_makes_rivals() {
    let canary = app("canary")
        .replace("labels: {app: canary}", "labels: {app: web, track: canary}")
        .replace("matchLabels: {app: canary}", "matchLabels: {track: canary}");
    let scenario = load(
        "duration: 1h\nmanifests: [web.yaml, canary.yaml]\nworkloads: {'*': {cpu: {}}}\nevents: [{at: 5m, delete: hpa/canary}]",
        &[("canary.yaml", &canary)],
    );
    let web = scenario.plan().workloads[0].autoscaler.as_ref().unwrap();
    assert_eq!((&web.also_selects[..], &web.rivals[..]), (&[WorkloadId(1)][..], &["canary".to_owned()][..]));
    let actions: Vec<_> = scenario.plan().events.iter().map(|event| &event.action).collect();
    assert!(
        matches!(actions[..], [Action::SetAutoscaler(WorkloadId(0), Some(web)), Action::SetAutoscaler(WorkloadId(1), None)] if web.rivals.is_empty())
    );
}

#[test]
fn files_replace_the_manifests_and_overlays_replace_objects() {
    let larger = hpa("web").replace("maxReplicas: 10", "maxReplicas: 30");
    let folder = folder(&format!("{HEAD}{STEADY}"), &[("plain.yaml", &deployment("web")), ("larger.yaml", &larger)]);
    let replaced =
        open(&folder, &LoadOptions { manifests: vec![folder.path("plain.yaml")], ..LoadOptions::default() }).unwrap();
    assert!(replaced.plan().workloads[0].autoscaler.is_none());
    let overlaid =
        open(&folder, &LoadOptions { overlays: vec![folder.path("larger.yaml")], ..LoadOptions::default() }).unwrap();
    assert_eq!((hpa_spec(&overlaid).max_replicas, overlaid.warnings().len()), (30, 0));
}

#[test]
fn an_object_that_is_applied_later_has_its_place_from_the_start() {
    let events = "events: [{at: 20m, delete: deploy/api}, {at: 2026-03-01T10:05:00Z, apply: api.yaml}]";
    let scenario =
        load(&format!("start: 2026-03-01T10:00:00Z\n{HEAD}{STEADY}{events}"), &[("api.yaml", &deployment("api"))]);
    let plan = scenario.plan();
    assert!(plan.workloads[1].spec.is_none());
    assert!(matches!(plan.events[0].action, Action::SetWorkload(WorkloadId(1), None)));
    assert!(matches!(plan.events[1].action, Action::SetWorkload(WorkloadId(1), Some(_))));
    assert_eq!(plan.events[1].at, Time::from_secs(300));
}

#[test]
fn a_machine_deployment_bounds_its_group_and_a_zone_names_groups() {
    let machines = "apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: b
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '2'
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '7'
";
    let cluster = "cluster:
  version: 1.30
  nodeGroups:
    c: {max: 3, allocatable: &shape {cpu: 2, memory: 8Gi}}
    b: {allocatable: *shape, labels: {topology.kubernetes.io/zone: 1}}
events: [{at: 1m, stockout: {zone: 1}}]";
    let scenario =
        load(&format!("duration: 1h\nmanifests: [web.yaml, md.yaml]\n{STEADY}{cluster}"), &[("md.yaml", machines)]);
    let (plan, group) = (scenario.plan(), &scenario.plan().cluster.node_groups[1]);
    assert_eq!((plan.release().0, group.min, group.max), (30, 2, 7));
    assert_eq!(
        (group.allocatable.amount("pods"), &*group.labels["kubernetes.io/os"]),
        (Quantity::from_units(110), "linux")
    );
    assert!((group.price_per_hour - 0.092).abs() < 1e-12);
    assert!(
        matches!(&plan.events[0].action, Action::Cluster(ClusterAction::Stockout(groups, _)) if groups == &[GroupId(1)])
    );
}

#[test]
fn an_injected_container_joins_the_template() {
    let workload = "workloads: {web: {cpu: {}, containers: {proxy: {injected: {requests: {cpu: 100m}}}}}}";
    let scenario = load(&format!("{HEAD}{workload}"), &[]);
    let template = &scenario.plan().workloads[0].spec.as_ref().unwrap().template;
    assert_eq!((template.containers.len(), template.requests.amount(CPU)), (2, Quantity::from_milli(600)));
}

#[test]
fn recorded_pods_are_timed_from_the_start_and_keep_their_node() {
    let jobs = "created,duration,cpu,memory\n2026-03-01T10:00:00Z,10m,1,1Gi\n2026-03-01T10:01:00Z,1m,1,1Gi\n2026-03-01T10:20:00Z,5m,2,1Gi\n";
    let scenario = load("start: 2026-03-01T10:04:00Z\npods: [{file: jobs.csv}]", &[("jobs.csv", jobs)]);
    let workload = &scenario.plan().workloads[0];
    assert_eq!((&*workload.name, workload.kind), ("jobs", WorkloadKind::Recorded));
    assert_eq!(workload.spec.as_ref().unwrap().template.safe_to_evict, Some(false));
    let pods: Vec<_> =
        workload.recorded.as_ref().unwrap().iter().map(|pod| format!("{} {}", pod.created, pod.duration)).collect();
    assert_eq!((pods.join(", ").as_str(), scenario.plan().duration), ("0s 6m, 16m 5m", Duration::from_mins(21)));
}

#[test]
fn only_what_is_left_unsaid_is_listed_as_assumed() {
    let is_ready = |assumption: &replicast_input::Assumption| matches!(assumption.what, Assumed::Ready(_));
    let scenario = load(&format!("{HEAD}{STEADY}"), &[]);
    assert!(scenario.assumptions().iter().any(is_ready) && scenario.readiness_assumed(WorkloadId(0)));
    let stated = scenario.with(&settings(&["workloads.web.lifecycle.ready=20s"])).unwrap();
    assert!(!stated.assumptions().iter().any(is_ready) && !stated.readiness_assumed(WorkloadId(0)));
    assert_eq!(stated.assumptions().len() + 1, scenario.assumptions().len());
}

#[test]
fn manifests_give_the_same_plan_however_they_are_saved() {
    let plan_of = |manifests: &str, files: &[(&str, &[u8])]| {
        let folder = folder(&format!("duration: 1h\nmanifests: {manifests}\n{STEADY}"), &[]);
        files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
        open(&folder, &LoadOptions::default()).unwrap_or_else(|error| panic!("{error}")).plan().clone()
    };
    let (clean, text) = (plan_of("web.yaml", &[]), app("web"));
    let objects: Vec<_> = replicast_input::Document::parse(String::new(), text.clone())
        .unwrap()
        .iter()
        .map(|object| object.tree().clone())
        .collect();
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    let template = serde_json::json!({
        "kind": "Template",
        "parameters": [{"name": "NAME", "value": "web"}, {"name": "MAX", "value": "10"}],
        "objects": objects,
    });
    let template =
        template.to_string().replace("\"name\":\"web\"", "\"name\":\"${NAME}\"").replace(":10,", ":\"${{MAX}}\",");
    let forms = [
        utf16,
        format!("\u{feff}# saved\n---\n{text}---\n").into(),
        list.into(),
        template.into(),
        format!("{}\n{}", objects[0], objects[1]).into(),
    ];
    for form in forms {
        assert_eq!(plan_of("form.txt", &[("form.txt", &form)]), clean, "{}", String::from_utf8_lossy(&form));
    }
    let (workload, autoscaler) = (deployment("web"), hpa("web"));
    let split = [
        ("k8s/a.yml", workload.as_bytes()),
        ("k8s/in/b.YAML", autoscaler.as_bytes()),
        ("k8s/values.yaml", b"a: 1"),
        ("k8s/.git/c.yaml", b"{"),
    ];
    assert_eq!(plan_of("[k8s]", &split), clean);
    assert_eq!(plan_of("['k8s/*.yml', 'k8s/in/*']", &split), clean);
}
