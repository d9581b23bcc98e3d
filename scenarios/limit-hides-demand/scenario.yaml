# The load needs five pods from the first second: why does the HPA get there in three steps?
name: limit-hides-demand
duration: 10m
manifests: [manifests.yaml]

workloads:
  log-processor:
    load: 55                  # MiB/s
    cpu: {perLoad: 59m}       # one core handles 16.9 MiB/s
    initialReplicas: 1

expect:
  # A throttled pod reads 100% at most, and each step waits for samples from the new pods.
  - log-processor.replicas == 2 during 8s..53s
  - log-processor.replicas == 3 during 53s..98s
  - log-processor.replicas == 5 during 98s..10m
  - log-processor.scaleUps == 3
  - log-processor.longestOverload >= 98s
  - log-processor.unserved > 5%
  - findings.LimitHidesDemand == 1

variants:
  faster-policy:
    set:
      "hpa/log-processor:spec.behavior.scaleUp":
        policies: [{type: Percent, value: 900, periodSeconds: 15}]
  dearer-work:
    set:
      workloads.log-processor.cpu.perLoad: 71m
    expect: [log-processor.replicas == 6 at 10m]
  no-limit:
    set:
      "deploy/log-processor:spec.template.spec.containers[0].resources.limits.cpu": null
    expect:
      - log-processor.replicas == 5 during 8s..10m
      - log-processor.unserved == 0
      - findings.LimitHidesDemand == 0
