apiVersion: apps/v1
kind: Deployment
metadata:
  name: extra
spec:
  replicas: 1
  selector:
    matchLabels: {app: extra}
  template:
    metadata:
      labels: {app: extra}
    spec:
      containers:
        - name: extra
          image: registry.example.com/extra:1.0
          resources:
            requests: {cpu: 500m}
            limits: {cpu: 1000m}
