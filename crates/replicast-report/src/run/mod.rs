//! What `run` prints and writes.

mod timeline_csv;

pub use timeline_csv::{TimelineFile, timeline_files};
