//! What `decide` prints: the decision for a snapshot, and those for recorded steps.

use replicast_hpa::Controller;
use replicast_input::snapshot::{Guess, RecordedCase, SeenHpa};
use replicast_model::{MetricSpec, MetricsApi, Time};
use serde_json::{Map, Value, json};

use super::account::Account;
use super::{count, metric, status};
use crate::human::{Clock, duration};
use crate::{Doc, Table};

/// With more HPAs or workloads than this, each gets one line.
pub(super) const IN_FULL: usize = 5;

/// Runs the first sync of an HPA's controller, and hands over its account.
fn with_account<T>(hpa: &SeenHpa, take: impl FnOnce(Account<'_>) -> T) -> Option<T> {
    let mut controller = Controller::new(hpa.spec.clone(), hpa.flags);
    controller.sync(hpa.time, &hpa.observation);
    Some(take(Account { details: &hpa.details, guesses: &hpa.guesses, ..Account::of(&controller, &hpa.observation)? }))
}

/// Each HPA's decision, with its arithmetic and what was assumed.
pub fn snapshot_doc(hpas: &[SeenHpa]) -> Doc {
    let mut doc = Doc::new();
    if hpas.len() > IN_FULL {
        let mut table = Table::new(["HPA", "decision"]);
        for hpa in hpas {
            table.row([hpa.name.clone(), with_account(hpa, |account| account.line()).unwrap_or_default()]);
        }
        doc.table(table).paragraph("Add --hpa NAME to see the arithmetic of one, and what was assumed.");
        return doc;
    }
    for hpa in hpas {
        doc.title(format!(
            "HPA {}: {}, {} to {}",
            hpa.name,
            hpa.target,
            hpa.spec.min_replicas,
            count(hpa.spec.max_replicas, "replica")
        ));
        with_account(hpa, |account| {
            doc.verdict(account.tone(), format!("It {}.", account.line())).append(account.doc());
            if let Some((reason, message)) = &hpa.inactive {
                doc.paragraph(format!("The HPA's own status says {reason}: {message}"));
            }
            doc.heading("Assumed").list(assumptions(hpa, &account));
        });
    }
    doc
}

/// One HPA's decision; for several, `{"hpas": {NAME: decision}}`.
pub fn snapshot_json(hpas: &[SeenHpa]) -> Value {
    let decision = |hpa: &SeenHpa| {
        let mut json = with_account(hpa, |account| {
            let mut json = account.json();
            json["assumptions"] = assumptions(hpa, &account).into();
            json
        })
        .unwrap_or_default();
        (json["hpa"], json["target"]) = (hpa.name.as_str().into(), hpa.target.as_str().into());
        json
    };
    match hpas {
        [only] => decision(only),
        _ => json!({"hpas": hpas.iter().map(|hpa| (hpa.name.clone(), decision(hpa))).collect::<Map<_, _>>()}),
    }
}

fn assumptions(hpa: &SeenHpa, account: &Account<'_>) -> Vec<String> {
    let (name, replicas) = (|index: &usize| metric::name(&hpa.spec.metrics[*index]), hpa.observation.spec_replicas);
    let words = |guess: &Guess| match guess {
        Guess::ReplicasFromStatus => format!("{}, as in the HPA's status (--replicas)", count(replicas, "replica")),
        Guess::ReplicasFromPods => {
            format!("{}, one for each pod in the files (--replicas)", count(replicas, "replica"))
        }
        Guess::PodsByName(prefix) => {
            format!("the target's pods are those named {prefix}..., as no selector can tell")
        }
        Guess::AllPods => {
            "every pod in the files is the target's, though neither a label nor its name says so".to_owned()
        }
        Guess::Pods(pods, ready) if pods == ready => {
            format!("{}, long since started, as no Pod object is in the files", count(*pods, "Ready pod"))
        }
        Guess::Pods(pods, ready) => {
            format!("{}, {ready} of them Ready, as no Pod object is in the files", count(*pods, "pod"))
        }
        Guess::RequestsFromTemplate => {
            "the pods' requests are those of the target's template, with no injected container".to_owned()
        }
        Guess::RequestsFromStatus(index) => {
            format!("the pods' requests for {} follow from the HPA's status", name(index))
        }
        Guess::ValueFromStatus(index) => {
            format!("{} is as in the HPA's status, and the same on every pod", name(index))
        }
        Guess::NoReply(index) => format!(
            "{} fails, as the files have no value for it; to add one: {}",
            name(index),
            request(&hpa.spec.metrics[*index])
        ),
        Guess::Time => format!(
            "it is {} UTC, the newest time in the files (--at)",
            Clock { start: Some(jiff::Timestamp::UNIX_EPOCH) }.moment(hpa.time)
        ),
        Guess::Release(release) => format!("Kubernetes {release} (--set cluster.version=...)"),
        Guess::Flags => "the controller's default flags (--set cluster.controllerManager.FLAG=...)".to_owned(),
        Guess::Gate(gate) => format!("the feature gate {gate} is on, since this HPA needs it"),
    };
    let mut lines: Vec<_> = hpa.guesses.iter().map(words).collect();
    if account.decision.proposal().is_some() {
        lines.push("a snapshot has no history, so the stabilization windows start now".to_owned());
    }
    lines
}

/// The command that saves a metric's reply.
fn request(metric: &MetricSpec) -> String {
    let path = match (metric.source.api(), metric.is_per_pod()) {
        (MetricsApi::Resource, _) => "metrics.k8s.io/v1beta1/namespaces/NAMESPACE/pods".to_owned(),
        (MetricsApi::Custom, true) => {
            format!("custom.metrics.k8s.io/v1beta1/namespaces/NAMESPACE/pods/*/{}", metric.name)
        }
        (MetricsApi::Custom, false) => {
            format!("custom.metrics.k8s.io/v1beta1/namespaces/NAMESPACE/RESOURCE/NAME/{}", metric.name)
        }
        (MetricsApi::External, _) => format!("external.metrics.k8s.io/v1beta1/namespaces/NAMESPACE/{}", metric.name),
    };
    format!("kubectl get --raw '/apis/{path}'")
}

/// Runs one controller through a case's steps.
fn replay<T>(case: &RecordedCase, mut take: impl FnMut(Account<'_>) -> T) -> Vec<T> {
    let mut controller = Controller::new(case.spec.clone(), case.flags);
    let steps = case.steps.iter().filter_map(|step| {
        controller.sync(step.time, &step.observation);
        Account::of(&controller, &step.observation).map(&mut take)
    });
    steps.collect()
}

/// `{"case", "steps"}`, each step as an HPA's status and events show it.
pub fn steps_json(case: &RecordedCase) -> Value {
    let steps = Value::from(replay(case, |account| status::observed(&account)));
    Value::from_iter([("case", case.name.as_str().into()), ("steps", steps)])
}

/// A line for each step.
pub fn steps_doc(case: &RecordedCase) -> Doc {
    let start = case.steps.first().map_or(Time::ZERO, |step| step.time);
    let mut table = Table::new(["time", "decision"]);
    for row in replay(case, |account| [duration(account.decision.time - start), account.line()]) {
        table.row(row);
    }
    let mut doc = Doc::new();
    doc.heading(case.name.as_str()).table(table);
    doc
}
