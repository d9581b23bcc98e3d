//! `replicast import`.

use std::path::PathBuf;
use std::time::SystemTime;

use replicast_input::Error;
use replicast_input::prometheus::{ImportOptions, import};
use replicast_model::Time;
use replicast_report::{csv_line, imported};

use crate::files::Files;
use crate::options::FormatOption;
use crate::{Result, Status, terminal};

/// Pull a workload's history from Prometheus into files that a scenario can name
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  replicast import http://localhost:9090 -n shop --workload checkout --from 14d --out history
  replicast import https://example.com/prometheus --token-env TOKEN --out history \\
      --query 'load=sum(rate(http_requests_total{app=\"checkout\"}[1m]))'")]
pub(super) struct Args {
    /// The folder to write to
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Replace the files of an earlier import
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    options: ImportOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        // Prometheus may have dropped that history since.
        let mut paths = self.options.file_names()?.into_iter().map(|name| self.out.join(name));
        if let Some(earlier) = paths.find(|path| !self.force && path.exists()) {
            return Err(Error::new(format!("`{}` is already there", earlier.display()))
                .help("choose another --out, or add --force to replace it"));
        }
        let mut files = Files::in_folder(&self.out, self.options.token_file.iter().chain(&self.options.ca_file))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(Time::ZERO, |since| Time::from_secs(since.as_secs() as i64));
        let found = import(&self.options, now, &|line| terminal::note(line))?;
        for table in &found.files {
            let mut lines = std::iter::once(table.header.clone()).chain(table.rows()).map(csv_line);
            files.add_with(&table.name, |file| lines.try_for_each(|line| file.write_all(&line)))?;
        }
        files.commit()?;
        terminal::warn(&found.warnings);
        self.format.print(|| imported::doc(&found, &self.out), || imported::json(&found, &self.out))?;
        Ok(Status::Fine)
    }
}

/// Leaves the options out, since they may hold secrets.
impl std::fmt::Debug for Args {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Args").field("out", &self.out).finish_non_exhaustive()
    }
}
