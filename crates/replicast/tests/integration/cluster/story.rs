//! Small scenarios, written as users write them, and what the cluster did in them.

use replicast_cluster::{Cluster, ClusterEvent, ClusterStatus, Misfit, Outlook, Stay};
use replicast_engine::{Observer, Totals};
use replicast_input::{Cache, LoadOptions, Scenario};
use replicast_model::{Plan, Time};

use crate::support::Folder;

/// A scenario. Its parts are YAML in flow style; scans are at 2 s, 12 s and so on, and a node takes 60 s.
#[derive(Clone, Default)]
pub(super) struct Story {
    manifests: Vec<String>,
    groups: Vec<String>,
    cluster: Vec<String>,
    events: Vec<String>,
}

/// A pod template with the label `app`. `spec` is added to its spec.
pub(super) fn template(name: &str, requests: &str, spec: &str) -> String {
    let requests = if requests.contains(':') { requests.to_owned() } else { format!("cpu: {requests}") };
    format!(
        "metadata: {{name: {name}, labels: {{app: {name}}}}}, spec: {{containers: [{{name: main, image: none, resources: {{requests: {{{requests}}}}}}}], {spec}}}"
    )
}

/// A Deployment or DaemonSet around a template.
pub(super) fn controller(kind: &str, name: &str, spec: &str, template: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{{template}}}, {spec}}}}}"
    )
}

pub(super) fn deployment(name: &str, replicas: u32, requests: &str, spec: &str) -> String {
    controller("Deployment", name, &format!("replicas: {replicas}"), &template(name, requests, spec))
}

pub(super) fn budget(app: &str, rule: &str) -> String {
    format!(
        "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {app}}}, spec: {{{rule}, selector: {{matchLabels: {{app: {app}}}}}}}}}"
    )
}

impl Story {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn object(mut self, manifest: impl Into<String>) -> Self {
        self.manifests.push(manifest.into());
        self
    }

    /// A Deployment. `requests` is an amount of CPU, or a list.
    pub(super) fn app(self, name: &str, replicas: u32, requests: &str, spec: &str) -> Self {
        self.object(deployment(name, replicas, requests, spec))
    }

    pub(super) fn priority(self, name: &str, value: i32, more: &str) -> Self {
        self.object(format!("{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: {name}}}, value: {value}, {more}}}"))
    }

    /// A group with its least, first and largest size. Its nodes have 4 cores and 16Gi unless `more` says otherwise.
    pub(super) fn group(mut self, name: &str, [min, initial, max]: [u32; 3], more: &str) -> Self {
        let size = if more.contains("allocatable") { "" } else { "allocatable: {cpu: 4, memory: 16Gi}," };
        self.groups
            .push(format!("{name}: {{min: {min}, initial: {initial}, max: {max}, provision: 60s, {size} {more}}}"));
        self
    }

    /// A key of `cluster`.
    pub(super) fn cluster(mut self, entry: &str) -> Self {
        self.cluster.push(entry.into());
        self
    }

    pub(super) fn flags(self, flags: &str) -> Self {
        self.cluster(&format!("autoscaler: {{{flags}}}"))
    }

    pub(super) fn at(mut self, seconds: u32, event: &str) -> Self {
        self.events.push(format!("{{at: {seconds}s, {event}}}"));
        self
    }

    pub(super) fn scale(self, seconds: u32, workload: &str, replicas: u32) -> Self {
        self.at(seconds, &format!("scale: {{workload: {workload}, replicas: {replicas}}}"))
    }

    pub(super) fn plan(&self) -> Plan {
        let [manifests, groups, cluster, events] =
            [&self.manifests, &self.groups, &self.cluster, &self.events].map(|it| it.join(", "));
        let text = format!(
            "duration: 1d\nmanifests: [{manifests}]\ncluster: {{nodeGroups: {{{groups}}}, {cluster}}}\nevents: [{events}]"
        );
        let folder = Folder::with(&[("story.yaml", &text)]);
        Scenario::load(&folder.path("story.yaml"), &LoadOptions::default(), &Cache::default()).unwrap().plan().clone()
    }

    pub(super) fn until(&self, seconds: i64) -> Told {
        Told::of(self.plan(), seconds)
    }
}

#[derive(Default)]
struct Listener(Vec<(i64, ClusterEvent)>, ClusterStatus);

impl Observer for Listener {
    fn cluster_event(&mut self, now: Time, event: &ClusterEvent, _: &Cluster) {
        self.0.push((now.millis() / 1000, event.clone()));
    }

    fn finish(&mut self, end: Time, cluster: &Cluster) {
        self.1 = cluster.status(end);
    }
}

/// What happened, in whole seconds, and how things stood at the end.
pub(super) struct Told {
    plan: Plan,
    pub(super) events: Vec<(i64, ClusterEvent)>,
    pub(super) status: ClusterStatus,
    pub(super) totals: Totals,
}

impl Told {
    pub(super) fn of(mut plan: Plan, seconds: i64) -> Self {
        plan.duration = Time::from_secs(seconds).elapsed();
        let mut listener = Listener::default();
        let totals = replicast_engine::run(&plan, &mut listener);
        Self { plan, events: listener.0, status: listener.1, totals }
    }

    /// When the events with this reason came.
    pub(super) fn times(&self, reason: replicast_model::Reason) -> Vec<i64> {
        self.events.iter().filter(|(_, event)| event.reason().is_some_and(|it| it.0 == reason)).map(|it| it.0).collect()
    }

    /// Each increase: when, of which group and by how many nodes.
    pub(super) fn increases(&self) -> Vec<(i64, &str, u32)> {
        let increases = self.events.iter().filter_map(|(time, event)| match event {
            ClusterEvent::ScaledUpGroup(it) => {
                Some((*time, &*self.plan.cluster.node_groups[it.group.index()].name, it.to - it.from))
            }
            _ => None,
        });
        increases.collect()
    }

    /// The Ready nodes of each group.
    pub(super) fn sizes(&self) -> Vec<u32> {
        self.status.groups.iter().map(|group| group.counts.nodes).collect()
    }

    /// A workload's pods on each node, in the order of the nodes' names.
    pub(super) fn pods(&self, workload: &str) -> Vec<u32> {
        let is_it = |id: replicast_model::WorkloadId| *self.plan.workloads[id.index()].name == *workload;
        self.status.nodes.iter().map(|node| node.pods.iter().filter(|it| is_it(it.0)).map(|it| it.1).sum()).collect()
    }

    pub(super) fn stays(&self) -> Vec<Stay> {
        self.status.nodes.iter().map(|node| node.stay).collect()
    }

    /// The number of pending pods, which must all be of one workload, and what the nodes have against them.
    #[track_caller]
    pub(super) fn pending(&self) -> (u32, &[(Misfit, u32)]) {
        let [pending] = &self.status.pending[..] else { panic!("{:?}", self.status.pending) };
        (pending.pods, &pending.misfits.reasons)
    }

    pub(super) fn outlook(&self) -> &Outlook {
        &self.status.pending[0].outlook
    }
}
