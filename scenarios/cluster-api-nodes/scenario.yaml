# When does the cluster-autoscaler add a Cluster API machine for one pod too many, and when does it take it back?
name: cluster-api-nodes
duration: 45m
manifests: [cluster.yaml, web.yaml]

cluster:
  nodeGroups:
    workers:
      allocatable: {cpu: 2, memory: 8Gi, pods: 110}
      provision: 90s

events:
  - {at: 5m, apply: [extra.yaml]}
  - {at: 20m, delete: Deployment/extra}

expect:
  - web.ready == 3
  - workers.target == 1 during 0s..5m
  - extra.pending == 1 during 5m..6m30s
  - workers.target == 2 by 5m10s
  - extra.ready == 1 during 7m..20m
  # Ten minutes unneeded, after up to five more in which a node that could not be emptied is not looked at.
  - workers.nodes == 2 during 7m..30m
  - workers.nodes == 1 during 35m30s..45m

variants:
  shorter-timers:
    set:
      cluster.autoscaler:
        scale-down-unneeded-time: 2m
        unremovable-node-recheck-timeout: 1m
    expect:
      - workers.nodes == 2 during 7m..22m
      - workers.nodes == 1 during 23m30s..45m
