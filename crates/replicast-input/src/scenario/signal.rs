//! Signals and delays, from how they are written to the model's types.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use replicast_model::{Delay, Duration, Signal, Table, Time};

use super::at::At;
use super::format::{Amount, Cycle, DelayEntry, DelayMap, Either, SignalEntry, SignalMap, Span};
use super::notes::{Fact, Notes, Observed, ObservedSeries};
use super::recipe::Inputs;
use super::window::Window;
use crate::trace::{Note, Trace, TraceOptions, Unit};
use crate::{Error, file_name};

/// The columns whose warnings are shown. Those of one file mostly say the same.
const WARNED_COLUMNS: usize = 5;

/// Reads the parts of a scenario that may name files.
pub(super) struct Reader<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) window: Window,
    pub(super) resolution: Duration,
    pub(super) notes: Notes,
    /// The columns that have been noted, and how many had warnings.
    pub(super) noted: (BTreeSet<(PathBuf, String)>, usize),
}

/// What a signal takes from the key that holds it, and from the sums that it is a part of.
#[derive(Clone, Copy)]
struct Outer {
    unit: Option<f64>,
    shift: Duration,
    cycle: Cycle,
    /// Whether it has to last for the whole run.
    drives: bool,
}

/// How a file signal is read. The command line supplies what the signal does not say of the file's spelling.
pub(super) fn trace_options(map: &SignalMap, inputs: &Inputs) -> TraceOptions {
    let given = &inputs.options.trace;
    TraceOptions {
        column: map.column.as_ref().map(|column| column.0.clone()),
        sum: match &map.sum {
            Some(Either::Short(pattern)) => Some(pattern.clone()),
            _ => None,
        },
        counter: map.counter.unwrap_or_default(),
        time_zone: map.time_zone.as_ref().or(given.time_zone.as_ref()).cloned(),
        date_order: map.date_order.or(given.date_order),
        decimal: map.decimal.or(given.decimal),
        time_column: map.time_column.as_ref().map(|column| &column.0).or(given.time_column.as_ref()).cloned(),
    }
}

/// Fails if a trace that should be cores is in some other unit.
pub(super) fn expect_cores(trace: &Trace) -> Result<(), Error> {
    match trace.unit {
        Unit::Percent => Err(Error::new(format!("`{}` is in percent, not in total cores", trace.column)).help(
            "percent does not say how many pods there were: cores = percent / 100 x one pod's CPU request x replicas \
             at that time. Or export sum(rate(container_cpu_usage_seconds_total{container!=\"\",pod=~\"NAME-.*\"}[2m]))",
        )),
        Unit::Bytes => Err(Error::new(format!("`{}` is in bytes, not in total cores", trace.column))
            .help("choose the column or file that holds CPU use")),
        _ if trace.column.contains("seconds_total") && trace.notes.contains(&crate::trace::Note::RunningTotal) => {
Err(Error::new(format!("`{}` is a running total of CPU seconds, not cores", trace.column))
.help("add `--counter` (in a scenario, `counter: true`)"))
}
unit => match unit.cores() {
            Some(cores) if cores != 1.0 => {
                Err(Error::new(format!("`{}` is not in whole cores", trace.column)).help(format!("add `scale: {cores}`")))
            }
            _ => Ok(()),
        },
    }
}

/// What suggests that a trace which is taken for cores is something else. `most` is what the HPA's pods could use.
pub(super) fn doubt_cores(trace: &Trace, is_rate: bool, most: Option<f64>) -> Option<Error> {
    let (column, mean) = (&trace.column, trace.summary.mean);
    if matches!(trace.unit, Unit::PerSecond | Unit::PerMinute) && !is_rate && !column.to_lowercase().contains("cpu") {
        let message = format!("`{column}` is a rate of something else, and is taken for cores");
        return Some(
            Error::new(message)
                .help("if it is the load, give it to `replicast init --load`, and say what a unit costs"),
        );
    }
    most.filter(|&most| most > 0.0 && mean > 20.0 * most).map(|most| {
        Error::new(format!("`{column}` is taken for a mean of {mean:.0} cores, but maxReplicas pods have {most:.1}"))
            .help("if it is in millicores or nanocores, a scenario can convert it with `scale: 1m` or `scale: 1n`")
    })
}

fn shifted(signal: Signal, by: Duration) -> Signal {
    if by == Duration::ZERO { signal } else { Signal::Shifted(Box::new(signal), by) }
}

/// `whole` is the length of one round of the signal, if it has one.
fn repeated(signal: Signal, cycle: Cycle, whole: Duration) -> Signal {
    match cycle {
        Cycle::Every(period) => Signal::Repeated(Box::new(signal), period),
        Cycle::Whole if whole > Duration::ZERO => Signal::Repeated(Box::new(signal), whole.max(Duration::from_secs(1))),
        _ => signal,
    }
}

