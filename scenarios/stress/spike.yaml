# Does the autoscaler catch up when the load doubles at once, and let go afterwards?
name: spike
duration: 90m
manifests: [sample.yaml]

workloads:
  "*":
    # 1 is the load that holds minReplicas at the HPA's target.
    load: &load
      steps: [[0s, 1], [10m, 2], [30m, 0.5]]
      relative: true
    cpu: {perLoad: 1}
    memory: {base: 1Mi}
    metrics:
      "*": {total: *load}

expect:
  - "*.scaleUps >= 1"
  - "*.longestOverload < 2m"
  - "*.unserved < 2%"
  - "*.overRequest < 10%"
  - "*.scaleDowns >= 1"
