//! What a user may say about a trace, in a scenario or on the command line.

use schemars::JsonSchema;
use serde::Deserialize;

/// Which series of a file to read, and what the file itself cannot tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, clap::Args)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct TraceOptions {
    /// The column or series to read, where the trace has several
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub column: Option<String>,
    /// Add up the series whose names match, such as 'checkout-*'
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    pub sum: Option<String>,
    /// The values are a running total: read their rate per second
    #[arg(long, help_heading = HEADING)]
    pub counter: bool,
    /// The zone of times that state none, such as Europe/Berlin or +02:00 (default: UTC)
    #[arg(long, value_name = "ZONE", help_heading = HEADING)]
    pub time_zone: Option<String>,
    /// How to read a date like 01/02/2026, where the file cannot tell
    #[arg(long, value_name = "ORDER", help_heading = HEADING)]
    pub date_order: Option<DateOrder>,
    /// The decimal mark, where the file cannot tell
    #[arg(long, value_name = "MARK", help_heading = HEADING)]
    pub decimal: Option<DecimalMark>,
    /// The column of times, where another would be taken
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub time_column: Option<String>,
}

const HEADING: &str = "Reading a trace";

/// Which comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// 31/01/2026
    #[serde(alias = "dayFirst")]
    DayFirst,
    /// 01/31/2026
    #[serde(alias = "monthFirst")]
    MonthFirst,
}

/// What parts a number's whole from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
