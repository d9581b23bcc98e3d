//! Admission and validation, held to those of a real API server.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use replicast_input::{Document, Inventory};
use replicast_model::PodTemplate;
use serde_json::{Value, json};

use crate::support::{Folder, Ran, Server, deployment};

/// etcd and kube-apiserver on loopback.
struct ApiServer {
    _processes: [Server; 2],
    folder: Folder,
}

impl ApiServer {
    fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let config = json!({
            "clusters": [{"name": "test", "cluster": {"server": format!("https://127.0.0.1:{port}"), "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        });
        let folder =
            Folder::with(&[("tokens.csv", "test,test,1,system:masters\n"), ("config.json", &config.to_string())]);
        let spawn = |line: &str| {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap());
            command
                .args(words)
                .current_dir(folder.path(""))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        };
        assert!(spawn("openssl genrsa -out key.pem 2048").wait().unwrap().success());
        let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        let etcd = format!(
            "etcd --listen-client-urls={client} --advertise-client-urls={client} --listen-peer-urls={peer} \
             --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let server = format!(
            "kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --secure-port={port} --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv \
             --service-account-issuer=https://127.0.0.1 --service-account-key-file=key.pem \
             --service-account-signing-key-file=key.pem --disable-admission-plugins=ServiceAccount"
        );
        let server = Self { _processes: [Server(spawn(&etcd)), Server(spawn(&server))], folder };
        let ready = |_: &i32| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            server.kubectl("get --raw /readyz", "").status == 0
        };
        (0..240).find(ready).unwrap();
        server
    }

    fn kubectl(&self, args: &str, manifest: &str) -> Ran {
        // A comment in front keeps kubectl from taking YAML that starts with a brace for JSON.
        self.folder.write("input.yaml", format!("#\n{manifest}"));
        let mut command = Command::new("kubectl");
        command.args(["--kubeconfig=config.json", "--cache-dir=cache"]).args(args.split(' '));
        command.current_dir(self.folder.path("")).output().unwrap().into()
    }

    /// The pod of each workload, all named `web`, as the server would store it; `None` where it refuses.
    fn dry_run(&self, namespace: &str, manifests: &[String]) -> Vec<Option<PodTemplate>> {
        let numbered =
            manifests.iter().enumerate().map(|(index, each)| each.replacen("name: web", &format!("name: w{index}"), 1));
        let args = format!("create -n {namespace} -f input.yaml --dry-run=server -o json");
        let accepted = self.kubectl(&args, &numbered.collect::<Vec<_>>().join("\n---\n")).stdout;
        let stored: Vec<Value> =
            serde_json::Deserializer::from_str(&accepted).into_iter().map(Result::unwrap).collect();
        let find = |index| stored.iter().find(|object| object["metadata"]["name"] == format!("w{index}"));
        (0..manifests.len()).map(|index| Some(read(&find(index)?.to_string()).unwrap())).collect()
    }
}

/// The pod of the first workload among some manifests; `None` if they are refused.
fn read(manifests: &str) -> Option<PodTemplate> {
    let documents = Document::parse("input.yaml".to_owned(), manifests.to_owned()).unwrap();
    Some((*Inventory::of("input.yaml", &documents).ok()?.workloads[0].spec.template).clone())
}

const LIMITS: [&str; 7] = [
    "",
    "{type: Container, max: {cpu: 2, memory: 1Gi}}",
    "{type: Container, min: {cpu: 300m}}",
    "{type: Container, default: {cpu: 400m}, defaultRequest: {cpu: 50m, memory: 64Mi}}",
    "{type: Container, default: {cpu: 1}, maxLimitRequestRatio: {cpu: 2}}",
    "{type: Pod, max: {cpu: 1500m}}",
    "{type: Pod, min: {cpu: 600m}}",
];
const PODS: [&str; 9] = [
    "containers: [{name: a, image: a}]",
    "containers: [{name: a, image: a, resources: {requests: {cpu: 500m}}}]",
    "containers: [{name: a, image: a, resources: {limits: {cpu: 0.2501, memory: 2Gi}}}]",
    "containers: [{name: a, image: a, resources: {requests: {cpu: 0}, limits: {cpu: 1}}}]",
    "containers: [{name: a, image: a, resources: {limits: {cpu: 1}}}, {name: b, image: b}]",
    "initContainers: [{name: i, image: i, resources: {limits: {cpu: 3}}}], containers: [{name: a, image: a}]",
    "initContainers: [{name: s, image: s, restartPolicy: Always, resources: {limits: {cpu: 700m}}}], \
     containers: [{name: a, image: a, resources: {limits: {cpu: 900m}}}]",
    "resources: {limits: {cpu: 1, memory: 1Gi}}, containers: [{name: a, image: a, resources: {requests: {cpu: 350m}}}]",
    "resources: {requests: {cpu: 1}}, containers: [{name: a, image: a}]",
];
const SPECS: [&str; 8] = [
    "strategy: {type: Recreate},",
    "strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}},",
    "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}},",
    "strategy: {rollingUpdate: {maxSurge: 200%, maxUnavailable: 0}},",
    "strategy: {rollingUpdate: {maxUnavailable: 101%}},",
    "strategy: {rollingUpdate: {maxSurge: '1'}},",
    "replicas: -1,",
    "minReadySeconds: -1,",
];
const POD_FIELDS: [&str; 14] = [
    "tolerations: [{operator: Exists}]",
    "tolerations: [{value: x}]",
    "tolerations: [{key: k, operator: Exists, value: x}]",
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: ScheduleAnyway, minDomains: 2}]",
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: z}]",
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}",
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}",
    "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 101, preference: {}}]}}",
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}}]}}",
    "restartPolicy: OnFailure",
    "activeDeadlineSeconds: 60",
    "resources: {requests: {cpu: 10m}}",
    "volumes: [{name: a, configMap: {name: c}}, {name: b}, {name: c, hostPath: {path: /x}}, {name: d, secret: {secretName: s}}]",
    "serviceAccountName: shop, hostNetwork: true, terminationGracePeriodSeconds: 0",
];
const CONTAINER: &str = "containers: [{name: a, image: 'a:1', resources: {requests: {cpu: 0.1}}, ports: [{containerPort: 80}], \
                         readinessProbe: {httpGet: {port: 80}}, env: [{name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]";

