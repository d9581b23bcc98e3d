//! The knobs for an autoscaler's targets, at the paths and in the units that its manifest uses.

use std::cmp::Ordering;

use replicast_input::{Setting, threshold_keys};
use replicast_model::{MetricSource, MetricSpec, MetricTarget, Quantity};
use serde_json::{Value, json};

use super::knobs::Tuned;
use super::patch::holds_credentials;
use super::space::{Grade, Knob};

/// No utilization target goes above this, unless today's is.
const HIGHEST_PERCENT: f64 = 90.0;
/// Nor below this.
const LOWEST_PERCENT: f64 = 20.0;
/// How far any other target may move from today's, as a factor either way.
const REACH: f64 = 3.0;

impl Tuned<'_> {
    pub(super) fn targets(&self) -> Vec<Knob> {
        if self.is_keda() {
            return self.thresholds();
        }
        let tree = self.object.tree();
        if tree["apiVersion"] != "autoscaling/v1" && tree["spec"]["metrics"].as_array().is_none_or(Vec::is_empty) {
            return self.metrics().first().map(|metric| self.default_metric(metric)).into_iter().collect();
        }
        self.metrics().iter().enumerate().map(|(index, metric)| self.target(index, metric)).collect()
    }

    fn target(&self, index: usize, metric: &MetricSpec) -> Knob {
        let type_name = metric.source.type_name();
        let source = type_name[..1].to_lowercase() + &type_name[1..];
        let (key, old_keys): (_, &[&str]) = match metric.target {
            MetricTarget::Utilization(_) => ("averageUtilization", &["targetAverageUtilization"]),
            MetricTarget::AverageValue(_) => ("averageValue", &["targetAverageValue", "averageValue"]),
            MetricTarget::Value(_) => ("value", &["targetValue"]),
        };
        let spec = &self.object.tree()["spec"];
        let stated = &spec["metrics"][index][&source];
        let is_v1_cpu = self.object.tree()["apiVersion"] == "autoscaling/v1"
            && index + 1 == self.metrics().len()
            && (spec["targetCPUUtilizationPercentage"].is_number() || index == 0)
            && (metric.name.as_str(), key) == ("cpu", "averageUtilization");
        let old_key = old_keys.iter().find(|key| !stated[**key].is_null());
        let old_field = old_key.map(|key| format!("metrics[{index}].{source}.{key}"));
        let old_path =
            old_field.or(is_v1_cpu.then(|| "targetCPUUtilizationPercentage".to_owned())).map(|f| self.path(&f));
        let path = self.path(&format!("metrics[{index}].{source}.target.{key}"));
        let written = old_key.map_or(&stated["target"][key], |key| &stated[*key]);
        match old_path {
            Some(old_path) => Knob { alias: Some(path), ..self.scale(old_path, metric, written) },
            None => self.scale(path, metric, written),
        }
    }

    /// An HPA that lists no metric scales on CPU, and to change its target is to write the list.
    fn default_metric(&self, metric: &MetricSpec) -> Knob {
        let mut knob = self.scale(self.path("metrics"), metric, &Value::Null);
        let old = self.object.tree()["apiVersion"] == "autoscaling/v2beta1";
        for (percent, _) in &mut knob.values {
            let resource = if old {
                json!({"name": "cpu", "targetAverageUtilization": percent})
            } else {
                json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}})
            };
            *percent = json!([{"type": "Resource", "resource": resource}]);
        }
        knob
    }

    /// A trigger that is no metric of the HPA, as under a formula, has a threshold that moves nothing and is no knob.
    fn thresholds(&self) -> Vec<Knob> {
        let spec = &self.object.tree()["spec"];
        let keys = threshold_keys(self.object.tree()).into_iter().filter(|_| !holds_credentials(&spec["triggers"]));
        let fields = keys.map(|(index, key, default)| {
            let written = spec["triggers"][index]["metadata"].get(key).filter(|written| written.is_string());
            (format!("triggers[{index}].metadata.{key}"), written.cloned().unwrap_or(json!(default.to_string())))
        });
        let formula =
            ("advanced.scalingModifiers.target".to_owned(), spec["advanced"]["scalingModifiers"]["target"].clone());
        let knob = |(field, written): (String, Value)| {
            let (path, amount) = (self.path(&field), Amount::of(&written)?);
            let probe =
                self.scenario.plan_alone(self.id, &[Setting::new(&path, amount.with(amount.number + 1.0))]).ok()?;
            let moved = &probe.workloads.first()?.autoscaler.as_ref()?.spec.metrics;
            let (metric, _) = self.metrics().iter().zip(moved).find(|(before, after)| before.target != after.target)?;
            Some(self.scale(path, metric, &written))
        };
        fields.chain([formula]).filter_map(knob).collect()
    }

    fn scale(&self, path: String, metric: &MetricSpec, written: &Value) -> Knob {
        let effective = match metric.target {
            MetricTarget::Utilization(percent) => json!(percent),
            MetricTarget::AverageValue(amount) | MetricTarget::Value(amount) => {
                json!(Quantity::from_milli(amount.0).to_string())
            }
        };
        let amount = Amount::of(written).or_else(|| Amount::of(&effective)).unwrap_or_default();
        let today = amount.number;
        let (numbers, is_round): (Vec<_>, fn(f64) -> bool) = match metric.target {
            MetricTarget::Utilization(_) => {
                let percents =
                    (today.min(LOWEST_PERCENT) as i32..=today.clamp(HIGHEST_PERCENT, 100.0) as i32).map(f64::from);
                (percents.chain(ladder(100.0, today)).collect(), |percent| percent % 5.0 == 0.0)
            }
            MetricTarget::AverageValue(target) | MetricTarget::Value(target) => {
                // So much CPU or memory for each pod is a utilization by another name.
                let most =
                    self.request(metric).map_or(REACH, |request| request * HIGHEST_PERCENT / 100.0 / target.to_f64());
                // Many of KEDA's scalers take only whole numbers, and no quantity is finer than a thousandth.
                let whole = today.fract() == 0.0 && (self.is_keda() || today >= 10.0 || amount.suffix == "m");
                let numbers = ladder(today / REACH, today * most.clamp(1.0, REACH));
                (numbers.filter(|number| !whole || number.fract() == 0.0).collect(), is_round)
            }
        };
        let value =
            |number: f64| (number, amount.with(number), if is_round(number) { Grade::Round } else { Grade::Fine });
        Knob::new(path, (today, amount.with(today)), numbers.into_iter().map(value))
            .weighing(6)
            .safer_when(Ordering::Less)
    }

    /// What a pod or container requests of a resource metric.
    fn request(&self, metric: &MetricSpec) -> Option<f64> {
        let template = &self.workload().spec.as_ref()?.template;
        let requests = match &metric.source {
            MetricSource::Resource => &template.requests,
            MetricSource::ContainerResource(name) => {
                &template.containers.iter().find(|each| each.name == *name)?.requests
            }
            _ => return None,
        };
        requests.get(&metric.name).map(Quantity::to_f64)
    }
}

