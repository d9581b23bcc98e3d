//! The behaviour of the libraries and of the command line, a file for each subject.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod admission;
mod api_server;
mod cluster;
mod controller_flags;
mod engine_invariants;
mod bad_scenarios;
mod decide;
mod explain;
mod findings;
mod hpa_manifests;
mod hpa_recordings;
mod import;
mod init;
mod parsers;
mod scenario_files;
mod scenario_format;
mod settings;
mod inspect_manifests;
mod keda;
mod keda_properties;
mod browser;
mod command_line;
mod rendering;
mod run_results;
mod support;
mod trace_formats;
mod trace_properties;
mod tuning;
mod workloads;
mod expectations;
mod regression_checks;
mod what_if;
mod backtest;
