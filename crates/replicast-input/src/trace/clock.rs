//! Reads a column of times: dates, epoch numbers, spreadsheet serials or elapsed time.

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use replicast_model::{Duration, Time};

use super::header::{Header, Kind};
use super::sheet::Sheet;
use super::stamp::{self, DAY, Stamp, Zone};
use super::wording::{quoted, refusal};
use super::{Clock, DateOrder, DecimalMark, TraceOptions, names, number};
use crate::Error;

/// The time of a row that has none.
pub(super) const NO_TIME: Time = Time::NEVER;
/// The first day of 2200, in milliseconds since 1970.
const LATEST: f64 = 7_258_118_400_000.0;
/// A spreadsheet's number for the first day of 1970.
const SERIAL_1970: f64 = 25_569.0;

/// The time of each row of a table's body.
#[derive(Debug)]
pub(super) struct Times {
    pub(super) clock: Clock,
    pub(super) of_row: Vec<Time>,
    /// The dates state no zone, and the user named none.
    pub(super) assumed_utc: bool,
}

/// A column of times, and how the user wants it read.
pub(super) struct TimeColumn<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) header: &'a Header,
    pub(super) column: usize,
    pub(super) mark: DecimalMark,
    pub(super) options: &'a TraceOptions,
}

impl TimeColumn<'_> {
    pub(super) fn read(&self) -> Result<Times, Error> {
        let name = self.header.names.get(self.column).map_or("", String::as_str);
        let zone = self.options.time_zone.as_deref().map(time_zone).transpose()?.or_else(|| zone_in(name));
        let is_date = |cell| Stamp::parse(cell).and_then(|stamp| stamp.wall(DateOrder::DayFirst)).is_some();
        if self.header.kinds.get(self.column) == Some(&Kind::Date) || self.cells().take(5).all(is_date) {
            return self.dates(zone.as_ref());
        }
        let bare = |cell| number::split(cell, self.mark).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number);
        let mut numbers = self.cells().take(1000).filter_map(bare);
        let first = numbers.next().unwrap_or(0.0);
        let in_days = numbers.find(|&other| other != first).is_some_and(|other| (other - first).abs() < 0.5);
        let unit = names::time_unit(name);
        let dated = |millis: f64| (0.0..LATEST).contains(&millis).then(|| millis.round() as i64);

        if first >= if unit.is_some_and(|unit| unit < 1.0) { 1e11 } else { 3e8 } {
            let millis = [(1e17, 1e-6), (1e14, 1e-3), (1e11, 1.0)].iter().find(|(least, _)| first >= *least);
            let factor = millis.map_or(1e3, |(_, factor)| *factor);
            self.refuse_rounded()?;
            self.each(Clock::Dates, false, |_, cell, _| dated(bare(cell)? * factor))
        } else if unit.is_none()
            && (32_000.0..73_000.0).contains(&first)
            && (in_days || names::fold(name).contains("date"))
        {
            self.each(Clock::Dates, zone.is_none(), |_, cell, previous| {
                let seconds = ((bare(cell)? - SERIAL_1970) * 86_400.0).round();
                in_zone(dated(seconds * 1000.0)?, zone.as_ref(), previous)
            })
        } else {
            self.each(Clock::Elapsed, false, |_, cell, previous| {
                let time = number::duration(cell, self.mark, unit.unwrap_or(1.0))?.millis();
                // A time of day starts again at midnight.
                let behind = previous.filter(|_| cell.contains(':')).map_or(0, |previous| previous - time);
                Some(time + (behind + DAY / 2).max(0) / DAY * DAY)
            })
        }
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.header.body.clone().map(|row| self.sheet.cell(row, self.column))
    }

    /// Reads every row with `read`, which also gets the time of the row before.
    fn each<'s>(
        &'s self,
        clock: Clock,
        assumed_utc: bool,
        mut read: impl FnMut(usize, &'s str, Option<i64>) -> Option<i64>,
    ) -> Result<Times, Error> {
        let (mut of_row, mut previous) = (Vec::with_capacity(self.header.body.len()), None);
        for (row, cell) in self.header.body.clone().zip(self.cells()) {
            let time = read(row, cell, previous);
            if time.is_none() && !number::is_missing(cell) && !self.header.is_repeated_at(self.sheet, row) {
                let message = format!("{} in {} is not a time", quoted(cell), quoted(&self.header.title(self.column)));
                let help =
                    "write all times of a column alike: 2026-01-31T12:00:00Z, seconds since 1970, or elapsed seconds";
                return Err(refusal(message, help).at(self.sheet.place(row)));
            }
            previous = time.or(previous);
            of_row.push(time.map_or(NO_TIME, Time::from_millis));
        }
        Ok(Times { clock, of_row, assumed_utc })
    }

    fn dates(&self, zone: Option<&TimeZone>) -> Result<Times, Error> {
        let first = self.cells().find_map(Stamp::parse);
        if zone.is_none() && first.is_some_and(|stamp| stamp.zone == Zone::Unclear) {
            let help = "name the zone, as in `--time-zone Asia/Kolkata` (in a scenario, `timeZone`)";
            let message = "the times have a zone abbreviation that several zones share";
            return Err(refusal(message, help).at(self.sheet.place(self.header.body.start)));
        }
        let date_only = self.cells().take(100).filter_map(Stamp::parse).all(|stamp| stamp.time_of_day.is_none());
        let beside = [self.column + 1, self.column.wrapping_sub(1)].into_iter().find(|&column| {
            let is_clock = self.header.kinds.get(column) == Some(&Kind::Clock);
            date_only && is_clock && self.sheet.cell(self.header.body.start, column).contains(':')
        });
        let stamp = |row: usize, cell: &str| {
            let mut stamp = Stamp::parse(cell)?;
            if let Some(column) = beside {
                stamp.time_of_day = Some(stamp::time_of_day(self.sheet.cell(row, column))?);
            }
            Some(stamp)
        };
        let order = match self.options.date_order {
            Some(order) => order,
            None if first.is_some_and(Stamp::is_unordered) => self.date_order(stamp)?,
            None => DateOrder::DayFirst,
        };
        let assumed_utc = zone.is_none() && first.is_some_and(|stamp| stamp.zone == Zone::Unstated);
        self.each(Clock::Dates, assumed_utc, |row, cell, previous| {
            let stamp = stamp(row, cell)?;
            match stamp.zone {
                Zone::Offset(offset) => Some(stamp.wall(order)? - offset),
                _ => in_zone(stamp.wall(order)?, zone, previous),
            }
        })
    }

    /// The order in which a date exists, or in which the rows run on over midnight without jumping a month.
    fn date_order(&self, stamp: impl Fn(usize, &str) -> Option<Stamp>) -> Result<DateOrder, Error> {
        let (mut doubtful, mut runs_on, mut previous) = (None, None, None::<(i64, i64)>);
        for (row, cell) in self.header.body.clone().zip(self.cells()) {
            let Some(stamp) = stamp(row, cell) else { continue };
            let both = match (stamp.wall(DateOrder::DayFirst), stamp.wall(DateOrder::MonthFirst)) {
                (Some(_), None) => return Ok(DateOrder::DayFirst),
                (None, Some(_)) => return Ok(DateOrder::MonthFirst),
                (None, None) => continue,
                (Some(day_first), Some(month_first)) => (day_first, month_first),
            };
            doubtful = doubtful.or((both.0 != both.1).then_some(row));
            match previous
                .replace(both)
                .map(|before| ((both.0 - before.0).abs() < DAY, (both.1 - before.1).abs() < DAY))
            {
                Some((true, false)) => runs_on = Some(DateOrder::DayFirst),
                Some((false, true)) => runs_on = Some(DateOrder::MonthFirst),
                _ => {}
            }
        }
        match (runs_on, doubtful) {
            (None, Some(row)) => Err(refusal(
                format!(
                    "the file does not show whether {} has the day or the month first",
                    quoted(self.sheet.cell(row, self.column))
                ),
                "add `--date-order day-first` or `--date-order month-first` (in a scenario, `dateOrder: day-first`)",
            )
            .at(self.sheet.place(row))),
            (order, _) => Ok(order.unwrap_or(DateOrder::DayFirst)),
        }
    }

    /// A spreadsheet saves 1725558390000 as 1.72556E+12, and the times are lost.
    fn refuse_rounded(&self) -> Result<(), Error> {
        let first: Vec<&str> = self.cells().take(20).collect();
        match first.first() {
            Some(cell) if first.iter().all(|cell| cell.contains("E+") && cell.len() <= 11) => Err(refusal(
                format!("a spreadsheet has rounded the times, as in {}", quoted(cell)),
                "use the original export, or format the column as whole numbers before saving",
            )
            .at(self.sheet.place(self.header.body.start))),
            _ => Ok(()),
        }
    }
}

