//! Series in the JSON of Prometheus, CloudWatch, Azure Monitor, Datadog, Google Cloud Monitoring, Grafana and k6.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::catalog::Series;
use super::sheet::Sheet;
use super::wording::{quoted, refusal};
use super::{Unit, layout, names};
use crate::prometheus::reply::{Labels, Reply};
use crate::{Error, Location};

/// Whether text starts as JSON does, and not as a header such as `[time],[cpu]`.
pub(super) fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '[' | ']')))
}

/// A sheet with a row of time and value for each sample, and the series in it.
pub(super) fn read(file: &str, text: &str) -> Result<(Sheet, Vec<Series>), Error> {
    let mut found = Found { sheet: Sheet::for_source(file, text), series: Vec::new(), index: BTreeMap::new() };
    // Prometheus's replies can be large, so they skip the tree.
    match serde_json::from_str::<Reply<'_>>(text) {
        Ok(Reply { status, error: Some(error), .. }) if status == "error" => {
            return Err(refusal(
                format!("the file is the reply to a query that failed: {}", quoted(&error)),
                "export it again",
            ));
        }
        Ok(Reply { data: Some(data), .. }) => {
            for stream in data.result {
                let series = found.series(&Context::default().with_labels(&stream.metric), "value");
                stream.samples().for_each(|sample| found.push(series, sample));
            }
        }
        _ => {
            for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
                let value = value.map_err(|error| {
                    refusal(format!("the file is not valid JSON: {error}"), "export it again")
                        .at(Location::line_of(file, error.line()))
                })?;
                found.walk(&value, &Context::default());
            }
        }
    }
    found.sheet.check_size()?;
    if found.sheet.len() == 0 {
        let help = "export a range of time that has data, and with a range query (Prometheus: query_range)";
        return Err(refusal("the JSON holds no series of times and values", help));
    }
    let series = found.series.into_iter().map(|(series, rows)| Series { rows: rows.into(), ..series });
    Ok((found.sheet, series.collect()))
}

/// What the objects around some samples say about them.
#[derive(Clone, Default)]
struct Context {
    labels: Vec<String>,
    aliases: Vec<String>,
    unit: Option<Unit>,
    cumulative: bool,
}

impl Context {
    fn with_labels(mut self, labels: &Labels) -> Self {
        let first = ["__name__", "pod"];
        self.labels.extend(first.iter().map(|key| labels.get(*key).cloned().unwrap_or_default()));
        self.labels
            .extend(labels.iter().filter(|(key, _)| !first.contains(&key.as_str())).map(|(_, value)| value.clone()));
        self.aliases.extend(labels.iter().filter(|(_, value)| !value.is_empty()).map(|(key, _)| key.clone()));
        self
    }

    fn within(&self, object: &Map<String, Value>) -> Self {
        let mut inner = self.clone();
        for key in ["label", "name", "target", "metric", "scope", "metadatavalues", "resource", "labels", "tags"] {
            match field(object, &[key]) {
                Some(Value::String(label)) => inner.labels.push(label.clone()),
                Some(Value::Array(pairs)) => inner.labels.extend(pairs.iter().filter_map(|pair| text(&pair["value"]))),
                Some(named) if key == "name" => inner.labels.extend(text(&named["value"])),
                Some(Value::Object(set)) => {
                    let typed = set.get("labels").and_then(Value::as_object);
                    inner.labels.extend(set.get("type").filter(|_| typed.is_some()).and_then(text));
                    let pairs =
                        typed.unwrap_or(set).iter().filter_map(|(key, value)| Some((key.clone(), text(value)?)));
                    inner = inner.with_labels(&pairs.collect());
                }
                _ => {}
            }
        }
        let aliases = ["id", "expression", "displayname"].into_iter().filter_map(|key| text(field(object, &[key])?));
        inner.aliases.extend(aliases);
        inner.cumulative |= field(object, &["metrickind"]).is_some_and(|kind| kind == "CUMULATIVE");
        inner.unit = field(object, &["unit"]).and_then(unit).or(inner.unit);
        // Every sample under this object gets a copy.
        for words in [&mut inner.labels, &mut inner.aliases] {
            words.truncate(32);
            words.iter_mut().for_each(|word| word.truncate(word.floor_char_boundary(500)));
        }
        inner
    }
}

struct Found {
    sheet: Sheet,
    series: Vec<(Series, Vec<u32>)>,
    /// Pages of one reply, and lines of one log, add to the same series.
    index: BTreeMap<(Vec<String>, String), usize>,
}

const TIME_KEYS: [&str; 7] = ["timestamp", "time", "date", "datetime", "ts", "t", "timegenerated"];

impl Found {
    fn series(&mut self, context: &Context, measure: &str) -> usize {
        *self.index.entry((context.labels.clone(), measure.to_owned())).or_insert_with(|| {
            let Context { labels, aliases, unit, cumulative } = context.clone();
            let measure = measure.to_owned();
            let series = Series {
                measure,
                labels,
                aliases,
                unit,
                cumulative,
                column: 1,
                time_column: Some(0),
                ..Series::default()
            };
            self.series.push((series, Vec::new()));
            self.series.len() - 1
        })
    }

    fn push(&mut self, series: usize, sample: [&str; 2]) {
        if self.sheet.push(sample) {
            self.series[series].1.push(self.sheet.len() as u32 - 1);
        }
    }

    fn add(&mut self, series: usize, time: &Value, value: &Value) {
        self.push(series, [&cell(time), &cell(value)]);
    }

