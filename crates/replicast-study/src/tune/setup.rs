//! What is to be tuned: the parts, their settings, the requirements and the holdout.

use std::collections::{BTreeMap, BTreeSet};

use replicast_input::{Error, Located, Parameter, Scenario, Setting, TuneSection};
use replicast_model::{Duration, Time};

use super::condition::is_assumed_quick;
use super::knobs::Tuned;
use super::part::Part;
use super::space::{Field, Space};
use super::{Note, Tuner, patch};
use crate::{Bound, Comparison, Expectation, Measure, WorkloadTotal};

/// The share of the trace that is held out unless the scenario says otherwise.
const HOLDOUT: f64 = 0.3;

impl<'a> Tuner<'a> {
    /// Reads the `tune` section, and picks the settings to search. The pick must hold under `runs` seeds and offsets,
    /// besides those of the usual checks.
    pub fn new(scenario: &'a Scenario, runs: usize) -> Result<Self, Error> {
        let (section, plan) = (scenario.tune()?, scenario.plan());
        let written = Expectation::list(section.require.as_deref().unwrap_or_default(), scenario)?;
        let require = with_defaults(&written, scenario);
        let cut = cut(plan.duration, section.holdout.unwrap_or(HOLDOUT));
        let expect = Expectation::list(&scenario.expect(), scenario)?;
        let mut tuner = Self { scenario, cut, written, require, expect, parts: Vec::new(), notes: Vec::new() };
        tuner.divide(&section, runs.saturating_sub(1))?;
        if tuner.parts.is_empty() {
            return Err(Error::new("there is nothing to tune").help(
                "`tune` needs an HPA or a ScaledObject whose workload has a load, and a setting that `keep` does not hold",
            ));
        }
        Ok(tuner)
    }

    /// Makes a part for each autoscaler, and one for the `parameters` that belong to none.
    fn divide(&mut self, section: &TuneSection, reruns: usize) -> Result<(), Error> {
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
            Some(Tuned {
                scenario,
                id,
                object: scenario.autoscaler_of(id)?,
                spec: &workload.autoscaler.as_ref()?.spec,
                totals,
            })
        });
        let tuned: Vec<_> = tuned.collect();
        let alone = tuned.len() > 1;
        for each in tuned {
            let id = each.id;
            let objects =
                [Some(each.object), scenario.object_of(id)].map(|object| object.map(|it| scenario.address(it)));
            let entry = Field::at(&scenario.workload_path(id), scenario)?;
            let owns = |field: &Field| {
                !alone || entry.contains(field) || (field.object.is_some() && objects.contains(&field.object))
            };
            let own: Vec<_> = unclaimed.extract_if(.., |(_, field)| owns(field)).collect();
            let space = Space::new(scenario, each.knobs(), &kept, &own)?;
            if !space.knobs.is_empty() {
                self.notes.extend(notes(&each).map(|note| (id, note)));
                let require =
                    if alone { by_workload.remove(&Some(id)).unwrap_or_default() } else { self.require.clone() };
                self.parts.push(Part { workload: Some(id), alone, space, require, reruns });
            }
        }
        if !unclaimed.is_empty() {
            let space = Space::new(scenario, Vec::new(), &[], &unclaimed)?;
            self.parts.push(Part { workload: None, alone: false, space, require: self.require.clone(), reruns });
        }
        Ok(())
    }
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
        (workload.autoscaler.is_some() || workload.model.load.is_some())
            && !covered.contains(id)
            && !scenario.is_left_out(*id)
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
