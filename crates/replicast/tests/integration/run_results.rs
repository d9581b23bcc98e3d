//! What `run` prints and writes.

use serde_json::{Value, json};

use crate::support::Folder;

/// A Deployment whose pods can each serve one core, and its HPA.
pub(crate) fn manifests(name: &str) -> String {
    format!(
        "\
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name:?}}}
spec:
  selector: {{matchLabels: {{app: {name:?}}}}}
  template:
    metadata: {{labels: {{app: {name:?}}}}}
    spec:
      containers: [{{name: app, image: app, resources: {{requests: {{cpu: 500m}}, limits: {{cpu: 1}}}}}}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {{name: {name:?}}}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name:?}}}
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 80
"
    )
}

/// Every workload meets a tenfold step in its load, for twenty minutes.
pub(crate) const SPIKE: &str = r#"
duration: 1h
manifests: [app.yaml]
workloads:
  "*":
    load: {steps: [[0s, 0.35], [10m, 3.5], [30m, 0.35]]}
    cpu: {perLoad: 1}
    lifecycle: {ready: 20s}
cluster:
  nodeGroups:
    general: {min: 1, max: 100, allocatable: {cpu: 2, memory: 8Gi}, pricePerHour: 0.1}
"#;

pub(crate) fn spike() -> Folder {
    Folder::with(&[("app.yaml", &manifests("web")), ("spike.yaml", SPIKE)])
}

/// The same for so many workloads, of which `web-7` has the most load.
fn fleet(workloads: usize) -> Folder {
    let all: String = (0..workloads).map(|index| manifests(&format!("web-{index}"))).collect();
    let worst = "workloads:\n  web-7: {load: 12, cpu: {perLoad: 1}}";
    Folder::with(&[("app.yaml", &all), ("spike.yaml", &SPIKE.replace("workloads:", worst))])
}

fn rows(csv: &str) -> Vec<Vec<f64>> {
    csv.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect()
}

#[test]
fn the_summary_leads_with_the_answer() {
    insta::assert_snapshot!(spike().run(&["run", "spike.yaml"]).text());
}

#[test]
fn markdown_says_the_same() {
    let markdown = spike().run(&["run", "spike.yaml", "--format", "markdown"]).text();
    assert!(markdown.starts_with("## spike: 1h\n\n> web ran 2 to "), "{markdown}");
    assert!(markdown.contains("\n| workload | peak |") && markdown.contains("\n### Findings\n"), "{markdown}");
}

#[test]
fn a_fleet_fits_one_screen_and_starts_with_the_workload_that_needs_attention() {
    let folder = fleet(24);
    let text = folder.run(&["run", "spike.yaml"]).text();
    assert!(text.lines().count() <= 45, "{text}");
    assert!(text.contains("worst of all web-7") && text.contains("19 others"), "{text}");
    assert!(text.lines().skip_while(|line| !line.starts_with("workload")).nth(1).unwrap().starts_with("web-7 "));
    let full = folder.run(&["run", "spike.yaml", "--full"]).text();
    assert_eq!(full.lines().filter(|line| line.starts_with("web-")).count(), 24, "{full}");
}

