//! Where each of KEDA's scalers keeps its thresholds (`pkg/scalers/TYPE_scaler.go`, v2.20.2).

use replicast_model::{CPU, MEMORY};

use super::trigger::{number, switch};
use crate::objects::Field;
use crate::problem::Problem;

/// Scaler types; the keys of their threshold, in order of precedence; and its default.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys(&'static str, &'static [&'static str], Option<f64>);

const SCALERS: [Keys; 32] = [
    Keys("prometheus loki dynatrace new-relic sumologic predictkube openstack-metric", &["threshold"], None),
    Keys("azure-data-explorer azure-log-analytics", &["threshold"], None),
    Keys("graphite", &["threshold"], Some(100.0)),
    Keys("influxdb", &["thresholdValue"], None),
    Keys("kafka apache-kafka liiklus nats-jetstream", &["lagThreshold"], Some(10.0)),
    Keys("pulsar", &["msgBacklogThreshold"], Some(10.0)),
    Keys("nsq", &["depthThreshold"], Some(10.0)),
    Keys("azure-eventhub", &["unprocessedEventThreshold"], Some(64.0)),
    Keys("aws-sqs-queue azure-queue", &["queueLength"], Some(5.0)),
    Keys("artemis-queue", &["queueLength"], Some(10.0)),
    Keys("rabbitmq", &["value", "queueLength"], Some(20.0)),
    Keys("activemq", &["targetQueueSize"], Some(10.0)),
    Keys("temporal", &["targetQueueSize"], Some(5.0)),
    Keys("azure-servicebus", &["messageCount"], Some(5.0)),
    Keys("azure-blob", &["blobCount"], Some(5.0)),
    Keys("redis redis-cluster redis-sentinel", &["listLength"], Some(5.0)),
    Keys(
        "redis-streams redis-cluster-streams redis-sentinel-streams",
        &["lagCount", "pendingEntriesCount", "streamLength"],
        Some(5.0),
    ),
    Keys("aws-kinesis-stream aws-dynamodb-streams", &["shardCount"], Some(2.0)),
    Keys("aws-cloudwatch huawei-cloudeye", &["targetMetricValue"], None),
    Keys("gcp-pubsub", &["value", "subscriptionSize"], Some(10.0)),
    Keys("gcp-cloudtasks", &["value"], Some(100.0)),
    Keys("beanstalkd etcd kubernetes-workload", &["value"], None),
    Keys("gcp-stackdriver", &["targetValue"], Some(5.0)),
    Keys("gcp-storage", &["targetObjectCount"], Some(100.0)),
    Keys("metrics-api azure-monitor azure-app-insights aws-dynamodb kubernetes-resource", &["targetValue"], None),
    Keys("elasticsearch elastic-forecast opensearch mssql splunk-observability", &["targetValue"], None),
    Keys("datadog", &["targetValue", "queryValue"], None),
    Keys("mysql mongodb couchdb arangodb", &["queryValue"], None),
    Keys("postgresql cassandra solr", &["targetQueryValue"], None),
    Keys("azure-pipelines", &["targetPipelinesQueueLength"], Some(1.0)),
    Keys("github-runner", &["targetWorkflowQueueLength"], Some(1.0)),
    Keys("openstack-swift", &["objectCount"], Some(2.0)),
];

impl Keys {
    pub(super) fn of(kind: &str) -> Option<Self> {
        SCALERS.into_iter().find(|Self(kinds, ..)| kinds.split(' ').any(|known| known == kind))
    }

    /// The usual key of the threshold.
    pub(super) fn threshold(self) -> &'static str {
        self.1.first().copied().unwrap_or_default()
    }

    /// Whether `key` is the activation threshold's: that of `queueLength` is `activationQueueLength`.
    fn activates(self, key: &str) -> bool {
        let keys = if self.0 == "datadog" { self.1 } else { &self.1[..1] };
        key.strip_prefix("activation").is_some_and(|rest| {
            rest.starts_with(char::is_uppercase) && keys.iter().any(|known| known.eq_ignore_ascii_case(rest))
        })
    }

    /// The threshold and the activation threshold. KEDA ignores keys that it does not know, so near misses are named.
    pub(super) fn read(
        self,
        metadata: Field<'_>,
        warnings: &mut Vec<Problem>,
    ) -> Result<(Option<f64>, Option<f64>), Problem> {
        let (mut default, mut activation) = (self.2, None);
        for field in metadata.entries()? {
            let key = field.name();
            let near = |known: &&str| strsim::damerau_levenshtein(&known.to_lowercase(), &key.to_lowercase()) <= 1;
            if self.activates(key) {
                activation = number(field)?;
            } else if key.strip_suffix("FromEnv").is_some_and(|key| self.1.contains(&key)) {
                default = None;
            } else if !self.1.contains(&key) && (key.starts_with("activation") || self.1.iter().any(near)) {
                let (first, rest) = self.threshold().split_at(1);
                let help = format!("its keys are `{first}{rest}` and `activation{}{rest}`", first.to_uppercase());
                warnings.push(field.problem(format!("`{key}` has no effect on this type of trigger")).help(help));
            }
        }
        let stated = self.1.iter().find_map(|key| number(metadata.get(key)).transpose()).transpose()?;
        Ok((stated.or(default), activation))
    }
}

/// The key and the value of a trigger's threshold, where its metadata or its type's default gives a plain number.
pub(super) fn stated_threshold(kind: &str, metadata: Field<'_>) -> Option<(&'static str, f64)> {
    let keys = if matches!(kind, CPU | MEMORY) { Keys("", &["value"], None) } else { Keys::of(kind)? };
    let key = keys.1.iter().copied().find(|key| metadata.get(key).is_set()).unwrap_or(keys.threshold());
    Some((key, keys.read(metadata, &mut Vec::new()).ok()?.0?))
}

/// For a scaler that measures the length of a queue, whether it counts the messages that are being worked on.
pub(super) fn counts_in_flight(kind: &str, metadata: Field<'_>) -> Result<Option<bool>, Problem> {
    Ok(match kind {
        "aws-sqs-queue" => Some(switch(metadata.get("scaleOnInFlight"))?.unwrap_or(true)),
        "azure-queue" => Some(!metadata.get("queueLengthStrategy").string()?.eq_ignore_ascii_case("visibleonly")),
        // AMQP reports only the ready messages; the management API also the unacknowledged ones.
        "rabbitmq" if metadata.get("mode").text()?.is_none_or(|mode| mode == "QueueLength") => {
            let over_http = match metadata.get("protocol").text()? {
                Some("auto") | None => metadata.get("host").text()?.is_some_and(|host| host.starts_with("http")),
                Some(protocol) => protocol == "http",
            };
            Some(over_http && switch(metadata.get("excludeUnacknowledged"))? != Some(true))
        }
        // A worker pops an item off the list before it starts.
        "redis" | "redis-cluster" | "redis-sentinel" => Some(false),
        // Lag lasts until the offset is committed.
        "kafka" | "apache-kafka" => Some(true),
        _ => None,
    })
}
