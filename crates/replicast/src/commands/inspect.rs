//! `replicast inspect`.

use std::path::PathBuf;

use replicast_input::trace::{TraceFile, TraceOptions, looks_like_trace};
use replicast_input::{Document, Inventory, file_name, is_stdin, read_text};
use replicast_report::{manifests, trace};

use crate::options::{Format, FormatOption};
use crate::{Result, Status, terminal};

/// The most series of one file that are listed.
const MOST_LISTED: usize = 40;

/// Show how a manifest or a trace is read
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast inspect k8s/checkout.yaml
  replicast inspect export.csv --column checkout
  replicast inspect pods.csv --sum 'checkout-*' --counter")]
pub(super) struct Args {
    /// A trace (CSV or JSON), or a file or folder of manifests; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let name = file_name(&self.file);
        if self.file.is_file() || is_stdin(&self.file) {
            let text = read_text(&self.file)?;
            let is_yaml = self.file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
            if !is_yaml && looks_like_trace(&text) {
                self.show_trace(&TraceFile::parse(&self.file, text)?)?;
            } else {
                self.show_manifests(&name, &Document::parse(name.clone(), text)?)?;
            }
        } else {
            self.show_manifests(&name, &Document::read(&self.file)?)?;
        }
        Ok(Status::Fine)
    }

    fn show_manifests(&self, name: &str, documents: &[Document]) -> Result<()> {
        let inventory = Inventory::of(name, documents)?;
        terminal::warn(&inventory.warnings);
        self.format.print(|| manifests::doc(name, &inventory), || manifests::json(&inventory))
    }

    fn show_trace(&self, file: &TraceFile) -> Result<()> {
        let (name, columns) = (file_name(&self.file), file.columns());
        let unchosen = self.trace.column.is_none() && self.trace.sum.is_none();
        if unchosen && file.needs_choice() && self.format.format != Format::Json {
            let read =
                |column: &str| file.series(&TraceOptions { column: Some(column.to_owned()), ..self.trace.clone() });
            let series: Vec<_> = columns.iter().take(MOST_LISTED).map(|&column| (column, read(column))).collect();
            if let Some((_, Err(error))) = series.first().filter(|_| series.iter().all(|(_, trace)| trace.is_err())) {
                return Err(error.clone());
            }
            return self.format.print(|| trace::overview(&name, &series, columns.len()), Default::default);
        }
        let series = file.series(&self.trace)?;
        if self.format.format == Format::Json {
            terminal::warn(series.warnings(&self.file));
        }
        let others = if unchosen { columns.len().saturating_sub(1) } else { 0 };
        self.format.print(|| trace::doc(&name, &series, others), || trace::json(&series))
    }
}
