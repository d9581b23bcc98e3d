# What does KEDA's fallback do to a busy service while Prometheus is down?
name: scaler-fallback
duration: 1h
manifests: [manifests.yaml]

workloads:
  search:
    load: {steps: [[0s, 800], [25m, 1200]]}
    metrics:
      requests: {perLoad: 1}
    capacity: 130
    lifecycle: {start: 5s, ready: 20s}

events:
  - {at: 10m, for: 30m, metricsOutage: {workload: search, metric: requests}}

expect:
  # The fallback is an HPA metric like any other, so the scale-down window delays it, and then it takes pods away.
  - search.replicas == 8 during 0s..14m
  - search.replicas == 4 during 16m..39m
  - search.replicas == 12 by 41m
  - search.longestOverload > 20m
  - findings.ScalerFailed == 1

variants:
  no-fallback:
    set: {"scaledobject/search:spec.fallback": null}
    expect:
      - search.replicas == 8 during 0s..39m
      - events.KEDAScalerFailed == 60
      - search.longestOverload > 14m
  enough-for-the-peak:
    set:
      "scaledobject/search:spec.fallback": {failureThreshold: 3, replicas: 12, behavior: currentReplicasIfHigher}
    expect:
      - search.replicas == 12 during 11m..40m
      - search.unserved == 0
