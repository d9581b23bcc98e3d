//! When a run starts and how long it lasts, where the scenario leaves that to its traces.

use replicast_model::{Duration, Time};

use super::at::At;
use super::format::{Cycle, ScenarioFile, SignalEntry};
use super::recipe::Inputs;
use super::recorded;
use super::signal::trace_options;
use crate::trace::Clock;
use crate::{Error, limits};

#[derive(Clone, Copy)]
pub(super) struct Window {
    /// Time 0, in milliseconds since the Unix epoch.
    pub(super) start: Option<Time>,
    pub(super) duration: Duration,
}

/// The stretch that one file covers, on its own clock.
struct Extent {
    clock: Clock,
    first: Time,
    end: Time,
    /// Whether the run cannot go past its end.
    binds: bool,
}

impl Window {
    /// What a file's clock reads at time 0.
    pub(super) fn origin(self, clock: Clock) -> Time {
        self.start.filter(|_| matches!(clock, Clock::Dates)).unwrap_or(Time::ZERO)
    }

    pub(super) fn end(self) -> Time {
        Time::ZERO + self.duration
    }

    pub(super) fn of(file: &ScenarioFile, root: &At, inputs: &Inputs) -> Result<Self, Error> {
        let entries = || file.workloads.iter().map(|(name, entry)| (root.key("workloads").key(name), entry));
        let mut extents = Vec::new();
        for (at, entry) in entries() {
            survey(entry.signals(), &at, inputs, &mut extents)?;
        }
        for (at, entry) in root.key("pods").each(file.pods.as_deref().unwrap_or_default()) {
            let log = inputs.cache.pod_log(&inputs.resolve(&entry.file), &recorded::options(entry, inputs));
            let log = log.map_err(|error| error.named_at(at.location()))?;
            let end = log.pods.iter().map(|row| row.created + row.duration).max();
            let extent = |(first, end)| Extent { clock: log.clock, first, end, binds: false };
            extents.extend(log.pods.first().map(|row| row.created).zip(end).map(extent));
        }
        let is_dated = |extent: &Extent| matches!(extent.clock, Clock::Dates);
        let mut recordings = Vec::new();
        if !extents.iter().any(is_dated) {
            for (at, observed) in entries().filter_map(|(at, entry)| Some((at, entry.observed.as_ref()?))) {
                survey(
                    observed.signals().into_iter().filter_map(|(_, signal)| signal.as_ref()),
                    &at,
                    inputs,
                    &mut recordings,
                )?;
            }
            let groups = file.cluster.iter().flat_map(|cluster| cluster.node_groups.iter());
            let nodes = groups.filter_map(|(_, group)| group.observed.as_ref()?.nodes.as_ref());
            survey(nodes, &root.key("cluster"), inputs, &mut recordings)?;
        }
        let first =
            extents.iter().chain(&recordings).filter(|extent| is_dated(extent)).map(|extent| extent.first).min();
        let window = Self { start: file.start.as_ref().map(|start| start.0).or(first), duration: Duration::ZERO };
        let extents = if extents.is_empty() { recordings } else { extents };
        let duration = match &file.duration {
            Some(duration) => duration.0,
            None => window.span(&extents, root)?,
        };
        if duration > limits::DURATION {
            return Err(root
                .key("duration")
                .error(format!("the run would last {duration}, above the limit of {}", limits::DURATION))
                .help("set a shorter `duration`; if it comes from a trace, see how its times are read with `replicast inspect`"));
        }
        Ok(Self { duration, ..window })
    }

    fn span(self, extents: &[Extent], root: &At) -> Result<Duration, Error> {
        let lengths = |binds| {
            let chosen = extents.iter().filter(move |extent| extent.binds == binds);
            chosen.map(|extent| extent.end - self.origin(extent.clock))
        };
        match lengths(true).min().or_else(|| lengths(false).max()) {
            Some(length) if length > Duration::ZERO => Ok(length),
            Some(_) => {
                Err(root.key("start").error("a trace ends before the run starts").help("set an earlier `start`"))
            }
            None => Err(root
                .error("the scenario has no `duration`, and no trace to take it from")
                .help("add one, like `duration: 1h`")),
        }
    }
}

fn survey<'a>(
    signals: impl Iterator<Item = &'a SignalEntry>,
    at: &At,
    inputs: &Inputs,
    extents: &mut Vec<Extent>,
) -> Result<(), Error> {
    for signal in signals {
        let maps = signal.maps();
        let repeats = |index: usize| maps[index].repeat.as_ref().is_some_and(|repeat| repeat.0 != Cycle::Once);
        let shift = |index: usize| maps[index].shift.as_ref().map_or(Duration::ZERO, |shift| shift.0);
        for (index, map) in maps.iter().enumerate() {
            let Some(file) = &map.file else { continue };
            let trace = inputs.cache.series(&inputs.resolve(file), &trace_options(map, inputs));
            let trace = trace.map_err(|error| error.named_at(at.naming(file).as_ref().unwrap_or(at).location()))?;
            let binds = !repeats(0) && !repeats(index);
            let moved = if index == 0 { shift(0) } else { shift(0) + shift(index) };
            let end = if binds { trace.end() + moved.min(Duration::ZERO) } else { trace.end() };
            extents.push(Extent { clock: trace.clock, first: trace.first(), end, binds });
        }
    }
    Ok(())
}
