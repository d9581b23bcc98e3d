//! How much more load a scenario can take before an expectation breaks.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use replicast_input::{Error, Scenario};
use replicast_model::{Action, Duration, Plan, PlannedEvent, Surge, Time, WorkloadId};

use crate::{Case, Expectation, Reference, Trial, judge};

/// How the load is multiplied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    /// As if it had always been that high.
    Always,
    /// From some moment on.
    Surge {
        /// When it begins.
        at: Time,
        /// How long it takes to get there.
        ramp: Duration,
        /// How long it lasts; `None` is to the end.
        lasts: Option<Duration>,
        /// On this workload; `None` is all of them.
        workload: Option<WorkloadId>,
    },
}

impl Growth {
    /// The plan with its load multiplied.
    pub fn plan(self, plan: &Plan, factor: f64) -> Plan {
        match self {
            Self::Always => Plan { load_factor: plan.load_factor * factor, ..plan.clone() },
            Self::Surge { at, ramp, lasts, workload } => {
                let action = Action::Surge(Surge { workload, factor, ramp });
                let surge = PlannedEvent { at, every: None, lasts, action };
                Plan { events: plan.events.iter().cloned().chain([surge]).collect(), ..plan.clone() }
            }
        }
    }
}

/// The factors at which a scenario's expectations hold.
#[derive(Clone, Debug)]
pub struct Headroom {
    /// How the load was multiplied.
    pub growth: Growth,
    /// The least and the largest factor that were tried.
    pub tried: RangeInclusive<f64>,
    /// How many factors were tried.
    pub factors: usize,
    /// The stretches of factors in which they hold, in order. There can be several: more load is not always worse.
    pub holds: Vec<RangeInclusive<f64>>,
    /// What fails at today's load if something does, and just above each of those stretches; by factor.
    pub limits: Vec<(f64, Case)>,
}

/// A factor in hundredths, so that each can be typed as it is shown.
type Hundredths = u32;
const TODAY: Hundredths = 100;

impl Headroom {
    /// Tries factors up to `most`. `baseline` stands for today's load.
    pub fn search(
        scenario: &Scenario,
        expectations: &[Expectation],
        growth: Growth,
        most: f64,
        runs: usize,
    ) -> Result<Self, Error> {
        let (today, most) = (scenario.plan(), ((most * 100.0).round() as Hundredths).max(TODAY + 1));
        let plan = |factor| growth.plan(today, fraction(factor));
        if replicast_engine::run(&plan(most), &mut ()) == replicast_engine::run(&plan(TODAY), &mut ()) {
            return Err(Error::new("more load changes nothing in this scenario")
                .help("give a workload a `load`, or a metric a `total`, that is above 0 while it is multiplied"));
        }
        let reference = Reference::Plan(today);
        let baselines: Vec<_> = (0..runs).into_par_iter().map(|index| reference.nth(index, expectations)).collect();
        let holds_at = |factor| {
            let plan = plan(factor);
            for (index, baseline) in baselines.iter().enumerate() {
                let trial = Trial::nth(&plan, index).plan(&plan);
                if !judge(scenario, &trial, expectations, baseline.as_ref(), false)?.holds() {
                    return Ok((factor, false));
                }
            }
            Ok((factor, true))
        };
        let results = scan(most, |factors| factors.into_par_iter().map(holds_at).collect())?;

        let results: Vec<_> = results.into_iter().collect();
        let stretches = results.chunk_by(|a, b| a.1 == b.1).filter(|stretch| stretch[0].1);
        let bounds = |stretch: &[(Hundredths, bool)]| fraction(stretch[0].0)..=fraction(stretch[stretch.len() - 1].0);
        let is_limit =
            |index: usize| !results[index].1 && (results[index].0 == TODAY || index > 0 && results[index - 1].1);
        let limits = (0..results.len()).filter(|&index| is_limit(index)).map(|index| results[index].0);
        let limit =
            |factor| Ok((fraction(factor), Case::check(scenario, &plan(factor), expectations, reference, runs)?));
        Ok(Self {
            growth,
            tried: bounds(&results),
            factors: results.len(),
            holds: stretches.map(bounds).collect(),
            limits: limits.map(limit).collect::<Result<_, Error>>()?,
        })
    }

    /// The largest factor at which the expectations hold.
    pub fn factor(&self) -> Option<f64> {
        self.holds.last().map(|stretch| *stretch.end())
    }

    /// The largest factor up to which they hold all the way from today's load.
    pub fn unbroken(&self) -> Option<f64> {
        self.holds.iter().find(|stretch| stretch.contains(&1.0)).map(|stretch| *stretch.end())
    }

    /// What fails just above the largest factor, or at today's load if no factor holds.
    pub fn deciding_limit(&self) -> Option<&(f64, Case)> {
        self.limit_above(self.factor().unwrap_or(0.0))
    }

    /// What fails just above a factor.
    pub fn limit_above(&self, factor: f64) -> Option<&(f64, Case)> {
        self.limits.iter().find(|(limit, _)| *limit > factor)
    }
}

fn fraction(factor: Hundredths) -> f64 {
    f64::from(factor) / 100.0
}

/// Whether each of enough factors holds: a ladder up to `most`, and down from today's load only if that fails. Then
/// each change between two rungs is narrowed to neighbouring factors.
fn scan(
    most: Hundredths,
    try_all: impl Fn(Vec<Hundredths>) -> Result<Vec<(Hundredths, bool)>, Error>,
) -> Result<BTreeMap<Hundredths, bool>, Error> {
    let step = |factor: Hundredths| (factor / if factor < 5 * TODAY { 50 } else { 10 }).max(1);
    let ladder = std::iter::successors(Some(TODAY), |&factor| (factor < most).then(|| most.min(factor + step(factor))));
    let mut results: BTreeMap<_, _> = try_all(ladder.collect())?.into_iter().collect();
    if results.get(&TODAY) == Some(&false) {
        results.extend(try_all((1..TODAY).step_by(2).collect())?);
    }
    loop {
        let neighbours = results.iter().zip(results.iter().skip(1));
        let changes = neighbours.filter(|((low, below), (high, above))| below != above && *high - *low > 1);
        let middles: Vec<_> = changes.map(|((low, _), (high, _))| low.midpoint(*high)).collect();
        if middles.is_empty() {
            return Ok(results);
        }
        results.extend(try_all(middles)?);
    }
}
