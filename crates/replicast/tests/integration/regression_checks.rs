//! `replicast test`: finding scenarios, failures, baselines and the output for CI systems.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, root};

fn shipped(file: &str) -> String {
    std::fs::read_to_string(root().join(file)).unwrap()
}

/// A ten-minute scenario in which the load triples, with more lines.
fn small(more: &str) -> String {
    let workloads = "workloads:\n  web: {load: {steps: [[0s, 150], [2m, 650]]}, cpu: {perLoad: 5m}}";
    format!("duration: 10m\nmanifests: [{}]\n{workloads}\n{more}\n", json!(root().join("scenarios/stress/sample.yaml")))
}

fn failed(ran: Ran) -> String {
    assert_eq!(ran.status, 1, "{}{}", ran.stdout, ran.stderr);
    ran.stdout
}

#[test]
fn the_shipped_scenarios_pass_and_each_is_listed_by_its_question() {
    let result =
        Folder::with(&[]).run(&["test", root().join("scenarios").to_str().unwrap(), "--format", "json"]).json();
    let index = shipped("scenarios/README.md");
    for scenario in result["scenarios"].as_array().unwrap() {
        let text = std::fs::read_to_string(scenario["file"].as_str().unwrap()).unwrap();
        let question = text.lines().next().unwrap().trim_start_matches("# ").replace('<', "&lt;");
        assert!(index.contains(&question), "scenarios/README.md lacks: {question}");
    }
}

#[test]
fn harmful_changes_to_a_manifest_fail_on_the_right_line_for_the_right_reason() {
    let (scenario, manifests) =
        (shipped("scenarios/checkout/scenario.yaml"), shipped("scenarios/checkout/manifests.yaml"));
    let folder =
        Folder::with(&[("checkout.yaml", &scenario), ("requests.csv", &shipped("scenarios/checkout/requests.csv"))]);
    let documents = manifests.split("---\n");
    let without_hpa =
        documents.filter(|object| !object.contains("HorizontalPodAutoscaler")).collect::<Vec<_>>().join("---\n");
    let changes = [
        (without_hpa, "checkout.ready >= 2", "No HPA scales it"),
        (
            manifests.replace("maxReplicas: 40", "maxReplicas: 12"),
            "checkout.timeAtMax == 0",
            "pinned at maxReplicas (12)",
        ),
        (
            manifests.replace("{cpu: 500m, ", "{").replace("{cpu: 750m, ", "{"),
            "events.FailedGetResourceMetric == 0",
            "request",
        ),
        (manifests.replace("Seconds: 900", "Seconds: 0"), "checkout.reversals <= 10", "Its HPA scales from"),
        (manifests.replace("512Mi", "6Gi"), "checkout.maxPendingTime < 3m", "Insufficient memory"),
    ];
    for (changed, expectation, reason) in changes {
        let args = ["test", "checkout.yaml", "-f", "-", "--format", "json"];
        let result: Value = serde_json::from_str(&failed(folder.pipe(&changed, &args))).unwrap();
        let checks = result["scenarios"][0]["expect"].as_array().unwrap();
        let check = checks.iter().find(|check| check["expect"] == expectation).unwrap();
        assert_eq!(check["line"], scenario.lines().position(|line| line.ends_with(expectation)).unwrap() + 1);
        let why = format!("{} {}", check["reasons"], result["scenarios"][0]["findings"]);
        assert!(check["holds"] == false && why.contains(reason), "{expectation}: {why}");
    }
}

#[test]
fn a_failure_explains_itself_in_each_format() {
    let scenario = small("expect:\n  - web.ready >= 3\n  - web.longestOverload < 30s\nvariants:\n  idle: {expect: []}");
    let folder = Folder::with(&[("surge.yaml", &scenario)]);
    insta::assert_snapshot!(
        "text",
        failed(folder.run(&["test", ".", "--github", "--junit", "junit.xml", "--out", "out"]))
    );
    insta::assert_snapshot!("junit", folder.read("junit.xml"));
    insta::assert_snapshot!("markdown", failed(folder.run(&["test", ".", "--format", "markdown"])));
    assert!(folder.read("out/surge/report.html").contains("web.longestOverload"));
    assert!(!folder.path("out/surge/idle").exists());
}

