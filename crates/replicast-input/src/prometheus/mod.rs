//! History from Prometheus's HTTP API.

pub(crate) mod reply;
