//! Finds the series in a table: a column for each (wide), or rows with labels (long).

use std::collections::HashMap;
use std::sync::Arc;

use super::catalog::{Join, Rank, Series};
use super::header::{Header, Kind};
use super::sheet::Sheet;
use super::{DecimalMark, Unit, names, number};

/// Columns with these names always tell series apart, the most telling first.
const LABELS: [&str; 10] =
    ["series", "metric", "metricname", "field", "pod", "podname", "container", "instance", "query", "group"];
/// Columns of numbers with these names tell series apart where times repeat.
const NUMERIC_LABELS: [&str; 8] = ["code", "status", "statuscode", "id", "shard", "partition", "table", "port"];
/// k6's built-in metrics of the type Counter.
const K6_COUNTERS: [&str; 9] = [
    "http_reqs",
    "iterations",
    "dropped_iterations",
    "data_sent",
    "data_received",
    "ws_sessions",
    "ws_msgs_sent",
    "ws_msgs_received",
    "grpc_streams",
];

pub(super) fn series_of(sheet: &Sheet, header: &Header) -> Vec<Series> {
    let table = Layout { sheet, header, time: time_column(sheet, header) };
    let has = |name| header.column(&[name]);
    if let (Some(metric), Some(value)) = (has("metric_name"), has("metric_value")) {
        table.series(&[metric], &[value]).into_iter().map(as_k6).collect()
    } else if let (Some(_), Some(method), Some(name)) = (has("Requests/s"), has("Type"), has("Name")) {
        table.series(&[method, name], &table.numbers(&[])).into_iter().map(as_locust).collect()
    } else if has("responseCode").is_some() && has("elapsed").is_some() {
        table.jmeter()
    } else {
        let labels = table.labels();
        table.series(&labels, &table.numbers(&labels))
    }
}

/// k6 writes a row for each sample; those of a counter are events.
pub(super) fn as_k6(series: Series) -> Series {
    let metric = series.labels.first().map_or("", String::as_str);
    let rank = if metric == "http_reqs" { Rank::Main } else { series.rank };
    if K6_COUNTERS.contains(&metric) {
        Series { join: Join::Sum, unit: Some(Unit::PerSecond), rank, ..series }
    } else {
        series
    }
}

/// Locust's full history has rows for each endpoint beside the totals, which are what a bare column name means.
fn as_locust(series: Series) -> Series {
    if series.labels.last().is_some_and(|name| name == "Aggregated") {
        let rank = if names::fold(&series.measure) == "requestss" { Rank::Main } else { series.rank };
        Series { labels: Vec::new(), rank, ..series }
    } else {
        Series { labels: vec![series.labels.join(" ").trim().to_owned()], ..series }
    }
}

/// Dates, else numbers that are named as times or look like them, else the first numbers that only rise.
fn time_column(sheet: &Sheet, header: &Header) -> Option<usize> {
    let first_rows = || header.body.clone().take(1000);
    let first =
        |column: usize| first_rows().map(move |row| sheet.cell(row, column)).filter(|cell| !number::is_missing(cell));
    let numbers =
        |column: usize| first(column).map(|cell| number::duration(&cell.replace(',', "."), DecimalMark::Point, 1.0));
    let rises = |column: usize| numbers(column).is_sorted_by(|a, b| a.is_some() && a < b);
    let rank = |column: usize| {
        let named = names::is_time(&header.names[column]);
        let epoch = || first(column).next().is_some_and(|cell| names::is_epoch(&cell.replace(',', ".")));
        let constant = || first(column).zip(first(column).skip(1)).all(|(a, b)| a == b);
        match header.kinds[column] {
            Kind::Date => Some((0, u8::from(!named) * 2 + u8::from(constant()))),
            Kind::Number if named && (column == 0 || epoch() || numbers(column).is_sorted()) => {
                Some((1, u8::from(!epoch())))
            }
            Kind::Clock => Some((2, u8::from(!named))),
            Kind::Number if column == 0 && epoch() => Some((3, 0)),
            Kind::Number if (column == 0 || column + 1 == header.kinds.len()) && rises(column) => Some((4, 0)),
            Kind::Number if named => Some((5, 0)),
            _ => None,
        }
    };
    let ranked = (0..header.kinds.len()).filter_map(|column| Some((rank(column)?, column)));
    ranked.min().map(|(_, column)| column).filter(|_| header.kinds.len() > 1)
}

struct Layout<'a> {
    sheet: &'a Sheet,
    header: &'a Header,
    time: Option<usize>,
}

