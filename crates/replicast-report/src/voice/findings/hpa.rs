//! Findings about metrics: those that fail, and those that mislead.

use replicast_hpa::{CountRule, Direction, MetricCount, MetricFailure, Threshold};
use replicast_input::Setting;
use replicast_model::{MetricSpec, MetricTarget, Milli, Release};
use replicast_study::findings::Fault;

use super::{Advice, Case};
use crate::human::{count, duration};
use crate::voice::events::lacking_container;
use crate::voice::metric;
use crate::voice::quantity::{level, ratio};

impl Case<'_> {
    pub(super) fn never_worked(self, fault: &Fault, replicas: i32) -> Advice {
        let advice = self.fault(fault);
        let why = &advice.message;
        let (name, harm) = (self.name(), self.harm());
        let message =
            format!("The HPA of {name} never worked: {why}. The count sat at {replicas} whatever the load.{harm}");
        Advice { message, ..advice }
    }

    pub(super) fn interrupted(self, fault: &Fault, partial: bool) -> Advice {
        let advice = self.fault(fault);
        let why = &advice.message;
        let (name, when, harm) = (self.name(), self.when(), self.harm());
        let stuck = if partial { "could not scale down" } else { "could not move the count in either direction" };
        Advice { message: format!("The HPA of {name} {stuck} {when}: {why}.{harm}"), ..advice }
    }

    /// A fault as a clause, with its remedy.
    fn fault(self, fault: &Fault) -> Advice {
        let (metric, failure) = match fault {
            Fault::Metric(metric, failure) => (metric, *failure),
            Fault::NoSample(metric) => {
                let reason = replicast_hpa::failure_reason(&metric.source).name();
                let why = format!("no pod was Ready, and none had a sample of {} ({reason})", metric::name(metric));
                return Advice::new(why, "The HPA needs a running pod to measure: find out why there was none.");
            }
            Fault::Ambiguous => {
                return Advice::new(
                    "another HPA selects the same pods (AmbiguousSelector)",
                    "Keep one HPA for these pods.",
                );
            }
            Fault::Disabled => {
                return Advice::new("a count of 0 turns it off (ScalingDisabled)", "Scale the workload to 1 or more.");
            }
            Fault::NoTarget => {
                return Advice::new(
                    "its target did not exist (FailedGetScale)",
                    "Check scaleTargetRef, or delete the HPA with its target.",
                );
            }
        };
        let lacking = self.workload().and_then(|workload| lacking_container(workload, metric, &self.plan().hpa));
        let reason = replicast_hpa::failure_reason(&metric.source).name();
        let why = format!("{} ({reason})", metric::failure(metric, failure, lacking));
        match (failure, lacking) {
            (MetricFailure::MissingRequest(_), Some(container)) => {
                let (resource, request) = (&metric.name, if metric.is_cpu() { "100m" } else { "128Mi" });
                let injected = || self.on_entry(&["containers", container, "injected", "requests", resource], request);
                let remedy = format!(
                    "Give {container} a {resource} request, or scale on a container that has one with a ContainerResource metric."
                );
                Advice::new(why, remedy).trying(
                    self.on_container(container, &format!("resources.requests.{resource}"), request).or_else(injected),
                )
            }
            (MetricFailure::MissingRequest(_) | MetricFailure::NothingRequested, _) => Advice::new(
                why,
                format!("Give every container a {} request, or use an AverageValue target.", metric.name),
            ),
            (MetricFailure::NoUsableSample | MetricFailure::NoPods, _) => {
                Advice::new(why, "The HPA needs a Ready pod to measure: find out why there was none.")
            }
            (MetricFailure::Unavailable, _) => Advice::new(
                why,
                "Restore the metric (kubectl get hpa shows it as <unknown>), and alert on the condition ScalingActive=False.",
            ),
        }
    }

    pub(super) fn shrunk(self, metric: &MetricSpec, arithmetic: &MetricCount, replicas: i32) -> Advice {
        let message = format!(
            "Unready pods shrank the HPA's count for {} {}: {}, but a Value target multiplies that ratio by the Ready pods, so \
             with {} of {replicas} Ready it asked for {}, not {}.{}",
            self.name(),
            self.when(),
            metric::standing(metric, arithmetic),
            arithmetic.basis,
            arithmetic.replicas,
            (arithmetic.ratio * f64::from(replicas)).ceil(),
            self.harm(),
        );
        let remedy = "An AverageValue target does not count Ready pods, so it would not have this effect. \
                      And keep a pod that is merely busy from failing its readiness probe.";
        let MetricTarget::Value(whole) = metric.target else { return Advice::new(message, remedy) };
        let each = Milli((whole.0 / i64::from(replicas.max(1))).max(1));
        Advice::new(message, remedy).trying(self.target(metric, MetricTarget::AverageValue(each)))
    }

    pub(super) fn tolerance(
        self,
        metric: &MetricSpec,
        arithmetic: &MetricCount,
        threshold: Option<Threshold>,
    ) -> Advice {
        let (name, when, standing) = (self.name(), self.when(), metric::standing(metric, arithmetic));
        let mut message = format!(
            "The tolerance held {name} at {} {when}: {standing}, and a ratio of {} is within it.",
            arithmetic.replicas,
            ratio(arithmetic.ratio)
        );
        if let (MetricTarget::AverageValue(each), false) = (metric.target, metric.is_per_pod()) {
            let left = Milli(arithmetic.value.0.saturating_sub(each.0.saturating_mul(arithmetic.basis.into())));
            message += &format!(" That leaves {} with no slot on a pod.", level(metric, left));
        }
        message.extend(threshold.map(|at| format!(" It moves when {}.", metric::reaches(metric, at, Direction::Up))));
        let remedy = "Set behavior.scaleUp.tolerance to 0 (Kubernetes 1.33 with the gate HPAConfigurableTolerance, or 1.35), \
                      or lower the target by a tenth.";
        let flags = self.plan().hpa;
        let gate = Setting::new("cluster.controllerManager.feature-gates", self.gates_with_tolerance());
        let exact = self.on_autoscaler("behavior.scaleUp.tolerance", 0).filter(|_| flags.release >= Release(33));
        let gate = (exact.is_some() && !flags.configurable_tolerance).then_some(gate);
        Advice::new(message + &self.harm(), remedy).trying(exact).trying(gate)
    }

    fn gates_with_tolerance(self) -> String {
        let others = if self.plan().hpa.scale_to_zero { ",HPAScaleToZero=true" } else { "" };
        format!("HPAConfigurableTolerance=true{others}")
    }

    pub(super) fn surge(self, metric: &MetricSpec, arithmetic: &MetricCount, from: i32) -> Advice {
        let (to, times) = (arithmetic.replicas, self.finding.when.count);
        let message = format!(
            "A rollout's surge pod, not load, took {} from {from} to {to} at {}{}. For an AverageValue target the HPA divides \
             {} by all {to} pods, surge included; the ratio of {} is within the tolerance, so it kept {to}.",
            self.name(),
            self.first(),
            if times > 1 { format!(" ({times} such steps in all)") } else { String::new() },
            metric.name,
            ratio(arithmetic.ratio),
        );
        let remedy = "The extra pod stays for a scale-down window at least, and for good if the tolerance covers it. To avoid it, roll out with no surge.";
        let no_surge = serde_json::json!({"maxSurge": 0, "maxUnavailable": 1});
        let is_deployment = self.workload().is_some_and(|each| each.kind == replicast_model::WorkloadKind::Deployment);
        Advice::new(message, remedy)
            .trying(self.on_object("strategy.rollingUpdate", no_surge).filter(|_| is_deployment))
    }

    pub(super) fn held(
        self,
        held: &MetricSpec,
        arithmetic: &MetricCount,
        others_allow: Option<i32>,
        threshold: Option<Threshold>,
    ) -> Advice {
        let why = match arithmetic.rule {
            CountRule::Ratio => format!(
                "and {} x {} still rounds up to {}",
                arithmetic.basis,
                ratio(arithmetic.ratio),
                arithmetic.replicas
            ),
            _ => "which is within the tolerance".to_owned(),
        };
        let mut message = format!(
            "{} was held at {} by {} for {}: {}, {why}.",
            self.name(),
            count(arithmetic.replicas, "pod"),
            metric::name(held),
            duration(self.finding.when.total),
            metric::standing(held, arithmetic),
        );
        let others =
            self.spec().into_iter().flat_map(|spec| &spec.metrics).filter(|each| *each != held).map(metric::name);
        message.extend(
            others_allow.map(|pods| format!(" With {} alone it would go to {pods}.", crate::voice::list(others))),
        );
        message.extend(threshold.map(|at| format!(" A pod goes when {}.", metric::reaches(held, at, Direction::Down))));
        let remedy = "An idle process seldom hands memory back, so memory says little about load. \
                      Scale on something that follows the load, or raise this target.";
        let higher = match held.target {
            MetricTarget::Utilization(..80) => self.target(held, MetricTarget::Utilization(80)),
            MetricTarget::AverageValue(target) => {
                self.target(held, MetricTarget::AverageValue(Milli(target.0.saturating_add(target.0 / 2))))
            }
            _ => None,
        };
        Advice::new(message, remedy).trying(higher)
    }
}