#[test]
fn scenarios_are_told_from_other_files_and_listed_in_a_stable_order() {
    let passing = small("expect: [web.ready >= 3]\nvariants: {calm: {set: {workloads.web.load: 10}}}");
    let folder = Folder::with(&[
        ("b/s.yaml", &passing),
        ("a/s.yaml", &passing),
        ("a/manifests.yaml", &shipped("scenarios/stress/sample.yaml")),
        ("chart/values.yaml", &shipped("docs/example/chart/values.yaml")),
        ("chart/templates/hpa.yaml", &shipped("docs/example/chart/templates/hpa.yaml")),
    ]);
    let names = |args: &[&str]| {
        let result = folder.run(&[&["test", "--format", "json"], args].concat()).json();
        result["scenarios"].as_array().unwrap().iter().map(|one| one["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(&["b", "."]), ["a/s", "a/s/calm", "b/s", "b/s/calm"]);
    assert_eq!(names(&[".", "--filter", "b/s/calm"]), ["b/s/calm"]);
    assert_eq!(
        folder.run(&["test", ".", "-j", "1", "--runs", "3"]).text(),
        folder.run(&["test", ".", "-j", "4", "--runs", "3"]).text()
    );
}

#[test]
fn a_scenario_that_cannot_be_read_is_an_error_and_the_others_still_run() {
    let good = small("expect: [web.ready >= 3]");
    for broken in
        [small("expect: [web.ready >= 3"), small("expcet: [web.ready >= 3]"), small("variants: {x: {set: {nope: 1}}}")]
    {
        let folder = Folder::with(&[("good.yaml", &good), ("broken.yaml", &broken)]);
        let ran = folder.run(&["test", ".", "--junit", "junit.xml", "--save-baseline", "saved"]);
        assert!(ran.stdout.contains("1 expectation held"), "{}", ran.stdout);
        assert!(ran.refusal().contains("broken.yaml"));
        assert!(folder.read("junit.xml").contains("errors=\"1\"") && !folder.path("saved").exists());
    }
}

#[test]
fn nothing_to_check_is_an_error() {
    let folder =
        Folder::with(&[("a/quiet.yaml", &small("")), ("b/web.yaml", &shipped("scenarios/stress/sample.yaml"))]);
    assert!(folder.run(&["test", "a"]).refusal().contains("no scenario has an `expect`"));
    assert!(folder.run(&["test", "b"]).refusal().contains("there is no scenario in `b`"));
    assert!(folder.run(&["test", "a", "--filter", "loud"]).refusal().contains("matches the filter"));
    assert!(folder.run(&["test", "c"]).refusal().contains("`c`"));
}

#[test]
fn a_baseline_gives_its_values_and_shows_what_moved() {
    let variant = "variants: {roomy: {set: {'hpa/web:spec.minReplicas': 15}, expect: [cost > baseline * 1.2]}}";
    let folder = Folder::with(&[("s.yaml", &small(&format!("expect: [cost <= baseline]\n{variant}")))]);
    assert!(folder.run(&["test", "s.yaml"]).refusal().contains("there is no baseline for `cost`"));
    assert!(folder.run(&["test", "s.yaml", "--baseline", "saved"]).refusal().contains("saved/s.json"));
    folder.run(&["test", ".", "--save-baseline", "saved"]).text();
    assert!(folder.run(&["test", ".", "--baseline", "saved"]).text().contains("Nothing moved"));
    let dearer = failed(folder.run(&["test", "s.yaml", "--baseline", "saved", "--set", "hpa/web:spec.minReplicas=5"]));
    assert!(dearer.contains("Moved since the baseline") && dearer.contains("web.podHours"), "{dearer}");

    let saved = folder.read("saved/s.json");
    for (damaged, cause) in
        [(saved.replace("\"version\": 1", "\"version\": 2"), "format version 2"), (saved[..80].to_owned(), "damaged")]
    {
        folder.write("saved/s.json", damaged);
        assert!(folder.run(&["test", "s.yaml", "--baseline", "saved"]).refusal().contains(cause));
    }
}

#[test]
fn scenarios_that_share_a_name_keep_their_own_baselines_within_the_folder() {
    let scenario = |name, more| small(&format!("name: '{name}'\nexpect: [cost == baseline]\n{more}"));
    let dear = "cluster: {prices: {cpuHour: 9}}";
    let files =
        [("a/s.yaml", scenario("s", "")), ("b/s.yaml", scenario("s", dear)), ("c.yaml", scenario("../../up", ""))];
    let folder = Folder::with(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    folder.run(&["test", ".", "--save-baseline", "deep/saved"]).text();
    for path in [".", "a", "b", "c.yaml"] {
        folder.run(&["test", path, "--baseline", "deep/saved"]).text();
    }
    assert_eq!(std::fs::read_dir(folder.path("deep/saved")).unwrap().count(), 3);
}

#[test]
fn an_expectation_must_hold_in_every_run_and_the_command_shown_repeats_the_one_that_failed() {
    let folder = Folder::with(&[("s.yaml", &small("variants: {v: {expect: [web.replicas > 3 by 2m23s]}}"))]);
    folder.run(&["test", "s.yaml"]).text();
    let check = |args: &[&str]| {
        let result: Value = serde_json::from_str(&failed(folder.run(&[args, &["--format", "json"]].concat()))).unwrap();
        result["scenarios"].as_array().unwrap().last().unwrap()["expect"][0].clone()
    };
    let many = check(&["test", "s.yaml", "--runs", "12", "--set", "duration=5m"]);
    assert!((1..12).contains(&many["failedRuns"].as_u64().unwrap()) && many["seed"] != 1, "{many}");
    let again = check(&many["repeat"].as_str().unwrap().split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!((&again["seed"], &again["reasons"]), (&many["seed"], &many["reasons"]));
}

#[test]
fn colour_is_only_for_a_terminal_or_where_it_is_forced() {
    let folder = Folder::with(&[("s.yaml", &small("expect: [web.ready >= 3]"))]);
    let coloured = |variables: &[&str]| {
        let mut command = folder.command(&["test", "s.yaml"]);
        command
            .env_remove("NO_COLOR")
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(coloured), [false, true, false]);
}

#[test]
fn the_stress_scenarios_fit_an_hpa_on_any_metric() {
    let (sample, stress) =
        (shipped("scenarios/stress/sample.yaml").replace("web", "shop"), root().join("scenarios/stress"));
    let (head, cpu) = sample.split_once("  metrics:\n").unwrap();
    let queue =
        "    - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 30}}}\n";
    let memory =
        "    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}\n";
    let run = |manifests: String| Folder::with(&[]).pipe(&manifests, &["test", stress.to_str().unwrap(), "-f", "-"]);
    for metrics in [queue.to_owned(), [cpu, memory, queue].concat()] {
        run(format!("{head}  metrics:\n{metrics}")).text();
    }
    assert!(failed(run(sample.replace("maxReplicas: 15", "maxReplicas: 3"))).contains("shop.scaleUps >= 1"));
}

fn hostile() -> Folder {
    let name = json!("</testsuite>]]> a&b \"=1+1\" \u{1b}[31m\u{0}\u{ffff}\n::error::x,y");
    let scenario = small(&format!("name: {name}\nexpect: [web.ready > 99]\nvariants: {{{name}: {{}}}}"));
    Folder::with(&[("a&b.yaml", &scenario.replace('\u{ffff}', "\\uffff")), ("<broken>.yaml", "expect: [")])
}

#[test]
fn names_stay_text_in_annotations_and_markdown() {
    let folder = hostile();
    let ran =
        folder.command(&["test", ".", "--markdown", "summary.md"]).env("GITHUB_ACTIONS", "true").output().unwrap();
    let output = Ran::from(ran).stdout;
    let token = output.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let commands: Vec<_> = output.split_once(&format!("\n::{token}::\n")).unwrap().1.lines().collect();
    assert!(commands.len() == 3 && commands.iter().all(|line| line.starts_with("::error file=")), "{output}");
    assert!(!output.contains('\u{1b}') && !folder.read("summary.md").contains("</testsuite>"));
}

#[test]
#[ignore = "needs xmllint"]
fn the_junit_file_is_valid_whatever_the_names() {
    let folder = hostile();
    folder.run(&["test", ".", "--junit", "junit.xml"]).refusal();
    let schema = root().join("crates/replicast/tests/integration/data/junit.xsd");
    let mut xmllint = Command::new("xmllint");
    Ran::from(xmllint.args(["--noout", "--schema"]).arg(schema).arg(folder.path("junit.xml")).output().unwrap()).text();
    assert_eq!(folder.read("junit.xml").matches("<testcase ").count(), 3);
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_example_workflow_with_the_action() {
    let workflow = shipped("docs/example/github-workflow.yml").replace("your-org/replicast@main", "./action");
    let folder = Folder::with(&[
        (".github/workflows/ci.yml", &workflow),
        ("action/action.yml", &shipped("action.yml")),
        (".git/HEAD", ""),
    ]);
    Ran::from(Command::new("actionlint").current_dir(folder.path("")).output().unwrap()).text();
}

#[test]
#[cfg(unix)]
fn the_action_passes_its_inputs_on_and_writes_the_summary() {
    let action = replicast_input::Document::read(&root().join("action.yml")).unwrap().remove(0);
    let script = action.tree()["runs"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap();
    let manifests = shipped("scenarios/stress/sample.yaml").replace("maxReplicas: 15", "maxReplicas: 4");
    let folder = Folder::with(&[
        ("my scenarios/s.yaml", &small("expect: [web.peakReplicas > 4]")),
        ("new $HOME.yaml", &manifests),
    ]);
    std::fs::create_dir_all(folder.path("replicast/bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_replicast"), folder.path("replicast/bin/replicast")).unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder.path("")).env("RUNNER_TEMP", folder.path(""));
    bash.envs([
        ("SCENARIOS", "my scenarios\n"),
        ("MANIFESTS", "new $HOME.yaml"),
        ("BASELINE", ""),
        ("RUNS", "1"),
        ("JUNIT", ""),
    ]);
    failed(bash.envs([("REPORTS", ""), ("GITHUB_STEP_SUMMARY", "summary.md")]).output().unwrap().into());
    assert!(folder.read("summary.md").contains("maxReplicas is 4"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs helm"]
fn the_guide_saves_the_shipped_baseline() {
    assert!(shipped("docs/ci.md").contains(&shipped("docs/example/scenarios/lunch-rush.yaml")));
    let folder = crate::docs::follow(&root().join("docs/ci.md"));
    let baseline = "docs/example/baselines/lunch-rush.json";
    assert_eq!(folder.read(baseline), shipped(baseline));
}
