//! An HPA's decision in full: the arithmetic, the rule that was binding, and what would move the count.

use replicast_hpa::{
    Binding, Controller, Decision, Direction, Limit, Observation, Outlook, Proposal, Rescale, Trigger, Verdict,
    request_of,
};
use replicast_input::snapshot::{Detail, Guess, NamedPod};
use replicast_model::{Duration, MetricSpec, MetricTarget, PodTemplate, Time};
use serde_json::{Value, json};

use super::{binding_name, count, decision, list, metric, status};
use crate::human::{Clock, duration};
use crate::{Doc, Tone};

/// One sync, with all that is known about it.
#[derive(Clone, Copy)]
pub(super) struct Account<'a> {
    pub(super) controller: &'a Controller,
    pub(super) observation: &'a Observation,
    pub(super) decision: &'a Decision,
    /// The clock of a run. With none, moments are told by how far ahead they are.
    pub(super) clock: Option<Clock>,
    pub(super) template: Option<&'a PodTemplate>,
    /// What a snapshot knows of each metric.
    pub(super) details: &'a [Detail],
    pub(super) guesses: &'a [Guess],
    /// When KEDA takes the count out of the HPA's hands, if its cooldown is running.
    pub(super) cooldown_ends: Option<Time>,
}

impl<'a> Account<'a> {
    /// The latest sync of a controller, if it has run.
    pub(super) fn of(controller: &'a Controller, observation: &'a Observation) -> Option<Self> {
        Some(Self {
            controller,
            observation,
            decision: controller.decision()?,
            clock: None,
            template: None,
            details: &[],
            guesses: &[],
            cooldown_ends: None,
        })
    }

