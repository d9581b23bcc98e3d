//! The scenario's events in order of time, with their repeats and their ends.

use std::collections::BTreeMap;

use replicast_cluster::PodId;
use replicast_model::{Duration, PlannedEvent, Time};

/// One occurrence of an event beginning, or ending.
pub(crate) struct Cue<'a> {
    pub(crate) event: &'a PlannedEvent,
    pub(crate) began: Time,
    /// For an end: the pods that the beginning chose, each with its serial.
    pub(crate) pods: Vec<(PodId, u32)>,
    index: usize,
}

pub(crate) struct Script<'a> {
    /// By time, then ends before beginnings, then in the plan's order.
    cues: BTreeMap<(Time, bool, usize), Cue<'a>>,
    next: Time,
}

impl<'a> Script<'a> {
    pub(crate) fn new(events: &'a [PlannedEvent]) -> Self {
        let mut script = Self { cues: BTreeMap::new(), next: Time::NEVER };
        for (index, event) in events.iter().enumerate() {
            let began = event.at.max(Time::ZERO);
            script.add(began, Cue { event, began, pods: Vec::new(), index });
        }
        script
    }

    #[inline]
    pub(crate) fn next(&self) -> Time {
        self.next
    }

    fn add(&mut self, time: Time, cue: Cue<'a>) {
        self.next = self.next.min(time);
        self.cues.insert((time, time == cue.began, cue.index), cue);
    }

    /// Takes a cue that is due.
    pub(crate) fn take(&mut self, now: Time) -> Option<Cue<'a>> {
        let cue = self.cues.first_entry().filter(|entry| entry.key().0 <= now)?.remove();
        self.next = self.cues.first_key_value().map_or(Time::NEVER, |(key, _)| key.0);
        Some(cue)
    }

    /// Plans the end of a cue that has begun, if it lasts, and its repeat.
    pub(crate) fn follow_up(&mut self, cue: Cue<'a>) {
        if let Some(every) = cue.event.every {
            let began = cue.began + every.max(Duration::INSTANT);
            self.add(began, Cue { began, pods: Vec::new(), ..cue });
        }
        if let Some(lasts) = cue.event.lasts {
            self.add(cue.began + lasts.max(Duration::INSTANT), cue);
        }
    }
}
