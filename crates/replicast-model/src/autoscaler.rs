//! The cluster-autoscaler's settings.

use std::ops::RangeInclusive;

use crate::{Duration, Release};

/// A rule that chooses among the groups that could grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the flag's values")]
pub enum Expander {
    Random,
    LeastWaste,
    MostPods,
    LeastNodes,
    Price,
    Priority,
}

/// For each node group, the highest priority with a pattern that matches its name.
pub type GroupPriorities = Vec<Option<i64>>;

/// The flags that change decisions (`config/flags/flags.go`).
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "named after the flags")]
pub struct AutoscalerFlags {
    pub scan_interval: Duration,
    pub frequent_loops_enabled: bool,
    pub expander: Vec<Expander>,
    pub new_pod_scale_up_delay: Duration,
    pub expendable_pods_priority_cutoff: i32,
    /// 0 is no limit.
    pub max_nodes_total: u32,
    pub cores_total: RangeInclusive<i64>,
    /// In GiB.
    pub memory_total: RangeInclusive<i64>,
    /// By the value of the provider's GPU label.
    pub gpu_total: Vec<(String, RangeInclusive<i64>)>,
    pub max_nodes_per_scaleup: u32,
    pub scale_up_from_zero: bool,
    pub enforce_node_group_min_size: bool,
    pub balance_similar_node_groups: bool,
    pub balancing_label: Vec<String>,
    pub balancing_ignore_label: Vec<String>,
    pub memory_difference_ratio: f64,
    pub max_allocatable_difference_ratio: f64,
    pub max_free_difference_ratio: f64,
    pub max_node_provision_time: Duration,
    pub initial_node_group_backoff_duration: Duration,
    pub max_node_group_backoff_duration: Duration,
    pub node_group_backoff_reset_timeout: Duration,
    pub ok_total_unready_count: u32,
    pub max_total_unready_percentage: f64,
    pub scale_down_enabled: bool,
    pub scale_down_utilization_threshold: f64,
    pub scale_down_gpu_utilization_threshold: f64,
    pub scale_down_unneeded_time: Duration,
    pub scale_down_delay_after_add: Duration,
    pub scale_down_delay_after_delete: Duration,
    pub scale_down_delay_after_failure: Duration,
    pub scale_down_delay_type_local: bool,
    pub unremovable_node_recheck_timeout: Duration,
    pub ignore_daemonsets_utilization: bool,
    pub skip_nodes_with_system_pods: bool,
    /// `blocking-system-pod-distruption-timeout`; `None` before 1.33, where such a pod blocks for ever.
    pub blocking_system_pod_disruption_timeout: Option<Duration>,
    pub skip_nodes_with_local_storage: bool,
    pub skip_nodes_with_custom_controller_pods: bool,
    pub min_replica_count: u32,
    pub max_scale_down_parallelism: u32,
    pub max_drain_parallelism: u32,
    pub max_graceful_termination: Duration,
    pub max_pod_eviction_time: Duration,
    pub node_delete_delay_after_taint: Duration,
    pub node_deletion_batcher_interval: Duration,
    pub cordon_node_before_terminating: bool,
    pub max_bulk_soft_taint_count: u32,
    pub record_duplicated_events: bool,
}

impl AutoscalerFlags {
    /// The defaults of a release.
    pub fn of(release: Release) -> Self {
        let (seconds, minutes) = (Duration::from_secs, Duration::from_mins);
        Self {
            scan_interval: seconds(10),
            frequent_loops_enabled: release >= Release(35),
            expander: vec![if release >= Release(33) { Expander::LeastWaste } else { Expander::Random }],
            new_pod_scale_up_delay: Duration::ZERO,
            expendable_pods_priority_cutoff: -10,
            max_nodes_total: 0,
            cores_total: 0..=320_000,
            memory_total: 0..=6_400_000,
            gpu_total: Vec::new(),
            max_nodes_per_scaleup: 1000,
            scale_up_from_zero: true,
            enforce_node_group_min_size: false,
            balance_similar_node_groups: false,
            balancing_label: Vec::new(),
            balancing_ignore_label: Vec::new(),
            memory_difference_ratio: 0.015,
            max_allocatable_difference_ratio: 0.05,
            max_free_difference_ratio: 0.05,
            max_node_provision_time: minutes(15),
            initial_node_group_backoff_duration: minutes(5),
            max_node_group_backoff_duration: minutes(30),
            node_group_backoff_reset_timeout: minutes(180),
            ok_total_unready_count: 3,
            max_total_unready_percentage: 45.0,
            scale_down_enabled: true,
            scale_down_utilization_threshold: 0.5,
            scale_down_gpu_utilization_threshold: 0.5,
            scale_down_unneeded_time: minutes(10),
            scale_down_delay_after_add: minutes(10),
            scale_down_delay_after_delete: Duration::ZERO,
            scale_down_delay_after_failure: minutes(3),
            scale_down_delay_type_local: false,
            unremovable_node_recheck_timeout: minutes(5),
            ignore_daemonsets_utilization: false,
            skip_nodes_with_system_pods: true,
            blocking_system_pod_disruption_timeout: (release >= Release(33)).then_some(minutes(60)),
            skip_nodes_with_local_storage: true,
            skip_nodes_with_custom_controller_pods: true,
            min_replica_count: 0,
            max_scale_down_parallelism: 10,
            max_drain_parallelism: 1,
            max_graceful_termination: seconds(600),
            max_pod_eviction_time: minutes(2),
            node_delete_delay_after_taint: seconds(5),
            node_deletion_batcher_interval: Duration::ZERO,
            cordon_node_before_terminating: release >= Release(34),
            max_bulk_soft_taint_count: 10,
            record_duplicated_events: false,
        }
    }
}
