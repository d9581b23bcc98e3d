# Why does a rolling update raise the replica count while the metric is flat?
name: rollout-surge
duration: 30m
manifests: [manifests.yaml]

workloads:
  consumer:
    metrics:
      consumer_lag: {total: 1000}

events:
  - {at: 5m, rollout: consumer}

expect:
  # The ratio is taken against all 11 pods. 1000 / 1100 is inside the tolerance, so "no change" means 11.
  - consumer.replicas == 10 during 0s..5m
  - consumer.replicas == 11 during 5m15s..15m
  - consumer.peakReplicas == 11
  - consumer.replicas == 10 at 30m

variants:
  no-surge:
    set:
      "deploy/consumer:spec.strategy.rollingUpdate": {maxSurge: 0, maxUnavailable: 1}
    expect: [consumer.replicas == 10]
