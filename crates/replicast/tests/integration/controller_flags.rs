//! The flags of the controller manager and of the cluster-autoscaler, from a scenario and from a Deployment.

use replicast_model::{Duration, Expander, Release};

use crate::support::{deployment, load, refusal_of};

const GROUPS: &str = "nodeGroups: {general: {min: 1, max: 5, allocatable: {cpu: 4, memory: 16Gi}}}";

fn scenario(manifest: &str, cluster: &str) -> String {
    let web = deployment("web", "", "containers: [{name: app}]");
    format!("duration: 1m\nmanifests: [{web}, {manifest}]\ncluster: {{{GROUPS}, {cluster}}}")
}

fn autoscaler(container: &str) -> String {
    let image = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0";
    deployment("autoscaler", "", &format!("containers: [{{name: main, image: '{image}', {container}}}]"))
}

#[test]
fn releases_are_read_as_tools_print_them() {
    let release = |version| load(&scenario("", &format!("version: {version}"))).unwrap().plan().release();
    let spellings = ["'1.29'", "v1.29.3-eks-adc7111", "1.30", "1.31.1-gke.1678000", "'1.18'"];
    assert_eq!(spellings.map(release), [29, 29, 30, 31, 21].map(Release));
}

#[test]
fn feature_gates_may_be_text_or_a_map() {
    for gates in ["'HPAScaleToZero=true,PodLevelResources=false'", "{HPAScaleToZero: true, PodLevelResources: false}"] {
        let cluster =
            format!("controllerManager: {{feature-gates: {gates}, --horizontal-pod-autoscaler-tolerance: 0.05}}");
        let flags = load(&scenario("", &cluster)).unwrap().plan().hpa;
        assert_eq!((flags.scale_to_zero, flags.pod_level_resources, flags.tolerance), (true, false, 0.05));
    }
}

#[test]
fn a_deployments_arguments_are_read_in_any_spelling() {
    let spellings = [
        "command: [./cluster-autoscaler, --v=4, '--expander=priority,random', --scale-down-unneeded-time=5m, \
         --balance-similar-node-groups, --expendable-pods-priority-cutoff=-1]",
        "args: [-v, 4, --balance-similar-node-groups, --expander, 'priority,random', --scale-down-unneeded-time, 300s, \
         --expendable-pods-priority-cutoff, -1]",
        "command: [sh, -c, 'exec /cluster-autoscaler --expander=\"priority,random\" --scale_down_unneeded_time=5m \
         --balance-similar-node-groups=true --expendable-pods-priority-cutoff=-1']",
    ];
    for container in spellings {
        let scenario = load(&scenario(&autoscaler(container), "")).unwrap();
        let flags = &scenario.plan().cluster.autoscaler;
        assert_eq!(flags.expander, [Expander::Priority, Expander::Random]);
        assert_eq!((flags.scale_down_unneeded_time, flags.balance_similar_node_groups), (Duration::from_mins(5), true));
        assert_eq!(flags.expendable_pods_priority_cutoff, -1);
    }
}

#[test]
fn a_scenarios_flags_win_over_the_deployments() {
    let deployment = autoscaler("args: [--scan-interval=30s, --max-nodes-total=9]");
    let scenario =
        load(&scenario(&deployment, "autoscaler: {scan-interval: 20s, expander: [most-pods, price]}")).unwrap();
    let flags = &scenario.plan().cluster.autoscaler;
    assert_eq!((flags.scan_interval, flags.max_nodes_total), (Duration::from_secs(20), 9));
    assert_eq!(flags.expander, [Expander::MostPods, Expander::Price]);
}

#[test]
fn flags_that_are_not_modelled_are_named_and_their_values_are_not() {
    let deployment = autoscaler(
        "args: [--enable-proactive-scaleup, --force-ds=false, --vendor-token=hunter2, '--scan-interval=$(SCAN)', \
         '--cluster-name=$(NAME)', '--expander=grpc,random']",
    );
    let scenario =
        load(&scenario(&deployment, "controllerManager: {horizontal-pod-autoscaler-upscale-delay: 1m}")).unwrap();
    let warnings: Vec<_> = scenario.warnings().iter().map(|warning| warning.to_string()).collect();
    let words = warnings.iter().map(|warning| warning.split_once(": ").unwrap().1);
    insta::assert_snapshot!(words.collect::<Vec<_>>().join("\n"));
}

#[test]
fn wrong_flags_are_refused_with_what_to_write() {
    let clusters = [
        "autoscaler: {scale-down-uneeded-time: 5m}",
        "autoscaler: {scale-down-unneeded-time: 5}",
        "autoscaler: {scan-interval: 0s}",
        "autoscaler: {expander: leastwaste}",
        "autoscaler: {expander: 'random,priority'}",
        "autoscaler: {cores-total: 320}",
        "controllerManager: {sync-period: 10s}",
        "controllerManager: {feature-gates: HPAScaleToZero}",
        "version: '1.31', controllerManager: {feature-gates: HPAConfigurableTolerance=true}",
        "version: latest",
    ];
    insta::assert_snapshot!(clusters.map(|cluster| refusal_of(&scenario("", cluster))).join("\n"));
}

#[test]
fn cluster_api_annotations_describe_a_group() {
    let machines = "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: gpu, annotations: {\
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '4', \
        cluster.x-k8s.io/autoscaling-options-scaledownunneededtime: 2m, \
        capacity.cluster-autoscaler.kubernetes.io/cpu: '8', capacity.cluster-autoscaler.kubernetes.io/memory: 32G, \
        capacity.cluster-autoscaler.kubernetes.io/gpu-type: nvidia.com/gpu, capacity.cluster-autoscaler.kubernetes.io/gpu-count: '2', \
        capacity.cluster-autoscaler.kubernetes.io/taints: 'gpu=true:NoSchedule,broken'}}}";
    let text =
        scenario(machines, "").replace("nodeGroups: {", "nodeGroups: {gpu: {allocatable: {cpu: 7, memory: 30G}}, ");
    let scenario = load(&text).unwrap();
    let group = scenario.plan().cluster.node_groups.iter().find(|group| group.name == "gpu").unwrap();
    assert_eq!((group.min, group.max, group.taints.len()), (0, 4, 1));
    assert_eq!(group.options.scale_down_unneeded_time, Some(Duration::from_mins(2)));
    assert_eq!(group.described.as_ref().unwrap().amount("nvidia.com/gpu").units(), 2);
}
