//! The patch and the Job, held to the real kubectl, kustomize and API server.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::patches::autoscalers;
use super::sweep::grid;
use super::{SCALED_OBJECT, assert_same_totals, run_with, wasteful_hpa, wave_under};
use crate::scenario_files::deployment;
use crate::support::{Folder, Ran};

/// Runs a tool in the folder, which is also its home, so that it knows of no cluster but the test's own.
fn tool(folder: &Folder, program: &str, args: &[&str]) -> Ran {
    let mut command = Command::new(program);
    command.args(args).current_dir(folder.path("")).env("HOME", folder.path(""));
    command.env("KUBECONFIG", folder.path("kubeconfig")).env_remove("KUBERNETES_SERVICE_HOST");
    command.output().unwrap().into()
}

/// Tunes, with a window that must change, and returns the totals of the advice.
fn tuned(folder: &Folder, behavior: &str) -> Value {
    let window =
        format!("tune.parameters={}", json!({format!("{behavior}.scaleDown.stabilizationWindowSeconds"): [240]}));
    folder.run(&["tune", "s.yaml", "--format", "json", "--out", "out", "--set", &window]).json()["best"]["totals"]
        .take()
}

/// The lines of the patch's comments that follow a label.
fn instructions(folder: &Folder, label: &str) -> Vec<String> {
    let patch = folder.read("out/patch.yaml");
    let comments = patch.lines().filter_map(|line| line.strip_prefix("# ")).skip_while(|line| !line.starts_with(label));
    comments.map(|line| line.trim_start_matches(label).to_owned()).collect()
}

/// Patches `hpa.yaml` as the patch's comments say.
fn by_kubectl(folder: &Folder) -> String {
    let command = instructions(folder, "In a file: kubectl ")[0]
        .replace("FILE", "hpa.yaml")
        .replace("patch.yaml", "out/patch.yaml");
    tool(folder, "kubectl", &command.split(' ').collect::<Vec<_>>()).text()
}

fn by_kustomize(folder: &Folder) -> String {
    let patches = instructions(folder, "kustomize:").join("\n").replace("patch.yaml", "out/patch.yaml");
    folder.write("kustomization.yaml", format!("  resources: [deployment.yaml, hpa.yaml]{patches}\n"));
    tool(folder, "kustomize", &["build"]).text()
}

fn run_patched(folder: &Folder, option: &str, manifests: &str) -> Value {
    folder.write("patched.yaml", manifests);
    run_with(folder, &[option, "patched.yaml"], &json!({}))
}

#[test]
#[ignore = "needs kubectl and kustomize"]
fn the_patch_gives_exactly_the_totals_that_tune_reported() {
    let hpas = autoscalers().into_iter().map(|(hpa, _)| (hpa, "hpa/web:spec.behavior"));
    let keda = (SCALED_OBJECT.to_owned(), "scaledobject/web:spec.advanced.horizontalPodAutoscalerConfig.behavior");
    for (autoscaler, behavior) in hpas.chain([keda]) {
        let folder = wave_under(&autoscaler, "");
        let totals = tuned(&folder, behavior);
        assert_same_totals(&totals, &run_patched(&folder, "--overlay", &by_kubectl(&folder)));
        assert_same_totals(&totals, &run_patched(&folder, "-f", &by_kustomize(&folder)));
    }
}

#[test]
#[ignore = "needs kubectl and kustomize"]
fn a_fleet_has_one_patch_for_kustomize_and_one_each_for_kubectl() {
    let folder = wave_under(&(wasteful_hpa("web") + &wasteful_hpa("api")), "");
    folder.write("deployment.yaml", deployment("web") + &deployment("api"));
    let requests =
        "tune: {parameters: {'deploy/api:spec.template.spec.containers[0].resources.requests.memory': [128Mi]}}";
    folder.write("s.yaml", folder.read("s.yaml").replace("  web:", "  '*':") + requests);
    let totals = &folder.run(&["tune", "s.yaml", "--format", "json", "--out", "out"]).json()["best"]["totals"];
    assert_same_totals(totals, &run_patched(&folder, "-f", &by_kustomize(&folder)));

    let objects =
        [("hpa_web", wasteful_hpa("web")), ("hpa_api", wasteful_hpa("api")), ("deployment_api", deployment("api"))];
    let patched = objects.map(|(name, manifest)| {
        folder.write("one.yaml", manifest);
        let patch = format!("--patch-file=out/patches/{name}.yaml");
        tool(&folder, "kubectl", &["patch", "--local", "-f", "one.yaml", &patch, "-o", "yaml"]).text()
    });
    assert_same_totals(totals, &run_patched(&folder, "--overlay", &patched.join("---\n")));
}

