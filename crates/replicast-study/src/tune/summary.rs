//! Measures the choices and each change, once the advice is settled. Nothing here bears on the advice.

use rayon::prelude::*;
use replicast_input::{Error, Scenario, Setting};
use replicast_model::Time;

use super::condition::{Candidate, Condition, Test};
use super::part::{Found, Part};
use super::together::{Entry, breaches, in_force};
use super::{Advice, Aim, Breach, Change, Choice, Fate, Span, Stress, Tuner};

impl Tuner<'_> {
    /// The lines of the scenario's `expect` that hold today, and not with some settings.
    pub(super) fn unexpected(&self, settings: &[Setting]) -> Result<Vec<Breach>, Error> {
        if self.expect.is_empty() || settings.is_empty() {
            return Ok(Vec::new());
        }
        let condition = Condition { span: Time::ZERO..self.scenario.plan().end(), trial: 0, stress: Stress::None };
        let test = Test::new(&Candidate::new(self.scenario, &[], None)?, condition, &self.expect)?;
        let before = breaches(&test, Span::Whole, &test.today, false);
        let mut after =
            breaches(&test, Span::Whole, &test.run(&Candidate::new(self.scenario, settings, None)?)?, false);
        after.retain(|breach| {
            before.iter().all(|old| (&old.name, &old.requirement) != (&breach.name, &breach.requirement))
        });
        Ok(after)
    }

    /// Each aim's settings for all the parts at once. The balanced ones are those that held or, if none did, the pick.
    pub(super) fn choices(
        &self,
        found: &[Found],
        picked: &[Entry],
        held: &[Entry],
        tests: &Plain<'_>,
    ) -> Result<Vec<Choice>, Error> {
        let settings = |aim: Aim| {
            let of_part = |((part, found), held): ((&Part, &Found), &Entry)| match found.points.get(&aim) {
                // Where the balanced point had to give way, the safest was never tried against what made it.
                Some(point) if aim != Aim::Safest || !part.alone || held.breach.is_none() => part.space.settings(point),
                _ => held.options.first().cloned().unwrap_or_default(),
            };
            match aim {
                Aim::Balanced => {
                    Some(in_force(held)).filter(|held| !held.is_empty()).unwrap_or_else(|| in_force(picked))
                }
                _ if found.iter().all(|found| !found.points.contains_key(&aim)) => Vec::new(),
                _ => self.parts.iter().zip(found).zip(held).flat_map(of_part).collect(),
            }
        };
        Aim::ALL.par_iter().map(|aim| tests.choice(*aim, settings(*aim), self.scenario)).collect()
    }

    /// What became of one part, and what each of its changes buys over the whole trace.
    pub(super) fn advice(&self, part: &Part, found: &Found, entry: &Entry, picked: &Entry) -> Result<Advice, Error> {
        let settings = entry.options.first().map_or(&[][..], Vec::as_slice);
        let totals = |settings: &[Setting]| {
            Ok::<_, Error>(replicast_engine::run(part.candidate(self.scenario, settings)?.plan(), &mut ()))
        };
        let change = |(index, setting): (usize, &Setting)| {
            let from = part.space.as_today().find(|today| today.path == setting.path).map(|today| today.value);
            let without = totals(&[&settings[..index], &settings[index + 1..]].concat()).ok();
            Change { setting: setting.clone(), from: from.unwrap_or_default(), without }
        };
        let fate = match (&entry.breach, picked.options.is_empty()) {
            _ if !settings.is_empty() => Fate::Changed,
            (Some(breach), false) if breach.span == Span::Searched => Fate::NothingBetter,
            (Some(breach), _) => Fate::Failed(breach.clone()),
            (None, _) if found.today_holds || found.points.contains_key(&Aim::Balanced) => Fate::NothingBetter,
            (None, _) if found.points.contains_key(&Aim::Cheapest) => Fate::Fragile,
            (None, _) => Fate::Unmet,
        };
        let changes = settings.par_iter().enumerate().map(change).collect();

        Ok(Advice { workload: part.workload, fate, changes, totals: totals(settings)?, own: part.own() })
    }
}

/// The tests with no stress. With no holdout the whole is the span that was searched.
pub(super) struct Plain<'a> {
    pub(super) searched: &'a Test,
    pub(super) holdout: Option<&'a Test>,
    pub(super) whole: Option<&'a Test>,
}

impl Plain<'_> {
    pub(super) fn today(&self, scenario: &Scenario) -> Choice {
        let holdout =
            self.holdout.map(|test| (test.today.totals.clone(), breaches(test, Span::Holdout, &test.today, false)));
        let [searched, whole] =
            [self.searched, self.whole.unwrap_or(self.searched)].map(|test| test.today.totals.clone());
        Choice { aim: Aim::Balanced, settings: Vec::new(), scenario: scenario.clone(), searched, holdout, whole }
    }

    fn choice(&self, aim: Aim, settings: Vec<Setting>, today: &Scenario) -> Result<Choice, Error> {
        if settings.is_empty() {
            return Ok(Choice { aim, ..self.today(today) });
        }
        let candidate = Candidate::new(today, &settings, None)?;
        let on_holdout = |test: &Test| {
            let run = test.run(&candidate)?;
            let broken = breaches(test, Span::Holdout, &run, false);
            Ok::<_, Error>((run.totals, broken))
        };
        let holdout = self.holdout.map(on_holdout).transpose()?;
        let (searched, whole) = (self.searched.run(&candidate)?, self.whole.unwrap_or(self.searched).run(&candidate)?);
        Ok(Choice {
            aim,
            settings,
            scenario: candidate.into_scenario(),
            searched: searched.totals,
            holdout,
            whole: whole.totals,
        })
    }
}
