//! Parts of a plan: a span of its time, or one of its workloads.

use std::sync::Arc;

use crate::{
    Action, ClusterAction, Duration, MetricsOutage, Plan, PlannedEvent, RecordedPod, Signal, Surge, Time, Workload,
    WorkloadId, WorkloadModel,
};

impl Plan {
    /// The span from `from` up to a later `until`, as a run of its own that starts at time 0.
    ///
    /// Objects that earlier events wrote are there from the start, and what still lasts goes on. The counts at the
    /// start are worked out anew, as for a scenario that states none.
    #[must_use]
    pub fn during(&self, from: Time, until: Time) -> Self {
        let mut part = Self { duration: until - from, ..self.clone() };
        let skipped = from.elapsed();
        if skipped == Duration::ZERO {
            return part;
        }
        part.start =
            self.start.and_then(|start| start.checked_add(jiff::SignedDuration::from_millis(skipped.millis())).ok());
        part.workloads.iter_mut().for_each(|workload| workload.skip(skipped));
        for group in &mut Arc::make_mut(&mut part.cluster).node_groups {
            group.initial = None;
        }
        let mut past: Vec<_> = self.events.iter().filter_map(|event| Some((event.last_before(from)?, event))).collect();
        past.sort_by_key(|(at, _)| *at);
        let mut events: Vec<_> = past.into_iter().filter_map(|(at, event)| part.carry_over(event, from - at)).collect();
        events.extend(self.events.iter().filter_map(|event| event.remaining(from)));
        Self { events: events.into(), ..part }
    }

    /// One workload by itself, with the events that touch it and room for every pod. Its id becomes 0.
    #[must_use]
    pub fn only(&self, id: WorkloadId) -> Self {
        let mut workload = self.workloads[id.index()].clone();
        if let Some(autoscaler) = workload.autoscaler.as_mut().filter(|each| !each.also_selects.is_empty()) {
            Arc::make_mut(autoscaler).also_selects.clear();
        }
        let own = |event: &PlannedEvent| Some(PlannedEvent { action: event.action.only_for(id)?, ..*event });
        let cluster = crate::ClusterSpec {
            node_groups: Vec::new(),
            autoscaler: self.cluster.autoscaler.clone(),
            priorities: None,
            scoring: self.cluster.scoring,
            daemon_sets: Vec::new(),
            budgets: Vec::new(),
            services: Vec::new(),
        };
        Self {
            name: self.name.clone(),
            workloads: vec![workload],
            cluster: Arc::new(cluster),
            quotas: self.quotas.clone(),
            unusable_apis: self.unusable_apis.clone(),
            events: self.events.iter().filter_map(own).collect(),
            ..*self
        }
    }

    /// Keeps the effect of an event that happened `ago`: in the objects at the start, or as an event at time 0.
    fn carry_over(&mut self, event: &PlannedEvent, ago: Duration) -> Option<PlannedEvent> {
        let action = match &event.action {
            Action::SetWorkload(id, spec) => {
                self.workloads[id.index()].spec.clone_from(spec);
                return None;
            }
            Action::SetAutoscaler(id, autoscaler) => {
                self.workloads[id.index()].autoscaler.clone_from(autoscaler);
                return None;
            }
            Action::Scale(id, replicas) => {
                Arc::make_mut(self.workloads[id.index()].spec.as_mut()?).replicas = Some(*replicas);
                return None;
            }
            Action::Rollout(_) | Action::KillPods(..) | Action::Cluster(ClusterAction::LoseNodes { .. }) => {
                return None;
            }
            Action::Surge(surge) => Action::Surge(Surge { ramp: (surge.ramp - ago).max(Duration::ZERO), ..*surge }),
            lasting => lasting.clone(),
        };
        let lasts = event.lasts.map(|lasts| lasts - ago);
        lasts.is_none_or(|left| left > Duration::ZERO).then_some(PlannedEvent {
            at: Time::ZERO,
            every: None,
            lasts,
            action,
        })
    }
}

impl PlannedEvent {
    fn last_before(&self, time: Time) -> Option<Time> {
        let waited = time - self.at - Duration::INSTANT;
        let repeats = self.every.map_or(Duration::ZERO, |every| (Time::ZERO + waited).floor_to(every).elapsed());
        (self.at < time).then(|| self.at + repeats)
    }

    /// What is still to happen at `time`, counted from then.
    fn remaining(&self, time: Time) -> Option<Self> {
        let next = match self.last_before(time) {
            Some(last) => last + self.every?,
            None => self.at,
        };
        Some(Self { at: next - time.elapsed(), ..self.clone() })
    }
}

impl Action {
    /// What this does to a workload that stands alone, as workload 0.
    fn only_for(&self, id: WorkloadId) -> Option<Self> {
        const ALONE: WorkloadId = WorkloadId(0);
        let covers = |workload: Option<WorkloadId>| workload.is_none_or(|workload| workload == id);
        Some(match self {
            Self::SetWorkload(of, spec) if *of == id => Self::SetWorkload(ALONE, spec.clone()),
            Self::SetAutoscaler(of, autoscaler) if *of == id => {
                let alone =
                    |each: &Arc<crate::Autoscaler>| crate::Autoscaler { also_selects: Vec::new(), ..(**each).clone() };
                Self::SetAutoscaler(ALONE, autoscaler.as_ref().map(alone).map(Arc::new))
            }
            Self::Scale(of, count) if *of == id => Self::Scale(ALONE, *count),
            Self::Rollout(of) if *of == id => Self::Rollout(ALONE),
            Self::KillPods(of, count) if *of == id => Self::KillPods(ALONE, *count),
            Self::Unready(of, count) if *of == id => Self::Unready(ALONE, *count),
            Self::MetricsOutage(outage) if covers(outage.workload) => {
                Self::MetricsOutage(MetricsOutage { workload: None, ..outage.clone() })
            }
            Self::Surge(surge) if covers(surge.workload) => Self::Surge(Surge { workload: None, ..*surge }),
            Self::SetQuota(..) | Self::SetApiUsable(..) => self.clone(),
            _ => return None,
        })
    }
}

impl Workload {
    fn skip(&mut self, skipped: Duration) {
        let scaled = self.autoscaler.is_some();
        let model = Arc::make_mut(&mut self.model);
        model.change_signals(|signal| Signal::Shifted(Box::new(signal), -skipped));
        model.initial_backlog = 0.0;
        model.initial_replicas = model.initial_replicas.filter(|_| !scaled);
        if let Some(pods) = &mut self.recorded {
            *pods = pods.iter().filter_map(|pod| pod.after(skipped)).collect();
        }
    }
}

impl RecordedPod {
    /// What is left of it when so much time has passed.
    fn after(&self, skipped: Duration) -> Option<Self> {
        let created = self.created - skipped;
        let duration = self.duration + created.elapsed().min(Duration::ZERO);
        let left = created >= Time::ZERO || duration > Duration::ZERO;
        left.then_some(Self { created: created.max(Time::ZERO), duration, ..*self })
    }
}

impl WorkloadModel {
    /// Replaces the load and every `total`.
    pub fn change_signals(&mut self, change: impl Fn(Signal) -> Signal) {
        let containers = std::iter::once(&mut self.main).chain(self.containers.values_mut());
        let resources = containers.flat_map(|container| [&mut container.cpu, &mut container.memory]);
        let usages = resources.chain(self.metrics.values_mut().map(|metric| &mut metric.usage));
        for signal in usages.map(|usage| &mut usage.total).chain([&mut self.load]) {
            *signal = signal.take().map(&change);
        }
    }
}
