//! Which column of which file belongs to a workload or node group.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use replicast_model::WorkloadId;
use serde_json::Value;

use super::{Page, Scaffold, flow, scalar};
use crate::scenario::signal::expect_cores;
use crate::scenario::{Cache, Scenario};
use crate::trace::{DateOrder, DecimalMark, Trace, TraceOptions};
use crate::{Error, Location, file_name, suggest, workload_named};

/// The user's traces.
pub(super) struct Traces<'a> {
    scaffold: &'a Scaffold,
    cache: &'a Cache,
    /// Every workload's name, the longest first.
    names: Vec<&'a str>,
    /// The workload that is asked for.
    pub(super) only: Option<WorkloadId>,
    /// The workload that a file with one series is of.
    obvious: Option<&'a str>,
}

/// A series of a file.
pub(super) struct Column {
    path: PathBuf,
    options: TraceOptions,
    pub(super) trace: Arc<Trace>,
    pub(super) scale: f64,
}

impl Column {
    /// As a signal.
    pub(super) fn signal(&self, page: &Page) -> String {
        let TraceOptions { column, sum, counter, time_zone, date_order, decimal, time_column } = &self.options;
        let order = |order| if order == DateOrder::DayFirst { "day-first" } else { "month-first" }.to_owned();
        let mark = |mark| if mark == DecimalMark::Point { "point" } else { "comma" }.to_owned();
        let keys = [
            ("file", Some(page.path(&self.path))),
            ("column", column.as_deref().map(scalar)),
            ("sum", sum.as_deref().map(scalar)),
            ("counter", counter.then(|| "true".to_owned())),
            ("timeZone", time_zone.as_deref().map(scalar)),
            ("dateOrder", date_order.map(order)),
            ("decimal", decimal.map(mark)),
            ("timeColumn", time_column.as_deref().map(scalar)),
            ("scale", (self.scale != 1.0).then(|| Value::from(self.scale).to_string())),
        ];
        flow(keys.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}

impl<'a> Traces<'a> {
    pub(super) fn open(scaffold: &'a Scaffold, bare: &'a Scenario, cache: &'a Cache) -> Result<Self, Error> {
        let workloads = &bare.plan.workloads;
        let mut names: Vec<&str> = workloads.iter().map(|workload| &*workload.name).collect();
        let only = scaffold.workload.as_deref().map(|name| workload_named(name, workloads)).transpose()?;
        let autoscaled: Vec<_> = bare.built.first_specs.keys().copied().collect();
        let sole = (autoscaled.len() == 1).then(|| autoscaled[0]).or((workloads.len() == 1).then_some(WorkloadId(0)));
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let traces =
            Self { scaffold, cache, names, only, obvious: only.or(sole).map(|id| &*workloads[id.index()].name) };
        match &scaffold.imported {
            Some(folder) if ["cpu", "load", "replicas"].iter().all(|stem| traces.imported(stem).is_none()) => {
                Err(Error::new(format!("`{}` holds no cpu.csv, load.csv or replicas.csv", folder.display()))
                    .help("name the folder that `replicast import --out` wrote"))
            }
            _ => Ok(traces),
        }
    }

    /// The file with this stem that `import` wrote, if it did.
    pub(super) fn imported(&self, stem: &str) -> Option<PathBuf> {
        Some(self.scaffold.imported.as_ref()?.join(format!("{stem}.csv"))).filter(|path| path.is_file())
    }

    /// The file that drives the run, if there is one.
    pub(super) fn main_file(&self) -> Option<PathBuf> {
        let given = self.scaffold.load.as_ref().or(self.scaffold.cpu.as_ref()).cloned();
        given.or_else(|| self.imported("load")).or_else(|| self.imported("cpu"))
    }

    /// The error that no column of a file is any workload's.
    pub(super) fn unmatched(&self, path: &Path) -> Result<Error, Error> {
        let file = self.cache.trace_file(path)?.0;
        Ok(Error::new("no column of the trace is named after a workload").at(Location::file(file_name(path))).help(
            format!(
                "choose with --workload ({}) and --column ({})",
                suggest("", &self.names),
                suggest("", file.columns())
            ),
        ))
    }

    /// A workload's series: `load`, `cpu`, or another of the files of `import`.
    pub(super) fn of(&self, workload: &str, stem: &str) -> Result<Option<Column>, Error> {
        let given = match stem {
            "load" => self.scaffold.load.clone(),
            "cpu" => self.scaffold.cpu.clone(),
            _ => None,
        };
        let mut options = if given.is_some() { self.scaffold.trace.clone() } else { TraceOptions::default() };
        let Some(path) = given.or_else(|| self.imported(stem)) else { return Ok(None) };
        let file = self.cache.trace_file(&path)?.0;
        let is_chosen = options.column.is_some() || options.sum.is_some();
        let columns = file.columns();
        let owner = |column: &str| {
            let column = column.to_lowercase();
            self.names.iter().copied().find(|name| has_word(&column, name.rsplit('/').next().unwrap_or(name)))
        };
        let own: Vec<&str> = match columns.contains(&workload) {
            true => vec![workload],
            false => columns
                .iter()
                .copied()
                .filter(|column| column.to_lowercase().contains(workload) && owner(column) == Some(workload))
                .collect(),
        };
        let pods = format!("{workload}-");
        match own.as_slice() {
            _ if is_chosen && self.obvious == Some(workload) => {}
            [column] if !is_chosen => options.column = file.needs_choice().then(|| (*column).to_owned()),
            [_, _, ..] if !is_chosen && own.iter().eq(columns.iter().filter(|column| column.starts_with(&pods))) => {
                options.sum = Some(format!("{pods}*"));
            }
            [] if !file.needs_choice()
                && self.obvious == Some(workload)
                && columns.iter().all(|column| owner(column).is_none()) => {}
            _ => return Ok(None),
        }
        let mut column = self.column(path, options)?;
        if stem == "cpu" {
            column.scale = column.trace.unit.cores().unwrap_or(1.0);
            if column.scale == 1.0 {
                expect_cores(&column.trace).map_err(|error| error.at(Location::file(file_name(&column.path))))?;
            }
        }
        Ok(Some(column))
    }

    /// A group's recorded nodes. `alone` says that it is the only group.
    pub(super) fn nodes_of(&self, group: &str, alone: bool) -> Result<Option<Column>, Error> {
        let Some(path) = self.imported("nodes") else { return Ok(None) };
        let file = self.cache.trace_file(&path)?.0;
        let column = file.columns().contains(&group).then(|| group.to_owned());
        let fits = column.is_some() || (alone && !file.needs_choice());
        fits.then(|| self.column(path, TraceOptions { column, ..TraceOptions::default() })).transpose()
    }

    /// Whether a file of delays has values in a column.
    pub(super) fn has_delays(&self, path: &Path, column: &str) -> bool {
        self.cache.delays(path, Some(column)).is_ok()
    }

    fn column(&self, path: PathBuf, options: TraceOptions) -> Result<Column, Error> {
        Ok(Column { trace: self.cache.series(&path, &options)?, path, options, scale: 1.0 })
    }
}

/// Whether a name stands in a text with no letter or digit beside it.
fn has_word(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(index, _)| {
        !text[..index].ends_with(char::is_alphanumeric)
            && !text[index + name.len()..].starts_with(char::is_alphanumeric)
    })
}
