//! A run's series as CSV.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use replicast_model::{Duration, Plan, Time, WorkloadId};
use replicast_study::{Recording, Series};
use serde_json::Value;

use crate::csv_line;

/// More workloads than this each get a file of their own.
const IN_ONE_FILE: usize = 20;
/// The scrapes of single workloads that are held in memory at once. A larger fleet is run once for each batch.
const BATCH_SCRAPES: i64 = 8_000_000;

/// A file of series that is ready to be written.
pub struct TimelineFile<'a> {
    /// Its path within the folder of results.
    pub path: PathBuf,
    plan: &'a Plan,
    recording: &'a Recording,
    series: Vec<Series>,
}

/// Hands over `timeline.csv` and, of a fleet, a file for each workload. What `recorded` lacks is run again.
pub fn timeline_files<E>(
    plan: &Plan,
    recorded: &Recording,
    mut each: impl FnMut(TimelineFile<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let workloads: Vec<_> = plan.each_workload().map(|(id, _)| id).collect();
    let record = |batch: &[WorkloadId]| {
        let mut recording = Recording::only(plan, batch.iter().copied());
        replicast_engine::run(plan, &mut recording);
        recording
    };
    let path = PathBuf::from("timeline.csv");
    if workloads.len() <= IN_ONE_FILE {
        let whole = workloads.iter().any(|id| recorded.workload(*id).is_none()).then(|| record(&workloads));
        let recording = whole.as_ref().unwrap_or(recorded);
        return each(TimelineFile { path, plan, recording, series: Series::all(plan).collect() });
    }
    each(TimelineFile { path, plan, recording: recorded, series: Series::of_groups(plan).collect() })?;
    let scrapes = plan.duration.millis() / plan.resolution.millis() + 1;
    for batch in workloads.chunks((BATCH_SCRAPES / scrapes).max(1) as usize) {
        let recording = &record(batch);
        for id in batch {
            let path = own_file(&plan.workloads[id.index()].name);
            each(TimelineFile { path, plan, recording, series: Series::of_workload(*id).collect() })?;
        }
    }
    Ok(())
}

/// The files of single workloads that were written beside a `summary.json`.
pub fn timelines_beside(summary: &str) -> Vec<PathBuf> {
    let summary: Value = serde_json::from_str(summary).unwrap_or_default();
    let workloads = summary["workloads"].as_object().filter(|workloads| workloads.len() > IN_ONE_FILE);
    workloads.into_iter().flat_map(|workloads| workloads.keys()).map(|name| own_file(name)).collect()
}

/// `shop/checkout` has `timelines/shop_checkout.csv`. No two names give the same file, even where case is ignored.
fn own_file(workload: &str) -> PathBuf {
    let safe = |(at, byte): (usize, u8)| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' => char::from(byte).to_string(),
        b'.' if at > 0 => ".".to_owned(),
        b'/' => "_".to_owned(),
        _ => format!("%{byte:02X}"),
    };
    Path::new("timelines").join(workload.bytes().enumerate().map(safe).collect::<String>() + ".csv")
}

impl TimelineFile<'_> {
    /// Writes the header and the rows.
    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&csv_line(
            ["t".to_owned()].into_iter().chain(self.series.iter().map(|series| series.name(self.plan))),
        ))?;
        let times = self.times();
        let mut columns: Vec<_> =
            self.series.iter().map(|series| self.recording.curve(*series).at_each(&times)).collect();
        let mut row = Vec::new();
        for time in &times {
            row.clear();
            serde_json::to_writer(&mut row, time)?;
            for value in columns.iter_mut().filter_map(Iterator::next) {
                row.push(b',');
                // Six decimals hide the noise of floating point, unless they would hide the value.
                match if value.abs() < 1e-3 { value } else { (value * 1e6).round() / 1e6 } {
                    whole if whole == (whole as i64) as f64 => serde_json::to_writer(&mut row, &(whole as i64))?,
                    value => serde_json::to_writer(&mut row, &value)?,
                }
            }
            row.push(b'\n');
            file.write_all(&row)?;
        }
        Ok(())
    }

    /// The start, the end, each change of a count, and each scrape that finds a smooth series changed.
    fn times(&self) -> Vec<Time> {
        let (end, resolution) = (self.plan.end(), self.plan.resolution);
        let mut times = vec![Time::ZERO, end];
        for series in &self.series {
            for piece in self.recording.curve(*series).pieces(Time::ZERO..end) {
                let first = piece.from.ceil_to(if series.is_count() { Duration::INSTANT } else { resolution });
                let later = (1..).map(|index| first + resolution * index);
                times.push(first.min(end));
                times.extend(later.take_while(|time| piece.first != piece.last && *time < piece.until));
            }
        }
        times.sort();
        times.dedup();
        times
    }
}
