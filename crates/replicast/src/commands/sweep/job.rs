//! `replicast sweep --emit-job`: this command line and its files, as a pod will see them.

use std::path::{Component, Path, PathBuf};

use replicast_input::{Error, Scenario, is_stdin};
use replicast_report::sweep::{Job, JobInputs};
use replicast_study::sweep::{Layout, Shard};

use crate::options::{Format, FormatOption};
use crate::{Result, Status, terminal};

/// A kubelet keeps 10 MiB of a pod's log by default, and a shard of this many rows stays well within it.
const ROWS_A_POD: usize = 25_000;
/// The options with a value that concern this command and not its pods.
const NOT_FOR_PODS: [&str; 5] = ["--shards", "--image", "--format", "--jobs", "-j"];

#[derive(Debug, clap::Args)]
pub(super) struct JobArgs {
    /// Print an Indexed Job that runs the sweep on Kubernetes, and run nothing
    #[arg(long, conflicts_with_all = ["shard", "out"])]
    pub(super) emit_job: bool,
    /// How many pods the Job has [default: 8, or one for each 25,000 points]
    #[arg(long, value_name = "N", requires = "emit_job")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=Shard::MOST as i64))]
    shards: Option<u32>,
    /// The Job's image, built from the Containerfile
    #[arg(long, requires = "emit_job", default_value = concat!("replicast:", env!("CARGO_PKG_VERSION")))]
    image: String,
}

impl JobArgs {
    pub(super) fn emit(self, scenario: &Scenario, layout: &Layout, format: FormatOption) -> Result<Status> {
        let points = layout.grid.points();
        let least = points.div_ceil(ROWS_A_POD);
        let shards = self.shards.map_or(least.max(8).min(points), |shards| shards as usize);
        if shards < least {
            terminal::warn([format!("so large a shard may not fit a pod's log; `--shards {least}` would")]);
        }
        let (scenario_name, digest) = (layout.name.clone(), layout.inputs.clone());
        let (arguments, inputs) = (arguments()?, inputs(&scenario.files())?);
        let job = Job { scenario: scenario_name, digest, image: self.image, shards, arguments, inputs };
        terminal::print(if format.format == Format::Json {
            terminal::json_text(&job.manifest())
        } else {
            job.yaml()?
        })?;
        Ok(Status::Fine)
    }
}

/// The arguments as they were typed, so that the pods load the very same scenario.
fn arguments() -> Result<Vec<String>> {
    let mut typed = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let mut kept = Vec::new();
    while let Some(argument) = typed.next() {
        let (option, value) = argument.split_once('=').unwrap_or(("", &argument));
        if is_stdin(Path::new(value)) || argument == "-f-" {
            return Err(Error::new("a Job's pods cannot read this standard input").help("save it to a file"));
        } else if NOT_FOR_PODS.contains(&argument.as_str()) {
            typed.next();
        } else if !(NOT_FOR_PODS.contains(&option) || argument.starts_with("-j") || argument == "--emit-job") {
            kept.push(argument);
        }
    }
    Ok(kept)
}

/// Files below the working directory go to /inputs. Any other must be at the same path in the pod as here.
fn inputs(files: &[PathBuf]) -> Result<JobInputs> {
    let below = |file: &PathBuf| !file.has_root() && !tidy(file).starts_with("..");
    let here =
        std::env::current_dir().map_err(|error| Error::new(format!("cannot tell the working directory: {error}")));
    let working_dir = if files.iter().all(below) { PathBuf::from("/inputs") } else { here? };
    let there: Vec<_> = files.iter().map(|file| tidy(&working_dir.join(file))).collect();
    let mut folders = there.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let shared = folders.find(|folder| there.iter().all(|file| file.starts_with(folder)));
    let folder = shared.filter(|folder| folder.parent().is_some()).ok_or_else(|| {
        Error::new("the input files have no folder in common that a pod could mount").help("move them into one")
    })?;
    let within = |file: &PathBuf| slashed(file.strip_prefix(folder).unwrap_or(file));
    Ok(JobInputs {
        working_dir: slashed(&working_dir),
        folder: slashed(folder),
        files: files.iter().map(|file| slashed(file)).zip(there.iter().map(within)).collect(),
        bytes: files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum(),
    })
}

/// Without `.`, and without any `..` that has a name before it.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(component);
        }
    }
    tidy
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
