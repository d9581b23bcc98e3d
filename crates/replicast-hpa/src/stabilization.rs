//! The proposals of the recent past (`stabilizeRecommendation`, `stabilizeRecommendationWithBehaviors`).

use std::collections::VecDeque;

use replicast_model::{Duration, Time};

/// A proposal, and when it was last made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) replicas: i32,
}

/// The largest proposal of a sliding window, or with `LARGEST` false the least.
///
/// A proposal is forgotten once a later one is as extreme, so a sync costs the same for any length.
#[derive(Clone, Debug)]
pub(crate) struct Window<const LARGEST: bool> {
    pub(crate) length: Duration,
    /// Kept apart, since most syncs only replace it.
    newest: Entry,
    /// Oldest and most extreme first.
    older: VecDeque<Entry>,
}

impl<const LARGEST: bool> Window<LARGEST> {
    pub(crate) fn new() -> Self {
        Self { length: Duration::ZERO, newest: Entry { time: Time::LONG_AGO, replicas: 0 }, older: VecDeque::new() }
    }

    /// Enters a proposal, and gives the most extreme one. An entry as old as the window is long has expired.
    #[inline(always)]
    pub(crate) fn enter(&mut self, entry: Entry) -> Entry {
        let cutoff = entry.time - self.length;
        let outdone =
            |old: &Entry| if LARGEST { old.replicas <= entry.replicas } else { old.replicas >= entry.replicas };
        let previous = std::mem::replace(&mut self.newest, entry);
        if previous.time <= cutoff {
            self.older.clear();
            return entry;
        }
        if outdone(&previous) {
            while self.older.pop_back_if(|old| outdone(old)).is_some() {}
        } else {
            self.older.push_back(previous);
        }
        while self.older.pop_front_if(|old| old.time <= cutoff).is_some() {}
        self.older.front().copied().unwrap_or(entry)
    }

    /// Notes that the newest proposal was made again up to `time`.
    #[inline]
    pub(crate) fn renew(&mut self, time: Time) {
        self.newest.time = time;
    }

    /// When the most extreme proposal expires, unless it is the newest.
    #[inline]
    pub(crate) fn next_expiry(&self) -> Time {
        self.older.front().map_or(Time::NEVER, |entry| entry.time + self.length)
    }
}
