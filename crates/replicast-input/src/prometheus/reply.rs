//! The JSON that Prometheus answers a query with.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// A series' labels, its metric's name (`__name__`) among them.
pub(crate) type Labels = BTreeMap<String, String>;

/// A reply, which borrows its samples from the text.
#[derive(Deserialize)]
pub(crate) struct Reply<'a> {
    pub(crate) status: String,
    #[serde(borrow)]
    pub(crate) data: Option<Data<'a>>,
    pub(crate) error: Option<String>,
    /// Thanos and Mimir report a partial result here.
    pub(crate) warnings: Option<Vec<String>>,
    /// VictoriaMetrics reports one here.
    #[serde(default, rename = "isPartial")]
    pub(crate) is_partial: bool,
}

#[derive(Deserialize)]
pub(crate) struct Data<'a> {
    #[serde(borrow)]
    pub(crate) result: Vec<Stream<'a>>,
}

/// One series of a range query.
#[derive(Deserialize)]
pub(crate) struct Stream<'a> {
    #[serde(default)]
    pub(crate) metric: Labels,
    #[serde(borrow, default)]
    values: Vec<(&'a RawValue, &'a RawValue)>,
}

impl<'a> Stream<'a> {
    /// Each sample's seconds since 1970 and its value, as written.
    pub(crate) fn samples(&self) -> impl Iterator<Item = [&'a str; 2]> {
        self.values.iter().map(|&(time, value)| [time, value].map(|raw| raw.get().trim_matches('"')))
    }
}
