//! `sweep`: every point of a grid of settings, and the best of them.

mod grid;
mod influence;
mod record;
mod rows;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use replicast_engine::Totals;
use replicast_input::{Error, Located, Scenario};
use replicast_model::{Duration, Plan, Quantity};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use grid::{Axis, Grid, Shard};
pub use influence::Influence;
pub use record::{Journal, Merger};
pub use rows::{Row, Rows, Status};

use crate::{Baseline, Expectation, Measure, Subject, Trial, Unit, WorkloadTotal, judge};

/// The totals that a row has unasked, in a scenario of one or two active workloads.
const USUAL: [WorkloadTotal; 4] =
    [WorkloadTotal::Unserved, WorkloadTotal::OverRequest, WorkloadTotal::LongestOverload, WorkloadTotal::Reversals];

/// One of the totals that each row has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The total's name.
    pub name: String,
    /// What it counts.
    pub unit: Unit,
}

/// All that is needed to read a sweep's rows, so that shards can be joined without the scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Layout {
    /// The scenario's name.
    pub name: String,
    /// A digest of the inputs.
    pub inputs: String,
    /// The runs behind each row, which holds their means.
    pub seeds: usize,
    /// The points.
    pub grid: Grid,
    /// What each row holds.
    pub columns: Vec<Column>,
    /// How many columns, from the first, are minimized.
    pub objectives: usize,
    /// The requirements.
    pub require: Vec<String>,
    /// The scenario as it stands.
    pub today: Today,
}

/// The scenario as it stands, measured like a point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Today {
    /// Its value of each parameter; null where it states none.
    pub settings: Vec<Value>,
    /// The point that has those values, if there is one.
    pub point: Option<usize>,
    /// How it fares.
    pub status: Status,
    /// One for each column.
    pub values: Vec<f64>,
}

/// A finished shard or sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Swept {
    /// How to read the rows.
    pub layout: Layout,
    /// A row for each point.
    pub rows: Rows,
    /// The full results of today's run.
    pub today: Value,
    /// The totals of at least the points on the front, and the full results of the best.
    pub details: BTreeMap<usize, Value>,
    /// The first point that was rejected, and why.
    pub rejection: Option<(usize, String)>,
}

/// Makes the JSON of a run, which a shard carries.
pub trait Describe: Sync {
    /// Runs a scenario, and gives its totals with its findings and assumptions.
    fn in_full(&self, scenario: &Scenario) -> Value;

    /// The totals alone.
    fn totals(&self, plan: &Plan, totals: &Totals) -> Value;
}

/// A scenario's `sweep`, checked and ready to run.
pub struct Sweep<'a> {
    scenario: &'a Scenario,
    gauge: Gauge,
    layout: Layout,
}

/// What is read off each point.
struct Gauge {
    measures: Vec<Measure>,
    require: Vec<Expectation>,
    seeds: usize,
}

