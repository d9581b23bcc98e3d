//! `replicast test`.

use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use replicast_input::{Error, LoadOptions, file_name};
use replicast_report::SuiteReport;
use replicast_report::human::{count, list};
use replicast_study::{Run, Suite, SuiteOptions};

use crate::files::Files;
use crate::load::LoadArgs;
use crate::options::{Format, FormatOption, JobsOption, RunsOption};
use crate::{Result, Status, terminal};

/// Check the `expect` of every scenario found, and of its variants
#[derive(Debug, clap::Args)]
#[command(
    after_help = "\
Examples:
  replicast test scenarios
  helm template chart | replicast test scenarios -f - --baseline baselines --junit junit.xml
  replicast test scenarios --save-baseline baselines

Exit status: 0 every expectation holds, 1 one does not, 2 bad input or nothing to check.",
    mut_arg("runs", |runs| runs.help("Run with N seeds and controller offsets; an expectation must hold in all"))
)]
pub(super) struct Args {
    /// Scenario files, or folders and globs to look for them in
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check only those with this in their name (SCENARIO or SCENARIO/VARIANT) or path
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Give `baseline` its values from this folder, and show the totals that moved
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Write each scenario's totals to this folder
    #[arg(long, value_name = "DIR")]
    save_baseline: Option<PathBuf>,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the result as Markdown, for a job summary or a comment
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Mark failing lines with GitHub annotations
    #[arg(long, env = "GITHUB_ACTIONS", hide_env_values = true, value_parser = FalseyValueParser::new())]
    github: bool,
    /// Write the report of each failing scenario to a folder in this one
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    runs: RunsOption,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    load: LoadArgs,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let options = SuiteOptions {
            load: self.load.options()?,
            filters: self.filter.clone(),
            runs: self.runs.runs as usize,
            baselines: self.baseline.clone(),
            save_to: self.save_baseline.clone(),
        };
        jobs.start(usize::MAX);
        let suite = Suite::run(&self.paths, &options)?;
        terminal::warn(&suite.warnings);
        if suite.errors.is_empty() && suite.checks() == 0 && suite.baselines.is_empty() {
            return Err(self.nothing_to_check(&suite));
        }
        let report = SuiteReport { suite: &suite, options: &self.words(&options.load) };
        match self.format.format {
            Format::Text if suite.cases.is_empty() => {}
            Format::Text => {
                let (before, after) = self.github.then(|| report.command_guard()).flatten().unwrap_or_default();
                terminal::print(before)?;
                terminal::print_doc(&report.text())?;
                terminal::print(after)?;
            }
            _ => self.format.print(|| report.summary(), || report.json())?,
        }
        if self.github {
            // The runner reads both streams, and JSON or Markdown must stay clean.
            let lines = report.annotations();
            if self.format.format == Format::Text {
                terminal::print(lines)?
            } else {
                lines.lines().for_each(terminal::note)
            }
        }
        suite.distinct_errors().for_each(terminal::error);
        self.write(report)?;
        match suite.errors.len() {
            0 if suite.failures() == 0 => Ok(Status::Fine),
            0 => Ok(Status::Unmet),
            _ => Ok(Status::Refused),
        }
    }

    fn nothing_to_check(&self, suite: &Suite) -> Error {
        let paths = list(self.paths.iter().map(|path| format!("`{}`", path.display())), 4);
        let (what, help) = match (suite.cases.is_empty(), self.filter.is_empty()) {
            (true, true) => (format!("there is no scenario in {paths}"), "`replicast init -f MANIFESTS` writes one"),
            (true, false) => (format!("no scenario in {paths} matches the filter"), "without --filter all are listed"),
            (false, _) => ("no scenario has an `expect`".to_owned(), "add one, such as `expect: [web.unserved < 1%]`"),
        };
        Error::new(format!("there is nothing to check: {what}")).help(help)
    }

    /// The options that a repeat of one run needs too.
    fn words(&self, load: &LoadOptions) -> Vec<String> {
        let paths = [
            ("-f", load.manifests.as_slice()),
            ("--overlay", &load.overlays),
            ("--baseline", self.baseline.as_slice()),
        ];
        let paths = paths
            .into_iter()
            .flat_map(|(flag, paths)| paths.iter().map(move |path| (flag, path.display().to_string())));
        let settings = load.settings.iter().map(|setting| ("--set", setting.to_string()));
        paths.chain(settings).flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }

    fn write(&self, report: SuiteReport<'_>) -> Result<()> {
        let suite = report.suite;
        if [&self.junit, &self.markdown, &self.out, &self.save_baseline].iter().all(|path| path.is_none()) {
            return Ok(());
        }
        let inputs = suite.cases.iter().flat_map(|tested| tested.case.scenario.files());
        let mut files = Files::new(inputs.chain(suite.errors.iter().map(|(file, _)| file.clone())));
        let mut notes = Vec::new();
        if let Some(path) = &self.junit {
            files.add(path, report.junit()?)?;
        }
        if let Some(path) = &self.markdown {
            files.add(path, report.summary().to_markdown())?;
        }
        for (out, tested) in self.out.iter().flat_map(|out| suite.cases.iter().map(move |tested| (out, tested))) {
            let Some((_, failure)) = tested.case.failures().next() else { continue };
            let (scenario, folder) = (&tested.case.scenario, out.join(&tested.folder));
            let plan = failure.trial.plan(scenario.plan());
            super::run::write(&Run::with(scenario, &plan, tested.case.clone()), &mut files, &folder)?;
            notes.push(format!("The report of {} is {}", tested.name, file_name(&folder.join("report.html"))));
        }
        match &self.save_baseline {
            Some(_) if !suite.errors.is_empty() => notes.push("No baseline was saved.".to_owned()),
            Some(folder) => {
                suite.baselines.iter().try_for_each(|(path, text)| files.add(folder.join(path), text))?;
                notes.push(format!("Saved {} in {}", count(suite.baselines.len(), "baseline"), folder.display()));
            }
            None => {}
        }
        files.commit()?;
        notes.into_iter().for_each(terminal::note);
        Ok(())
    }
}
