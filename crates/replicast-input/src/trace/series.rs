//! From the cells of the chosen series to a trace.

use std::sync::{Arc, PoisonError};

use replicast_model::{Duration, Table, Time};

use super::catalog::{Join, Series};
use super::clock::NO_TIME;
use super::number::{self, Scales};
use super::samples::Samples;
use super::wording::{quoted, refusal};
use super::{Clock, Note, Summary, Trace, TraceFile, TraceOptions, Unit, names, notes};
use crate::Error;

/// Beyond this, a value is no measurement, and sums of it would overflow.
const LARGEST: f64 = 1e20;

/// What reading one or several series has come across.
#[derive(Default)]
struct Tally {
    clock: Option<Clock>,
    assumed_utc: bool,
    unit: Option<Unit>,
    skipped: usize,
    untimed: usize,
    averaged: usize,
    resets: usize,
    held: usize,
    absent: usize,
}

impl TraceFile {
    pub(super) fn build(&self, options: &TraceOptions) -> Result<Trace, Error> {
        let chosen = self.catalog().choose(options)?;
        let counter = options.counter || chosen.iter().all(|(_, series)| series.cumulative);
        let mut tally = Tally::default();
        let mut parts = Vec::with_capacity(chosen.len());
        for (_, series) in &chosen {
            let mut samples = self.samples(series, options, &mut tally)?;
            tally.averaged += samples.tidy(series.join);
            if counter {
                let resets;
                (samples, resets) = samples.rates();
                tally.resets += resets;
            }
            parts.push(samples);
        }
        let (name, first) = chosen[0];
        let column = options.sum.as_ref().map_or_else(|| name.to_owned(), |pattern| format!("sum of {pattern}"));
        let (mut samples, mut step) = match <[Samples; 1]>::try_from(parts) {
            Ok([only]) => {
                let step = only.step();
                (only, step)
            }
            Err(parts) => {
                let sum = Samples::sum(&parts);
                (tally.held, tally.absent) = (sum.held, sum.absent);
                (sum.total, sum.step)
            }
        };
        let summary = Summary::of(&samples.values).ok_or_else(|| {
            let lacking = if counter { "fewer than the two values that a rate needs" } else { "no values" };
            refusal(format!("{} has {lacking}", quoted(&column)), "export a range of time that has data")
        })?;
        let mut gaps = Vec::new();
        if chosen.iter().all(|(_, series)| series.join != Join::Mean) {
            (samples, step) = (samples.with_idle_seconds(), Duration::from_secs(1));
        } else {
            gaps = notes::gaps(&samples.times, step);
        }
        let described =
            first.labels.iter().take(1).fold(first.measure.clone(), |text, label| format!("{label} {text}"));
        let stated = tally.unit.or(first.unit).filter(|&unit| unit != Unit::Plain);
        let unit = if counter { Unit::PerSecond } else { stated.unwrap_or_else(|| names::unit(&described)) };
        let mut notes = notes::of_series(&described, unit, &samples, step, &gaps);
        notes.retain(|note| !(counter && *note == Note::RunningTotal));
        let of_containers =
            chosen.iter().filter(|(_, series)| series.aliases.iter().any(|key| key == "container")).count();
        notes.extend((1..chosen.len()).contains(&of_containers).then_some(Note::CountedTwice));
        let counted = [
            (Note::Averaged as fn(usize) -> Note, tally.averaged),
            (Note::Untimed, tally.untimed),
            (Note::HeldInSum, tally.held),
            (Note::AbsentFromSum, tally.absent),
            (Note::Resets, tally.resets),
        ];
        notes.extend(counted.into_iter().filter(|&(_, count)| count > 0).map(|(note, count)| note(count)));
        Ok(Trace {
            column,
            table: Table { times: self.shared(samples.times), values: samples.values.into() },
            clock: tally.clock.unwrap_or(Clock::Elapsed),
            assumed_utc: tally.assumed_utc,
            step,
            unit,
            summary,
            skipped: tally.skipped,
            gaps,
            notes,
        })
    }

    /// The rows of a series that have a time and a value, in the file's order.
    fn samples(&self, series: &Series, options: &TraceOptions, tally: &mut Tally) -> Result<Samples, Error> {
        let named = options.time_column.as_deref().map(|name| self.column(&[name])).transpose()?;
        let time_column = named.or(series.time_column).ok_or_else(|| {
            refusal(
                "no column holds times",
                "call it `time`, or name it with `--time-column` (in a scenario, `timeColumn`)",
            )
        })?;
        let (times, mark) = (self.times(time_column, options)?, self.mark(options)?);
        (tally.clock, tally.assumed_utc) = (Some(times.clock), times.assumed_utc);
        let rows = series.rows.len();
        let mut samples = Samples { times: Vec::with_capacity(rows), values: Vec::with_capacity(rows) };
        let (mut scales, mut unknown_word) = (Scales::default(), None);
        for row in series.rows.iter().map(|&row| row as usize) {
            let cell = if series.join == Join::Count { "1" } else { self.sheet.cell(row, series.column) };
            let time = times.of_row[row - self.header.body.start];
            let bad = |what: &str, help: &str| Err(self.bad_cell(row, series.column, what, help));
            let read =
                number::split(cell, mark).and_then(|(number, suffix)| Some((number, suffix, scales.of(suffix)?)));
            let Some((number, suffix, scale)) = read else {
                if number::is_missing(cell) {
                    tally.skipped += 1;
                } else if !self.header.is_repeated_at(&self.sheet, row) {
                    return bad("a number", "write it like 42, 0.25, 250m, 1.2 GiB or 43%, or leave the cell empty");
                }
                continue;
            };
            let agrees = match scale.unit {
                Some(Unit::Plain) => true,
                Some(unit) => *tally.unit.get_or_insert(unit) == unit,
                None => unknown_word.get_or_insert(suffix).trim_end_matches('s') == suffix.trim_end_matches('s'),
            };
            let value = scale.apply(number);
            if !agrees {
                return bad("in the unit of the values before it", "export the values without formatting");
            } else if value.abs() > LARGEST {
                return bad("a plausible value", "leave the cell empty if nothing was measured");
            } else if time == NO_TIME {
                tally.untimed += 1;
            } else {
                samples.push(time, value);
            }
        }
        Ok(samples)
    }

    /// The one copy of these times, so that a wide file keeps its times once.
    fn shared(&self, times: Vec<Time>) -> Arc<[Time]> {
        let mut known = self.shared_times.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(times.as_slice()).cloned().unwrap_or_else(|| {
            let times: Arc<[Time]> = times.into();
            known.insert(times.clone());
            times
        })
    }
}