impl Layout<'_> {
    /// The columns that may hold values.
    fn numbers(&self, labels: &[usize]) -> Vec<usize> {
        let wanted = |&column: &usize| match self.header.kinds[column] {
            Kind::Number => !labels.contains(&column),
            Kind::Missing => !self.header.names[column].is_empty(),
            _ => false,
        };
        (0..self.header.kinds.len()).filter(wanted).collect()
    }

    /// The columns that tell series apart. Without repeated times, text beside the values is only a remark.
    fn labels(&self) -> Vec<usize> {
        let (kinds, folded): (_, Vec<String>) =
            (&self.header.kinds, self.header.names.iter().map(|name| names::fold(name)).collect());
        let known = |column: usize| LABELS.iter().position(|label| *label == folded[column]);
        let mut columns: Vec<usize> = (0..kinds.len()).filter(|&column| Some(column) != self.time).collect();
        columns.retain(|&column| kinds[column] == Kind::Text || NUMERIC_LABELS.contains(&folded[column].as_str()));
        if !columns.is_empty() && !self.times_repeat() {
            columns.retain(|&column| known(column).is_some());
        }
        columns.sort_by_key(|&column| known(column).unwrap_or(LABELS.len()));
        columns.truncate(32);
        columns
    }

    /// Whether at least two of five rows, spread over the table, share their time with another.
    fn times_repeat(&self) -> bool {
        let (Some(time), body) = (self.time, &self.header.body) else { return false };
        // A time of day may have a column of its own.
        let clock = self.header.kinds.iter().position(|&kind| kind == Kind::Clock).unwrap_or(time);
        let when = |row: usize| (self.sheet.cell(row, time), self.sheet.cell(row, clock));
        let repeats = |&probe: &usize| body.clone().any(|row| row != probe && when(row) == when(probe));
        (0..5).map(|fifth| body.start + body.len() * (2 * fifth + 1) / 10).filter(repeats).nth(1).is_some()
    }

    /// The rows with each combination of labels, in the order of their first rows.
    fn groups(&self, labels: &[usize]) -> Vec<(Vec<String>, Arc<[u32]>)> {
        let body = self.header.body.clone();
        if labels.is_empty() {
            return vec![(Vec::new(), (body.start as u32..body.end as u32).collect())];
        }
        let (mut groups, mut index) = (Vec::<(Vec<String>, Vec<u32>)>::new(), HashMap::new());
        let (mut key, mut group) = (Vec::new(), 0);
        for row in body.filter(|&row| !self.header.is_repeated_at(self.sheet, row)) {
            let cells = labels.iter().map(|&column| self.sheet.cell(row, column));
            if !cells.clone().eq(key.iter().copied()) {
                key.clear();
                key.extend(cells);
                group = index.get(&key).copied().unwrap_or_else(|| {
                    groups.push((key.iter().map(|&cell| cell.to_owned()).collect(), Vec::new()));
                    index.insert(key.clone(), groups.len() - 1);
                    groups.len() - 1
                });
            }
            groups[group].1.push(row as u32);
        }
        groups.into_iter().map(|(labels, rows)| (labels, rows.into())).collect()
    }

    fn series(&self, labels: &[usize], values: &[usize]) -> Vec<Series> {
        let header = self.header;
        // Series exported side by side each have their own times, under the same name.
        let is_time = |column: usize| {
            let alike =
                |time: usize| header.names[column] == header.names[time] && header.kinds[column] == header.kinds[time];
            self.time.is_some_and(|time| {
                column == time || alike(time) && (header.kinds[time] == Kind::Date || !header.names[time].is_empty())
            })
        };
        let times: Vec<usize> = (0..header.names.len()).filter(|&column| is_time(column)).collect();
        let in_column = |&column: &usize| {
            let (name, first) = (&header.names[column], self.sheet.cell(header.body.start, column));
            let is_index = column == 0 && header.row.is_some() && (name.is_empty() || name == "Unnamed: 0");
            let hidden = is_time(column) || is_index || names::is_time(name) && names::is_epoch(first);
            let before = times.partition_point(|&time| time < column).checked_sub(1);
            let time_column = before.map(|index| times[index]).or(self.time);
            let rank = if hidden { Rank::Hidden } else { Rank::Ordinary };
            // CloudWatch and Cloud Monitoring have ids and labels above the names.
            let above = (0..header.body.start).rev().take(32).map(|row| self.sheet.cell(row, column));
            let aliases =
                above.filter(|cell| !cell.is_empty() && cell != name && labels.is_empty()).map(str::to_owned).collect();
            Series { measure: header.title(column), aliases, column, time_column, rank, ..Series::default() }
        };
        let columns: Vec<Series> = values.iter().map(in_column).collect();
        let in_group = |(labels, rows): (Vec<String>, Arc<[u32]>)| {
            let width = rows.iter().map(|&row| self.sheet.width(row as usize)).max().unwrap_or(0);
            let reached =
                if labels.is_empty() { columns.len() } else { columns.partition_point(|series| series.column < width) };
            columns[..reached].iter().map(move |series| Series {
                labels: labels.clone(),
                rows: rows.clone(),
                ..series.clone()
            })
        };
        self.groups(labels).into_iter().flat_map(in_group).collect()
    }

    /// JMeter writes a row for each request, so the load is the count of rows.
    fn jmeter(&self) -> Vec<Series> {
        let mut series = self.series(&[], &self.numbers(&[]));
        let requests = series.first().map(|any| Series {
            measure: "requests".to_owned(),
            unit: Some(Unit::PerSecond),
            join: Join::Count,
            rank: Rank::Main,
            ..any.clone()
        });
        series.splice(0..0, requests);
        series
    }
}
