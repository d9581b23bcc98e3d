//! Reads manifests, traces and scenarios into a checked replicast plan.

mod document;
mod error;
mod hpa;
mod inventory;
mod keda;
pub mod limits;
mod objects;
mod path;
mod problem;
pub mod prometheus;
mod scenario;
pub mod snapshot;
mod source;
pub mod trace;

pub use document::{Document, find_files, to_yaml};
pub use error::{Error, Located, Location, Warning};
pub use hpa::hpa_as_v2;
pub use inventory::{Inventory, ListedAutoscaler, ListedWorkload, ObservedGroup};
pub use keda::threshold_keys;
pub use path::{FieldPath, Setting};
pub use problem::suggest;
pub use scenario::{
    Assumed, Assumption, Cache, Draft, Fact, LoadOptions, Observed, ObservedSeries, Parameter, Scaffold, Scenario,
    SweepSection, TuneSection, schema, workload_named,
};
pub use source::{file_name, is_stdin, read_text};
