//! `pods`: files of recorded pod lifecycles, each of which becomes a workload.

use std::path::Path;
use std::sync::Arc;

use replicast_model::{Delay, Duration, Lifecycle, Workload, WorkloadKind, WorkloadModel, WorkloadSpec};
use serde_json::json;

use super::at::At;
use super::format::PodsEntry;
use super::recipe::Inputs;
use super::signal::Reader;
use crate::Error;
use crate::objects::{self, Admission};
use crate::problem::Problem;
use crate::trace::TraceOptions;

pub(super) fn options(entry: &PodsEntry, inputs: &Inputs) -> TraceOptions {
    let given = &inputs.options.trace;
    TraceOptions {
        time_zone: entry.time_zone.as_ref().or(given.time_zone.as_ref()).cloned(),
        date_order: entry.date_order.or(given.date_order),
        decimal: given.decimal,
        ..TraceOptions::default()
    }
}

/// `admission` should hold no LimitRange or quota: the requests were recorded after admission.
pub(super) fn workload(
    entry: &PodsEntry,
    at: &At,
    admission: &Admission,
    reader: &mut Reader,
) -> Result<Workload, Error> {
    let stem = || Path::new(&entry.file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = entry.name.as_ref().map_or_else(stem, |name| name.0.clone());
    let (path, options) = (reader.read(&entry.file, at)?, options(entry, reader.inputs));
    let log = reader.inputs.cache.pod_log(&path, &options)?;
    let pods = reader.inputs.cache.pods(&path, &options, reader.window.origin(log.clock))?;
    let (all, inside) = (log.pods.len(), pods.partition_point(|pod| pod.created.elapsed() < reader.window.duration));
    if inside < all {
        let outside = at
            .key("file")
            .error(format!("the run leaves out pods of `{}`: {} of {all}", entry.file, all - inside))
            .help("they end before it or come after it; check `start`, `duration` and `timeZone`");
        if inside == 0 {
            return Err(outside);
        }
        reader.notes.warn(outside);
    }

    let evictable =
        json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": (entry.safe_to_evict == Some(true)).to_string()});
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "recorded", "annotations": evictable},
        "spec": {
            "containers": [{"name": "main", "image": "recorded"}],
            "nodeSelector": at.tree()["nodeSelector"],
            "tolerations": at.tree()["tolerations"],
        },
    });
    let object = objects::workload(&pod, None, admission, &[], &mut Vec::new()).map_err(|problem| {
        at.locate(Problem { pointer: problem.pointer.trim_start_matches("/spec").to_owned(), ..problem })
    })?;
    let at_once = Delay::Fixed(Duration::ZERO);
    let lifecycle = Lifecycle { start: at_once.clone(), ready: Some(at_once.clone()), shutdown: at_once, warmup: None };
    Ok(Workload {
        name: name.into(),
        namespace: None,
        kind: WorkloadKind::Recorded,
        spec: Some(Arc::new(WorkloadSpec { replicas: Some(0), ..object.spec })),
        autoscaler: None,
        model: Arc::new(WorkloadModel { lifecycle, ..WorkloadModel::default() }),
        recorded: Some(pods),
    })
}
