//! `tune`: settings that cost less and are no riskier, found on the start of a trace and checked on its end.
//!
//! Each autoscaler is searched by itself (`part`), over the settings that `knobs` picks. The picks are then checked
//! together (`together`): first on the span that was searched, which settles the pick, and then on the holdout, which
//! can only refuse it.

mod bench;
mod condition;
mod knobs;
mod outcome;
mod part;
mod patch;
mod search;
mod setup;
mod space;
mod summary;
mod targets;
mod together;

use std::collections::BTreeSet;

use rayon::prelude::*;
use replicast_input::{Error, Scenario};
use replicast_model::{Time, WorkloadId};

pub use condition::{SLOW_READY, Stress};
pub use outcome::{Advice, Aim, Breach, Change, Choice, Fate, Note, Span, Tuning};
pub use part::HIGHER_LOAD;
pub use patch::{Patch, Patches};

use self::condition::{Candidate, Condition, Test};
use self::part::{Found, Part};
use self::summary::Plain;
use self::together::{Entry, breaches, in_force, settle};
use crate::{Expectation, Unit};

/// A smaller share of the cost is not worth a change.
const LEAST_SAVING: f64 = 0.01;

/// A scenario's tuning, checked and ready to run.
pub struct Tuner<'a> {
    scenario: &'a Scenario,
    /// Where the holdout starts.
    cut: Time,
    /// The requirements that the scenario states.
    written: Vec<Expectation>,
    /// Those, and the default ones.
    require: Vec<Expectation>,
    /// The scenario's `expect`, which binds nothing here.
    expect: Vec<Expectation>,
    parts: Vec<Part>,
    notes: Vec<(WorkloadId, Note)>,
}

impl Tuner<'_> {
    /// About how many runs it will take.
    pub fn budget(&self) -> usize {
        self.parts.iter().flat_map(|part| Aim::ALL.map(|aim| aim.budget(part.reruns))).sum()
    }

    /// Searches and checks, on all cores. `ran` hears of each run of the searches.
    pub fn run(self, ran: impl Fn() + Sync) -> Result<Tuning, Error> {
        let (scenario, end) = (self.scenario, self.scenario.plan().end());
        let found = self.parts.par_iter().map(|part| part.search(scenario, self.cut, &ran));
        let found = found.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut searched = self.tests(&[(Span::Searched, Time::ZERO..self.cut)])?;
        searched.extend(self.crowded()?);
        let mut entries: Vec<_> = self.parts.iter().zip(&found).map(|(part, found)| entry(part, found)).collect();
        let must_save = found.iter().all(|found| found.today_holds);
        let mut checks = 1 + searched.len() + settle(scenario, &mut entries, &searched, must_save)?;
        let picked = entries.clone();

        let unseen = self.tests(&[(Span::Holdout, self.cut..end), (Span::Whole, Time::ZERO..end)])?;
        let plain = |span| searched.iter().chain(&unseen).find(|(_, each)| *each == span).map(|(test, _)| test);
        let tests = Plain { searched: &searched[0].0, holdout: plain(Span::Holdout), whole: plain(Span::Whole) };
        let whole = tests.whole.unwrap_or(tests.searched);
        let today_breaks = breaches(whole, Span::Whole, &whole.today, false);
        let (today_holds, troubled) =
            (today_breaks.is_empty(), BTreeSet::from_iter(today_breaks.iter().map(|it| it.workload)));
        for (entry, part) in entries.iter_mut().zip(&self.parts) {
            let needed = if part.alone { troubled.contains(&part.workload) } else { !today_holds };
            entry.options.truncate(usize::from(entry.saving >= LEAST_SAVING || needed));
        }
        checks += unseen.len() + settle(scenario, &mut entries, &unseen, today_holds)?;

        let mut choices = self.choices(&found, &picked, &entries, &tests)?;
        let saves =
            choices.iter().any(|choice| choice.aim == Aim::Balanced && choice.whole.cost < whole.today.totals.cost);
        if today_holds && !saves {
            entries.iter_mut().for_each(|entry| entry.options.clear());
        }
        choices.retain(|choice| !choice.settings.is_empty());
        let advice = self.parts.par_iter().zip(&found).zip(entries.par_iter().zip(&picked));
        let advice = advice.map(|((part, found), (entry, picked))| self.advice(part, found, entry, picked));
        let advice = advice.collect::<Result<Vec<_>, Error>>()?;
        checks += 3 * choices.len() + advice.iter().map(|each| each.changes.len() + 1).sum::<usize>();
        let runs_for = |aim| found.iter().filter_map(|found| found.runs.get(&aim)).sum::<usize>();
        Ok(Tuning {
            runs: checks + Aim::ALL.map(runs_for).iter().sum::<usize>(),
            search_runs: runs_for(Aim::Cheapest),
            cut: self.cut,
            today: tests.today(scenario),
            today_breaks,
            space: self.parts.iter().flat_map(|part| part.space.as_today()).collect(),
            picked: in_force(&picked),
            unexpected: self.unexpected(&in_force(&entries))?,
            settings: in_force(&entries),
            choices,
            advice,
            require: self.written,
            notes: self.notes,
        })
    }

    /// For each span that is not empty, the plain test and any with slow pods.
    fn tests(&self, spans: &[(Span, std::ops::Range<Time>)]) -> Result<Vec<(Test, Span)>, Error> {
        let slow = self.notes.iter().any(|(_, note)| *note == Note::ReadinessAssumed);
        let today = Candidate::new(self.scenario, &[], None)?;
        let stresses = [Stress::None, Stress::SlowPods].into_iter().take(1 + usize::from(slow));
        let spans = spans.iter().filter(|(_, times)| !times.is_empty());
        let all: Vec<_> = spans.flat_map(|span| stresses.clone().map(move |stress| (span, stress))).collect();
        let test = |((span, times), stress): (&(Span, std::ops::Range<Time>), _)| {
            let condition = Condition { span: times.clone(), trial: 0, stress };
            Ok((Test::new(&today, condition, &self.require)?, *span))
        };
        all.into_par_iter().map(test).collect()
    }

    /// Parts that were searched by themselves have not met the waits and drains of the nodes that they share. This test
    /// gives them a margin there too. It leaves out the counts, which any change to a neighbour moves by chance.
    fn crowded(&self) -> Result<Option<(Test, Span)>, Error> {
        if self.scenario.plan().cluster.node_groups.is_empty() || !self.parts.iter().any(|part| part.alone) {
            return Ok(None);
        }
        let require: Vec<_> =
            self.require.iter().filter(|each| each.unit() != Unit::Count).map(bench::lenient).collect();
        let condition = Condition { span: Time::ZERO..self.cut, trial: 1, stress: Stress::Load(HIGHER_LOAD) };
        Ok(Some((Test::new(&Candidate::new(self.scenario, &[], None)?, condition, &require)?, Span::Searched)))
    }
}

/// The balanced point, and behind it the steps back toward today, for when it does not hold beside the others.
fn entry(part: &Part, found: &Found) -> Entry {
    let worthwhile = found.saving >= LEAST_SAVING || !found.today_holds;
    let points = found.points.get(&Aim::Balanced).into_iter().chain(&found.retreats).filter(|_| worthwhile);
    let options = points.map(|point| part.space.settings(point)).take_while(|settings| !settings.is_empty());
    Entry { workload: part.workload, options: options.collect(), saving: found.saving, breach: None }
}
