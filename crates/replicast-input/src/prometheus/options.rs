//! What to import, and from where.

use std::path::PathBuf;

use replicast_model::{Duration, Time};

use crate::Error;
use crate::trace::parse_timestamp;

/// The most rows of one file: over two years at 15 s.
const MOST_ROWS: i64 = 5_000_000;

/// The options of an import. It has no `Debug`, since the address and the headers may hold secrets.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ImportOptions {
    /// The address of Prometheus, with any path prefix
    pub url: String,
    /// A Deployment, StatefulSet or Rollout whose history to import; may be repeated
    #[arg(long = "workload", short, value_name = "NAME", required_unless_present = "queries")]
    pub workloads: Vec<String>,
    /// The workloads' namespace
    #[arg(long, short, default_value = "default")]
    pub namespace: String,
    /// Also write the result of this query to NAME.csv; may be repeated
    #[arg(long = "query", short, value_name = "NAME=PROMQL")]
    pub queries: Vec<String>,
    /// The start: a date, or how long before the end
    #[arg(long, value_name = "TIME", default_value = "7d", allow_hyphen_values = true)]
    pub from: String,
    /// The end: a date, or how long ago
    #[arg(long, value_name = "TIME", default_value = "now", allow_hyphen_values = true)]
    pub to: String,
    /// The time between rows
    #[arg(long, value_name = "DURATION", default_value = "15s")]
    pub step: Duration,

    /// Count only this container's CPU and memory
    #[arg(long, value_name = "NAME", help_heading = SERIES)]
    pub container: Option<String>,
    /// A regular expression for the pods' names, where they do not follow the workload's
    #[arg(long, value_name = "REGEX", help_heading = SERIES)]
    pub pods: Option<String>,
    /// A label that every series must have, such as cluster=prod; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", help_heading = SERIES)]
    pub labels: Vec<String>,
    /// The node label that names a node's group, if not that of EKS, GKE or AKS
    #[arg(long, value_name = "KEY", help_heading = SERIES)]
    pub node_label: Option<String>,
    /// What CPU use is averaged over; at least two scrapes
    #[arg(long, value_name = "DURATION", default_value = "2m", help_heading = SERIES)]
    pub window: Duration,

    /// Send the bearer token that is in this environment variable
    #[arg(long, value_name = "VARIABLE", conflicts_with = "token_file", help_heading = CONNECTION)]
    pub token_env: Option<String>,
    /// Send the bearer token that is in this file
    #[arg(long, value_name = "FILE", help_heading = CONNECTION)]
    pub token_file: Option<PathBuf>,
    /// Send this header, such as 'X-Scope-OrgID: shop'; may be repeated
    #[arg(long = "header", short = 'H', value_name = "HEADER", help_heading = CONNECTION)]
    pub headers: Vec<String>,
    /// Trust the certificates in this PEM file, in place of the public authorities
    #[arg(long, value_name = "FILE", help_heading = CONNECTION)]
    pub ca_file: Option<PathBuf>,
    /// Send credentials to another machine even without TLS
    #[arg(long, help_heading = CONNECTION)]
    pub allow_http: bool,
    /// How long one request may take
    #[arg(long, value_name = "DURATION", default_value = "2m", help_heading = CONNECTION)]
    pub timeout: Duration,
    /// How often to try again after a timeout, a cut-off reply, 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 4, help_heading = CONNECTION)]
    pub retries: u8,
}

const SERIES: &str = "Choosing the series";
const CONNECTION: &str = "Connecting";

/// The moments at which a query is evaluated: `first`, and `count - 1` more, a step apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub(super) first: Time,
    pub(super) step: Duration,
    pub(super) count: i64,
}

impl Grid {
    pub(super) fn last(self) -> Time {
        self.first + self.step * (self.count - 1)
    }

    /// So many moments, or fewer at the end, after leaving some out.
    pub(super) fn part(self, skipped: i64, most: i64) -> Self {
        Self { first: self.first + self.step * skipped, count: most.min(self.count - skipped), ..self }
    }
}

impl ImportOptions {
    pub(super) fn grid(&self, now: Time) -> Result<Grid, Error> {
        let lengths = [("--step", self.step), ("--window", self.window), ("--timeout", self.timeout)];
        if let Some((option, _)) = lengths.iter().find(|(_, length)| *length <= Duration::ZERO) {
            return Err(Error::new(format!("{option} must be longer than 0s")));
        }
        let last = moment("--to", &self.to, now.floor_to(self.step))?;
        let first = moment("--from", &self.from, last)?;
        let count = (last - first).millis() / self.step.millis() + 1;
        if first >= last {
            Err(Error::new("--from is not before --to"))
        } else if count > MOST_ROWS {
            Err(Error::new(format!("the range has {count} steps, and the limit is {MOST_ROWS}"))
                .help("choose a longer --step or a shorter range"))
        } else {
            Ok(Grid { first, step: self.step, count })
        }
    }

    /// Each `--query` with the stem of its file. One with no name is the load.
    pub(super) fn named_queries(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        self.queries.iter().map(move |query| {
            let named = query.split_once('=').filter(|(name, rest)| is_name(name) && !rest.starts_with('='));
            named.unwrap_or(("load", query))
        })
    }
}

fn moment(option: &str, text: &str, end: Time) -> Result<Time, Error> {
    let ago = text.trim_start_matches("now").trim_start_matches('-');
    let epoch = || text.parse::<u32>().ok().filter(|_| text.len() == 10).map(|seconds| Time::from_secs(seconds.into()));
    let relative = || if text == "now" { Some(end) } else { ago.parse::<Duration>().ok().map(|ago| end - ago) };
    parse_timestamp(text).or_else(epoch).or_else(relative).ok_or_else(|| {
        Error::new(format!("{option} `{text}` is not a time"))
            .help("write it like 2026-01-31T12:00:00Z, 2026-01-31 or 7d")
    })
}
