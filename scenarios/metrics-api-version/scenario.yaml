# How does an HPA follow a queue, and why does it freeze when the metrics API is registered as v1?
name: metrics-api-version
duration: 35m
manifests: [manifests.yaml]

workloads:
  analyzer:
    metrics:
      threatmessages:
        total:
          steps: [[0s, 0], [2m, 38000], [6m, 0], [14m, 18000], [18m, 38000], [24m, 0]]

events:
  - {at: 16m, delete: APIService/v1beta1.custom.metrics.k8s.io}
  - {at: 16m, apply: [apiservice-v1.yaml]}

expect:
  # Up on successive syncs, by the default policies.
  - analyzer.replicas == 1 during 0s..2m8s
  - analyzer.replicas == 5 at 2m8s
  - analyzer.replicas == 10 during 2m23s..6m15s
  # Down by one pod every 30 s.
  - analyzer.replicas == 9 at 6m40s
  - analyzer.replicas == 8 at 7m10s
  - analyzer.replicas == 7 at 7m40s
  - analyzer.replicas == 2 at 10m10s
  - analyzer.replicas == 1 at 10m40s
  # The controller knows only v1beta1 and v1beta2. With no metric, the count moves in neither direction.
  - analyzer.replicas == 5 during 15m..35m
  - events.FailedGetObjectMetric > 0
  - findings.UnusableApiService == 1

variants:
  served-as-v1beta2:
    set:
      events[1].apply: [apiservice-v1beta2.yaml]
    expect:
      - analyzer.replicas == 10 at 19m
      - analyzer.replicas == 1 at 30m
      - events.FailedGetObjectMetric == 0
      - findings.UnusableApiService == 0
