# Ten pods hold four tasks each: why does the 41st task not bring an 11th pod?
name: tolerance-strands-work
duration: 30m
manifests: [manifests.yaml]

workloads:
  runner:
    load:
      steps: [[0s, 40], [5m, 41], [10m, 42], [15m, 43], [20m, 44], [25m, 45]]
    capacity: 4
    metrics:
      tasks: {perLoad: 1}

expect:
  # Up to 44 / 40 the ratio is inside the 10% tolerance, and the tasks above 40 have no slot.
  - runner.replicas == 10 during 0s..25m
  - runner.replicas == 12 during 25m15s..30m
  - runner.longestOverload > 20m
  - findings.ToleranceHolds == 1

variants:
  # Older releases take a ratio of exactly 1.1 as outside the tolerance, through a floating-point error.
  on-1.31:
    set:
      cluster.version: "1.31"
    expect:
      - runner.replicas == 10 during 0s..20m
      - runner.replicas == 11 during 20m15s..30m
  no-tolerance:
    set:
      cluster.version: "1.35"
      "hpa/runner:spec.behavior.scaleUp.tolerance": "0"
    expect:
      - runner.replicas == 11 during 5m15s..25m
      - runner.longestOverload < 30s
      - findings.ToleranceHolds == 0
