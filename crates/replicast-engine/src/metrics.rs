//! The metrics pipeline: what the HPA is told of a workload's pods, worked out from their lives and the recent flows.

use replicast_hpa::{PodGroup, PodStatus, Sample, request_of};
use replicast_model::{CPU, Duration, MetricSource, MetricSpec, Milli, Plan, Time};

use crate::load::{Gauge, History, Segment};
use crate::pod::{Life, Pods, Stage};
use crate::revision::Revision;
use crate::workload::Running;

/// metrics-server has no value for a container until a scrape this long after its start.
pub(crate) const FIRST_SCRAPE_AGE: Duration = Duration::from_secs(10);

/// When a metric's value is from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// Whether it is from the latest scrape, and not from the moment of asking.
    scraped: bool,
    delay: Duration,
    /// The time that it is a mean of; zero for the value of one moment.
    window: Duration,
}

/// The time that one reading covers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) from: Time,
    until: Time,
}

impl Timing {
    #[inline]
    pub(crate) fn span(self, now: Time, scrape: Time) -> Span {
        let until = if self.scraped { scrape } else { now - self.delay };
        Span { from: until - self.window, until }
    }

    /// The first moment at which a reading shows a change that happens at `time`.
    #[inline]
    pub(crate) fn shows(self, time: Time, resolution: Duration) -> Time {
        let covered = if self.window > Duration::ZERO { time + Duration::INSTANT } else { time };
        if self.scraped { covered.ceil_to(resolution) } else { covered + self.delay }
    }
}

/// Values are whole millionths, so that sums of them are exact and rounding up does not catch floating-point dust.
#[inline]
fn millionths(value: f64) -> f64 {
    whole(value * 1e6)
}

#[inline]
fn whole(value: f64) -> f64 {
    // The cast is much cheaper than `round`, and larger floats are whole already.
    if (0.0..4e15).contains(&value) { (value + 0.5) as i64 as f64 } else { value.round() }
}

#[inline]
fn milli(millionths: f64) -> Milli {
    Milli(if (0.0..4e15).contains(&millionths) {
        ((millionths + 0.5) as i64 + 999) / 1000
    } else {
        (millionths / 1e3) as i64
    })
}

