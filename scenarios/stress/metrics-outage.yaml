# Is there enough slack when the load grows by a third while no metric can be read?
name: metrics-outage
duration: 45m
manifests: [sample.yaml]

workloads:
  "*":
    # 1 is the load that holds minReplicas at the HPA's target.
    load: &load
      ramp: [[10m, 1], [20m, 1.33]]
      relative: true
    cpu: {perLoad: 1}
    memory: {base: 1Mi}
    metrics:
      "*": {total: *load}

events:
  - {at: 10m, for: 10m, metricsOutage: {}}

expect:
  - "*.scaleUps >= 1"
  - "*.unserved < 0.1%"
  - "*.overRequest < 5%"