/// A positive number as a manifest has it, such as `60`, `"100"` or `500Mi`.
#[derive(Default)]
struct Amount {
    number: f64,
    suffix: String,
    quoted: bool,
}

impl Amount {
    fn of(written: &Value) -> Option<Self> {
        let text = written.as_str().map_or_else(|| written.to_string(), str::to_owned);
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let number = digits.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)?;
        Some(Self { number, suffix: text[digits.len()..].to_owned(), quoted: written.is_string() })
    }

    /// Another number, written in the same way.
    fn with(&self, number: f64) -> Value {
        if self.quoted || number.fract() != 0.0 {
            json!(format!("{number}{}", self.suffix))
        } else {
            json!(number as i64)
        }
    }
}

/// The numbers of two significant digits in a range, ascending, and no finer than a thousandth.
pub(super) fn ladder(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let decade = |exponent: i32| {
        let digits = (10..100).filter(|digits| *digits < 50 || digits % 2 == 0 || digits % 5 == 0).map(f64::from);
        let power = 10_f64.powi(exponent.abs());
        digits.map(move |digits| if exponent < 0 { digits / power } else { digits * power })
    };
    (-3..15).flat_map(decade).skip_while(move |number| *number < low).take_while(move |number| *number <= high)
}

/// Whether a number of the ladder is one that people write: 12, 15, 20, 25, 30 and so on.
pub(super) fn is_round(number: f64) -> bool {
    let digits = format!("{number:.1e}");
    matches!(digits.as_bytes(), [_, _, b'0' | b'5', ..] | [b'1', _, b'2' | b'8', ..])
}
