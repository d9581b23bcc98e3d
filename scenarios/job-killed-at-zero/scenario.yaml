# Why does a ten-minute job never finish, though its queue is empty?
name: job-killed-at-zero
duration: 1h
manifests: [manifests.yaml]

workloads:
  transcoder:
    initialReplicas: 0
    initialBacklog: 1
    jobs: {duration: 10m}
    lifecycle: {start: 5s, ready: 5s}

expect:
  # The pod takes the message, so the trigger reads 0, and one cooldown later the pod is removed.
  - transcoder.replicas == 1 during 0s..4m59s
  - transcoder.backlog == 0 during 15s..5m
  - transcoder.replicas == 0 at 5m
  # The message comes back when the grace period ends, and it all starts again.
  - transcoder.replicas == 1 at 5m30s
  - transcoder.completedJobs == 0
  - transcoder.interruptedJobs == 10
  - events.KEDAScaleTargetDeactivated == 10
  - findings.JobsInterrupted == 1

variants:
  count-in-flight:
    set: {"scaledobject/transcoder:spec.triggers[0].metadata.scaleOnInFlight": "true"}
    expect: &finishes
      - transcoder.completedJobs == 1
      - transcoder.interruptedJobs == 0
      - transcoder.replicas == 0 during 16m..1h
  longer-cooldown:
    set: {"scaledobject/transcoder:spec.cooldownPeriod": 900}
    expect: *finishes
  longer-grace:
    set: {"deployment/transcoder:spec.template.spec.terminationGracePeriodSeconds": 900}
    expect: *finishes
