//! Counts of some set of pods, by node and by group. Every topology domain is one node or some whole groups.

use replicast_model::GroupId;
use smallvec::SmallVec;

use crate::NodeId;

/// The index of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TallyId(pub u32);

/// How a pod is counted in a tally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Membership {
    pub tally: TallyId,
    /// Topology spread leaves out terminating pods; affinity does not.
    pub live_only: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Tally {
    /// The nodes that have any, in order; `None` where no rule is about hostnames.
    by_node: Option<Vec<(NodeId, u32)>>,
    pub by_group: SmallVec<[u32; 4]>,
    /// When it last changed for real, by the world's count of changes.
    pub changed: u64,
}

impl Tally {
    pub(crate) fn new(groups: usize, by_node: bool) -> Self {
        Self { by_node: by_node.then(Vec::new), by_group: SmallVec::from_elem(0, groups), changed: 0 }
    }

    #[inline]
    pub(crate) fn add(&mut self, node: NodeId, group: GroupId, change: i32) {
        let in_group = &mut self.by_group[group.index()];
        *in_group = in_group.wrapping_add_signed(change);
        let Some(nodes) = &mut self.by_node else { return };
        match nodes.binary_search_by_key(&node, |entry| entry.0) {
            Ok(at) => {
                nodes[at].1 = nodes[at].1.wrapping_add_signed(change);
                if nodes[at].1 == 0 {
                    nodes.remove(at);
                }
            }
            Err(at) => nodes.insert(at, (node, change as u32)),
        }
    }

    #[inline]
    pub(crate) fn on(&self, node: NodeId) -> u32 {
        let nodes = self.hosts();
        nodes.binary_search_by_key(&node, |entry| entry.0).map_or(0, |at| nodes[at].1)
    }

    #[inline]
    pub(crate) fn hosts(&self) -> &[(NodeId, u32)] {
        self.by_node.as_deref().unwrap_or_default()
    }
}
