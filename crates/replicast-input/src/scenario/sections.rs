//! `sweep` and `tune`, with their parameters spelt out as lists of values.

use replicast_model::{Duration, Quantity};
use serde_json::Value;

use super::at::At;
use super::format::{Named, SweepEntry, TuneEntry};
use crate::{Error, FieldPath, Located, Location, limits};

/// One axis of a grid.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The path of a [`Setting`](crate::Setting).
    pub path: String,
    /// Its values; at least one.
    pub values: Vec<Value>,
    /// Where it is written.
    pub location: Location,
}

/// A scenario's `sweep`.
#[derive(Clone, Debug)]
pub struct SweepSection {
    /// The axes; at least one.
    pub parameters: Vec<Parameter>,
    /// The totals by which the best point is chosen, in order.
    pub minimize: Vec<Located<String>>,
    /// What a point must meet.
    pub require: Vec<Located<String>>,
}

/// A scenario's `tune`.
#[derive(Clone, Debug, Default)]
pub struct TuneSection {
    /// What the winner must meet, if that replaces the default.
    pub require: Option<Vec<Located<String>>>,
    /// Paths that are not searched.
    pub keep: Vec<Located<String>>,
    /// Settings that are added to the search, or bounded.
    pub parameters: Vec<Parameter>,
    /// The share of the run, at its end, that only checks the winner; below 1.
    pub holdout: Option<f64>,
}

impl SweepSection {
    pub(super) fn read(entry: &SweepEntry, at: &At) -> Result<Self, Error> {
        let parameters = parameters(&entry.parameters, &at.key("parameters"))?;
        if parameters.is_empty() {
            return Err(at
                .error("the sweep has no `parameters`")
                .help("add one, like \"hpa/web:spec.maxReplicas\": [10, 20, 40]"));
        }
        let points =
            parameters.iter().fold(1_u64, |points, parameter| points.saturating_mul(parameter.values.len() as u64));
        if points > limits::SWEEP_POINTS {
            return Err(at
                .key("parameters")
                .error(format!("the grid has {points} points, above the limit of {}", limits::SWEEP_POINTS))
                .help("take larger steps, or let `replicast tune` search"));
        }
        Ok(Self {
            parameters,
            minimize: at.key("minimize").texts(&entry.minimize.0),
            require: at.key("require").texts(&entry.require.0),
        })
    }
}

impl TuneSection {
    pub(super) fn read(entry: &TuneEntry, at: &At) -> Result<Self, Error> {
        let holdout = entry.holdout.as_ref().map(|share| share.0);
        if holdout == Some(1.0) {
            return Err(at
                .key("holdout")
                .error("a holdout of everything leaves nothing to search on")
                .help("write it like 30%"));
        }
        Ok(Self {
            require: entry.require.as_ref().map(|require| at.key("require").texts(&require.0)),
            keep: at.key("keep").texts(&entry.keep.0),
            parameters: parameters(&entry.parameters, &at.key("parameters"))?,
            holdout,
        })
    }
}

fn parameters(entries: &Named<Value>, at: &At) -> Result<Vec<Parameter>, Error> {
    let parameter = |(path, written): (&str, &Value)| {
        let at = at.key(path);
        path.parse::<FieldPath>().map_err(|error| error.at(at.location()))?;
        let values = match written {
            Value::Array(values) => values.clone(),
            Value::Object(_) => range(&at)?,
            Value::Null => Vec::new(),
            only => vec![only.clone()],
        };
        if values.is_empty() {
            return Err(at.error("this parameter has no values").help("write a list, or {from, to, step}"));
        }
        Ok(Parameter { path: path.to_owned(), values, location: at.location() })
    };
    entries.iter().map(parameter).collect()
}

/// How the ends and step of a range are written. Each is counted in whole small units, so that no error adds up.
#[derive(Clone, Copy)]
enum Scale {
    Number,
    Percent,
    Duration,
    Quantity,
}

const MILLIONTHS: f64 = 1e6;

impl Scale {
    fn read(self, value: &Value) -> Option<i128> {
        let millionths = |number: f64| (number.abs() < 1e18).then(|| (number * MILLIONTHS).round() as i128);
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self {
            Self::Number => millionths(value.as_f64()?),
            Self::Percent => millionths(text.strip_suffix('%')?.trim().parse().ok()?),
            Self::Duration => Some(text.parse::<Duration>().ok()?.millis().into()),
            Self::Quantity => Some(text.parse::<Quantity>().ok()?.milli().0.into()),
        }
    }

    fn write(self, units: i128) -> Value {
        let number = units as f64 / MILLIONTHS;
        match self {
            Self::Number if number.fract() == 0.0 => (number as i64).into(),
            Self::Number => number.into(),
            Self::Percent => format!("{number}%").into(),
            Self::Duration => Duration::from_millis(units as i64).to_string().into(),
            Self::Quantity => Quantity::from_milli(units as i64).to_string().into(),
        }
    }
}

/// Whether a path leads to an amount, where `500m` is thousandths and not minutes.
fn is_amount(pointer: &str) -> bool {
    let key = pointer.rsplit(['.', '/', '"']).find(|key| key.len() > 1).unwrap_or_default().to_lowercase();
    [
        "cpu",
        "base",
        "perload",
        "perbacklog",
        "perinflight",
        "value",
        "tolerance",
        "capacity",
        "load",
        "total",
        "constant",
        "scale",
    ]
    .iter()
    .any(|word| key.ends_with(word))
}

fn range(at: &At) -> Result<Vec<Value>, Error> {
    const KEYS: [&str; 3] = ["from", "to", "step"];
    let written = at.tree();
    if let Some(key) =
        written.as_object().into_iter().flat_map(|map| map.keys()).find(|key| !KEYS.contains(&key.as_str()))
    {
        return Err(at.key(key).error(format!("unknown key `{key}`")).help(crate::suggest(key, KEYS)));
    }
    let counts = written["step"].is_null() && written["from"].is_i64() && written["to"].is_i64();
    let step = if counts { &Value::from(1) } else { &written["step"] };
    let scales = match is_amount(&at.pointer) {
        true => [Scale::Number, Scale::Percent, Scale::Quantity, Scale::Duration],
        false => [Scale::Number, Scale::Percent, Scale::Duration, Scale::Quantity],
    };
    let read =
        |scale: Scale| Some((scale, scale.read(&written["from"])?, scale.read(&written["to"])?, scale.read(step)?));
    let (scale, from, to, step) = scales.into_iter().find_map(read).ok_or_else(|| {
        at.error("a range needs `from`, `to` and `step`, all numbers, all quantities or all durations")
    })?;
    if step <= 0 || to < from {
        return Err(at.error("a range goes up: `step` must be above 0, and `to` not below `from`"));
    }
    let count = (to - from) / step + 1;
    if count > limits::PARAMETER_VALUES as i128 {
        let message = format!("the range has {count} values, above the limit of {}", limits::PARAMETER_VALUES);
        return Err(at.error(message).help("take larger steps"));
    }
    Ok((0..count).map(|index| scale.write(from + index * step)).collect())
}
