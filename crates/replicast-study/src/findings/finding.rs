//! What a finding is: a stable code, a severity, and the evidence as data.

use std::sync::Arc;

use replicast_cluster::{Misfits, NodeName, Refusal, Stay};
use replicast_hpa::{Limit, MetricCount, MetricFailure, Threshold};
use replicast_model::{Duration, GroupId, HpaSpec, MetricSpec, MetricsApi, Milli, Time, WorkloadId};
use serde::Serialize;

use super::spell::{Loss, Spell};

/// Something in a run, or in its input, that deserves a look.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// How bad it is.
    pub severity: Severity,
    /// The workload that it is about, if it is about one.
    pub workload: Option<WorkloadId>,
    /// When it happened, if it is more than a fault of the input.
    pub when: Spell,
    /// The overload that is put down to it.
    pub loss: Loss,
    /// What was seen.
    pub symptom: Symptom,
}

impl Finding {
    /// When it began; `None` for a fault of the input.
    pub fn since(&self) -> Option<Time> {
        (self.when.count > 0).then_some(self.when.first)
    }

    /// Its code.
    pub fn code(&self) -> Code {
        self.symptom.code()
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It did little or no harm in this run, and could do more in another.
    Note,
    /// It cost money or some service.
    Warning,
    /// Autoscaling did not work, or 1% or more of the load went unserved.
    Critical,
}

macro_rules! symptoms {
    ($(#[doc = $meaning:literal] $code:ident $({ $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? })?,)*) => {
        /// What was seen, for each [`Code`].
        #[derive(Clone, Debug, PartialEq)]
        pub enum Symptom {
            $(#[doc = $meaning] $code $({ $($(#[$doc])* $field: $type),* })?,)*
        }

        /// The stable name of a kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum Code {
            $(#[doc = $meaning] $code,)*
        }

        impl Symptom {
            fn code(&self) -> Code {
                match self {
                    $(Self::$code { .. } => Code::$code,)*
                }
            }
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$code),*];

            /// The name, as in `findings.NAME`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$code => stringify!($code),)*
                }
            }

            /// When it is reported, in one sentence.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$code => $meaning.trim_start(),)*
                }
            }
        }
    };
}

