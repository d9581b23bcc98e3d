//! The ways to open a scenario: from its file, or from manifests and a CPU trace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::at::At;
use super::catalog::{Catalog, read_path};
use super::notes::Notes;
use super::recipe::{Inputs, Recipe};
use super::roster::Roster;
use super::signal::expect_cores;
use super::{Cache, Scenario};
use crate::document::{Repeats, SET_OPTION};
use crate::objects::Role;
use crate::source::Source;
use crate::trace::TraceOptions;
use crate::{Document, Error, FieldPath, Location, Setting, file_name, is_stdin, read_text};

/// Keys at the top of a scenario that no manifest or values file is likely to have.
const TELLTALES: [&str; 4] = ["manifests", "workloads", "expect", "variants"];

/// What people write as the `kind` of a scenario, which has none.
const SUPPOSED_KIND: &str = "Scenario";

/// What the command line says about a scenario.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// `-f`: replaces the whole `manifests` list.
    pub manifests: Vec<PathBuf>,
    /// `--overlay`: adds objects, or replaces those of the same kind and name.
    pub overlays: Vec<PathBuf>,
    /// `--set`, in order.
    pub settings: Vec<Setting>,
    /// `--seed`.
    pub seed: Option<u64>,
    /// How the CPU trace is read. A scenario's files take the time zone, date order and decimal mark as defaults.
    pub trace: TraceOptions,
}

impl Scenario {
    /// Reads a scenario file and everything that it names.
    pub fn load(path: &Path, options: &LoadOptions, cache: &Cache) -> Result<Self, Error> {
        let refuse = |message: &str| Error::new(message).at(Location::file(file_name(path)));
        if path.is_dir() {
            return Err(
                refuse("this is a folder, not a scenario").help("name a scenario file; `replicast test` takes folders")
            );
        }
        let source = Source::new(file_name(path), read_text(path)?);
        let document = match Document::parse_whole(&source, Repeats::Refused)?.as_slice() {
            [] => return Err(refuse("the scenario is empty").help("`replicast init -f MANIFESTS` writes one")),
            [first, ..] if first.kind() == SUPPOSED_KIND => {
                let error = At::root(first).key("kind").error("a scenario is not a Kubernetes object");
                return Err(error.help("remove `apiVersion` and `kind`"));
            }
            [first, ..] if !first.kind().is_empty() || !first.tree().is_object() => {
                return Err(refuse(if first.tree().is_object() { "this is a manifest, not a scenario" } else { "this is not a scenario" })
                    .help("run manifests with `-f MANIFESTS --cpu TRACE`, or write a scenario with `replicast init -f MANIFESTS`"));
            }
            [only] => only.clone(),
            [_, second, ..] => {
                return Err(At::root(second)
                    .error("a scenario is one YAML document")
                    .help("list objects under `manifests`"));
            }
        };
        Self::open(Inputs { path: Some(path.to_owned()), options: options.clone(), cache: cache.clone() }, document)
    }

