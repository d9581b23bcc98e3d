//! The options that say what to simulate.

use std::path::{Path, PathBuf};

use clap::Args;
use replicast_input::trace::TraceOptions;
use replicast_input::{Cache, Error, LoadOptions, Scenario, suggest};

use crate::{Result, terminal};

const HEADING: &str = "What to simulate";

/// What can be changed about any scenario.
#[derive(Clone, Debug, Args)]
pub(crate) struct LoadArgs {
    /// Manifests: a file, folder or glob, or - for standard input. Replaces a scenario's `manifests`
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS", help_heading = HEADING)]
    manifests: Vec<PathBuf>,
    /// Manifests that add objects, or replace those of the same kind and name
    #[arg(long, value_name = "MANIFESTS", help_heading = HEADING)]
    overlay: Vec<PathBuf>,
    /// Change a field of the scenario (duration=6h) or of an object (hpa/web:spec.maxReplicas=40)
    #[arg(long, value_name = "PATH=VALUE", help_heading = HEADING)]
    set: Vec<String>,
    /// The seed of all randomness [default: the scenario's]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    seed: Option<u64>,
}

impl LoadArgs {
    pub(crate) fn options(&self) -> Result<LoadOptions> {
        Ok(LoadOptions {
            manifests: self.manifests.clone(),
            overlays: self.overlay.clone(),
            settings: self.set.iter().map(|setting| setting.parse()).collect::<Result<_>>()?,
            seed: self.seed,
            ..LoadOptions::default()
        })
    }

    /// Loads a scenario file, and prints its warnings.
    pub(crate) fn load(&self, path: &Path, cache: &Cache) -> Result<Scenario> {
        Scenario::load(path, &self.options()?, cache).inspect(|scenario| terminal::warn(scenario.warnings()))
    }
}

/// One scenario: a file, or manifests with a trace of CPU use.
#[derive(Clone, Debug, Args)]
pub(crate) struct ScenarioArgs {
    /// The scenario file
    #[arg(conflicts_with = "cpu")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    /// One of the scenario's `variants`, in place of the scenario itself
    #[arg(long, value_name = "NAME", requires = "scenario", help_heading = HEADING)]
    variant: Option<String>,
    /// With -f and no scenario: a trace of the workload's total CPU use, in cores
    #[arg(long, value_name = "TRACE", requires = "manifests", help_heading = HEADING)]
    cpu: Option<PathBuf>,
    /// The workload that --cpu is about, where the manifests have several
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    workload: Option<String>,
    #[command(flatten)]
    trace: TraceOptions,
}

impl ScenarioArgs {
    /// Loads it, and prints its warnings.
    pub(crate) fn load(&self) -> Result<Scenario> {
        let cache = Cache::default();
        match (&self.scenario, &self.cpu) {
            (Some(_), _) if self.workload.is_some() || self.trace != TraceOptions::default() => {
                Err(Error::new("--workload, --column and the other options for reading a trace go with --cpu")
                    .help("in a scenario they stand beside the file, as in `load: {file: rps.csv, column: web}`"))
            }
            (Some(path), _) => match &self.variant {
                None => self.load.load(path, &cache),
                Some(name) => {
                    let variants = Scenario::load(path, &self.load.options()?, &cache)?.variants()?;
                    variant(&variants, name).inspect(|variant| terminal::warn(variant.warnings()))
                }
            },
            (None, Some(trace)) => {
                let options = LoadOptions { trace: self.trace.clone(), ..self.load.options()? };
                let scenario = Scenario::from_cpu_trace(trace, self.workload.as_deref(), &options, &cache)?;
                terminal::warn(scenario.warnings());
                Ok(scenario)
            }
            (None, None) => Err(Error::new("there is nothing to simulate")
                .help("give a scenario file, or `-f MANIFESTS --cpu TRACE`; `replicast init` writes a scenario")),
        }
    }
}

/// The variant with this name.
pub(crate) fn variant(variants: &[Scenario], name: &str) -> Result<Scenario> {
    variants.iter().find(|variant| variant.variant() == Some(name)).cloned().ok_or_else(|| {
        let known = suggest(name, variants.iter().filter_map(Scenario::variant));
        let help = if variants.is_empty() { "the scenario has no `variants`".to_owned() } else { known };
        Error::new(format!("there is no variant `{name}`")).help(help)
    })
}
