//! The discrete-event engine that replays a [`Plan`](replicast_model::Plan) through the Kubernetes autoscalers.

mod observer;
mod simulation;
mod totals;

pub use observer::*;
pub use simulation::{Simulation, run};
pub use totals::*;
