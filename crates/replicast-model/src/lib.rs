//! The vocabulary of replicast: time, quantities, Kubernetes specs and the [`Plan`] of a run.
//!
//! Nothing here does I/O or knows YAML. API versions and server-side defaults are resolved before a value gets here.

mod autoscaler;
mod delay;
mod hpa;
mod keda;
mod node;
mod pace;
mod part;
mod plan;
mod pod;
mod policy;
mod quantity;
mod random;
mod reason;
mod release;
mod selector;
mod signal;
mod time;
mod usage;
mod workload;

pub use autoscaler::*;
pub use delay::*;
pub use hpa::*;
pub use keda::*;
pub use node::*;
pub use pace::*;
pub use plan::*;
pub use pod::*;
pub use policy::*;
pub use quantity::*;
pub use random::*;
pub use reason::*;
pub use release::*;
pub use selector::*;
pub use signal::*;
pub use time::*;
pub use usage::*;
pub use workload::*;
