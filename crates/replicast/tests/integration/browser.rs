//! Each kind of report, opened in headless Chromium. `tests/browser/check` installs the driver.

use std::process::Command;

use serde_json::json;

use crate::run_results::{SPIKE, manifests};
use crate::support::{Folder, Ran, root};

const NAME: &str = "</script><img src=x> a&b =1+1";
const STUDIES: &str = r#"
expect: [web.unserved < 0.1%]
variants:
  "<i>roomier": {set: {"hpa/web:spec.minReplicas": 5}}
sweep:
  parameters:
    "hpa/web:spec.minReplicas": [2, 4, 6]
    "hpa/web:spec.metrics[0].resource.target.averageUtilization": [50, 80]
  minimize: [cost, web.unserved]
"#;

#[test]
#[ignore = "needs Chromium, Node.js and the packages of tests/browser"]
fn every_report_works_offline_and_its_timelines_zoom() {
    let observed = SPIKE.replace("    lifecycle:", "    observed: {replicas: {file: replicas.csv}}\n    lifecycle:");
    let scenario = format!("name: {NAME:?}{}{STUDIES}", observed.replace("\"*\"", "web"));
    let replicas = "t,replicas\n0,2\n600,8\n1200,9\n1800,9\n2400,2\n3000,2\n";
    let folder =
        Folder::with(&[("app.yaml", &manifests("web")), ("spike.yaml", &scenario), ("replicas.csv", replicas)]);
    let kinds = ["run", "compare", "sweep", "tune", "test", "backtest"];
    let mut driver = Command::new("node");
    driver.arg(root().join("crates/replicast/tests/browser/open.js"));
    if let Some(screenshots) = std::env::var_os("SCREENSHOTS") {
        driver.arg("--screenshots").arg(screenshots);
    }
    for kind in kinds {
        let ran = folder.run(&[kind, "spike.yaml", "--out", kind]);
        assert_eq!(ran.status, i32::from(kind == "test"), "{ran:?}");
        // `test` writes a folder for each scenario that fails.
        let first_within = || std::fs::read_dir(folder.path(kind)).unwrap().next().unwrap().unwrap().path();
        driver.arg(if kind == "test" { first_within() } else { folder.path(kind) }.join("report.html"));
    }

    let seen = Ran::from(driver.output().unwrap()).json();
    for (kind, page) in kinds.into_iter().zip(seen.as_array().unwrap()) {
        assert_eq!((&page["problems"], &page["phoneOverflow"]), (&json!([]), &json!(0)), "{kind}");
        assert!(page["text"].as_str().unwrap().contains(NAME), "{kind}: {}", page["text"]);
        assert!(page["shapesWithoutScript"].as_u64() > Some(2), "{kind}");
        let timeline = &page["timeline"];
        if kind != "sweep" {
            assert_ne!(timeline["zoomed"], timeline["whole"], "{kind}");
            assert_eq!(timeline["restored"], timeline["whole"], "{kind}");
            let readout = timeline["pointedZoomed"].as_str().unwrap();
            assert!(
                readout.starts_with('2') && (kind == "backtest" || readout.contains("the HPA ")),
                "{kind}: {readout}"
            );
        }
    }
    let decision = seen[0]["timeline"]["pointedZoomed"].as_str().unwrap();
    assert!(decision.contains("the HPA stays at 9: cpu is 77% against a target of 80%"), "{decision}");
}
