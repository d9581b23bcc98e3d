//! Finds the table in a sheet: its names, its rows, and what each column holds.

use std::ops::Range;

use super::number::{self, Scale};
use super::sheet::Sheet;
use super::stamp::{self, Stamp};
use super::wording::refusal;
use super::{DecimalMark, names};
use crate::Error;

/// Titles and export details may take up this many rows.
const PREAMBLE: usize = 200;
/// What a last row that sums up the others begins with.
const TOTALS: [&str; 5] = ["total", "grandtotal", "sum", "average", "mean"];

/// What a cell looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    Date,
    /// A time of day, or a duration in several units.
    Clock,
    Number,
    Text,
}

impl Kind {
    pub(super) fn of(cell: &str) -> Self {
        let reads = |mark| number::split(cell, mark).is_some_and(|(_, rest)| Scale::of(rest).is_some());
        let is_date = |stamp: Stamp| {
            [super::DateOrder::DayFirst, super::DateOrder::MonthFirst].iter().any(|&order| stamp.wall(order).is_some())
        };
        if number::is_missing(cell) {
            Self::Missing
        } else if cell.bytes().all(|byte| byte.is_ascii_digit()) {
            // 202601311200 is as likely a count of bytes as a date, so only a column of times reads it as one.
            Self::Number
        } else if Stamp::parse(cell).is_some_and(is_date) {
            Self::Date
        } else if reads(DecimalMark::Point) || reads(DecimalMark::Comma) {
            Self::Number
        } else if stamp::time_of_day(cell).is_some() || cell.parse::<replicast_model::Duration>().is_ok() {
            Self::Clock
        } else {
            Self::Text
        }
    }

    pub(super) fn is_data(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }
}

/// The shape of a table.
#[derive(Debug)]
pub(super) struct Header {
    /// One for each column; empty where the file gives none.
    pub(super) names: Vec<String>,
    /// What most of each column's first values are.
    pub(super) kinds: Vec<Kind>,
    /// The row of the names, if there is one.
    pub(super) row: Option<usize>,
    /// The rows of data. Those before are titles, and those after are totals.
    pub(super) body: Range<usize>,
}

impl Header {
    pub(super) fn find(sheet: &Sheet) -> Result<Self, Error> {
        let (anchor, kind) = anchor(sheet).ok_or_else(|| {
            refusal("the file has no rows of times and values", "a trace has rows like `2026-01-31T12:00:00Z,42`")
        })?;
        let like_anchor = |row: usize| match Kind::of(sheet.cell(row, anchor)) {
            other if kind == Kind::Date => other == Kind::Date || Stamp::parse(sheet.cell(row, anchor)).is_some(),
            other => other.is_data(),
        };
        let has_value =
            |row: usize| sheet.row(row).enumerate().any(|(column, cell)| column != anchor && Kind::of(cell).is_data());
        // A date in a title has no value beside it. Neither have the first rows of some exports, hence the way back.
        let rows = || 0..sheet.len().min(PREAMBLE);
        let found = rows().find(|&row| like_anchor(row) && has_value(row));
        let found = found.or_else(|| rows().skip(1).find(|&row| like_anchor(row) && like_anchor(row - 1)));
        let found = found.or_else(|| rows().find(|&row| like_anchor(row))).unwrap_or(0);
        let is_title = |row: usize| {
            let lacks_a_cell = number::is_missing(sheet.cell(row, anchor)) && row > 0 && (anchor > 0 || has_value(row));
            !like_anchor(row) && !lacks_a_cell
        };
        let start = (0..found).rfind(|&row| is_title(row)).map_or(0, |row| row + 1);
        // Rows of values right under the names are data even if their times cannot be read, and so are refused.
        let names = (0..start).rfind(|&row| !has_value(row)).filter(|&row| names::is_time(sheet.cell(row, anchor)));
        let start =
            names.filter(|_| !sheet.row(start.saturating_sub(1)).any(names::is_time)).map_or(start, |row| row + 1);
        // A row that starts with a digit is data even if it cannot be read, so that it is refused and not dropped.
        let is_total_word =
            |row: usize| kind != Kind::Date && TOTALS.contains(&names::fold(sheet.cell(row, 0)).as_str());
        let is_footer = |row: usize| {
            // In a table with a row for each series and time, `total` may be a series.
            let is_total = is_total_word(row)
                && !(start..row).rev().take(PREAMBLE).any(|other| sheet.cell(other, 0) == sheet.cell(row, 0));

            is_total || !like_anchor(row) && !sheet.cell(row, anchor).starts_with(char::is_numeric)
        };
        let end = (start..sheet.len()).rfind(|&row| row == start || !is_footer(row)).map_or(sheet.len(), |row| row + 1);
        Self::of_body(sheet, start..end, anchor)
    }

    /// The shape of a sheet that has only rows of a time and a value.
    pub(super) fn of_samples(sheet: &Sheet) -> Self {
        let kinds = vec![usual_kind((0..sheet.len()).map(|row| sheet.cell(row, 0))), Kind::Number];
        Self { names: vec!["time".to_owned(), "value".to_owned()], kinds, row: None, body: 0..sheet.len() }
    }

