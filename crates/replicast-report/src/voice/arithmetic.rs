//! One metric's way from its samples to a count, step by step.

use std::collections::BTreeMap;

use replicast_hpa::{CountRule, MetricCount, MetricFailure, PodGroup, PodStatus, Reading, Standing};
use replicast_input::snapshot::{Guess, SampleGap};
use replicast_model::{MetricSpec, MetricTarget, Milli, Quantity, Release};

use super::account::Account;
use super::quantity::{level, ratio, unrounded};
use super::{count, list, metric};

impl Account<'_> {
    /// The sentences on the metric at `index`.
    pub(super) fn arithmetic(&self, index: usize) -> Vec<String> {
        let (spec, mut lines) = (&self.controller.spec().metrics[index], Vec::new());
        match &self.decision.metrics[index] {
            Ok(count) => {
                lines.push(self.measurement(index, spec, count));
                lines.extend(self.set_aside(index, spec));
                lines.extend(self.filled_in(spec, count));
                lines.push(self.conclusion(spec, count));
                lines.extend(self.thousandths(index, spec, count));
            }
            Err(failure) => {
                lines.extend(self.set_aside(index, spec));
                let no_sample = matches!(failure, MetricFailure::Unavailable | MetricFailure::NoUsableSample);
                lines.push(if no_sample && !lines.is_empty() {
                    "That leaves no sample, so the metric fails.".to_owned()
                } else {
                    format!("It fails: {}.", self.failure(index, *failure))
                });
            }
        }
        lines
    }

    /// Why the metric at `index` gave no count.
    pub(super) fn failure(&self, index: usize, failure: MetricFailure) -> String {
        let (spec, pods) = (&self.controller.spec().metrics[index], self.pods(index));
        let gap = pods.iter().find_map(|pod| pod.gap.as_ref());
        match (failure, gap) {
            _ if self.guesses.contains(&Guess::NoReply(index)) => {
                format!("these files have no value for {}", metric::name(spec))
            }
            (MetricFailure::Unavailable | MetricFailure::NoUsableSample, Some(gap)) => {
                format!("no pod has a usable sample of {}, since {}", metric::name(spec), sample_gap(spec, gap))
            }
            (MetricFailure::MissingRequest(group), _) => {
                let named = pods.get(group).and_then(|pod| pod.lacks_request.as_deref());
                metric::failure(spec, failure, named.or_else(|| self.lacking(spec)))
            }
            _ => metric::failure(spec, failure, None),
        }
    }

    fn groups(&self, index: usize) -> &[PodGroup] {
        match self.observation.readings.get(index) {
            Some(Reading::Pods(groups)) => groups,
            _ => &[],
        }
    }

    fn standing(&self, spec: &MetricSpec, group: &PodGroup) -> Standing {
        group.standing(self.decision.time, spec.is_cpu(), self.controller.flags())
    }

    /// The value, and its ratio to the target.
    fn measurement(&self, index: usize, spec: &MetricSpec, found: &MetricCount) -> String {
        let (value, target, quotient) = (level(spec, found.value), metric::target(spec), ratio(found.ratio));
        let counted = || self.groups(index).iter().filter(|group| self.standing(spec, group) == Standing::Ready);
        let pods = count(found.pods.ready, "pod");
        match (spec.target, found.utilization) {
            (_, Some(percent)) if self.has_percent_only(index) => {
                format!("It is {percent}% of the requests of {pods}: {percent}% / {target} is a ratio of {quotient}.")
            }
            (_, Some(percent)) => {
                let requested: i128 = counted()
                    .map(|group| i128::from(group.request.map_or(0, |each| each.0)) * i128::from(group.count))
                    .sum();
                let request = level(spec, Milli((requested / i128::from(found.pods.ready.max(1))) as i64));
                format!(
                    "The mean of {pods} is {value}, or {percent}% of the {request} requested: {percent}% / {target} is a ratio of {quotient}."
                )
            }
            _ if spec.is_per_pod() => {
                let samples = counted().filter_map(|group| Some(level(spec, group.sample?.value)));
                let each = if self.pods(index).len() > 1 { format!(" ({})", list(samples)) } else { String::new() };
                format!("The mean of {pods}{each} is {value}: {value} / {target} is a ratio of {quotient}.")
            }
            (MetricTarget::AverageValue(_), _) if found.basis == 0 => {
                format!("It is {value}, and there is no pod to share it.")
            }
            (MetricTarget::AverageValue(each), _) => {
                format!(
                    "It is {value} for {}: {value} / ({} x {}) is a ratio of {quotient}.",
                    count(found.basis, "pod"),
                    found.basis,
                    level(spec, each)
                )
            }
            _ if found.pods.unready > 0 && found.rule == CountRule::Ratio => format!(
                "It is {value}: {value} / {target} is a ratio of {quotient}. A Value target counts only Ready pods, which leaves out {}.",
                found.pods.unready
            ),
            _ => format!("It is {value}: {value} / {target} is a ratio of {quotient}."),
        }
    }

    /// The pods whose samples do not count as they are, by reason.
    fn set_aside(&self, index: usize, spec: &MetricSpec) -> Vec<String> {
        let mut reasons: BTreeMap<(&str, String), (u32, Vec<&str>)> = BTreeMap::new();
        for (place, group) in self.groups(index).iter().enumerate() {
            let pod = self.pods(index).get(place);
            let aside = |why: &str| ("The HPA sets aside", format!(": {why}"));
            let reason = match (self.standing(spec, group), group.status) {
                (Standing::Ready, _) => continue,
                (Standing::Unlisted, _) => ("The reply also covers", ", which the target does not have".to_owned()),
                (Standing::Ignored, _) => ("The HPA ignores", ": being deleted, or failed".to_owned()),
                (Standing::Missing, _) => {
                    let gap = pod.and_then(|pod| pod.gap.as_ref());
                    let why =
                        gap.map(|gap| format!(": {}, and that drops the pod's whole sample", sample_gap(spec, gap)));
                    ("There is no sample from", why.unwrap_or_default())
                }
                (_, PodStatus::Pending) => aside("still Pending"),
                (_, PodStatus::Started { not_ready: false, .. }) => {
                    aside("newly started, and the sample began before it was Ready")
                }
                _ => aside("not yet Ready, so the CPU use is taken for start-up work"),
            };
            let (pods, names) = reasons.entry(reason).or_default();
            *pods += group.count;
            names.extend(pod.map(|pod| pod.name.as_str()));
        }
        let line = |((what, why), (pods, names)): ((&str, String), (u32, Vec<&str>))| match names.len() {
            0 => format!("{what} {}{why}.", count(pods, "pod")),
            _ => format!("{what} {} ({}){why}.", count(pods, "pod"), list(names)),
        };
        reasons.into_iter().map(line).collect()
    }

    fn filled_in(&self, spec: &MetricSpec, found: &MetricCount) -> Option<String> {
        let filled = ratio(found.filled_ratio.filter(|_| found.ratio != 1.0)?);
        let assumed = match spec.target {
            _ if found.ratio > 1.0 => "pods that are set aside or have no sample count as 0".to_owned(),
            MetricTarget::Utilization(percent) => {
                let percent = if self.controller.flags().release >= Release(26) { percent.max(100) } else { 100 };
                format!("pods with no sample count as {percent}% of their request")
            }
            _ => "pods with no sample count as being at the target".to_owned(),
        };
        Some(format!("To be cautious, {assumed}, which makes the ratio {filled} over {}.", count(found.basis, "pod")))
    }

    fn conclusion(&self, spec: &MetricSpec, found: &MetricCount) -> String {
        let (last, replicas) = (found.filled_ratio.unwrap_or(found.ratio), found.replicas);
        let tolerance = self.controller.tolerance();
        let product = unrounded(last * f64::from(found.basis));
        let sum = match (found.rule, spec.target) {
            (CountRule::WithinTolerance, _) => {
                return format!(
                    "That is within the tolerance, {} to {}, so it asks for {replicas}.",
                    ratio(1.0 - tolerance.down),
                    ratio(1.0 + tolerance.up)
                );
            }
            (CountRule::Reversed, _) => {
                return format!("That is on the other side of 1, so it asks for no change: {replicas}.");
            }
            (CountRule::WrongWay, _) => {
                return format!(
                    "The count of {product} would move against that ratio, so it asks for no change: {replicas}."
                );
            }
            _ if replicas == i32::MIN => {
                return "The count is too large for 32 bits, so the controller takes it for a negative one.".to_owned();
            }
            (_, MetricTarget::AverageValue(each)) if !spec.is_per_pod() => {
                format!(
                    "{} / {} is {}",
                    level(spec, found.value),
                    level(spec, each),
                    unrounded(found.value.0 as f64 / each.0 as f64)
                )
            }
            (_, MetricTarget::Value(_)) if self.decision.current == 0 => {
                format!("From no pods, the count is the ratio, {product}")
            }
            (_, MetricTarget::Value(_)) => {
                format!("{} x {} is {product}", count(found.basis, "Ready pod"), ratio(last))
            }
            _ => format!("{} x {} is {product}", count(found.basis, "pod"), ratio(last)),
        };
        if sum.ends_with(&format!(" {replicas}")) {
            format!("{sum}, so it asks for {replicas}.")
        } else {
            format!("{sum}, which rounds up: it asks for {replicas}.")
        }
    }

    /// What the `m` means, where kubectl would show one on a large value.
    fn thousandths(&self, index: usize, spec: &MetricSpec, found: &MetricCount) -> Option<String> {
        let reported = self.details.get(index)?.reported;
        let value = reported.or(Some(found.value).filter(|_| spec.is_per_pod() && found.utilization.is_none()))?;
        let source = if reported.is_some() {
            "The HPA's status, from an earlier sync, has"
        } else {
            "kubectl would show this as"
        };
        let puzzling = value.0 % 1000 != 0 && value.0.unsigned_abs() > 1000 && !spec.is_cpu();
        puzzling.then(|| {
            format!(
                "{source} {}. The m means thousandths, so that is {}.",
                Quantity::from_milli(value.0),
                level(spec, value)
            )
        })
    }
}

fn sample_gap(spec: &MetricSpec, gap: &SampleGap) -> String {
    match (gap, spec.container()) {
        (SampleGap::NoValue(container), _) => {
            format!("the metrics reply lists container {container} with no {} value", spec.name)
        }
        (SampleGap::NoContainer, Some(container)) => format!("the metrics reply does not list container {container}"),
        (SampleGap::NoContainer, None) => "the metrics reply lists no container".to_owned(),
    }
}