symptoms! {
    /// The HPA could not compute a count at any sync.
    HpaNeverWorked {
        /// Why not.
        fault: Fault,
        /// The count that it left alone.
        replicas: i32,
    },
    /// For 2 minutes or more a metric could not be read, or the HPA had no target or was switched off.
    HpaInterrupted {
        /// Why.
        fault: Fault,
        /// Whether other metrics could still add pods.
        partial: bool,
    },
    /// An APIService registers a metrics API under a version that the HPA controller cannot use.
    UnusableApiService {
        /// The API.
        api: MetricsApi,
        /// The APIService's name.
        object: String,
    },
    /// Several HPAs select the same pods.
    CompetingHpas {
        /// The other HPAs.
        rivals: Vec<String>,
    },
    /// The selector of an HPA's target also matches another workload's pods.
    OverlappingSelectors {
        /// The other workloads.
        others: Vec<WorkloadId>,
    },
    /// Limits keep utilization from ever getting far enough above the target to add a pod.
    TargetOutOfReach {
        /// The metric.
        metric: MetricSpec,
        /// The most that it can read, in percent.
        ceiling: i32,
    },
    /// A KEDA trigger could not be read for 2 minutes or more, or while load went unserved, or its fallback acted.
    ScalerFailed {
        /// The first trigger that failed.
        trigger: String,
        /// The count that the fallback first asked for, if it acted.
        fallback: Option<u32>,
    },
    /// A Kafka trigger asked for no more pods than the topic has partitions, for 5 minutes or while work piled up.
    PartitionsCapReplicas {
        /// The trigger.
        trigger: String,
        /// The largest lag.
        lag: i64,
    },
    /// Load went unserved, or waited 2 minutes or more, while KEDA kept a workload at zero or was paused.
    AsleepUnderLoad {
        /// The trigger with the highest value that was too low to wake it, and that value.
        ignored: Option<(String, f64)>,
        /// Whether an annotation paused it.
        paused: bool,
    },
    /// Jobs were cut off when their pods were removed.
    JobsInterrupted {
        /// How many.
        interrupted: u64,
        /// How many were finished.
        completed: u64,
    },
    /// Containers were killed at their memory limit.
    OutOfMemory {
        /// The first container that was.
        container: String,
        /// How often it happened.
        restarts: u32,
    },
    /// Something other than the autoscaler wrote the replica count.
    ReplicasOverwritten {
        /// The count before the largest change.
        from: u32,
        /// The count after it.
        to: u32,
        /// Whether a manifest did it, as against a `scale` event.
        by_manifest: bool,
        /// How often it happened.
        times: u32,
    },
    /// Load went unserved after pods failed their readiness probes, a `Recreate` rollout began or the workload was deleted.
    PodsOutOfService {
        /// Which of those.
        by: Outage,
    },
    /// The drain or the loss of a node left a workload overloaded, or with no Ready pod.
    DrainOutage {
        /// The first node whose drain did.
        node: NodeName,
        /// Whether that node was being taken away, as against scaled down.
        lost: bool,
        /// The fewest Ready pods.
        ready: u32,
    },
    /// A quota or LimitRange refused pods.
    PodsRefused {
        /// The first refusal.
        refusal: replicast_engine::Refusal,
    },
    /// Pods were pending for 5 minutes, or for 1 and to the end, and no node group could grow for them.
    PodsStuckPending {
        /// The most pods that were seen with no group to grow for them.
        pods: u32,
        /// What the nodes had against them.
        misfits: Misfits,
        /// Why each group could not grow; none if the cluster was at `max-nodes-total`.
        groups: Vec<(GroupId, Refusal)>,
    },
    /// A node group that had failed was tried again while another that would do had not been tried.
    FallbackNotReached {
        /// What was tried.
        attempts: Attempts,
        /// The groups that were passed over.
        fallbacks: Vec<GroupId>,
        /// When one of them was chosen after all.
        reached: Option<Time>,
    },
    /// Nodes that were asked for did not come.
    ScaleUpFailed {
        /// What was tried.
        attempts: Attempts,
    },
    /// The metrics asked for more than `maxReplicas` for 5 minutes at a stretch, or while load went unserved.
    PinnedAtMax {
        /// `maxReplicas`.
        max: i32,
        /// The most that was asked for.
        wanted: i32,
    },
    /// Unready pods shrank the count that a `Value` target asked for while the metric was above it.
    UnreadyPodsShrinkCount {
        /// The metric.
        metric: MetricSpec,
        /// Its arithmetic at the worst moment.
        count: MetricCount,
        /// The count at that moment.
        replicas: i32,
    },
    /// A metric was above its target but within the tolerance, and work went without a pod.
    ToleranceHolds {
        /// The metric.
        metric: MetricSpec,
        /// Its arithmetic at the worst moment.
        count: MetricCount,
        /// Where it would add a pod.
        threshold: Option<Threshold>,
    },
    /// Pods were held to their CPU limit, so the HPA saw part of the demand and climbed in small steps.
    LimitHidesDemand {
        /// The counts of the longest such climb.
        steps: Vec<i32>,
        /// The cores that were needed when it began.
        demand: f64,
        /// The cores that the HPA could see then.
        seen: f64,
        /// The most that one step could multiply the count by.
        factor: f64,
    },
    /// A scale-up window or policy held a climb back for 3 minutes, or for 1 while load went unserved.
    ScaleUpHeldBack {
        /// The longest such climb.
        climb: Box<Climb>,
    },
    /// The pods were overloaded for 3 minutes at a stretch, and nothing asked for more of them.
    OverloadUnseen {
        /// Whether there was an autoscaler.
        autoscaled: bool,
        /// When it was deleted, if there had been one.
        deleted: Option<Time>,
    },
    /// Load went unserved while pods waited for nodes.
    WaitingForNodes {
        /// The longest that a pod waited.
        longest_pending: Duration,
    },
    /// Load went unserved while the HPA had yet to react, or new pods were starting.
    WaitingForPods {
        /// The part of that time before the HPA had asked for more.
        reacting: Duration,
    },
    /// The HPA added pods for CPU that was start-up work, not load.
    StartupCpu {
        /// The count before the first such step.
        from: i32,
        /// The largest count that they led to.
        to: i32,
        /// How many steps there were.
        steps: u32,
    },
    /// Pods were added back within 30 minutes of being removed, at least 3 times and once in 2 hours.
    Flapping {
        /// How often.
        swings: Swings,
        /// All the reversals of the run.
        reversals: u32,
        /// All the pods that it started.
        pod_starts: u32,
    },
    /// The HPA took the surge pods of a rollout for its own count.
    SurgeAdopted {
        /// The metric.
        metric: MetricSpec,
        /// Its arithmetic, the first time.
        count: MetricCount,
        /// The count before.
        from: i32,
    },
    /// For half the run or more, memory that was not above its target kept the count above the minimum.
    MetricHoldsCount {
        /// The metric.
        metric: MetricSpec,
        /// Its arithmetic.
        count: MetricCount,
        /// What the other metrics alone would allow, if there are any.
        others_allow: Option<i32>,
        /// Where it would let a pod go.
        threshold: Option<Threshold>,
    },
    /// DaemonSets, or pods that may not be evicted, kept idle nodes for longer than `scale-down-unneeded-time`.
    NodesHeld {
        /// The nodes.
        nodes: Vec<NodeName>,
        /// Why they stayed.
        stay: Stay,
        /// Their time, as far as their groups were above the minimum size.
        node_hours: f64,
        /// What that cost.
        cost: f64,
    },
    /// The manifest of an autoscaled workload states `replicas`, so applying it overwrites the count.
    ReplicasInManifest {
        /// The count that it states.
        replicas: u32,
    },
    /// The node groups at their largest cannot hold `maxReplicas` pods.
    MaxDoesNotFit {
        /// `maxReplicas`.
        max: i32,
        /// The pods that they hold with no other workload.
        room: u64,
        /// The groups on which the pods can run.
        groups: Vec<GroupId>,
    },
    /// A setting changes nothing.
    NoEffect {
        /// The setting.
        setting: Idle,
    },
    /// An autoscaler was left out of the run, since the scenario does not supply its metric.
    AutoscalerLeftOut {
        /// The metric.
        metric: String,
    },
    /// A trace that drives the run has gaps, over which its last value was held.
    TraceGaps {
        /// The file.
        file: String,
        /// The column.
        column: String,
        /// How many.
        gaps: usize,
        /// Their time in all.
        total: Duration,
    },
}

