//! What an HPA's decisions add up to.

use replicast_engine::HpaSync;
use replicast_hpa::{Binding, CountRule, Direction, MetricCount, Proposal};
use replicast_model::{Duration, MEMORY, MetricSpec, MetricTarget, Time};

use super::faults::Faults;
use super::finding::{Climb, Swings, Symptom};
use super::overload::State;
use super::spell::{Lasting, Spell};

/// A scale-up this soon after a scale-down undoes it.
const SOON: Duration = Duration::from_mins(30);

/// A state of the HPA, with the evidence from its worst moment.
#[derive(Clone, Debug, Default)]
pub(super) struct Episode {
    pub(super) lasting: Lasting,
    pub(super) worst: Option<Box<(f64, Symptom)>>,
}

impl Episode {
    /// Notes how bad things are, if the state holds. The evidence is gathered only when that is the worst yet.
    #[inline]
    fn note(&mut self, now: Time, badness: Option<f64>, symptom: impl FnOnce() -> Symptom) {
        self.lasting.set(now, badness.is_some());
        if let Some(badness) = badness.filter(|badness| self.worst.as_ref().is_none_or(|worst| *badness > worst.0)) {
            self.worst = Some(Box::new((badness, symptom())));
        }
    }
}

/// The history of one workload's HPA.
#[derive(Clone, Debug, Default)]
pub(super) struct Syncs {
    /// Whether any sync made a proposal.
    pub(super) worked: bool,
    /// Whether a count of 0 is meant: KEDA turns its HPA off that way.
    pub(super) may_rest: bool,
    pub(super) faults: Faults,
    pub(super) pinned: Episode,
    pub(super) tolerated: Episode,
    pub(super) shrunk: Episode,
    /// Whether pods went while unready ones shrank the count.
    pub(super) shrunk_down: bool,
    pub(super) held_by_memory: Episode,
    pub(super) adopted: Option<(Spell, Box<Symptom>)>,
    pub(super) swings: Swings,
    pub(super) swung: Spell,
    /// The latest rescale and its count, if it was downward.
    scaled_down: Option<(Time, i32)>,
    /// The climb that is being held back, with the rule that has been binding since the latest sync.
    climb: Option<(Box<Climb>, Binding, Time)>,
    pub(super) longest_climb: Option<Box<Climb>>,
}

impl Syncs {
    #[inline]
    pub(super) fn sync(&mut self, sync: &HpaSync<'_>, state: &mut State) {
        let (decision, spec) = (sync.decision, sync.controller.spec());
        let (now, binding) = (decision.time, decision.binding());
        state.binding = Some(binding);
        self.faults.sync(sync, self.may_rest);
        if self.climb.is_some() || matches!(binding, Binding::UpWindow | Binding::UpPolicy) {
            self.climbing(sync, binding);
        }
        let lead = |proposal: &Proposal| {
            Some((*proposal, spec.metrics.get(proposal.metric)?, decision.metrics.get(proposal.metric)?.as_ref().ok()?))
        };
        let Some((proposal, metric, count)) = decision.proposal().and_then(lead) else {
            return self.stop(now, state);
        };
        self.worked = true;
        let (current, wanted, max) = (decision.current, proposal.replicas, spec.max_replicas);
        let threshold = |direction| sync.controller.threshold(sync.observation, proposal.metric, direction);

        let pinned = binding == Binding::MaxReplicas && wanted > max;
        self.pinned.note(now, pinned.then_some(wanted.into()), || Symptom::PinnedAtMax { max, wanted });

        // The pods that are missing, by the metric's own target.
        let short = (count.ratio - 1.0) * f64::from(current);
        state.tolerated = binding == Binding::Tolerance && short > 0.0 && count.filled_ratio.is_none() && current < max;
        self.tolerated.note(now, state.tolerated.then_some(short), || Symptom::ToleranceHolds {
            metric: metric.clone(),
            count: *count,
            threshold: threshold(Direction::Up),
        });

        let by_ready_pods = matches!(metric.target, MetricTarget::Value(_)) && count.rule == CountRule::Ratio;
        let fewer_ready = state.counts.ready < state.counts.replicas && state.counts.pending == 0;
        state.shrunk = by_ready_pods && fewer_ready && count.ratio > 1.0 && wanted <= current && current > 0;
        self.shrunk_down |= state.shrunk && decision.replicas < current;
        self.shrunk.note(now, state.shrunk.then_some(f64::from(current) - f64::from(wanted)), || {
            Symptom::UnreadyPodsShrinkCount { metric: metric.clone(), count: *count, replicas: current }
        });

        let others = || {
            let counts = decision.metrics.iter().enumerate().filter(|(index, _)| *index != proposal.metric);
            counts.filter_map(|(_, count)| Some(count.ok()?.replicas.max(spec.min_replicas))).max()
        };
        let holds = wanted == current
            && current > spec.min_replicas
            && !metric.is_cpu()
            && metric.name.contains(MEMORY)
            && others().map_or(count.ratio < 1.0, |others| others < current);
        self.held_by_memory.note(now, holds.then_some(current.into()), || Symptom::MetricHoldsCount {
            metric: metric.clone(),
            count: *count,
            others_allow: others(),
            threshold: threshold(Direction::Down),
        });

        if decision.replicas < current {
            self.scaled_down = Some((now, decision.replicas));
        } else if decision.replicas > current {
            self.scaled_up(sync, metric, count);
        }
    }

