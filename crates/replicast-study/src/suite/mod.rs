//! `replicast test`: every scenario under some paths, checked against its expectations and its baseline.

mod places;
mod saved;
mod toothless;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use replicast_input::{Cache, Error, LoadOptions, Location, Scenario, Warning, file_name, find_files};

use self::places::Place;
use self::saved::Saved;
use crate::{Baseline, Case, Change, Expectation, Reference};

/// How scenarios are checked.
#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// How each is loaded.
    pub load: LoadOptions,
    /// Only those with one of these in their name or path are checked; with none, all are.
    pub filters: Vec<String>,
    /// How many runs each expectation must hold in.
    pub runs: usize,
    /// The folder of the baselines to compare with.
    pub baselines: Option<PathBuf>,
    /// The folder to which baselines will be saved. With none to compare with, a run is then its own baseline.
    pub save_to: Option<PathBuf>,
}

/// The scenarios that were found, in order of their paths.
#[derive(Debug, Default)]
pub struct Suite {
    /// Each scenario, followed by its variants.
    pub cases: Vec<Tested>,
    /// The files that could not be checked, and why.
    pub errors: Vec<(PathBuf, Error)>,
    /// What reading them warned of, each once.
    pub warnings: Vec<Warning>,
    /// The baselines to save: the path of each within the folder, and its text.
    pub baselines: Vec<(PathBuf, String)>,
}

/// One scenario or variant of a suite.
#[derive(Debug)]
pub struct Tested {
    /// `SCENARIO` or `SCENARIO/VARIANT`, with folders before it where scenarios share a name.
    pub name: String,
    /// The same, as a relative path that is safe to write to.
    pub folder: PathBuf,
    /// The scenario's file.
    pub file: PathBuf,
    /// How it fared.
    pub case: Case,
    /// What moved since its baseline, if it has one.
    pub changes: Option<Vec<Change>>,
}

impl Suite {
    /// Finds, loads and checks the scenarios. A file that cannot be checked does not stop the others.
    pub fn run(paths: &[PathBuf], options: &SuiteOptions) -> Result<Self, Error> {
        let (cache, mut suite) = (Cache::default(), Self::default());
        let load = |(file, named): (PathBuf, bool)| {
            let wanted = if named { Ok(true) } else { Scenario::is_scenario(&file) };
            let scenario =
                wanted.and_then(|wanted| wanted.then(|| Scenario::load(&file, &options.load, &cache)).transpose());
            scenario.transpose().map(|scenario| (file, scenario))
        };
        let mut found = Vec::new();
        for (file, scenario) in candidates(paths)?.into_par_iter().filter_map(load).collect::<Vec<_>>() {
            match scenario {
                Ok(scenario) => found.push((file, scenario)),
                Err(error) => suite.errors.push((file, error)),
            }
        }
        let places = places::of(found.iter().map(|(file, scenario)| (file.as_path(), &*scenario.plan().name)));
        let check = |((file, scenario), place): (&(PathBuf, Scenario), &Place)| check(file, scenario, place, options);
        let checked: Vec<_> = found.par_iter().zip(&places).map(check).collect();
        for (((file, _), place), cases) in found.into_iter().zip(places).zip(checked) {
            match cases {
                Ok(cases) => suite.add(cases, &place, options),
                Err(error) => suite.errors.push((file, error)),
            }
        }
        suite.errors.sort_by(|a, b| a.0.cmp(&b.0));
        suite.warnings = distinct_warnings(suite.cases.iter().map(|tested| &tested.case.scenario));
        let bases = suite.cases.iter().filter(|tested| tested.case.scenario.variant().is_none());
        suite.warnings.extend(bases.flat_map(|tested| toothless::warnings(&tested.case)));
        Ok(suite)
    }

    fn add(&mut self, cases: Vec<Tested>, place: &Place, options: &SuiteOptions) {
        if let Some((folder, (base, variants))) = options.save_to.as_ref().zip(cases.split_first()) {
            let variants =
                variants.iter().map(|tested| (variant_name(&tested.case.scenario), tested.case.totals.clone()));
            let saved = Saved::new(base.case.totals.clone(), variants.collect());
            self.baselines.push((place.baseline_in(folder), saved.text()));
        }
        self.cases.extend(cases);
    }

