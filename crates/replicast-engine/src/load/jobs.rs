//! Work that comes as whole jobs, each of which holds one of a pod's slots for a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use replicast_cluster::PodId;
use replicast_model::{Delay, Duration, Jobs, Stream, Time};

use super::Traffic;
use super::traffic::JobCounts;
use crate::{Work, WorkloadTotals};

/// Jobs arrive on whole seconds, so that a busy queue costs one step a second, not one a job.
const ARRIVALS: Duration = Duration::from_secs(1);

/// A pod with more slots than this draws one duration for several jobs, so that its cost stays bounded.
const DRAWS: u32 = 64;

/// A pod that takes jobs, or still holds some.
#[derive(Clone, Copy)]
struct Worker {
    ready: bool,
    jobs: u32,
    busy_until: Time,
    /// Whether it is in the line of idle workers.
    listed: bool,
}

pub(crate) struct JobQueue<'a> {
    pub(crate) spec: &'a Jobs,
    durations: Stream,
    /// Since when, and how many.
    waiting: VecDeque<(Time, u64)>,
    waiting_count: u64,
    /// Jobs that were cut off: when they come back, and how many.
    hidden: VecDeque<(Time, u64)>,
    /// When they finish, on which worker, and how many.
    running: BinaryHeap<Reverse<(Time, u64, u32)>>,
    in_flight: u64,
    /// By a number that is never used again.
    workers: BTreeMap<u64, Worker>,
    numbers: BTreeMap<PodId, u64>,
    hired: u64,
    idle: VecDeque<u64>,
    initial: u64,
    arrived: u64,
    started: u64,
    completed: u64,
    interrupted: u64,
    max_wait: Duration,
    /// In seconds.
    waited: f64,
}

impl<'a> JobQueue<'a> {
    pub(crate) fn new(spec: &'a Jobs, backlog: f64, durations: Stream) -> Self {
        let initial = backlog.round() as u64;
        let mut queue = Self {
            spec,
            durations,
            waiting: VecDeque::new(),
            waiting_count: 0,
            hidden: VecDeque::new(),
            running: BinaryHeap::new(),
            in_flight: 0,
            workers: BTreeMap::new(),
            numbers: BTreeMap::new(),
            hired: 0,
            idle: VecDeque::new(),
            initial,
            arrived: 0,
            started: 0,
            completed: 0,
            interrupted: 0,
            max_wait: Duration::ZERO,
            waited: 0.0,
        };
        queue.enqueue(Time::ZERO, initial);
        queue
    }

    pub(crate) fn counts(&self) -> JobCounts {
        let in_flight = self.in_flight as f64;
        let pace = in_flight / self.spec.duration.typical().secs_f64().max(0.001);
        JobCounts { waiting: self.waiting_count as f64, in_flight, pace }
    }

    /// Lets a pod take jobs, or no more of them.
    pub(crate) fn set_ready(&mut self, pod: PodId, ready: bool) {
        let number = *self.numbers.entry(pod).or_insert_with(|| {
            self.hired += 1;
            self.workers.insert(self.hired, Worker { ready, jobs: 0, busy_until: Time::ZERO, listed: false });
            self.hired
        });
        self.update(number, |worker| worker.ready = ready);
    }

    /// When a pod finishes the last job that it holds.
    pub(crate) fn busy_until(&self, pod: PodId) -> Time {
        self.numbers
            .get(&pod)
            .and_then(|number| self.workers.get(number))
            .map_or(Time::ZERO, |worker| worker.busy_until)
    }

    /// Stops a pod, and says how many of its jobs that cuts off.
    pub(crate) fn stop(&mut self, now: Time, pod: PodId) -> u64 {
        self.complete(now);
        let worker = self.numbers.remove(&pod).and_then(|number| self.workers.remove(&number));
        let jobs = worker.map_or(0, |worker| worker.jobs.into());
        if jobs > 0 {
            self.in_flight -= jobs;
            self.interrupted += jobs;
            self.hidden.push_back((now + self.spec.redeliver_after, jobs));
        }
        jobs
    }

    /// The next moment at which a job arrives, comes back or finishes.
    pub(crate) fn next_deadline(&self, traffic: &Traffic<'_>) -> Time {
        let finish = self.running.peek().map_or(Time::NEVER, |Reverse((time, ..))| *time);
        self.next_arrival(traffic).min(finish).min(self.hidden.front().map_or(Time::NEVER, |(time, _)| *time))
    }

