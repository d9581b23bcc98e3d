apiVersion: apps/v1
kind: Deployment
metadata:
  name: log-processor
spec:
  selector:
    matchLabels: {app: log-processor}
  template:
    metadata:
      labels: {app: log-processor}
    spec:
      containers:
        - name: log-processor
          image: registry.example.com/log-processor:1.0
          resources:
            requests: {cpu: 1, memory: 512Mi}
            limits: {cpu: 1, memory: 512Mi}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            initialDelaySeconds: 10
            periodSeconds: 5
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: log-processor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: log-processor}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 60
