# Why does a restart take a JVM service from 3 pods to 10 with no change in traffic?
name: startup-cpu
duration: 30m
manifests: [manifests.yaml]

workloads:
  orders:
    load: 30
    cpu: {perLoad: 1m}
    lifecycle:
      warmup: {cpu: 2, for: 60s}

events:
  - {at: 5m, rollout: orders}

expect:
  # With no readiness probe the pods are Ready while they still burn CPU.
  - orders.replicas == 3 during 0s..5m
  - orders.replicas == 10 by 6m
  # The last burn ends at 6m43s, and the scale-down window is five minutes.
  - orders.replicas == 10 during 6m..11m43s
  - orders.replicas == 3 during 12m..30m
  - findings.StartupCpu == 1

variants:
  early-probe:
    set:
      "deploy/orders:spec.template.spec.containers[0].readinessProbe":
        {tcpSocket: {port: 8080}, initialDelaySeconds: 10}
    expect:
      - orders.peakReplicas == 10
      - orders.replicas == 3 during 15m..30m
  ready-after-the-burn:
    set:
      "deploy/orders:spec.template.spec.containers[0].readinessProbe":
        {httpGet: {path: /ready, port: 8080}, initialDelaySeconds: 70}
    expect:
      - orders.replicas == 3
      - findings.StartupCpu == 0
  scale-up-window:
    set:
      "hpa/orders:spec.behavior.scaleUp.stabilizationWindowSeconds": 180
    expect:
      - orders.replicas == 3
      - findings.StartupCpu == 0
