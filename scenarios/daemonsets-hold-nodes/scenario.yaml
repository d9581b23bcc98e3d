# The burst is over and its pods are gone, so why do the nodes stay?
name: daemonsets-hold-nodes
duration: 2h
manifests: [manifests.yaml]

cluster:
  nodeGroups:
    small:
      min: 1
      max: 4
      allocatable: {cpu: 1000m, memory: 3Gi, pods: 30}
      pricePerHour: 0.04

events:
  - {at: 5m, scale: {workload: worker, replicas: 4}}
  - {at: 20m, scale: {workload: worker, replicas: 1}}

expect:
  # DaemonSets alone request 63% of a node, and only a node below 50% is considered for removal.
  - small.nodes == 1 during 0s..5m
  - small.nodes == 4 during 7m..2h
  - findings.NodesHeld == 1

variants:
  ignore-daemonsets:
    set:
      cluster.autoscaler.ignore-daemonsets-utilization: true
    expect:
      - small.nodes == 4 during 7m..30m
      - small.nodes == 1 during 36m..2h
      - findings.NodesHeld == 0
