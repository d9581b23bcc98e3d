//! When something held, in a few words of memory however often it did.

use replicast_model::{Duration, Time};

/// The stretches of time in which something held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spell {
    /// How many there were.
    pub count: u32,
    /// The start of the first.
    pub first: Time,
    /// The end of the last.
    pub last: Time,
    /// Their time in all.
    pub total: Duration,
    /// The length of the longest.
    pub longest: Duration,
    /// The start of the longest.
    pub longest_from: Time,
    latest_from: Time,
}

impl Spell {
    /// One moment.
    pub(super) fn at(time: Time) -> Self {
        let mut spell = Self::default();
        spell.add(time, time);
        spell
    }

    /// The stretches of two spells that never held at once.
    pub(super) fn beside(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        Self {
            count: self.count.saturating_add(other.count),
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            total: self.total + other.total,
            latest_from: self.latest_from.max(other.latest_from),
            ..if other.longest > self.longest { other } else { self }
        }
    }

    /// Adds a stretch that is no earlier than the last. If the two touch, they are one.
    pub(super) fn add(&mut self, from: Time, until: Time) {
        if self.count == 0 {
            (self.first, self.longest_from) = (from, from);
        }
        if self.count == 0 || from > self.last {
            (self.count, self.latest_from) = (self.count.saturating_add(1), from);
        }
        self.last = until;
        self.total += until - from;
        if until - self.latest_from > self.longest {
            (self.longest, self.longest_from) = (until - self.latest_from, self.latest_from);
        }
    }
}

/// A state that is switched on and off.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lasting {
    since: Option<Time>,
    spell: Spell,
}

impl Lasting {
    #[inline]
    pub(super) fn set(&mut self, now: Time, holds: bool) {
        match (self.since, holds) {
            (None, true) => self.since = Some(now),
            (Some(since), false) => {
                self.spell.add(since, now);
                self.since = None;
            }
            _ => {}
        }
    }

    /// Its stretches, with an open one ending at `end`.
    pub(super) fn until(mut self, end: Time) -> Spell {
        self.set(end, false);
        self.spell
    }
}

/// Overload, and the work that it left undone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Loss {
    /// The time with the load above what the Ready pods could serve.
    pub time: Duration,
    /// The share of the run's load that was lost then or, with a queue, had to wait.
    pub share: f64,
}

impl std::ops::Add for Loss {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { time: self.time + other.time, share: self.share + other.share }
    }
}
