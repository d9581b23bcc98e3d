//! The cluster-autoscaler (`core/static_autoscaler.go`).
//!
//! A scan is a function of the world, the timers and the time. It keeps no hints or cursor, so one that changes
//! nothing can be left out: the autoscaler sleeps until a timer ends or something changes that the last scan read.
//!
//! The rest of the crate uses only the `pub(crate)` methods of [`Autoscaler`], and the autoscaler acts only through the
//! world's. Another node autoscaler takes the same place.

mod balance;
mod drain_rules;
mod estimate;
mod expander;
mod limits;
mod pending;
mod registry;
mod removal;
mod scale_down;
mod scale_up;
mod snapshot;
mod status;
mod utilization;
mod watch;

use replicast_model::{Duration, Pace, Plan, Prices, Release, Stream, Ticks, Time};

use self::balance::Similarity;
use self::drain_rules::BudgetsLeft;
use self::pending::Waiting;
use self::registry::Registry;
use self::removal::Removals;
use self::scale_down::Candidate;
use self::snapshot::Snapshot;
use self::watch::Watch;
use crate::world::World;

/// How long a loop takes, where `frequent-loops-enabled` starts the next at once.
const LOOP_TIME: Duration = Duration::from_millis(100);

/// The earliest moment at which a scan could go otherwise with nothing else changed.
#[derive(Clone, Copy, Debug)]
struct Alarm {
    now: Time,
    at: Time,
}

impl Alarm {
    fn set(&mut self, at: Time) {
        self.at = self.at.min(at);
    }

    /// Whether a timer has ended. If not, the alarm goes off when it does.
    fn has_passed(&mut self, end: Time) -> bool {
        if end > self.now {
            self.set(end);
        }
        end <= self.now
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Autoscaler {
    ticks: Ticks,
    next_scan: Time,
    /// The last instant whose turn to scan is over.
    last_turn: Time,
    /// Whether `next_scan` is the very next tick.
    awake: bool,
    /// Whether the last scan's outcome hangs on where any pod is, and on the budgets.
    sensitive: bool,
    never_sleeps: bool,
    alarm: Alarm,
    registry: Registry,
    snapshot: Snapshot,
    watch: Watch,
    removals: Removals,
    similarity: Similarity,
    budgets: BudgetsLeft,
    waiting: Vec<Waiting>,
    candidates: Vec<Candidate>,
    /// When `NotTriggerScaleUp` may next be reported for each class, and `MaxNodesTotalReached` at all.
    quiet_until: Vec<Time>,
    total_quiet_until: Time,
    prices: Prices,
    ties: Stream,
    scale_ups: u64,
}

impl Autoscaler {
    pub(crate) fn new(plan: &Plan, pace: Pace) -> Self {
        let period = plan.cluster.autoscaler.scan_interval.max(Duration::INSTANT);
        let (ticks, groups) =
            (Ticks { first: Time::ZERO + plan.offsets.autoscaler, period }, plan.cluster.node_groups.len());
        Self {
            ticks,
            next_scan: if groups == 0 { Time::NEVER } else { ticks.at_or_after(Time::ZERO) },
            last_turn: Time::LONG_AGO,
            awake: true,
            sensitive: false,
            never_sleeps: pace.every_tick,
            alarm: Alarm { now: Time::ZERO, at: Time::NEVER },
            registry: Registry::new(groups),
            snapshot: Snapshot::default(),
            watch: Watch::new(plan.stream("node order")),
            removals: Removals::default(),
            similarity: Similarity::default(),
            budgets: BudgetsLeft::default(),
            waiting: Vec::new(),
            candidates: Vec::new(),
            quiet_until: Vec::new(),
            total_quiet_until: Time::LONG_AGO,
            prices: plan.prices,
            ties: plan.stream("expander"),
            scale_ups: 0,
        }
    }

    #[inline]
    pub(crate) fn next_scan(&self) -> Time {
        self.next_scan
    }

    /// Takes the world's changes, and wakes if one of them matters.
    #[inline]
    pub(crate) fn observe(&mut self, world: &mut World) {
        let changes = &world.changes;
        if changes.rescan || changes.budgets || !changes.touched.is_empty() {
            self.take_changes(world);
        }
    }

    fn take_changes(&mut self, world: &mut World) {
        let changes = &mut world.changes;
        let any_pod = std::mem::take(&mut changes.budgets) || !changes.touched.is_empty();
        let mut wake = std::mem::take(&mut changes.rescan) || (self.sensitive && any_pod);
        if std::mem::take(&mut changes.unschedulable) && world.spec.autoscaler.frequent_loops_enabled {
            self.ticks.first = if self.last_turn < world.now { world.now } else { world.now + LOOP_TIME };
            self.awake = false;
        }
        while let Some(node) = world.changes.touched.pop() {
            wake |= self.watch.look_at(world, node);
        }
        if wake && !self.awake {
            self.awake = true;
            self.next_scan = self.ticks.at_or_after(world.now.max(self.last_turn + Duration::INSTANT));
        }
    }

    #[inline]
    pub(crate) fn run(&mut self, world: &mut World) {
        self.last_turn = world.now;
        // A change that came after the last turn of its instant waits for the next tick.
        if self.next_scan < world.now {
            self.next_scan = self.ticks.at_or_after(world.now);
        }
        if self.next_scan == world.now {
            self.run_due(world);
        }
    }

    fn run_due(&mut self, world: &mut World) {
        self.alarm = Alarm { now: world.now, at: if self.never_sleeps { world.now } else { Time::NEVER } };
        (self.sensitive, self.awake) = (false, false);
        if self.scan(world) && world.spec.autoscaler.frequent_loops_enabled {
            self.ticks.first = world.now + LOOP_TIME;
        }
        self.next_scan = self.ticks.at_or_after(self.alarm.at.max(world.now + Duration::INSTANT));
        self.observe(world);
    }

    /// `RunOnce`. Returns whether it added nodes or began to remove some.
    fn scan(&mut self, world: &mut World) -> bool {
        if !world.spec.autoscaler.scale_up_from_zero && world.ledger.presence.iter().all(|group| group.open == 0) {
            return false;
        }
        self.registry.update(world, &mut self.alarm);
        let mark = world.mark();
        self.snapshot.begin();
        self.find_waiting(world);
        let too_new = self.all_too_new(world);
        let grew = too_new.is_none() && self.scale_up(world);
        // Before 1.34 a loop ends with its scale-up.
        if grew && world.release < Release(34) {
            world.undo(mark);
            return true;
        }
        self.find_unneeded(world);
        world.undo(mark);
        let shrank = self.scale_down(world, too_new);
        if !shrank {
            self.update_soft_taints(world);
        }
        self.enforce_min_sizes(world) || grew || shrank
    }
}
