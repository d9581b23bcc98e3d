//! Finds the nodes that may have room for a pod without visiting the full ones.

use std::ops::Range;

use crate::NodeId;
use crate::requests::Requests;

const LEVELS: usize = 16;

/// The number of levels of CPU and of memory that a node is listed under.
pub(super) type Heights = [u8; 2];

/// An amount's level is its logarithm, from 8 millicores and 8 MiB up.
#[inline]
fn levels(amount: Requests) -> [usize; 2] {
    [amount.cpu >> 3, amount.memory >> 23].map(|units| ((64 - units.max(0).leading_zeros()) as usize).min(LEVELS - 1))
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
        let new = free.map_or([0; 2], |free| levels(free).map(|level| level as u8 + 1));
        if new == *heights {
            return;
        }
        for ((sets, old), new) in self.0[node.index() / 64].iter_mut().zip(*heights).zip(new) {
            for set in &mut sets[usize::from(old.min(new))..usize::from(old.max(new))] {
                *set ^= 1 << (node.0 % 64);
            }
        }
        *heights = new;
    }

    /// Walks round `nodes` from `start`, over those that may have room, until one is accepted.
    #[inline]
    pub(crate) fn find(
        &self,
        nodes: Range<usize>,
        start: usize,
        requests: Requests,
        mut accept: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let [cpu, memory] = levels(requests);
        let start = if nodes.contains(&start) { start } else { nodes.start };
        for (mut from, to) in [(start, nodes.end), (nodes.start, start)] {
            while from < to {
                let (sets, base) = (&self.0[from / 64], from & !63);
                let mut bits = sets[0][cpu] & sets[1][memory] & (u64::MAX << (from % 64));
                if to - base < 64 {
                    bits &= (1 << (to - base)) - 1;
                }
                while bits != 0 {
                    let node = NodeId(base as u32 + bits.trailing_zeros());
                    if accept(node) {
                        return Some(node);
                    }
                    bits &= bits - 1;
                }
                from = base + 64;
            }
        }
        None
    }
}
