//! Bad input gets its file, its line and what to do, with exit status 2.

use crate::scenario_files::*;

/// What `run` says of each scenario, under the text that it is about.
fn refusals(head: &str, faults: &[&str]) -> String {
    let trace = ("load.csv", "seconds,rps\n0,1\n60,2\n");
    let percent = ("percent.csv", "seconds,cpu\n0,40%\n60,50%\n");
    let refuse = |fault: &&str| {
        let folder = folder(&format!("{head}{fault}\n"), &[trace, percent, ("empty.csv", "")]);
        format!("# {}\n{}\n", fault.replace('\n', "\n# "), folder.run(&["run", "s.yaml"]).refusal())
    };
    faults.iter().map(refuse).collect()
}

#[test]
fn faults_of_form() {
    insta::assert_snapshot!(refusals(
        "manifests: [web.yaml]\n",
        &[
            "duration: 1h\nworkloads:\n  web: {load: 1\nevents: []",
            "duration: 1h\nduration: 2h",
            "duratoin: 1h",
            "duration: 3600",
            "duration: 9000d",
            "seed: 1",
            "duration: 1h\nworkloads:\n  - web",
            "duration: 1h\nworkloads:\n  web:\n    cpu: 100m",
            "duration: 1h\nworkloads:\n  web:\n    cpu:\n      base: 20 mc",
            "duration: 1h\nworkloads:\n  web:\n    load:\n      sine: {min: 1, max: 2, priod: 1h}",
            "duration: 1h\ncluster:\n  scheduler: {scoringStrategy: mostAllocated}",
        ]
    ));
}

#[test]
fn faults_of_meaning() {
    insta::assert_snapshot!(refusals(
        HEAD,
        &[
            "workloads: {wbe: {load: 1}}",
            "workloads: {web: {load: 1}}",
            "workloads: {web: {cpu: {}, containers: {proxy: {cpu: {}}}}}",
            "workloads: {web: {cpu: {}, load: {file: lost.csv}}}",
            "workloads: {web: {cpu: {}, load: {file: empty.csv}}}",
            "workloads: {web: {cpu: {}, load: {file: load.csv}}}",
            "workloads: {web: {cpu: {perLoad: 1}, load: {file: percent.csv, repeat: true}}}",
            "workloads: {web: {cpu: {}, load: {steps: [[5m, 1], [1m, 2]]}}}",
            "workloads: {web: {cpu: {}, initialReplicas: 2000000}}",
            "cluster: {nodeGroups: {a: {min: 3, max: 2, allocatable: {cpu: 1, memory: 1Gi}}}}",
            "cluster: {nodeGroups: {a: {max: 2, allocatable: {cpu: 1}}}}",
            "events: [{at: 5m, rollout: web, scale: {workload: web, replicas: 1}}]",
            "events: [{at: 5m, for: 1m, rollout: web}]",
            "events: [{at: 5m, delete: deploy/wbe}]",
            "events: [{at: 5m, stockout: spot}]",
        ]
    ));
}

#[test]
fn faults_of_manifests_and_settings() {
    let text = app("web");
    let manifests = [
        text.replace("maxReplicas: 10", "maxReplicas: 1"),
        text.replace("cpu: 500m", "cpu: half"),
        text.replace("kind: Deployment, name: web", "kind: Deployment, name: wbe"),
        text.replace("  name: web", "  name: {{ .Release.Name }}"),
        text.replace("kind: Deployment\n", "kind: deployment\n"),
        format!("```yaml\n{text}```\n"),
        "[".repeat(300),
    ];
    let scenario = format!("{HEAD}{STEADY}");
    let mut said =
        manifests.map(|text| folder(&scenario, &[("web.yaml", &text)]).run(&["run", "s.yaml"]).refusal()).to_vec();
    let folder = folder(&scenario, &[]);
    said.push(folder.run(&["run", "web.yaml"]).refusal());
    for setting in [
        "hpa/web:spec.maxReplica=3",
        "hpa/wbe:spec.maxReplicas=3",
        "hpa/web:spec.minReplicas=30",
        "workloads.web.lod=3",
    ] {
        said.push(folder.run(&["run", "s.yaml", "--set", setting]).refusal());
    }
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn errors_never_quote_a_secret() {
    let env = "image: app\n          env: [{name: TOKEN, value: hunter2}]";
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData:\n  token: ";
    let one_line = r#"{"kind":"Deployment","metadata":{"name":"web"},"spec":{"template":{"spec":{"containers":[
        {"name":"app","env":[{"name":"A","value":"hunter2"}],"resources":{"requests":{"cpu":"x"}}}]}}}}"#;
    let faulty = [
        app("web").replace("image: app", &env.replace("}]", "]")),
        format!("{}{secret}hunter2: [\n", app("web")),
        format!("{}{secret}*hunter2\n", app("web")),
        format!("{}{secret}!!int hunter2\n", app("web")),
        format!("{}{secret}\"hunter2\\q\"\n", app("web")),
        one_line.replace('\n', ""),
    ];
    for manifests in faulty {
        let said = folder(&format!("{HEAD}{STEADY}"), &[("web.yaml", &manifests)]).run(&["run", "s.yaml"]).refusal();
        assert!(said.contains("web.yaml:") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let laughs: String =
        (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{}, ", level - 1).repeat(9))).collect();
    let said = folder(HEAD, &[("web.yaml", &format!("l0: &l0 ha\n{laughs}"))]).run(&["run", "s.yaml"]).refusal();
    assert!(said.contains("aliases repeat too much"), "{said}");

    let events = "duration: 100d\nmanifests: [web.yaml]\nevents: [{every: 1s, rollout: web}]";
    assert!(folder(events, &[]).run(&["run", "s.yaml"]).refusal().contains("limit of 1000000 times"));

    let many = ["a", "b", "c"].map(|name| deployment(name).replace("\nspec:", "\nspec:\n  replicas: 900000")).concat();
    let said = folder(HEAD, &[("web.yaml", &many)]).run(&["run", "s.yaml"]).refusal();
    assert!(said.contains("2700000 pods in all"), "{said}");

    let (value, uses) = ("x".repeat(5000), "${A}".repeat(1000));
    let template = format!("kind: Template\nparameters: [{{name: A, value: {value}}}]\nobjects:\n- data: {uses}\n");
    let said = folder(HEAD, &[("web.yaml", &template)]).run(&["run", "s.yaml"]).refusal();
    assert!(said.contains("web.yaml:1") && said.contains("100 times its size"), "{said}");

    let axis = "{from: 1, to: 1000}";
    let grid = load(&format!("{HEAD}sweep: {{parameters: {{seed: {axis}, a: {axis}, b: {axis}}}}}"), &[]);
    assert!(grid.sweep().unwrap_err().message().contains("1000000000 points"));
}

#[test]
fn a_cpu_trace_needs_one_workload_and_cores() {
    let traces = [("cpu.csv", "seconds,cpu\n0,1\n60,2\n"), ("percent.csv", "seconds,cpu\n0,40%\n60,50%\n")];
    let folder = folder("", &[&traces[..], &[("api.yaml", app("api").as_str())]].concat());
    assert!(folder.run(&["run", "-f", "web.yaml", "--cpu", "percent.csv"]).refusal().contains("cores = percent / 100"));
    let both = ["run", "-f", "web.yaml", "-f", "api.yaml", "--cpu", "cpu.csv", "--format", "json"];
    assert!(folder.run(&both).refusal().contains("--workload"));
    assert_eq!(folder.run(&[&both[..], &["--workload", "api"]].concat()).json()["name"], "api");
}
