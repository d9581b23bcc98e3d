//! `--runs N`: the same plan under other seeds and other phases of the control loops.

use rayon::prelude::*;
use replicast_engine::Totals;
use replicast_model::{Duration, Offsets, Plan, Stream};

use crate::Measure;

/// What sets one of several runs apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trial {
    /// The seed.
    pub seed: u64,
    /// When the control loops first run.
    pub offsets: Offsets,
}

impl Trial {
    /// The run with this index. The first, 0, is the plan as it stands.
    pub fn nth(plan: &Plan, index: usize) -> Self {
        if index == 0 {
            return Self { seed: plan.seed, offsets: plan.offsets };
        }
        let seed = plan.seed.wrapping_add(index as u64);
        let within = |name, period: Duration| {
            let seconds = (period.millis() / 1000).max(1).unsigned_abs();
            Duration::from_secs(Stream::new(seed).named(name).below(0, seconds) as i64)
        };
        let hpa = within("hpa offset", plan.hpa.sync_period);
        let autoscaler = within("autoscaler offset", plan.cluster.autoscaler.scan_interval);
        Self { seed, offsets: Offsets { hpa, autoscaler } }
    }

    /// The plan of this run.
    pub fn plan(self, plan: &Plan) -> Plan {
        Plan { seed: self.seed, offsets: self.offsets, ..plan.clone() }
    }

    /// The options that repeat this run.
    pub fn options(self) -> String {
        let Self { seed, offsets: Offsets { hpa, autoscaler } } = self;
        format!("--seed {seed} --set cluster.offsets.hpa={hpa} --set cluster.offsets.autoscaler={autoscaler}")
    }
}

/// The least, mean and largest value of a total over several runs.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Range {
    /// The least.
    pub min: f64,
    /// The mean.
    pub mean: f64,
    /// The largest.
    pub max: f64,
}

/// The totals of several runs of one plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranges(Vec<Totals>);

impl Ranges {
    /// Makes so many runs, on all cores.
    pub fn over(plan: &Plan, runs: usize) -> Self {
        let run = |index| replicast_engine::run(&Trial::nth(plan, index).plan(plan), &mut ());
        Self((0..runs.max(1)).into_par_iter().map(run).collect())
    }

    /// Of runs that were made already, at least one.
    pub fn of(totals: Vec<Totals>) -> Self {
        Self(totals)
    }

    /// Each run's totals, in the order of [`Trial::nth`].
    pub fn totals(&self) -> &[Totals] {
        &self.0
    }

    /// The range of one total.
    pub fn range(&self, measure: Measure) -> Range {
        let values = || self.0.iter().map(|totals| measure.read(totals));
        let (min, max) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
        // Rounding must not put the mean of equal values outside them.
        Range { min, mean: (values().sum::<f64>() / self.0.len() as f64).max(min).min(max), max }
    }
}
