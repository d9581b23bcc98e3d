# A web service through one day with a lunchtime rush. Change a number, and run it again.
duration: 24h

manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
            - name: web
              image: web
              resources:
                requests: {cpu: 500m, memory: 512Mi}
                limits: {cpu: 1}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      minReplicas: 2
      maxReplicas: 60
      metrics:
        - type: Resource
          resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}

workloads:
  web:
    load: {sine: {min: 100, max: 900, period: 24h}, noise: 3%}   # requests a second
    cpu: {base: 20m, perLoad: 5m}
    lifecycle: {ready: 30s}

cluster:
  nodeGroups:
    general: {min: 1, max: 12, allocatable: {cpu: 3920m, memory: 15Gi}, pricePerHour: 0.192}

events:
  - {at: 12h, for: 1h, surge: {factor: 3.5}}

expect:
  - web.unserved < 0.5%

variants:
  lower-target:
    set: {"hpa/web:spec.metrics[0].resource.target.averageUtilization": 55}
