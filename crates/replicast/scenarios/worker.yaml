# A queue worker that KEDA scales from zero, through a trickle of jobs and one batch. Change a number, and run it again.
duration: 6h

manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec:
      selector: {matchLabels: {app: worker}}
      template:
        metadata: {labels: {app: worker}}
        spec:
          terminationGracePeriodSeconds: 120
          containers:
            - name: worker
              image: worker
              resources:
                requests: {cpu: 500m, memory: 512Mi}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: worker}
    spec:
      scaleTargetRef: {name: worker}
      minReplicaCount: 0
      maxReplicaCount: 30
      triggers:
        - type: aws-sqs-queue
          name: queue
          metadata: {queueURL: "https://sqs.example.com/jobs", awsRegion: eu-west-1, queueLength: "5"}

workloads:
  worker:
    load: {steps: [[0s, 0], [1h, 0.05], [2h, 0], [4h, 1], [4h30m, 0]]}   # jobs a second
    jobs: {duration: {median: 20s, p95: 45s}, concurrency: 4}
    lifecycle: {start: 20s, ready: 15s}

expect:
  - worker.replicas == 0 at 3h
  - worker.maxWait < 3m

variants:
  warm-pod:
    set: {"so/worker:spec.minReplicaCount": 1}
    expect: [worker.maxWait < baseline]
