//! Delays, from runs in which the observed replicas take the autoscalers' place, so that usage plays no part.

use std::sync::Arc;

use replicast_model::{Action, Delay, Duration, GroupId, Plan, PlannedEvent, Time, WorkloadId, WorkloadModel};

use super::{Doubt, Fitter, Parameter};
use crate::backtest::recorded::{Recorded, Rise, rises};
use crate::backtest::scan::{Profile, geometric, tolerable};
use crate::backtest::simulate;
use crate::{GroupSeries, Series, WorkloadSeries};

/// The longest delay that is tried, in seconds: the autoscaler gives up on a node after that.
const LONGEST: f64 = 900.0;
/// So many rises of a count show a delay as well as more would.
const ENOUGH_RISES: usize = 40;
/// Rises that are further apart than this have nothing to do with each other.
const FURTHEST: Duration = Duration::from_mins(3);
/// A rise through other counts is as unlike as one that is this much later.
const OTHER_LEVEL: Duration = Duration::from_secs(30);
/// In seconds.
const SLACK: f64 = 1.0;

/// The delays that a search starts from, in seconds.
pub(super) fn grid() -> Vec<f64> {
    geometric(4.0, LONGEST, 19).chain([0.0]).collect()
}

/// A delay that is given as a spread says more than a fit could.
pub(super) fn is_open(delay: Option<&Delay>) -> bool {
    matches!(delay, None | Some(Delay::Fixed(_)))
}

impl Fitter<'_> {
    pub(super) fn delays(&mut self, workloads: &[WorkloadId]) {
        for (id, group) in (0..).map(GroupId).zip(&self.plan.cluster.clone().node_groups) {
            let series = Series::Group(id, GroupSeries::Nodes);
            match self.recordings.iter().find(|recorded| recorded.series == series) {
                _ if !is_open(Some(&group.provision)) => {}
                Some(nodes) => self.delay(Parameter::Provision(id), nodes),
                None => self.leave(Parameter::Provision(id), Doubt::NoNodes),
            }
        }
        for &id in workloads {
            match self.recorded(id, WorkloadSeries::Ready) {
                _ if !is_open(self.plan.workloads[id.index()].model.lifecycle.ready.as_ref()) => {}
                Some(ready) => self.delay(Parameter::Ready(id), ready),
                None => self.leave(Parameter::Ready(id), Doubt::NoReady),
            }
        }
    }

    fn delay(&mut self, parameter: Parameter, recorded: &Recorded) {
        let observed: Vec<Rise> =
            rises(&recorded.curve).take_while(|rise| self.seen.contains(&rise.time)).take(ENOUGH_RISES).collect();
        let Some(end) = observed.last().map(|rise| rise.time + FURTHEST) else {
            return self.leave(parameter, Doubt::NoScaleUp);
        };
        let replay = self.replay();
        let profile = Profile::scan(grid(), 3, SLACK, |seconds| {
            let simulated = simulate(&parameter.tried(&replay, seconds), recorded.series, end);
            let simulated = recorded.sampled(&simulated, &(Time::ZERO..Time::NEVER));
            mistiming(&observed, &rises(&simulated).collect::<Vec<_>>())
        });
        match profile.bounds(tolerable(profile.least(), SLACK)).filter(|(_, high)| high.is_finite()) {
            Some((low, high)) => {
                // The replayed changes are only known to half a sample, and the autoscaler's answer to a scan.
                let scan = recorded.workload().map_or(self.plan.cluster.autoscaler.scan_interval, |_| Duration::ZERO);
                let blur = (recorded.step / 2).max(scan).secs_f64();
                let best = profile.best();
                self.settle(parameter, best, (low.min(best - blur), high.max(best + blur)), Doubt::Noise);
            }
            None => self.leave(parameter, Doubt::NoEffect),
        }
    }

    /// The plan, with each workload whose replicas were observed scaled just so.
    fn replay(&self) -> Plan {
        let (mut plan, mut scales, mut replayed) =
            (self.plan.clone(), Vec::new(), vec![false; self.plan.workloads.len()]);
        for recorded in self.recordings {
            let Series::Workload(id, WorkloadSeries::Replicas) = recorded.series else { continue };
            let workload = &mut plan.workloads[id.index()];
            let (initial_replicas, lifecycle) = (Some(recorded.count_at(Time::ZERO)), workload.model.lifecycle.clone());
            (workload.autoscaler, replayed[id.index()]) = (None, true);
            workload.model = Arc::new(WorkloadModel { initial_replicas, lifecycle, ..WorkloadModel::default() });
            scales.extend(recorded.curve.steps().iter().skip(1).map(|&(time, _)| PlannedEvent {
                at: (time - recorded.step / 2).max(Time::ZERO),
                every: None,
                lasts: None,
                action: Action::Scale(id, recorded.count_at(time)),
            }));
        }
        let stays =
            |event: &&PlannedEvent| !matches!(event.action, Action::SetAutoscaler(id, _) if replayed[id.index()]);
        plan.events = plan.events.iter().filter(stays).cloned().chain(scales).collect();
        plan
    }
}

/// The seconds from each observed rise to the simulated one that is most like it, added up.
///
/// The area between the counts would not do: where pods happen to land decides for hours whether a node can go, and
/// that drowns a difference of seconds.
fn mistiming(observed: &[Rise], simulated: &[Rise]) -> f64 {
    let distance = |real: &Rise, own: &Rise| {
        let same_level = real.from < own.to && own.from < real.to;
        (real.time - own.time).secs_f64().abs() + if same_level { 0.0 } else { OTHER_LEVEL.secs_f64() }
    };
    observed
        .iter()
        .map(|real| simulated.iter().map(|own| distance(real, own)).fold(FURTHEST.secs_f64(), f64::min))
        .sum()
}
