//! A pod template, compiled once into what the filters and scores need.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use replicast_model::{Duration, PodTemplate, Taint, TaintEffect, WorkloadId, WorkloadKind};
use smallvec::SmallVec;

use crate::ClassId;
use crate::ledger::{Membership, TallyId};
use crate::queue::Queue;
use crate::requests::Requests;

/// How the autoscaler regards a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Ordinary,
    Daemon,
    /// Below `expendable-pods-priority-cutoff`: the autoscaler does not see it.
    Expendable,
}

/// What a `topologyKey` divides the nodes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topology {
    Host,
    /// The index of some [`Domains`].
    Label(usize),
}

impl Topology {
    /// Whether a group's nodes have the key.
    #[inline]
    pub(crate) fn labels(self, domains: &[Domains], group: usize) -> bool {
        match self {
            Self::Host => true,
            Self::Label(key) => domains[key].of_group[group].is_some(),
        }
    }
}

/// The values that the groups have for one label.
#[derive(Clone, Debug)]
pub(crate) struct Domains {
    pub key: Arc<str>,
    pub values: Vec<Arc<str>>,
    /// For each group, its index in `values`.
    pub of_group: Vec<Option<usize>>,
}

/// One flag for each group.
pub(crate) type GroupSet = SmallVec<[bool; 16]>;

/// A filter on the number of some pods in a node's domain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rule {
    pub demand: Demand,
    pub tally: TallyId,
    pub topology: Topology,
}

/// What a [`Rule`] asks, in the order of the filters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    FreePort,
    Spread(Spread),
    /// `first_is_free`: the pod matches its own terms, so the first of its kind may go anywhere.
    Affinity {
        first_is_free: bool,
    },
    AntiAffinity,
    ExistingAntiAffinity,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spread {
    pub max_skew: u32,
    pub min_domains: u32,
    pub counts_itself: bool,
    pub honor_taints: bool,
    /// The groups whose nodes and pods are counted.
    pub counted: GroupSet,
}

/// A `ScheduleAnyway` constraint, or one of the scheduler's defaults.
#[derive(Clone, Debug)]
pub(crate) struct SoftSpread {
    pub tally: TallyId,
    pub topology: Topology,
    pub max_skew: u32,
    pub counted: GroupSet,
}

/// A weight for each counted pod in a node's domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Preference {
    pub weight: i32,
    pub tally: TallyId,
    pub topology: Topology,
}

/// What a group's labels and taints add to the scores.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Taste {
    pub soft_taints: i64,
    pub node_affinity: i64,
    /// It lacks a key of a `ScheduleAnyway` constraint, and scores 0 for spread.
    pub unspread: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub workload: WorkloadId,
    pub kind: WorkloadKind,
    pub template: Arc<PodTemplate>,
    pub role: Role,
    pub priority: i32,
    pub in_kube_system: bool,
    /// How old a pod must be to bring a node.
    pub scale_up_delay: Duration,
    pub requests: Requests,
    pub padding: Requests,
    pub gpus: i64,
    /// Columns of the ledger's other resources, with the amounts.
    pub extras: Vec<(usize, i64)>,
    /// The same for all classes with equal `requests` and `padding`; 0 where each pod has requests of its own.
    pub shape: u32,
    /// The groups whose labels and taints let it in.
    pub admitted: GroupSet,
    pub rules: Vec<Rule>,
    pub tastes: SmallVec<[Taste; 1]>,
    pub minds_soft_taint: bool,
    pub soft_spreads: SmallVec<[SoftSpread; 1]>,
    pub preferences: Vec<Preference>,
    /// The tallies that count its pods for some filter, and for some score.
    pub filtered_in: SmallVec<[Membership; 2]>,
    pub scored_in: SmallVec<[Membership; 2]>,
    pub budgets: SmallVec<[usize; 1]>,
    /// Its pods in any state, those on nodes, and those that are Ready and not terminating.
    pub pods: u32,
    pub bound: u32,
    pub healthy: u32,
    pub queue: Queue,
    /// Its place in the world's list of classes with pending pods.
    pub waiting_at: usize,
    /// The world's next count of changes when its pending pods last failed; 0 while they are worth trying anywhere.
    pub tried_at: u64,
    pub retired: bool,
}

impl Class {
    /// Whether each pod has requests of its own.
    #[inline]
    pub(crate) fn varies(&self) -> bool {
        self.shape == 0
    }

    /// Whether only CPU, memory and pod slots tell apart the nodes of the groups that admit it.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.rules.is_empty() && self.extras.is_empty()
    }
}

/// The first taint that keeps such a pod off a node.
pub(crate) fn barring_taint<'a>(template: &PodTemplate, taints: &'a [Taint]) -> Option<&'a Taint> {
    taints.iter().find(|taint| taint.effect != TaintEffect::PreferNoSchedule && !template.placement.tolerates(taint))
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Classes(pub Vec<Class>);

impl Index<ClassId> for Classes {
    type Output = Class;
    #[inline]
    fn index(&self, id: ClassId) -> &Class {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<ClassId> for Classes {
    #[inline]
    fn index_mut(&mut self, id: ClassId) -> &mut Class {
        &mut self.0[id.0 as usize]
    }
}
