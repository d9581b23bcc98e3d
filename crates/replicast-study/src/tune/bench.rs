//! Runs a part's points under its conditions, each at most once, and boils each run down to a few numbers.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use replicast_input::{Error, Scenario};

use super::condition::{Candidate, Condition, Test, is_ceiling};
use super::part::Part;
use super::search::Point;
use crate::{Bound, Expectation, Judged, Unit, Verdict};

/// A risk below this share of its bound has margin enough.
const MARGIN: f64 = 0.6;

/// What it means to break a requirement under a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The point is out.
    Exact,
    /// It is out, unless it only has a count above today's by chance.
    Binding,
    /// It is out if it is worse than today by more than chance. A fixed bound was not set with this condition in mind,
    /// so breaking one only weighs against it.
    Relative,
    /// Nothing: the condition is there to tell safe points from safer ones.
    Harsh,
}

/// What a search needs to know of one run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// Over today's.
    pub(super) cost: f64,
    /// How far it breaks what it must not.
    pub(super) violation: f64,
    /// How far it breaks what it had better not.
    pub(super) strain: f64,
    /// How far its risks go into the margin below their bounds: 1 for each that is at its bound.
    pub(super) closeness: f64,
    /// Its risks against their bounds, added up on a scale that tames the largest.
    pub(super) risk: f64,
    /// How far it is from never being overloaded.
    pub(super) overload: f64,
}

pub(super) struct Bench<'a> {
    scenario: &'a Scenario,
    part: &'a Part,
    tests: Vec<(Test, Role)>,
    /// By point and test.
    known: Mutex<BTreeMap<(Point, usize), Reading>>,
    ran: &'a (dyn Fn() + Sync),
}

impl<'a> Bench<'a> {
    /// Runs today's settings under each condition. `ran` hears of each later run.
    pub(super) fn new(
        scenario: &'a Scenario,
        part: &'a Part,
        conditions: Vec<(Condition, Role)>,
        ran: &'a (dyn Fn() + Sync),
    ) -> Result<Self, Error> {
        let today = part.candidate(scenario, &[])?;
        let test = |(condition, role)| Ok((Test::new(&today, condition, &part.require)?, role));
        let tests = conditions.into_par_iter().map(test).collect::<Result<_, Error>>()?;
        Ok(Self { scenario, part, tests, known: Mutex::default(), ran })
    }

    /// How many conditions there are.
    pub(super) fn conditions(&self) -> usize {
        self.tests.len()
    }

    /// The runs made so far.
    pub(super) fn runs(&self) -> usize {
        self.tests.len() + self.known().len()
    }

    /// Today's reading under each condition.
    pub(super) fn today(&self) -> impl Iterator<Item = Reading> {
        self.tests.iter().map(|(test, role)| self.reading(test, *role, &test.today))
    }

    /// A point's reading under each condition, run as it is asked for. None if the API server would reject the point.
    pub(super) fn readings(&self, point: &Point) -> impl Iterator<Item = Result<Reading, Error>> {
        let mut built = None;
        (0..self.tests.len()).map_while(move |index| match self.read(point, index, &mut built) {
            Err(error) if error.is_rejected_value() => None,
            result => Some(result),
        })
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<(Point, usize), Reading>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, point: &Point, index: usize, built: &mut Option<Candidate<'a>>) -> Result<Reading, Error> {
        let key = (point.clone(), index);
        if let Some(reading) = self.known().get(&key) {
            return Ok(*reading);
        }
        let candidate = match built {
            Some(candidate) => candidate,
            None => built.insert(self.part.candidate(self.scenario, &self.part.space.settings(point))?),
        };
        let (test, role) = &self.tests[index];
        let reading = self.reading(test, *role, &test.run(candidate)?);
        (self.ran)();
        self.known().insert(key, reading);
        Ok(reading)
    }

    fn reading(&self, test: &Test, role: Role, run: &Judged) -> Reading {
        let mut reading = Reading { cost: ratio(run.totals.cost, test.today.totals.cost), ..Reading::default() };
        for (requirement, verdict) in test.sources.iter().zip(&run.verdicts) {
            let (unit, over) = (requirement.unit(), (verdict.actual - verdict.bound).abs());
            // On a scale that is alike for every unit, and for a bound of 0.
            let excess = 0.01 + (over / (verdict.bound.abs() + noticeable(unit))).ln_1p().min(10.0);
            let excused = requirement.uses_baseline() && over <= by_chance(verdict, unit);
            match role {
                _ if verdict.holds => {}
                Role::Harsh => {}
                Role::Binding if excused && unit == Unit::Count => {}
                Role::Relative if excused => {}
                Role::Relative if !requirement.uses_baseline() => reading.strain += excess,
                Role::Exact | Role::Binding | Role::Relative => reading.violation += excess,
            }
            if is_ceiling(requirement) && verdict.actual > 0.0 {
                let used = ratio(verdict.actual, verdict.bound).min(1.2);
                reading.closeness += ((used - MARGIN) / (1.0 - MARGIN)).max(0.0);
                // A reversal harms nobody by itself.
                let weight = if unit == Unit::Count { 0.2 } else { 1.0 };
                reading.risk += weight * (verdict.actual / (verdict.bound.abs() + 4.0 * noticeable(unit))).ln_1p();
            }
        }
        let own = self.part.own().and_then(|index| run.totals.workloads.get(index));
        reading.overload = own.map_or(0.0, |totals| (totals.overloaded_time.secs_f64() / 60.0).ln_1p() / 10.0);
        reading
    }
}

fn ratio(value: f64, reference: f64) -> f64 {
    if value == reference { 1.0 } else { (value / reference).min(1e6) }
}

/// About the least amount that anyone would notice.
fn noticeable(unit: Unit) -> f64 {
    match unit {
        Unit::Share => 1e-5,
        Unit::Seconds => 15.0,
        Unit::Count | Unit::Number | Unit::Hours | Unit::Money => 1.0,
    }
}

/// A ceiling of today's with room for what nobody would notice; any other requirement as it is.
pub(super) fn lenient(requirement: &Expectation) -> Expectation {
    let bound = match requirement.bound {
        Bound::Baseline { factor, offset } if is_ceiling(requirement) => {
            Bound::Baseline { factor, offset: offset + noticeable(requirement.unit()) }
        }
        fixed => fixed,
    };
    Expectation { bound, ..requirement.clone() }
}

/// By how much one of two equally good settings can come out worse in one run.
fn by_chance(verdict: &Verdict, unit: Unit) -> f64 {
    match unit {
        Unit::Count => (verdict.bound.sqrt() / 2.0).max(1.0),
        // A sync more or less.
        Unit::Seconds if verdict.bound > 0.0 => noticeable(unit),
        Unit::Share => noticeable(unit) / 4.0,
        _ => 0.0,
    }
}
