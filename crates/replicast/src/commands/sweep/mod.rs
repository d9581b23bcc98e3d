//! `replicast sweep`.

mod job;
mod journal;

use replicast_input::Error;
use replicast_report::sweep::{LikeRun, SweepReport};
use replicast_study::sweep::{Rows, Shard, Sweep, Swept};

use self::journal::JournalFile;
use crate::files::Files;
use crate::load::ScenarioArgs;
use crate::options::{FormatOption, JobsOption, OutOption, RunsOption};
use crate::progress::Progress;
use crate::{Result, Status, terminal};

/// Run every point of a scenario's `sweep` grid, and show the best
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast sweep checkout.yaml --out out
  replicast sweep checkout.yaml --shard 0/4 > shard-0.jsonl
  replicast sweep checkout.yaml --emit-job --shards 16 --image IMAGE > job.yaml

With --out, a sweep that was stopped goes on from the runs that finished: give the same command again.")]
pub(super) struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Run only the I-th of N shares of the grid, from 0, and print it (or with --out write it) for `merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    job: job::JobArgs,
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
        let sweep = Sweep::new(&scenario, self.runs.runs as usize)?;
        if self.job.emit_job {
            return self.job.emit(&scenario, sweep.layout(), self.format);
        }
        let files = self.out.open(scenario.files())?;
        let mut rows = Rows::new(sweep.layout(), self.shard.unwrap_or(Shard::WHOLE));
        let mut journal =
            self.out.out.as_deref().map(|folder| JournalFile::open(folder, sweep.layout(), &mut rows)).transpose()?;
        let left = rows.missing().count();
        jobs.start(left);
        let progress = Progress::new(left);
        let swept = sweep.run(
            rows,
            |row| {
                progress.step();
                journal.as_mut().map_or(Ok(()), |journal| journal.add(row))
            },
            LikeRun,
        )?;
        drop(progress);
        let status = match self.shard {
            Some(_) => hand_over(&swept, files)?,
            None => show(&swept, self.format, files).inspect(|_| self.out.announce())?,
        };
        journal.into_iter().for_each(JournalFile::remove);
        Ok(status)
    }
}

/// Prints or writes a shard. Whether any point meets the requirements is for `merge` to say.
fn hand_over(swept: &Swept, files: Option<Files>) -> Result<Status> {
    let shard = swept.rows.shard();
    if let Some(mut files) = files {
        let name = format!("shard-{}-of-{}.jsonl", shard.index(), shard.count());
        files.add_with(&name, |file| swept.write_shard(file))?;
        files.commit()?;
        terminal::note(format!("wrote {name}; `replicast merge` joins the shards"));
    } else {
        let mut bytes = Vec::new();
        swept.write_shard(&mut bytes).map_err(|error| Error::new(format!("cannot write the shard: {error}")))?;
        terminal::print(bytes)?;
    }
    Ok(Status::Fine)
}

/// Prints a whole sweep, and writes its files.
pub(super) fn show(swept: &Swept, format: FormatOption, files: Option<Files>) -> Result<Status> {
    if let Some((_, why)) = swept.rejection.as_ref().filter(|_| swept.rows.ran().next().is_none()) {
        return Err(Error::new(format!("every point of the grid is rejected; the first: {why}")));
    }
    let report = SweepReport::new(swept);
    if let Some(mut files) = files {
        let charts = report.charts();
        files.add("summary.json", terminal::json_text(&report.json()))?;
        files.add_with("runs.csv", |file| report.write_csv(file))?;
        files.add("report.html", report.doc(&charts).to_html())?;
        charts.iter().try_for_each(|(stem, chart)| files.add_chart(stem, chart))?;
        files.commit()?;
    }
    format.print(|| report.doc(&[]), || report.json())?;
    Ok(if report.best().is_some() { Status::Fine } else { Status::Unmet })
}
