//! Sums over time of whole things: replicas, pods and nodes.

use replicast_cluster::GroupCounts;
use replicast_model::{Duration, Milli, Prices, Time};

use crate::{GroupTotals, WorkloadTotals};

const MILLIS_PER_HOUR: f64 = 3_600_000.0;

/// A count, and its exact integral.
#[derive(Clone, Copy, Debug, Default)]
struct Level {
    value: i64,
    /// The integral up to any later moment is this plus the value times that moment.
    offset: i128,
}

impl Level {
    #[inline]
    fn add(&mut self, now: Time, change: i64) {
        self.value = self.value.wrapping_add(change);
        self.offset = self.offset.wrapping_sub(i128::from(change) * i128::from(now.millis()));
    }

    #[inline]
    fn set(&mut self, now: Time, value: u32) {
        self.add(now, i64::from(value) - self.value);
    }

    /// In the count's unit times milliseconds.
    fn integral(self, now: Time) -> f64 {
        self.offset.wrapping_add(i128::from(self.value) * i128::from(now.millis())) as f64
    }
}

/// What a pod is charged for where there are no nodes to pay for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Requests {
    cpu: Milli,
    memory_bytes: i64,
}

impl Requests {
    pub(crate) fn new(cpu: Milli, memory_bytes: i64) -> Self {
        Self { cpu, memory_bytes }
    }
}

/// The totals of a workload that do not depend on its load.
#[derive(Default)]
pub(crate) struct WorkloadLedger {
    /// Those that are plain counts and maxima.
    pub(crate) totals: WorkloadTotals,
    replicas: Level,
    at_max: Level,
    pods: Level,
    millicores: Level,
    bytes: Level,
    pending: Level,
    created: u64,
    went_up: Option<bool>,
}

impl WorkloadLedger {
    #[inline]
    pub(crate) fn counted(&mut self, now: Time, replicas: u32, at_max: bool, pending: u32) {
        self.totals.peak_replicas = self.totals.peak_replicas.max(replicas);
        self.replicas.set(now, replicas);
        self.at_max.set(now, at_max.into());
        self.pending.set(now, pending);
    }

    /// A pod took its room on a node, or with -1 gave it up.
    #[inline]
    pub(crate) fn occupied(&mut self, now: Time, requests: Requests, pods: i64) {
        self.pods.add(now, pods);
        self.millicores.add(now, requests.cpu.0.wrapping_mul(pods));
        self.bytes.add(now, requests.memory_bytes.wrapping_mul(pods));
    }

    /// A pod's wait for a node is over.
    #[inline]
    pub(crate) fn waited(&mut self, time: Duration) {
        self.totals.max_pending_time = self.totals.max_pending_time.max(time);
        self.created += 1;
    }

    #[inline]
    pub(crate) fn rescaled(&mut self, up: bool) {
        *(if up { &mut self.totals.scale_ups } else { &mut self.totals.scale_downs }) += 1;
        self.totals.reversals += u32::from(self.went_up.replace(up) == Some(!up));
    }

    /// The totals up to `now`, given when the pods that still wait were made.
    pub(crate) fn totals(&self, now: Time, pending: impl Iterator<Item = Time>) -> WorkloadTotals {
        let (waiting, first) = pending.fold((0, now), |(count, first), created| (count + 1, first.min(created)));
        let mean_pending = self.pending.integral(now) / (self.created + waiting).max(1) as f64;
        WorkloadTotals {
            mean_replicas: self.replicas.integral(now) / now.millis().max(1) as f64,
            time_at_max: Duration::from_millis(self.at_max.integral(now) as i64),
            pod_hours: self.pods.integral(now) / MILLIS_PER_HOUR,
            max_pending_time: self.totals.max_pending_time.max(now - first),
            mean_pending_time: Duration::from_millis(mean_pending.round() as i64),
            ..self.totals.clone()
        }
    }

    pub(crate) fn cost(&self, now: Time, prices: Prices) -> f64 {
        prices.per_hour(self.millicores.integral(now) / 1000.0, self.bytes.integral(now)) / MILLIS_PER_HOUR
    }
}

/// The size of a node group, now and over time.
#[derive(Clone, Default)]
pub(crate) struct GroupLedger {
    pub(crate) counts: GroupCounts,
    shown: Option<GroupCounts>,
    peak: u32,
    paid: Level,
}

impl GroupLedger {
    /// Enters the size at the end of an instant, and says whether it is new.
    pub(crate) fn close(&mut self, now: Time) -> bool {
        self.peak = self.peak.max(self.counts.nodes);
        self.paid.set(now, self.counts.paid);
        self.shown.replace(self.counts) != Some(self.counts)
    }

    pub(crate) fn totals(&self, now: Time, price_per_hour: f64) -> GroupTotals {
        let node_hours = self.paid.integral(now) / MILLIS_PER_HOUR;
        GroupTotals { peak_nodes: self.peak, node_hours, cost: node_hours * price_per_hour }
    }
}