    /// The HPA proposes nothing from now on, so none of its states goes on.
    pub(super) fn stop(&mut self, now: Time, state: &mut State) {
        (state.shrunk, state.tolerated) = (false, false);
        for episode in [&mut self.pinned, &mut self.tolerated, &mut self.shrunk, &mut self.held_by_memory] {
            episode.lasting.set(now, false);
        }
        self.end_climb(now);
    }

    fn scaled_up(&mut self, sync: &HpaSync<'_>, metric: &MetricSpec, count: &MetricCount) {
        let (now, from) = (sync.decision.time, sync.decision.current);
        if count.rule == CountRule::WithinTolerance && count.replicas > from {
            let first =
                || (Spell::default(), Box::new(Symptom::SurgeAdopted { metric: metric.clone(), count: *count, from }));
            self.adopted.get_or_insert_with(first).0.add(now, now);
        }
        let swings = &mut self.swings;
        swings.high = swings.high.max(sync.decision.replicas);
        if let (true, Some(percent), MetricTarget::Utilization(target)) =
            (metric.is_cpu(), count.utilization, metric.target)
        {
            swings.cpu_peak = swings.cpu_peak.max(Some((percent, count.value, target)));
        }
        if let Some((down, low)) = self.scaled_down.take().filter(|(down, _)| now - *down <= SOON) {
            swings.low = if swings.count == 0 { low } else { swings.low.min(low) };
            swings.count += 1;
            swings.longest_gap = swings.longest_gap.max(now - down);
            self.swung.add(down, now);
        }
    }

    fn climbing(&mut self, sync: &HpaSync<'_>, binding: Binding) {
        let decision = sync.decision;
        if !matches!(binding, Binding::UpWindow | Binding::UpPolicy | Binding::MaxReplicas) {
            self.climb.iter_mut().for_each(|(climb, ..)| climb.to = climb.to.max(decision.replicas));
            return self.end_climb(decision.time);
        }
        self.credit(decision.time);
        let (climb, rule, _) = self.climb.get_or_insert_with(|| {
            let (spec, none, from) = (sync.controller.spec().clone(), Spell::default(), decision.current);
            let climb = Climb { spec, from, to: from, wanted: from, window: none, pace: none, limit: None, max: none };
            (Box::new(climb), binding, decision.time)
        });
        (*rule, climb.to) = (binding, decision.replicas);
        if let Some(proposal) = decision.proposal() {
            climb.wanted = climb.wanted.max(proposal.replicas);
            climb.limit = climb.limit.or(proposal.limit.filter(|_| binding == Binding::UpPolicy));
        }
    }

    /// Credits the time up to `now` to the rule that has been binding.
    fn credit(&mut self, now: Time) {
        if let Some((climb, rule, since)) = &mut self.climb {
            let spell = match rule {
                Binding::UpWindow => &mut climb.window,
                Binding::UpPolicy => &mut climb.pace,
                _ => &mut climb.max,
            };
            spell.add(std::mem::replace(since, now), now);
        }
    }

    pub(super) fn end_climb(&mut self, now: Time) {
        self.credit(now);
        let climbs = self.longest_climb.take().into_iter().chain(self.climb.take().map(|(climb, ..)| climb));
        self.longest_climb = climbs.rev().max_by_key(|climb| climb.held());
    }
}

impl Climb {
    /// The time for which the window or the limit on the pace was binding.
    pub fn held(&self) -> Duration {
        self.window.total + self.pace.total
    }
}
