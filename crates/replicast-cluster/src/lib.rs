//! Nodes, the Kubernetes scheduler and the cluster-autoscaler, with no clock of their own.
//!
//! The owner of a [`Cluster`] tells it about pods and the time, runs it when [`Cluster::next_deadline`] says, and takes
//! its [`Notice`]s. Inside, the `world` holds the nodes, pods and budgets, and its `ledger` what each node has left.
//! The `scheduler` and the `autoscaler` act on the world and know nothing of each other, apart from the filters.

mod autoscaler;
mod class;
mod cluster;
mod event;
mod ledger;
mod notice;
mod queue;
mod requests;
mod scheduler;
mod status;
mod why;
mod world;

pub use cluster::Cluster;
pub use event::*;
pub use notice::*;
pub use status::*;
pub use why::*;