/// How one metric reads the pods of one revision, or the workload as a whole.
pub(crate) struct Meter<'a> {
    pub(crate) timing: Timing,
    /// `None` if nothing reports it.
    gauges: Option<Vec<Gauge<'a>>>,
    request: Option<Milli>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(metric: &MetricSpec, workload: &Running<'a>, revision: &Revision<'a>, plan: &Plan) -> Self {
        let container = match &metric.source {
            MetricSource::Resource => None,
            MetricSource::ContainerResource(name) => Some(name.as_str()),
            _ => return Self::named(&metric.name, workload),
        };
        let template = revision.template;
        let counted = |name: &str| container.is_none_or(|wanted| wanted == name);
        let gauges = workload.gauges.of_containers(template, &metric.name).filter(|(name, _)| counted(name));
        let window = if metric.name == CPU { plan.resolution } else { Duration::ZERO };
        Self {
            timing: Timing { scraped: true, delay: Duration::ZERO, window },
            gauges: template
                .containers
                .iter()
                .any(|each| counted(&each.name))
                .then(|| gauges.map(|(_, g)| g).collect()),
            request: request_of(template, &metric.name, container, &plan.hpa).ok(),
        }
    }

    /// The meter of a Pods, Object or External metric.
    pub(crate) fn named(name: &str, workload: &Running<'a>) -> Self {
        let stated = workload.gauges.model.metrics.get(name);
        let (delay, window) = stated.map(|metric| (metric.delay, metric.window)).unwrap_or_default();
        let gauges = stated.map(|metric| vec![workload.gauges.of_metric(name, &metric.usage)]);
        Self { timing: Timing { scraped: false, delay, window }, gauges, request: None }
    }

    /// An Object or External metric's value: the shared part itself.
    pub(crate) fn value(&self, history: &History, Span { from, until }: Span) -> Option<Milli> {
        let gauge = self.gauges.as_ref()?.first()?;
        let rate = |segment: &Segment, time| millionths(gauge.shared(segment, time));
        Some(milli(if from == until {
            rate(history.at(until), until.max(Time::ZERO))
        } else {
            history.integral(from, until, rate) / (until - from).millis() as f64
        }))
    }

    /// Adds a revision's pods to a reading.
    #[inline]
    pub(crate) fn read(
        &self,
        revision: &Revision<'a>,
        history: &History,
        pods: &Pods,
        span: Span,
        now: Time,
        groups: &mut Vec<PodGroup>,
    ) {
        let group = |count, status, sample| PodGroup { count, status, sample, request: self.request };
        let of_life = |count, life: &Life| {
            let status = if life.running > now && life.restarts == 0 {
                PodStatus::Pending
            } else {
                PodStatus::Started {
                    start_time: life.bound,
                    not_ready: !life.is_ready(),
                    transition: life.transition(),
                }
            };
            group(count, status, self.sample(life, history, span, now))
        };
        if revision.count(Stage::Settled) > 0 {
            groups.push(of_life(revision.count(Stage::Settled), &Life::OLD));
        }
        for alike in revision.list(Stage::Young).chunk_by(|a, b| pods[*a].life == pods[*b].life) {
            groups.push(of_life(alike.len() as u32, &pods[alike[0]].life));
        }
        for (stage, status) in [(Stage::Pending, PodStatus::Pending), (Stage::Terminating, PodStatus::Ending)] {
            if revision.count(stage) > 0 {
                groups.push(group(revision.count(stage), status, None));
            }
        }
    }

    #[inline(always)]
    fn sample(&self, life: &Life, history: &History, span: Span, now: Time) -> Option<Sample> {
        let least_age = if self.timing.scraped { FIRST_SCRAPE_AGE } else { Duration::ZERO };
        if life.running + least_age > span.until || life.running > now {
            return None;
        }
        let span = Span { from: span.from.max(life.running), ..span };
        let containers = self.gauges.as_ref()?.iter().map(|gauge| milli(mean_use(gauge, life, history, span)).0);
        let value = Milli(containers.fold(0, i64::saturating_add));
        Some(Sample { value, timestamp: span.until, window: span.until - span.from })
    }
}

/// What one container used on average, in millionths.
#[inline(always)]
fn mean_use(gauge: &Gauge<'_>, life: &Life, history: &History, Span { from, until }: Span) -> f64 {
    let rate = |segment: &Segment, time, since: Time| {
        let serving = (life.serving_from..life.serving_until).contains(&since);
        let share = if serving { gauge.shared(segment, time) * segment.share } else { 0.0 };
        millionths(gauge.of_pod(share, since < life.warm_until))
    };
    if from == until {
        return rate(history.at(until), until.max(Time::ZERO), until);
    }
    let (mut sum, mut since) = (0.0, from);
    while since < until {
        let changes = [life.serving_from, life.serving_until, life.warm_until];
        let next = changes.into_iter().fold(until, |next, change| if change > since { next.min(change) } else { next });
        sum += history.integral(since, next, |segment, time| rate(segment, time, since));
        since = next;
    }
    sum / (until - from).millis() as f64
}

impl Running<'_> {
    /// Moves the pods whose metrics can no longer differ from an old pod's into the settled group.
    #[inline]
    pub(crate) fn settle_pods(&mut self, now: Time, scrape: Time, resolution: Duration, pods: &mut Pods) {
        let horizon = (scrape - resolution.max(FIRST_SCRAPE_AGE)).min(now - self.metrics_reach);
        for revision in &mut self.revisions {
            for slot in (0..revision.list(Stage::Young).len()).rev() {
                let id = revision.list(Stage::Young)[slot];
                let life = &pods[id].life;
                if life.is_ready() && life.serving_from.max(life.warm_until) <= horizon {
                    revision.relist(id, Stage::Settled, pods);
                }
            }
        }
    }
}
