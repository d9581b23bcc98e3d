//! `replicast init`.

use std::path::{Path, PathBuf};

use replicast_input::trace::TraceOptions;
use replicast_input::{Error, Scaffold, suggest};
use replicast_report::human::count;

use crate::files::Files;
use crate::{Result, Status, terminal};

/// The scenario's name in a folder that `--out` names.
const FILE_NAME: &str = "scenario.yaml";

/// An example's scenario, and the files that it names.
struct Example {
    name: &'static str,
    scenario: &'static str,
    files: &'static [(&'static str, &'static str)],
}

const EXAMPLES: &[Example] = &[Example { name: "web", scenario: include_str!("../../scenarios/web.yaml"), files: &[] }];

/// Write a first scenario from your manifests, traces and nodes
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast init -f k8s/ --cpu cpu.csv --out checkout.yaml
  replicast init -f k8s/ --from history/ --nodes nodes.yaml --out checkout.yaml
  replicast init --example web --out web.yaml")]
pub(super) struct Args {
    /// Manifests: a file, folder or glob; may be repeated
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS", required_unless_present_any = ["example", "paths"])]
    manifests: Vec<PathBuf>,
    /// More manifests, as with -f
    #[arg(value_name = "MANIFESTS")]
    paths: Vec<PathBuf>,
    /// A trace of total cores; its columns are matched to workloads by name
    #[arg(long, value_name = "TRACE")]
    cpu: Option<PathBuf>,
    /// A trace of the work offered, such as requests a second
    #[arg(long, value_name = "TRACE")]
    load: Option<PathBuf>,
    /// The folder that `replicast import` wrote; the scenario is then ready to backtest
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// The output of `kubectl get nodes -o yaml`, for node groups
    #[arg(long, value_name = "FILE")]
    nodes: Vec<PathBuf>,
    /// Describe only this workload
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    /// Write an example instead
    #[arg(long, value_name = "NAME", conflicts_with_all = ["manifests", "paths", "cpu", "load", "from", "nodes", "workload"])]
    example: Option<String>,
    /// Write to this .yaml file, or to scenario.yaml in this folder [default: standard output]
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace a file that is there
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let is_file = |path: &Path| !path.is_dir() && (path.exists() || path.extension().is_some());
        let target = self.out.map(|out| if is_file(&out) { out } else { out.join(FILE_NAME) });
        let folder = target.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let (text, beside, inputs) = match &self.example {
            Some(name) => {
                let example = EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
                    let names = EXAMPLES.iter().map(|example| example.name);
                    Error::new(format!("there is no example `{name}`")).help(suggest(name, names))
                })?;
                (example.scenario.to_owned(), example.files, Vec::new())
            }
            None => {
                let Self { nodes, cpu, load, from: imported, workload, trace, .. } = self;
                let manifests = [self.manifests, self.paths].concat();
                let draft = Scaffold { manifests, nodes, cpu, load, imported, workload, trace }.draft(folder)?;
                terminal::warn(&draft.warnings);
                if draft.guesses > 0 {
                    terminal::note(format!("Check {} marked as a guess.", count(draft.guesses as u64, "line")));
                }
                (draft.text, &[][..], draft.files)
            }
        };
        let Some(target) = &target else {
            if !beside.is_empty() {
                return Err(Error::new("this example is several files").help("name a folder for them with --out"));
            }
            terminal::print(text)?;
            return Ok(Status::Fine);
        };
        let mut files = Files::new(inputs);
        let beside = beside.iter().map(|(name, text)| (folder.join(name), *text));
        for (path, text) in beside.chain([(target.clone(), text.as_str())]) {
            if path.is_file() && !self.force {
                let message = format!("`{}` is there already", path.display());
                return Err(Error::new(message).help("choose another --out, or replace it with --force"));
            }
            files.add(path, text)?;
        }
        files.commit()?;
        terminal::note(format!("Wrote {0}. Next: replicast run {0}", target.display()));
        Ok(Status::Fine)
    }
}
