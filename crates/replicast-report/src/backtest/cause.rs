//! The likely reason for a divergence, and what to do about it.

use replicast_model::{Duration, MetricTarget, Plan};
use replicast_study::backtest::{Cause, Divergence};
use replicast_study::{Series, WorkloadSeries};

use crate::human::{duration, number};

pub(super) fn name(cause: &Cause) -> &'static str {
    match cause {
        Cause::ManualScale(_) => "ManualScale",
        Cause::Rollout => "Rollout",
        Cause::ChangedTarget { .. } => "ChangedTarget",
        Cause::ChangedMinimum(_) => "ChangedMinimum",
        Cause::ChangedMaximum(_) => "ChangedMaximum",
        Cause::CoarseTrace(_) => "CoarseTrace",
        Cause::Timing(_) => "Timing",
        Cause::Follows(_) => "Follows",
        Cause::NearThreshold => "NearThreshold",
        Cause::Unknown => "Unknown",
    }
}

/// A sentence or two, with `backticks` around what one would type.
pub(super) fn words(plan: &Plan, series: Series, divergence: &Divergence) -> String {
    let at = divergence.span.start;
    let workload = match series {
        Series::Workload(id, _) => &*plan.workloads[id.index()].name,
        Series::Group(..) => "",
    };
    let bound =
        |key: &str, count: f64| format!("Likely a changed HPA: the count keeps to a `{key}` of {}.", number(count));
    match &divergence.cause {
        Cause::ManualScale(before) => format!(
            "Likely a manual scale, or a deploy that wrote `replicas`: the count left {} with no such change in the \
             load. Add the event `{{at: {at}, scale: {{workload: {workload}, replicas: {}}}}}`.",
            number(*before),
            divergence.observed
        ),
        Cause::Rollout => format!(
            "Likely a rollout, or pods that restarted: Ready pods came or went with no scaling. Add a `rollout: \
             {workload}` event where that begins."
        ),
        Cause::ChangedTarget { metric, stated, fitting } => format!(
            "Likely a changed HPA: from here on a {metric} target of {} fits, and the scenario has {}. A usage that is \
             off by as much looks the same.",
            target(*fitting),
            target(*stated)
        ),
        Cause::ChangedMinimum(count) => bound("minReplicas", *count),
        Cause::ChangedMaximum(count) => bound("maxReplicas", *count),
        Cause::CoarseTrace(step) => format!(
            "Likely a coarse trace: the load has one value for {} here, and the real HPA saw what happened in between.",
            duration(*step)
        ),
        Cause::Timing(later) => {
            let advice = match series {
                Series::Workload(_, WorkloadSeries::Replicas) => "`behavior`, and `cluster.metricsServer.resolution`",
                Series::Workload(..) => "`lifecycle.ready`",
                Series::Group(..) => "`provision` and the flags under `cluster.autoscaler`",
            };
            let (length, way) = if *later < Duration::ZERO { (-*later, "sooner") } else { (*later, "later") };
            format!("The real change came {} {way}; check {advice}.", duration(length))
        }
        Cause::Follows(other) => format!("This follows from {}.", other.name(plan)),
        Cause::NearThreshold => {
            "Likely chance: the metric was near the edge of the HPA's tolerance, where a little noise decides."
                .to_owned()
        }
        Cause::Unknown => match series {
            Series::Group(..) => "No cause stands out; pods that the scenario leaves out also need nodes.".to_owned(),
            Series::Workload(..) => {
                format!("No cause stands out; `replicast explain --at {at}` shows the simulated side.")
            }
        },
    }
}

fn target(target: MetricTarget) -> String {
    match target {
        MetricTarget::Utilization(percent) => format!("{percent}%"),
        MetricTarget::AverageValue(value) | MetricTarget::Value(value) => number(value.to_f64()),
    }
}
