//! The words for a ScaledObject and for KEDA's polls.

use replicast_engine::KedaPoll;
use replicast_keda::{Answer, Outcome, Poll, TriggerState};
use replicast_model::{COMPOSITE_METRIC, FallbackBehavior, Milli, Reason, ScaledObject, Scaler, Time, Trigger};
use serde_json::{Value, json};

use super::{EventWords, count, list};
use crate::human::{Clock, number};
use crate::{Doc, Table, Tone};

/// What a ScaledObject asks of KEDA itself, as labelled lines.
pub(crate) fn settings(object: &ScaledObject) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    for trigger in &object.triggers {
        let rule = match (&trigger.scaler, &object.modifiers) {
            (Scaler::Cron(window), _) => {
                let (zone, pods) = (window.zone.iana_name().unwrap_or("UTC"), count(window.replicas, "pod"));
                format!("{pods} from \"{}\" to \"{}\" in {zone}", window.start, window.end)
            }
            (_, Some(_)) => "read by the formula".to_owned(),
            _ => format!("active above {}", number(trigger.activation)),
        };
        lines.push(("trigger", format!("{}: {rule}", trigger.name)));
    }
    if let Some(modifiers) = &object.modifiers {
        lines.push(("formula", format!("{}, active above {}", modifiers.formula, number(modifiers.activation))));
    }
    let sleeps = match object.idle_replicas.or((object.min_replicas == 0).then_some(0)) {
        Some(idle) if !object.triggers.is_empty() => {
            format!("goes to {idle} after {} with no activity", object.cooldown)
        }
        _ => "never goes to 0".to_owned(),
    };
    lines.push(("KEDA", format!("polls every {}, and {sleeps}", object.polling_interval)));
    if let Some(fallback) = object.fallback {
        let pods = count(fallback.replicas, "pod");
        let aim = match fallback.behavior {
            FallbackBehavior::Static => pods,
            FallbackBehavior::CurrentReplicas => "the current count".to_owned(),
            FallbackBehavior::CurrentReplicasIfHigher => format!("at least {pods}"),
            FallbackBehavior::CurrentReplicasIfLower => format!("at most {pods}"),
            FallbackBehavior::ScalingModifiers => "nil in the formula".to_owned(),
        };
        lines.push(("fallback", format!("{aim}, after more than {}", count(fallback.failure_threshold, "failure"))));
    }
    let paused =
        [(object.paused, "altogether"), (object.scale_in_paused, "scale-in"), (object.scale_out_paused, "scale-out")];
    lines.extend(paused.into_iter().filter(|(paused, _)| *paused).map(|(_, what)| ("paused", what.to_owned())));
    lines
}

/// Why the object counts as active.
fn activity(object: &ScaledObject, poll: &Poll) -> String {
    let active = object.triggers.iter().zip(&poll.triggers).filter(|(_, state)| state.active);
    let reasons = active.map(|(trigger, state)| match (state.answer, &trigger.scaler) {
        (Answer::Fallback { .. }, _) => format!("{} is in fallback", trigger.name),
        (_, Scaler::Cron(_)) => format!("the trigger {} is within its hours", trigger.name),
        (answer, _) => format!("{} is {}, above {}", trigger.name, measured(answer), number(trigger.activation)),
    });
    match (&object.modifiers, poll.composite) {
        _ if object.force_activation => "an annotation forces activation".to_owned(),
        _ if object.triggers.is_empty() => "with only cpu and memory triggers it is always active".to_owned(),
        (_, Some(Answer::Fallback { .. })) => "the formula is in fallback".to_owned(),
        (Some(modifiers), Some(answer)) => {
            format!("the formula gives {}, above {}", measured(answer), number(modifiers.activation))
        }
        _ => list(reasons),
    }
}

/// What the source itself reads.
fn measured(answer: Answer) -> String {
    match answer {
        Answer::Value(value) => number(value.to_f64()),
        Answer::Partitioned { lag, .. } => number(lag as f64),
        Answer::Fallback { .. } | Answer::Nil | Answer::Failed => "unreadable".to_owned(),
    }
}

fn failing<'a>(object: &'a ScaledObject, poll: &'a Poll) -> impl Iterator<Item = &'a str> {
    let triggers = object.triggers.iter().zip(&poll.triggers);
    triggers.filter(|(_, state)| state.answer == Answer::Failed).map(|(trigger, _)| trigger.name.as_str())
}

/// Whether the poll alone accounts for the count: there is no HPA, or a count of 0 has turned it off.
pub(super) fn holds_count(KedaPoll { poll, .. }: &KedaPoll<'_>) -> bool {
    poll.outcome == Outcome::Paused || poll.replicas == 0
}

