//! When each workload next needs attention.

use replicast_model::{Time, WorkloadId};

/// A tournament tree: the leaves hold the workloads' times, and every other node the earlier of its two children.
pub(crate) struct Agenda {
    nodes: Vec<Time>,
    leaves: usize,
}

impl Agenda {
    pub(crate) fn new(workloads: usize) -> Self {
        let leaves = workloads.next_power_of_two();
        Self { nodes: vec![Time::NEVER; 2 * leaves], leaves }
    }

    #[inline]
    pub(crate) fn next(&self) -> Time {
        self.nodes[1]
    }

    #[inline]
    pub(crate) fn set(&mut self, workload: WorkloadId, mut time: Time) {
        let mut node = self.leaves + workload.index();
        while node > 0 && std::mem::replace(&mut self.nodes[node], time) != time {
            time = time.min(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    /// A workload that is due first, and the earliest time of all the others.
    #[inline]
    pub(crate) fn first(&self) -> (WorkloadId, Time) {
        let (mut node, mut others) = (1, Time::NEVER);
        while node < self.leaves {
            node = 2 * node + usize::from(self.nodes[2 * node + 1] < self.nodes[2 * node]);
            others = others.min(self.nodes[node ^ 1]);
        }
        (WorkloadId((node - self.leaves) as u32), others)
    }

    /// Visits the workloads that are due, in order of their ids.
    #[inline]
    pub(crate) fn each_due(&self, now: Time, mut visit: impl FnMut(WorkloadId)) {
        let mut node = 1;
        loop {
            if self.nodes[node] <= now {
                if node < self.leaves {
                    node *= 2;
                    continue;
                }
                visit(WorkloadId((node - self.leaves) as u32));
            }
            // Up to the nearest left child, and across.
            node >>= node.trailing_ones();
            if node == 0 {
                return;
            }
            node += 1;
        }
    }
}