    /// The errors, each once: one faulty manifest can stop many scenarios.
    pub fn distinct_errors(&self) -> impl Iterator<Item = &Error> {
        let mut seen = BTreeSet::new();
        self.errors.iter().map(|(_, error)| error).filter(move |error| seen.insert(error.to_string()))
    }

    /// How many expectations were checked.
    pub fn checks(&self) -> usize {
        self.cases.iter().map(|tested| tested.case.checks.len()).sum()
    }

    /// How many of them failed.
    pub fn failures(&self) -> usize {
        self.cases.iter().map(|tested| tested.case.failures().count()).sum()
    }
}

/// The warnings of scenarios that may share their manifests, each once.
pub fn distinct_warnings<'a>(scenarios: impl Iterator<Item = &'a Scenario>) -> Vec<Warning> {
    let mut seen = BTreeSet::new();
    scenarios.flat_map(Scenario::warnings).filter(|warning| seen.insert(warning.to_string())).cloned().collect()
}

fn variant_name(scenario: &Scenario) -> String {
    scenario.variant().unwrap_or_default().to_owned()
}

/// Each file once, with whether it must be a scenario because it is the only one that was named.
fn candidates(paths: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>, Error> {
    let mut files = BTreeMap::new();
    for path in paths {
        for file in find_files(path)? {
            let named = paths == [file.clone()];
            files.entry(std::path::absolute(&file).unwrap_or_else(|_| file.clone())).or_insert((file, named));
        }
    }
    Ok(files.into_values().collect())
}

/// Checks a scenario and its variants, as far as the filters let them through. A baseline is saved whole, so for that
/// a filter takes all of a file or none.
fn check(file: &Path, base: &Scenario, place: &Place, options: &SuiteOptions) -> Result<Vec<Tested>, Error> {
    let mut scenarios = vec![base.clone()];
    scenarios.extend(base.variants()?);
    let wanted = |scenario: &Scenario| {
        let (name, path) = (place.name(scenario.variant()), file_name(file));
        options.filters.is_empty() || options.filters.iter().any(|part| name.contains(part) || path.contains(part))
    };
    if options.save_to.is_none() || !scenarios.iter().any(wanted) {
        scenarios.retain(wanted);
    }
    let folder = options.baselines.as_ref().filter(|_| !scenarios.is_empty());
    let saved = match folder.map(|folder| folder.join(place.baseline_in(folder))) {
        Some(path) if path.exists() => Some(Saved::read(&path)?),
        Some(path) if options.save_to.is_none() => {
            return Err(Error::new(format!("there is no baseline `{}`", path.display()))
                .at(Location::file(file_name(file)))
                .help("save one with `replicast test --save-baseline DIR`"));
        }
        _ => None,
    };
    let one = |scenario: &Scenario| {
        let before: Option<&Baseline> = saved.as_ref().and_then(|saved| saved.totals(scenario.variant()));
        let reference = match before {
            _ if scenario.variant().is_some() => Reference::Plan(base.plan()),
            Some(before) => Reference::Saved(before),
            None if options.save_to.is_some() => Reference::Plan(base.plan()),
            None => Reference::None,
        };
        let expectations = Expectation::list(&scenario.expect(), scenario)?;
        let case = Case::check(scenario, scenario.plan(), &expectations, reference, options.runs)?;
        let changes = before.map(|before| before.changes(scenario.plan(), &case.totals));
        let (name, folder) = (place.name(scenario.variant()), place.folder(scenario.variant()));
        Ok(Tested { name, folder, file: file.to_owned(), case, changes })
    };
    let in_context = |scenario: &Scenario| {
        one(scenario).map_err(|error: Error| match scenario.variant() {
            Some(variant) => error.context(format!("variant `{variant}`")),
            None => error,
        })
    };
    scenarios.par_iter().map(in_context).collect::<Vec<_>>().into_iter().collect()
}
