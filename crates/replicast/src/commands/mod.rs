//! The subcommands, a thin file for each.

mod backtest;
mod compare;
mod completions;
mod decide;
mod explain;
mod headroom;
mod import;
mod init;
mod inspect;
mod manual;
mod merge;
mod run;
mod schema;
mod sweep;
mod test;
mod tune;

use clap::{Parser, Subcommand};

use crate::options::JobsOption;
use crate::{Result, Status};

const EXAMPLES: &str = "\
Examples:
  replicast run -f k8s/ --cpu cpu.csv     Replay a CPU trace through your manifests
  replicast run checkout.yaml --out out   Run a scenario, and write its plots and report
  replicast tune checkout.yaml            Search for better HPA settings";
const EXIT_STATUS: &str = "Exit status: 0 fine, 1 an expectation or requirement is not met, 2 bad input or usage.";

/// An offline simulator of Kubernetes autoscaling: manifests and a load go in; out come the HPA's and the
/// cluster-autoscaler's decisions, their reasons and what to change.
#[derive(Debug, Parser)]
#[command(name = "replicast", bin_name = "replicast", version, max_term_width = 100)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUS}"))]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    jobs: JobsOption,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Args),
    Explain(explain::Args),
    Decide(decide::Args),
    Tune(tune::Args),
    Sweep(sweep::Args),
    Merge(merge::Args),
    Compare(compare::Args),
    Headroom(Box<headroom::Args>),
    Test(test::Args),
    Backtest(backtest::Args),
    Inspect(inspect::Args),
    Init(Box<init::Args>),
    Import(Box<import::Args>),
    Schema(schema::Args),
    Completions(completions::Args),
    Manual(manual::Args),
}

impl Cli {
    pub(crate) fn run(self) -> Result<Status> {
        self.jobs.limit_reading();
        match self.command {
            Command::Run(args) => args.run(self.jobs),
            Command::Explain(args) => args.run(),
            Command::Decide(args) => args.run(),
            Command::Tune(args) => args.run(self.jobs),
            Command::Sweep(args) => args.run(self.jobs),
            Command::Merge(args) => args.run(),
            Command::Compare(args) => args.run(self.jobs),
            Command::Headroom(args) => args.run(self.jobs),
            Command::Test(args) => args.run(self.jobs),
            Command::Backtest(args) => args.run(self.jobs),
            Command::Inspect(args) => args.run(),
            Command::Init(args) => args.run(),
            Command::Import(args) => args.run(),
            Command::Schema(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Manual(args) => args.run(),
        }
    }
}
