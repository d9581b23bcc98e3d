//! What a scenario and a ScaledObject tell each other: thresholds, partitions, the date, and what a queue's length is.

use std::sync::Arc;

use replicast_model::{HpaSpec, MetricSource, MetricSpec, Trigger, Usage};

use super::at::At;
use super::autoscalers::Scaler;
use super::catalog::Catalog;
use super::format::{UsageEntry, WorkloadEntry};
use super::notes::{Assumed, Notes};
use super::recipe::Edit;
use super::roster::{EVERY, Roster};
use super::window::Window;
use crate::keda::{KedaObject, TriggerFacts};
use crate::{Document, Error};

impl UsageEntry {
    pub(super) fn trigger_facts(&self) -> TriggerFacts {
        TriggerFacts {
            threshold: self.threshold.as_ref().map(|amount| amount.0),
            activation: self.activation_threshold.as_ref().map(|amount| amount.0),
            partitions: self.partitions.as_ref().map(|count| count.0),
        }
    }
}

/// What a workload's entry says of the trigger with this name.
pub(super) fn facts(entry: Option<&WorkloadEntry>, trigger: &str) -> TriggerFacts {
    entry.and_then(|entry| entry.metrics.get(trigger)).map(UsageEntry::trigger_facts).unwrap_or_default()
}

/// Whether settings leave alone what a ScaledObject needs of the scenario. Within its triggers only a number can.
pub(super) fn same_inputs(edits: &[Arc<Edit>], keda: Option<&KedaObject>) -> bool {
    let harmless = |edit: &Arc<Edit>| {
        let is_number = edit.value.is_number() || edit.value.as_str().is_some_and(|text| text.parse::<f64>().is_ok());
        is_number || !matches!(edit.path.keys().as_slice(), ["spec", "triggers", ..])
    };
    keda.is_none() || edits.iter().all(harmless)
}

impl Catalog {
    /// Whether KEDA generated this HPA, as found in a dump, from a ScaledObject that is here too.
    pub(super) fn is_generated(&self, hpa: &Document) -> bool {
        let mut owners = hpa.tree()["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        owners.any(|owner| {
            let name = owner["name"].as_str().filter(|_| owner["kind"] == "ScaledObject");
            name.is_some_and(|name| self.find("ScaledObject", name, hpa.namespace()).is_some())
        })
    }
}

impl Scaler {
    /// Its spec with the metrics that the scenario has to supply: with KEDA the triggers, less those that read the clock.
    pub(super) fn supplied_spec(&self) -> Arc<HpaSpec> {
        let Some(KedaObject { object, .. }) = &self.keda else { return self.spec.clone() };
        let resources = self.spec.metrics.iter().filter(|metric| !matches!(metric.source, MetricSource::External(_)));
        let measured = object.triggers.iter().filter(|trigger| !trigger.is_cron()).map(|trigger| MetricSpec {
            target: object.modifiers.as_ref().map_or(trigger.target, |modifiers| modifiers.target),
            ..trigger.metric()
        });
        Arc::new(HpaSpec { metrics: resources.cloned().chain(measured).collect(), ..HpaSpec::clone(&self.spec) })
    }

    /// Completes its target's model: a trigger that measures a queue's length reads the backlog, unless told otherwise.
    pub(super) fn supply_queues(&self, roster: &mut Roster, notes: &mut Notes) {
        let workload = &mut roster.workloads[self.target.index()];
        for (trigger, in_flight) in self.keda.iter().flat_map(|keda| &keda.queues) {
            let stated = workload.model.metrics.get(trigger).is_some_and(|metric| metric.usage != Usage::default());
            if workload.model.queue && !stated {
                let in_flight = *in_flight && workload.model.jobs.is_some();
                Arc::make_mut(&mut workload.model).metrics.entry(trigger.clone()).or_default().usage =
                    Usage { per_backlog: 1.0, per_in_flight: f64::from(u8::from(in_flight)), ..Usage::default() };
                notes.assume_of(&workload.name, Assumed::QueueLength { trigger: trigger.clone(), in_flight });
            }
        }
    }

    /// Fails if it has a cron trigger and the run has no date, and warns of keys that no trigger reads.
    pub(super) fn check_triggers(
        &self,
        roster: &Roster,
        window: Window,
        entries: &At,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        let triggers = || self.keda.iter().flat_map(|keda| &keda.object.triggers);
        let entry = roster.members[self.target.index()].entry;
        if window.start.is_none() && triggers().any(Trigger::is_cron) {
            return Err(At::root(&self.document)
                .key("spec")
                .key("triggers")
                .error(format!("ScaledObject `{}` has a cron trigger, so the run needs a date", self.document.name()))
                .help("give the scenario a start, like `start: 2026-11-02T00:00:00Z`"));
        }
        if let Some((key, entry)) = entry.filter(|(key, _)| *key != EVERY) {
            for (name, usage) in entry.metrics.iter() {
                if usage.trigger_facts() != TriggerFacts::default() && triggers().all(|trigger| trigger.name != name) {
                    let message =
                        format!("no KEDA trigger is named `{name}`, so its thresholds and partitions have no effect");
                    notes.warn(entries.key(key).key("metrics").key(name).error(message));
                }
            }
        }
        Ok(())
    }
}
