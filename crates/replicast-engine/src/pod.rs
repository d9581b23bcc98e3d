//! What the engine keeps of each pod.

use std::ops::{Index, IndexMut};

use replicast_cluster::{NodeId, PodId};
use replicast_model::{Time, WorkloadId};

/// Which of its revision's lists a pod is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// On no node.
    Pending,
    /// Bound, and so recently changed that its metrics may differ from its neighbours'.
    Young,
    /// Ready for longer than any metric looks back. The HPA sees these as one group.
    Settled,
    /// Being deleted.
    Terminating,
}

/// When a pod's containers do what. Its metrics follow from these times and the workload's flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Life {
    pub(crate) bound: Time,
    /// When its containers start, or start again.
    pub(crate) running: Time,
    pub(crate) warm_until: Time,
    /// The latest stretch in which it was Ready.
    pub(crate) serving_from: Time,
    pub(crate) serving_until: Time,
    pub(crate) restarts: u32,
}

impl Life {
    /// A pod that has always been Ready.
    pub(crate) const OLD: Self = Self {
        bound: Time::LONG_AGO,
        running: Time::LONG_AGO,
        warm_until: Time::LONG_AGO,
        serving_from: Time::LONG_AGO,
        serving_until: Time::NEVER,
        restarts: 0,
    };

    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        self.serving_until == Time::NEVER
    }

    /// When the Ready condition last changed.
    #[inline]
    pub(crate) fn transition(&self) -> Time {
        if self.is_ready() { self.serving_from } else { self.serving_until }
    }
}

/// What a pod adds to its revision's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Service {
    pub(crate) ready: bool,
    /// Ready, and still using start-up CPU.
    pub(crate) warm: bool,
    /// Ready for `minReadySeconds`.
    pub(crate) available: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub(crate) workload: WorkloadId,
    pub(crate) revision: u32,
    /// Its number among all the pods that the workload has had. It keys the pod's random draws.
    pub(crate) serial: u32,
    /// A StatefulSet's ordinal, or the index of a recorded pod.
    pub(crate) ordinal: u32,
    /// Stands in for the UID where Kubernetes breaks a tie by it.
    pub(crate) uid: u32,
    pub(crate) stage: Stage,
    /// Its index in the list of its stage.
    pub(crate) slot: u32,
    pub(crate) node: Option<NodeId>,
    pub(crate) created: Time,
    pub(crate) life: Life,
    /// When its probes first pass.
    pub(crate) probes_pass: Time,
    /// How many `unready` events hold it.
    pub(crate) probes_failing: u32,
    pub(crate) service: Service,
    /// When it is gone: the end of its shutdown, or of a recorded pod's work.
    pub(crate) ends: Time,
    /// Its one live timer.
    pub(crate) due: Time,
    /// Crashes since it last ran long enough to be forgiven.
    pub(crate) crashes: u32,
}

/// Every pod, by the id that the cluster gave it.
#[derive(Default)]
pub(crate) struct Pods(Vec<Pod>);

impl Pods {
    #[inline]
    pub(crate) fn insert(&mut self, id: PodId, pod: Pod) {
        match self.0.get_mut(id.0 as usize) {
            Some(slot) => *slot = pod,
            None => self.0.resize(id.0 as usize + 1, pod),
        }
    }
}

impl Index<PodId> for Pods {
    type Output = Pod;
    #[inline]
    fn index(&self, id: PodId) -> &Pod {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<PodId> for Pods {
    #[inline]
    fn index_mut(&mut self, id: PodId) -> &mut Pod {
        &mut self.0[id.0 as usize]
    }
}
