# Memory reads 24.7M against a target of 33M, so why are there still three pods?
name: why-no-scale-down
duration: 30m
manifests: [deployment.yaml, hpa.yaml]

workloads:
  podinfo:
    initialReplicas: 3
    metrics:
      memory_usage_bytes: {base: 24717995}

expect:
  # ceil(3 x 24.7 / 33) = 3
  - podinfo.replicas == 3

variants:
  mean-just-above-22M:
    set:
      workloads.podinfo.metrics.memory_usage_bytes.base: 22000001
  mean-of-22M:
    set:
      workloads.podinfo.metrics.memory_usage_bytes.base: 22M
    expect:
      - podinfo.replicas == 3 during 0s..5m
      - podinfo.replicas == 2 during 5m30s..30m
  target-of-38M:
    set:
      "hpa/podinfo:spec.metrics[0].pods.targetAverageValue": 38M
    expect:
      - podinfo.replicas == 2 during 5m30s..30m
