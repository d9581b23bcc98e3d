//! Traces as monitoring tools, load testers and spreadsheets save them.
//!
//! Every format becomes a sheet of cells, in which the table and its series are found. Cells are read as times and
//! numbers only when a series is asked for.

mod catalog;
mod clock;
mod decimal;
mod header;
mod json;
mod layout;
mod names;
mod notes;
mod number;
mod options;
mod records;
mod samples;
mod series;
mod sheet;
mod stamp;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use replicast_model::{Duration, Table, Time};

use self::catalog::Catalog;
use self::clock::{TimeColumn, Times};
use self::header::Header;
pub use self::notes::{Gap, Note};
pub use self::options::{DateOrder, DecimalMark, TraceOptions};
pub use self::records::PodLog;
use self::sheet::Sheet;
use self::stamp::{Stamp, Zone};
use self::wording::{quoted, refusal};
use crate::{Error, Location, Warning, file_name, read_text};

/// What a trace's times count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The start of 1970 in UTC.
    Dates,
    /// The start of the run.
    Elapsed,
}

/// What a trace's values are, as far as its cells or its name say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The file does not say.
    Plain,
    /// Percent: `43%` is 43.
    Percent,
    /// Bytes.
    Bytes,
    /// Cores.
    Cores,
    /// Thousandths of a core, as a column's name may say of bare numbers.
    Millicores,
    /// Billionths of a core.
    Nanocores,
    /// Seconds.
    Seconds,
    /// Something per second.
    PerSecond,
    /// Something per minute.
    PerMinute,
}

impl Unit {
    /// The cores in one of this unit, if it is a unit of CPU.
    pub fn cores(self) -> Option<f64> {
        match self {
            Self::Cores => Some(1.0),
            Self::Millicores => Some(1e-3),
            Self::Nanocores => Some(1e-9),
            _ => None,
        }
    }
}

/// The values of a series, each counted once however long it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// How many there are.
    pub points: usize,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The mean.
    pub mean: f64,
}

impl Summary {
    fn of(values: &[f64]) -> Option<Self> {
        let first = *values.first()?;
        let add = |(min, max, sum): (f64, f64, f64), &value: &f64| (min.min(value), max.max(value), sum + value);
        let (min, max, sum) = values.iter().fold((first, first, 0.0), add);
        Some(Self { points: values.len(), min, max, mean: sum / values.len() as f64 })
    }
}

/// One series of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Its name.
    pub column: String,
    /// Its rows.
    pub table: Table,
    /// What the times count from.
    pub clock: Clock,
    /// The dates state no zone, and were read as UTC.
    pub assumed_utc: bool,
    /// The usual time between rows, for which the last row holds; positive.
    pub step: Duration,
    /// What the values are.
    pub unit: Unit,
    /// The values that the file has. The table also has zeros for the idle seconds of a log of requests.
    pub summary: Summary,
    /// How many cells were empty, `null` or the like.
    pub skipped: usize,
    /// Where rows are missing.
    pub gaps: Vec<Gap>,
    /// What the user should know.
    pub notes: Vec<Note>,
}

impl Trace {
    /// The time of the first row.
    pub fn first(&self) -> Time {
        self.table.times.first().copied().unwrap_or_default()
    }

    /// The time of the last row.
    pub fn last(&self) -> Time {
        self.table.times.last().copied().unwrap_or_default()
    }

    /// When the last row stops holding.
    pub fn end(&self) -> Time {
        self.last() + self.step
    }

    /// The notes, as warnings about the file.
    pub fn warnings(&self, path: &Path) -> Vec<Warning> {
        let warning =
            |note| Warning::new(format!("{}: {note}", quoted(&self.column))).at(Location::file(file_name(path)));
        self.notes.iter().map(warning).collect()
    }
}

/// A parsed file, which gives any of its series.
#[derive(Debug)]
pub struct TraceFile {
    sheet: Sheet,
    header: Header,
    catalog: OnceLock<Catalog>,
    mark: OnceLock<Result<DecimalMark, Error>>,
    times: Mutex<BTreeMap<(usize, TraceOptions), Arc<Times>>>,
    shared_times: Mutex<BTreeSet<Arc<[Time]>>>,
}

