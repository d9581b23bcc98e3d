//! The Kubernetes scheduler: one pod at a time, by priority and then by age.
//!
//! A pod that fits nowhere is parked, and tried again at the moment when something changes that could help it.

mod filter;
mod misfits;
mod openings;
mod preempt;
mod score;
mod search;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use replicast_model::{Pace, Plan, Stream, Time};

pub(crate) use self::filter::Filter;
use self::openings::Openings;
use self::preempt::{Preemptor, may_preempt, preempt_on, victims_remain};
use self::score::Scorer;
use crate::class::Class;
use crate::world::{Guest, Place, World};
use crate::{ClassId, ClusterEvent, PodId};

/// A pod whose turn is coming. The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    priority: i32,
    nominated: bool,
    serial: Reverse<u64>,
    pod: PodId,
    /// Its place in its class's queue.
    place: usize,
    /// Whether its class's parked pods may now fit any node, not only the freed ones.
    anywhere: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Scheduler {
    filter: Filter,
    scorer: Scorer,
    preemptor: Preemptor,
    turns: BinaryHeap<Turn>,
    openings: Openings,
    ties: Stream,
    always_retry: bool,
}

impl Scheduler {
    pub(crate) fn new(plan: &Plan, pace: Pace) -> Self {
        Self {
            filter: Filter::default(),
            scorer: Scorer::new(pace),
            preemptor: Preemptor::default(),
            turns: BinaryHeap::new(),
            openings: Openings::default(),
            ties: plan.stream("scheduler"),
            always_retry: pace.every_tick,
        }
    }

    #[inline]
    pub(crate) fn has_work(&self, world: &World) -> bool {
        world.changes.reschedule || self.always_retry
    }

    /// Schedules until no waiting pod can be helped.
    pub(crate) fn run(&mut self, world: &mut World) {
        world.changes.reschedule = true;
        while std::mem::take(&mut world.changes.reschedule) {
            self.openings.nodes.append(&mut world.changes.freed);
            self.openings.forget_sizes();
            self.pass(world);
            if world.changes.freed.is_empty() {
                self.openings.nodes.clear();
            }
        }
    }

    /// Before the run: binds as many of a class's pods as fit.
    pub(crate) fn bind_old_pods(&mut self, world: &mut World, class: ClassId) {
        for pod in world.classes[class].queue.from(0).map(|(_, pod)| pod).collect::<Vec<_>>() {
            if self.bind(world, pod) {
                world.pods[pod].created = Time::LONG_AGO;
            } else if !world.classes[class].varies() {
                return;
            }
        }
    }

    /// Binds a pod to the best node, if any fits.
    fn bind(&mut self, world: &mut World, id: PodId) -> bool {
        let pod = &world.pods[id];
        let (class, requests, luck) = (pod.class, pod.requests, self.ties.bits(pod.serial));
        self.filter.prepare(world, &world.classes[class]);
        let node = match pod.place {
            Place::Nominated(node) if self.filter.passes(&world.ledger, &world.classes[class], requests, node) => {
                Some(node)
            }
            _ => self.scorer.choose(world, &self.filter, class, requests, luck),
        };
        node.inspect(|node| world.bind(id, *node)).is_some()
    }

    /// Gives each pod a turn. If a claim is given up the pass ends early, so that the room goes to the first in line.
    fn pass(&mut self, world: &mut World) {
        if !world.waiting_daemons.is_empty() {
            self.place_daemons(world);
        }
        for index in 0..world.waiting.len() {
            let id = world.waiting[index];
            let class = &world.classes[id];
            let anywhere = self.always_retry || class.tried_at == 0 || !class.rules.is_empty();
            self.line_up(world, id, 0, anywhere);
        }
        for &pod in &world.nominated {
            self.turns.push(Self::turn(world, pod, 0, false));
        }
        let mut claimed_down_to = None;
        while let Some(turn) = self.turns.pop().filter(|_| world.changes.freed.is_empty()) {
            if !world.nominated.is_empty() && claimed_down_to.replace(turn.priority) != Some(turn.priority) {
                Self::enter_claims(world, turn.priority);
            }
            if turn.nominated { self.retry_nominated(world, turn.pod) } else { self.take_turn(world, turn) }
        }
        self.turns.clear();
        for at in (0..world.claims.len()).rev() {
            world.release_claim(at);
        }
    }

    fn turn(world: &World, id: PodId, place: usize, anywhere: bool) -> Turn {
        let pod = &world.pods[id];
        let (priority, nominated) = (world.classes[pod.class].priority, pod.place != Place::Pending);
        Turn { priority, nominated, serial: Reverse(pod.serial), pod: id, place, anywhere }
    }

