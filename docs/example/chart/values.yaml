image: registry.example.com/menu:1.0
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {cpu: 1, memory: 256Mi}
autoscaling:
  minReplicas: 3
  maxReplicas: 20
  targetCPUUtilizationPercentage: 60