#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl and openssl"]
fn pods_and_deployments_fare_as_they_do_in_a_real_api_server() {
    let server = ApiServer::start();
    let mut differences = Vec::new();
    for (index, item) in LIMITS.iter().enumerate() {
        let range =
            format!("{{apiVersion: v1, kind: LimitRange, metadata: {{name: bounds}}, spec: {{limits: [{item}]}}}}");
        server.kubectl(&format!("create namespace n{index}"), "").text();
        server.kubectl(&format!("create -n n{index} -f input.yaml"), &range).text();
        let pods = PODS.map(|spec| format!("{{apiVersion: v1, kind: Pod, metadata: {{name: web}}, spec: {{{spec}}}}}"));
        for (pod, theirs) in pods.iter().zip(server.dry_run(&format!("n{index}"), &pods)) {
            let resources = |pod: PodTemplate| (pod.containers, pod.requests, pod.limits);
            let ours = read(&format!("{pod}\n---\n{range}")).filter(|pod| pod.refused.is_none()).map(resources);
            let theirs = theirs.map(resources);
            differences.extend((ours != theirs).then(|| format!("{item} {pod}: {ours:?}, not {theirs:?}")));
        }
    }
    let with_field = POD_FIELDS.map(|field| deployment("web", "", &format!("{field}, {CONTAINER}")));
    let deployments = [&SPECS.map(|spec| deployment("web", spec, CONTAINER))[..], &with_field].concat();
    for (manifest, theirs) in deployments.iter().zip(server.dry_run("default", &deployments)) {
        let ours = read(manifest);
        differences.extend((ours != theirs).then(|| format!("{manifest}: {ours:?}, not {theirs:?}")));
    }
    differences.extend(unknown_fields(&server));
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

/// An object with every field of its schema, each holding a stand-in.
fn filled(schema: &Value, schemas: &Value, depth: u32) -> Value {
    let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
    match (reference.and_then(|path| path.rsplit('/').next()), schema["properties"].as_object()) {
        _ if depth == 0 => json!({}),
        (Some(name), _) => filled(&schemas[name], schemas, depth - 1),
        (_, Some(fields)) => fields.iter().map(|(key, field)| (key.clone(), filled(field, schemas, depth))).collect(),
        _ if schema["items"].is_object() => json!([filled(&schema["items"], schemas, depth)]),
        _ => json!("x"),
    }
}

/// The fields of the server's own schemas that a setting could not reach.
fn unknown_fields(server: &ApiServer) -> Vec<String> {
    let kinds = [
        ("api/v1", "core.v1", "Pod ReplicationController LimitRange ResourceQuota Service ConfigMap"),
        ("apis/apps/v1", "apps.v1", "Deployment StatefulSet ReplicaSet DaemonSet"),
        ("apis/autoscaling/v2", "autoscaling.v2", "HorizontalPodAutoscaler"),
        ("apis/policy/v1", "policy.v1", "PodDisruptionBudget"),
        ("apis/scheduling.k8s.io/v1", "scheduling.v1", "PriorityClass"),
        ("apis/node.k8s.io/v1", "node.v1", "RuntimeClass"),
    ];
    let mut unknown = Vec::new();
    for (path, package, kinds) in kinds {
        let schemas =
            server.kubectl(&format!("get --raw /openapi/v3/{path}"), "").json()["components"]["schemas"].take();
        for kind in kinds.split(' ') {
            let mut object = filled(&schemas[format!("io.k8s.api.{package}.{kind}")], &schemas, 12);
            assert!(object["metadata"].is_object(), "{kind}");
            (object["apiVersion"], object["kind"]) = (path.split_once('/').unwrap().1.into(), kind.into());
            let settings = object
                .as_object()
                .unwrap()
                .iter()
                .filter(|(key, _)| !["kind", "metadata", "status"].contains(&key.as_str()));
            let manifest = json!({"apiVersion": object["apiVersion"], "kind": kind, "metadata": {"name": "x"}});
            server.folder.write("scenario.yaml", json!({"duration": "1m", "manifests": [manifest]}).to_string());
            for (key, value) in settings {
                let ran = server.folder.run(&["run", "scenario.yaml", "--set", &format!("{kind}/x:{key}={value}")]);
                unknown.extend(ran.stderr.contains("has no field").then_some(ran.stderr));
            }
        }
    }
    unknown
}
