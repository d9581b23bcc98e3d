//! The behaviour of the libraries and of the command line, a file for each subject.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cluster;
mod engine_invariants;
mod import;
mod support;
mod trace_formats;
mod trace_properties;
mod workloads;
