//! Services, which the scheduler spreads pods by, and APIServices, which serve the HPA its metrics.

use replicast_model::{MetricsApi, Selector};
use serde_json::Value;

use super::{Field, meta};
use crate::problem::Problem;

/// A Service's namespace and selector, if it has a selector.
pub(crate) fn service(object: &Value) -> Result<Option<(String, Selector)>, Problem> {
    let selector = Field::root(object).get("spec").get("selector").map_selector()?;
    Ok((!selector.0.is_empty()).then_some((meta(object)?.namespace.to_owned(), selector)))
}

/// The metrics API that an APIService registers, and whether the HPA controller's client knows that version.
pub(crate) fn api_service(object: &Value) -> Result<Option<(MetricsApi, bool)>, Problem> {
    let spec = Field::root(object).get("spec");
    let (api, versions): (_, &[&str]) = match spec.get("group").text()? {
        Some("metrics.k8s.io") => (MetricsApi::Resource, &["v1beta1"]),
        Some("custom.metrics.k8s.io") => (MetricsApi::Custom, &["v1beta1", "v1beta2"]),
        Some("external.metrics.k8s.io") => (MetricsApi::External, &["v1beta1"]),
        _ => return Ok(None),
    };
    Ok(Some((api, versions.contains(&spec.get("version").required(Field::text)?))))
}
