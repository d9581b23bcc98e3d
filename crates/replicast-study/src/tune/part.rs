//! The searches for one autoscaler, or for the settings that belong to none. They see only the span before the holdout.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use replicast_input::{Error, Scenario};
use replicast_model::{Duration, Time, WorkloadId};

use super::condition::{Condition, Stress, Test, is_assumed_quick, is_ceiling};
use super::search::{Judge, Point, Score, search};
use super::space::{Grade, Space};
use super::{Aim, LEAST_SAVING};
use crate::{Expectation, Judged, Unit, Verdict};

/// What a change must buy, as a share of the cost, to be worth making.
const PRICE_OF_A_CHANGE: f64 = 0.01;
/// The balanced choice likes each risk to be below this share of its bound,
const MARGIN: f64 = 0.7;
/// and pays up to this share of the cost for that.
const PRICE_OF_NO_MARGIN: f64 = 0.03;
/// How much more load the balanced choice must bear.
pub const HIGHER_LOAD: f64 = 1.15;

/// A search's settings, and the requirements that concern them.
#[derive(Debug)]
pub(super) struct Part {
    /// The workload that the autoscaler scales.
    pub(super) workload: Option<WorkloadId>,
    /// Whether it is searched by itself, without the others and the nodes.
    pub(super) alone: bool,
    pub(super) space: Space,
    pub(super) require: Vec<Expectation>,
}

/// What the searches of one part found.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    /// For each aim, the best point that meets the requirements.
    pub(super) points: BTreeMap<Aim, Point>,
    /// The share of the cost that the balanced one saves.
    pub(super) saving: f64,
    /// The runs that each aim took.
    pub(super) runs: BTreeMap<Aim, usize>,
}

impl Aim {
    /// How many runs its search may take.
    pub(super) fn budget(self) -> usize {
        match self {
            Self::Cheapest => 700,
            Self::Balanced => 750,
            Self::Safest => 220,
            Self::Cure => 120,
        }
    }

    fn grade(self) -> Grade {
        match self {
            Self::Cheapest => Grade::Fine,
            Self::Balanced | Self::Safest => Grade::Round,
            Self::Cure => Grade::Lavish,
        }
    }
}

impl Part {
    /// `ran` hears of each run.
    pub(super) fn search(&self, scenario: &Scenario, cut: Time, ran: &(dyn Fn() + Sync)) -> Result<Found, Error> {
        let test = |(condition, role)| Ok((Test::new(scenario, condition, &self.require)?, role));
        let tests: Vec<_> = self.conditions(scenario, cut).into_par_iter().map(test).collect::<Result<_, Error>>()?;
        let bench = Bench { scenario, part: self, runs: tests.len().into(), tests, readings: Mutex::default(), ran };
        let today = &bench.tests[0].0.today;
        let own = self.workload.map(|id| if self.alone { 0 } else { id.index() });
        let overloaded = own.is_some_and(|index| today.totals.workloads[index].overloaded_time > Duration::ZERO);
        let mut found = Found::default();
        for aim in Aim::ALL.into_iter().filter(|aim| *aim != Aim::Cure || overloaded) {
            let axes = self.space.axes(aim.grade());
            let mut starts: Vec<_> = found.points.values().cloned().collect();
            starts.extend(self.space.cautious(&axes));
            let (point, score) = search(&axes, &starts, aim.budget(), &Aiming { bench: &bench, aim })?;
            found.runs.insert(aim, bench.runs.swap(0, Ordering::Relaxed));
            if score.holds() || (aim == Aim::Cure && score != Score::REJECTED) {
                found.points.insert(aim, point);
            }
        }
        if let Some(balanced) = found.points.get(&Aim::Balanced) {
            found.saving = 1.0 - bench.read(balanced, 0, &mut None)?.map_or(1.0, |reading| reading.cost);
        }
        Ok(found)
    }

