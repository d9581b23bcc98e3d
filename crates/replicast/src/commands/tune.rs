//! `replicast tune`.

use std::fs;
use std::path::Path;

use replicast_report::tune::{PATCH_MARK, charts, doc, json, patch_files};
use replicast_study::tune::{Patches, Tuner, Tuning};

use crate::files::Files;
use crate::load::ScenarioArgs;
use crate::options::{FormatOption, JobsOption, OutOption, RunsOption};
use crate::progress::Progress;
use crate::{Result, Status, terminal};

/// Search for HPA settings that cost less and are no riskier, and write a patch
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast tune -f k8s/ --cpu cpu.csv --out out
  replicast tune checkout.yaml --set 'tune.require=[checkout.longestOverload < 1m]'
  replicast tune checkout.yaml --set 'tune.keep=[\"hpa/checkout:spec.minReplicas\"]'

The search sees the first 70% of the trace. If its pick fails on the rest, there is no patch.")]
pub(super) struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    runs: RunsOption,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let scenario = self.scenario.load()?;
        let files = self.out.open(scenario.files())?;
        let tuner = Tuner::new(&scenario, self.runs.runs as usize)?;
        jobs.start(tuner.budget());
        let progress = Progress::new(tuner.budget());
        let tuning = tuner.run(|| progress.step())?;
        drop(progress);
        let patches = Patches::new(&scenario, &tuning.settings)?;
        if let Some((files, folder)) = files.zip(self.out.out.as_deref()) {
            write(&tuning, &patches, files, folder)?;
        }
        self.format.print(|| doc(&tuning, &patches, &[]), || json(&tuning))?;
        self.out.announce();
        Ok(if tuning.best().is_some() { Status::Fine } else { Status::Unmet })
    }
}

fn write(tuning: &Tuning, patches: &Patches, mut files: Files, folder: &Path) -> Result<()> {
    let (charts, patch_files) = (charts(tuning), patch_files(patches)?);
    files.add("summary.json", terminal::json_text(&json(tuning)))?;
    files.add("report.html", doc(tuning, patches, &charts).to_html())?;
    charts.iter().try_for_each(|(stem, chart)| files.add_chart(stem, chart))?;
    patch_files.iter().try_for_each(|(name, text)| files.add(name, text))?;
    files.commit()?;

    // An earlier run's patch beside this run's report would pass for its advice.
    let written: std::collections::BTreeSet<_> = patch_files.iter().map(|(name, _)| folder.join(name)).collect();
    let others = folder.join("patches").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for path in others.chain([folder.join("patch.yaml")]).filter(|path| !written.contains(path)) {
        if fs::read_to_string(&path).is_ok_and(|text| text.starts_with(PATCH_MARK)) && fs::remove_file(&path).is_ok() {
            terminal::note(format!("removed {}, the advice of an earlier run", path.display()));
        }
    }
    Ok(())
}
