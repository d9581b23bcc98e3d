//! `tune`: settings that cost less and are no riskier, found on the start of a trace and checked on its end.
//!
//! Each autoscaler is searched by itself ([`part`]), over the settings that [`knobs`] picks. The picks are then checked
//! together ([`together`]): first on the span that was searched, which settles the pick, and then on the holdout, which
//! can only refuse it.

mod bench;
mod condition;
mod knobs;
mod outcome;
mod part;
mod patch;
mod search;
mod space;
mod targets;
mod together;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use replicast_input::{Error, Located, Parameter, Scenario, Setting, TuneSection};
use replicast_model::{Duration, Time, WorkloadId};

pub use condition::{SLOW_READY, Stress};
pub use outcome::{Advice, Aim, Breach, Change, Choice, Fate, Note, Span, Tuning};
pub use part::HIGHER_LOAD;
pub use patch::{Patch, Patches};

use self::condition::{Candidate, Condition, Test, is_assumed_quick};
use self::knobs::Tuned;
use self::part::{Found, Part};
use self::space::{Field, Space};
use self::together::{Entry, breaches, in_force, settle};
use crate::{Bound, Comparison, Expectation, Measure, WorkloadTotal};

/// The share of the trace that is held out unless the scenario says otherwise.
const HOLDOUT: f64 = 0.3;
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
    parts: Vec<Part>,
    notes: Vec<(WorkloadId, Note)>,
}

impl<'a> Tuner<'a> {
    /// Reads the `tune` section, and picks the settings to search.
    pub fn new(scenario: &'a Scenario) -> Result<Self, Error> {
        let (section, plan) = (scenario.tune()?, scenario.plan());
        let written = Expectation::list(section.require.as_deref().unwrap_or_default(), scenario)?;
        let require = with_defaults(&written, scenario);
        let cut = cut(plan.duration, section.holdout.unwrap_or(HOLDOUT));
        let mut tuner = Self { scenario, cut, written, require, parts: Vec::new(), notes: Vec::new() };
        tuner.divide(&section)?;
        if tuner.parts.is_empty() {
            return Err(Error::new("there is nothing to tune").help(
                "`tune` needs an HPA or a ScaledObject whose workload has a load, and a setting that `keep` does not hold",
            ));
        }
        Ok(tuner)
    }

    /// About how many runs it will take.
    pub fn budget(&self) -> usize {
        self.parts.len() * Aim::ALL.iter().map(|aim| aim.budget()).sum::<usize>()
    }

    /// Makes a part for each autoscaler, and one for the `parameters` that belong to none.
    fn divide(&mut self, section: &TuneSection) -> Result<(), Error> {
        let (scenario, plan) = (self.scenario, self.scenario.plan());
        let field = |path: &str, location: &replicast_input::Location| {
            // Taking away a field that is not stated changes nothing, and shows whether its object can have it.
            let checked = match scenario.get(path) {
                Ok(None) => scenario.with(&[Setting::new(path, serde_json::Value::Null)]).map(drop),
                stated => stated.map(drop),
            };
            checked.and_then(|()| Field::at(path, scenario)).map_err(|error| error.at(location.clone()))
        };
        let kept = |path: &Located<String>| field(&path.value, &path.location);
        let kept = section.keep.iter().map(kept).collect::<Result<Vec<_>, _>>()?;
        let parameter = |each: &Parameter| Ok((each.clone(), field(&each.path, &each.location)?));
        let parameters = section.parameters.iter().map(parameter).collect::<Result<Vec<_>, Error>>()?;
        let mut unclaimed: Vec<_> = parameters.iter().collect();
        let mut by_workload: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for requirement in &self.require {
            by_workload.entry(requirement.subject.workload()).or_default().push(requirement.clone());
        }
        let today = replicast_engine::run(&plan.during(Time::ZERO, self.cut), &mut ());
        let tuned = plan.each_workload().zip(&today.workloads).filter_map(|((id, workload), totals)| {
            Some(Tuned { scenario, id, object: scenario.autoscaler_of(id)?, spec: &workload.autoscaler.as_ref()?.spec, totals })
        });
        let tuned: Vec<_> = tuned.collect();
        let alone = tuned.len() > 1;
        for each in tuned {
            let id = each.id;
            let objects = [Some(each.object), scenario.object_of(id)].map(|object| object.map(|it| scenario.address(it)));
            let entry = Field::at(&scenario.workload_path(id), scenario)?;
            let owns = |field: &Field| !alone || entry.contains(field) || (field.object.is_some() && objects.contains(&field.object));
            let own: Vec<_> = unclaimed.extract_if(.., |(_, field)| owns(field)).collect();
            let space = Space::new(scenario, each.knobs(), &kept, &own)?;
            if !space.knobs.is_empty() {
                self.notes.extend(notes(&each).map(|note| (id, note)));
                let require = if alone { by_workload.remove(&Some(id)).unwrap_or_default() } else { self.require.clone() };
                self.parts.push(Part { workload: Some(id), alone, space, require });
            }
        }
        if !unclaimed.is_empty() {
            let space = Space::new(scenario, Vec::new(), &[], &unclaimed)?;
            self.parts.push(Part { workload: None, alone: false, space, require: self.require.clone() });
        }
        Ok(())
    }

