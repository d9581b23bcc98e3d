//! A workload's recent flows. Every metric is worked out from them when it is read, so a scrape is not an event.

use replicast_model::{Duration, Time};

use crate::Flow;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Segment {
    pub(crate) flow: Flow,
    /// The factor on loads and totals.
    pub(crate) factor: f64,
    /// A Ready pod's part of what they share; 0 with none.
    pub(crate) share: f64,
}

/// The earliest segment also stands for all the time before it.
pub(crate) struct History {
    /// Still open: its `until` is the next change that is known.
    pub(crate) current: Segment,
    past: Vec<Segment>,
    /// How far back any metric reads.
    reach: Duration,
}

impl History {
    pub(crate) fn new(reach: Duration) -> Self {
        Self { current: Segment::default(), past: Vec::new(), reach }
    }

    /// Keeps a copy of the current segment, which has ended.
    #[inline]
    pub(crate) fn archive(&mut self) {
        if self.current.flow.until - self.current.flow.from >= self.reach {
            self.past.clear();
        } else if self.past.len() == self.past.capacity() {
            self.forget();
        }
        self.past.push(self.current);
    }

    /// Drops what no metric can reach, and leaves room for as many segments again.
    #[cold]
    fn forget(&mut self) {
        let forgotten = self.current.flow.until - self.reach;
        self.past.drain(..self.past.partition_point(|old| old.flow.until <= forgotten));
        self.past.reserve(self.past.len().max(24));
    }

    /// The segment that holds at a moment, and those before it.
    #[inline]
    fn at(&self, time: Time) -> (&Segment, &[Segment]) {
        let (mut segment, mut older) = (&self.current, &self.past[..]);
        while segment.flow.from > time
            && let Some(earlier) = older.split_last()
        {
            (segment, older) = earlier;
        }
        (segment, older)
    }

    /// The mean of a rate over a range, or its value at a range of one moment.
    #[inline(always)]
    pub(crate) fn mean(&self, from: Time, until: Time, rate: impl Fn(&Segment, Time) -> f64) -> f64 {
        let (segment, _) = self.at(from);
        if until <= segment.flow.until {
            return rate(segment, from.midpoint(until));
        }
        self.integral(from, until, rate) / (until - from).millis() as f64
    }

    /// The integral over milliseconds of a rate, which is read in the middle of each segment's part of the range.
    #[inline(never)]
    pub(crate) fn integral(&self, from: Time, mut until: Time, rate: impl Fn(&Segment, Time) -> f64) -> f64 {
        let (mut sum, (mut segment, mut older)) = (0.0, self.at(until - Duration::INSTANT));
        loop {
            let start = if older.is_empty() { from } else { from.max(segment.flow.from) };
            sum += rate(segment, start.midpoint(until)) * (until - start).millis() as f64;
            let Some(earlier) = older.split_last().filter(|_| start > from) else { return sum };
            ((segment, older), until) = (earlier, start);
        }
    }
}
