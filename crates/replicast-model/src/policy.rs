//! Objects that restrain pods: disruption budgets and quotas.

use crate::{CPU, MEMORY, PodTemplate, Quantity, ResourceList, Selector};

/// A count, or a share of some total (`IntOrString`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountOrPercent {
    /// So many.
    Count(u32),
    /// So many in a hundred.
    Percent(u32),
}

impl CountOrPercent {
    /// The count out of `total`, rounded up.
    pub fn ceil(self, total: u32) -> u32 {
        self.of(total, 99)
    }

    /// The count out of `total`, rounded down.
    pub fn floor(self, total: u32) -> u32 {
        self.of(total, 0)
    }

    fn of(self, total: u32, rounding: u64) -> u32 {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => {
                ((u64::from(percent) * u64::from(total) + rounding) / 100).try_into().unwrap_or(u32::MAX)
            }
        }
    }
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionBudget {
    /// The name.
    pub name: String,
    /// The namespace.
    pub namespace: String,
    /// The pods that it covers; `None` is no pod.
    pub selector: Option<Selector>,
    /// What it demands.
    pub rule: BudgetRule,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`.
    pub always_allow_unhealthy: bool,
}

/// What a budget demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BudgetRule {
    /// `minAvailable`.
    MinAvailable(CountOrPercent),
    /// `maxUnavailable`.
    MaxUnavailable(CountOrPercent),
}

/// A ResourceQuota.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceQuota {
    /// The name.
    pub name: String,
    /// The namespace.
    pub namespace: String,
    /// The most pods.
    pub pods: Option<u32>,
    /// The most that their requests may add up to.
    pub requests: ResourceList,
    /// The most that their limits may add up to.
    pub limits: ResourceList,
    /// Only pods that are BestEffort, or only those that are not.
    pub best_effort: Option<bool>,
    /// Only pods whose PriorityClass name passes every requirement.
    pub priority_class: Selector,
}

impl ResourceQuota {
    /// Whether it counts such pods: they are in its namespace and in all its scopes (`podMatchesScopeFunc`).
    pub fn covers(&self, pod: &PodTemplate) -> bool {
        let states = |list: &ResourceList| [CPU, MEMORY].iter().any(|resource| list.amount(resource) > Quantity::ZERO);
        self.namespace == pod.namespace
            && self.best_effort.is_none_or(|wanted| wanted != (states(&pod.requests) || states(&pod.limits)))
            && self.priority_class.0.iter().all(|requirement| requirement.accepts(pod.priority_class.as_deref()))
    }
}
