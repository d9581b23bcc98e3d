//! The flags of a metrics-server Deployment.

use replicast_model::Duration;
use serde_json::Value;

use super::flags::{Flag, container_running};
use crate::problem::Problem;

/// The default of `--metric-resolution`. The project's own manifests and chart set 15s.
const UNFLAGGED: Duration = Duration::from_secs(60);

/// The time between scrapes, if this workload is metrics-server and says it.
pub(crate) fn metric_resolution(workload: &Value, warnings: &mut Vec<Problem>) -> Result<Option<Duration>, Problem> {
    let Some(container) = container_running(workload, |program| program == "metrics-server") else { return Ok(None) };
    match Flag::of_container(container)?.iter().find(|flag| flag.name == "metric-resolution") {
        None => Ok(Some(UNFLAGGED)),
        Some(flag) if flag.is_from_environment() => {
            warnings.push(flag.unread());
            Ok(None)
        }
        Some(flag) => flag.period().map(Some),
    }
}
