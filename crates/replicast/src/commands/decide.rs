//! `replicast decide`.

use std::path::PathBuf;

use replicast_input::Error;
use replicast_input::snapshot::{Snapshot, SnapshotOptions, recorded_cases};
use replicast_input::trace::parse_timestamp;
use replicast_model::Time;
use replicast_report::{Doc, voice};

use crate::options::{Format, FormatOption};
use crate::{Result, Status, terminal};

/// Say what an HPA decides for a snapshot of a live cluster, and why
///
/// The files hold whatever you have: HPAs, their workloads and pods, and replies of the metrics APIs. An HPA with its
/// status is enough. What had to be assumed is listed with the answer.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kubectl get hpa web -o yaml | replicast decide -
  kubectl get hpa,deploy,pods -o yaml > objects.yaml
  kubectl get --raw /apis/metrics.k8s.io/v1beta1/namespaces/default/pods > metrics.json
  replicast decide objects.yaml metrics.json --set hpa/web:spec.maxReplicas=20")]
pub(super) struct Args {
    /// Files, folders or globs, or - for standard input
    #[arg(value_name = "FILE", required_unless_present_any = ["steps", "filename"])]
    files: Vec<PathBuf>,
    /// More files, as kubectl takes them
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// Only this HPA
    #[arg(long, value_name = "NAME")]
    hpa: Option<String>,
    /// The target's replica count [default: from the files]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    replicas: Option<i32>,
    /// When the snapshot was taken [default: the newest time in it]
    #[arg(long, value_name = "DATE", value_parser = date)]
    at: Option<Time>,
    /// Change an object (hpa/web:spec.minReplicas=2), cluster.version or cluster.controllerManager.FLAG
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Replay recorded syncs instead: JSON Lines, a case to a line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "filename", "hpa", "replicas", "at", "set"])]
    steps: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
}

fn date(text: &str) -> Result<Time> {
    parse_timestamp(text).ok_or_else(|| Error::new("write a date like 2026-11-27T10:42:15Z"))
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        if let Some(path) = &self.steps {
            let cases = recorded_cases(path)?;
            if self.format.format == Format::Json {
                cases.iter().try_for_each(|case| terminal::print(format!("{}\n", voice::steps_json(case))))?;
            } else {
                let mut doc = Doc::new();
                for case in &cases {
                    doc.append(voice::steps_doc(case));
                }
                self.format.print(|| doc, serde_json::Value::default)?;
            }
            return Ok(Status::Fine);
        }
        let settings = self.set.iter().map(|setting| setting.parse()).collect::<Result<_>>()?;
        let options = SnapshotOptions { hpa: self.hpa, replicas: self.replicas, time: self.at, settings };
        let snapshot = Snapshot::read(&[self.files, self.filename].concat(), &options)?;
        terminal::warn(&snapshot.warnings);
        self.format.print(|| voice::snapshot_doc(&snapshot.hpas), || voice::snapshot_json(&snapshot.hpas))?;
        Ok(Status::Fine)
    }
}