impl std::str::FromStr for Code {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        Self::ALL.iter().copied().find(|code| code.name() == name).ok_or(())
    }
}

/// Why an HPA could not work.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// A metric gave no count.
    Metric(MetricSpec, MetricFailure),
    /// No pod was Ready, and none had a sample of this metric.
    NoSample(MetricSpec),
    /// Another HPA selects the same pods.
    Ambiguous,
    /// The count was 0, which turns it off.
    Disabled,
    /// Its target did not exist.
    NoTarget,
}

/// What took a workload's pods out of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// They failed their readiness probes.
    Unready {
        /// The most that did at once.
        pods: u32,
        /// If the HPA lowered the count meanwhile: when it first did, from what count, and the least that it came to.
        cut: Option<(Time, i32, i32)>,
    },
    /// A rollout deleted them all before it made new ones.
    Recreate,
    /// The workload was deleted.
    Deleted,
}

/// A climb that was held back, with the time for which each rule was binding.
#[derive(Clone, Debug, PartialEq)]
pub struct Climb {
    /// The HPA's spec.
    pub spec: Arc<HpaSpec>,
    /// The count at its start.
    pub from: i32,
    /// The count at its end.
    pub to: i32,
    /// The most that the metrics asked for.
    pub wanted: i32,
    /// The scale-up window.
    pub window: Spell,
    /// The limit on the pace.
    pub pace: Spell,
    /// That limit.
    pub limit: Option<Limit>,
    /// `maxReplicas`.
    pub max: Spell,
}

/// Scale-ups that came soon after a scale-down.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Swings {
    /// How many.
    pub count: u32,
    /// The least count that was scaled down to.
    pub low: i32,
    /// The largest that was scaled up to.
    pub high: i32,
    /// The longest time from a scale-down to the next scale-up.
    pub longest_gap: Duration,
    /// If a CPU utilization target led: the highest percent that it read, the pods' mean use then, and the target.
    pub cpu_peak: Option<(i32, Milli, i32)>,
}

/// Scale-ups that brought no node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attempts {
    /// The first few.
    pub first: Vec<Attempt>,
    /// How many there were.
    pub count: u32,
    /// The longest that a pod was pending.
    pub longest_pending: Duration,
}

/// One scale-up that brought no node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    /// The group.
    pub group: GroupId,
    /// When it was asked for.
    pub asked: Time,
    /// When it failed.
    pub failed: Time,
    /// Whether it timed out, as against being refused.
    pub timed_out: bool,
    /// The end of the group's back-off.
    pub backoff_until: Time,
}

/// A setting that changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Idle {
    /// The API server drops the field at this path, or nothing in the scenario reads it.
    Path(String),
    /// A scale-up window of this length holds no earlier proposal, since syncs are at least as far apart.
    ShortWindow(Duration),
    /// The priority expander's ConfigMap is there, and the expander is not in use.
    Priorities,
}