/// etcd and kube-apiserver on loopback, with a kubeconfig for them in the folder.
struct ControlPlane(Vec<Child>);

impl ControlPlane {
    fn start(folder: &Folder) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, api] = listeners.map(|listener| listener.local_addr().unwrap().port());
        tool(folder, "openssl", &["genrsa", "-out", "accounts.key", "2048"]).text();
        folder.write("tokens.csv", "test,test,test,system:masters\n");
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": format!("https://127.0.0.1:{api}"), "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        folder.write("kubeconfig", kubeconfig.to_string());
        let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        let etcd = format!(
            "etcd --data-dir=etcd --listen-client-urls={client} --advertise-client-urls={client} --listen-peer-urls={peer} \
             --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let api_server = format!(
            "kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={api} \
             --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --service-cluster-ip-range=10.96.0.0/24 \
             --service-account-issuer=https://127.0.0.1:{api} --service-account-key-file=accounts.key \
             --service-account-signing-key-file=accounts.key"
        );
        let mut plane = Self(Vec::new());
        for line in [etcd, api_server] {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::null());
            plane.0.push(command.spawn().unwrap());
        }
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(500));
            tool(folder, "kubectl", &["get", "namespace", "default"]).status == 0
        };
        assert!((0..240).any(is_up), "the API server did not start");
        plane
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        for child in self.0.iter_mut().rev() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[test]
#[ignore = "needs kube-apiserver, etcd, kubectl and openssl"]
fn the_api_server_accepts_the_patched_hpa_and_the_job() {
    let cluster = grid();
    let _plane = ControlPlane::start(&cluster);
    let kubectl = |args: &[&str]| tool(&cluster, "kubectl", args).text();
    for (hpa, _) in autoscalers() {
        let folder = wave_under(&hpa, "");
        let totals = tuned(&folder, "hpa/web:spec.behavior");
        // No supported release serves v2beta2, whose fields are those of v2.
        cluster.write("patched.yaml", by_kubectl(&folder).replace("v2beta2", "v2"));
        let stored = kubectl(&["create", "-f", "patched.yaml", "--dry-run=server", "--validate=strict", "-o", "yaml"]);
        assert_same_totals(&totals, &run_patched(&folder, "--overlay", &stored));
    }

    let job = cluster.run(&["sweep", "s.yaml", "--emit-job", "--shards", "3"]).text();
    cluster.write("job.yaml", &job);
    let create = job.lines().skip(1).take_while(|line| !line.starts_with("# 2.")).flat_map(str::split_whitespace);
    kubectl(&create.filter(|word| !["#", "\\", "kubectl"].contains(word)).collect::<Vec<_>>());
    kubectl(&["label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"]);
    let stored = kubectl(&["apply", "-f", "job.yaml", "--validate=strict", "--warnings-as-errors", "-o", "json"]);
    let pod = &serde_json::from_str::<Value>(&stored).unwrap()["spec"]["template"]["spec"];
    let secret = &pod["volumes"][0]["secret"];
    for item in secret["items"].as_array().unwrap() {
        let template = format!("-o=go-template={{{{index .data {} | base64decode}}}}", item["key"]);
        let content = kubectl(&["get", "secret", secret["secretName"].as_str().unwrap(), &template]);
        assert_eq!(content, cluster.read(item["path"].as_str().unwrap()));
    }
    let logs = ["0", "1", "2"].map(|index| {
        let args = pod["containers"][0]["args"].as_array().unwrap().iter();
        let args: Vec<_> = args.map(|word| word.as_str().unwrap().replace("$(JOB_COMPLETION_INDEX)", index)).collect();
        cluster.run(&args.iter().map(String::as_str).collect::<Vec<_>>()).text()
    });
    assert_eq!(cluster.pipe(&logs.concat(), &["merge", "-"]).text(), cluster.run(&["sweep", "s.yaml"]).text());
}