    pub(super) fn pods(&self, index: usize) -> &'a [NamedPod] {
        self.details.get(index).map_or(&[], |detail| &detail.pods)
    }

    /// Whether only the percent of a utilization is known, and not what it is a percent of.
    pub(super) fn has_percent_only(&self, index: usize) -> bool {
        let by_request = matches!(self.controller.spec().metrics[index].target, MetricTarget::Utilization(_));
        by_request && self.guesses.contains(&Guess::ValueFromStatus(index))
    }

    /// The container of the template that has no request for a metric.
    pub(super) fn lacking(&self, metric: &'a MetricSpec) -> Option<&'a str> {
        request_of(self.template?, &metric.name, metric.container(), self.controller.flags()).err()
    }

    /// Why the count is what it is, in a clause.
    pub(super) fn reason(&self) -> String {
        decision::reason(self.controller.spec(), self.decision, &|index, failure| self.failure(index, failure))
    }

    /// `stays at 3: cpu is 52% against a target of 50%, which is within the tolerance`.
    pub(super) fn line(&self) -> String {
        format!("{}: {}", decision::outcome(self.decision), self.reason())
    }

    pub(super) fn tone(&self) -> Tone {
        match self.decision.binding() {
            Binding::Failed | Binding::Disabled => Tone::Bad,
            Binding::MaxReplicas => Tone::Warning,
            _ => Tone::Neutral,
        }
    }

    /// `at 10:42:15`, `in 5m`.
    fn at(&self, time: Time) -> String {
        match self.clock {
            Some(clock) => format!("at {}", clock.moment_near(time, self.decision.time)),
            None => format!("in {}", duration(time - self.decision.time)),
        }
    }

    /// The arithmetic, and what would move the count.
    pub(super) fn doc(&self) -> Doc {
        let mut doc = Doc::new();
        for (index, spec) in self.controller.spec().metrics.iter().enumerate().take(self.decision.metrics.len()) {
            let mut body = Doc::new();
            for line in self.arithmetic(index) {
                body.paragraph(line);
            }
            doc.item(Tone::Neutral, format!("{}, target {}", metric::title(spec), metric::target(spec)), body);
        }
        let steps = self.decision.proposal().map(|proposal| self.steps(proposal)).unwrap_or_default();
        for (title, lines) in [
            ("From the metrics to the count", steps),
            ("What would move it", self.movers(&self.controller.outlook(self.observation))),
        ] {
            if !lines.is_empty() {
                doc.heading(title).list(lines);
            }
        }
        doc
    }

    /// The decision as an HPA's status and events show it, with its reasons beside it.
    pub(super) fn json(&self) -> Value {
        let (spec, outlook) = (self.controller.spec(), self.controller.outlook(self.observation));
        let rescale =
            |rescale: Rescale| json!({"after": rescale.time - self.decision.time, "replicas": rescale.replicas});
        let trigger = |trigger: &Trigger| {
            let thresholds = trigger.thresholds.iter().map(|each| {
                json!({"metric": spec.metrics[each.metric].name, "value": (!self.has_percent_only(each.metric)).then(|| status::quantity(each.value)), "utilization": each.utilization})
            });
            json!({"thresholds": Value::from_iter(thresholds), "rescale": rescale(trigger.rescale)})
        };
        let mut json = status::observed(self);
        json["currentReplicas"] = self.decision.current.into();
        json["binding"] = binding_name(self.decision.binding()).into();
        json["message"] = self.line().into();
        json["metrics"] = (0..self.decision.metrics.len()).map(|index| self.metric_json(index)).collect();
        json["steps"] = self.decision.proposal().map(|proposal| self.steps(proposal)).unwrap_or_default().into();
        json["wouldMove"] = json!({
            "ahead": outlook.ahead.map(rescale),
            "up": Value::from_iter(outlook.up.iter().map(trigger)),
            "down": outlook.down.as_ref().map(trigger),
            "messages": self.movers(&outlook),
        });
        json
    }

    fn metric_json(&self, index: usize) -> Value {
        let spec = &self.controller.spec().metrics[index];
        let mut json = json!({"type": spec.source.type_name(), "name": spec.name, "target": metric::target(spec)});
        if let Ok(found) = self.decision.metrics[index] {
            let pods = found.pods;
            json["value"] = (!self.has_percent_only(index)).then(|| found.value.to_f64()).into();
            json["utilization"] = found.utilization.into();
            json["ratio"] = found.filled_ratio.unwrap_or(found.ratio).into();
            json["replicas"] = found.replicas.into();
            json["pods"] =
                json!({"ready": pods.ready, "unready": pods.unready, "missing": pods.missing, "ignored": pods.ignored});
        }
        json["message"] = self.arithmetic(index).join(" ").into();
        json
    }

    /// Each rule that took the count from what the metrics asked for to what it is.
    fn steps(&self, proposal: &Proposal) -> Vec<String> {
        let (spec, (up, down)) = (self.controller.spec(), self.controller.windows());
        let (wanted, stabilized, mut lines) = (proposal.replicas, proposal.stabilized, Vec::new());
        if spec.metrics.len() > 1 {
            lines.push(format!(
                "The largest count wins: {wanted}, for {}.",
                metric::name(&spec.metrics[proposal.metric])
            ));
        }
        if decision::rests_on_minimum(spec, self.decision) {
            lines.push(format!("{wanted} becomes {0}, since minReplicas is {0}.", spec.min_replicas));
            return lines;
        }
        if let Some(until) = proposal.held_until {
            let (name, length, extreme) =
                if stabilized < wanted { ("scale-up", up, "lowest") } else { ("scale-down", down, "highest") };
            let pushes = if stabilized > self.decision.current && stabilized > wanted {
                " With no behavior, it may even raise the count."
            } else {
                ""
            };
            lines.push(format!(
                "The {name} window goes by the {extreme} proposal of the last {length}, which makes it {stabilized}, not {wanted}. That proposal expires {}.{pushes}",
                self.at(until)
            ));
        }
        lines.extend(proposal.limit.map(|limit| {
            format!(
                "{stabilized} becomes {}, since {}.",
                self.decision.replicas,
                decision::limit(spec, limit, self.decision.replicas)
            )
        }));
        lines
    }

    fn movers(&self, outlook: &Outlook) -> Vec<String> {
        let (spec, replicas, mut lines) = (self.controller.spec(), self.decision.replicas, Vec::new());
        let paced = self
            .decision
            .proposal()
            .is_some_and(|each| matches!(each.limit, Some(Limit::Policy { .. } | Limit::Doubling)));
        lines.extend(outlook.ahead.filter(|next| self.cooldown_ends.is_none_or(|end| next.time < end)).map(|next| {
            let step = if paced { "the next step is allowed" } else { "the count moves" };
            format!("If the metrics stay as they are, {step} {}, to {}.", self.at(next.time), next.replicas)
        }));
        lines.extend(outlook.down.iter().map(|trigger| self.trigger(trigger, Direction::Down)));
        lines.extend(outlook.up.iter().map(|trigger| self.trigger(trigger, Direction::Up)));
        match self.decision.verdict {
            Verdict::Disabled => {
                lines.push("Scaling the target to 1 or more by hand turns the HPA on again.".to_owned())
            }
            Verdict::Ambiguous => lines.push("Nothing, until only one HPA selects these pods.".to_owned()),
            Verdict::MetricsFailed if outlook.up.is_empty() => {
                lines.push("Nothing, whatever the load, until the metrics can be read.".to_owned())
            }
            _ if self.decision.rescaled() => {}
            _ => {
                if self.decision.metrics.iter().any(Result::is_err) {
                    lines.push("No pod goes while a metric fails.".to_owned());
                } else if replicas <= spec.min_replicas {
                    lines.push(format!("No pod can go: minReplicas is {}.", spec.min_replicas));
                }
                lines.extend(
                    (replicas >= spec.max_replicas)
                        .then(|| format!("No pod can be added: maxReplicas is {}.", spec.max_replicas)),
                );
            }
        }
        lines
    }

    /// `A pod goes when the mean of memory_usage_bytes is 22M or less, and has been for 5m.`
    fn trigger(&self, trigger: &Trigger, direction: Direction) -> String {
        let (spec, (up, down)) = (self.controller.spec(), self.controller.windows());
        let reached = trigger.thresholds.iter().map(|each| {
            match each.utilization.filter(|_| self.has_percent_only(each.metric)) {
                Some(percent) => metric::reaches_percent(&spec.metrics[each.metric], percent, direction),
                None => metric::reaches(&spec.metrics[each.metric], *each, direction),
            }
        });
        let change = trigger.rescale.replicas.abs_diff(self.decision.replicas);
        let (event, window) = match (direction, change) {
            (Direction::Down, 1) => ("A pod goes".to_owned(), down),
            (Direction::Down, _) => (format!("{} go", count(change, "pod")), down),
            (Direction::Up, 1) => ("A pod is added".to_owned(), up),
            (Direction::Up, _) => (format!("{} are added", count(change, "pod")), up),
        };
        let mut text = format!("{event} when {}", list(reached));
        if window > Duration::ZERO {
            text += &format!(", and stays so for the {} window of {window}", decision::way(direction));
        }
        let waits = trigger.rescale.time > self.decision.time + self.controller.flags().sync_period;
        if waits && self.clock.is_some() {
            text += &format!(" ({} at the earliest)", self.at(trigger.rescale.time));
        }
        text + "."
    }
}
