# One zone of three is full: why do only 2 of 9 pods run, and not 6?
name: full-zone
duration: 20m
manifests: [manifests.yaml]

cluster:
  nodeGroups:
    zone-a: &zone
      min: 1
      max: 4
      allocatable: {cpu: 2, memory: 8Gi, pods: 110}
      labels: {topology.kubernetes.io/zone: a}
    zone-b:
      <<: *zone
      labels: {topology.kubernetes.io/zone: b}
    zone-c:
      <<: *zone
      max: 1
      labels: {topology.kubernetes.io/zone: c}

events:
  - {at: 1m, scale: {workload: web, replicas: 9}}

expect:
  # The full zone counts as a domain with no pods, so no other zone may hold more than one.
  - web.ready == 2 during 2m..20m
  - web.pending == 7 during 2m..20m
  - events.TriggeredScaleUp == 0
  - findings.PodsStuckPending == 1

variants:
  # With k pods in the stuck zone the ceiling is 3k + 2.
  room-for-one:
    set:
      "deploy/database:spec.template.spec.containers[0].resources.requests.cpu": 1300m
    expect:
      - web.ready == 5 during 2m..20m
      - web.pending == 4 during 2m..20m
  schedule-anyway:
    set:
      "deploy/web:spec.template.spec.topologySpreadConstraints[0].whenUnsatisfiable": ScheduleAnyway
    expect:
      - web.ready == 9 during 4m..20m
      - findings.PodsStuckPending == 0
