//! The Kubernetes scheduler: one pod at a time, by priority and then by age.
//!
//! A pod that fits nowhere is parked, and tried again at the moment when something changes that could help it.

mod filter;
mod misfits;
mod preempt;
mod score;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use replicast_model::{Pace, Plan, Stream, Time};

pub(crate) use self::filter::Filter;
use self::preempt::{choose_victims, may_preempt, reach, victims_on, victims_remain};
use self::score::Scorer;
use crate::ledger::Standing;
use crate::requests::Requests;
use crate::world::{Guest, Place, World};
use crate::{ClassId, ClusterEvent, NodeId, PodId};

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
    turns: BinaryHeap<Turn>,
    /// The nodes that gained room before this pass.
    freed: Vec<NodeId>,
    openings: Vec<Requests>,
    ties: Stream,
    always_retry: bool,
}

impl Scheduler {
    pub(crate) fn new(plan: &Plan, pace: Pace) -> Self {
        Self {
            filter: Filter::default(),
            scorer: Scorer::default(),
            turns: BinaryHeap::new(),
            freed: Vec::new(),
            openings: Vec::new(),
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
            self.freed.clear();
            std::mem::swap(&mut self.freed, &mut world.changes.freed);
            self.pass(world);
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
        let (class, requests, luck) = (pod.class, pod.requests, self.ties.numbered(pod.serial));
        self.filter.prepare(world, &world.classes[class]);
        let node = match pod.place {
            Place::Nominated(node) if self.filter.passes(&world.ledger, &world.classes[class], requests, node) => {
                Some(node)
            }
            _ => self.scorer.choose(world, &self.filter, class, requests, luck),
        };
        node.inspect(|node| world.bind(id, *node)).is_some()
    }

    fn pass(&mut self, world: &mut World) {
        if !world.waiting_daemons.is_empty() {
            self.place_daemons(world);
        }
        for index in 0..world.waiting.len() {
            let id = world.waiting[index];
            let (class, changes) = (&mut world.classes[id], &world.changes);
            let tried_at = std::mem::replace(&mut class.tried_at, changes.clock + 1);
            let changed = |tally| world.ledger.tally(tally).changed.max(changes.nodes_changed) >= tried_at;
            let anywhere = self.always_retry || tried_at == 0 || class.rules.iter().any(|rule| changed(rule.tally));
            self.line_up(world, id, 0, anywhere);
        }
        for &pod in &world.nominated {
            self.turns.push(Self::turn(world, pod, 0, false));
        }
        let mut claimed_down_to = None;
        while let Some(turn) = self.turns.pop() {
            if !world.nominated.is_empty() && claimed_down_to.replace(turn.priority) != Some(turn.priority) {
                Self::enter_claims(world, turn.priority);
            }
            if turn.nominated { self.retry_nominated(world, turn.pod) } else { self.take_turn(world, turn) }
        }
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
    fn line_up(&mut self, world: &World, id: ClassId, mut from: usize, anywhere: bool) {
        let class = &world.classes[id];
        let queue = &class.queue;
        let first_from = |from: usize| queue.from(from).find(|(_, pod)| world.pods[*pod].place == Place::Pending);
        let open = self.freed.iter().filter(|node| world.ledger.room(**node).standing == Standing::Open);
        let mut openings = open.map(|node| reach(world, class, *node));
        let next = if anywhere || from >= queue.untried {
            first_from(from)
        } else if class.varies() {
            self.openings.clear();
            self.openings.extend(openings);
            loop {
                match queue.find_parked(from, |least| self.openings.iter().any(|room| least.fit(*room))) {
                    Some((place, pod)) if world.pods[pod].place != Place::Pending => from = place + 1,
                    parked => break parked.or_else(|| first_from(queue.untried)),
                }
            }
        } else if queue.untried < queue.end() || openings.any(|room| class.requests.fit(room)) {
            first_from(from)
        } else {
            None
        };
        self.turns.extend(next.map(|(place, pod)| Self::turn(world, pod, place, anywhere)));
    }

    fn take_turn(&mut self, world: &mut World, turn: Turn) {
        let id = world.pods[turn.pod].class;
        let helped = self.bind(world, turn.pod) || {
            self.park(world, turn);
            self.preempt(world, turn.pod)
        };
        let class = &world.classes[id];
        // Where pods are all alike, the next would fare as this one did.
        if class.queue.len() > 0 && (helped || class.varies()) {
            self.line_up(world, id, turn.place + 1, turn.anywhere || !class.varies());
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
        let (priority, luck) = (class.priority, self.ties.numbered(world.pods[pod].serial));
        let Some(victims) = choose_victims(world, &mut self.filter, guest, luck) else { return false };
        preempt::evict(world, &victims, guest);
        world.drop_nominations_on(victims.node, priority - 1);
        world.nominate(pod, victims.node);
        world.claim(victims.node, guest);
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
            if !may_preempt(world, &world.classes[daemon]) {
                continue;
            }
            if let Some(victims) = victims_on(world, &mut self.filter, guest, node) {
                preempt::evict(world, &victims, guest);
                world.claim(node, guest);
            }
        }
        world.waiting_daemons = waiting;
    }
}
