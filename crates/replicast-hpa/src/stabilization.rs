//! The proposals of the recent past (`stabilizeRecommendation`, `stabilizeRecommendationWithBehaviors`).

use std::hint::select_unpredictable;

use replicast_model::{Duration, Time};

/// A proposal, and when it was last made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) replicas: i32,
}

/// The largest proposal of a sliding window, or with `LARGEST` false the least.
#[derive(Clone, Debug)]
pub(crate) struct Window<const LARGEST: bool> {
    pub(crate) length: Duration,
    /// The latest of the most extreme proposals, and then all that came after it. Those before it can never matter.
    entries: Vec<Entry>,
}

impl<const LARGEST: bool> Window<LARGEST> {
    pub(crate) fn new() -> Self {
        Self { length: Duration::ZERO, entries: Vec::new() }
    }

    #[inline(always)]
    fn extremity(entry: &Entry) -> i32 {
        if LARGEST { entry.replicas } else { !entry.replicas }
    }

    /// Enters a proposal, and gives the most extreme one. An entry as old as the window is long has expired.
    #[inline(always)]
    pub(crate) fn enter(&mut self, entry: Entry) -> Entry {
        let Some(&first) = self.entries.first().filter(|_| self.length > Duration::ZERO) else {
            self.entries.clear();
            self.entries.push(entry);
            return entry;
        };
        let outdone = Self::extremity(&first) <= Self::extremity(&entry);
        self.entries.truncate(select_unpredictable(outdone, 0, self.entries.len()));
        self.entries.push(entry);
        if first.time <= entry.time - self.length {
            return self.expire(entry);
        }
        select_unpredictable(outdone, entry, first)
    }

    #[inline(never)]
    fn expire(&mut self, newest: Entry) -> Entry {
        let live = self.entries.iter().enumerate().filter(|(_, entry)| entry.time > newest.time - self.length);
        let (index, &first) = live.max_by_key(|(_, entry)| Self::extremity(entry)).unwrap_or((0, &newest));
        self.entries.drain(..index);
        first
    }

    /// Notes that the newest proposal was made again up to `time`.
    #[inline]
    pub(crate) fn renew(&mut self, time: Time) {
        if let Some(newest) = self.entries.last_mut() {
            newest.time = time;
        }
    }

    /// When the most extreme proposal expires, unless it is the newest.
    #[inline]
    pub(crate) fn next_expiry(&self) -> Time {
        if let [first, _, ..] = self.entries[..] { first.time + self.length } else { Time::NEVER }
    }
}
