# Why does an HPA on Windows nodes read <unknown>/10% and stay at one pod?
name: windows-without-metrics
duration: 30m
manifests: [manifests.yaml]

workloads:
  iis:
    load:
      steps: [[0s, 4], [5m, 40]]
    cpu: {perLoad: 10m}

cluster:
  nodeGroups:
    linux:
      min: 1
      max: 5
      allocatable: {cpu: 8, memory: 30Gi, pods: 110}
      labels: {beta.kubernetes.io/os: linux}
    windows:
      min: 1
      max: 5
      allocatable: {cpu: 1900m, memory: 7Gi, pods: 30}
      labels: {beta.kubernetes.io/os: windows}
      provision: 6m

events:
  # The Windows kubelets report no CPU figure.
  - {at: 0s, metricsOutage: {workload: iis, metric: cpu}}

expect:
  - iis.replicas == 1
  - iis.utilization == 80% during 5m..30m
  - windows.nodes == 1
  - events.FailedGetResourceMetric > 0
  - findings.HpaNeverWorked == 1

variants:
  metrics-restored:
    set:
      events: []
    expect:
      - iis.ready >= 8 during 15m..30m
      - windows.nodes >= 3 during 15m..30m
      # Only the Windows group grows, though the Linux node has room for every pod.
      - linux.target == 1
      - events.FailedGetResourceMetric == 0
      - findings.HpaNeverWorked == 0
