//! Reads manifests, traces and scenarios into a checked replicast plan.

mod problem;
