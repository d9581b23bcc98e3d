//! What becomes of a pod template on its way through the API server.

use replicast_model::{Duration, PodTemplate, ResourceList};

use crate::support::{deployment, load, refusal_of};

/// The pod of a Deployment with this pod spec, beside other objects.
fn pod(spec: &str, others: &[&str]) -> PodTemplate {
    let scenario = load(&format!("duration: 1m\nmanifests: [{}, {}]", deployment("web", "", spec), others.join(", ")));
    (*scenario.unwrap().plan().workloads[0].spec.as_ref().unwrap().template).clone()
}

fn shown(list: &ResourceList) -> String {
    list.0.iter().map(|(name, amount)| format!("{name}={amount}")).collect::<Vec<_>>().join(" ")
}

fn limit_range(item: &str) -> String {
    format!("{{apiVersion: v1, kind: LimitRange, metadata: {{name: bounds}}, spec: {{limits: [{item}]}}}}")
}

#[test]
fn a_missing_request_is_the_limit_and_an_explicit_zero_stays() {
    let pod =
        pod("containers: [{name: app, resources: {requests: {cpu: 0}, limits: {cpu: 0.25, memory: 512Mi}}}]", &[]);
    assert_eq!(shown(&pod.requests), "cpu=0 memory=512Mi");
}

#[test]
fn quantities_round_up_to_a_thousandth() {
    assert_eq!(
        shown(&pod("containers: [{name: app, resources: {requests: {cpu: 100100u}}}]", &[]).requests),
        "cpu=101m"
    );
}

#[test]
fn the_effective_request_is_the_peak_of_initialization_with_the_sidecars_before_it() {
    let pod = pod(
        "initContainers: [{name: a, resources: {requests: {cpu: 500m}}}, \
           {name: proxy, restartPolicy: Always, resources: {requests: {cpu: 100m}}}, \
           {name: b, resources: {requests: {cpu: 450m}}}], \
         containers: [{name: app, resources: {requests: {cpu: 200m}}}]",
        &[],
    );
    assert_eq!(shown(&pod.requests), "cpu=550m");
    assert_eq!(shown(&pod.non_zero_requests), "cpu=550m memory=400Mi");
    let running: Vec<_> = pod.containers.iter().map(|each| (each.name.as_str(), each.sidecar)).collect();
    assert_eq!(running, [("app", false), ("proxy", true)]);
}

#[test]
fn pod_level_requests_replace_the_containers_and_overhead_is_added() {
    let class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, \
                 overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {sandbox: kata}}}";
    let pod = pod(
        "runtimeClassName: kata, resources: {limits: {cpu: 2, memory: 1Gi}}, \
         containers: [{name: app, resources: {requests: {cpu: 300m}}}]",
        &[class],
    );
    assert_eq!((shown(&pod.requests).as_str(), pod.pod_level_requests), ("cpu=550m memory=1Gi", true));
    assert_eq!(shown(&pod.limits), "cpu=2250m memory=1Gi");
    assert_eq!(pod.placement.node_selector.0[0].key, "sandbox");
}

#[test]
fn a_limit_range_with_only_a_maximum_gives_requests_and_limits() {
    let pod = pod("containers: [{name: app}]", &[&limit_range("{type: Container, max: {cpu: 2}}")]);
    assert_eq!((shown(&pod.requests), shown(&pod.limits)), ("cpu=2".into(), "cpu=2".into()));
}

#[test]
fn a_container_with_a_limit_does_not_get_the_default_request() {
    let range =
        limit_range("{type: Container, default: {cpu: 1, memory: 1Gi}, defaultRequest: {cpu: 50m, memory: 64Mi}}");
    let pod = pod("containers: [{name: app, resources: {limits: {cpu: 400m}}}]", &[&range]);
    assert_eq!(shown(&pod.requests), "cpu=400m memory=64Mi");
}

#[test]
fn admission_refuses_pods_in_the_servers_words() {
    let quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.memory: 8Gi}}}";
    let refusals = [
        limit_range("{type: Container, default: {cpu: 100m}}"),
        limit_range("{type: Container, min: {cpu: 1}}"),
        limit_range("{type: Pod, max: {cpu: 4}}"),
        limit_range("{type: Container, default: {cpu: 3}, maxLimitRequestRatio: {cpu: 2}}"),
        quota.to_owned(),
    ];
    let refused = refusals.map(|object| {
        pod("containers: [{name: app, resources: {requests: {cpu: 500m}}}]", &[&object]).refused.unwrap()
    });
    insta::assert_snapshot!(refused.join("\n"));
}

#[test]
fn a_quota_demands_values_only_within_its_scope_and_namespace() {
    let quota = |rest| format!("{{apiVersion: v1, kind: ResourceQuota, {rest}}}");
    let scoped = quota("metadata: {name: a}, spec: {hard: {cpu: 1}, scopes: [Terminating]}");
    let elsewhere = quota("metadata: {name: b, namespace: other}, spec: {hard: {cpu: 1}}");
    assert_eq!(pod("containers: [{name: app}]", &[&scoped, &elsewhere]).refused, None);
}

#[test]
fn priority_comes_from_the_class_or_the_global_default() {
    let classes = [
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true}",
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: spare}, value: -5, preemptionPolicy: Never}",
    ];
    let priority = |class: &str| {
        let pod = pod(&format!("priorityClassName: {class}, containers: [{{name: app}}]"), &classes);
        (pod.priority, pod.never_preempts)
    };
    assert_eq!(
        ["null", "spare", "system-node-critical"].map(priority),
        [(10, false), (-5, true), (2_000_001_000, false)]
    );
}

