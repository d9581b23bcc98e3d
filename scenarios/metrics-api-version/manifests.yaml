apiVersion: apps/v1
kind: Deployment
metadata:
  name: analyzer
spec:
  selector:
    matchLabels: {app: analyzer}
  template:
    metadata:
      labels: {app: analyzer}
    spec:
      containers:
        - name: analyzer
          image: registry.example.com/analyzer:1.0
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata:
  name: analyzer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: analyzer}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: Object
      object:
        describedObject: {apiVersion: v1, kind: Service, name: threat-queue}
        metric: {name: threatmessages}
        target: {type: AverageValue, averageValue: 4k}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 30
      policies:
        - {type: Pods, value: 1, periodSeconds: 30}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.custom.metrics.k8s.io
spec:
  group: custom.metrics.k8s.io
  version: v1beta1
  service: {name: metrics-adapter, namespace: monitoring}
  groupPriorityMinimum: 100
  versionPriority: 100
