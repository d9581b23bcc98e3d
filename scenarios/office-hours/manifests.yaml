apiVersion: apps/v1
kind: Deployment
metadata:
  name: intranet
spec:
  selector:
    matchLabels: {app: intranet}
  template:
    metadata:
      labels: {app: intranet}
    spec:
      terminationGracePeriodSeconds: 30
      containers:
        - name: intranet
          image: registry.example.com/intranet:1.0
          resources:
            requests: {cpu: 250m, memory: 512Mi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: intranet
spec:
  scaleTargetRef: {name: intranet}
  minReplicaCount: 0
  maxReplicaCount: 10
  triggers:
    - type: cron
      metadata:
        timezone: Europe/Berlin
        start: 45 7 * * 1-5
        end: 0 18 * * 1-5
        desiredReplicas: "4"
