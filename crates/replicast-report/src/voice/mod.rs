//! The words for what the controllers decided. Every command says the same thing in the same way.
//!
//! The strings here hold users' names as they are: whatever prints them escapes them for its medium.

mod account;
mod arithmetic;
mod cluster;
mod decide;
mod decision;
mod events;
mod explain;
mod findings;
pub(crate) mod keda;
mod metric;
mod nodes;
mod quantity;
mod status;
mod troubles;

pub use decide::{snapshot_doc, snapshot_json, steps_doc, steps_json};
pub(crate) use decision::policy;
pub use decision::{binding_name, decision_line};
pub use events::{EventWords, cluster_events, sync_events, workload_events};
pub(crate) use explain::workload_lines;
pub use explain::{explanation_doc, explanation_json};
pub use findings::{FindingWords, finding};
pub(crate) use metric::with_target as metric_with_target;
pub use nodes::{group_line, node_line, pending_line};

use crate::human::{self, count};

/// A list in a sentence; of a long one, the first few.
fn list<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    human::list(items, 6)
}
