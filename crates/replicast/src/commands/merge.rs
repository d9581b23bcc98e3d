//! `replicast merge`.

use std::path::{Path, PathBuf};

use replicast_input::{Error, Location, file_name, read_text};
use replicast_study::sweep::Merger;

use crate::options::{FormatOption, OutOption};
use crate::{Result, Status};

/// Join the shards of a sweep into its result
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast merge shards/ --out out
  kubectl logs --selector job-name=JOB --tail=-1 | replicast merge -

The result is the same, byte for byte, as that of the sweep in one piece.")]
pub(super) struct Args {
    /// What `sweep --shard` printed or wrote: files, folders, or - for standard input
    #[arg(required = true, value_name = "SHARDS")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    out: OutOption,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let paths = self.shards.iter().map(|path| shard_files(path)).collect::<Result<Vec<_>>>()?.concat();
        let files = self.out.open(&paths)?;
        let mut merger = Merger::default();
        for path in &paths {
            merger.add(&file_name(path), &read_text(path)?)?;
        }
        super::sweep::show(&merger.finish()?, self.format, files).inspect(|_| self.out.announce())
    }
}

/// A file itself, or the shards that `--out` wrote into a folder.
fn shard_files(path: &Path) -> Result<Vec<PathBuf>> {
    let Ok(entries) = path.read_dir() else { return Ok(vec![path.to_owned()]) };
    let is_shard = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("shard-"));
    let mut found: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_shard).collect();
    found.sort();
    if found.is_empty() {
        let error = Error::new("this folder has no file named shard-*").at(Location::file(file_name(path)));
        return Err(error.help("name the files themselves; if their sweep was stopped, run it again to finish"));
    }
    Ok(found)
}
