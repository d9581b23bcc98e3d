# kubectl get hpa,dc,pods -o yaml, trimmed. The pod's requests were filled in by the LimitRange.
apiVersion: v1
kind: List
items:
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {name: app, namespace: demo}
    spec:
      scaleTargetRef: {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, name: app}
      minReplicas: 1
      maxReplicas: 5
      targetCPUUtilizationPercentage: 60
    status: {currentReplicas: 1, desiredReplicas: 0}
  - apiVersion: apps.openshift.io/v1
    kind: DeploymentConfig
    metadata: {name: app, namespace: demo}
    spec:
      replicas: 1
      selector: {app: app}
      template:
        metadata:
          labels: {app: app}
        spec:
          initContainers:
            - {name: init-config, image: registry.example.com/init:1.0, resources: {}}
          containers:
            - {name: app, image: registry.example.com/app:1.0, resources: {}}
    status: {replicas: 1, readyReplicas: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: app-1-7xk2p
      namespace: demo
      labels: {app: app}
    spec:
      initContainers:
        - name: init-config
          image: registry.example.com/init:1.0
          resources:
            requests: {cpu: 50m, memory: 100Mi}
            limits: {cpu: 50m, memory: 100Mi}
      containers:
        - name: app
          image: registry.example.com/app:1.0
          resources:
            requests: {cpu: 50m, memory: 100Mi}
            limits: {cpu: 50m, memory: 100Mi}
    status:
      phase: Running
      startTime: "2026-11-27T10:20:04Z"
      conditions:
        - {type: Ready, status: "True", lastTransitionTime: "2026-11-27T10:20:12Z"}
