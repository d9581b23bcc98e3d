//! Cuts a workload's time into flows. It is lazy: trace rows are passed only when someone needs the present.

use replicast_model::{Duration, Plan, Signal, Step, Stream, Surge, Time, WorkloadId, WorkloadModel, ramp_step};

use super::tally::Tally;
use super::{Gauge, Gauges, History};
use crate::revision::Revision;
use crate::{Flow, Observer, WorkloadTotals};

/// A signal, read forward.
struct Cursor<'a> {
    signal: &'a Signal,
    noise: Stream,
    hint: usize,
    value: f64,
    until: Time,
}

impl<'a> Cursor<'a> {
    fn new(signal: &'a Signal, noise: Stream) -> Self {
        Self { signal, noise, hint: 0, value: 0.0, until: Time::ZERO }
    }

    /// The value at a time that is no earlier than the last, and the time up to which it holds.
    #[inline(always)]
    fn at(&mut self, time: Time) -> Step {
        if self.until <= time {
            Step { value: self.value, until: self.until, .. } = self.signal.at(time, self.noise, &mut self.hint);
        }
        Step { value: self.value, from: time, until: self.until }
    }
}

/// One container of those Ready pods that use CPU alike.
struct Consumers<'a> {
    gauge: Gauge<'a>,
    pods: f64,
    /// Their part of the shared use.
    share: f64,
    warm: bool,
}

/// The jobs of a queue worker, which take the place of a flowing backlog.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct JobCounts {
    pub(crate) waiting: f64,
    pub(crate) in_flight: f64,
    /// Jobs a second, at the typical duration.
    pub(crate) pace: f64,
}

pub(crate) struct Traffic<'a> {
    id: WorkloadId,
    queues: bool,
    load: Cursor<'a>,
    /// Every `total` of the workload: a flow ends at each of their steps.
    totals: Vec<Cursor<'a>>,
    load_factor: f64,
    /// With when each began.
    surges: Vec<(Time, &'a Surge)>,
    consumers: Vec<Consumers<'a>>,
    /// The cores that the Ready pods want whatever the load.
    cpu_unshared: f64,
    jobs: Option<JobCounts>,
    pub(crate) history: History,
    tally: Tally,
}

impl<'a> Traffic<'a> {
    pub(crate) fn new(id: WorkloadId, plan: &Plan, gauges: &Gauges<'a>, reach: Duration) -> Self {
        let model: &'a WorkloadModel = gauges.model;
        let containers = std::iter::once(&model.main).chain(model.containers.values());
        let usages =
            containers.flat_map(|each| [&each.cpu, &each.memory]).chain(model.metrics.values().map(|m| &m.usage));
        let queues = model.queue && model.jobs.is_none();
        Self {
            id,
            queues,
            load: Cursor::new(model.load.as_ref().unwrap_or(&Signal::Constant(0.0)), gauges.noise.named("load")),
            totals: usages.filter_map(|usage| Some(Cursor::new(usage.total.as_ref()?, gauges.noise))).collect(),
            load_factor: plan.load_factor,
            surges: Vec::new(),
            consumers: Vec::new(),
            cpu_unshared: 0.0,
            jobs: None,
            history: History::new(reach),
            tally: Tally::new(queues, if queues { model.initial_backlog * plan.load_factor } else { 0.0 }),
        }
    }

    /// The flow that is open.
    #[inline]
    pub(crate) fn flow(&self) -> &Flow {
        &self.history.current.flow
    }

    /// All the work that was offered before the open flow.
    pub(crate) fn offered(&self) -> f64 {
        self.tally.work.offered
    }

    /// Passes the changes that are known up to and including `now`.
    #[inline]
    pub(crate) fn advance(&mut self, now: Time, observer: &mut dyn Observer) {
        if self.flow().until <= now {
            self.pass_changes(now, observer);
        }
    }

    #[inline(never)]
    fn pass_changes(&mut self, now: Time, observer: &mut dyn Observer) {
        while let until = self.flow().until
            && until <= now
        {
            self.close(until, observer);
            self.open(until);
        }
    }

    /// Ends the open flow at `now`.
    pub(crate) fn interrupt(&mut self, now: Time, observer: &mut dyn Observer) {
        self.advance(now - Duration::INSTANT, observer);
        self.close(now, observer);
        self.history.current.flow.from = now;
    }