    fn of_body(sheet: &Sheet, body: Range<usize>, anchor: usize) -> Result<Self, Error> {
        let (widest, cells) =
            body.clone().fold((0, 0), |(widest, cells), row| (sheet.width(row).max(widest), cells + sheet.width(row)));
        let row = names_row(sheet, body.start, anchor);
        let described = row.filter(|&row| row > 0 && sheet.cell(row, 0) == "Label").map(|row| row - 1);
        let named = described.into_iter().chain(row).map(|row| sheet.width(row)).max().unwrap_or(widest);
        // A single cell above a wider table is a title, or the name of the times.
        if let Some(long) = body.clone().find(|&row| named > 1 && sheet.width(row) > named.max(anchor + 1)) {
            let message = format!("this row has {} cells, but the header names {named}", sheet.width(long));
            let help = "put quotes around cells that contain the separator, such as numbers with a decimal comma";
            return Err(refusal(message, help).at(sheet.place(long)));
        }
        let width = widest.max(named);
        if width.saturating_mul(body.len()) > cells.saturating_mul(200) + 10_000_000 {
            return Err(refusal("nearly all of the table is empty", "export a row for each series and time"));
        }
        let names = match row {
            Some(row) if sheet.cell(row, 0) == CLOUD_MONITORING => labelled_names(sheet, row..body.start, width),
            Some(row) => {
                // CloudWatch has a `Full label` above each `Label`, which may be blank.
                let name = |column| {
                    [row].into_iter().chain(described).map(|row| sheet.cell(row, column)).find(|name| !name.is_empty())
                };
                (0..width).map(|column| name(column).unwrap_or_default().to_owned()).collect()
            }
            None => vec![String::new(); width],
        };
        let kinds = (0..width).map(|column| usual_kind(body.clone().map(|row| sheet.cell(row, column)))).collect();
        Ok(Self { names, kinds, row, body })
    }

    /// The first column with one of these names, however it is capitalized and punctuated.
    pub(super) fn column(&self, wanted: &[&str]) -> Option<usize> {
        let folded: Vec<String> = self.names.iter().map(|name| names::fold(name)).collect();
        wanted.iter().find_map(|wanted| folded.iter().position(|name| *name == names::fold(wanted)))
    }

    /// Whether a row repeats the names, as where exports were joined end to end.
    pub(super) fn is_repeated_at(&self, sheet: &Sheet, row: usize) -> bool {
        let unmarked = |cell| str::trim_matches(cell, ['\u{feff}', '"']);
        self.row.is_some_and(|names| sheet.row(row).map(unmarked).eq(sheet.row(names)))
    }

    /// The column's name, or its number where it has none.
    pub(super) fn title(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| format!("column {}", column + 1))
    }
}

/// A column that every row of data fills, found from rows that are past any title: dates if there are any.
fn anchor(sheet: &Sheet) -> Option<(usize, Kind)> {
    let end = sheet.len().min(PREAMBLE);
    let data = |row: usize| sheet.row(row).map(Kind::of).enumerate().filter(|(_, kind)| kind.is_data());
    let mut witnesses: Vec<usize> = (0..end).rev().filter(|&row| data(row).next().is_some()).take(7).collect();
    // Of the last few, the fullest: a footer with a total or a date has fewer values.
    witnesses.sort_by_key(|&row| std::cmp::Reverse(data(row).count()));
    let row = *witnesses.first()?;
    let rank = |&(column, kind): &(usize, Kind)| (kind != Kind::Date, !names::is_epoch(sheet.cell(row, column)));
    data(row).min_by_key(rank)
}

const CLOUD_MONITORING: &str = "TimeSeries ID";

/// The row of names: the last above the data, unless one just before it names the time, as above a row of units.
fn names_row(sheet: &Sheet, body: usize, anchor: usize) -> Option<usize> {
    let last = body.checked_sub(1)?;
    let is_unit = |cell: &str| {
        let word = cell.trim_matches(['(', ')', '[', ']']);
        word.len() < cell.len() || number::is_missing(cell) || Scale::of(word).is_some() || word == "UTC"
    };
    let under_names = last > 0 && sheet.width(last - 1) >= sheet.width(last).max(2) && {
        let names_time = |row| sheet.row(row).any(names::is_time);
        sheet.row(last).all(is_unit)
            || names_time(last - 1) && !names_time(last) && !Kind::of(sheet.cell(last - 1, anchor + 1)).is_data()
    };
    let labelled = (0..body).find(|&row| sheet.cell(row, 0) == CLOUD_MONITORING);
    labelled.or(Some(last - usize::from(under_names)))
}

/// Google Cloud Monitoring has a row of ids and then a row for each label. The labels that differ make the best names.
fn labelled_names(sheet: &Sheet, rows: Range<usize>, width: usize) -> Vec<String> {
    let is_series = |column: &usize| sheet.cell(rows.start, *column) != CLOUD_MONITORING;
    let differs =
        |&row: &usize| (1..width).filter(is_series).any(|column| sheet.cell(row, column) != sheet.cell(row, 1));
    let telling: Vec<usize> = rows.clone().skip(1).filter(differs).collect();
    let name = |column: usize| match telling.as_slice() {
        _ if !is_series(&column) => "time".to_owned(),
        [] => sheet.cell(rows.start, column).to_owned(),
        telling => telling.iter().map(|&row| sheet.cell(row, column)).collect::<Vec<_>>().join(" "),
    };
    (0..width).map(name).collect()
}

fn usual_kind<'a>(cells: impl Iterator<Item = &'a str>) -> Kind {
    let filled = cells.filter(|cell| !number::is_missing(cell));
    let first: Vec<Kind> = filled.take(5).map(Kind::of).collect();
    let count = |kind: &Kind| first.iter().filter(|other| *other == kind).count();
    let usual = [Kind::Text, Kind::Clock, Kind::Number, Kind::Date].into_iter().max_by_key(count);
    usual.filter(|_| !first.is_empty()).unwrap_or(Kind::Missing)
}
