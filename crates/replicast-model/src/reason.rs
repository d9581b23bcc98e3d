//! The reasons of Kubernetes events.

macro_rules! reasons {
    ($($name:ident),* $(,)?) => {
        /// The `reason` of an event, in Kubernetes' own spelling.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[expect(missing_docs, reason = "named as in Kubernetes")]
        pub enum Reason {
            $($name),*
        }

        impl Reason {
            /// Every reason, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The name.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name)),*
                }
            }
        }
    };
}

reasons! {
    // The HPA controller.
    SuccessfulRescale, FailedGetScale, AmbiguousSelector, FailedComputeMetricsReplicas, FailedGetResourceMetric,
    FailedGetContainerResourceMetric, FailedGetPodsMetric, FailedGetObjectMetric, FailedGetExternalMetric,
    // KEDA.
    KEDAScaleTargetActivated, KEDAScaleTargetDeactivated, KEDAScalerFailed, KEDAMetricSourceFailed,
    // Workload controllers and kubelets.
    ScalingReplicaSet, FailedCreate, Killing, Unhealthy, OOMKilled, BackOff,
    // The scheduler.
    FailedScheduling, Preempted,
    // The cluster-autoscaler.
    TriggeredScaleUp, NotTriggerScaleUp, ScaledUpGroup, FailedToScaleUpGroup, ScaleUpFailed, ScaleUpTimedOut,
    MaxNodesTotalReached, DeleteUnregistered, ScaleDown, ScaleDownEmpty, ScaleDownFailed,
    // Nodes.
    NodeReady, NodeNotSchedulable, RemovingNode,
}

/// How many events a run had of each reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventCounts([u64; Reason::ALL.len()]);

impl Default for EventCounts {
    fn default() -> Self {
        Self([0; Reason::ALL.len()])
    }
}

impl EventCounts {
    /// Counts so many more.
    #[inline]
    pub fn add(&mut self, reason: Reason, count: u64) {
        self.0[reason as usize] += count;
    }

    /// The count of one reason.
    pub fn get(&self, reason: Reason) -> u64 {
        self.0[reason as usize]
    }

    /// The reasons that occurred, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (Reason, u64)> {
        Reason::ALL.iter().copied().zip(self.0).filter(|(_, count)| *count > 0)
    }
}

impl serde::Serialize for EventCounts {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
