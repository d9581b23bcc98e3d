autoscaling:
  maxReplicas: 10
  targetCPU: 50
resources:
  requests:
    cpu: 500m
    memory: 256Mi
nodeSelector: {}
tolerations: []
password: correct-horse
