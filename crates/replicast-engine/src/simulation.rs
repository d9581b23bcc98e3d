//! The main loop.
#![allow(unused_variables, clippy::todo)]

use replicast_cluster::Cluster;
use replicast_model::{Pace, Plan, Time, WorkloadId};

use crate::{Counts, Flow, HpaSync, Observer, Totals};

/// Runs a plan to its end.
pub fn run(plan: &Plan, observer: &mut dyn Observer) -> Totals {
    todo!()
}

/// A run that can be stopped and looked into.
pub struct Simulation<'a>(&'a Plan);

impl<'a> Simulation<'a> {
    /// The state at time 0, before anything has run.
    pub fn new(plan: &'a Plan, pace: Pace, observer: &'a mut dyn Observer) -> Self {
        todo!()
    }
    /// Runs everything up to and including `time`, and at most to the end.
    pub fn run_until(&mut self, time: Time) {
        todo!()
    }
    /// The totals so far.
    pub fn totals(&self) -> Totals {
        todo!()
    }
    /// Runs to the end.
    pub fn finish(self) -> Totals {
        todo!()
    }
    /// A workload's counts now.
    pub fn counts(&self, workload: WorkloadId) -> Counts {
        todo!()
    }
    /// A workload's rates now.
    pub fn flow(&self, workload: WorkloadId) -> Flow {
        todo!()
    }
    /// The latest sync of a workload's HPA.
    pub fn latest_sync(&self, workload: WorkloadId) -> Option<HpaSync<'_>> {
        todo!()
    }
    /// The nodes and placements now.
    pub fn cluster(&self) -> &Cluster {
        todo!()
    }
}
