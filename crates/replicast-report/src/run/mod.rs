//! What `run` prints and writes.

mod answer;
mod charts;
mod events;
mod json;
mod notes;
mod reasons;
mod replay;
mod summary;
mod tables;
mod timeline_csv;

pub(crate) use charts::all_nodes;
pub(crate) use json::add_ranges;
pub use json::{run_json, summary_json};
pub(crate) use notes::decision_notes;
pub use replay::Replay;
pub use summary::{Length, summary};
pub use timeline_csv::{TimelineFile, timeline_files, timelines_beside};
