# How long does work wait for a worker that scales from zero, and what would a warm pod cost?
name: queue-worker
duration: 6h
manifests: [manifests.yaml]

workloads:
  invoices:
    # Jobs a second: a trickle, a batch, and quiet in between.
    load: {steps: [[0s, 0], [30m5s, 0.02], [1h, 0], [3h, 1.5], [3h20m, 0]]}
    jobs: {duration: {median: 20s, p95: 45s}, concurrency: 4}
    lifecycle: {start: 20s, ready: 15s}

expect:
  - invoices.replicas == 0 during 0s..30m
  - invoices.ready == 1 by 32m
  - invoices.replicas == 0 during 1h10m..2h59m
  - invoices.replicas == 0 during 3h30m..6h
  - events.KEDAScaleTargetActivated == 2
  - invoices.maxWait < 2m
  - invoices.interruptedJobs == 0
  - invoices.unserved == 0

variants:
  poll-faster:
    set: {"scaledobject/invoices:spec.pollingInterval": 5}
    expect:
      - invoices.maxWait < baseline
  warm-pod:
    set: {"scaledobject/invoices:spec.minReplicaCount": 1}
    expect:
      - invoices.ready >= 1
      - invoices.maxWait < baseline
      - cost > baseline * 1.5

sweep:
  parameters:
    "scaledobject/invoices:spec.triggers[0].metadata.queueLength": [2, 3, 4, 5, 8]
    "scaledobject/invoices:spec.pollingInterval": [5, 15, 30]
    "scaledobject/invoices:spec.cooldownPeriod": [60, 300]
  minimize: [cost, invoices.maxWait]
  require: [invoices.maxWait < 90s, invoices.interruptedJobs == 0]
