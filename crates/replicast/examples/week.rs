//! Builds a plan, runs it under three CPU targets, and watches each run.
//!
//! `cargo run --example week`, from the repository's root.

use std::path::Path;

use replicast_engine::{Counts, Observer};
use replicast_input::{Cache, Error, LoadOptions, Scenario, Setting};
use replicast_model::{Time, WorkloadId};

/// Keeps the most pods that ever waited for a node at once.
struct MostPending(u32);

impl Observer for MostPending {
    fn counts(&mut self, _: Time, _: WorkloadId, counts: Counts) {
        self.0 = self.0.max(counts.pending);
    }
}

fn main() -> Result<(), Error> {
    let settings = vec!["duration=7d".parse()?, "workloads.checkout.load.repeat=true".parse()?];
    let options = LoadOptions { settings, ..LoadOptions::default() };
    let week = Scenario::load(Path::new("scenarios/checkout/scenario.yaml"), &options, &Cache::default())?;

    for target in [45, 60, 75] {
        let path = "hpa/checkout:spec.metrics[0].resource.target.averageUtilization";
        let candidate = week.with(&[Setting::new(path, target)])?;
        let mut pending = MostPending(0);
        let totals = replicast_engine::run(candidate.plan(), &mut pending);
        println!("target {target}%: cost {:.2}, at most {} pods pending", totals.cost, pending.0);
    }
    Ok(())
}