    /// Searches and checks, on all cores. `ran` hears of each run of the searches.
    pub fn run(self, ran: impl Fn() + Sync) -> Result<Tuning, Error> {
        let (scenario, end) = (self.scenario, self.scenario.plan().end());
        let found = self.parts.par_iter().map(|part| part.search(scenario, self.cut, &ran));
        let found = found.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        let searched = self.tests(&[(Span::Searched, Time::ZERO..self.cut)])?;
        let mut entries: Vec<_> = self.parts.iter().zip(&found).map(|(part, found)| entry(part, found)).collect();
        let must_save = found.iter().all(|found| found.today_holds);
        let mut checks = 1 + searched.len() + settle(scenario, &mut entries, &searched, must_save)?;
        let picked = entries.clone();

        let unseen = self.tests(&[(Span::Holdout, self.cut..end), (Span::Whole, Time::ZERO..end)])?;
        let plain = |span| searched.iter().chain(&unseen).find(|(_, each)| *each == span).map(|(test, _)| test);
        let tests = Plain { searched: &searched[0].0, holdout: plain(Span::Holdout), whole: plain(Span::Whole) };
        let whole = tests.whole.unwrap_or(tests.searched);
        let today_breaks = breaches(whole, Span::Whole, &whole.today, false);
        let (today_holds, troubled) = (today_breaks.is_empty(), BTreeSet::from_iter(today_breaks.iter().map(|it| it.workload)));
        for (entry, part) in entries.iter_mut().zip(&self.parts) {
            let needed = if part.alone { troubled.contains(&part.workload) } else { !today_holds };
            entry.options.truncate(usize::from(entry.saving >= LEAST_SAVING || needed));
        }
        checks += unseen.len() + settle(scenario, &mut entries, &unseen, today_holds)?;

        let mut choices = self.choices(&found, &picked, &entries, &tests)?;
        let saves = choices.iter().any(|choice| choice.aim == Aim::Balanced && choice.whole.cost < whole.today.totals.cost);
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

    /// Each aim's settings for all the parts at once. The balanced ones are those that held or, if none did, the pick.
    fn choices(&self, found: &[Found], picked: &[Entry], held: &[Entry], tests: &Plain<'_>) -> Result<Vec<Choice>, Error> {
        let settings = |aim: Aim| {
            let of_part = |((part, found), held): ((&Part, &Found), &Entry)| match found.points.get(&aim) {
                Some(point) => part.space.settings(point),
                None => held.options.first().cloned().unwrap_or_default(),
            };
            match aim {
                Aim::Balanced => Some(in_force(held)).filter(|held| !held.is_empty()).unwrap_or_else(|| in_force(picked)),
                _ if found.iter().all(|found| !found.points.contains_key(&aim)) => Vec::new(),
                _ => self.parts.iter().zip(found).zip(held).flat_map(of_part).collect(),
            }
        };
        Aim::ALL.par_iter().map(|aim| tests.choice(*aim, settings(*aim), self.scenario)).collect()
    }

    /// What became of one part, and what each of its changes buys over the whole trace.
    fn advice(&self, part: &Part, found: &Found, entry: &Entry, picked: &Entry) -> Result<Advice, Error> {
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
struct Plain<'a> {
    searched: &'a Test,
    holdout: Option<&'a Test>,
    whole: Option<&'a Test>,
}

impl Plain<'_> {
    fn today(&self, scenario: &Scenario) -> Choice {
        let holdout = self.holdout.map(|test| (test.today.totals.clone(), breaches(test, Span::Holdout, &test.today, false)));
        let [searched, whole] = [self.searched, self.whole.unwrap_or(self.searched)].map(|test| test.today.totals.clone());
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
        Ok(Choice { aim, settings, scenario: candidate.into_scenario(), searched: searched.totals, holdout, whole: whole.totals })
    }
}

/// The balanced point, and behind it the safest, for when the balanced one does not hold beside the others.
fn entry(part: &Part, found: &Found) -> Entry {
    let points = [Aim::Balanced, Aim::Safest].map(|aim| found.points.get(&aim).map(|point| part.space.settings(point)));
    let worthwhile = found.saving >= LEAST_SAVING || !found.today_holds;
    let options = points.into_iter().map_while(|settings| settings.filter(|settings| worthwhile && !settings.is_empty()));
    Entry { workload: part.workload, options: options.collect(), saving: found.saving, breach: None }
}

/// On a whole minute where the run is long enough, so that rows and scrapes line up in the holdout as in the trace.
fn cut(duration: Duration, holdout: f64) -> Time {
    let exact = Time::ZERO + Duration::from_secs_f64(duration.secs_f64() * (1.0 - holdout)).max(Duration::INSTANT);
    let rounded = exact.floor_to(Duration::from_mins(1));
    if holdout > 0.0 && rounded > Time::ZERO { rounded } else { exact }
}

/// Every workload that the written requirements say nothing about must be no riskier than today.
fn with_defaults(written: &[Expectation], scenario: &Scenario) -> Vec<Expectation> {
    use WorkloadTotal::{InterruptedJobs, LongestOverload, MaxWait, OverRequest, Restarts, Reversals, Unserved};
    let plan = scenario.plan();
    let covered: BTreeSet<_> = written.iter().filter_map(|each| each.subject.workload()).collect();
    let active = plan.each_workload().filter(|(id, workload)| {
        (workload.autoscaler.is_some() || workload.model.load.is_some()) && !covered.contains(id) && !scenario.is_left_out(*id)
    });
    let defaults = active.flat_map(|(id, workload)| {
        // A queue loses no work, so there harm shows as waiting.
        let (queued, has_jobs) = (workload.model.queue || workload.model.jobs.is_some(), workload.model.jobs.is_some());
        let totals = [Unserved, LongestOverload, OverRequest, Reversals, Restarts].into_iter();
        let totals = totals.chain(queued.then_some(MaxWait)).chain(has_jobs.then_some(InterruptedJobs));
        let today = Bound::Baseline { factor: 1.0, offset: 0.0 };
        totals.map(move |total| Expectation::on_total(Measure::Workload(id, total), Comparison::AtMost, today, plan))
    });
    written.iter().cloned().chain(defaults).collect()
}

fn notes(tuned: &Tuned<'_>) -> impl Iterator<Item = Note> {
    let notes = [
        (is_assumed_quick(tuned.workload()), Note::ReadinessAssumed),
        (!tuned.shows_risk(), Note::NoCapacity),
        (patch::holds_credentials(&tuned.object.tree()["spec"]["triggers"]), Note::CredentialsInTriggers),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note))
}
