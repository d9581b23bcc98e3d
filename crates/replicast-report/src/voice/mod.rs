//! The words for what the controllers decided. Every command says the same thing in the same way.
//!
//! The strings here hold users' names as they are: whatever prints them escapes them for its medium.

mod cluster;
mod decision;
mod events;
mod findings;
pub mod keda;
mod metric;
mod quantity;

pub use decision::{binding_name, decision_line};
pub(crate) use decision::policy;
pub(crate) use metric::with_target as metric_with_target;
pub use events::{EventWords, cluster_events, sync_events, workload_events};
pub use findings::{FindingWords, finding};

use crate::human::{self, count};

/// A list in a sentence; of a long one, the first few.
fn list<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    human::list(items, 6)
}