    /// The plain span comes first, and then those that are quickest to refute a point.
    fn conditions(&self, scenario: &Scenario, cut: Time) -> Vec<(Condition, Role)> {
        let plan = scenario.plan();
        let whole = || Time::ZERO..cut;
        let mut all = vec![(whole(), Stress::None, Role::Binding)];
        // Each third is about as long as the holdout, so a point that holds on all three is likely to hold there.
        let third = (Time::ZERO + cut.elapsed() / 3).floor_to(Duration::from_mins(5)).elapsed();
        let bounds = [Time::ZERO, Time::ZERO + third, Time::ZERO + third * 2, cut];
        let thirds = bounds.windows(2).filter(|_| third >= Duration::from_mins(60));
        all.extend(thirds.map(|span| (span[0]..span[1], Stress::None, Role::Relative)));
        all.push((whole(), Stress::Load(HIGHER_LOAD), Role::Binding));
        let mut workloads = plan.each_workload().map(|(id, _)| id);
        if self.workload.map_or_else(|| workloads.any(|id| is_assumed_quick(scenario, id)), |id| is_assumed_quick(scenario, id)) {
            all.push((whole(), Stress::SlowPods, Role::Binding));
        }
        let provision = plan.cluster.node_groups.iter().map(|group| group.provision.typical()).max();
        all.extend(provision.filter(|_| self.alone).map(|wait| (whole(), Stress::NodeWait(wait), Role::Relative)));
        all.push((whole(), Stress::Load(0.75), Role::Relative));
        all.push((whole(), Stress::Load(1.5), Role::Wish));
        all.push((whole(), Stress::Jitter(0.05), Role::Relative));
        let alone = self.workload.filter(|_| self.alone);
        let condition = |(trial, (span, stress, role))| {
            // The last checks repeat this one, with the scenario's own seed.
            (Condition { span, trial: if stress == Stress::SlowPods { 0 } else { trial }, stress, alone }, role)
        };
        all.into_iter().enumerate().map(condition).collect()
    }
}

/// What it means to break a requirement under a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// The point is out.
    Binding,
    /// It is out if it is worse than today. A fixed bound was not set with this condition in mind, and only weighs.
    Relative,
    /// It only weighs.
    Wish,
}

/// What a search needs to know of one run.
#[derive(Clone, Copy, Debug, Default)]
struct Reading {
    /// Over today's.
    cost: f64,
    /// How far it breaks what it must not.
    violation: f64,
    /// How far it breaks what it had better not.
    strain: f64,
    /// How far its risks go into the margin below their bounds, from 0 to 1 for each.
    closeness: f64,
    /// The mean of its risks over their bounds.
    risk: f64,
    /// How far it is from never being overloaded.
    overload: f64,
}

/// Runs a part's points under its tests, each at most once.
struct Bench<'a> {
    scenario: &'a Scenario,
    part: &'a Part,
    tests: Vec<(Test, Role)>,
    readings: Mutex<BTreeMap<(Point, usize), Reading>>,
    runs: AtomicUsize,
    ran: &'a (dyn Fn() + Sync),
}

impl Bench<'_> {
    /// `None` if the API server would reject the point. `built` keeps its scenario from one test to the next.
    fn read(&self, point: &Point, test: usize, built: &mut Option<Scenario>) -> Result<Option<Reading>, Error> {
        let readings = || self.readings.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (point.clone(), test);
        if let Some(reading) = readings().get(&key) {
            return Ok(Some(*reading));
        }
        let candidate = match built.take().map_or_else(|| self.scenario.with(&self.part.space.settings(point)), Ok) {
            Ok(candidate) => built.insert(candidate),
            Err(error) if error.is_rejected_value() => return Ok(None),
            Err(error) => return Err(error),
        };
        let (test, role) = &self.tests[test];
        let reading = self.reading(test, *role, &test.run(candidate)?);
        self.runs.fetch_add(1, Ordering::Relaxed);
        (self.ran)();
        readings().insert(key, reading);
        Ok(Some(reading))
    }

    fn reading(&self, test: &Test, role: Role, run: &Judged) -> Reading {
        let mut reading = Reading { cost: ratio(run.totals.cost, test.today.totals.cost), ..Reading::default() };
        for (requirement, verdict) in test.sources.iter().zip(&run.verdicts) {
            let binds = role == Role::Binding || (role == Role::Relative && requirement.uses_baseline());
            *(if binds { &mut reading.violation } else { &mut reading.strain }) += excess(verdict, requirement.unit());
            if is_ceiling(requirement) && verdict.actual > 0.0 {
                let used = ratio(verdict.actual, verdict.bound).min(2.0);
                reading.closeness += ((used - MARGIN) / (1.0 - MARGIN)).clamp(0.0, 1.0);
                reading.risk += used / run.verdicts.len() as f64;
            }
        }
        let own = self.part.workload.and_then(|id| run.totals.workloads.get(if self.part.alone { 0 } else { id.index() }));
        reading.overload = own.map_or(0.0, |totals| (totals.overloaded_time.secs_f64() / 60.0).ln_1p() / 10.0);
        reading
    }
}

