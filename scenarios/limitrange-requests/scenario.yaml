# Does an HPA work when the requests come from a LimitRange, and why did an init container stop it?
name: limitrange-requests
duration: 40m
manifests: [limitrange.yaml, deploymentconfig.yaml]

workloads:
  app:
    # One busy loop, held to the default limit of 50m, is started twice.
    load:
      steps: [[0s, 0], [2m, 1], [15m, 0], [30m, 1]]
    cpu: {perLoad: 50m}

events:
  # The metrics list a finished init container with no CPU value, so the HPA drops the whole pod's sample.
  # snapshot/ has such a reply, for `replicast decide`.
  - {at: 25m, metricsOutage: {workload: app, metric: cpu}}

expect:
  - app.replicas == 1 during 0s..2m
  - app.replicas == 2 during 3m..15m
  - app.peakReplicas == 2
  - app.replicas == 1 during 25m..40m
  - app.utilization == 100% during 30m..40m
  - events.FailedGetResourceMetric > 0
  - findings.HpaInterrupted == 1

variants:
  statefulset:
    set:
      manifests: [limitrange.yaml, statefulset.yaml]
  init-container-not-listed:
    set:
      events: []
    expect:
      - app.replicas == 2 during 31m..40m
      - events.FailedGetResourceMetric == 0
      - findings.HpaInterrupted == 0
  # 33m of 50m is 66%: a ratio of exactly 1.1, on the edge of the tolerance.
  edge-of-tolerance:
    set:
      workloads.app.cpu.perLoad: 33m
    expect: [app.peakReplicas == 1]
  edge-of-tolerance-on-1.31:
    set:
      workloads.app.cpu.perLoad: 33m
      cluster.version: "1.31"
    expect: [app.replicas == 2 by 3m]
