# Does the autoscaler keep pace with a load that triples in half an hour?
name: ramp
duration: 1h
manifests: [sample.yaml]

workloads:
  "*":
    # 1 is the load that holds minReplicas at the HPA's target.
    load: &load
      ramp: [[5m, 1], [35m, 3]]
      relative: true
    cpu: {perLoad: 1}
    memory: {base: 1Mi}
    metrics:
      "*": {total: *load}

expect:
  - "*.scaleUps >= 1"
  - "*.unserved < 0.1%"
  - "*.overRequest < 5%"
  - findings.PinnedAtMax == 0
