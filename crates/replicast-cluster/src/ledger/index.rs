//! Finds the nodes that may have room for a pod without visiting the full ones.

use std::ops::Range;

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

/// For each level of free CPU and of free memory, the set of nodes that reach it, 64 nodes to a word.
#[derive(Clone, Debug, Default)]
pub(crate) struct RoomIndex(Vec<[[u64; LEVELS]; 2]>);

impl RoomIndex {
    pub(super) fn cover(&mut self, node: NodeId) {
        if node.index() / 64 >= self.0.len() {
            self.0.push(Default::default());
        }
    }

    /// Lists a node under what it has free; `None` takes it off every list.
    #[inline]
    pub(super) fn list(&mut self, node: NodeId, heights: &mut Heights, free: Option<Requests>) {
        let new = free.map(levels).map_or([0; 2], |(cpu, memory)| [cpu as u8 + 1, memory as u8 + 1]);
        for resource in 0..2 {
            let (old, new) = (heights[resource], new[resource]);
            for level in old.min(new)..old.max(new) {
                self.0[node.index() / 64][resource][usize::from(level)] ^= 1 << (node.0 % 64);
            }
        }
        *heights = new;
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
            base: 0,
            bits: 0,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Walk<'a> {
    index: &'a RoomIndex,
    levels: (usize, usize),
    ahead: Range<usize>,
    behind: Range<usize>,
    /// The nodes of the present word that are still to come, counted from `base`.
    base: u32,
    bits: u64,
}

impl Iterator for Walk<'_> {
    type Item = NodeId;

    #[inline(always)]
    fn next(&mut self) -> Option<NodeId> {
        while self.bits == 0 {
            if self.ahead.start >= self.ahead.end {
                if self.behind.start >= self.behind.end {
                    return None;
                }
                self.ahead = std::mem::take(&mut self.behind);
            }
            let Range { start, end } = self.ahead;
            let (sets, base) = (&self.index.0[start / 64], start & !63);
            self.bits = sets[0][self.levels.0 % LEVELS] & sets[1][self.levels.1 % LEVELS] & (u64::MAX << (start % 64));
            if end - base < 64 {
                self.bits &= (1 << (end - base)) - 1;
            }
            (self.base, self.ahead.start) = (base as u32, base + 64);
        }
        let node = NodeId(self.base + self.bits.trailing_zeros());
        self.bits &= self.bits - 1;
        Some(node)
    }
}
