//! A sweep's rows as JSON lines: the journal from which it resumes, and the shards that `merge` joins.
//!
//! Both begin with a `start` line and have a `run` line for each point. A shard goes on with the full results of its
//! front, which holds every point of the whole front that it ran, and closes with `end`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use replicast_input::{Error, Location, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Layout, Row, Rows, Shard, Status, Swept};

/// The version of this format.
const FORMAT: u32 = 1;
/// Another release may simulate differently, so its rows are not mixed with this one's.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line<'a> {
    Start(Value),
    Run(usize, Status, Cow<'a, [f64]>),
    Today(Cow<'a, Value>),
    Front(usize, Cow<'a, Value>),
    Rejected(usize, Cow<'a, str>),
    End(Shard),
}

#[derive(Serialize, Deserialize)]
struct Start<'a> {
    format: u32,
    replicast: Cow<'a, str>,
    shard: Shard,
    sweep: Cow<'a, Layout>,
}

impl Line<'_> {
    fn start(layout: &Layout, shard: Shard) -> Self {
        let start = Start { format: FORMAT, replicast: RELEASE.into(), shard, sweep: Cow::Borrowed(layout) };
        Self::Start(serde_json::to_value(start).unwrap_or_default())
    }

    /// A pod's log has other lines among ours, and may have a pod's name or a time before each.
    fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(&text[text.find('{')?..]).ok()
    }

    /// In one write, so that a kill tears at most the last line.
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        out.write_all(&bytes)
    }
}

/// Writes down each run as it finishes.
pub struct Journal<W>(W);

impl<W: Write> Journal<W> {
    /// Goes on with a journal that has the lines `earlier`, and fills in the rows that it has of this very sweep.
    pub fn resume(
        earlier: impl Iterator<Item = String>,
        layout: &Layout,
        rows: &mut Rows,
        mut out: W,
    ) -> io::Result<Self> {
        let start = Line::start(layout, rows.shard());
        let mut ours = false;
        for line in earlier.filter_map(|line| Line::parse(&line)) {
            match (line, &start) {
                (Line::Start(found), Line::Start(wanted)) => ours = found == *wanted,
                (Line::Run(point, status, values), _) if ours => rows.insert(Row { point, status, values: &values }),
                _ => {}
            }
        }
        // The empty line closes one that a kill tore.
        out.write_all(b"\n")?;
        start.write(&mut out)?;
        Ok(Self(out))
    }

    /// Adds a run.
    pub fn add(&mut self, row: Row<'_>) -> io::Result<()> {
        Line::Run(row.point, row.status, row.values.into()).write(&mut self.0)
    }
}

impl Swept {
    /// Writes it as a shard.
    pub fn write_shard(&self, mut out: impl Write) -> io::Result<()> {
        let shard = self.rows.shard();
        let runs = self.rows.iter().map(|row| Line::Run(row.point, row.status, row.values.into()));
        let front = self.details.iter().map(|(point, detail)| Line::Front(*point, Cow::Borrowed(detail)));
        let rejected = self.rejection.iter().map(|(point, why)| Line::Rejected(*point, why.into()));
        let head = [Line::start(&self.layout, shard), Line::Today(Cow::Borrowed(&self.today))];
        let mut lines = head.into_iter().chain(runs).chain(front).chain(rejected).chain([Line::End(shard)]);
        lines.try_for_each(|line| line.write(&mut out))
    }

    fn empty(layout: Layout, shard: Shard) -> Self {
        let rows = Rows::new(&layout, shard);
        Self { layout, rows, today: Value::Null, details: BTreeMap::new(), rejection: None }
    }

    fn is_complete(&self) -> bool {
        let described = |row: &Row<'_>| self.details.contains_key(&row.point);
        self.rows.missing().next().is_none() && !self.today.is_null() && self.rows.front().iter().all(described)
    }
}

/// Joins shards into one sweep.
#[derive(Default)]
pub struct Merger {
    /// The rows so far, with the first shard that was met and where.
    whole: Option<(Swept, Shard, Location)>,
    complete: BTreeMap<usize, Location>,
    /// A Job runs a failed pod again, so these count only if no complete copy follows.
    cut_short: BTreeMap<usize, Location>,
}

