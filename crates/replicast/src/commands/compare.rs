//! `replicast compare`.

use std::path::PathBuf;

use replicast_input::{Cache, Error, Location, Scenario, Setting, file_name};
use replicast_report::chart::Chart;
use replicast_report::{comparison_doc, comparison_json, overlays};
use replicast_study::SideBySide;

use crate::load::LoadArgs;
use crate::options::{FormatOption, JobsOption, OutOption, RunsOption};
use crate::{Result, Status, terminal};

/// Put scenarios, or one scenario's variants, side by side
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast compare checkout.yaml                      Its variants against it
  replicast compare checkout.yaml --try hpa/checkout:spec.minReplicas=2 --runs 20
  replicast compare before.yaml after.yaml --format markdown")]
pub(super) struct Args {
    /// The base, and any others. One scenario alone is compared with its variants
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// Compare with this variant of the base, and not with all
    #[arg(long, value_name = "NAME")]
    variant: Vec<String>,
    /// Compare with the base under this one setting, and not with its variants
    #[arg(long = "try", value_name = "PATH=VALUE")]
    tries: Vec<String>,
    #[command(flatten)]
    runs: RunsOption,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
    #[command(flatten)]
    load: LoadArgs,
}

impl Args {
    pub(super) fn run(self, jobs: JobsOption) -> Result<Status> {
        let scenarios = self.scenarios()?;
        terminal::warn(replicast_study::distinct_warnings(scenarios.iter().map(|(_, scenario)| scenario)));
        let files = self.out.open(scenarios.iter().flat_map(|(_, scenario)| scenario.files()))?;
        jobs.start(scenarios.len() * self.runs.runs as usize);
        let comparison = SideBySide::run(scenarios, self.runs.runs as usize)?;
        self.format.print(|| comparison_doc(&comparison, Vec::new()), || comparison_json(&comparison))?;
        if let Some(mut files) = files {
            let timelines = overlays(&comparison);
            if let Some(chart) = timelines.first().cloned().map(Chart::from) {
                files.add_chart("timeline", &chart)?;
            }
            let doc = comparison_doc(&comparison, timelines);
            files.add("summary.json", terminal::json_text(&comparison_json(&comparison)))?;
            files.add("report.md", doc.to_markdown())?;
            files.add("report.html", doc.to_html())?;
            files.commit()?;
            self.out.announce();
        }
        Ok(Status::Fine)
    }

    /// What is compared, each with its name, the base first.
    fn scenarios(&self) -> Result<Vec<(String, Scenario)>> {
        let (options, cache) = (self.load.options()?, Cache::default());
        let loaded = self.scenarios.iter().map(|path| Scenario::load(path, &options, &cache));
        let mut all = loaded.collect::<Result<Vec<_>>>()?;
        let base = all.first().cloned().ok_or_else(|| Error::new("give a scenario"))?;
        if !self.variant.is_empty() {
            let variants = base.variants()?;
            for name in &self.variant {
                all.push(crate::load::variant(&variants, name)?);
            }
        } else if all.len() == 1 && self.tries.is_empty() {
            all.extend(base.variants()?);
        }
        let mut named: Vec<_> = all.into_iter().map(|scenario| (scenario.plan().name.to_string(), scenario)).collect();
        for text in &self.tries {
            let setting: Setting = text.parse()?;
            let field = setting.path.rsplit(['.', ':']).next().unwrap_or_default();
            let name = format!("{field}={}", text.get(setting.path.len() + 1..).unwrap_or_default());
            named.push((name, base.with(std::slice::from_ref(&setting))?));
        }
        if named.len() < 2 {
            return Err(Error::new("there is nothing to compare this scenario with: it has no `variants`")
                .at(Location::file(base.path().map(file_name).unwrap_or_default()))
                .help("add `variants`, name a second scenario, or give a setting with `--try PATH=VALUE`"));
        }
        Ok(named)
    }
}
