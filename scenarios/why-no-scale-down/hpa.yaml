apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: podinfo
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: podinfo}
  maxReplicas: 3
  metrics:
    - type: Pods
      pods:
        metricName: memory_usage_bytes
        targetAverageValue: 33000000
# What `kubectl get hpa` shows as 26781013333m/33M.
status:
  currentReplicas: 3
  desiredReplicas: 3
  currentMetrics:
    - type: Pods
      pods:
        metricName: memory_usage_bytes
        currentAverageValue: 26781013333m
