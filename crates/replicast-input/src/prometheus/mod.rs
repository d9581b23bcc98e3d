//! History from Prometheus's HTTP API, as tables that a scenario can name.

mod client;
mod import;
mod options;
mod queries;
pub(crate) mod reply;

pub use import::{Import, Imported, import};
pub use options::ImportOptions;
