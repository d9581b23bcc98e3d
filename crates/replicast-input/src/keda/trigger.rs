//! A ScaledObject's triggers.

use jiff::tz::TimeZone;
use replicast_keda::check_schedule;
use replicast_model::{
    CPU, CronWindow, KafkaTopic, MEMORY, MetricSource, MetricSpec, MetricTarget, Milli, Scaler, Trigger,
};

use super::scalers::{self, Keys};
use crate::objects::{Field, go_bool};
use crate::problem::Problem;

const MOST_TRIGGERS: usize = 200;
const MOST_PARTITIONS: u32 = 100_000;

/// What a scenario says of a trigger, for what its manifest cannot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TriggerFacts {
    pub(crate) threshold: Option<f64>,
    pub(crate) activation: Option<f64>,
    pub(crate) partitions: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Triggers {
    pub(super) external: Vec<Trigger>,
    /// The HPA's metrics for the `cpu` and `memory` triggers.
    pub(super) resources: Vec<MetricSpec>,
    pub(super) queues: Vec<(String, bool)>,
    pub(super) unknown_thresholds: Vec<(String, Problem)>,
}

impl Triggers {
    /// `ValidateTriggers`, and each scaler's own metadata. `modified` says that a formula combines them.
    pub(super) fn read(
        list: Field<'_>,
        modified: bool,
        facts: &dyn Fn(&str) -> TriggerFacts,
        warnings: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        if !(1..=MOST_TRIGGERS).contains(&list.items()?.count()) {
            return Err(list.must(format_args!("list from 1 to {MOST_TRIGGERS} triggers")));
        }
        let mut read = Self::default();
        for (index, field) in list.items()?.enumerate() {
            let kind = field.get("type").required(Field::text)?;
            let cached = field.get("useCachedMetrics").boolean()?.unwrap_or(false);
            if cached && matches!(kind, CPU | MEMORY | "cron") {
                return Err(field.get("useCachedMetrics").must(format_args!("be left out of a {kind} trigger")));
            }
            if matches!(kind, CPU | MEMORY) {
                read.resources.push(resource_metric(field, kind, warnings)?);
                continue;
            }
            let taken = |name: &str| read.external.iter().any(|trigger| trigger.name == name);
            let name = match field.get("name").text()? {
                Some(name) if taken(name) => return Err(field.get("name").must("differ from other triggers' names")),
                Some(name) => name.to_owned(),
                None if modified => return Err(field.problem("with `scalingModifiers`, each trigger needs a `name`")),
                // KEDA's own metric names begin with the index too.
                None if taken(kind) => format!("s{index}-{kind}"),
                None => kind.to_owned(),
            };
            read.queues
                .extend(scalers::counts_in_flight(kind, field.get("metadata"))?.map(|sees| (name.clone(), sees)));
            let written = Written { field, kind, facts: facts(&name), name };
            let (trigger, unknown) = written.trigger(cached, modified, warnings)?;
            read.unknown_thresholds.extend(unknown.map(|problem| (trigger.name.clone(), problem)));
            read.external.push(trigger);
        }
        Ok(read)
    }
}

/// A trigger that gives an External metric.
struct Written<'a> {
    field: Field<'a>,
    kind: &'a str,
    name: String,
    facts: TriggerFacts,
}

impl Written<'_> {
    fn trigger(
        self,
        cached: bool,
        modified: bool,
        warnings: &mut Vec<Problem>,
    ) -> Result<(Trigger, Option<Problem>), Problem> {
        let metadata = self.field.get("metadata");
        let (scaler, threshold, activation) = if self.kind == "cron" {
            (Scaler::Cron(cron_window(metadata)?), Some(1.0), None)
        } else {
            let stated = Keys::of(self.kind).map(|keys| keys.read(metadata, warnings)).transpose()?;
            let (threshold, activation) = stated.unwrap_or_default();
            (self.scaler(warnings)?, self.facts.threshold.or(threshold), self.facts.activation.or(activation))
        };
        // A formula has a target of its own.
        let threshold = threshold.filter(|stated| !modified || *stated > 0.0).or(modified.then_some(1.0));
        let target = external_target(self.field.get("metricType"), threshold.unwrap_or(1.0), metadata)?;
        if self.kind == "external-push" {
            warnings.push(self.field.problem("pushes are not modelled: this trigger activates only at a poll"));
        }
        let unknown = threshold.is_none().then(|| self.no_threshold());
        Ok((Trigger { name: self.name, scaler, target, activation: activation.unwrap_or(0.0), cached }, unknown))
    }

    fn no_threshold(&self) -> Problem {
        let (kind, name) = (self.kind, &self.name);
        let message = match Keys::of(kind) {
            Some(keys) => format!("this {kind} trigger has no `{}` in its `metadata`", keys.threshold()),
            None => format!("the threshold of a trigger of the type `{kind}` cannot be read from its manifest"),
        };
        let help =
            format!("state it in the scenario, under the workload: `metrics: {{{name}: {{threshold: 10, ...}}}}`");
        self.field.problem(message).help(help)
    }

    /// `kafkaMetadata`. The brokers know the partitions, so the scenario has to say.
    fn scaler(&self, warnings: &mut Vec<Problem>) -> Result<Scaler, Problem> {
        let metadata = self.field.get("metadata");
        if !matches!(self.kind, "kafka" | "apache-kafka") {
            return Ok(Scaler::Plain);
        }
        if switch(metadata.get("excludePersistentLag"))? == Some(true) {
            warnings.push(metadata.get("excludePersistentLag").unmodelled("all lag counts"));
        }
        let only_lagging = switch(metadata.get("limitToPartitionsWithLag"))? == Some(true);
        let even = switch(metadata.get("ensureEvenDistributionOfPartitions"))? == Some(true);
        if switch(metadata.get("allowIdleConsumers"))? == Some(true) && !only_lagging && !even {
            return Ok(Scaler::Plain);
        }
        match self.facts.partitions.or(listed_partitions(metadata.get("partitionLimitation"))?) {
            Some(partitions @ 1..=MOST_PARTITIONS) => Ok(Scaler::Kafka(KafkaTopic { partitions, only_lagging, even })),
            Some(_) => {
                Err(self.field.problem(format!("this trigger must have from 1 to {MOST_PARTITIONS} partitions")))
            }
            None => {
                let message =
                    "KEDA caps the replicas at the topic's partitions, whose number is not known: no cap applies";
                let help = format!("state it in the scenario: `metrics: {{{}: {{partitions: 12, ...}}}}`", self.name);
                warnings.push(self.field.problem(message).help(help));
                Ok(Scaler::Plain)
            }
        }
    }
}

