//! The result of a sweep: text, JSON, `runs.csv` and plots.

mod charts;
mod job;

use std::io::{self, Write};

use replicast_engine::Totals;
use replicast_input::Scenario;
use replicast_model::Plan;
use replicast_study::Findings;
use replicast_study::sweep::{Describe, Influence, Row, Status, Swept};
use serde_json::{Value, json};

pub use job::{Job, JobInputs};

use crate::chart::Chart;
use crate::human::{amount, count, list, number, share};
use crate::run::run_json;
use crate::settings::{brief, set_options, settings_json, short_names, typed};
use crate::{Doc, Table, Text, Tone, csv_line, totals_json};

/// The most points of the front that a table shows.
const FRONT_ROWS: usize = 12;
/// The most totals that a table shows.
const COLUMNS: usize = 4;
/// Where the names of the parameters take more characters than this, a table has letters for them.
const NAMES_WIDTH: usize = 40;

/// Describes a run as `replicast run --format json` does.
#[derive(Clone, Copy, Debug)]
pub struct LikeRun;

impl Describe for LikeRun {
    fn in_full(&self, scenario: &Scenario) -> Value {
        let mut findings = Findings::new(scenario);
        let totals = replicast_engine::run(scenario.plan(), &mut findings);
        run_json(scenario, &totals, &findings.into_findings(&totals))
    }

    fn totals(&self, plan: &Plan, totals: &Totals) -> Value {
        totals_json(plan, totals)
    }
}

/// A whole sweep, ready to be shown.
pub struct SweepReport<'a> {
    swept: &'a Swept,
    front: Vec<Row<'a>>,
    /// A short name for each parameter.
    names: Vec<String>,
    /// By parameter, then by shown column.
    influence: Vec<Vec<Influence>>,
}

impl<'a> SweepReport<'a> {
    /// Of a sweep that has a row for every point.
    pub fn new(swept: &'a Swept) -> Self {
        let layout = &swept.layout;
        let paths: Vec<_> = layout.grid.axes.iter().map(|axis| axis.path.as_str()).collect();
        let columns = layout.objectives.min(COLUMNS);
        let of_axis = |axis| (0..columns).map(|column| swept.influence(axis, column)).collect();
        let influence = (0..paths.len()).map(of_axis).collect();
        Self { swept, front: swept.rows.front(), names: short_names(&paths), influence }
    }

    /// The number of the best point, if any meets the requirements.
    pub fn best(&self) -> Option<usize> {
        self.front.first().map(|row| row.point)
    }

