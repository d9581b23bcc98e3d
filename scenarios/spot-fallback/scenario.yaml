# Spot machines are sold out: why does the priority expander not fall back to on-demand after three timeouts?
name: spot-fallback
duration: 90m
manifests: [manifests.yaml]

cluster:
  autoscaler: {expander: priority, max-node-provision-time: 5m}
  nodeGroups:
    system:
      min: 1
      max: 1
      allocatable: {cpu: 1930m, memory: 7Gi, pods: 29}
    spot-a: &spot
      min: 0
      max: 5
      allocatable: {cpu: 3920m, memory: 15Gi, pods: 58}
      pricePerHour: 0.07
    spot-b: *spot
    spot-c: *spot
    on-demand-a: &on-demand
      <<: *spot
      pricePerHour: 0.192
    on-demand-b: *on-demand
    on-demand-c: *on-demand

events:
  - {at: 0s, stockout: {group: spot-a, mode: silent}}
  - {at: 0s, stockout: {group: spot-b, mode: silent}}
  - {at: 0s, stockout: {group: spot-c, mode: silent}}
  - {at: 1m, scale: {workload: batch, replicas: 2}}

expect:
  # The first back-off is no longer than one attempt, so a spot group is eligible again before the others have failed.
  - batch.pending == 2 during 1m..30m
  - events.ScaleUpTimedOut > 3
  - findings.FallbackNotReached == 1

variants:
  longer-back-off:
    set:
      cluster.autoscaler.initial-node-group-backoff-duration: 30m
    expect:
      - events.ScaleUpTimedOut == 3
      - batch.pending == 2 during 1m..16m
      - batch.ready == 2 by 19m
      - findings.FallbackNotReached == 0
  cloud-refuses-at-once:
    set:
      events[0].stockout.mode: error
      events[1].stockout.mode: error
      events[2].stockout.mode: error
    expect:
      - events.ScaleUpTimedOut == 0
      - batch.ready == 2 by 4m
      - findings.FallbackNotReached == 0
