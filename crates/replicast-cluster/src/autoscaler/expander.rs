//! The choice among the groups that could grow (`expander/`).

use replicast_model::{Expander, Prices, Stream};

use super::estimate::Estimate;
use super::pending::Waiting;
use crate::ScaleUpOption;
use crate::world::World;

/// The pod whose price is added to both sides of the price ratio, in cores and bytes (`priceStabilizationPod`).
const STABILIZING_POD: (f64, f64) = (0.5, 500.0 * 1024.0 * 1024.0);
/// `gpuUnfitnessOverride`.
const GPU_UNFITNESS: f64 = 1000.0;

/// What the expanders read.
pub(super) struct Choice<'a> {
    pub world: &'a World,
    pub waiting: &'a [Waiting],
    pub prices: Prices,
    pub luck: Stream,
}

impl Choice<'_> {
    /// The options, of which all but one are dropped.
    pub(super) fn among(&self, estimates: &[Estimate]) -> Vec<ScaleUpOption> {
        let option = |it: &Estimate| ScaleUpOption {
            group: it.group,
            nodes: it.nodes,
            pods: it.pods(),
            waste: self.waste(it),
            dropped_by: None,
        };
        let mut options: Vec<_> = estimates.iter().map(option).collect();
        if options.len() == 1 {
            return options;
        }
        for &expander in self.world.spec.autoscaler.expander.iter().chain(&[Expander::Random]) {
            let left = options.iter_mut().zip(estimates).filter(|(option, _)| option.dropped_by.is_none());
            let scored: Vec<_> =
                left.map(|(option, estimate)| (self.badness(expander, option, estimate), option)).collect();
            let best = scored.iter().map(|it| it.0).fold(f64::INFINITY, f64::min);
            for (_, option) in scored.into_iter().filter(|it| it.0 > best) {
                option.dropped_by = Some(expander);
            }
        }
        options
    }

    /// Each expander keeps the options for which this is least.
    fn badness(&self, expander: Expander, option: &ScaleUpOption, estimate: &Estimate) -> f64 {
        match expander {
            Expander::Random => self.luck.bits(option.group.0.into()) as f64,
            Expander::LeastWaste => option.waste,
            Expander::MostPods => -f64::from(option.pods),
            Expander::LeastNodes => f64::from(option.nodes),
            Expander::Price => self.price(estimate),
            Expander::Priority => {
                let priority = self.world.spec.priorities.as_ref().and_then(|all| *all.get(option.group.index())?);
                priority.filter(|priority| *priority >= -1).map_or(f64::INFINITY, |priority| -(priority as f64))
            }
        }
    }

    /// The millicores and bytes of the pods that are helped.
    fn requested(&self, estimate: &Estimate) -> (f64, f64) {
        estimate.helped.iter().fold((0.0, 0.0), |(cpu, memory), &(index, count)| {
            let (requests, count) = (self.waiting[index].guest.requests, f64::from(count));
            (cpu + requests.cpu as f64 * count, memory + requests.memory as f64 * count)
        })
    }

    fn waste(&self, estimate: &Estimate) -> f64 {
        let (cpu, memory) = self.requested(estimate);
        let capacity = self.world.groups[estimate.group.index()].template().capacity;
        let unused = |requested: f64, each: i64| {
            let offered = each as f64 * f64::from(estimate.nodes);
            if each > 0 { (offered - requested) / offered } else { 0.0 }
        };
        unused(cpu, capacity.cpu) + unused(memory, capacity.memory)
    }

    /// `priceBased.BestOptions`.
    fn price(&self, estimate: &Estimate) -> f64 {
        let (group, nodes) = (estimate.group.index(), f64::from(estimate.nodes));
        let template = self.world.groups[group].template();
        let preferred_cores = match self.world.nodes.count() {
            0..=2 => 1.0,
            3..=6 => 2.0,
            7..=20 => 4.0,
            21..=60 => 8.0,
            61..=200 => 16.0,
            _ => 32.0,
        };
        let ratio = template.capacity.cpu.max(1) as f64 / 1000.0 / preferred_cores;
        let suppressed = 1.0 + (ratio.max(1.0 / ratio) - 1.0) * (1.0 - ((nodes - 1.0) / 15.0).tanh());
        let unfitness = if template.gpus > 0 { GPU_UNFITNESS } else { suppressed };
        let (millicores, bytes) = self.requested(estimate);
        let stabilizer = self.prices.per_hour(STABILIZING_POD.0, STABILIZING_POD.1).max(f64::EPSILON);
        let cost = nodes * self.world.spec.node_groups[group].price_per_hour;
        unfitness * (cost + stabilizer) / (self.prices.per_hour(millicores / 1000.0, bytes) + stabilizer)
    }
}
