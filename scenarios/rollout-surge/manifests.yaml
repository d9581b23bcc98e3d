apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: consumer}
  template:
    metadata:
      labels: {app: consumer}
    spec:
      containers:
        - name: consumer
          image: registry.example.com/consumer:1.0
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            initialDelaySeconds: 30
            periodSeconds: 5
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: consumer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: consumer}
  minReplicas: 10
  maxReplicas: 15
  metrics:
    - type: External
      external:
        metric: {name: consumer_lag}
        target: {type: AverageValue, averageValue: "100"}