/// What a poll did and why: `scales from 0 to 1: queue is 3, above 0`.
pub(crate) fn poll_line(clock: Clock, KedaPoll { object, poll }: &KedaPoll<'_>) -> String {
    let (from, to, idle) = (poll.current, poll.replicas, object.idle_replicas.unwrap_or(0));
    let quiet = if object.modifiers.is_some() {
        "the formula is not above its activation target"
    } else {
        "no trigger is active"
    };
    match poll.outcome {
        Outcome::Paused => format!("is paused at {to}: there are no polls, and there is no HPA"),
        Outcome::Activated => format!("scales from {from} to {to}: {}", activity(object, poll)),
        Outcome::ActivationPaused => format!("stays at {to}: {}, but scale-out is paused", activity(object, poll)),
        Outcome::Active => format!("leaves the count to the HPA: {}", activity(object, poll)),
        Outcome::Failing => format!("does nothing: {} cannot be read", list(failing(object, poll))),
        Outcome::CoolingDown { until } => {
            format!("waits: {quiet}, and the first poll from {} on goes to {idle}", clock.moment_near(until, poll.time))
        }
        Outcome::Deactivated => format!("scales from {from} to {to}: {quiet}, and the cooldown is over"),
        Outcome::DeactivationPaused => format!("does not go to {idle}: {quiet}, but scale-in is paused"),
        Outcome::RaisedToMinimum => format!("scales from {from} to {to}: the count was below minReplicaCount"),
        Outcome::Inactive if to <= idle => format!("stays at {to}: {quiet}"),
        Outcome::Inactive => {
            format!("leaves the count to the HPA: {quiet}, but minReplicaCount is {}", object.min_replicas)
        }
    }
}

/// The events of a poll.
pub(crate) fn poll_events(clock: Clock, poll: &KedaPoll<'_>) -> Vec<EventWords> {
    let mut failing = failing(poll.object, poll.poll);
    let words = |reason| {
        let message = match reason {
            Reason::KEDAScaleTargetActivated | Reason::KEDAScaleTargetDeactivated => {
                format!("KEDA {}", poll_line(clock, poll))
            }
            _ => format!("the trigger {} cannot be read", failing.next().unwrap_or_default()),
        };
        EventWords { reason, object: format!("ScaledObject/{}", poll.object.name), message, count: 1 }
    };
    poll.poll.reasons().map(words).collect()
}

/// What the HPA gets for a metric.
fn served(answer: Answer) -> String {
    match answer {
        Answer::Value(value) => number(value.to_f64()),
        Answer::Partitioned { value, .. } => format!("{}, to suit the topic's partitions", number(value.to_f64())),
        Answer::Fallback { value, replicas } => {
            format!("{}, the fallback for {}", number(value.to_f64()), count(replicas, "pod"))
        }
        Answer::Nil => "nil".to_owned(),
        Answer::Failed => "an error".to_owned(),
    }
}

/// A poll in full: its outcome, and each trigger's part in it.
pub(super) fn poll_doc(clock: Clock, now: Time, keda: &KedaPoll<'_>) -> Doc {
    let KedaPoll { object, poll } = keda;
    let mut doc = Doc::new();
    let when =
        if object.paused { String::new() } else { format!("At its poll at {} ", clock.moment_near(poll.time, now)) };
    doc.verdict(Tone::Neutral, format!("{when}KEDA {}.", poll_line(clock, keda)));
    let mut table = Table::new(["trigger", "reads", "active", "KEDA reports"]);
    for (trigger, state) in object.triggers.iter().zip(&poll.triggers) {
        let active = match (&trigger.scaler, state.active) {
            _ if object.modifiers.is_some() => String::new(),
            (_, true) => "yes".to_owned(),
            (Scaler::Cron(_), false) => "not in these hours".to_owned(),
            (_, false) => format!("only above {}", number(trigger.activation)),
        };
        table.row([trigger.name.clone(), measured(state.answer), active, served(state.answer)]);
    }
    if let Some((modifiers, answer)) = object.modifiers.as_ref().zip(poll.composite) {
        let active = format!("above {}", number(modifiers.activation));
        table.row([COMPOSITE_METRIC.to_owned(), modifiers.formula.clone(), active, served(answer)]);
    }
    if !poll.triggers.is_empty() {
        doc.table(table);
    }
    doc
}

/// A poll, for programs.
pub(super) fn poll_json(clock: Clock, keda: &KedaPoll<'_>) -> Value {
    let KedaPoll { object, poll } = keda;
    let trigger = |(trigger, state): (&Trigger, &TriggerState)| {
        json!({
            "name": trigger.name,
            "value": state.answer.value().map(Milli::to_f64),
            "active": state.active,
            "fallback": matches!(state.answer, Answer::Fallback { .. } | Answer::Nil),
        })
    };
    json!({
        "scaledObject": object.name,
        "outcome": poll.outcome.name(),
        "message": poll_line(clock, keda),
        "currentReplicas": poll.current,
        "replicas": poll.replicas,
        "cooldownUntil": poll.cooldown_end(),
        "triggers": object.triggers.iter().zip(&poll.triggers).map(trigger).collect::<Value>(),
        "composite": poll.composite.and_then(Answer::value).map(Milli::to_f64),
    })
}
