apiVersion: apps/v1
kind: Deployment
metadata:
  name: batch
spec:
  replicas: 0
  selector:
    matchLabels: {app: batch}
  template:
    metadata:
      labels: {app: batch}
    spec:
      containers:
        - name: batch
          image: registry.example.com/batch:1.0
          resources:
            requests: {cpu: 3, memory: 8Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: kube-system
data:
  priorities: |
    50:
      - spot-.*
    40:
      - on-demand-.*
