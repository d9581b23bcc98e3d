# Does a shop's checkout service get through an ordinary day, and through Black Friday?
name: checkout
manifests: [manifests.yaml]

workloads:
  checkout:
    load: {file: requests.csv}
    cpu: {base: 20m, perLoad: 5m}
    memory: {base: 260Mi, perLoad: 500Ki}
    lifecycle: {start: 10s, ready: 25s}

cluster:
  nodeGroups:
    general:
      min: 1
      max: 15
      allocatable: {cpu: 1930m, memory: 7Gi, pods: 29}
      provision: 90s
      pricePerHour: 0.096

expect:
  - checkout.unserved < 0.1%
  - checkout.longestOverload < 1m
  - checkout.maxPendingTime < 3m
  - checkout.timeAtMax == 0
  - checkout.reversals <= 10
  - checkout.ready >= 2
  - events.FailedGetResourceMetric == 0

variants:
  black-friday:
    events:
      - {at: 8h, for: 16h, surge: {factor: 3, ramp: 30m}}
    expect:
      - checkout.unserved < 1%
      - checkout.longestOverload < 5m

sweep:
  parameters:
    "hpa/checkout:spec.metrics[0].resource.target.averageUtilization": {from: 40, to: 90, step: 5}
    "hpa/checkout:spec.minReplicas": [2, 4, 6]
    "hpa/checkout:spec.behavior.scaleDown.stabilizationWindowSeconds": [60, 300, 900]
  minimize: [cost, checkout.overRequest]
  require: [checkout.unserved < 0.1%, checkout.overRequest < 0.01%]

tune:
  require: [checkout.unserved == 0, checkout.overRequest < 0.1%, checkout.reversals <= 10]
