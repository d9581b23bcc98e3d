apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: &labels {app: web}
  template:
    metadata:
      labels: *labels
      annotations: {sidecar.istio.io/inject: "true", kubectl.kubernetes.io/default-container: app}
    spec:
      priorityClassName: shop
      initContainers:
        - {name: migrate, image: migrate, resources: {requests: {cpu: 2}}}
      containers:
        - {name: logs, image: logs, resource: {requests: {cpu: 50m}}}
        - name: app
          image: app
          resources: {requests: {cpu: 0.5}, limits: {memory: 1Gi}}
          readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 10}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: uploads, persistentVolumeClaim: {claimName: uploads}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web-canary}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy:
    canary:
      maxUnavailable: 0
      steps: [{setWeight: 20}, {pause: {}}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web-canary}
  maxReplicas: 8
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: mailer}
spec:
  scaleTargetRef: {name: mailer}
  triggers:
    - {type: rabbitmq, metadata: {mode: QueueLength, value: "50", activationThreshold: "5"}}
    - {type: cpu, metricType: Utilization, metadata: {value: "70"}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits: [{type: Container, defaultRequest: {cpu: 100m}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8c-x2x
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8c, controller: true}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: advice}
spec: {updatePolicy: {updateMode: "Off"}}
---
apiVersion: apps/v1
kind: Deploymnet
metadata: {name: typo}
