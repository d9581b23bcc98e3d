# CPU is at 0% and memory at 46%, both below their targets of 50%: why are there three pods and not two?
name: memory-holds-replicas
duration: 2d
manifests: [manifests.yaml]

workloads:
  store:
    initialReplicas: 3
    cpu: {base: 2m}
    memory: {base: 450Mi}
    containers:
      exporter:
        cpu: {base: 1m}
        memory: {base: 24Mi}

expect:
  - store.replicas == 3
  # Requests default to the limits, so none is missing.
  - events.FailedGetResourceMetric == 0
  - findings.MetricHoldsCount == 1

variants:
  memory-at-34-percent:
    set:
      workloads.store.memory.base: 325Mi
  memory-at-33-percent:
    set:
      workloads.store.memory.base: 320Mi
    expect:
      - store.replicas == 2 during 6m..2d
      - findings.MetricHoldsCount == 0
  cpu-alone:
    set:
      "hpa/store:spec.metrics":
        - type: Resource
          resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
    expect:
      - store.replicas == 2 during 6m..2d
      - findings.MetricHoldsCount == 0
