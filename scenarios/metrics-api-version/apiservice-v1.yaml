apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.custom.metrics.k8s.io
spec:
  group: custom.metrics.k8s.io
  version: v1
  service: {name: metrics-adapter, namespace: monitoring}
  groupPriorityMinimum: 100
  versionPriority: 100
