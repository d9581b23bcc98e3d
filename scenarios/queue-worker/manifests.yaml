apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
spec:
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices}
    spec:
      terminationGracePeriodSeconds: 120
      containers:
        - name: invoices
          image: registry.example.com/invoices:1.0
          resources:
            requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: invoices
spec:
  scaleTargetRef: {name: invoices}
  minReplicaCount: 0
  maxReplicaCount: 30
  pollingInterval: 30
  cooldownPeriod: 300
  triggers:
    - type: aws-sqs-queue
      name: queue
      metadata:
        queueURL: https://sqs.example.com/invoices
        awsRegion: eu-west-1
        queueLength: "5"