    /// Starts a flow with the pods as they are now.
    pub(crate) fn supply(
        &mut self,
        now: Time,
        revisions: &[Revision<'a>],
        jobs: Option<JobCounts>,
        observer: &mut dyn Observer,
    ) {
        self.interrupt(now, observer);
        let ready: u32 = revisions.iter().map(|revision| revision.ready).sum();
        let segment = &mut self.history.current;
        segment.share = if ready > 0 { 1.0 / f64::from(ready) } else { 0.0 };
        (segment.flow.ready, segment.flow.capacity, segment.flow.cpu_requested) = (ready, 0.0, 0.0);
        (segment.flow.cpu_warmup, self.cpu_unshared) = (0.0, 0.0);
        self.consumers.clear();
        for revision in revisions.iter().filter(|revision| revision.ready > 0) {
            segment.flow.capacity += revision.capacity * f64::from(revision.ready);
            segment.flow.cpu_requested += revision.cpu_request * f64::from(revision.ready);
            for (pods, warm) in [(revision.ready - revision.warm, false), (revision.warm, true)] {
                for &gauge in revision.cpu.iter().filter(|_| pods > 0) {
                    let (pods, warmup) = (f64::from(pods), if warm { gauge.warmup } else { 0.0 });
                    segment.flow.cpu_warmup += warmup * pods;
                    self.cpu_unshared += (gauge.base + warmup) * pods;
                    self.consumers.push(Consumers { gauge, pods, share: pods * segment.share, warm });
                }
            }
        }
        if let (0, Some(newest)) = (ready, revisions.last()) {
            self.consumers.extend(newest.cpu.iter().map(|&gauge| Consumers {
                gauge,
                pods: 0.0,
                share: 1.0,
                warm: false,
            }));
        }
        self.jobs = jobs;
        self.open(now);
    }

    /// Starts the surge that began at `began`, or ends it.
    pub(crate) fn surge(&mut self, now: Time, began: Time, surge: &'a Surge, observer: &mut dyn Observer) {
        self.interrupt(now, observer);
        if began == now {
            self.surges.push((began, surge));
        } else {
            self.surges.retain(|(since, other)| *since != began || !std::ptr::eq(*other, surge));
        }
        self.open(now);
    }

    #[inline(always)]
    fn close(&mut self, until: Time, observer: &mut dyn Observer) {
        let flow = &mut self.history.current.flow;
        if flow.from < until {
            flow.until = until;
            self.tally.add(flow);
            observer.flow(self.id, flow);
            self.history.archive();
        }
    }

    #[inline(always)]
    fn open(&mut self, now: Time) {
        let factor = if self.surges.is_empty() && self.totals.is_empty() {
            Step::constant(self.load_factor)
        } else {
            self.factor(now)
        };
        let load = self.load.at(now);
        let segment = &mut self.history.current;
        let flow = &mut segment.flow;
        segment.factor = factor.value;
        (flow.from, flow.until) = (now, load.until.min(factor.until));
        flow.load = if load.value > 0.0 { load.value * factor.value } else { 0.0 };
        flow.served = if flow.overloaded() { flow.capacity } else { flow.load };
        if let Some(jobs) = self.jobs {
            (flow.backlog, flow.in_flight, flow.served) = (jobs.waiting, jobs.in_flight, jobs.pace);
        } else if self.queues {
            Self::queue(flow, &mut self.tally);
        }
        let (mut used, mut demand) = (0.0, self.cpu_unshared);
        for Consumers { gauge, pods, share, warm } in &self.consumers {
            let shared = gauge.shared(segment, now);
            used += gauge.of_pod(shared * segment.share, *warm) * pods;
            demand += (shared + gauge.unmet(segment)) * share;
        }
        (segment.flow.cpu_used, segment.flow.cpu_demand) = (used, demand);
    }

    /// The factor on the load, for as long as it and every total hold.
    #[inline(never)]
    fn factor(&mut self, now: Time) -> Step {
        let steady = self
            .totals
            .iter_mut()
            .fold(Step::constant(self.load_factor), |step, total| step.zip(total.at(now), |a, _| a));
        self.surges.iter().fold(steady, |step, &(began, surge)| {
            let top = began + surge.ramp;
            let factor = if now < top {
                ramp_step(now, (began, 1.0), (top, surge.factor))
            } else {
                Step::constant(surge.factor)
            };
            step.zip(factor, |a, b| a * b)
        })
    }

    /// Lets unserved work wait, and ends the flow when the backlog runs out.
    #[inline(never)]
    fn queue(flow: &mut Flow, tally: &mut Tally) {
        if flow.capacity.is_infinite() {
            tally.flush();
        }
        flow.backlog = tally.work.left;
        if flow.backlog > 0.0 {
            flow.served = flow.capacity;
        }
        flow.backlog_slope = flow.load - flow.served;
        if flow.backlog_slope < 0.0 {
            flow.until = flow.until.min(flow.from + Self::time_to(flow.backlog, -flow.backlog_slope));
        }
    }

    /// How long an amount takes at a positive rate: rounded up, and never no time at all.
    pub(crate) fn time_to(amount: f64, rate: f64) -> Duration {
        Duration::from_millis((amount / rate * 1000.0).ceil() as i64).clamp(Duration::INSTANT, Duration::MAX)
    }

    /// Fills in the totals that follow from the flows, with the open one up to `now`.
    pub(crate) fn fill(&self, now: Time, totals: &mut WorkloadTotals) {
        let mut tally = self.tally.clone();
        if self.flow().from < now {
            tally.add(&Flow { until: now, ..*self.flow() });
        }
        tally.fill(totals);
    }
}