    /// `{"runs", "best", "front"}`, and more.
    pub fn json(&self) -> Value {
        let layout = &self.swept.layout;
        let point = |row: &Row<'_>| {
            let totals = self.swept.details.get(&row.point);
            json!({"settings": settings_json(&layout.grid.settings(row.point)), "totals": totals})
        };
        let on_front = |row| {
            let mut point = point(row);
            // Each shard's best comes with these, and the result must not depend on the split.
            if let Some(totals) = point["totals"].as_object_mut() {
                totals.retain(|key, _| {
                    ["name", "duration", "cost", "workloads", "nodeGroups", "events"].contains(&&**key)
                });
            }
            point
        };
        let paths = || layout.grid.axes.iter().map(|axis| axis.path.clone());
        let names = || layout.columns.iter().map(|column| column.name.clone());
        let by_total = |each: &Vec<Influence>| names().zip(each.iter().map(|each| json!(each))).collect::<Value>();
        json!({
            "runs": layout.grid.points(),
            "rejected": self.with_status(Status::Rejected),
            "feasible": self.with_status(Status::Met),
            "baseline": {
                "settings": paths().zip(layout.today.settings.iter().cloned()).collect::<Value>(),
                "feasible": layout.today.status == Status::Met,
                "totals": self.swept.today,
            },
            "best": self.front.first().map(point),
            "front": self.front.iter().map(on_front).collect::<Value>(),
            "influence": paths().zip(self.influence.iter().map(by_total)).collect::<Value>(),
        })
    }

    /// For people. `charts` are those of [`SweepReport::charts`], or none.
    pub fn doc(&self, charts: &[(&str, Chart)]) -> Doc {
        let layout = &self.swept.layout;
        let mut doc = Doc::new();
        doc.title(format!("{}: a sweep of {}", layout.name, count(layout.grid.points(), "point")));
        match self.front.first() {
            Some(best) => {
                doc.verdict(Tone::Good, self.best_against_today(best));
                doc.code("sh", set_options(&layout.grid.settings(best.point)));
            }
            None => {
                doc.verdict(Tone::Bad, "No point meets the requirements.");
            }
        }
        doc.list(self.census());
        doc.heading(if self.front.is_empty() { "Today, and the least of each total" } else { "Today and the front" });
        doc.table(self.points_table());
        let headings = self.headings();
        let legend = headings.iter().zip(&self.names).filter(|(heading, name)| heading != name);
        doc.list(legend.map(|(heading, name)| Text::new().plain(format!("{heading}: ")).code(name)));
        if self.front.len() > FRONT_ROWS {
            let all = count(self.front.len(), "point");
            doc.paragraph(Text::prose(format!("The front has {all}; `--format json` and `--out` list them all.")));
        }
        doc.heading("Which parameters mattered").table(self.influence_table());
        doc.paragraph(Text::new().faint(
            "The share of the variation that each explains by itself, and the range of the means over its values.",
        ));
        for (_, chart) in charts {
            doc.chart(chart.clone());
        }
        doc
    }

    /// Writes `runs.csv`: a line for each point.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let layout = &self.swept.layout;
        let paths = layout.grid.axes.iter().map(|axis| axis.path.as_str());
        let names = layout.columns.iter().map(|column| column.name.as_str());
        out.write_all(&csv_line(paths.chain(names).chain(["status", "front", "today", "breaks"])))?;
        let front: std::collections::BTreeSet<_> = self.front.iter().map(|row| row.point).collect();
        for row in self.swept.rows.iter() {
            let ran = row.status != Status::Rejected;
            let values = row.values.iter().map(|value| if ran { value.to_string() } else { String::new() });
            let status = match row.status {
                Status::Met => "feasible",
                Status::Broke(_) => "infeasible",
                Status::Rejected => "rejected",
            };
            let marks =
                [front.contains(&row.point), layout.today.point == Some(row.point)].map(|mark| mark.to_string());
            let settings = layout.grid.values(row.point).map(typed);
            let breaks = self.broken(row.status).unwrap_or_default().to_owned();
            out.write_all(&csv_line(settings.chain(values).chain([status.to_owned()]).chain(marks).chain([breaks])))?;
        }
        Ok(())
    }

    fn with_status(&self, status: Status) -> usize {
        self.swept.rows.iter().filter(|row| row.status == status).count()
    }

    fn broken(&self, status: Status) -> Option<&str> {
        let Status::Broke(index) = status else { return None };
        self.swept.layout.require.get(index as usize).map(String::as_str)
    }

    fn best_against_today(&self, best: &Row<'_>) -> String {
        let layout = &self.swept.layout;
        if layout.today.point == Some(best.point) {
            return "Today's settings are the best of the grid.".to_owned();
        }
        let totals = layout.columns.iter().zip(best.values).zip(&layout.today.values).take(layout.objectives);
        let compared = totals.map(|((column, best), today)| {
            format!("{} {} (today {})", column.name, amount(*best, column.unit), amount(*today, column.unit))
        });
        format!("The best point has {}.", list(compared, 3))
    }

    /// What became of the points.
    fn census(&self) -> Vec<Text> {
        let layout = &self.swept.layout;
        let points = |status| Some(self.with_status(status)).filter(|n| *n > 0).map(|n| number(n as f64));
        let mut lines = Vec::new();
        if let Some(met) = points(Status::Met).filter(|_| !layout.require.is_empty()) {
            lines.push(Text::new().plain(format!("Points that meet the requirements: {met}")));
        }
        let mut breaks = std::collections::BTreeMap::new();
        for requirement in self.swept.rows.iter().filter_map(|row| self.broken(row.status)) {
            *breaks.entry(requirement).or_insert(0.0) += 1.0;
        }
        let broke = |(text, n): (&str, f64)| {
            Text::new().plain("Points that break ").code(text).plain(format!(": {}", number(n)))
        };
        lines.extend(breaks.into_iter().map(broke));
        if let Some((rejected, (_, why))) = points(Status::Rejected).zip(self.swept.rejection.as_ref()) {
            lines
                .push(Text::prose(format!("Points that are rejected, and were skipped: {rejected}. The first: {why}")));
        }
        if layout.seeds > 1 {
            lines.push(
                format!("Totals are means over {} runs, which must all meet the requirements.", layout.seeds).into(),
            );
        }
        lines
    }

    fn headings(&self) -> Vec<String> {
        let is_wide = self.names.iter().map(String::len).sum::<usize>() > NAMES_WIDTH && self.names.len() <= 26;
        if is_wide { ('A'..='Z').take(self.names.len()).map(String::from).collect() } else { self.names.clone() }
    }

    fn points_table(&self) -> Table {
        let layout = &self.swept.layout;
        let columns = &layout.columns[..layout.columns.len().min(COLUMNS)];
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let header = [String::new()].into_iter().chain(self.headings()).chain(short_names(&names));
        let mut table = Table::new(header);
        let mut add = |label: &str, settings: Vec<&Value>, status: Status, values: &[f64]| {
            let label = if status == Status::Met { label.to_owned() } else { format!("{label} (fails)") };
            let totals = columns.iter().zip(values).map(|(column, value)| amount(*value, column.unit));
            table.row([label].into_iter().chain(settings.into_iter().map(brief)).chain(totals));
        };
        add("today", layout.today.settings.iter().collect(), layout.today.status, &layout.today.values);
        let rows = if self.front.is_empty() { self.extremes(columns.len()) } else { self.spread_of_front() };
        for row in rows {
            let best = (self.best() == Some(row.point)).then_some("best");
            let today = (layout.today.point == Some(row.point)).then_some("as today");
            let label = best.or(today).unwrap_or(if self.front.is_empty() { "least" } else { "front" });
            add(label, layout.grid.values(row.point).collect(), row.status, row.values);
        }
        table
    }

    /// A few points from one end of the front to the other.
    fn spread_of_front(&self) -> Vec<Row<'a>> {
        let shown = self.front.len().min(FRONT_ROWS);
        (0..shown).map(|index| self.front[index * (self.front.len() - 1) / (shown - 1).max(1)]).collect()
    }

    /// The point with the least of each total, which shows how near the requirements can be come to.
    fn extremes(&self, columns: usize) -> Vec<Row<'a>> {
        let least = |column: usize| self.swept.rows.ran().min_by(|a, b| a.values[column].total_cmp(&b.values[column]));
        let mut rows: Vec<_> = (0..columns).filter_map(least).collect();
        rows.sort_by_key(|row| row.point);
        rows.dedup_by_key(|row| row.point);
        rows
    }

    /// The parameters, from the one that mattered most.
    fn ranked(&self) -> Vec<usize> {
        let weight = |axis: &usize| self.influence[*axis].iter().map(|each| each.share).sum::<f64>();
        let mut axes: Vec<_> = (0..self.names.len()).collect();
        axes.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        axes
    }

    fn influence_table(&self) -> Table {
        let layout = &self.swept.layout;
        let columns = &layout.columns[..layout.objectives.min(COLUMNS)];
        let mut table = Table::new(["parameter"].into_iter().chain(columns.iter().map(|column| column.name.as_str())));
        for axis in self.ranked() {
            let cells = self.influence[axis].iter().zip(columns).map(|(each, column)| {
                let [low, high] = [each.low, each.high].map(|value| amount(value, column.unit));
                let explained = share((each.share * 100.0).round() / 100.0);
                if each.low == each.high { "no effect".to_owned() } else { format!("{explained}: {low} to {high}") }
            });
            table.row([self.names[axis].clone()].into_iter().chain(cells));
        }
        table
    }
}
