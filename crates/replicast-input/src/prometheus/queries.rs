//! PromQL over the metrics of cAdvisor and kube-state-metrics.

use replicast_model::Duration;

use super::ImportOptions;
use crate::Error;

/// The labels by which managed clusters name a node's group.
const GROUP_LABELS: [&str; 5] = [
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
];
/// A character of a ReplicaSet's hash (`rand.SafeEncodeString`), which has no vowels.
const HASH: &str = "[0-9b-df-hj-np-tv-z]";
/// The API server cuts a generated name to this length before it adds five characters (`MaxGeneratedNameLength`).
const LONGEST_PREFIX: usize = 58;

/// Makes the queries of an import. Each takes the `max` of series that two scrapes or exporters both report.
pub(super) struct Queries<'a> {
    options: &'a ImportOptions,
    /// The user's matchers, each with a comma before it.
    common: String,
}

impl<'a> Queries<'a> {
    pub(super) fn new(options: &'a ImportOptions) -> Result<Self, Error> {
        let matcher = |label: &String| {
            let (key, value) = label.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(|| {
                Error::new(format!("--label `{label}` has no key and value")).help("write it like cluster=prod")
            })?;
            Ok(format!(",{}={}", label_name(key), literal(value.trim_matches('"'))))
        };
        Ok(Self { options, common: options.labels.iter().map(matcher).collect::<Result<_, Error>>()? })
    }

    fn select(&self, metric: &str, matchers: &str) -> String {
        format!("{metric}{{namespace={},{matchers}{}}}", literal(&self.options.namespace), self.common)
    }

    fn pods(&self, workload: &str) -> String {
        let generated = || {
            let (name, prefix) = (regex_lite::escape(workload), format!("{workload}-"));
            let of_replica_set = match prefix.len() + 11 > LONGEST_PREFIX {
                true => {
                    format!("{}{HASH}*-?", regex_lite::escape(&prefix[..prefix.floor_char_boundary(LONGEST_PREFIX)]))
                }
                false => format!("{name}-{HASH}{{5,10}}-"),
            };
            format!("{of_replica_set}[a-z0-9]{{5}}|{name}-[0-9]+")
        };
        format!("pod=~{}", literal(&self.options.pods.clone().unwrap_or_else(generated)))
    }

    /// The sum over a workload's containers, which is 0 and not a gap while it has no replicas.
    fn total(&self, workload: &str, metric: &str, of_container: impl Fn(String) -> String) -> String {
        // cAdvisor also reports each pod as a whole, and its sandbox.
        let only = self.options.container.as_ref().map(|name| format!("container={}", literal(name)));
        let containers = only.as_deref().unwrap_or(r#"container!="",container!="POD""#);
        let each = of_container(self.select(metric, &format!("{},{containers}", self.pods(workload))));
        format!("sum(max by (pod, container) ({each})) or ({}) == 0", self.replicas(workload))
    }

    pub(super) fn cpu(&self, workload: &str) -> String {
        let window = self.options.window.millis();
        self.total(workload, "container_cpu_usage_seconds_total", |seconds| format!("rate({seconds}[{window}ms])"))
    }

    pub(super) fn memory(&self, workload: &str) -> String {
        self.total(workload, "container_memory_working_set_bytes", |bytes| bytes)
    }

    fn first_of(&self, workload: &str, metrics: &[(&str, &str)]) -> String {
        let one = |(metric, key): &(&str, &str)| {
            format!("max({})", self.select(metric, &format!("{key}={}", literal(workload))))
        };
        metrics.iter().map(one).collect::<Vec<_>>().join(" or ")
    }

    pub(super) fn replicas(&self, workload: &str) -> String {
        let metrics = [
            ("kube_deployment_spec_replicas", "deployment"),
            ("kube_statefulset_replicas", "statefulset"),
            ("kube_horizontalpodautoscaler_status_desired_replicas", "horizontalpodautoscaler"),
        ];
        self.first_of(workload, &metrics)
    }

    pub(super) fn ready(&self, workload: &str) -> String {
        let metrics = [
            ("kube_deployment_status_replicas_ready", "deployment"),
            ("kube_deployment_status_replicas_available", "deployment"),
            ("kube_statefulset_status_replicas_ready", "statefulset"),
        ];
        self.first_of(workload, &metrics)
    }

    /// The labels that may name a node's group, as `kube_node_labels` spells them.
    pub(super) fn group_labels(&self) -> Vec<String> {
        let keys = self.options.node_label.as_deref().map_or(GROUP_LABELS.to_vec(), |key| vec![key]);
        keys.into_iter().map(|key| label_name(&format!("label_{key}"))).collect()
    }

    /// Ready nodes, by group where kube-state-metrics exports the label.
    pub(super) fn nodes(&self) -> String {
        let (groups, common) = (self.group_labels().join(", "), &self.common);
        let ready = format!(r#"max by (node) (kube_node_status_condition{{condition="Ready",status="true"{common}}})"#);
        let labels = format!(r#"topk by (node) (1, kube_node_labels{{node!=""{common}}})"#);
        format!("sum by ({groups}) ({ready} * on (node) group_left ({groups}) {labels} or on (node) {ready})")
    }

    /// When each pod was bound, had all its containers running, and was Ready. The least value is the first time.
    pub(super) fn lifecycle(&self, workload: &str, step: Duration) -> [String; 3] {
        ["kube_pod_status_scheduled_time", "kube_pod_container_state_started", "kube_pod_status_ready_time"].map(
            |metric| {
                let each = self.select(metric, &self.pods(workload));
                format!("max by (pod, uid) (min_over_time({each}[{}ms]))", step.millis())
            },
        )
    }
}

/// A PromQL string. JSON's escapes are all Go's too.
fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A key with `_` for each character that a label's name cannot have.
fn label_name(key: &str) -> String {
    key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
