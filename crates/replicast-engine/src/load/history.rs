//! A workload's recent flows. Every metric is worked out from them when it is read, so a scrape is not an event.

use std::collections::VecDeque;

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
    past: VecDeque<Segment>,
    /// How far back any metric reads.
    reach: Duration,
}

impl History {
    pub(crate) fn new(reach: Duration) -> Self {
        Self { current: Segment::default(), past: VecDeque::new(), reach }
    }

    /// Keeps a copy of the current segment, which has ended.
    #[inline]
    pub(crate) fn archive(&mut self) {
        let forgotten = self.current.flow.until - self.reach;
        while self.past.pop_front_if(|old| old.flow.until <= forgotten).is_some() {}
        self.past.push_back(self.current);
    }

    #[inline]
    fn newest_first(&self) -> impl Iterator<Item = &Segment> {
        std::iter::once(&self.current).chain(self.past.iter().rev())
    }

    #[inline]
    fn earliest(&self) -> &Segment {
        self.past.front().unwrap_or(&self.current)
    }

    /// The segment that holds at a moment.
    #[inline]
    pub(crate) fn at(&self, time: Time) -> &Segment {
        self.newest_first().find(|segment| segment.flow.from <= time).unwrap_or(self.earliest())
    }

    /// The integral over milliseconds of a rate, which is read in the middle of each segment's part of the range.
    #[inline]
    pub(crate) fn integral(&self, from: Time, mut until: Time, rate: impl Fn(&Segment, Time) -> f64) -> f64 {
        let (mut sum, mut segment, mut older) = (0.0, &self.current, self.past.len());
        while until > from {
            let start = if older == 0 { from } else { from.max(segment.flow.from) };
            if start < until {
                let middle = start + (until - start) / 2;
                sum += rate(segment, middle.max(segment.flow.from)) * (until - start).millis() as f64;
                until = start;
            }
            let Some(next) = older.checked_sub(1) else { break };
            (segment, older) = (&self.past[next], next);
        }
        sum
    }
}
