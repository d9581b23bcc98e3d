# The checkout example with its usage and delays unknown. history.csv is a simulated day, with noise.
name: checkout
manifests: [../../../scenarios/checkout/manifests.yaml]

workloads:
  checkout:
    load: {file: ../../../scenarios/checkout/requests.csv}
    cpu: {perLoad: 4m}              # a guess
    observed:
      replicas: {file: history.csv, column: replicas}
      ready: {file: history.csv, column: ready}
      cpu: {file: history.csv, column: cpu}

cluster:
  nodeGroups:
    general:
      min: 1
      max: 15
      allocatable: {cpu: 1930m, memory: 7Gi, pods: 29}
      observed: {nodes: {file: history.csv, column: nodes}}
