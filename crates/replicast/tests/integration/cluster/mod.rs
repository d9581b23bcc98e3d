//! Nodes, the scheduler and the cluster-autoscaler.

mod driver;
mod generated;
mod invariants;
mod losses;
mod oracle;
mod recordings;
mod scale_down;
mod scale_up;
mod scheduling;
mod story;
