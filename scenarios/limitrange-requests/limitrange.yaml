apiVersion: v1
kind: LimitRange
metadata:
  name: container-limits
spec:
  limits:
    - type: Container
      default: {cpu: 50m, memory: 100Mi}
      min: {cpu: 10m}
      max: {cpu: 100m}
