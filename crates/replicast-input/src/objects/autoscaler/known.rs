//! The cluster-autoscaler's flags that set nothing in the model, from releases 1.21 to 1.36.

/// Flags that would change decisions, each with the value at which it does not.
pub(super) const UNMODELLED: &[(&str, &str)] = &[
    ("allowed-scheduler-names", ""),
    ("async-node-groups", "false"),
    ("bypassed-scheduler-names", ""),
    ("capacity-buffer-controller-enabled", "false"),
    ("capacity-buffer-pod-injection-enabled", "false"),
    ("capacity-quotas-enabled", "false"),
    ("daemonset-eviction-for-empty-nodes", "false"),
    ("daemonset-eviction-for-occupied-nodes", "true"),
    ("drain-priority-config", ""),
    ("dynamic-node-delete-delay-after-taint-enabled", "false"),
    ("enable-csi-node-aware-scheduling", "false"),
    ("enable-dynamic-resource-allocation", "false"),
    ("enable-proactive-scaleup", "false"),
    ("enable-provisioning-requests", "false"),
    ("estimator", "binpacking"),
    ("fastpath-binpacking-enabled", "false"),
    ("force-delete-failed-nodes", "false"),
    ("force-delete-unregistered-nodes", "false"),
    ("force-ds", "false"),
    ("ignore-mirror-pods-utilization", "false"),
    ("ignore-taint", ""),
    ("max-node-startup-time", "15m"),
    ("node-autoprovisioning-enabled", "false"),
    ("node-info-cache-expire-time", "87600h"),
    ("parallel-drain", "true"),
    ("salvo-scale-up", "false"),
    ("scale-down-unready-enabled", "true"),
    ("scale-down-unready-time", "20m"),
    ("scale-from-unschedulable", "false"),
    ("scheduler-config-file", ""),
    ("startup-taint", ""),
    ("startup-taint-prefix", ""),
    ("status-taint", ""),
];

/// Flags about connections, logs, discovery, restarts and the wall clock, and those that only tune another one.
const WITHOUT_EFFECT: &str = "
    add-dir-header address alsologtostderr aws-use-static-instance-list check-capacity-batch-processing
    check-capacity-processor-instance check-capacity-provisioning-request-batch-timebox
    check-capacity-provisioning-request-max-batch-size cloud-config cloud-provider cloud-provider-gce-l7lb-src-cidrs
    cloud-provider-gce-lb-src-cidrs cluster-name cluster-snapshot-parallelism clusterapi-cloud-config-authoritative
    debugging-snapshot-enabled emit-per-nodegroup-metrics feature-gates gce-concurrent-refreshes
    gce-expander-ephemeral-storage-support gce-mig-instances-min-refresh-wait-time bulk-mig-instances-listing-enabled
    grpc-expander-cert grpc-expander-url kube-api-content-type kube-client-burst kube-client-qps kubeconfig kubernetes
    leader-elect leader-elect-lease-duration leader-elect-renew-deadline leader-elect-resource-lock
    leader-elect-resource-name leader-elect-resource-namespace leader-elect-retry-period legacy-stderr-threshold-behavior
    log-backtrace-at log-dir log-file log-file-max-size log-flush-frequency log-json-info-buffer-size
    log-json-split-stream log-text-info-buffer-size log-text-split-stream logging-format logtostderr
    max-autoprovisioned-node-group-count max-binpacking-time max-bulk-soft-taint-time max-failing-time max-inactivity
    max-node-skip-eval-time-tracker-enabled max-nodegroup-binpacking-duration max-startup-time namespace
    node-deletion-candidate-ttl node-deletion-delay-timeout node-group-auto-discovery node-removal-latency-tracking-enabled
    one-output parallel-scale-up pod-injection-limit predicate-parallelism profiling
    provisioning-request-initial-backoff-time provisioning-request-max-backoff-cache-size
    provisioning-request-max-backoff-time regional scale-down-candidates-pool-min-count scale-down-candidates-pool-ratio
    scale-down-non-empty-candidates-count scale-down-simulation-timeout skip-headers skip-log-headers
    capacity-buffer-pod-dry-run-enabled salvo-scale-up-budget scaleup-simulation-for-skipped-node-groups-enabled
    status-config-map-name stderrthreshold user-agent v vmodule write-status-configmap";

pub(super) fn without_effect() -> impl Iterator<Item = &'static str> {
    WITHOUT_EFFECT.split_ascii_whitespace()
}
