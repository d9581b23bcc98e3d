//! What all the workloads of a run share.

use replicast_cluster::Cluster;
use replicast_model::{EventCounts, MetricsApi, MetricsOutage, Pace, Plan, Time, WorkloadId};

use crate::pod::Pods;
use crate::quota::Quotas;
use crate::{Observer, WorkloadEvent};

pub(crate) struct World<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) pace: Pace,
    pub(crate) now: Time,
    pub(crate) observer: &'a mut dyn Observer,
    pub(crate) cluster: Cluster,
    pub(crate) pods: Pods,
    pub(crate) quotas: Quotas<'a>,
    pub(crate) outages: Vec<&'a MetricsOutage>,
    pub(crate) unusable_apis: Vec<MetricsApi>,
    pub(crate) events: EventCounts,
    pub(crate) victims: crate::controllers::Victims,
}

impl<'a> World<'a> {
    pub(crate) fn new(plan: &'a Plan, pace: Pace, observer: &'a mut dyn Observer) -> Self {
        Self {
            plan,
            pace,
            now: Time::ZERO,
            observer,
            cluster: Cluster::new(plan, pace),
            pods: Pods::default(),
            quotas: Quotas::new(plan),
            outages: Vec::new(),
            unusable_apis: plan.unusable_apis.clone(),
            events: EventCounts::default(),
            victims: crate::controllers::Victims::default(),
        }
    }

    #[inline]
    pub(crate) fn record(&mut self, workload: WorkloadId, event: &WorkloadEvent) {
        for (reason, count) in event.reasons(self.now) {
            self.events.add(reason, count.into());
        }
        self.observer.workload_event(self.now, workload, event);
    }
}
