# With a scale-up window of five minutes, why do the steps come one minute apart?
name: scale-up-window
duration: 30m
manifests: [manifests.yaml]

workloads:
  render:
    load:
      steps: [[0s, 2], [5m45s, 32]]       # from 50% to 800%
    cpu: {perLoad: 50m}

expect:
  # The window holds back only the first step. After that the policy sets the pace.
  - render.replicas == 2 during 0s..10m45s
  - render.replicas == 3 at 11m
  - render.replicas == 4 at 12m
  - render.replicas == 5 at 13m
  - render.replicas == 6 during 14m..30m
  - findings.ScaleUpHeldBack == 1

variants:
  five-minutes-between-steps:
    set:
      "hpa/render:spec.behavior.scaleUp.policies[0].periodSeconds": 300
    expect:
      - render.replicas == 3 during 11m..15m45s
      - render.replicas == 4 during 16m..20m45s
      - render.replicas == 5 during 21m..25m45s
      - render.replicas == 6 at 26m
