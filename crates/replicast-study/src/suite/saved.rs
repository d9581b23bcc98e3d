//! A baseline's file.

use std::collections::BTreeMap;
use std::path::Path;

use replicast_input::{Error, Location, file_name, read_text};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Baseline;

const FORMAT: &str = "replicast-baseline";
const VERSION: u64 = 1;

/// The totals of a scenario and of its variants.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Saved {
    format: String,
    version: u64,
    totals: Baseline,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    variant_totals: BTreeMap<String, Baseline>,
}

impl Saved {
    pub(super) fn new(totals: Baseline, variant_totals: BTreeMap<String, Baseline>) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, totals, variant_totals }
    }

    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |message: String, line| {
            let location = match line {
                0 => Location::file(file_name(path)),
                line => Location::line_of(file_name(path), line),
            };
            Error::new(message).at(location).help("save it again with `replicast test --save-baseline DIR`")
        };
        let damaged = |error: serde_json::Error| refuse(format!("this baseline is damaged: {error}"), error.line());
        let tree: Value = serde_json::from_str(&read_text(path)?).map_err(damaged)?;
        match &tree["version"] {
            _ if tree["format"] != FORMAT => Err(refuse("this file is not a baseline".to_owned(), 0)),
            version if *version != VERSION => {
                Err(refuse(format!("this baseline has format version {version}, and only {VERSION} can be read"), 0))
            }
            _ => serde_json::from_value(tree).map_err(damaged),
        }
    }

    /// Sorted, and a value to a line.
    pub(super) fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    pub(super) fn totals(&self, variant: Option<&str>) -> Option<&Baseline> {
        variant.map_or(Some(&self.totals), |variant| self.variant_totals.get(variant))
    }
}
