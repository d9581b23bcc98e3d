//! Tables that are not series: observed delays, and the lifecycles of pods.

use std::ops::Range;
use std::sync::Arc;

use replicast_model::{Duration, Milli, Quantity, RecordedPod};

use super::clock::NO_TIME;
use super::header::Kind;
use super::number::{self, Scale};
use super::wording::{listed, quoted, refusal};
use super::{Clock, TraceFile, TraceOptions, names};
use crate::Error;

/// Requests with no unit are believable in these ranges; outside them they are likely millicores and mebibytes.
const BARE_CORES: Range<f64> = 0.0..250.0;
const BARE_BYTES: Range<f64> = 1e5..f64::INFINITY;

/// Recorded pods.
#[derive(Clone, Debug)]
pub struct PodLog {
    /// What `created` counts from.
    pub clock: Clock,
    /// In the order of their creation; not empty.
    pub pods: Vec<RecordedPod>,
}

impl TraceFile {
    /// A column of observed delays, in ascending order. Bare numbers are seconds, unless the column's name says otherwise.
    pub fn delays(&self, column: Option<&str>) -> Result<Arc<[Duration]>, Error> {
        let header = &self.header;
        let holds_delays = |&column: &usize| {
            matches!(header.kinds[column], Kind::Number | Kind::Clock)
                && !names::is_epoch(self.sheet.cell(header.body.start, column))
        };
        let candidates: Vec<usize> = (0..header.kinds.len()).filter(holds_delays).collect();
        let column = match (column, candidates.as_slice()) {
            (Some(name), _) => self.column(&[name])?,
            (None, &[only]) => only,
            (None, _) => return Err(self.no_column("say which column holds the delays, with `column`")),
        };
        if header.row.is_some() && header.names.get(column + 1).is_some_and(String::is_empty) {
            let help = "if those are decimal commas, write points instead, or put the numbers in quotes";
            return Err(refusal("the rows have more cells than the header names", help).at(self.sheet.whole()));
        }
        let mut delays: Vec<Duration> =
            self.durations(column, &TraceOptions::default())?.into_iter().flatten().collect();
        delays.sort_unstable();
        if delays.is_empty() {
            return Err(self.no_column(&format!("{} has no values", quoted(&header.title(column)))));
        }
        Ok(delays.into())
    }

    /// A row for each pod, with the columns `created`, `duration` or `deleted`, `cpu` and `memory`.
    ///
    /// A pod with no end runs until the log's last moment.
    pub fn pods(&self, options: &TraceOptions) -> Result<PodLog, Error> {
        let created =
            self.times(self.column(&["created", "created at", "creationTimestamp", "creation time"])?, options)?;
        let lengths = match self.header.names.iter().position(|name| names::fold(name).starts_with("duration")) {
            Some(column) => self.durations(column, options)?,
            None => {
                let names = ["deleted", "deleted at", "deletionTimestamp", "deletion time"];
                let column = self
                    .header
                    .column(&names)
                    .ok_or_else(|| self.no_column("there is no column `duration` or `deleted`"))?;
                let deleted = self.times(column, options)?;
                if deleted.clock != created.clock && deleted.of_row.iter().any(|&time| time != NO_TIME) {
                    return Err(self.no_column("of `created` and `deleted`, one has dates and the other elapsed time"));
                }
                created
                    .of_row
                    .iter()
                    .zip(&deleted.of_row)
                    .map(|(&from, &until)| (until != NO_TIME).then(|| until - from))
                    .collect()
            }
        };
        let (cpu, memory) = (self.column(&["cpu", "cpu request"])?, self.column(&["memory", "memory request"])?);
        let rows = || self.header.body.clone().zip(created.of_row.iter().copied().zip(lengths.iter().copied()));
        let ends = rows()
            .filter(|(_, (created, _))| *created != NO_TIME)
            .map(|(_, (created, length))| created + length.unwrap_or_default());
        let end = ends.max().ok_or_else(|| self.no_column("no pod has a time of creation"))?;
        let mut pods = Vec::with_capacity(lengths.len());
        let (mut cpu, mut memory) =
            (self.requests(cpu, 1000.0, BARE_CORES, options)?, self.requests(memory, 1.0, BARE_BYTES, options)?);
        for (row, (created, length)) in rows().filter(|&(row, _)| !self.header.is_repeated_at(&self.sheet, row)) {
            let refuse =
                |message: &str| Err(refusal(message, "correct the row, or take it out").at(self.sheet.place(row)));
            let duration = length.unwrap_or(end - created);
            if created == NO_TIME {
                return refuse("this pod has no time of creation");
            } else if duration < Duration::ZERO {
                return refuse("this pod is deleted before it is created");
            }
            pods.push(RecordedPod { created, duration, cpu: Milli(cpu(row)?), memory_bytes: memory(row)? });
        }
        pods.sort_by_key(|pod| pod.created);
        Ok(PodLog { clock: created.clock, pods })
    }

    pub(super) fn column(&self, names: &[&str]) -> Result<usize, Error> {
        let wanted = names.first().copied().unwrap_or_default();
        self.header.column(names).ok_or_else(|| self.no_column(&format!("there is no column {}", quoted(wanted))))
    }

    fn no_column(&self, message: &str) -> Error {
        let titles: Vec<String> = (0..self.header.names.len()).map(|column| self.header.title(column)).collect();
        refusal(message, format!("the columns are {}", listed(titles.iter().map(String::as_str))))
            .at(self.sheet.whole())
    }

    fn durations(&self, column: usize, options: &TraceOptions) -> Result<Vec<Option<Duration>>, Error> {
        let (mark, unit) = (self.mark(options)?, names::time_unit(&self.header.names[column]).unwrap_or(1.0));
        let read = |row: usize| {
            let cell = self.sheet.cell(row, column);
            match number::duration(cell, mark, unit).filter(|&duration| duration >= Duration::ZERO) {
                None if !number::is_missing(cell) && !self.header.is_repeated_at(&self.sheet, row) => {
                    Err(self.bad_cell(row, column, "a length of time", "write it like 45, 90s or 1h30m"))
                }
                duration => Ok(duration),
            }
        };
        self.header.body.clone().map(read).collect()
    }

    /// Reads a row's request as a whole number of 1/`parts` units, rounded up as Kubernetes does. None is zero.
    fn requests(
        &self,
        column: usize,
        parts: f64,
        bare: Range<f64>,
        options: &TraceOptions,
    ) -> Result<impl FnMut(usize) -> Result<i64, Error>, Error> {
        let mark = self.mark(options)?;
        let mut scales = number::Scales::default();
        Ok(move |row: usize| {
            let cell = self.sheet.cell(row, column);
            let scaled =
                number::split(cell, mark).and_then(|(number, suffix)| Some(Scale::apply(scales.of(suffix)?, number)));
            if scaled.is_some_and(|amount| amount > 0.0 && !bare.contains(&amount)) && cell.ends_with(char::is_numeric)
            {
                return Err(self.bad_cell(
                    row,
                    column,
                    "a likely number of cores or bytes",
                    "add its unit, as in 500m or 1024Mi",
                ));
            }
            match scaled.or_else(|| cell.parse().ok().map(Quantity::to_f64)).map(|amount| amount * parts) {
                // Binary fractions must not round 0.1 cores up to 101m.
                Some(amount) if (0.0..1e15).contains(&amount) => Ok((amount - 1e-6).ceil() as i64),
                None if ["", "-", "null", "<none>"].contains(&cell) => Ok(0),
                _ => Err(self.bad_cell(row, column, "a request", "write it like 500m, 2 or 1.5Gi")),
            }
        })
    }
}
