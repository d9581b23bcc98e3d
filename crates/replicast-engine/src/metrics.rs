//! The metrics pipeline: what the HPA is told of a workload's pods, worked out from their lives and the recent flows.

use replicast_hpa::{PodGroup, PodStatus, Sample, request_of};
use replicast_model::{CPU, Duration, MetricSource, MetricSpec, Milli, Plan, Time};

use crate::Flow;
use crate::load::{Gauge, History, Segment};
use crate::pod::{Life, Pods, Stage};
use crate::revision::Revision;
use crate::workload::Running;
use crate::world::World;

/// metrics-server has no value for a container until a scrape this long after its start.
const FIRST_SCRAPE_AGE: Duration = Duration::from_secs(10);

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
    from: Time,
    until: Time,
}

impl Span {
    #[inline]
    pub(crate) fn last_moment(self) -> Time {
        self.from.max(self.until - Duration::INSTANT)
    }
}

impl Timing {
    #[inline]
    pub(crate) fn span(self, now: Time, scrape: Time) -> Span {
        let until = if self.scraped { scrape } else { now - self.delay };
        Span { from: until - self.window, until }
    }

    /// When a reading will first differ from the present one if the pods stay as they are; `None` if the next may.
    #[inline]
    pub(crate) fn next_change(self, flow: &Flow, scrape: Time, world: &World<'_>) -> Option<Time> {
        // The first flow also stands for the time before the start.
        if flow.from > self.span(world.now, scrape).from.max(Time::ZERO) || flow.backlog_slope != 0.0 {
            return None;
        }
        let covered = if self.window > Duration::ZERO { flow.until + Duration::INSTANT } else { flow.until };
        Some(if self.scraped { covered.ceil_to(world.plan.resolution) } else { covered + self.delay })
    }
}

/// Rates are whole millionths, so that sums of them are exact and rounding up does not catch floating-point dust.
#[inline]
fn millionths(value: f64) -> f64 {
    whole(value * 1e6)
}

/// The nearest whole number: the sum has no bits left for a fraction. `round` is a library call on plain x86-64.
#[inline]
fn whole(value: f64) -> f64 {
    const NO_FRACTION: f64 = (3_u64 << 51) as f64;
    (value + NO_FRACTION) - NO_FRACTION
}

/// Rounds up to a thousandth, unless the excess is less than half a millionth.
#[inline]
fn thousandths(millionths: f64) -> f64 {
    whole((millionths + 499.5) * 1e-3)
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
    #[inline(never)]
    pub(crate) fn value(&self, history: &History, span: Span) -> Option<Milli> {
        let gauge = self.gauges.as_ref()?.first()?;
        let mean = history.mean(span.from, span.until, |segment, time| millionths(gauge.shared(segment, time)));
        Some(Milli(thousandths(mean) as i64))
    }

    /// Adds a revision's pods to a reading, the settled ones first and still without their sample.
    pub(crate) fn list(
        &self,
        revision: &Revision<'a>,
        history: &History,
        pods: &Pods,
        span: Span,
        now: Time,
        groups: &mut Vec<PodGroup>,
    ) {
        let mut add = |count, status, sample| {
            if count > 0 {
                groups.push(PodGroup { count, status, sample, request: self.request });
            }
        };
        add(revision.count(Stage::Settled), status(&Life::OLD, now), None);
        for alike in revision.list(Stage::Young).chunk_by(|a, b| pods[*a].life == pods[*b].life) {
            let life = &pods[alike[0]].life;
            add(alike.len() as u32, status(life, now), self.young_sample(life, history, span, now));
        }
        add(revision.count(Stage::Pending), PodStatus::Pending, None);
        add(revision.count(Stage::Terminating), PodStatus::Ending, None);
    }

    #[inline(always)]
    pub(crate) fn settled_sample(&self, history: &History, span: Span) -> Option<Sample> {
        self.sample(span, |gauge| history.mean(span.from, span.until, rate(gauge, &Life::OLD, Time::ZERO)))
    }

    fn young_sample(&self, life: &Life, history: &History, span: Span, now: Time) -> Option<Sample> {
        let least_age = if self.timing.scraped { FIRST_SCRAPE_AGE } else { Duration::ZERO };
        if life.running + least_age > span.until || life.running > now {
            return None;
        }
        let span = Span { from: span.from.max(life.running), ..span };
        self.sample(span, |gauge| mean_over_changes(gauge, life, history, span))
    }

    #[inline(always)]
    fn sample(&self, span: Span, mean_use: impl Fn(&Gauge<'a>) -> f64) -> Option<Sample> {
        let value = match &self.gauges.as_ref()?[..] {
            [gauge] => thousandths(mean_use(gauge)),
            gauges => sum_over(gauges, mean_use),
        };
        Some(Sample { value: Milli(value as i64), timestamp: span.until, window: span.until - span.from })
    }
}

#[inline(never)]
fn sum_over<'a>(gauges: &[Gauge<'a>], mean_use: impl Fn(&Gauge<'a>) -> f64) -> f64 {
    gauges.iter().map(|gauge| thousandths(mean_use(gauge))).sum()
}

#[inline]
fn status(life: &Life, now: Time) -> PodStatus {
    if life.running > now && life.restarts == 0 {
        return PodStatus::Pending;
    }
    PodStatus::Started { start_time: life.bound, not_ready: !life.is_ready(), transition: life.transition() }
}

/// What one container uses, in millionths, while its pod stays as it is at `moment`.
#[inline(always)]
fn rate(gauge: &Gauge<'_>, life: &Life, moment: Time) -> impl Fn(&Segment, Time) -> f64 {
    let (serving, warm) = ((life.serving_from..life.serving_until).contains(&moment), moment < life.warm_until);
    move |segment, time| {
        millionths(gauge.of_pod(if serving { gauge.shared(segment, time) * segment.share } else { 0.0 }, warm))
    }
}

/// What one container used on average, in millionths, over a span in which its pod may have changed.
fn mean_over_changes(gauge: &Gauge<'_>, life: &Life, history: &History, Span { from, until }: Span) -> f64 {
    let next_change = |since: Time| {
        let changes = [life.serving_from, life.serving_until, life.warm_until];
        changes.into_iter().fold(until, |next, change| if change > since { next.min(change) } else { next })
    };
    if next_change(from) == until {
        return history.mean(from, until, rate(gauge, life, from));
    }
    let (mut sum, mut since) = (0.0, from);
    while since < until {
        let next = next_change(since);
        sum += history.integral(since, next, rate(gauge, life, since));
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