    /// The scenario in which a trace is the total cores of one workload of `options.manifests`.
    pub fn from_cpu_trace(
        trace: &Path,
        workload: Option<&str>,
        options: &LoadOptions,
        cache: &Cache,
    ) -> Result<Self, Error> {
        if is_stdin(trace) && options.manifests.iter().any(|path| is_stdin(path)) {
            return Err(Error::new("standard input cannot be both the manifests and the trace"));
        }
        let inputs = Inputs { path: None, options: options.clone(), cache: cache.clone() };
        let name = choose_workload(workload, &inputs)?;
        let series = cache.series(trace, &options.trace)?;
        let cores = series.unit.cores().unwrap_or(1.0);
        if cores == 1.0 {
            expect_cores(&series).map_err(|error| error.at(Location::file(file_name(trace))))?;
        }
        let TraceOptions { column, sum, counter, .. } = &options.trace;
        let keys = [
            ("file", json!(trace.to_string_lossy())),
            ("column", json!(column)),
            ("sum", json!(sum)),
            ("counter", json!(counter.then_some(true))),
            ("scale", json!((cores != 1.0).then_some(cores))),
        ];
        let load: Map<_, _> = keys
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.to_owned(), value))
            .collect();
        let tree = json!({"name": name, "workloads": {&name: {"load": load, "cpu": {"perLoad": 1}}}});
        Self::open(inputs, Document::made("the command line", tree))
    }

    /// Whether a file is meant as a scenario, and not as a manifest or something else. It may still be faulty.
    pub fn is_scenario(path: &Path) -> Result<bool, Error> {
        let source = Source::new(file_name(path), read_text(path)?);
        let is_scenario = |tree: &Value| {
            // The JSON of a result also has `workloads` and `expect`.
            (tree["kind"].is_null() || tree["kind"] == SUPPOSED_KIND)
                && tree["cost"].is_null()
                && (TELLTALES.iter().any(|key| tree.get(key).is_some()) || tree["pods"][0]["file"].is_string())
        };
        Ok(match Document::parse_whole(&source, Repeats::LastWins) {
            Ok(documents) => documents.first().is_some_and(|first| is_scenario(first.tree())),
            Err(_) => {
                source.text.lines().filter_map(|line| line.split_once(':')).any(|(key, _)| TELLTALES.contains(&key))
            }
        })
    }

    pub(super) fn open(inputs: Inputs, document: Document) -> Result<Self, Error> {
        let (seed, settings) = (inputs.options.seed, inputs.options.settings.clone());
        let mut recipe = Recipe {
            inputs: Arc::new(inputs),
            document,
            edits: Vec::new(),
            variant: None,
            seed: None,
            units: Arc::default(),
        };
        let plain = recipe.clone();
        recipe.set(&settings)?;
        recipe.seed = seed;
        let paths = settings.iter().filter_map(|setting| setting.path.parse::<FieldPath>().ok());
        recipe.document.set_overridden(paths.filter(|path| path.object().is_none()).map(|path| path.pointer()));
        let scenario = Self::make(recipe.clone()).map_err(|error| {
            // The file shows the old value, so the error has to say that a setting brought it about.
            let is_own = || Self::make(plain.clone()).is_err_and(|without| without.message() == error.message());
            if settings.is_empty() || error.location().is_none_or(|at| at.file_name() == SET_OPTION) || is_own() {
                error
            } else {
                error.context("after --set")
            }
        })?;
        if settings.is_empty() || scenario.recipe.units.is_empty() {
            return Ok(scenario);
        }
        // A setting meets the same load as it would in a variant or a sweep, unless settings say what the load is.
        let before =
            if settings.iter().any(defines_units) { Recipe { edits: Vec::new(), ..recipe.clone() } } else { plain };
        match Self::make(before) {
            Ok(before) => Self::make(Recipe { units: before.recipe.units, ..recipe }),
            Err(_) => Ok(scenario),
        }
    }
}

/// Whether a setting brings a `relative` signal, or other manifests.
fn defines_units(Setting { path, value }: &Setting) -> bool {
    path.starts_with("manifests") || path.ends_with(".relative") || value.to_string().contains("\"relative\":")
}

/// The workload that is asked for, or else the only one that could be meant.
fn choose_workload(asked: Option<&str>, inputs: &Inputs) -> Result<String, Error> {
    let (mut catalog, mut notes) = (Catalog::default(), Notes::default());
    for path in &inputs.options.manifests {
        read_path(path, inputs, &mut notes)?.into_iter().for_each(|document| catalog.add(document, &mut notes));
    }
    for path in &inputs.options.overlays {
        read_path(path, inputs, &mut notes)?.into_iter().for_each(|document| catalog.overlay(document));
    }
    catalog.retire_lenders(&mut notes);
    let (roster, option) = (Roster::of(&catalog), Document::made("--workload", Value::Null));
    if let Some(name) = asked {
        return Ok(roster.workloads[roster.named(name, &At::root(&option))?.index()].name.to_string());
    }
    let scalers = catalog.with_role(Role::scales);
    let scaled: std::collections::BTreeSet<_> =
        scalers.filter_map(|(_, object)| roster.by_object.get(&catalog.target_of(&object.document)?)).collect();
    let names: Vec<&str> = match scaled.is_empty() {
        true => roster.workloads.iter().map(|workload| &*workload.name).collect(),
        false => scaled.iter().map(|id| &*roster.workloads[id.index()].name).collect(),
    };
    let first = inputs.options.manifests.first().map(|path| Location::file(file_name(path)));
    let error = match names.as_slice() {
        [only] => return Ok((*only).to_owned()),
        [] => {
            Error::new("the manifests hold no workload").help("add the Deployment or StatefulSet that the trace is of")
        }
        several => Error::new(format!("the trace could be of any of {} workloads", several.len()))
            .help(format!("choose with --workload: {}", crate::suggest("", several))),
    };
    Err(first.into_iter().fold(error, Error::at))
}
