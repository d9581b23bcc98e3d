# What does it cost when a deploy writes `replicas: 1` under an HPA?
name: deploy-resets-replicas
duration: 20m
manifests: [deployment.yaml, hpa.yaml]

workloads:
  api:
    load: 900                 # nine pods' worth
    cpu: {perLoad: 5m}

events:
  - {at: 5m, apply: [deployment-with-replicas.yaml]}

expect:
  # The count is wrong until the next sync, but the pods are gone for a whole start-up.
  - api.replicas == 1 at 5m
  - api.replicas == 15 during 5m15s..20m
  - api.ready == 1 during 5m..6m
  - api.ready == 15 during 6m15s..20m
  - api.unserved > 4%
  - findings.ReplicasOverwritten == 1

variants:
  minimum-of-3:
    set:
      "hpa/api:spec.minReplicas": 3
    expect:
      - api.replicas == 1 at 5m
      - api.replicas == 3 at 5m15s
      - api.scaleUps >= 3
      - api.replicas == 15 at 20m
  gitops-sync:
    set:
      events[0].every: 3m
    expect:
      - api.replicas == 1 at 8m
      - api.replicas == 1 at 11m
      - api.scaleUps == 5
      - api.unserved > 20%
  replicas-left-out:
    set:
      events[0].apply: [deployment.yaml]
    expect:
      - api.ready == 15
      - api.unserved == 0
      - findings.ReplicasOverwritten == 0
