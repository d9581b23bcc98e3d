//! The HorizontalPodAutoscaler's spec in its `autoscaling/v2` shape, after the API server's defaults.

use crate::{Duration, Milli, Release};

/// What an HPA asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct HpaSpec {
    /// `minReplicas`.
    pub min_replicas: i32,
    /// `maxReplicas`.
    pub max_replicas: i32,
    /// `metrics`, in the order in which the controller reads them.
    pub metrics: Vec<MetricSpec>,
    /// `behavior`. Without one the controller runs another algorithm.
    pub behavior: Option<Behavior>,
}

/// One metric and its target.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricSpec {
    /// Where it comes from.
    pub source: MetricSource,
    /// The resource's name, or the metric's.
    pub name: String,
    /// What it should be.
    pub target: MetricTarget,
}

impl MetricSpec {
    /// The resource that it reads from the resource metrics API, if it reads one.
    #[inline]
    pub fn resource(&self) -> Option<&str> {
        matches!(self.source, MetricSource::Resource | MetricSource::ContainerResource(_)).then_some(&self.name)
    }

    /// Whether it is the pods' CPU use, of which the controller doubts the first samples.
    #[inline]
    pub fn is_cpu(&self) -> bool {
        self.resource() == Some(crate::CPU)
    }

    /// The one container that it reads, if it does not read whole pods.
    pub fn container(&self) -> Option<&str> {
        match &self.source {
            MetricSource::ContainerResource(container) => Some(container),
            _ => None,
        }
    }

    /// Whether it has a value for each pod, as against one in all.
    pub fn is_per_pod(&self) -> bool {
        !matches!(self.source, MetricSource::Object { .. } | MetricSource::External(_))
    }
}

/// The `type` of a metric.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetricSource {
    /// CPU or memory of whole pods.
    Resource,
    /// CPU or memory of the container with this name.
    ContainerResource(String),
    /// A custom metric of each pod.
    Pods,
    /// A custom metric of one object.
    Object {
        /// The described object's kind.
        kind: String,
        /// The described object's name.
        name: String,
    },
    /// A metric from outside the cluster, with its label selector.
    External(crate::Selector),
}

impl MetricSource {
    /// The `type` as manifests spell it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Resource => "Resource",
            Self::ContainerResource(_) => "ContainerResource",
            Self::Pods => "Pods",
            Self::Object { .. } => "Object",
            Self::External(_) => "External",
        }
    }

    /// The API that serves it.
    pub fn api(&self) -> MetricsApi {
        match self {
            Self::Resource | Self::ContainerResource(_) => MetricsApi::Resource,
            Self::Pods | Self::Object { .. } => MetricsApi::Custom,
            Self::External(_) => MetricsApi::External,
        }
    }
}

/// One of the three metrics APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricsApi {
    /// `metrics.k8s.io`.
    Resource,
    /// `custom.metrics.k8s.io`.
    Custom,
    /// `external.metrics.k8s.io`.
    External,
}

/// A metric's `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricTarget {
    /// Whole percent of the requests.
    Utilization(i32),
    /// For each pod.
    AverageValue(Milli),
    /// In all.
    Value(Milli),
}

/// `behavior`, completed.
#[derive(Clone, Debug, PartialEq)]
pub struct Behavior {
    /// `scaleUp`.
    pub scale_up: ScalingRules,
    /// `scaleDown`.
    pub scale_down: ScalingRules,
}

/// The rules of one direction.
#[derive(Clone, Debug, PartialEq)]
pub struct ScalingRules {
    /// `stabilizationWindowSeconds`. `None`, which only `scaleDown` can have, takes the controller's flag.
    pub stabilization_window: Option<Duration>,
    /// `selectPolicy`.
    pub select_policy: SelectPolicy,
    /// `policies`.
    pub policies: Vec<ScalingPolicy>,
    /// `tolerance`, where the API server keeps it.
    pub tolerance: Option<f64>,
}

/// Which policy applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectPolicy {
    /// The one that allows the most change.
    Max,
    /// The one that allows the least.
    Min,
    /// No change is allowed.
    Disabled,
}

/// A limit on the change within a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalingPolicy {
    /// `type`.
    pub kind: PolicyKind,
    /// `value`.
    pub value: i32,
    /// `periodSeconds`.
    pub period: Duration,
}

/// What a policy's value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyKind {
    /// Pods.
    Pods,
    /// Percent of the count at the start of the period.
    Percent,
}

/// kube-controller-manager's `--horizontal-pod-autoscaler-*` flags, and its feature gates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HpaFlags {
    /// The release whose rules apply.
    pub release: Release,
    /// `sync-period`.
    pub sync_period: Duration,
    /// `tolerance`.
    pub tolerance: f64,
    /// `downscale-stabilization`.
    pub downscale_stabilization: Duration,
    /// `cpu-initialization-period`.
    pub cpu_initialization_period: Duration,
    /// `initial-readiness-delay`.
    pub initial_readiness_delay: Duration,
    /// The gate `HPAScaleToZero`.
    pub scale_to_zero: bool,
    /// The gate `HPAConfigurableTolerance`.
    pub configurable_tolerance: bool,
    /// The gate `PodLevelResources`.
    pub pod_level_resources: bool,
}

impl HpaFlags {
    /// The defaults of a release.
    pub fn of(release: Release) -> Self {
        Self {
            release,
            sync_period: Duration::from_secs(15),
            tolerance: 0.1,
            downscale_stabilization: Duration::from_mins(5),
            cpu_initialization_period: Duration::from_mins(5),
            initial_readiness_delay: Duration::from_secs(30),
            scale_to_zero: false,
            configurable_tolerance: release >= Release(35),
            pod_level_resources: release >= Release(34),
        }
    }
}
