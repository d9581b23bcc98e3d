//! `replicast backtest`.

use std::path::PathBuf;

use replicast_input::{Cache, Scenario};
use replicast_report::backtest as report;
use replicast_study::backtest::{Backtest, Fit, placeholders};

use crate::load::LoadArgs;
use crate::options::{FormatOption, JobsOption, OutOption};
use crate::{Result, Status, terminal};

/// Compare a scenario with the replicas and nodes that were observed, or fit it to them
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast backtest checkout.yaml --out out
  replicast backtest checkout.yaml --fit")]
pub(super) struct Args {
    /// The scenario file, with `observed` series
    scenario: PathBuf,
    /// Estimate the usage, the readiness delay and the provisioning time
    #[arg(long)]
    fit: bool,
    /// The share at the end of the recording that a fit does not see, and is scored on
    #[arg(long, value_name = "PERCENT", default_value = "30%", requires = "fit", value_parser = percent)]
    holdout: f64,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
    #[command(flatten)]
    load: LoadArgs,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let mut options = self.load.options()?;
        if self.fit {
            options.settings.splice(..0, placeholders(&self.scenario)?);
        }
        let scenario = Scenario::load(&self.scenario, &options, &Cache::default())?;
        terminal::warn(scenario.warnings());
        let files = self.out.open(scenario.files())?;
        // No step of a search has more runs than this.
        jobs.start(32);
        let (doc, json, backtest, lines) = if self.fit {
            let fit = Fit::run(&scenario, self.holdout)?;
            let lines = report::fit_lines(&scenario, &fit);
            (report::fit_doc(&scenario, &fit), report::fit_json(&scenario, &fit), fit.backtest, lines)
        } else {
            let backtest = Backtest::run(&scenario)?;
            (report::doc(&backtest), report::json(&backtest), backtest, None)
        };
        if let Some(mut files) = files {
            files.add("backtest.json", terminal::json_text(&json))?;
            files.add_chart("backtest", &report::chart(&backtest))?;
            files.add("report.html", doc.to_html())?;
            lines.into_iter().try_for_each(|lines| files.add("fit.yaml", lines))?;
            files.commit()?;
        }
        self.format.print(|| doc, || json)?;
        Ok(Status::Fine)
    }
}

fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text)).and_then(|number| number.parse::<f64>().ok());
    number
        .filter(|number| (0.0..=90.0).contains(number))
        .map(|number| number / 100.0)
        .ok_or("write a share from 0% to 90%")
}
