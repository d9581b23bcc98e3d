//! The discrete-event engine that replays a [`Plan`](replicast_model::Plan) through the Kubernetes autoscalers.
//!
//! [`run`] gives a plan's [`Totals`], and shows what happens on the way to an [`Observer`]. A [`Simulation`] can be
//! stopped and looked into.
//!
//! Time moves from one instant at which something can change to the next. At one instant the order is: scenario events
//! and trace rows, pod and node lifecycles, scrapes, KEDA's polls, HPAs, workload controllers, the scheduler, the cluster-autoscaler.

mod actions;
mod agenda;
mod autoscaling;
mod controllers;
mod initial;
mod keda;
mod kubelet;
mod ledger;
mod load;
mod metrics;
mod observer;
mod pod;
mod quota;
mod revision;
mod script;
mod simulation;
mod survey;
mod totals;
mod workload;
mod world;

pub use observer::*;
pub use simulation::{Simulation, run};
pub use totals::*;
