//! Amounts of CPU and memory, which every pod and node has. Other resources are kept apart, as few pods ask for them.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

use replicast_model::{CPU, MEMORY, RecordedPod, ResourceList};

/// Larger than any machine, and small enough that sums and percentages cannot overflow.
const LARGEST: i64 = 1 << 50;

/// An amount within the range that the arithmetic allows.
pub(crate) fn bounded(amount: i64) -> i64 {
    amount.clamp(0, LARGEST)
}

/// The GPUs in a list, of whatever vendor.
pub(crate) fn gpus(list: &ResourceList) -> i64 {
    list.0.iter().filter(|(name, _)| name.ends_with("/gpu")).map(|(_, amount)| bounded(amount.units())).sum()
}

/// Millicores and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Requests {
    pub cpu: i64,
    pub memory: i64,
}

impl Requests {
    /// More than fits anywhere.
    pub(crate) const ENDLESS: Self = Self { cpu: i64::MAX, memory: i64::MAX };

    pub(crate) fn of(list: &ResourceList) -> Self {
        Self { cpu: bounded(list.amount(CPU).milli().0), memory: bounded(list.amount(MEMORY).units()) }
    }

    pub(crate) fn recorded(pod: &RecordedPod) -> Self {
        Self { cpu: bounded(pod.cpu.0), memory: bounded(pod.memory_bytes) }
    }

    /// A request of zero fits even where nominated pods have taken more than there is.
    #[inline]
    pub(crate) fn fit(self, free: Self) -> bool {
        (self.cpu <= free.cpu.max(0)) & (self.memory <= free.memory.max(0))
    }

    /// The lesser amount of each resource.
    #[inline]
    pub(crate) fn least(self, other: Self) -> Self {
        Self { cpu: self.cpu.min(other.cpu), memory: self.memory.min(other.memory) }
    }

    /// The share of a node's CPU plus the share of its memory (`calculatePodScore`).
    pub(crate) fn share_of(self, node: Self) -> f64 {
        let share = |part: i64, whole: i64| if whole > 0 { part as f64 / whole as f64 } else { 0.0 };
        share(self.cpu, node.cpu) + share(self.memory, node.memory)
    }
}

impl Add for Requests {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { cpu: self.cpu.wrapping_add(other.cpu), memory: self.memory.wrapping_add(other.memory) }
    }
}

impl Sub for Requests {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self + other * -1
    }
}

impl Mul<i64> for Requests {
    type Output = Self;
    #[inline]
    fn mul(self, factor: i64) -> Self {
        Self { cpu: self.cpu * factor, memory: self.memory * factor }
    }
}

impl AddAssign for Requests {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Requests {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
