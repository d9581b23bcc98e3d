//! What `run` prints and writes.

mod answer;
mod charts;
mod events;
mod json;
mod reasons;
mod replay;
mod summary;
mod tables;
mod timeline_csv;

pub(crate) use charts::all_nodes;
pub(crate) use json::add_ranges;
pub(crate) use reasons::decision_notes;
pub use json::{run_json, summary_json};
pub use replay::Replay;
pub use summary::{Length, summary};
pub use timeline_csv::{TimelineFile, timeline_files};
