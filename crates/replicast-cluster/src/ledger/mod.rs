//! What each node has left, and how many of which pods are where: all that the filters and scores read.

mod index;
mod scores;
mod tally;

pub(crate) use index::NodeBits;
pub(crate) use scores::{Remembered, Scores, Summary};

use std::sync::Arc;

use replicast_model::GroupId;

use self::index::{Heights, RoomIndex};
pub(crate) use self::tally::{Membership, Tally, TallyId};
use crate::NodeId;
use crate::class::{Class, Role};
use crate::requests::Requests;

/// What some of a node's pods request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub requests: Requests,
    pub gpus: i64,
    pub pods: i32,
}

/// How far a node takes part in scheduling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Absent,
    /// It takes no pods, but is still a topology domain.
    Closed,
    Open,
}

/// One node's accounts.
#[derive(Clone, Debug)]
pub(crate) struct Room {
    pub free: Requests,
    pub slots: i32,
    pub group: GroupId,
    /// What `NodeResourcesFit` adds, in scoring, for containers that request nothing.
    pub padding: Requests,
    pub standing: Standing,
    /// It has the taint `DeletionCandidateOfClusterAutoscaler`.
    pub soft_tainted: bool,
    heights: Heights,
    /// The latest pod that a trial put here, as a place in its journal.
    pub last_guest: Option<u32>,
    loads: [Load; 3],
}

impl Room {
    #[inline]
    pub(crate) fn load(&self, role: Role) -> &Load {
        &self.loads[role as usize]
    }
}

/// The nodes of a group that are topology domains, and those of them that take pods.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Presence {
    pub nodes: u32,
    pub open: u32,
}

/// A resource other than CPU, memory and pod slots, with what each node has left of it.
#[derive(Clone, Debug)]
pub(crate) struct Extra {
    pub name: Arc<str>,
    pub free: Vec<i64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    pub rooms: Vec<Room>,
    pub scores: Scores,
    pub index: RoomIndex,
    pub extras: Vec<Extra>,
    pub tallies: Vec<Tally>,
    pub presence: Vec<Presence>,
}

impl Ledger {
    #[inline]
    pub(crate) fn room(&self, node: NodeId) -> &Room {
        &self.rooms[node.index()]
    }

    #[inline]
    pub(crate) fn tally(&self, id: TallyId) -> &Tally {
        &self.tallies[id.0 as usize]
    }

    /// Opens an empty node, in the place of an absent one or after the last.
    pub(crate) fn open(
        &mut self,
        node: NodeId,
        group: GroupId,
        free: Requests,
        slots: i32,
        extra: impl Fn(&str) -> i64,
    ) {
        let room = Room {
            free,
            slots,
            group,
            padding: Requests::default(),
            standing: Standing::Absent,
            soft_tainted: false,
            heights: Heights::default(),
            last_guest: None,
            loads: Default::default(),
        };
        put(&mut self.rooms, node.index(), room);
        self.scores.cover(self.rooms.len());
        self.scores.forget(node);
        for column in &mut self.extras {
            put(&mut column.free, node.index(), extra(&column.name));
        }
        self.set_standing(node, Standing::Open);
    }

    /// Takes away the last node.
    pub(crate) fn pop(&mut self) {
        self.set_standing(NodeId(self.rooms.len() as u32 - 1), Standing::Absent);
        self.rooms.pop();
    }

    pub(crate) fn set_standing(&mut self, node: NodeId, standing: Standing) {
        let room = &mut self.rooms[node.index()];
        let presence = &mut self.presence[room.group.index()];
        presence.nodes += u32::from(standing != Standing::Absent);
        presence.nodes -= u32::from(room.standing != Standing::Absent);
        presence.open += u32::from(standing == Standing::Open);
        presence.open -= u32::from(room.standing == Standing::Open);
        room.standing = standing;
        self.index.enter(node, room, self.presence.len());
        self.relist(node);
    }

    pub(crate) fn set_soft_taint(&mut self, node: NodeId, tainted: bool) {
        self.rooms[node.index()].soft_tainted = tainted;
        self.relist(node);
    }

    #[inline]
    fn relist(&mut self, node: NodeId) {
        self.index.list(node, &mut self.rooms[node.index()]);
        self.scores.forget(node);
    }

    /// Adds (1) or removes (-1) a pod in all that the filters read.
    #[inline]
    pub(crate) fn charge(&mut self, node: NodeId, class: &Class, requests: Requests, live: bool, sign: i32) {
        self.take_room(node, class, requests, sign);
        self.count(node, &class.filtered_in, |member| live || !member.live_only, sign);
    }

    /// The same, but for the tallies.
    #[inline]
    pub(crate) fn take_room(&mut self, node: NodeId, class: &Class, requests: Requests, sign: i32) {
        let (room, factor) = (&mut self.rooms[node.index()], i64::from(sign));
        room.free -= requests * factor;
        room.slots -= sign;
        room.padding += class.padding * factor;
        let load = &mut room.loads[class.role as usize];
        load.requests += requests * factor;
        load.gpus += class.gpus * factor;
        load.pods += sign;
        for &(column, amount) in &class.extras {
            self.extras[column].free[node.index()] -= amount * factor;
        }
        self.relist(node);
    }

    /// Changes some of a pod's tallies.
    #[inline]
    pub(crate) fn count(&mut self, node: NodeId, of: &[Membership], which: impl Fn(&Membership) -> bool, sign: i32) {
        for member in of.iter().filter(|member| which(member)) {
            self.tallies[member.tally.0 as usize].add(node, self.rooms[node.index()].group, sign);
        }
    }

    #[inline]
    pub(crate) fn has_extras(&self, node: NodeId, class: &Class) -> bool {
        class.extras.iter().all(|&(column, amount)| amount <= self.extras[column].free[node.index()])
    }

    /// `NodeResourcesFit`.
    #[inline]
    pub(crate) fn has_room(&self, node: NodeId, class: &Class, requests: Requests) -> bool {
        let room = self.room(node);
        room.slots > 0 && requests.fit(room.free) && self.has_extras(node, class)
    }
}

/// Overwrites an item, or adds it after the last.
pub(crate) fn put<T>(items: &mut Vec<T>, at: usize, item: T) {
    match items.get_mut(at) {
        Some(place) => *place = item,
        None => items.push(item),
    }
}
