//! A HorizontalPodAutoscaler of any API version, defaulted and validated as the API server does.

pub(crate) mod behavior;
mod convert;
pub(crate) mod metric;

use std::borrow::Cow;

use replicast_model::{CPU, HpaFlags, HpaSpec, MetricSource, MetricSpec, MetricTarget, Release};
use serde_json::Value;

use crate::Error;
use crate::objects::Field;
use crate::problem::Problem;

pub(crate) use convert::to_v2;

/// An HPA as the controller gets it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HpaObject<'a> {
    /// `scaleTargetRef.kind`.
    pub(crate) target_kind: &'a str,
    /// `scaleTargetRef.name`.
    pub(crate) target_name: &'a str,
    pub(crate) spec: HpaSpec,
    /// Fields that the API server drops. Each is among the warnings too.
    pub(crate) no_effect: Vec<Problem>,
}

/// Reads an HPA for a cluster with these flags.
pub(crate) fn read<'a>(
    manifest: &'a Value,
    flags: &HpaFlags,
    warnings: &mut Vec<Problem>,
) -> Result<HpaObject<'a>, Problem> {
    let target = Field::root(manifest).get("spec").get("scaleTargetRef");
    let if_patch = "if this is a patch, apply it to the HPA first, or give its values with --set";
    target.required(|target| Ok(target.value())).map_err(|problem| problem.help(if_patch))?;
    let target_kind = target.get("kind").required(Field::text)?;
    let target_name = target.get("name").required(Field::text)?;

    let mut no_effect = Vec::new();
    let v2 = to_v2(manifest, &mut no_effect)?;
    let converted = matches!(v2, Cow::Owned(_));
    let relocate = |problem| if converted { convert::relocate(problem, manifest) } else { problem };
    let mut dropped = Vec::new();
    let spec = spec(Field::root(&v2).get("spec"), flags, &mut dropped).map_err(relocate)?;
    no_effect.extend(dropped.into_iter().map(relocate));
    warnings.extend_from_slice(&no_effect);
    Ok(HpaObject { target_kind, target_name, spec, no_effect })
}

/// The same HPA as an `autoscaling/v2` manifest, with no status.
///
/// # Errors
/// If it is not an HPA that the API server could convert.
pub fn hpa_as_v2(manifest: &Value) -> Result<Value, Error> {
    let mut v2 = to_v2(manifest, &mut Vec::new()).map_err(|problem| Error::new(problem.message))?.into_owned();
    if let Some(fields) = v2.as_object_mut() {
        fields.insert("apiVersion".to_owned(), "autoscaling/v2".into());
        fields.shift_remove("status");
    }
    Ok(v2)
}

/// `SetDefaults_HorizontalPodAutoscaler` and `validateHorizontalPodAutoscalerSpec`.
fn spec(spec: Field<'_>, flags: &HpaFlags, dropped: &mut Vec<Problem>) -> Result<HpaSpec, Problem> {
    let (min, max) = (spec.get("minReplicas"), spec.get("maxReplicas"));
    let (min_replicas, max_replicas) = (min.int()?.unwrap_or(1), max.required(Field::int)?);
    if max_replicas < min_replicas.max(1) {
        return Err(match max_replicas {
            ..1 => max.must("be at least 1"),
            _ => max.must(format_args!("be at least `minReplicas`, which is {min_replicas}")),
        });
    }

    let mut metrics = spec.get("metrics").each(|each| metric::read(each, flags, dropped))?;
    if metrics.is_empty() {
        let target = MetricTarget::Utilization(80);
        metrics.push(MetricSpec { source: MetricSource::Resource, name: CPU.to_owned(), target });
    }
    if flags.release < Release(27) {
        store_as_v1(&mut metrics);
    }

    match min_replicas {
        ..0 => Err(min.must("be at least 1")),
        0 if !flags.scale_to_zero => Err(min.must("be at least 1").help(
            "0 needs a feature gate; if the cluster has it, set \
             cluster.controllerManager.feature-gates to HPAScaleToZero=true",
        )),
        0 if metrics.iter().all(MetricSpec::is_per_pod) => {
            Err(min.must("be at least 1 unless there is an Object or External metric"))
        }
        _ => {
            let behavior = behavior::read(spec.get("behavior"), flags, dropped)?;
            Ok(HpaSpec { min_replicas, max_replicas, metrics, behavior })
        }
    }
}

/// Older releases store an HPA as `autoscaling/v1`, which keeps one CPU utilization target and puts it last.
fn store_as_v1(metrics: &mut Vec<MetricSpec>) {
    let is_cpu_target = |each: &mut MetricSpec| {
        each.source == MetricSource::Resource && each.name == CPU && matches!(each.target, MetricTarget::Utilization(_))
    };
    let first = metrics.extract_if(.., is_cpu_target).reduce(|first, _| first);
    metrics.extend(first);
}