fn ratio(value: f64, reference: f64) -> f64 {
    if value == reference { 1.0 } else { (value / reference).min(1e6) }
}

/// How badly a requirement is broken, on a scale that is alike for every unit and for a bound of 0.
fn excess(verdict: &Verdict, unit: Unit) -> f64 {
    let noticeable = match unit {
        Unit::Share => 1e-5,
        Unit::Seconds => 15.0,
        Unit::Count | Unit::Number | Unit::Hours | Unit::Money => 1.0,
    };
    let over = (verdict.actual - verdict.bound).abs() / (verdict.bound.abs() + noticeable);
    if verdict.holds { 0.0 } else { 0.01 + over.ln_1p().min(10.0) }
}

/// Scores points for one aim.
struct Aiming<'a> {
    bench: &'a Bench<'a>,
    aim: Aim,
}

impl Judge for Aiming<'_> {
    fn score(&self, point: &Point, bar: Score) -> Result<Score, Error> {
        let Self { bench, aim } = *self;
        let mut built = None;
        let Some(plain) = bench.read(point, 0, &mut built)? else { return Ok(Score::REJECTED) };
        let changes = bench.part.space.changed(point).count() as f64;
        let today_holds = bench.tests[0].0.today.holds();
        let above = |most: f64| if today_holds && plain.cost > most { 0.01 + plain.cost - most } else { 0.0 };
        let (violation, merit) = match aim {
            Aim::Cheapest => return Ok(Score { violation: plain.violation, merit: plain.cost + 1e-5 * changes }),
            Aim::Cure => return Ok(Score { violation: plain.overload, merit: plain.cost + PRICE_OF_A_CHANGE * changes }),
            Aim::Balanced => (plain.violation, plain.cost + PRICE_OF_NO_MARGIN * plain.closeness),
            Aim::Safest => (plain.violation + above(1.0), plain.cost + 2.0 * plain.risk),
        };
        // Among points that save too little to be advised, any that does save enough comes first.
        let dear = if aim == Aim::Balanced && above(1.0 - LEAST_SAVING) > 0.0 { 0.2 } else { 0.0 };
        let mut score = Score { violation, merit: merit + dear + PRICE_OF_A_CHANGE * changes };
        for index in 1..bench.tests.len() {
            if !score.holds() || score > bar {
                // What it has not been through counts against it, or it would breed as if it had passed.
                let untried = (bench.tests.len() - index) as f64;
                return Ok(Score { violation: score.violation + 0.004 * untried, ..score });
            }
            let Some(reading) = bench.read(point, index, &mut built)? else { return Ok(Score::REJECTED) };
            score.violation += reading.violation;
            score.merit += 0.1 * reading.strain.min(1.0);
            if aim == Aim::Safest && bench.tests[index].1 == Role::Wish {
                score.merit += reading.risk;
            }
        }
        Ok(score)
    }

    fn runs(&self) -> usize {
        self.bench.runs.load(Ordering::Relaxed)
    }
}
