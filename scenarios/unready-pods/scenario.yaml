# The metric is above its target and the pods are so busy that they turn unready: why does the HPA add none?
name: unready-pods
duration: 15m
manifests: [manifests.yaml]

workloads:
  search:
    initialReplicas: 3
    load:
      steps: [[0s, 1], [2m, 1.11]]
    metrics:
      busy_ratio: {perLoad: 600m}

events:
  - {at: 2m, unready: {workload: search, count: 2}}

expect:
  # For a Value target the ratio is multiplied by the Ready pods: ceil(1.11 x 1) = 2, raised to the minimum.
  - search.replicas == 3
  - search.ready == 1 during 2m..15m
  - findings.UnreadyPodsShrinkCount == 1

variants:
  all-ready:
    set:
      events: []
    expect: [search.replicas == 4 at 2m10s]
  # ceil(1.5 x 4) = 6: a scale-down in the middle of the overload, once the window has passed.
  six-of-ten-unready:
    set:
      workloads.search.initialReplicas: 10
      workloads.search.load.steps[1]: [2m, 1.5]
      events[0].unready.count: 6
    expect:
      - search.replicas == 10 during 0s..6m45s
      - search.replicas == 6 at 7m15s
  average-value-target:
    set:
      "hpa/search:spec.metrics[0].external.target": {type: AverageValue, averageValue: 200m}
    expect:
      - search.replicas == 4 during 2m10s..15m
      - findings.UnreadyPodsShrinkCount == 0