/// How many partitions a list like `1,2,10-20` names.
fn listed_partitions(field: Field<'_>) -> Result<Option<u32>, Problem> {
    let Some(list) = field.scalar()?.filter(|list| !list.trim().is_empty()) else { return Ok(None) };
    let count = list.split(',').try_fold(0_u32, |count, item| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let span = last.trim().parse::<u32>().ok()?.checked_sub(first.trim().parse().ok()?)?;
        Some(count.saturating_add(span).saturating_add(1))
    });
    count.map(Some).ok_or_else(|| field.must("be a list like 1,2,10-20"))
}

/// `cronMetadata.Validate`.
fn cron_window(metadata: Field<'_>) -> Result<CronWindow, Problem> {
    let schedule = |key| {
        let (field, text) = (metadata.get(key), metadata.get(key).required(Field::text)?);
        check_schedule(text).map_err(|error| field.problem(format!("`{key}` is not a cron schedule: {error}")))?;
        Ok::<_, Problem>(text.to_owned())
    };
    let (start, end) = (schedule("start")?, schedule("end")?);
    if start == end {
        return Err(metadata.get("end").must("differ from `start`"));
    }
    let (zone, replicas) = (metadata.get("timezone"), metadata.get("desiredReplicas"));
    let unknown = |_| zone.must("be a name from the IANA database, like Europe/Berlin or Etc/UTC");
    let zone = TimeZone::get(zone.required(Field::text)?).map_err(unknown)?;
    match replicas.required(Field::parsed)? {
        0 => Err(replicas.must("be at least 1")),
        replicas => Ok(CronWindow { start, end, zone, replicas }),
    }
}

/// `cpuMemoryScaler.GetMetricSpecForScaling`.
fn resource_metric(trigger: Field<'_>, resource: &str, warnings: &mut Vec<Problem>) -> Result<MetricSpec, Problem> {
    let metadata = trigger.get("metadata");
    let (value, mut kind) = (metadata.get("value"), trigger.get("metricType"));
    if !kind.is_set() && metadata.get("type").is_set() {
        kind = metadata.get("type");
        warnings.push(
            kind.problem("KEDA 2.18 and later refuse `type` here").help("write it as the trigger's `metricType`"),
        );
    }
    let target = if kind.required(|kind| kind.one_of(&[("Utilization", true), ("AverageValue", false)]))? {
        MetricTarget::Utilization(value.required(Field::parsed)?)
    } else {
        MetricTarget::AverageValue(value.required(Field::quantity)?.milli())
    };
    if matches!(target, MetricTarget::Utilization(..=0) | MetricTarget::AverageValue(Milli(..=0))) {
        return Err(value.must("be above 0"));
    }
    let container = metadata.get("containerName").text()?.map(str::to_owned);
    let source = container.map_or(MetricSource::Resource, MetricSource::ContainerResource);
    Ok(MetricSpec { source, name: resource.to_owned(), target })
}

/// `GetMetricTargetType` and `GetMetricTargetMili`. `written` is where the threshold stands.
pub(super) fn external_target(kind: Field<'_>, threshold: f64, written: Field<'_>) -> Result<MetricTarget, Problem> {
    let amount = Milli((threshold * 1000.0).round() as i64);
    if amount <= Milli(0) {
        return Err(written.problem(format!("a threshold must be at least 0.001, not {threshold}")));
    }
    let total = kind.one_of(&[("AverageValue", false), ("Value", true)])?.unwrap_or(false);
    Ok(if total { MetricTarget::Value(amount) } else { MetricTarget::AverageValue(amount) })
}

/// A number in metadata, where everything is text. Charts leave optional ones empty.
pub(super) fn number(field: Field<'_>) -> Result<Option<f64>, Problem> {
    let parse = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let text = field.scalar()?.filter(|text| !text.is_empty());
    text.map(|text| parse(&text).ok_or_else(|| field.must("be a plain number, like \"10\" or \"0.5\""))).transpose()
}

/// A boolean in metadata.
pub(super) fn switch(field: Field<'_>) -> Result<Option<bool>, Problem> {
    let text = field.scalar()?.filter(|text| !text.is_empty());
    text.map(|text| go_bool(&text).ok_or_else(|| field.must("be \"true\" or \"false\""))).transpose()
}
