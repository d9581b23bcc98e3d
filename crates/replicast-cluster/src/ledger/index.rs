//! Finds the nodes that may have room for a pod, and counts those that have none, without visiting the full ones.

use std::ops::Range;

use super::{Room, Standing};
use crate::NodeId;
use crate::requests::Requests;

const LEVELS: usize = 16;

/// The number of levels of CPU and of memory that a node is listed under.
pub(super) type Heights = [u8; 2];

/// An amount's level is its logarithm, from 8 millicores and 8 MiB up.
#[inline]
fn levels(amount: Requests) -> (usize, usize) {
    let level = |units: i64| ((64 - units.max(0).leading_zeros()) as usize).min(LEVELS - 1);
    (level(amount.cpu >> 3), level(amount.memory >> 23))
}

/// Sets of 64 nodes.
#[derive(Clone, Debug, Default)]
struct Block {
    /// For each level of free CPU and of free memory, the open nodes that reach it. None reaches the last.
    reach: [[u64; LEVELS + 1]; 2],
    has_slot: u64,
    closed: u64,
    by_group: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RoomIndex(Vec<Block>);

/// What the index knows of one resource on 64 nodes. Those in neither set have enough.
#[derive(Clone, Copy)]
pub(crate) struct Supply {
    pub short: u64,
    pub in_doubt: u64,
}

/// What the index knows of up to 64 nodes, each a bit counted from `base`.
pub(crate) struct Survey<'a> {
    pub base: u32,
    pub open: u64,
    pub closed: u64,
    pub has_slot: u64,
    pub cpu: Supply,
    pub memory: Supply,
    pub by_group: &'a [u64],
}

/// The bits, in the block of the first of some nodes, of those nodes.
#[inline(always)]
fn first_block(nodes: &Range<usize>) -> u64 {
    let length = nodes.end - (nodes.start & !63);
    (u64::MAX << (nodes.start % 64)) & if length < 64 { (1 << length) - 1 } else { u64::MAX }
}

impl RoomIndex {
    /// Notes a change of a node's standing.
    pub(super) fn enter(&mut self, node: NodeId, room: &Room, groups: usize) {
        if node.index() / 64 >= self.0.len() {
            self.0.push(Block { by_group: vec![0; groups], ..Block::default() });
        }
        let block = &mut self.0[node.index() / 64];
        set(&mut block.closed, node, room.standing == Standing::Closed);
        set(&mut block.by_group[room.group.index()], node, room.standing != Standing::Absent);
    }

    /// Lists a node under what it has free.
    #[inline]
    pub(super) fn list(&mut self, node: NodeId, room: &mut Room) {
        let (block, (cpu, memory)) = (&mut self.0[node.index() / 64], levels(room.free));
        let heights = if room.standing == Standing::Open { [cpu as u8 + 1, memory as u8 + 1] } else { [0; 2] };
        let mut move_to = |resource: usize| {
            let (old, new) = (room.heights[resource], heights[resource]);
            for level in old.min(new)..old.max(new) {
                block.reach[resource][usize::from(level)] ^= 1 << (node.0 % 64);
            }
        };
        move_to(0);
        move_to(1);
        room.heights = heights;
        set(&mut block.has_slot, node, room.slots > 0);
    }

    /// Those of `nodes` that may have room, going round from `start`.
    #[inline]
    pub(crate) fn walk(&self, nodes: Range<usize>, start: usize, requests: Requests) -> Walk<'_> {
        let start = if nodes.contains(&start) { start } else { nodes.start };
        Walk {
            index: self,
            levels: levels(requests),
            ahead: start..nodes.end,
            behind: nodes.start..start,
            block: NodeBits::default(),
        }
    }

    pub(crate) fn survey(&self, nodes: Range<usize>, requests: Requests) -> impl Iterator<Item = Survey<'_>> {
        let (cpu, memory) = levels(requests);
        (nodes.start / 64..nodes.end.div_ceil(64)).map(move |at| {
            let (block, within) = (&self.0[at], first_block(&(nodes.start.max(at * 64)..nodes.end)));
            let supply = |reach: &[u64], level: usize| Supply {
                short: !reach[level],
                in_doubt: reach[level] & !reach[level + 1],
            };
            Survey {
                base: at as u32 * 64,
                open: block.reach[0][0] & within,
                closed: block.closed & within,
                has_slot: block.has_slot,
                cpu: supply(&block.reach[0], cpu),
                memory: supply(&block.reach[1], memory),
                by_group: &block.by_group,
            }
        })
    }
}

#[inline]
fn set(bits: &mut u64, node: NodeId, value: bool) {
    *bits = *bits & !(1 << (node.0 % 64)) | u64::from(value) << (node.0 % 64);
}

#[derive(Clone)]
pub(crate) struct Walk<'a> {
    index: &'a RoomIndex,
    levels: (usize, usize),
    ahead: Range<usize>,
    behind: Range<usize>,
    /// The nodes of the present block that are still to come.
    block: NodeBits,
}

impl Walk<'_> {
    /// The next nodes that lie in one block.
    #[inline(always)]
    pub(crate) fn next_block(&mut self) -> Option<NodeBits> {
        loop {
            if self.ahead.start >= self.ahead.end {
                if self.behind.start >= self.behind.end {
                    return None;
                }
                self.ahead = std::mem::take(&mut self.behind);
            }
            let (block, base) = (&self.index.0[self.ahead.start / 64], self.ahead.start & !63);
            let roomy = block.reach[0][self.levels.0 % LEVELS] & block.reach[1][self.levels.1 % LEVELS];
            let bits = roomy & block.has_slot & first_block(&self.ahead);
            self.ahead.start = base + 64;
            if bits != 0 {
                return Some(NodeBits { base: base as u32, bits });
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = NodeId;

    #[inline(always)]
    fn next(&mut self) -> Option<NodeId> {
        if self.block.bits == 0 {
            self.block = self.next_block()?;
        }
        self.block.next()
    }
}

/// Some of the 64 nodes from `base` on.
#[derive(Clone, Copy, Default)]
pub(crate) struct NodeBits {
    pub base: u32,
    pub bits: u64,
}

impl Iterator for NodeBits {
    type Item = NodeId;

    #[inline(always)]
    fn next(&mut self) -> Option<NodeId> {
        let node = (self.bits != 0).then(|| NodeId(self.base + self.bits.trailing_zeros()))?;
        self.bits &= self.bits - 1;
        Some(node)
    }
}
