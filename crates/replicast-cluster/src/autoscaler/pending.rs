//! Which pending pods need new nodes (`core/podlistprocessor`).

use std::cmp::Reverse;
use std::ops::Range;

use replicast_model::{Duration, Time};
use smallvec::SmallVec;

use super::Autoscaler;
use crate::class::{Class, Role};
use crate::requests::Requests;
use crate::world::{Guest, Place, World};
use crate::{ClassId, PodId};

/// `unschedulablePodTimeBuffer`, and the same for pods that ask for GPUs.
const NEW: Duration = Duration::from_secs(2);
const NEW_WITH_GPU: Duration = Duration::from_secs(30);

/// Equal pods that fit no node, present or upcoming: an equivalence group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub guest: Guest,
    pub count: u32,
    pub oldest: Time,
    /// They differ in size, and none fits a group that can grow. `guest` stands for them in reports.
    pub hopeless: bool,
}

impl Waiting {
    pub(super) fn new(world: &World, pod: PodId, count: u32) -> Self {
        Self { guest: world.guest(pod), count, oldest: world.pods[pod].created, hopeless: false }
    }
}

/// When a pod is old enough to bring a node (`filterOutYoungPods`).
pub(super) fn comes_of_age(world: &World, pod: PodId) -> Time {
    let pod = &world.pods[pod];
    pod.created + world.classes[pod.class].scale_up_delay
}

fn is_pending(world: &World, pod: PodId) -> bool {
    world.pods[pod].place == Place::Pending
}

impl Autoscaler {
    /// Places what it can in the snapshot, and leaves the rest in `waiting`.
    #[inline]
    pub(super) fn find_waiting(&mut self, world: &mut World) {
        self.waiting.clear();
        if !world.waiting.is_empty() || self.removals.in_progress().1 > 0 {
            self.place_all(world);
        }
    }

    fn place_all(&mut self, world: &mut World) {
        // Whole classes of pending pods, and single pods that a drain has yet to evict.
        let mut turns = SmallVec::<[(ClassId, Option<PodId>); 8]>::new();
        turns.extend(world.waiting.iter().map(|class| (*class, None)));
        let undrained = self.removals.draining(world).flat_map(|node| &world.nodes[node].pods);
        turns.extend(
            undrained.filter(|pod| !world.pods[**pod].terminating).map(|pod| (world.pods[*pod].class, Some(*pod))),
        );
        turns.retain(|(class, _)| world.classes[*class].role == Role::Ordinary);
        if turns.is_empty() {
            return;
        }
        turns.sort_unstable_by_key(|&(class, pod)| (Reverse(world.classes[class].priority), class, pod));
        self.sensitive = true;
        self.snapshot.build(world);
        for (class, pod) in turns {
            match pod {
                Some(pod) => self.place_undrained(world, pod),
                None if world.classes[class].varies() => self.place_varied(world, class),
                None => self.place_alike(world, class),
            }
        }
    }

    fn place_undrained(&mut self, world: &mut World, pod: PodId) {
        if self.snapshot.place(world, world.guest(pod), 0..world.ledger.rooms.len()).is_none()
            && self.alarm.has_passed(comes_of_age(world, pod))
        {
            self.waiting.push(Waiting::new(world, pod, 1));
        }
    }

    /// The scheduler has found that the real nodes have no room. Only rules and expendable pods can make that look
    /// otherwise here.
    fn nodes_to_try(&self, world: &World, class: &Class) -> Range<usize> {
        let settled = class.rules.is_empty() && world.expendable_pods == 0 && world.waiting_daemons.is_empty();
        (if settled && !self.never_sleeps { world.nodes.end() } else { 0 })..world.ledger.rooms.len()
    }

    fn place_alike(&mut self, world: &mut World, class: ClassId) {
        let (nodes, mut from, mut placed) = (self.nodes_to_try(world, &world.classes[class]), 0, 0);
        loop {
            let next = world.classes[class].queue.from(from).find(|(_, pod)| is_pending(world, *pod));
            let Some((place, pod)) = next else { return };
            if self.snapshot.place(world, world.guest(pod), nodes.clone()).is_none() {
                let count = self.count_left(world, class, placed, |other| other >= place);
                self.waiting.extend((count > 0).then(|| Waiting::new(world, pod, count)));
                return;
            }
            (from, placed) = (place + 1, placed + 1);
        }
    }

    /// The number of a class's pods that are not placed, nominated or too young.
    fn count_left(&mut self, world: &World, class: ClassId, placed: u32, is_left: impl Fn(usize) -> bool) -> u32 {
        let queue = &world.classes[class].queue;
        let nominated = world.nominated.iter().filter(|pod| world.pods[**pod].class == class).count();
        let delayed = if world.classes[class].scale_up_delay > Duration::ZERO { 0 } else { queue.end() };
        let young = queue.from(delayed).rev().take_while(|(_, pod)| !self.alarm.has_passed(comes_of_age(world, *pod)));
        let young = young.filter(|(place, pod)| is_left(*place) && is_pending(world, *pod)).count();
        queue.len() - placed - (nominated + young) as u32
    }

    /// The same for pods of many sizes, without visiting those that are too large for any node in question.
    fn place_varied(&mut self, world: &mut World, class: ClassId) {
        let (nodes, mut from, mut placed) = (self.nodes_to_try(world, &world.classes[class]), 0, Vec::new());
        while let Some((place, pod)) = world.classes[class].queue.find_parked(from, |least| {
            world.ledger.index.walk(nodes.clone(), 0, least).any(|node| least.fit(world.ledger.room(node).free))
        }) {
            if is_pending(world, pod) && self.snapshot.place(world, world.guest(pod), nodes.clone()).is_some() {
                placed.push(place);
            }
            from = place + 1;
        }
        let mut left =
            self.count_left(world, class, placed.len() as u32, |place| placed.binary_search(&place).is_err());
        let mut sizes = SmallVec::<[Requests; 8]>::new();
        for group in world.group_ids() {
            if left > 0 && world.classes[class].admitted[group.index()] && self.refusal(world, group).is_none() {
                let mark = world.mark();
                let node = world.try_add_node(group);
                sizes.push(world.ledger.room(node).free);
                world.undo(mark);
            }
        }
        let is_left = |(place, pod): &(usize, PodId)| is_pending(world, *pod) && placed.binary_search(place).is_err();
        let queue = &world.classes[class].queue;
        let next = |from: usize| queue.find_parked(from, |least| sizes.iter().any(|size| least.fit(*size)));
        for (_, pod) in std::iter::successors(next(0), |(place, _)| next(place + 1)).filter(is_left) {
            if comes_of_age(world, pod) > world.now {
                break;
            }
            self.waiting.push(Waiting::new(world, pod, 1));
            left = left.saturating_sub(1);
        }
        if let Some((_, pod)) = queue.from(0).find(is_left).filter(|_| left > 0) {
            self.waiting.push(Waiting { hopeless: true, ..Waiting::new(world, pod, left) });
        }
    }

    /// While all the waiting pods are very new the loop waits for more, until the time returned (`allPodsAreNew`).
    #[inline]
    pub(super) fn all_too_new(&mut self, world: &World) -> Option<Time> {
        let oldest = self.waiting.iter().map(|it| it.oldest).min()?;
        let with_gpu =
            self.waiting.iter().filter(|it| world.classes[it.guest.class].gpus > 0).map(|it| it.oldest).min();
        let until = with_gpu.map_or(oldest + NEW, |with_gpu| with_gpu + NEW_WITH_GPU);
        (!self.alarm.has_passed(until)).then_some(until)
    }
}
