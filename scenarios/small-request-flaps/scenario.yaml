# Why does a gateway with next to no errors go from its minimum to its maximum and back all day?
name: small-request-flaps
duration: 3d
manifests: [manifests.yaml]

workloads:
  gateway:
    load: 60
    cpu: {perLoad: 1m}

events:
  - {at: 5m, every: 25m, for: 2m, surge: {factor: 10}}

expect:
  # One trip to 10 and back for each of the 173 bursts. Using more than the request is no outage.
  - gateway.peakReplicas == 10
  - gateway.replicas == 10 at 7m
  - gateway.replicas == 2 at 29m
  - gateway.reversals == 345
  - gateway.podStarts == 1384
  - gateway.unserved == 0
  - findings.Flapping == 1

variants:
  request-of-500m:
    set:
      "deploy/gateway:spec.template.spec.containers[0].resources.requests.cpu": 500m
    expect:
      - gateway.peakReplicas == 3
      - gateway.unserved == 0
  # The same load as a trace of five-minute means shows it, which hides the fault.
  five-minute-means:
    set:
      events[0].for: 5m
      events[0].surge.factor: 4.6
    expect: [gateway.peakReplicas <= 6]
