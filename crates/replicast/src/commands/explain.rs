//! `replicast explain`.

use replicast_input::{Location, workload_named};
use replicast_report::voice;
use replicast_study::{Moment, moment};

use crate::load::ScenarioArgs;
use crate::options::FormatOption;
use crate::{Result, Status};

/// Say why each controller did what it did at one moment of a run, and what would move it
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast explain checkout.yaml --at 10h42m
  replicast explain checkout.yaml --at '2026-11-27 10:42' --only checkout
  replicast explain -f k8s/ --cpu cpu.csv --at end")]
pub(super) struct Args {
    /// The moment: the time since the start, a date (UTC unless it says otherwise), or `end`
    #[arg(long, value_name = "TIME")]
    at: String,
    /// Only this workload
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let scenario = self.scenario.load()?;
        let plan = scenario.plan();
        let time = moment(&self.at, plan).map_err(|error| error.at(Location::file("--at")))?;
        let only = self.only.map(|name| workload_named(&name, &plan.workloads)).transpose()?;
        let moment = Moment::of(plan, time, only);
        self.format.print(|| voice::explanation_doc(plan, &moment), || voice::explanation_json(plan, &moment))?;
        Ok(Status::Fine)
    }
}