fn table(rows: &[(Span, Amount)], at: &At) -> Result<Table, Error> {
    if rows.is_empty() {
        return Err(at.error("this has no rows").help("write times and values, like [[0s, 1], [5m, 4]]"));
    }
    if let Some(index) = rows.windows(2).position(|pair| pair[1].0.0 <= pair[0].0.0) {
        return Err(at
            .index(index + 1)
            .error("this time is not later than the one before")
            .help("times count from the start of the run"));
    }
    Ok(Table {
        times: rows.iter().map(|row| Time::ZERO + row.0.0).collect(),
        values: rows.iter().map(|row| row.1.0).collect(),
    })
}

/// A last step that is back at the first value ends the round. Any other lasts as long as the one before it.
fn round_of_steps(rows: &[(Span, Amount)]) -> Duration {
    match rows {
        [first, _, ..] if rows.last().is_some_and(|last| last.1.0 == first.1.0) => rows[rows.len() - 1].0.0,
        [.., before, last] => last.0.0 + (last.0.0 - before.0.0),
        _ => Duration::ZERO,
    }
}

impl Reader<'_> {
    /// A load or total. `unit` is what 1 is where it says `relative`.
    pub(super) fn signal(&mut self, entry: &SignalEntry, at: &At, unit: Option<f64>) -> Result<Signal, Error> {
        self.part(entry, at, Outer { unit, shift: Duration::ZERO, cycle: Cycle::Once, drives: true })
    }

    /// Notes a recorded series.
    pub(super) fn observe(&mut self, series: ObservedSeries, entry: &SignalEntry, at: &At) -> Result<(), Error> {
        let signal =
            self.part(entry, at, Outer { unit: None, shift: Duration::ZERO, cycle: Cycle::Once, drives: false })?;
        let mut covers = Time::ZERO..self.window.end();
        for map in entry.maps() {
            if let Some(trace) = self.trace(map)? {
                let origin = self.window.origin(trace.clock).elapsed()
                    - map.shift.as_ref().map_or(Duration::ZERO, |shift| shift.0);
                covers = covers.start.max(trace.first() - origin)..covers.end.min(trace.end() - origin);
            }
        }
        if covers.is_empty() {
            return Err(at
                .error("this recording lies outside the run")
                .help("check `start`, `duration` and the files' time zones"));
        }
        self.notes.observed.push(Observed { series, signal, covers });
        Ok(())
    }

    /// The column that a signal names, if it is of a file.
    pub(super) fn trace(&self, map: &SignalMap) -> Result<Option<std::sync::Arc<Trace>>, Error> {
        let series =
            |file: &String| self.inputs.cache.series(&self.inputs.resolve(file), &trace_options(map, self.inputs));
        map.file.as_ref().map(series).transpose()
    }

    fn part(&mut self, entry: &SignalEntry, at: &At, outer: Outer) -> Result<Signal, Error> {
        let map = match entry {
            Either::Short(constant) => return Ok(Signal::Constant(constant.0)),
            Either::Long(map) => map,
        };
        let shift = map.shift.as_ref().map_or(Duration::ZERO, |shift| shift.0);
        let cycle = map.repeat.as_ref().map_or(outer.cycle, |repeat| repeat.0);
        let mut factor = map.scale.as_ref().map_or(1.0, |scale| scale.0);
        let mut unit = outer.unit;
        if map.relative == Some(true) {
            factor *= unit.take().ok_or_else(|| {
                at.key("relative")
                    .error("`relative` belongs on a load or total, and on a sum or its parts but not both")
            })?;
        }
        let mut signal =
            shifted(self.source(map, at, Outer { unit, shift: outer.shift + shift, cycle, ..outer })?, shift);
        if factor != 1.0 {
            signal = Signal::Scaled(Box::new(signal), factor);
        }
        if let Some(noise) = map.noise.as_ref().filter(|noise| noise.0 > 0.0) {
            let every = map.file.is_none().then_some(self.resolution);
            signal = Signal::Noisy { signal: Box::new(signal), deviation: noise.0, every };
        }
        Ok(map.hold.iter().fold(signal, |signal, hold| Signal::Held(Box::new(signal), hold.0)))
    }

    fn source(&mut self, map: &SignalMap, at: &At, outer: Outer) -> Result<Signal, Error> {
        let mut of_files = ["column", "counter", "timeZone", "dateOrder", "decimal", "timeColumn"].into_iter();
        if let Some(key) = of_files.find(|key| map.file.is_none() && !at.tree()[key].is_null()) {
            return Err(at.key(key).error(format!("`{key}` goes with `file`")));
        }
        match (&map.file, &map.constant, &map.steps, &map.ramp, &map.sine, &map.sum) {
            (Some(file), None, None, None, None, None | Some(Either::Short(_))) => self.column(file, map, at, outer),
            (None, Some(constant), None, None, None, None) => Ok(Signal::Constant(constant.0)),
            (None, None, Some(rows), None, None, None) => {
                Ok(repeated(Signal::Steps(table(rows, &at.key("steps"))?), outer.cycle, round_of_steps(rows)))
            }
            (None, None, None, Some(rows), None, None) => {
                let whole = rows.last().map_or(Duration::ZERO, |row| row.0.0);
                Ok(repeated(Signal::Ramp(table(rows, &at.key("ramp"))?), outer.cycle, whole))
            }
            (None, None, None, None, Some(sine), None) if sine.min.0 > sine.max.0 => {
                Err(at.key("sine").error("`min` is above `max`"))
            }
            (None, None, None, None, Some(sine), None) => {
                let phase = sine.phase.as_ref().map_or(Duration::ZERO, |phase| phase.0);
                let wave = Signal::Sine { min: sine.min.0, max: sine.max.0, period: sine.period.0, phase };
                Ok(repeated(wave, outer.cycle, Duration::ZERO))
            }
            (None, None, None, None, None, Some(Either::Long(parts))) => {
                let parts = at.key("sum").each(parts).map(|(at, part)| self.part(part, &at, outer));
                Ok(Signal::Sum(parts.collect::<Result<_, _>>()?))
            }
            _ => Err(at
                .error("a signal has exactly one of `file`, `constant`, `steps`, `ramp`, `sine` and `sum`")
                .help("to add several up, list them under `sum`")),
        }
    }

    fn column(&mut self, file: &str, map: &SignalMap, at: &At, outer: Outer) -> Result<Signal, Error> {
        let path = self.read(file, at)?;
        let trace = self.inputs.cache.series(&path, &trace_options(map, self.inputs));
        let trace = trace.map_err(|error| error.named_at(at.location()))?;
        self.note(&path, &trace, outer.drives);
        let (rows, origin) = (Signal::Steps(trace.table.clone()), self.window.origin(trace.clock));
        let (first, end) = (trace.first() - origin, trace.end() - origin);
        if outer.cycle != Cycle::Once {
            return Ok(shifted(repeated(shifted(rows, -trace.first().elapsed()), outer.cycle, end - first), first));
        }
        if outer.drives && end + outer.shift < self.window.duration {
            let (end, duration) = (end + outer.shift, self.window.duration);
            return Err(at
                .error(format!("`{file}` ends {end} into a run of {duration}"))
                .help("shorten `duration`, check `start`, or add `repeat: true`"));
        }
        if outer.drives && first > trace.step * 2 {
            let message = format!("`{file}` begins {first} into the run; its first value is held until then");
            self.notes.warn(at.error(message).help("set `start`, or `shift` it"));
        }
        Ok(shifted(rows, -origin.elapsed()))
    }

    /// Reads a file that the scenario names, and lists it among the inputs.
    pub(super) fn read(&mut self, file: &str, at: &At) -> Result<PathBuf, Error> {
        let path = self.inputs.resolve(file);
        let (_, digest) = self.inputs.cache.trace_file(&path).map_err(|error| error.named_at(at.location()))?;
        self.notes.files.insert(path.clone(), digest);
        Ok(path)
    }

    fn note(&mut self, path: &Path, trace: &Trace, drives: bool) {
        let (columns, warned) = &mut self.noted;
        if !columns.insert((path.to_owned(), trace.column.clone())) {
            return;
        }
        if *warned < WARNED_COLUMNS {
            let warnings = trace.warnings(path);
            *warned += usize::from(!warnings.is_empty());
            self.notes.warnings.extend(warnings);
        }
        let (file, column) = (|| file_name(path), || trace.column.clone());
        self.notes.facts.extend(trace.notes.iter().filter(|_| drives).filter_map(|note| match *note {
            Note::HeldGaps { count, total, longest } => {
                Some(Fact::TraceGaps { file: file(), column: column(), count, total, longest })
            }
            Note::Coarse { step } => Some(Fact::CoarseTrace { file: file(), column: column(), step }),
            _ => None,
        }));
    }

    pub(super) fn delay(&mut self, entry: &DelayEntry, at: &At) -> Result<Delay, Error> {
        let map = match entry {
            Either::Short(duration) => return Ok(Delay::Fixed(duration.0)),
            Either::Long(map) => map,
        };
        match map {
            DelayMap { min: Some(min), max: Some(max), median: None, p95: None, file: None, column: None } => {
                let delay = Delay::Uniform { min: min.0, max: max.0 };
                if min.0 <= max.0 { Ok(delay) } else { Err(at.error("`min` is above `max`")) }
            }
            DelayMap { min: None, max: None, median: Some(median), p95: Some(p95), file: None, column: None } => {
                let delay = (Duration::ZERO < median.0 && median.0 <= p95.0)
                    .then_some(Delay::LogNormal { median: median.0, p95: p95.0 });
                delay.ok_or_else(|| at.error("`median` must be above 0, and not above `p95`"))
            }
            DelayMap { min: None, max: None, median: None, p95: None, file: Some(file), column } => {
                let path = self.read(file, at)?;
                let delays = self.inputs.cache.delays(&path, column.as_ref().map(|column| column.0.as_str()));
                delays.map(Delay::Observed).map_err(|error| error.named_at(at.location()))
            }
            _ => Err(at.error("a delay is a duration, {min, max}, {median, p95} or {file, column}")),
        }
    }
}
