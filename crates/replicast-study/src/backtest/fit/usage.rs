//! Usage from the observed replicas alone, with the HPA in the loop.
//!
//! An HPA holds about `perLoad x load / (target - base)` pods, so the replicas show that ratio sharply and `base`
//! hardly at all. The search therefore runs along the ratio, once for each of several bases.

use std::ops::Range;

use replicast_model::{MetricSource, MetricSpec, Plan, Time, WorkloadId};

use super::{Certainty, Doubt, Fitter, Parameter, Quantity, delays};
use crate::WorkloadSeries;
use crate::backtest::demand::Demand;
use crate::backtest::error;
use crate::backtest::recorded::Recorded;
use crate::backtest::scan::{Profile, geometric, tolerable};

/// The bases that are tried, as shares of the target.
const BASES: [f64; 8] = [0.0, 0.03, 0.07, 0.13, 0.22, 0.35, 0.5, 0.7];
/// So many changes of the count show the usage as well as more would.
const ENOUGH_CHANGES: usize = 150;

/// One workload's replicas, and the stretch on which they are matched.
struct Search<'a> {
    id: WorkloadId,
    replicas: &'a Recorded,
    seen: Range<Time>,
    /// One pod for half a sync period.
    slack: f64,
}

impl Search<'_> {
    fn error(&self, plan: &Plan) -> f64 {
        error(plan, self.replicas, &self.seen)
    }
}

