//! The sums over a workload's flows. They grow only when a flow ends, so they do not depend on how often anyone looks.

use std::collections::VecDeque;

use replicast_model::Duration;

use crate::{Flow, Work, WorkloadTotals};

/// Waiting work that arrived at a steady rate.
#[derive(Clone, Copy)]
struct Arrival {
    /// When the oldest of it came, in seconds.
    since: f64,
    rate: f64,
    amount: f64,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    /// With the backlog as `left`.
    pub(super) work: Work,
    queues: bool,
    /// The backlog, first in and first out.
    arrivals: VecDeque<Arrival>,
    /// In seconds.
    max_wait: f64,
    /// The integral of the backlog: all the waiting that was done.
    waited: f64,
    cpu_demand: f64,
    over_request: f64,
    overloaded_time: Duration,
    overload: Duration,
    longest_overload: Duration,
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Tally {
    pub(super) fn new(queues: bool, backlog: f64) -> Self {
        let arrivals =
            (queues && backlog > 0.0).then_some(Arrival { since: 0.0, rate: f64::INFINITY, amount: backlog });
        let work = Work { offered: backlog, left: backlog, ..Work::default() };
        Self { work, queues, arrivals: arrivals.into_iter().collect(), ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, flow: &Flow) {
        let length = flow.until - flow.from;
        let seconds = length.millis() as f64 * 1e-3;
        self.work.offered += flow.load * seconds;
        self.cpu_demand += flow.cpu_demand * seconds;
        if flow.cpu_demand > flow.cpu_requested * (1.0 + 1e-9) {
            self.over_request += (flow.cpu_demand - flow.cpu_requested) * seconds;
        }
        if flow.overloaded() {
            self.overloaded_time += length;
            self.overload += length;
            self.longest_overload = self.longest_overload.max(self.overload);
        } else {
            self.overload = Duration::ZERO;
        }
        if self.queues && (flow.backlog > 0.0 || flow.backlog_slope > 0.0) {
            self.add_backlog(flow, seconds);
        } else {
            self.work.served += flow.served * seconds;
            self.work.lost += (flow.load - flow.served) * seconds;
        }
    }

    #[inline(never)]
    fn add_backlog(&mut self, flow: &Flow, seconds: f64) {
        let backlog = flow.backlog_at(flow.until);
        self.waited += (flow.backlog + backlog) / 2.0 * seconds;
        let mut clock = flow.from.secs_f64();
        if flow.load > 0.0 {
            self.arrivals.push_back(Arrival { since: clock, rate: flow.load, amount: flow.load * seconds });
        }
        let mut served = flow.load * seconds + flow.backlog - backlog;
        self.work.served += served;
        self.work.left = backlog;
        // The wait of the work at the head is linear between these points, so its peak is at one of them.
        while let Some(head) = self.arrivals.front_mut() {
            self.max_wait = self.max_wait.max(clock - head.since);
            let taken = served.min(head.amount);
            clock = if flow.served > 0.0 { clock + taken / flow.served } else { flow.until.secs_f64() };
            (head.since, head.amount, served) = (head.since + taken / head.rate, head.amount - taken, served - taken);
            self.max_wait = self.max_wait.max(clock - head.since);
            if head.amount > 0.0 {
                break;
            }
            self.arrivals.pop_front();
        }
        if backlog == 0.0 {
            self.arrivals.clear();
        }
    }

    /// Serves the whole backlog at once, as pods with no limit do.
    pub(super) fn flush(&mut self) {
        self.work.served += std::mem::take(&mut self.work.left);
        self.arrivals.clear();
    }

    /// Fills in the totals that follow from the flows.
    pub(super) fn fill(&self, totals: &mut WorkloadTotals) {
        totals.work = self.work;
        totals.unserved = share(self.work.lost + self.work.left, self.work.offered).clamp(0.0, 1.0);
        totals.over_request = share(self.over_request, self.cpu_demand);
        totals.overloaded_time = self.overloaded_time;
        totals.longest_overload = self.longest_overload;
        totals.max_wait = Duration::from_secs_f64(self.max_wait);
        totals.mean_wait = Duration::from_secs_f64(share(self.waited, self.work.offered));
    }
}
