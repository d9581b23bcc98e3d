//! The work that is offered to a workload, and what becomes of it.

mod gauge;
mod history;
mod jobs;
mod tally;
mod traffic;

pub(crate) use gauge::{Gauge, Gauges};
pub(crate) use history::{History, Segment};
pub(crate) use jobs::JobQueue;
pub(crate) use traffic::Traffic;
