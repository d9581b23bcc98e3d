//! ResourceQuota admission (`pkg/quota/v1/evaluator/core/pods.go`).

use std::collections::BTreeMap;

use replicast_model::{Plan, PodTemplate, ResourceQuota};

use crate::Refusal;
use crate::revision::Revision;

/// The quotas by namespace, each under its index in the plan.
pub(crate) struct Quotas<'a>(BTreeMap<&'a str, BTreeMap<usize, Account<'a>>>);

struct Account<'a> {
    quota: &'a ResourceQuota,
    /// For each of [`Account::keys`], in thousandths.
    used: Vec<i128>,
}

/// One key of `hard`, and a pod's share of it.
struct Key<'a> {
    prefix: &'static str,
    resource: &'a str,
    hard: i128,
    share: i128,
}

impl<'a> Account<'a> {
    fn keys(quota: &'a ResourceQuota, pod: &'a PodTemplate) -> impl Iterator<Item = Key<'a>> {
        let pods = quota.pods.map(|hard| Key { prefix: "", resource: "pods", hard: hard.into(), share: 1 });
        let lists = [("requests.", &quota.requests, &pod.requests), ("limits.", &quota.limits, &pod.limits)];
        pods.into_iter().chain(lists.into_iter().flat_map(|(prefix, hard, asked)| {
            hard.0.iter().map(move |(resource, hard)| Key {
                prefix,
                resource,
                hard: hard.milli().0.into(),
                share: asked.amount(resource).milli().0.into(),
            })
        }))
    }

    fn charge(&mut self, pod: &PodTemplate, count: i64) {
        if self.quota.covers(pod) {
            for (used, key) in self.used.iter_mut().zip(Account::keys(self.quota, pod)) {
                *used += key.share * i128::from(count);
            }
        }
    }
}

impl<'a> Quotas<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let mut quotas = Self(BTreeMap::new());
        for (index, quota) in plan.quotas.iter().enumerate() {
            if let Some(quota) = quota {
                quotas.add(index, quota, std::iter::empty());
            }
        }
        quotas
    }

    /// Starts a quota, charged for the pods that are there.
    pub(crate) fn add(
        &mut self,
        index: usize,
        quota: &'a ResourceQuota,
        pods: impl Iterator<Item = (&'a PodTemplate, u32)>,
    ) {
        let mut account = Account { quota, used: vec![0; 1 + quota.requests.0.len() + quota.limits.0.len()] };
        for (pod, count) in pods {
            account.charge(pod, count.into());
        }
        self.0.entry(&quota.namespace).or_default().insert(index, account);
    }

    pub(crate) fn remove(&mut self, index: usize) {
        for accounts in self.0.values_mut() {
            accounts.remove(&index);
        }
    }

    /// Why one more pod of a revision is refused, if it is.
    #[inline]
    pub(crate) fn refusal(&self, Revision { template: pod, refused, .. }: &Revision<'_>) -> Option<Refusal> {
        if let Some(reason) = refused {
            return Some(Refusal::Template((*reason).to_owned()));
        }
        self.0.get(pod.namespace.as_str())?.values().filter(|account| account.quota.covers(pod)).find_map(|account| {
            let mut keys = Account::keys(account.quota, pod).zip(&account.used);
            let (key, _) = keys.find(|(key, used)| key.share > 0 && *used + key.share > key.hard)?;
            Some(Refusal::Quota {
                name: account.quota.name.clone(),
                resource: format!("{}{}", key.prefix, key.resource),
            })
        })
    }

    /// Charges for so many more pods, or fewer.
    #[inline]
    pub(crate) fn charge(&mut self, pod: &PodTemplate, count: i64) {
        if let Some(accounts) = self.0.get_mut(pod.namespace.as_str()) {
            accounts.values_mut().for_each(|account| account.charge(pod, count));
        }
    }
}
