# Every container in the manifest has a CPU request, so why does the HPA read <unknown> and never scale?
name: sidecar-without-request
duration: 1h
manifests: [manifests.yaml]

workloads:
  catalog:
    load:
      ramp: [[10m, 300], [20m, 900]]
    cpu: {perLoad: 5m}
    containers:
      # Added at admission. An annotation that set only its memory dropped its default CPU request.
      istio-proxy:
        cpu: {base: 10m, perLoad: 500u}
        injected:
          requests: {memory: 128Mi}

expect:
  - catalog.replicas == 5
  - catalog.unserved > 10%
  - events.FailedGetResourceMetric > 200
  - findings.HpaNeverWorked == 1

variants:
  proxy-has-a-request:
    set:
      workloads.catalog.containers.istio-proxy.injected.requests.cpu: 100m
    expect: &scales
      - catalog.replicas >= 12 during 25m..1h
      - catalog.unserved == 0
      - events.FailedGetResourceMetric == 0
      - findings.HpaNeverWorked == 0
  container-metric:
    set:
      "hpa/catalog:spec.metrics":
        - type: ContainerResource
          containerResource: {name: cpu, container: catalog, target: {type: Utilization, averageUtilization: 65}}
    expect: *scales