    fn next_arrival(&self, traffic: &Traffic<'_>) -> Time {
        let (flow, missing) = (traffic.flow(), (self.arrived + 1) as f64 - traffic.offered() - 1e-6);
        match () {
            () if missing <= 0.0 => flow.from.ceil_to(ARRIVALS),
            () if flow.load > 0.0 => (flow.from + Traffic::time_to(missing, flow.load)).ceil_to(ARRIVALS),
            () => Time::NEVER,
        }
    }

    /// Finishes, takes in and hands out the jobs that are due. `traffic` is up to date.
    pub(crate) fn run(&mut self, now: Time, traffic: &Traffic<'_>) {
        self.complete(now);
        while let Some((_, jobs)) = self.hidden.pop_front_if(|(time, _)| *time <= now) {
            self.enqueue(now, jobs);
        }
        if self.next_arrival(traffic) <= now {
            let offered = traffic.offered() + traffic.flow().load * (now - traffic.flow().from).secs_f64();
            let jobs = ((offered + 1e-6).min(1e18) as u64).saturating_sub(self.arrived).max(1);
            self.arrived += jobs;
            self.enqueue(now, jobs);
        }
        while self.waiting_count > 0
            && let Some(number) = self.idle.pop_front()
        {
            self.hand_out(now, number);
        }
    }

    fn enqueue(&mut self, now: Time, jobs: u64) {
        if jobs > 0 {
            self.waiting.push_back((now, jobs));
            self.waiting_count = self.waiting_count.saturating_add(jobs);
        }
    }

    fn complete(&mut self, now: Time) {
        while let Some(&Reverse((_, number, jobs))) = self.running.peek().filter(|Reverse((time, ..))| *time <= now) {
            self.running.pop();
            if self.update(number, |worker| worker.jobs -= jobs) {
                self.in_flight -= u64::from(jobs);
                self.completed += u64::from(jobs);
            }
        }
    }

    /// Gives a worker its even share of the oldest jobs.
    fn hand_out(&mut self, now: Time, number: u64) {
        let (mut jobs, mut finish) = (0, now);
        if let (Some(worker), Some((since, waiting))) =
            (self.workers.get(&number).filter(|w| w.ready), self.waiting.front_mut())
        {
            let (slots, alike) = (self.spec.concurrency, matches!(self.spec.duration, Delay::Fixed(_)));
            let batch = (slots - worker.jobs).min(if alike { slots } else { slots.div_ceil(DRAWS) });
            jobs = waiting.div_ceil(self.idle.len() as u64 + 1).min(batch.into()) as u32;
            finish = now + self.spec.duration.draw(self.durations, self.started).max(Duration::INSTANT);
            self.max_wait = self.max_wait.max(now - *since);
            self.waited += (now - *since).secs_f64() * f64::from(jobs);
            *waiting -= u64::from(jobs);
            self.waiting.pop_front_if(|(_, waiting)| *waiting == 0);
            self.waiting_count -= u64::from(jobs);
            self.in_flight += u64::from(jobs);
            self.started += u64::from(jobs);
            self.running.push(Reverse((finish, number, jobs)));
        }
        self.update(number, |worker| {
            *worker = Worker {
                jobs: worker.jobs + jobs,
                busy_until: worker.busy_until.max(finish),
                listed: false,
                ..*worker
            };
        });
    }

    /// Changes a worker if it is still there, and puts it in line if it has a free slot.
    fn update(&mut self, number: u64, change: impl FnOnce(&mut Worker)) -> bool {
        let Some(worker) = self.workers.get_mut(&number) else { return false };
        change(worker);
        if worker.ready && worker.jobs < self.spec.concurrency && !std::mem::replace(&mut worker.listed, true) {
            self.idle.push_back(number);
        }
        true
    }

    /// Fills in the totals that count jobs.
    pub(crate) fn fill(&self, now: Time, totals: &mut WorkloadTotals) {
        let offered = (self.initial as f64) + self.arrived as f64;
        let unserved = self.waiting_count as f64 + self.hidden.iter().map(|(_, jobs)| *jobs as f64).sum::<f64>();
        let waiting = self.waiting.iter().map(|(since, jobs)| (now - *since).secs_f64() * *jobs as f64);
        totals.work =
            Work { offered, served: self.completed as f64, lost: 0.0, left: unserved + self.in_flight as f64 };
        totals.unserved = unserved / offered.max(1.0);
        totals.max_wait = self.max_wait.max(self.waiting.front().map_or(Duration::ZERO, |(since, _)| now - *since));
        totals.mean_wait = Duration::from_secs_f64((self.waited + waiting.sum::<f64>()) / offered.max(1.0));
        (totals.completed_jobs, totals.interrupted_jobs) = (self.completed, self.interrupted);
    }
}