impl TraceFile {
    /// Reads a file; `-` is standard input.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, read_text(path)?)
    }

    /// Parses the text of the file at `path`. The format is told from the text, not from the name.
    pub fn parse(path: &Path, text: impl AsRef<str>) -> Result<Self, Error> {
        let (file, text) = (file_name(path), text.as_ref().trim_start_matches('\u{feff}'));
        let parts = || {
            if json::is_json(text) {
                let (sheet, series) = json::read(&file, text)?;
                Ok((Header::of_samples(&sheet), sheet, OnceLock::from(Catalog::new(series))))
            } else {
                let sheet = Sheet::split(&file, text)?;
                Ok((Header::find(&sheet)?, sheet, OnceLock::new()))
            }
        };
        let (header, sheet, catalog) = parts().map_err(|error| located(error, Location::file(&file)))?;
        Ok(Self {
            sheet,
            header,
            catalog,
            mark: OnceLock::new(),
            times: Mutex::default(),
            shared_times: Mutex::default(),
        })
    }

    /// The names of its series.
    pub fn columns(&self) -> Vec<&str> {
        self.catalog().names().collect()
    }

    /// Whether it has several series, and none that stands out.
    pub fn needs_choice(&self) -> bool {
        self.catalog().names().nth(1).is_some() && self.catalog().choose(&TraceOptions::default()).is_err()
    }

    /// The series that the options choose.
    pub fn series(&self, options: &TraceOptions) -> Result<Trace, Error> {
        self.build(options).map_err(|error| located(error, self.sheet.whole()))
    }

    fn catalog(&self) -> &Catalog {
        self.catalog.get_or_init(|| Catalog::new(layout::series_of(&self.sheet, &self.header)))
    }

    fn mark(&self, options: &TraceOptions) -> Result<DecimalMark, Error> {
        options
            .decimal
            .map_or_else(|| self.mark.get_or_init(|| decimal::decimal_mark(&self.sheet, &self.header)).clone(), Ok)
    }

    /// A column's times, which are read once for all series.
    fn times(&self, column: usize, options: &TraceOptions) -> Result<Arc<Times>, Error> {
        let TraceOptions { time_zone, date_order, decimal, .. } = options.clone();
        let key = (column, TraceOptions { time_zone, date_order, decimal, ..TraceOptions::default() });
        let mut known = self.times.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(times) = known.get(&key) {
            return Ok(times.clone());
        }
        let reader =
            TimeColumn { sheet: &self.sheet, header: &self.header, column, mark: self.mark(options)?, options };
        Ok(known.entry(key).or_insert(Arc::new(reader.read()?)).clone())
    }

    fn bad_cell(&self, row: usize, column: usize, expected: &str, help: &str) -> Error {
        let (cell, title) = (self.sheet.cell(row, column), self.header.title(column));
        refusal(format!("{} in {} is not {expected}", quoted(cell), quoted(&title)), help).at(self.sheet.place(row))
    }
}

fn located(error: Error, file: Location) -> Error {
    if error.location().is_some() { error } else { error.at(file) }
}

/// A date that can be read only one way, as milliseconds since 1970. With no zone it is in UTC.
pub fn parse_timestamp(text: &str) -> Option<Time> {
    let stamp = Stamp::parse(text.trim()).filter(|stamp| !stamp.is_unordered())?;
    let offset = match stamp.zone {
        Zone::Unstated => 0,
        Zone::Offset(offset) => offset,
        Zone::Unclear => return None,
    };
    Some(Time::from_millis(stamp.wall(DateOrder::DayFirst)? - offset))
}

/// Whether text is a trace, as against manifests or a scenario.
pub fn looks_like_trace(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(1 << 20)];
    let is_yaml = |line: &str| {
        let key = line.trim_start_matches(['-', ' ', '{']).split_once(':').map(|(key, _)| key.trim_matches('"'));
        key.is_some_and(|key| ["apiVersion", "kind", "manifests", "workloads"].contains(&key)) || line.starts_with("{{")
    };
    !start.contains("\"apiVersion\"") && (json::is_json(start) || !start.lines().any(is_yaml))
}