    fn columns(&mut self, context: &Context, times: &Value, values: &Value) {
        let series = self.series(context, "value");
        items(times).zip(items(values)).for_each(|(time, value)| self.add(series, time, value));
    }

    fn walk(&mut self, value: &Value, context: &Context) {
        match value {
            Value::Array(list) if list.first().is_some_and(is_pair) => {
                let series = self.series(context, "value");
                // Graphite has the value first.
                let is_time = |place: usize| list.iter().take(5).all(|pair| names::is_epoch(&cell(&pair[place])));
                let time = usize::from(is_time(1) && !is_time(0));
                list.iter().for_each(|pair| self.add(series, &pair[time], &pair[1 - time]));
            }
            Value::Array(list) => list.iter().for_each(|item| self.walk(item, context)),
            Value::Object(object) => self.object(value, object, context),
            _ => {}
        }
    }

    fn object(&mut self, value: &Value, object: &Map<String, Value>, outer: &Context) {
        let context = outer.within(object);
        let list = |keys: &[&str]| field(object, keys).filter(|value| value.is_array());

        if value["type"] == "Point" {
            // A line of `k6 run --out json`.
            let known = self.series.len();
            let series = self.series(&context, "value");
            if series == known {
                self.series[series].0 = layout::as_k6(std::mem::take(&mut self.series[series].0));
            }
            self.add(series, &value["data"]["time"], &value["data"]["value"]);
        } else if let (Some(times), Some(values)) = (list(&["timestamps", "times"]), list(&["values"])) {
            if !values[0].is_array() {
                return self.columns(&context, times, values);
            }
            // Datadog's v2 reply shares the times.
            for (about, values) in items(&value["series"]).zip(items(values)) {
                let query = format!("query {}", about["query_index"]);
                let labels = items(&about["group_tags"]).filter_map(text).chain([query]).collect();
                self.columns(&Context { labels, unit: unit(&about["unit"]), ..Context::default() }, times, values);
            }
        } else if let (Some(fields), columns) = (value["schema"]["fields"].as_array(), &value["data"]["values"]) {
            // A Grafana data frame.
            let time = fields.iter().position(|field| field["type"] == "time").unwrap_or(0);
            for (field, values) in fields.iter().zip(items(columns)).filter(|(field, _)| field["type"] == "number") {
                let mut context = field.as_object().map_or_else(Context::default, |field| outer.within(field));
                context.labels.splice(0..0, text(&field["config"]["displayNameFromDS"]));
                context.labels.extend(text(&value["schema"]["refId"]));
                self.columns(&context, &columns[time], values);
            }
        } else if let Some(time) = value["interval"].get("endTime") {
            // A point of Google Cloud Monitoring, whose value is under the name of its type.
            let series = self.series(outer, "value");
            let typed = value["value"].as_object().and_then(|typed| typed.values().next()).unwrap_or(&Value::Null);
            self.add(series, time, typed.get("mean").unwrap_or(typed));
        } else if let Some(time) = field(object, &TIME_KEYS).filter(|_| !has_list(value)) {
            self.record(object, time, context);
        } else {
            let is_about = |key: &str| ["ResponseMetadata", "request", "metadata"].contains(&key);
            object.iter().filter(|(key, _)| !is_about(key)).for_each(|(_, inner)| self.walk(inner, &context));
        }
    }

    /// An object with a time and a value for each statistic, as in CloudWatch's `Datapoints` and Azure's `data`.
    fn record(&mut self, object: &Map<String, Value>, time: &Value, mut context: Context) {
        context.labels.extend(["series", "pod", "instance"].into_iter().filter_map(|key| text(field(object, &[key])?)));
        let percentiles = object.get("ExtendedStatistics").and_then(Value::as_object).into_iter().flatten();
        for (key, value) in object.iter().chain(percentiles).filter(|(_, value)| !std::ptr::eq(*value, time)) {
            if value.is_number() || value.as_str().is_some_and(|text| text.parse::<f64>().is_ok()) {
                let series = self.series(&context, key);
                self.add(series, time, value);
            }
        }
    }
}

/// The first of some fields, in any letter case and with or without underscores.
fn field<'a>(object: &'a Map<String, Value>, keys: &[&str]) -> Option<&'a Value> {
    let spelt = |key: &str, wanted: &str| {
        key.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).eq(wanted.bytes())
    };
    keys.iter().find_map(|wanted| object.iter().find(|(key, _)| spelt(key, wanted)).map(|(_, value)| value))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn cell(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

fn has_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|object| object.values().any(has_list))
}

fn is_pair(value: &Value) -> bool {
    let is_time = |part: &Value| part.is_number() || super::header::Kind::of(&cell(part)).is_data();
    value.as_array().is_some_and(|pair| {
        pair.len() == 2 && pair.iter().all(|part| !part.is_object() && !part.is_array()) && pair.iter().any(is_time)
    })
}

/// The unit as CloudWatch, Azure, Google or (in a list) Datadog names it.
fn unit(value: &Value) -> Option<Unit> {
    Some(match value.as_str().or(value[0]["name"].as_str())?.trim().to_lowercase().as_str() {
        "percent" | "%" => Unit::Percent,
        "bytes" | "byte" | "by" => Unit::Bytes,
        "cores" | "core" => Unit::Cores,
        "millicores" | "millicore" => Unit::Millicores,
        "nanocores" | "nanocore" => Unit::Nanocores,
        "count/second" | "countpersecond" | "1/s" => Unit::PerSecond,
        _ => Unit::Plain,
    })
}
