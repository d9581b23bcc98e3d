//! `replicast compare`: scenarios side by side.

mod differences;

use rayon::prelude::*;
use replicast_input::{Error, Scenario};

pub use differences::Difference;

use crate::{Case, Expectation, Judged, Ranges, Reference, judge};

/// Scenarios that were run for comparison. The first is the base.
#[derive(Debug)]
pub struct SideBySide {
    /// The scenarios.
    pub alternatives: Vec<Alternative>,
    /// The settings that are not the same in all.
    pub differences: Vec<Difference>,
}

/// One of the scenarios that are compared.
#[derive(Debug)]
pub struct Alternative {
    /// A name that no other has.
    pub name: String,
    /// Its expectations over all the runs.
    pub case: Case,
    /// Its plain run, with every series and the findings.
    pub run: Judged,
    /// Its totals over all the runs.
    pub ranges: Ranges,
}

impl SideBySide {
    /// Runs each named scenario so many times. In all but the first, `baseline` stands for the first.
    pub fn run(mut scenarios: Vec<(String, Scenario)>, runs: usize) -> Result<Self, Error> {
        tell_apart(&mut scenarios);
        let one = |(index, (name, scenario)): (usize, &(String, Scenario))| {
            let (plan, base) = (scenario.plan(), scenarios[0].1.plan());
            let mut expectations = Expectation::list(&scenario.expect(), scenario)?;
            expectations.retain(|expectation| index > 0 || !expectation.uses_baseline());
            let reference = Reference::Plan(base);
            let mut judged =
                vec![judge(scenario, plan, &expectations, reference.nth(0, &expectations).as_ref(), true)?];
            judged.extend(Case::judge_runs(scenario, plan, &expectations, reference, 1..runs)?);
            let case = Case::of(scenario, plan, &expectations, &judged);
            let ranges = Ranges::of(judged.iter().map(|run| run.totals.clone()).collect());
            let run = judged.swap_remove(0);
            Ok(Alternative { name: name.clone(), case, run, ranges })
        };
        let alternatives: Vec<_> = scenarios.par_iter().enumerate().map(one).collect();
        Ok(Self {
            alternatives: alternatives.into_iter().collect::<Result<_, Error>>()?,
            differences: differences::between(scenarios.iter().map(|(_, scenario)| scenario)),
        })
    }
}

/// Scenarios that share a name go by their files, and failing that by their positions.
fn tell_apart(scenarios: &mut [(String, Scenario)]) {
    let by_file =
        |_, name: &str, scenario: &Scenario| scenario.path().map_or(name.to_owned(), replicast_input::file_name);
    let by_position = |index: usize, name: &str, _: &Scenario| format!("{name} ({})", index + 1);
    for rename in [by_file, by_position] {
        let names: Vec<_> = scenarios.iter().map(|(name, _)| name.clone()).collect();
        for (index, (name, scenario)) in scenarios.iter_mut().enumerate() {
            if names.iter().filter(|other| *other == name).count() > 1 {
                *name = rename(index, name, scenario);
            }
        }
    }
}
