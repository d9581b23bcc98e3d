//! Scores by resources, kept from one placement to the next.

use super::NodeBits;
use crate::NodeId;

/// A node's score by resources for the shape of pod that last asked. Any change to the node clears it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Remembered {
    /// [`Class::shape`]; 0 is none.
    pub shape: u32,
    /// Twice the group, plus one with the autoscaler's soft taint: nodes of one kind differ only by their pods.
    pub kind: u32,
    /// One more than the score; 0 if the shape does not fit.
    pub score: u8,
}

/// What some nodes of one kind, in one block of 64, remembered. Any change to a node of the block clears it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// With the best of their scores.
    pub best: Remembered,
    pub covered: u64,
    pub fitting: u64,
    /// Those that have the best score.
    pub leading: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scores {
    pub nodes: Vec<Remembered>,
    pub blocks: Vec<Summary>,
}

impl Scores {
    /// Makes room for so many nodes.
    pub(super) fn cover(&mut self, nodes: usize) {
        self.nodes.resize(nodes, Remembered::default());
        self.blocks.resize(nodes.div_ceil(64), Summary::default());
    }

    #[inline]
    pub(super) fn forget(&mut self, node: NodeId) {
        self.nodes[node.index()].shape = 0;
        self.blocks[node.index() / 64].best.shape = 0;
    }

    /// Sums up those of some nodes that remember a shape, and are of the same kind as the first that does.
    pub(crate) fn summarize(&mut self, nodes: NodeBits, shape: u32) {
        let mut summary = Summary::default();
        for node in nodes {
            let (known, bit) = (self.nodes[node.index()], 1 << (node.0 % 64));
            if known.shape == shape && (summary.covered == 0 || known.kind == summary.best.kind) {
                if known.score > summary.best.score || summary.covered == 0 {
                    (summary.best, summary.leading) = (known, 0);
                }
                summary.covered |= bit;
                summary.fitting |= bit * u64::from(known.score > 0);
                summary.leading |= bit * u64::from(known.score == summary.best.score);
            }
        }
        self.blocks[nodes.base as usize / 64] = summary;
    }
}
