apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
    spec:
      containers:
        - name: worker
          image: registry.example.com/worker:1.0
          resources:
            requests: {cpu: 300m, memory: 256Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-shipper
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: log-shipper}
  template:
    metadata:
      labels: {app: log-shipper}
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: log-shipper
          image: registry.example.com/log-shipper:1.0
          resources:
            requests: {cpu: 380m, memory: 256Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-monitor
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: node-monitor}
  template:
    metadata:
      labels: {app: node-monitor}
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: node-monitor
          image: registry.example.com/node-monitor:1.0
          resources:
            requests: {cpu: 250m, memory: 128Mi}
