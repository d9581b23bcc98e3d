//! PodDisruptionBudgets, and the eviction API that enforces them.

use std::sync::Arc;

use replicast_model::{BudgetRule, CountOrPercent, DisruptionBudget, Duration, WorkloadId, WorkloadKind};

use super::World;
use super::selection::{Effect, Test};
use crate::class::Class;
use crate::{Blocker, ClusterEvent, EvictionCause, NodeId, PodId};

#[derive(Clone, Debug)]
pub(super) struct Budget {
    spec: Arc<DisruptionBudget>,
    selection: usize,
}

/// A budget's `status`.
struct Health {
    healthy: u32,
    desired: u32,
    allowed: u32,
}

impl World {
    pub(crate) fn set_budget(&mut self, index: usize, spec: Option<&Arc<DisruptionBudget>>) {
        if let Some(old) = self.budgets[index].take() {
            let selection = &mut self.selections.all[old.selection];
            selection.effects.retain(|effect| *effect != Effect::Budget(index));
            for member in &selection.members {
                self.classes[*member].budgets.retain(|budget| *budget != index);
            }
        }
        if let Some(spec) = spec {
            let labels = spec.selector.clone().map_or(Test::Never, Test::Labels);
            let selection = self.select(vec![labels, Test::Namespaces(vec![spec.namespace.clone()])]);
            self.affect(selection, Effect::Budget(index));
            self.budgets[index] = Some(Budget { spec: spec.clone(), selection });
        }
        self.changes.clock += 1;
        for node in 0..self.nodes.end() as u32 {
            self.nodes[NodeId(node)].changed = self.changes.clock;
        }
        self.changes.rescan = true;
    }

    /// `getExpectedPodCount` and `updatePdbStatus`.
    fn health(&self, budget: &Budget) -> Health {
        let (mut pods, mut healthy, mut scale, mut counted) = (0, 0, 0_u32, None);
        let members = self.selections.all[budget.selection].members.iter().map(|member| &self.classes[*member]);
        for class in members.filter(|class| class.pods > 0) {
            pods += class.pods;
            healthy += class.healthy;
            let scalable = !matches!(class.kind, WorkloadKind::Pod | WorkloadKind::Recorded);
            if scalable && counted.replace(class.workload) != Some(class.workload) {
                scale = scale.saturating_add(self.replicas[class.workload.index()]);
            }
        }
        let (expected, desired) = match budget.spec.rule {
            BudgetRule::MinAvailable(CountOrPercent::Count(least)) => (pods, least),
            BudgetRule::MinAvailable(share) => (scale, share.ceil(scale)),
            BudgetRule::MaxUnavailable(most) => (scale, scale.saturating_sub(most.ceil(scale))),
        };
        Health { healthy, desired, allowed: if expected == 0 { 0 } else { healthy.saturating_sub(desired) } }
    }

    pub(crate) fn disruptions_allowed(&self, index: usize) -> u32 {
        self.budgets[index].as_ref().map_or(u32::MAX, |budget| self.health(budget).allowed)
    }

    /// Why the API server would refuse to evict a pod (`EvictionREST.Create`).
    fn eviction_refusal(&self, id: PodId) -> Option<Blocker> {
        let pod = &self.pods[id];
        let budgets = &self.classes[pod.class].budgets;
        if let [first, second, ..] = budgets[..] {
            return Some(Blocker::SeveralPdbs(first, second));
        }
        let index = *budgets.first()?;
        let budget = self.budgets[index].as_ref()?;
        let Health { healthy, desired, allowed } = self.health(budget);
        let goes_free = !pod.ready && (budget.spec.always_allow_unhealthy || (healthy >= desired && desired > 0));
        (!goes_free && allowed == 0).then_some(Blocker::NotEnoughPdb(index))
    }

    /// Asks to evict some of a node's pods, all at once. Returns the first refusal.
    pub(crate) fn drain(
        &mut self,
        node: NodeId,
        cause: EvictionCause,
        longest_grace: Duration,
        which: impl Fn(&Class) -> bool,
    ) -> Option<(WorkloadId, Blocker)> {
        let mut refused = None;
        for seat in 0..self.nodes[node].pods.len() {
            let id = self.nodes[node].pods[seat];
            let class = &self.classes[self.pods[id].class];
            let workload = class.workload;
            if self.pods[id].terminating || !which(class) {
                continue;
            }
            if let Some(why) = self.eviction_refusal(id) {
                refused = refused.or(Some((workload, why)));
            } else {
                self.evict(id, cause, longest_grace);
                let lost = cause == EvictionCause::NodeLost;
                self.report(ClusterEvent::Evicted { workload, node: self.nodes[node].name, lost });
            }
        }
        refused
    }
}
