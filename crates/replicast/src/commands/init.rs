//! `replicast init`.

use std::path::{Path, PathBuf};

use replicast_input::trace::TraceOptions;
use replicast_input::{Error, Scaffold, suggest};
use replicast_report::human::count;

use crate::files::Files;
use crate::{Result, Status, terminal};

/// The scenario's name in a folder that `--out` names.
const FILE_NAME: &str = "scenario.yaml";

/// Scenarios that name no other file.
const EXAMPLES: [(&str, &str); 2] =
    [("web", include_str!("../../scenarios/web.yaml")), ("worker", include_str!("../../scenarios/worker.yaml"))];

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
    /// Write an example instead: web (an HPA and nodes) or worker (a KEDA queue worker that scales from zero)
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
        let (text, inputs) = match &self.example {
            Some(name) => {
                let (_, scenario) = EXAMPLES.into_iter().find(|(known, _)| known == name).ok_or_else(|| {
                    let names = EXAMPLES.map(|(name, _)| name);
                    Error::new(format!("there is no example `{name}`")).help(suggest(name, names))
                })?;
                (scenario.to_owned(), Vec::new())
            }
            None => {
                let Self { nodes, cpu, load, from: imported, workload, trace, .. } = self;
                let manifests = [self.manifests, self.paths].concat();
                let draft = Scaffold { manifests, nodes, cpu, load, imported, workload, trace }.draft(folder)?;
                terminal::warn(&draft.warnings);
                if draft.guesses > 0 {
                    terminal::note(format!("Check {} marked as a guess.", count(draft.guesses as u64, "line")));
                }
                (draft.text, draft.files)
            }
        };
        let Some(target) = &target else {
            terminal::print(text)?;
            return Ok(Status::Fine);
        };
        if target.is_file() && !self.force {
            let message = format!("`{}` is there already", target.display());
            return Err(Error::new(message).help("choose another --out, or replace it with --force"));
        }
        let mut files = Files::new(inputs);
        files.add(target.clone(), text.as_str())?;
        files.commit()?;
        terminal::note(format!("Wrote {0}. Next: replicast run {0}", target.display()));
        Ok(Status::Fine)
    }
}