impl Fitter<'_> {
    pub(super) fn searched_usage(&mut self, id: WorkloadId) {
        let workload = self.plan.workloads[id.index()].clone();
        let (Some(replicas), Some(autoscaler)) = (self.recorded(id, WorkloadSeries::Replicas), &workload.autoscaler)
        else {
            return;
        };
        let enough = replicas.curve.steps().get(ENOUGH_CHANGES).map_or(Time::NEVER, |(time, _)| *time);
        let search = Search {
            id,
            replicas,
            seen: Time::ZERO..enough.min(self.seen.end),
            slack: self.plan.hpa.sync_period.secs_f64() / 2.0,
        };
        let default_container =
            workload.spec.as_ref().and_then(|spec| spec.template.containers.first()).map(|container| &*container.name);
        let mut open = Vec::new();
        for metric in autoscaler
            .spec
            .metrics
            .iter()
            .filter(|metric| metric.container().is_none_or(|name| Some(name) == default_container))
        {
            let quantity = match &metric.source {
                _ if metric.is_cpu() => Quantity::Cpu,
                MetricSource::Resource | MetricSource::ContainerResource(_) => Quantity::Memory,
                _ => Quantity::Metric(metric.name.clone()),
            };
            let usage = quantity.usage(&mut self.plan, id);
            let follows_load = workload.model.load.is_some()
                && !workload.model.load_is_cpu_total
                && usage.total.is_none()
                && usage.per_backlog + usage.per_in_flight == 0.0;
            // With a `perLoad` of 1, the load is a trace of measured cores.
            let is_measured = quantity == Quantity::Cpu && usage.per_load == 1.0;
            let per_load = Parameter::PerLoad(id, quantity.clone());
            if follows_load && !is_measured && !self.estimates.iter().any(|estimate| estimate.parameter == per_load) {
                open.push((metric, quantity));
            }
        }
        open.iter().for_each(|(metric, quantity)| self.along_ratio(&search, metric, quantity));
        // The delay and the usage depend on each other, so a new delay calls for another round.
        if self.ready_from_replicas(&search) {
            open.iter().for_each(|(metric, quantity)| self.along_ratio(&search, metric, quantity));
        }
    }

    fn along_ratio(&mut self, search: &Search<'_>, metric: &MetricSpec, quantity: &Quantity) {
        let (base, per_load) =
            (Parameter::Base(search.id, quantity.clone()), Parameter::PerLoad(search.id, quantity.clone()));
        let plan = base.tried(&self.plan, 0.0);
        let Some(target) = Demand::of(&plan.workloads[search.id.index()], metric).map(|demand| demand.room) else {
            return;
        };
        let seen = search.replicas.within(&search.seen);
        let usual = search.replicas.curve.mean(seen.clone()) / self.load(search.id).mean(seen);
        if !usual.is_normal() {
            return self.leave(per_load, Doubt::NoEffect);
        }
        let scan = |share: f64, ratios: Vec<f64>, rounds| {
            let plan = base.tried(&plan, share * target);
            Profile::scan(ratios, rounds, search.slack, |ratio| {
                search.error(&per_load.tried(&plan, ratio * (1.0 - share) * target))
            })
        };
        let wide = scan(0.0, geometric(usual / 8.0, usual * 4.0, 30).collect(), 3);
        let Some((low, high)) =
            wide.bounds(tolerable(wide.least(), search.slack)).filter(|&(low, high)| low > 0.0 && high.is_finite())
        else {
            if metric.is_per_pod() {
                self.leave(base, Doubt::NoEffect);
            }
            return self.open_ended(search, &wide, per_load, target);
        };

        let stated = base.get(self.scenario.plan()) / target;
        let mut shares: Vec<f64> = BASES
            .into_iter()
            .chain([stated])
            .filter(|&share| share < 0.9 && (metric.is_per_pod() || share == 0.0))
            .collect();
        shares.sort_by(f64::total_cmp);
        shares.dedup();
        let mut profiles = vec![(0.0, wide)];
        let least = |profiles: &[(f64, Profile)]| {
            profiles.iter().map(|(_, profile)| profile.least()).fold(f64::INFINITY, f64::min)
        };
        for &share in &shares[1..] {
            let ratios =
                geometric(low * 0.9, high * 1.1, 8).chain(profiles.last().map(|(_, profile)| profile.best())).collect();
            let profile = scan(share, ratios, 2);
            let is_hopeless = profile.least() > 2.0 * tolerable(least(&profiles), search.slack);
            profiles.push((share, profile));
            if is_hopeless {
                break;
            }
        }

        let most = tolerable(least(&profiles), search.slack);
        let over_bases =
            Profile { points: profiles.iter().map(|(share, profile)| (*share, profile.least())).collect() };
        let (least_share, most_share) = over_bases.bounds(most).unwrap_or((0.0, f64::INFINITY));
        let fitting = || profiles.iter().filter(|(_, profile)| profile.least() <= most);
        // Of the bases that fit, the scenario's own, or else the smallest.
        let Some((share, profile)) = fitting().find(|(share, _)| *share == stated).or_else(|| fitting().next()) else {
            return;
        };
        // Where the narrow grid leaves an end open, the wide one has closed it.
        let closed = |(from, to): (f64, f64)| {
            (if from > 0.0 { from } else { low * 0.9 }, if to.is_finite() { to } else { high * 1.1 })
        };
        let ratios = fitting().filter_map(|(_, profile)| profile.bounds(most)).map(closed);
        let (low, high) =
            ratios.fold((f64::INFINITY, 0.0_f64), |(low, high), bounds| (low.min(bounds.0), high.max(bounds.1)));
        let room = |share: f64| (1.0 - share).max(0.0) * target;
        // Values that the scenario states are kept unless others fit clearly better.
        let (own_base, own_per_load) = (base.get(&self.plan), per_load.get(&self.plan));
        let stands = own_per_load > 0.0 && search.error(&self.plan) <= most;
        let (best_base, best_per_load) =
            if stands { (own_base, own_per_load) } else { (share * target, profile.best() * room(*share)) };
        if metric.is_per_pod() {
            self.settle(base, best_base, (least_share * target, most_share * target), Doubt::OnlyReplicas);
            self.settle(
                per_load,
                best_per_load,
                (low * room(most_share), high * room(least_share)),
                Doubt::OnlyReplicas,
            );
        } else {
            self.settle(per_load, best_per_load, (low * target, high * target), Doubt::Noise);
        }
    }

    /// The count stays at a bound, or another metric sets it. The scenario's value stands if it fits.
    fn open_ended(&mut self, search: &Search<'_>, wide: &Profile, per_load: Parameter, target: f64) {
        let most = tolerable(wide.least(), search.slack);
        let fits = search.error(&self.plan) <= most;
        let value = if fits { per_load.get(&self.plan) } else { wide.best() * target };
        let (low, high) = wide.bounds(most).unwrap_or((0.0, f64::INFINITY));
        self.settle(per_load, value, (low * target, high * target), Doubt::NoEffect);
    }

    /// With no Ready pods observed, the delay shows only in how the count climbs. Says whether it changed the delay.
    fn ready_from_replicas(&mut self, search: &Search<'_>) -> bool {
        let ready = Parameter::Ready(search.id);
        let unseen = Certainty::Undetermined(Doubt::NoReady);
        if !self.estimates.iter().any(|estimate| estimate.parameter == ready && estimate.certainty == unseen) {
            return false;
        }
        let plan = self.plan.clone();
        let profile =
            Profile::scan(delays::grid(), 2, search.slack, |seconds| search.error(&ready.tried(&plan, seconds)));
        let most = tolerable(profile.least(), search.slack);
        let Some((low, high)) = profile.bounds(most).filter(|(_, high)| high.is_finite()) else { return false };
        // The HPA sees a pod only at its syncs, and an error in the usage shifts the delay that fits.
        let bounds = (low - 2.0 * search.slack, high + 2.0 * search.slack);
        let changes = search.error(&plan) > most;
        self.settle(ready.clone(), if changes { profile.best() } else { ready.get(&plan) }, bounds, Doubt::NoReady);
        changes
    }
}
