//! A digest of a pod template that is the same however the template is spelt.

use replicast_model::{Quantity, Stream};
use serde_json::Value;

/// Digests a tree. The order of keys, empty values, stated defaults and the spelling of quantities play no part, so a
/// manifest and its dump from a cluster agree, and applying one over the other starts no rollout.
pub(super) fn digest(tree: &Value) -> u64 {
    node(tree, false).unwrap_or_default()
}

/// `None` for a value that is as good as absent.
fn node(value: &Value, holds_quantities: bool) -> Option<u64> {
    match value {
        Value::Null | Value::Bool(false) => None,
        Value::Bool(true) => Some(1),
        Value::Number(number) => number.as_f64().map(f64::to_bits),
        Value::String(text) => (!text.is_empty()).then(|| bytes(text)),
        Value::Array(items) => items.iter().map(|item| node(item, false).unwrap_or_default()).reduce(mix),
        Value::Object(map) => {
            let image = map.get("image").and_then(Value::as_str);
            let entry = |(key, value): (&String, &Value)| {
                let digest = match value {
                    _ if is_default(key, value, image) => None,
                    Value::String(text) if holds_quantities => amount(text),
                    Value::Number(number) if holds_quantities => amount(&number.to_string()),
                    _ => node(value, matches!(key.as_str(), "requests" | "limits" | "overhead")),
                };
                Some(mix(bytes(key), digest?))
            };
            map.iter().filter_map(entry).reduce(u64::wrapping_add)
        }
    }
}

/// Whether the API server would fill in this very value. `image` is that of the container which holds the field.
fn is_default(key: &str, value: &Value, image: Option<&str>) -> bool {
    match key {
        "restartPolicy" => image.is_none() && value == "Always",
        "imagePullPolicy" => {
            let name = image.and_then(|image| image.rsplit('/').next()).unwrap_or_default();
            value == if name.ends_with(":latest") || !name.contains(':') { "Always" } else { "IfNotPresent" }
        }
        "dnsPolicy" => value == "ClusterFirst",
        "schedulerName" => value == "default-scheduler",
        "terminationMessagePath" => value == "/dev/termination-log",
        "terminationMessagePolicy" => value == "File",
        "protocol" => value == "TCP",
        "scheme" => value == "HTTP",
        "path" => value == "/",
        "apiVersion" => value == "v1",
        "terminationGracePeriodSeconds" => value == 30,
        "initialDelaySeconds" => value == 0,
        "periodSeconds" => value == 10,
        "timeoutSeconds" | "successThreshold" => value == 1,
        "failureThreshold" => value == 3,
        "defaultMode" => value == 0o644,
        // A copy of `serviceAccountName`.
        "serviceAccount" => true,
        _ => false,
    }
}

fn amount(text: &str) -> Option<u64> {
    text.parse::<Quantity>().ok().map(|quantity| quantity.milli().0.cast_unsigned())
}

fn bytes(text: &str) -> u64 {
    let word = |chunk: &[u8]| chunk.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
    text.as_bytes().chunks(8).map(word).fold(text.len() as u64, mix)
}

fn mix(first: u64, second: u64) -> u64 {
    Stream::new(first).bits(second)
}