#[test]
fn the_slowest_probe_sets_the_earliest_readiness() {
    let pod = pod(
        "containers: [{name: app, startupProbe: {initialDelaySeconds: 20}, \
           readinessProbe: {initialDelaySeconds: 5, periodSeconds: 4, successThreshold: 3}}, \
           {name: other, readinessProbe: {initialDelaySeconds: 25}, livenessProbe: {initialDelaySeconds: 300}}]",
        &[],
    );
    assert_eq!(pod.earliest_ready, Duration::from_secs(28));
}

#[test]
fn only_storage_on_the_node_blocks_a_drain() {
    let blocking =
        |volumes: &str| pod(&format!("containers: [{{name: app}}], volumes: [{volumes}]"), &[]).local_storage;
    assert_eq!(blocking("{name: a, emptyDir: {medium: Memory}}, {name: b, configMap: {name: c}}"), None);
    assert_eq!(blocking("{name: a, secret: {}}, {name: cache, emptyDir: null}").as_deref(), Some("cache"));
}

#[test]
fn on_the_hosts_network_every_port_is_a_host_port() {
    let ports =
        "containers: [{name: app, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 80, hostPort: 80}]}]";
    assert_eq!(pod(ports, &[]).placement.host_ports, [("TCP".to_owned(), 80)]);
    assert_eq!(pod(&format!("hostNetwork: true, {ports}"), &[]).placement.host_ports.len(), 2);
}

#[test]
fn a_template_and_its_dump_are_one_revision() {
    let written = "containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 0.5, memory: 1024Mi}}}]";
    let dumped = "restartPolicy: Always, dnsPolicy: ClusterFirst, securityContext: {}, terminationGracePeriodSeconds: 30, \
                  containers: [{image: 'app:1', imagePullPolicy: IfNotPresent, env: null, name: app, \
                  resources: {requests: {memory: 1Gi, cpu: 500m}}, terminationMessagePath: /dev/termination-log}]";
    let hash = |spec: &str| pod(spec, &[]).hash;
    assert_eq!(hash(written), hash(dumped));
    for (old, new) in
        [("app:1", "app:2"), ("0.5", "0.6"), ("name: app", "name: app, args: ['']"), ("requests", "limits")]
    {
        assert_ne!(hash(written), hash(&written.replace(old, new)), "{new}");
    }
}

#[test]
fn null_stands_for_any_field() {
    let nulls = "affinity: {nodeAffinity: null, podAntiAffinity: null}, tolerations: null, nodeSelector: null, \
                 volumes: [null], initContainers: null, priorityClassName: '', topologySpreadConstraints: null, \
                 containers: [{name: app, ports: null, readinessProbe: null, resources: {requests: {cpu: null}, limits: null}}]";
    let bare = pod("containers: [{name: app}]", &[]);
    assert_eq!(PodTemplate { hash: bare.hash, ..pod(nulls, &[]) }, bare);
}

#[test]
fn what_a_cluster_would_refuse_is_refused_with_the_reason() {
    let app = "containers: [{name: app}]";
    let with = |field: &str| ("", format!("{app}, {field}"));
    let cases = [
        ("", "containers: []".to_owned()),
        ("", "containers: [{name: app}, {name: app}]".to_owned()),
        ("", "containers: [{name: app, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]".to_owned()),
        ("", "containers: [{name: app, resources: {requests: {memory: 512MB}}}]".to_owned()),
        ("", "containers: [{name: app, resources: {requests: {CPU: 1}}}]".to_owned()),
        ("", "containers: [{name: app, resources: [cpu]}]".to_owned()),
        with("restartPolicy: Never"),
        with("tolerations: [{key: gpu, effect: NoShedule}]"),
        with("tolerations: [{operator: Equal}]"),
        with("topologySpreadConstraints: [{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]"),
        with(
            "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {app: web}}]}}",
        ),
        ("replicas: '3',", app.to_owned()),
        ("replicas: -1,", app.to_owned()),
        ("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}},", app.to_owned()),
        ("strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}},", app.to_owned()),
    ];
    let refusals =
        cases.map(|(spec, pod)| refusal_of(&format!("duration: 1m\nmanifests: [{}]", deployment("web", spec, &pod))));
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_policy_with_no_namespace_joins_the_workloads_and_one_that_misses_them_is_named() {
    let (web, range) =
        (deployment("web", "", "containers: [{name: app}]"), limit_range("{type: Container, max: {cpu: 2}}"));
    let in_shop = |manifest: &str| manifest.replacen("metadata: {", "metadata: {namespace: shop, ", 1);
    let joined = load(&format!("duration: 1m\nmanifests: [{}, {range}]", in_shop(&web))).unwrap();
    assert_eq!(shown(&joined.plan().workloads[0].spec.as_ref().unwrap().template.requests), "cpu=2");
    let apart = load(&format!("duration: 1m\nmanifests: [{web}, {}]", in_shop(&range))).unwrap();
    assert!(apart.warnings()[0].to_string().contains("LimitRange `bounds` covers no pod"));
}

#[test]
fn a_deployment_that_only_lends_its_template_is_no_workload() {
    let lender = deployment("web", "replicas: 0,", "containers: [{name: app, resources: {requests: {cpu: 1}}}]");
    let rollout = "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, \
                   spec: {replicas: 3, workloadRef: {kind: Deployment, name: web}, strategy: {canary: {}}}}";
    let scenario = load(&format!("duration: 1m\nmanifests: [{lender}, {rollout}]")).unwrap();
    let [workload] = &scenario.plan().workloads[..] else { panic!("not one workload") };
    assert_eq!((&*workload.name, workload.kind.name()), ("web", "Rollout"));
    assert_eq!(shown(&workload.spec.as_ref().unwrap().template.requests), "cpu=1");
}