    /// Gives a turn to the next pod of a class that is worth trying.
    #[inline]
    fn line_up(&mut self, world: &mut World, id: ClassId, mut from: usize, anywhere: bool) {
        let class = &world.classes[id];
        let queue = &class.queue;
        let first_from = |from: usize| queue.from(from).find(|(_, pod)| world.pods[*pod].place == Place::Pending);
        let next = if anywhere || from >= queue.untried {
            first_from(from)
        } else if class.varies() {
            let sizes = self.openings.sizes(world, class);
            loop {
                match queue.find_parked(from, |least| sizes.iter().any(|room| least.fit(*room))) {
                    Some((place, pod)) if world.pods[pod].place != Place::Pending => from = place + 1,
                    parked => break parked.or_else(|| first_from(queue.untried)),
                }
            }
        } else if self.is_worth_trying(world, class) {
            first_from(from)
        } else {
            None
        };
        match next {
            Some((place, pod)) => self.turns.push(Self::turn(world, pod, place, anywhere)),
            None if class.varies() => world.classes[id].tried_at = world.changes.clock + 1,
            None => {}
        }
    }

    /// Whether anything has happened, since one of these equal pods was last tried, that could help the next.
    #[inline]
    fn is_worth_trying(&mut self, world: &World, class: &Class) -> bool {
        let changed = |tally| world.ledger.tally(tally).changed.max(world.changes.nodes_changed) >= class.tried_at;
        self.always_retry
            || class.tried_at == 0
            || class.queue.untried < class.queue.end()
            || class.rules.iter().any(|rule| changed(rule.tally))
            || self.openings.sizes(world, class).iter().any(|room| class.requests.fit(*room))
    }

    fn take_turn(&mut self, world: &mut World, turn: Turn) {
        let id = world.pods[turn.pod].class;
        if !(world.classes[id].varies() || self.is_worth_trying(world, &world.classes[id])) {
            return;
        }
        let untried = world.classes[id].queue.untried;
        let helped = self.bind(world, turn.pod) || {
            self.park(world, turn);
            self.preempt(world, turn.pod)
        };
        let class = &mut world.classes[id];
        if turn.place < untried && (!helped || class.varies()) {
            self.openings.forget_sizes();
        }
        // Where pods are all alike, the next would fare as this one did.
        if helped && !class.varies() {
            class.tried_at = 0;
        }
        if class.queue.len() > 0 && (helped || class.varies()) {
            let anywhere = turn.anywhere || !class.varies();
            self.line_up(world, id, turn.place + 1, anywhere);
        }
    }

    /// Marks a pod as unschedulable, and with it all the later ones that are like it.
    fn park(&mut self, world: &mut World, turn: Turn) {
        let Guest { class: id, requests, .. } = world.guest(turn.pod);
        let class = &mut world.classes[id];
        let first = class.queue.untried;
        let pods = if class.varies() {
            class.queue.park(turn.place, requests);
            class.queue.untried = first.max(turn.place + 1);
            u32::from(turn.place >= first)
        } else {
            class.queue.untried = class.queue.end();
            class.tried_at = world.changes.clock + 1;
            class.queue.from(first).count() as u32
        };
        if pods > 0 {
            let class = &world.classes[id];
            let misfits = self.filter.misfits(world, class, requests, 0..world.nodes.end());
            world.report(ClusterEvent::FailedScheduling { workload: class.workload, pods, misfits });
            (world.changes.rescan, world.changes.unschedulable) = (true, true);
        }
    }

    /// Returns whether the pod now has a claim on a node.
    fn preempt(&mut self, world: &mut World, pod: PodId) -> bool {
        let guest = world.guest(pod);
        let class = &world.classes[guest.class];
        if !may_preempt(world, class) {
            return false;
        }
        let (priority, luck) = (class.priority, self.ties.bits(world.pods[pod].serial));
        let Some(node) = self.preemptor.choose(world, &mut self.filter, guest, luck) else { return false };
        preempt_on(world, &mut self.filter, guest, node);
        world.drop_nominations_on(node, priority - 1);
        world.nominate(pod, node);
        world.claim(node, guest);
        true
    }

    /// Enters the claims of the nominated pods whose turns come next.
    fn enter_claims(world: &mut World, priority: i32) {
        for index in 0..world.nominated.len() {
            let id = world.nominated[index];
            let guest = world.guest(id);
            if let Place::Nominated(node) = world.pods[id].place
                && world.classes[guest.class].priority == priority
                && world.claim_of(id, node).is_none()
            {
                world.claim(node, guest);
            }
        }
    }

    fn retry_nominated(&mut self, world: &mut World, pod: PodId) {
        let (guest, Place::Nominated(node)) = (world.guest(pod), world.pods[pod].place) else { return };
        if let Some(at) = world.claim_of(pod, node) {
            world.release_claim(at);
        }
        if self.bind(world, pod) {
            return;
        }
        if victims_remain(world, &world.classes[guest.class], node) {
            world.claim(node, guest);
        } else if !self.preempt(world, pod) {
            world.drop_nomination(pod);
        }
    }

    /// DaemonSet pods go first, and preempt as other pods do.
    fn place_daemons(&mut self, world: &mut World) {
        let mut waiting = std::mem::take(&mut world.waiting_daemons);
        waiting.retain(|&(node, daemon)| !world.start_daemon(node, daemon));
        for &(node, daemon) in &waiting {
            let guest = world.daemon_guest(daemon);
            if may_preempt(world, &world.classes[daemon]) && preempt_on(world, &mut self.filter, guest, node) {
                world.claim(node, guest);
            }
        }
        world.waiting_daemons = waiting;
    }
}
