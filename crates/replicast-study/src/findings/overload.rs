//! Puts each moment of overload down to one cause.

use std::collections::VecDeque;

use replicast_cluster::NodeName;
use replicast_engine::{Counts, Flow};
use replicast_hpa::Binding;
use replicast_model::Time;

use super::spell::{Loss, Spell};

/// Why there were too few Ready pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Cause {
    /// Nothing asked for more.
    #[default]
    NotAsked,
    /// The same, with the count at `maxReplicas`. See [`Overload::settle_full`].
    Full,
    /// There was no autoscaler to ask.
    Unscaled,
    Starting,
    Pending,
    Refused,
    HeldBack,
    Tolerance,
    Shrunk,
    Pinned,
    Broken,
    ScalerFailed,
    Asleep,
    Partitions,
    Overwritten,
    Unready,
    Recreated,
    Deleted,
    Drained,
}

const CAUSES: usize = Cause::Drained as usize + 1;

/// Something that takes pods away. An overload that starts with it is its doing for as long as it lasts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shock {
    /// One with nothing to tell but its cause.
    Plain(Cause),
    Drained(NodeName, bool),
}

/// What is known of a workload's pods and its HPA.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub(super) counts: Counts,
    pub(super) binding: Option<Binding>,
    pub(super) max_replicas: Option<u32>,
    /// Whether there is an HPA or a ScaledObject.
    pub(super) autoscaled: bool,
    /// The pods that fail their readiness probes.
    pub(super) unhealthy: u32,
    /// Whether admission has refused a pod since the workload last had all of its pods.
    pub(super) refused: bool,
    /// Whether unready pods keep the HPA from asking for more.
    pub(super) shrunk: bool,
    /// Whether only the tolerance does.
    pub(super) tolerated: bool,
    /// What KEDA does to keep the count down.
    pub(super) keda: Option<Cause>,
}

impl State {
    #[inline]
    fn cause(&self) -> Cause {
        if let Some(cause) = self.keda.filter(|_| self.counts.ready >= self.counts.replicas) {
            return cause;
        }
        match self.binding {
            Some(Binding::Failed | Binding::Disabled) if self.counts.ready >= self.counts.replicas => Cause::Broken,
            _ if self.refused => Cause::Refused,
            _ if self.counts.pending > 0 => Cause::Pending,
            _ if self.shrunk => Cause::Shrunk,
            _ if self.unhealthy > 0 && self.counts.ready < self.counts.replicas => Cause::Unready,
            Some(Binding::UpWindow | Binding::UpPolicy) => Cause::HeldBack,
            _ if self.counts.ready < self.counts.replicas => Cause::Starting,
            _ if !self.autoscaled => Cause::Unscaled,
            Some(Binding::MaxReplicas) => Cause::Pinned,
            _ if self.tolerated => Cause::Tolerance,
            _ if self.max_replicas.is_some_and(|max| self.counts.replicas >= max) => Cause::Full,
            _ => Cause::NotAsked,
        }
    }
}

/// The overload of one workload. A flow is shown once it has ended, so changes wait here until theirs comes.
#[derive(Clone, Debug, Default)]
pub(super) struct Overload {
    changes: VecDeque<(Time, Cause, Option<Shock>)>,
    /// The cause after the last of `changes`.
    latest: Cause,
    /// The cause and the shock at the end of the last flow.
    cause: Cause,
    shock: Option<Shock>,
    was_down: bool,
    /// By cause: the time, and the work beyond capacity.
    tally: [(Spell, f64); CAUSES],
    /// The first drain that did harm, and the fewest Ready pods in any.
    pub(super) drain: Option<(NodeName, bool, u32)>,
}

impl Overload {
    #[inline]
    pub(super) fn note(&mut self, now: Time, state: &State) {
        let cause = state.cause();
        if cause != self.latest {
            self.latest = cause;
            self.changes.push_back((now, cause, None));
        }
    }

    pub(super) fn shock(&mut self, now: Time, shock: Shock) {
        self.changes.push_back((now, self.latest, Some(shock)));
    }

    #[inline]
    pub(super) fn flow(&mut self, flow: &Flow) {
        let mut from = flow.from;
        while let Some((time, cause, shock)) = self.changes.pop_front_if(|(time, ..)| *time < flow.until) {
            self.charge(flow, from, time);
            (from, self.cause) = (from.max(time), cause);
            if !self.was_down {
                self.shock = shock.or(self.shock);
            }
        }
        self.charge(flow, from, flow.until);
    }

    #[inline]
    fn charge(&mut self, flow: &Flow, from: Time, until: Time) {
        if until <= from {
            return;
        }
        self.was_down = flow.overloaded() || (flow.ready == 0 && matches!(self.shock, Some(Shock::Drained(..))));
        if !self.was_down {
            self.shock = None;
            return;
        }
        let cause = match (self.cause, self.shock) {
            (Cause::Broken | Cause::Unscaled, Some(Shock::Plain(Cause::Deleted))) => Cause::Deleted,
            (Cause::Pinned | Cause::Broken | Cause::Refused | Cause::Shrunk, _) | (_, None) => self.cause,
            (_, Some(Shock::Plain(cause))) => cause,
            (_, Some(Shock::Drained(node, lost))) => {
                let (.., fewest) = self.drain.get_or_insert((node, lost, flow.ready));
                *fewest = flow.ready.min(*fewest);
                Cause::Drained
            }
        };
        let (spell, work) = &mut self.tally[cause as usize];
        spell.add(from, until);
        *work += (flow.load - flow.capacity).max(0.0) * (until - from).secs_f64();
    }

    /// With no room to grow, the wait for a sync is the maximum's doing, if the HPA ever wanted to pass it.
    pub(super) fn settle_full(&mut self, was_pinned: bool) {
        let (full, lost) = std::mem::take(&mut self.tally[Cause::Full as usize]);
        let (spell, work) = &mut self.tally[if was_pinned { Cause::Pinned } else { Cause::NotAsked } as usize];
        *spell = spell.beside(full);
        *work += lost;
    }

    /// When a cause held.
    pub(super) fn spell(&self, cause: Cause) -> Spell {
        self.tally[cause as usize].0
    }

    /// What a cause cost, out of all the work that was offered.
    pub(super) fn loss(&self, cause: Cause, offered: f64) -> Loss {
        let (spell, work) = self.tally[cause as usize];
        Loss { time: spell.total, share: if offered > 0.0 { work / offered } else { 0.0 } }
    }
}
