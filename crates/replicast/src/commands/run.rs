//! `replicast run`.

use replicast_report::{run::timeline_files, totals_json};
use replicast_study::Recording;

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
    #[command(flatten)]
    jobs: JobsOption,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let scenario = self.scenario.load()?;
        let (plan, mut recording) = (scenario.plan(), Recording::new(scenario.plan()));
        let json = terminal::json_text(&totals_json(plan, &replicast_engine::run(plan, &mut recording)));
        if let Some(mut files) = self.out.open(scenario.files())? {
            files.add("summary.json", &json)?;
            timeline_files(plan, &recording, |csv| files.add_with(&csv.path, |file| csv.write(file)))?;
            files.commit()?;
        }
        terminal::print(json).map(|()| Status::Fine)
    }
}