impl<'a> Sweep<'a> {
    /// The scenario's sweep, with each point run under so many seeds.
    pub fn new(scenario: &'a Scenario, seeds: usize) -> Result<Self, Error> {
        let section = scenario.sweep()?.ok_or_else(|| {
            Error::new("the scenario has no `sweep` section")
                .help("add one with `parameters`, or let `replicast tune` choose what to try")
        })?;
        let plan = scenario.plan();
        let require = requirements(&section.require, scenario)?;
        let mut measures = objectives(&section.minimize, scenario)?;
        let objectives = measures.len();
        let required = require.iter().filter_map(|each| match each.subject {
            Subject::Total(measure) => Some(measure),
            _ => None,
        });
        for measure in [Measure::Cost].into_iter().chain(required).chain(usual(scenario)) {
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        let gauge = Gauge { measures, require, seeds: seeds.max(1) };
        let axes = section.parameters.into_iter().map(|each| Axis { path: each.path, values: each.values });
        let grid = Grid { axes: axes.collect() };
        let layout = Layout {
            name: plan.name.to_string(),
            inputs: format!("{:016x}", scenario.digest()),
            seeds: gauge.seeds,
            today: Today::of(scenario, &grid, &gauge)?,
            grid,
            columns: gauge.measures.iter().map(|each| Column { name: each.name(plan), unit: each.unit() }).collect(),
            objectives,
            require: gauge.require.iter().map(|each| each.text.clone()).collect(),
        };
        Ok(Self { scenario, gauge, layout })
    }

    /// How to read its rows.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The scenario of one point.
    pub fn scenario_at(&self, point: usize) -> Result<Scenario, Error> {
        self.scenario.with(&self.layout.grid.settings(point))
    }

    /// Runs the points that have no row yet, on all cores. `finished` hears of each at once, one at a time.
    pub fn run(
        &self,
        rows: Rows,
        finished: impl FnMut(Row<'_>) -> Result<(), Error> + Send,
        describe: impl Describe,
    ) -> Result<Swept, Error> {
        let missing: Vec<_> = rows.missing().collect();
        let shared = Mutex::new((rows, BTreeMap::new(), finished));
        let run = |point| {
            let (status, values, totals) = match self.scenario_at(point) {
                Ok(scenario) => self.gauge.read(&scenario)?,
                Err(error) if error.is_rejected_value() => {
                    (Status::Rejected, vec![0.0; self.gauge.measures.len()], Totals::default())
                }
                Err(error) => return Err(error),
            };
            let row = Row { point, status, values: &values };
            let (rows, leaders, finished) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
            rows.insert(row);
            // Only the front so far keeps its totals, which saves running it again at the end.
            if status == Status::Met && !leaders.keys().any(|leader| rows.beats(*leader, point)) {
                leaders.retain(|leader, _| !rows.beats(point, *leader));
                leaders.insert(point, totals);
            }
            finished(row)
        };
        // Short pieces of work keep every core busy to the end, however uneven the points are.
        missing.par_iter().with_max_len(4).find_map_first(|&point| run(point).err()).map_or(Ok(()), Err)?;
        let (rows, leaders, _) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.finish(rows, &leaders, &describe)
    }

    fn finish(&self, rows: Rows, known: &BTreeMap<usize, Totals>, describe: &impl Describe) -> Result<Swept, Error> {
        let detail = |(rank, row): (usize, &Row<'_>)| {
            let scenario = self.scenario_at(row.point)?;
            let plan = scenario.plan();
            let detail = match known.get(&row.point) {
                _ if rank == 0 => describe.in_full(&scenario),
                Some(totals) => describe.totals(plan, totals),
                None => describe.totals(plan, &replicast_engine::run(plan, &mut ())),
            };
            Ok((row.point, detail))
        };
        let (details, today) = rayon::join(
            || rows.front().par_iter().enumerate().map(detail).collect::<Result<_, Error>>(),
            || describe.in_full(self.scenario),
        );
        let rejected = rows.iter().find(|row| row.status == Status::Rejected).map(|row| row.point);
        let rejection = rejected.and_then(|point| Some((point, self.scenario_at(point).err()?.message().to_owned())));
        Ok(Swept { layout: self.layout.clone(), rows, today, details: details?, rejection })
    }
}

impl Gauge {
    /// The status and values of a row, and the totals of the first seed.
    fn read(&self, scenario: &Scenario) -> Result<(Status, Vec<f64>, Totals), Error> {
        let mut values = vec![0.0; self.measures.len()];
        let (mut broken, mut first) = (None, None);
        for seed in 0..self.seeds {
            let varied = (seed > 0).then(|| Trial::nth(scenario.plan(), seed).plan(scenario.plan()));
            let judged = judge(scenario, varied.as_ref().unwrap_or(scenario.plan()), &self.require, None, false)?;
            for (value, measure) in values.iter_mut().zip(&self.measures) {
                *value += measure.read(&judged.totals) / self.seeds as f64;
            }
            broken = broken.or(judged.verdicts.iter().position(|verdict| !verdict.holds));
            first = first.or(Some(judged.totals));
        }
        Ok((broken.map_or(Status::Met, |index| Status::Broke(index as u32)), values, first.unwrap_or_default()))
    }
}

impl Today {
    fn of(scenario: &Scenario, grid: &Grid, gauge: &Gauge) -> Result<Self, Error> {
        let stated = |axis: &Axis| Ok(scenario.get(&axis.path)?.unwrap_or_default());
        let settings = grid.axes.iter().map(stated).collect::<Result<Vec<_>, Error>>()?;
        let point = grid.axes.iter().zip(&settings).try_fold(0, |point, (axis, today)| {
            Some(point * axis.values.len() + axis.values.iter().position(|value| same_value(value, today))?)
        });
        let (status, values, _) = gauge.read(scenario)?;
        Ok(Self { settings, point, status, values })
    }
}

/// Requirements in which `baseline` is the scenario as it stands.
fn requirements(written: &[Located<String>], scenario: &Scenario) -> Result<Vec<Expectation>, Error> {
    let require = Expectation::list(written, scenario)?;
    if !require.iter().any(Expectation::uses_baseline) {
        return Ok(require);
    }
    let today = Baseline::of(scenario.plan(), &replicast_engine::run(scenario.plan(), &mut ()));
    require.iter().map(|each| each.with_baseline(&today)).collect()
}

/// What to minimize: what is written, else the cost and then the load that goes unserved.
fn objectives(written: &[Located<String>], scenario: &Scenario) -> Result<Vec<Measure>, Error> {
    if written.is_empty() {
        return Ok([Measure::Cost].into_iter().chain(usual(scenario).next()).collect());
    }
    let resolve = |name: &Located<String>| {
        Measure::resolve(&name.value, scenario.plan()).map_err(|error| error.at(name.location.clone()))
    };
    Ok(written.iter().map(resolve).collect::<Result<Vec<_>, _>>()?.concat())
}

fn usual(scenario: &Scenario) -> impl Iterator<Item = Measure> {
    let scaled = scenario.plan().each_workload().filter(|(_, workload)| workload.autoscaler.is_some());
    let ids: Vec<_> = scaled.map(|(id, _)| id).collect();
    let few = if ids.len() <= 2 { ids } else { Vec::new() };
    few.into_iter().flat_map(|id| USUAL.map(|total| Measure::Workload(id, total)))
}

/// Whether two values of one field mean the same, as `500m` and `0.5` or `90s` and `1m30s` do.
pub(crate) fn same_value(a: &Value, b: &Value) -> bool {
    fn equal_as<T: std::str::FromStr + PartialEq>(a: &Value, b: &Value) -> bool {
        let parse = |value: &Value| value.as_str().map_or_else(|| value.to_string().parse::<T>(), str::parse).ok();
        parse(a).is_some_and(|a| Some(a) == parse(b))
    }
    a == b || equal_as::<Quantity>(a, b) || equal_as::<Duration>(a, b)
}
