//! The options that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use replicast_report::Doc;
use serde_json::Value;

use crate::files::Files;
use crate::{Result, terminal};

/// `--format`.
#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct FormatOption {
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl FormatOption {
    /// Prints a result in the format that was asked for. Only that form of it is made.
    pub(crate) fn print(self, doc: impl FnOnce() -> Doc, json: impl FnOnce() -> Value) -> Result<()> {
        match self.format {
            Format::Text => terminal::print_doc(&doc()),
            Format::Json => terminal::print(terminal::json_text(&json())),
            Format::Markdown => terminal::print(doc().to_markdown()),
        }
    }
}

/// `--out`.
#[derive(Clone, Debug, Args)]
pub(crate) struct OutOption {
    /// Also write the result, its plots and report.html to this folder
    #[arg(long, short, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
}

impl OutOption {
    /// The files of the folder, if one was given. Call it before the work, so that a bad folder fails at once.
    pub(crate) fn open(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Option<Files>> {
        self.out.as_deref().map(|folder| Files::in_folder(folder, inputs)).transpose()
    }

    /// Says where the report went, if a folder was given.
    pub(crate) fn announce(&self) {
        if let Some(folder) = &self.out {
            terminal::note(format!("Wrote {} and the files beside it.", folder.join("report.html").display()));
        }
    }
}

/// `--runs`.
#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct RunsOption {
    /// Run with N seeds and controller offsets, and report ranges
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub(crate) runs: u32,
}

/// `--jobs`, which every command takes.
#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct JobsOption {
    /// Use at most N threads [default: one for each core]
    #[arg(long, short, global = true, display_order = 500, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl JobsOption {
    /// Makes the limit hold for the reading of large files too.
    pub(crate) fn limit_reading(self) {
        self.jobs.into_iter().for_each(|jobs| replicast_input::limits::limit_threads(jobs.into()));
    }

    /// Sizes rayon's pool for so many tasks. The calling thread is one of its workers, so one task starts no thread.
    pub(crate) fn start(self, tasks: usize) {
        let cores =
            || self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
        let threads = if tasks > 1 { cores().min(tasks) } else { 1 };
        // A pool that has already been started stays as it is.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global();
    }
}
