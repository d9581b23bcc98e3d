//! `replicast run`.

use std::path::Path;

use replicast_report::run::{Length, Replay, summary, summary_json, timeline_files, timelines_beside};
use replicast_study::Run;

use crate::files::Files;
use crate::load::ScenarioArgs;
use crate::options::{FormatOption, JobsOption, OutOption, RunsOption};
use crate::{Result, Status, terminal};

/// Simulate once, and print a summary with findings
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast run checkout.yaml --out out
  replicast run checkout.yaml --set hpa/checkout:spec.maxReplicas=40 --runs 20
  helm template chart | replicast run -f - --cpu cpu.csv --workload checkout")]
pub(super) struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    runs: RunsOption,
    /// List every workload, finding, expectation and assumption, however many screens that takes
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let (scenario, runs) = (self.scenario.load()?, self.runs.runs as usize);
        let files = self.out.open(scenario.files())?;
        jobs.start(runs);
        let run = Run::of(&scenario, runs)?;
        if let Some(mut files) = files {
            write(&run, &mut files, Path::new(""))?;
            files.commit()?;
        }
        self.format
            .print(|| summary(&run, if self.full { Length::Full } else { Length::Screen }), || summary_json(&run))?;
        self.out.announce();
        Ok(Status::Fine)
    }
}

/// Adds the files of `--out`, in a subfolder.
pub(super) fn write(run: &Run<'_>, files: &mut Files, folder: &Path) -> Result<()> {
    let earlier = files.earlier(folder.join("summary.json")).unwrap_or_default();
    timelines_beside(&earlier).iter().for_each(|stale| files.retire(folder.join(stale)));
    files.add(folder.join("summary.json"), terminal::json_text(&summary_json(run)))?;
    let replay = files.add_with(folder.join("events.jsonl"), |file| Replay::of(run, file))?;
    timeline_files(run.plan, replay.recording(), |csv| files.add_with(folder.join(&csv.path), |file| csv.write(file)))?;
    let picture = replay.picture();
    files.add(folder.join("timeline.svg"), picture.svg())?;
    files.add(folder.join("timeline.png"), picture.png())?;
    files.add(folder.join("report.html"), replay.page().to_html())
}
