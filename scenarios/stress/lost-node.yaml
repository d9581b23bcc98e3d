# Does the service stay up when it loses a node without notice, in each of three zones in turn?
name: lost-node
duration: 1h
manifests: [sample.yaml]

workloads:
  "*":
    # 1 is the load that holds minReplicas at the HPA's target.
    load: &load
      constant: 1
      relative: true
    cpu: {perLoad: 1}
    memory: {base: 1Mi}
    metrics:
      "*": {total: *load}

cluster:
  nodeGroups:
    zone-a: &zone
      min: 1
      max: 20
      allocatable: {cpu: 15890m, memory: 60Gi, pods: 110}
      labels: {topology.kubernetes.io/zone: a}
    zone-b:
      <<: *zone
      labels: {topology.kubernetes.io/zone: b}
    zone-c:
      <<: *zone
      labels: {topology.kubernetes.io/zone: c}

events:
  - {at: 10m, loseNodes: {group: zone-a}}
  - {at: 25m, loseNodes: {group: zone-b}}
  - {at: 40m, loseNodes: {group: zone-c}}

expect:
  - "*.ready >= 1"
  - "*.longestOverload < 2m"
  - "*.maxPendingTime < 3m"
