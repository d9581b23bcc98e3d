//! The behaviour of the libraries and of the command line, a file for each subject.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod admission;
mod api_server;
mod backtest;
mod bad_scenarios;
mod browser;
mod cluster;
mod command_line;
mod controller_flags;
mod decide;
mod docs;
mod engine_invariants;
mod expectations;
mod explain;
mod findings;
mod hpa_manifests;
mod hpa_recordings;
mod import;
mod init;
mod inspect_manifests;
mod keda;
mod keda_properties;
mod parsers;
mod regression_checks;
mod rendering;
mod run_results;
mod scenario_files;
mod scenario_format;
mod settings;
mod sound_checks;
mod support;
mod trace_formats;
mod trace_properties;
mod tuning;
mod what_if;
mod workloads;