#[test]
fn the_files_agree_with_the_totals() {
    let folder = spike();
    let summary = folder.run(&["run", "spike.yaml", "--format", "json", "--out", "a/b"]).json();
    assert_eq!(serde_json::from_str::<Value>(&folder.read("a/b/summary.json")).unwrap(), summary);
    assert_eq!((&summary["name"], &summary["duration"]), (&json!("spike"), &json!(3600)));
    assert!(summary["findings"][0]["code"].is_string() && summary["assumptions"][0].is_string());

    let csv = folder.read("a/b/timeline.csv");
    let header =
        "t,web.replicas,web.ready,web.pending,web.load,web.backlog,web.utilization,general.nodes,general.target";
    assert_eq!(csv.lines().take(2).collect::<Vec<_>>(), [header, "0,2,2,0,0.35,0,0.35,1,1"]);
    let rows = rows(&csv);
    let mean = rows.windows(2).map(|pair| pair[0][1] * (pair[1][0] - pair[0][0])).sum::<f64>() / 3600.0;
    assert!((mean - summary["workloads"]["web"]["meanReplicas"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(rows.iter().map(|row| row[7] as u64).max(), summary["nodeGroups"]["general"]["peakNodes"].as_u64());

    let events: Vec<Value> = folder.read("a/b/events.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert!(events.is_sorted_by_key(|event| event["t"].as_f64()));
    for (reason, total) in summary["events"].as_object().unwrap() {
        let counts = events.iter().filter(|event| event["reason"] == *reason).map(|event| event["count"].as_u64());
        assert_eq!(counts.sum::<Option<u64>>(), total.as_u64(), "{reason}");
    }

    assert!(std::fs::read(folder.path("a/b/timeline.png")).unwrap().starts_with(b"\x89PNG"));
    let (svg, page) = (folder.read("a/b/timeline.svg"), folder.read("a/b/report.html"));
    for label in ["capacity of the Ready pods", "desired", "overloaded", "target", "Nodes", "Pending pods"] {
        assert!(svg.contains(label) && page.contains(label), "{label}");
    }
}

#[test]
fn a_growing_backlog_has_a_row_at_every_scrape() {
    let folder = spike();
    let queue = ["--set", "workloads.web={load: 12, queue: true, cpu: {perLoad: 1}}", "--set", "duration=1m"];
    folder.run(&[&["run", "spike.yaml", "--out", "out"], &queue[..]].concat()).text();
    let backlog: Vec<_> = rows(&folder.read("out/timeline.csv")).iter().map(|row| (row[0], row[5])).collect();
    assert_eq!(backlog, [(0.0, 0.0), (15.0, 30.0), (30.0, 60.0), (45.0, 90.0), (60.0, 120.0)]);
}

#[test]
fn past_twenty_workloads_each_has_a_timeline_of_its_own() {
    let folder = fleet(21);
    folder.run(&["run", "spike.yaml", "--out", "out", "--set", "duration=5m"]).text();
    assert_eq!(std::fs::read_dir(folder.path("out/timelines")).unwrap().count(), 21);
    assert!(folder.read("out/timelines/web-20.csv").starts_with("t,web-20.replicas,web-20.ready,"));
    assert!(folder.read("out/timeline.csv").starts_with("t,general.nodes,general.target\n"));
    let page = folder.read("out/report.html");
    assert_eq!(page.matches("<figcaption>").count(), 7);
    assert!(page.split("<figcaption>").nth(2).unwrap().starts_with("web-7<"));
}

#[test]
fn the_timelines_of_an_earlier_fleet_go_and_other_files_stay() {
    let folder = fleet(22);
    let run = |workloads| {
        folder.write("app.yaml", fleet(workloads).read("app.yaml"));
        folder.run(&["run", "spike.yaml", "--out", "out", "--set", "duration=1m"]).text();
        std::fs::read_dir(folder.path("out/timelines")).unwrap().count()
    };
    folder.write("out/timelines/mine.csv", "");
    assert_eq!([run(22), run(21), run(8)], [23, 22, 1]);
    assert!(folder.path("out/timelines/mine.csv").exists());
}

#[test]
fn a_failed_expectation_is_shown_and_does_not_fail_the_command() {
    let expect = "expect=[web.unserved == 0, web.ready >= 1, cost <= baseline]";
    let text = spike().run(&["run", "spike.yaml", "--set", expect]).text();
    assert!(text.contains("Expectations: 1 of 2 met; 1 with a baseline") && text.contains("FAIL"), "{text}");
}

#[test]
fn several_runs_give_ranges_that_do_not_depend_on_the_threads() {
    let folder = spike();
    let with = |jobs| folder.run(&["run", "spike.yaml", "--runs", "6", "--jobs", jobs, "--format", "json"]).json();
    let (summary, plain) = (with("1"), folder.run(&["run", "spike.yaml", "--format", "json"]).json());
    assert_eq!(summary, with("3"));
    assert_eq!((&summary["runs"], &summary["workloads"]), (&json!(6), &plain["workloads"]));
    let range = &summary["ranges"]["web.overloadedTime"];
    assert!(range["min"].as_f64() < range["max"].as_f64(), "{range}");
    assert!(folder.run(&["run", "spike.yaml", "--runs", "6"]).text().contains("Over 6 runs"));
}

#[test]
fn manifests_and_a_cpu_trace_need_no_scenario() {
    let folder = Folder::with(&[("cpu.csv", "time,cores\n2026-03-01T10:00:00Z,0.5\n2026-03-01T10:30:00Z,1.9\n")]);
    let text = folder.pipe(&manifests("web"), &["run", "-f", "-", "--cpu", "cpu.csv"]).text();
    assert!(text.contains("1h from 2026-03-01 10:00 UTC\nweb ran 2 to 5 pods"), "{text}");
    assert!(folder.run(&["run"]).refusal().contains("`-f MANIFESTS --cpu TRACE`"));
    assert!(spike().run(&["run", "spike.yaml", "--column", "x"]).refusal().contains("go with --cpu"));
}

#[test]
fn a_variant_runs_by_itself() {
    let folder = spike();
    folder.write("spike.yaml", format!("{SPIKE}variants: {{small: {{set: {{'hpa/web:spec.maxReplicas': 3}}}}}}"));
    let summary = folder.run(&["run", "spike.yaml", "--variant", "small", "--format", "json"]).json();
    assert_eq!((&summary["name"], &summary["workloads"]["web"]["peakReplicas"]), (&json!("small"), &json!(3)));
    assert!(folder.run(&["run", "spike.yaml", "--variant", "smal"]).refusal().contains("did you mean `small`"));
}
