# Does the autoscaler follow a noisy day up and down without flapping?
name: daily-cycle
duration: 1d
manifests: [sample.yaml]

workloads:
  "*":
    # 1 is the load that holds minReplicas at the HPA's target.
    load: &load
      sine: {min: 0.5, max: 3, period: 1d}
      noise: 3%
      hold: 1m
      relative: true
    cpu: {perLoad: 1}
    memory: {base: 1Mi}
    metrics:
      "*": {total: *load}

expect:
  - "*.scaleUps >= 1"
  - "*.scaleDowns >= 1"
  - "*.unserved < 0.1%"
  - "*.overRequest < 5%"
  - findings.Flapping == 0