impl Merger {
    /// Takes the shards in a file, which may be the logs of several pods one after another.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), Error> {
        let mut open: Option<(Swept, Location)> = None;
        let mut found = false;
        for (line, number) in text.lines().zip(1..) {
            match (Line::parse(line), &mut open) {
                (Some(Line::Start(start)), _) => {
                    let location = Location::line_of(file, number);
                    open = Some((self.begin(start, &location).map_err(|error| error.at(location.clone()))?, location));
                    found = true;
                }
                (Some(Line::Run(point, status, values)), Some((part, _))) => {
                    part.rows.insert(Row { point, status, values: &values });
                }
                (Some(Line::Today(detail)), Some((part, _))) => part.today = detail.into_owned(),
                (Some(Line::Front(point, detail)), Some((part, _))) => {
                    part.details.insert(point, detail.into_owned());
                }
                (Some(Line::Rejected(point, why)), Some((part, _))) => part.rejection = Some((point, why.into_owned())),
                (Some(Line::End(_)), _) => {
                    if let Some((part, location)) = open.take().filter(|(part, _)| part.is_complete()) {
                        self.join(part, location)?;
                    }
                }
                _ => {}
            }
        }
        let help =
            "give what `replicast sweep --shard I/N` printed or wrote; for pods' logs, use `kubectl logs --tail=-1`";
        if found {
            Ok(())
        } else {
            Err(Error::new("there is no shard in this file").at(Location::file(file)).help(help))
        }
    }

    fn begin(&mut self, start: Value, location: &Location) -> Result<Swept, Error> {
        if start["format"] != FORMAT || start["replicast"] != RELEASE {
            let (format, release) = (&start["format"], start["replicast"].as_str().unwrap_or("unknown"));
            let message =
                format!("this shard has format {format} from replicast {release}, not {FORMAT} from {RELEASE}");
            return Err(Error::new(message).help("run the shards and `merge` with one release"));
        }
        let start = serde_json::from_value::<Start<'_>>(start).ok().filter(|start| start.sweep.is_sound());
        let Start { shard, sweep, .. } = start.ok_or_else(|| Error::new("the first line of this shard is damaged"))?;
        let (whole, first, first_location) =
            self.whole.get_or_insert_with(|| (Swept::empty((*sweep).clone(), Shard::WHOLE), shard, location.clone()));
        if whole.layout != *sweep {
            return Err(Error::new(format!(
                "shard {shard} is from other inputs than shard {first} at {first_location}"
            ))
            .help("run every shard with the same scenario, manifests, traces and options"));
        }
        if shard.count() != first.count() {
            return Err(Error::new(format!(
                "shard {shard} is from another split than shard {first} at {first_location}"
            ))
            .help("run every shard with the same N in `--shard I/N`"));
        }
        self.cut_short.insert(shard.index(), location.clone());
        Ok(Swept::empty(sweep.into_owned(), shard))
    }

    fn join(&mut self, part: Swept, location: Location) -> Result<(), Error> {
        let shard = part.rows.shard();
        if let Some(earlier) = self.complete.insert(shard.index(), location.clone()) {
            let message = format!("shard {shard} is given twice: here and at {earlier}");
            return Err(Error::new(message).at(location).help("leave one of them out"));
        }
        if let Some((whole, ..)) = &mut self.whole {
            part.rows.iter().for_each(|row| whole.rows.insert(row));
            whole.today = part.today;
            whole.details.extend(part.details);
            whole.rejection = whole.rejection.take().into_iter().chain(part.rejection).min();
        }
        Ok(())
    }

    /// The whole sweep, if every shard was there.
    pub fn finish(self) -> Result<Swept, Error> {
        let (whole, first, _) = self.whole.ok_or_else(|| Error::new("there is no shard to merge"))?;
        let count = first.count();
        let again = |index| format!("run `replicast sweep --shard {index}/{count}` and add its output");
        let missing: Vec<_> = (0..count).filter(|index| !self.complete.contains_key(index)).collect();
        if let Some((index, location)) = missing.iter().find_map(|index| self.cut_short.get_key_value(index)) {
            return Err(Error::new(format!("shard {index}/{count} is cut short"))
                .at(location.clone())
                .help(again(index)));
        }
        let names: Vec<_> = missing.iter().take(10).map(|index| format!("{index}/{count}")).collect();
        match missing.as_slice() {
            [] => Ok(whole),
            [index] => Err(Error::new(format!("shard {index}/{count} is missing")).help(again(index))),
            [index, ..] => {
                let more = if missing.len() > names.len() { ", ..." } else { "" };
                let message = format!("{} shards are missing: {}{more}", missing.len(), names.join(", "));
                Err(Error::new(message).help(format!("{}, and likewise for the others", again(index))))
            }
        }
    }
}

impl Layout {
    /// Whether it could have come from a sweep, which is what everything that reads one takes for granted.
    fn is_sound(&self) -> bool {
        let points = self.grid.points();
        (1..=limits::SWEEP_POINTS).contains(&(points as u64))
            && (1..=self.columns.len()).contains(&self.objectives)
            && self.today.values.len() == self.columns.len()
            && self.today.settings.len() == self.grid.axes.len()
    }
}
