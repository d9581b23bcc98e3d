//! `replicast headroom`.

use replicast_input::{Error, Located, Location, Scenario, workload_named};
use replicast_model::{Duration, Time};
use replicast_report::{headroom_doc, headroom_json};
use replicast_study::{Expectation, Growth, Headroom, Run, moment};

use crate::load::ScenarioArgs;
use crate::options::{FormatOption, JobsOption, OutOption, RunsOption};
use crate::{Result, Status, terminal};

/// Find the largest load multiplier at which `expect` still holds, and what breaks first
#[derive(Debug, clap::Args)]
#[command(
    after_help = "\
Examples:
  replicast headroom checkout.yaml               As if the load had always been higher
  replicast headroom checkout.yaml --at 20h      As a sudden surge
  replicast headroom -f k8s/ --cpu cpu.csv --require 'checkout.timeAtMax == 0'

Exit status: 0 a factor was found, 1 the expectations hold at none, 2 bad input.",
    mut_arg("runs", |runs| runs.help("Run with N seeds and controller offsets; a factor must hold in all")),
    mut_arg("out", |out| out.help("Also write the result, and the report of the run that breaks, to this folder"))
)]
pub(super) struct Args {
    /// Multiply the load from this moment on, as a surge: a time since the start, or a timestamp
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// How long the surge takes to build [default: no time]
    #[arg(long, value_name = "DURATION", requires = "at", value_parser = positive)]
    ramp: Option<Duration>,
    /// How long the surge lasts [default: to the end]
    #[arg(long = "for", value_name = "DURATION", requires = "at", value_parser = positive)]
    lasts: Option<Duration>,
    /// The one workload that the surge hits [default: all]
    #[arg(long, value_name = "WORKLOAD", requires = "at")]
    on: Option<String>,
    /// What must hold, in place of the scenario's `expect`
    #[arg(long, value_name = "EXPECTATION")]
    require: Vec<String>,
    /// The largest factor to try
    #[arg(long, value_name = "FACTOR", default_value_t = 100.0, value_parser = factor)]
    max: f64,
    #[command(flatten)]
    runs: RunsOption,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let scenario = self.scenario.load()?;
        let (plan, expectations, growth) = (scenario.plan(), self.expectations(&scenario)?, self.growth(&scenario)?);
        let files = self.out.open(scenario.files())?;
        jobs.start(usize::MAX);
        let headroom = Headroom::search(&scenario, &expectations, growth, self.max, self.runs.runs as usize)?;
        self.format.print(|| headroom_doc(plan, &headroom), || headroom_json(plan, &headroom))?;
        if let Some(mut files) = files {
            files.add("summary.json", terminal::json_text(&headroom_json(plan, &headroom)))?;
            files.add("report.html", headroom_doc(plan, &headroom).to_html())?;
            if let Some((factor, case)) = headroom.deciding_limit() {
                let plan = growth.plan(plan, *factor);
                let plan = case.failures().next().map_or(plan.clone(), |(_, failure)| failure.trial.plan(&plan));
                super::run::write(&Run::with(&scenario, &plan, case.clone()), &mut files, "breaks".as_ref())?;
            }
            files.commit()?;
            self.out.announce();
        }
        Ok(if headroom.factor().is_some() { Status::Fine } else { Status::Unmet })
    }

    fn expectations(&self, scenario: &Scenario) -> Result<Vec<Expectation>> {
        let required =
            self.require.iter().map(|text| Located { value: text.clone(), location: Location::file("--require") });
        let lines = if self.require.is_empty() { scenario.expect() } else { required.collect() };
        if lines.is_empty() {
            let name = scenario.plan().workloads.first().map_or("web", |workload| &workload.name);
            return Err(Error::new("the scenario has no `expect`, so nothing says how much load is too much")
                .help(format!("add one, or give it as `--require '{name}.unserved < 0.1%'`")));
        }
        Expectation::list(&lines, scenario)
    }

    fn growth(&self, scenario: &Scenario) -> Result<Growth> {
        let Some(at) = &self.at else { return Ok(Growth::Always) };
        let plan = scenario.plan();
        let at: Time = moment(at, plan).map_err(|error| error.context("--at"))?;
        let find = |name: &String| workload_named(name, &plan.workloads).map_err(|error| error.context("--on"));
        let workload = self.on.as_ref().map(find).transpose()?;
        Ok(Growth::Surge { at, ramp: self.ramp.unwrap_or_default(), lasts: self.lasts, workload })
    }
}

fn positive(text: &str) -> std::result::Result<Duration, String> {
    let duration = text.parse::<Duration>().map_err(|error| error.to_string())?;
    if duration > Duration::ZERO { Ok(duration) } else { Err("it must be longer than 0".to_owned()) }
}

fn factor(text: &str) -> std::result::Result<f64, &'static str> {
    let factor = text.trim_end_matches('x').parse().ok().filter(|factor| (1.01..=10_000.0).contains(factor));
    factor.ok_or("it must be a number from 1.01 to 10000")
}
