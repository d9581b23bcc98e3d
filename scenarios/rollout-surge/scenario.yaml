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
  - consumer.replicas == 11 during 5m8s..10m8s
  - consumer.peakReplicas == 11
  # With 12 pods the metric asks for 10, which takes effect one scale-down window after the last 11.
  - consumer.replicas == 10 at 10m8s
  # The rollout is not over, so a surge pod is adopted again. Once it is, 11 pods are a resting point.
  - consumer.replicas == 11 during 10m23s..30m
  - findings.SurgeAdopted == 1

variants:
  no-surge:
    set:
      "deploy/consumer:spec.strategy.rollingUpdate": {maxSurge: 0, maxUnavailable: 1}
    expect:
      - consumer.replicas == 10
      - findings.SurgeAdopted == 0
