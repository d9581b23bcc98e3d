//! The policies of `behavior` (`convertDesiredReplicasWithBehaviorRate`), and the rescales that they count.

use replicast_model::{Behavior, Duration, PolicyKind, Release, ScalingPolicy, ScalingRules, SelectPolicy, Time};

use crate::{Direction, Limit};

#[derive(Clone, Copy, Debug)]
struct Rescale {
    time: Time,
    /// Positive for pods added.
    change: i32,
}

/// The rescales that the controller remembers, by direction.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rescales([Vec<Rescale>; 2]);

impl Direction {
    /// `scaleUp` or `scaleDown`.
    pub fn rules(self, behavior: &Behavior) -> &ScalingRules {
        match self {
            Self::Up => &behavior.scale_up,
            Self::Down => &behavior.scale_down,
        }
    }
}

impl Rescales {
    /// `storeScaleEvent`. It overwrites an entry that its own direction no longer needs, though the other may.
    #[inline(never)]
    pub(crate) fn store(&mut self, now: Time, change: i32, behavior: &Behavior) {
        let direction = if change > 0 { Direction::Up } else { Direction::Down };
        let periods = direction.rules(behavior).policies.iter().map(|policy| policy.period);
        let longest = periods.max().unwrap_or(Duration::ZERO);
        let (stored, rescale) = (&mut self.0[direction as usize], Rescale { time: now, change });
        match stored.iter_mut().rfind(|old| old.time + longest <= now) {
            Some(outdated) => *outdated = rescale,
            None => stored.push(rescale),
        }
    }

    /// The furthest that the count may go from `current` in one direction, and the rule that says so.
    pub(crate) fn allowance(
        &self,
        now: Time,
        current: i32,
        direction: Direction,
        behavior: &Behavior,
        release: Release,
    ) -> (i32, Limit) {
        let rules = direction.rules(behavior);
        let counted =
            if release >= Release(26) { &self.0[..] } else { std::slice::from_ref(&self.0[direction as usize]) };
        let wants_highest = (direction == Direction::Up) == (rules.select_policy == SelectPolicy::Max);
        let mut chosen = (current, Limit::Disabled(direction));
        if rules.select_policy == SelectPolicy::Disabled {
            return chosen;
        }
        for (index, policy) in rules.policies.iter().enumerate() {
            let recent = counted.iter().flatten().filter(|rescale| rescale.time + policy.period > now);
            let period_start = recent.fold(current, |count, rescale| count.wrapping_sub(rescale.change));
            let allowed = allowed_by(policy, period_start, direction);
            if index == 0 || (if wants_highest { allowed > chosen.0 } else { allowed < chosen.0 }) {
                chosen = (allowed, Limit::Policy { direction, index, period_start });
            }
        }
        (if direction == Direction::Up { chosen.0.max(current) } else { chosen.0.min(current) }, chosen.1)
    }

    /// The next moment after `now` at which a rescale leaves the period of one of a direction's policies.
    pub(crate) fn next_expiry(&self, now: Time, direction: Direction, behavior: &Behavior) -> Time {
        let policies = &direction.rules(behavior).policies;
        let expiries = self.0.iter().flatten().flat_map(|old| policies.iter().map(|policy| old.time + policy.period));
        expiries.filter(|expiry| *expiry > now).min().unwrap_or(Time::NEVER)
    }
}

fn allowed_by(policy: &ScalingPolicy, start: i32, direction: Direction) -> i32 {
    let share = f64::from(policy.value) / 100.0;
    match (policy.kind, direction) {
        (PolicyKind::Pods, Direction::Up) => start.wrapping_add(policy.value),
        (PolicyKind::Pods, Direction::Down) => start.wrapping_sub(policy.value),
        (PolicyKind::Percent, Direction::Up) => (f64::from(start) * (1.0 + share)).ceil() as i32,
        (PolicyKind::Percent, Direction::Down) => (f64::from(start) * (1.0 - share)) as i32,
    }
}