fn time_zone(name: &str) -> Result<TimeZone, Error> {
    let fixed = || Some(TimeZone::fixed(Offset::from_seconds((stamp::offset(name)? / 1000) as i32).ok()?));
    TimeZone::get(name).ok().or_else(fixed).ok_or_else(|| {
        refusal(format!("{} is not a time zone", quoted(name)), "write it like Europe/Berlin, UTC or +02:00")
    })
}

/// The zone at the end of a column's name, as in `Time (UTC+02:00)` or `time Europe/Berlin`.
fn zone_in(name: &str) -> Option<TimeZone> {
    let (_, zone) = name.split_once(['(', '[']).or_else(|| name.rsplit_once([' ', '_']))?;
    time_zone(zone.trim_end_matches([')', ']']).trim()).ok()
}

/// The moment at which a zone's clocks show `wall`. The hour that autumn repeats is told apart by the row before.
#[inline]
fn in_zone(wall: i64, zone: Option<&TimeZone>, previous: Option<i64>) -> Option<i64> {
    let Some(zone) = zone else { return Some(wall) };
    let civil = Offset::UTC.to_datetime(Timestamp::from_duration(SignedDuration::from_millis(wall)).ok()?);
    let at = |offset: Offset| wall - Duration::from_secs(offset.seconds().into()).millis();
    Some(match zone.to_ambiguous_timestamp(civil).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => at(offset),
        AmbiguousOffset::Fold { before, after } => {
            let nearer_later = previous.is_some_and(|previous| previous > at(before));
            at(if nearer_later { after } else { before })
        }
    })
}
