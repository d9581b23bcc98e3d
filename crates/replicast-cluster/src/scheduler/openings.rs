//! The room that has come free since the parked pods were last tried.

use super::preempt::{may_preempt, reach};
use crate::NodeId;
use crate::class::Class;
use crate::ledger::Standing;
use crate::requests::Requests;
use crate::world::World;

/// Room only shrinks during a pass of the scheduler, so a size that is out of date errs on the side of trying.
#[derive(Clone, Debug, Default)]
pub(super) struct Openings {
    pub nodes: Vec<NodeId>,
    /// For each priority that preempts, and for `None`, a range of `sizes`.
    measured: Vec<(Option<i32>, usize, usize)>,
    sizes: Vec<Requests>,
}

impl Openings {
    /// Has the sizes measured again when they are next asked for.
    #[inline]
    pub(super) fn forget_sizes(&mut self) {
        self.measured.clear();
        self.sizes.clear();
    }

    /// The most room that a pod of a class could get on each node, leaving out any that is less than the last.
    #[inline]
    pub(super) fn sizes(&mut self, world: &World, class: &Class) -> &[Requests] {
        let key = may_preempt(world, class).then_some(class.priority);
        if let Some(&(_, from, to)) = self.measured.iter().find(|known| known.0 == key) {
            return &self.sizes[from..to];
        }
        let from = self.sizes.len();
        for &node in &self.nodes {
            let room = world.ledger.room(node);
            if room.standing == Standing::Open && (room.slots > 0 || key.is_some()) {
                let size = reach(world, class, node);
                if !self.sizes[from..].last().is_some_and(|last| size.fit(*last)) {
                    self.sizes.push(size);
                }
            }
        }
        self.measured.push((key, from, self.sizes.len()));
        &self.sizes[from..]
    }
}
