apiVersion: apps/v1
kind: Deployment
metadata:
  name: transcoder
spec:
  selector:
    matchLabels: {app: transcoder}
  template:
    metadata:
      labels: {app: transcoder}
    spec:
      terminationGracePeriodSeconds: 30
      containers:
        - name: transcoder
          image: registry.example.com/transcoder:1.0
          resources:
            requests: {cpu: 1, memory: 1Gi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: transcoder
spec:
  scaleTargetRef: {name: transcoder}
  minReplicaCount: 0
  maxReplicaCount: 10
  pollingInterval: 30
  cooldownPeriod: 300
  triggers:
    - type: aws-sqs-queue
      name: videos
      metadata:
        queueURL: https://sqs.example.com/videos
        awsRegion: eu-west-1
        queueLength: "1"
        scaleOnInFlight: "false"
