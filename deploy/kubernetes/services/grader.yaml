# The operators' control address. It passes their calls on to the sim, optimum and allocator-verifier.
apiVersion: apps/v1
kind: Deployment
metadata: {name: grader}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: grader}
  template:
    metadata:
      labels: {app.kubernetes.io/name: grader}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: service
          args: [serve, grader]
          ports:
            - {name: grpc, containerPort: 7071}
          env:
            - name: PLANPROOF_CONTROL_TOKEN
              valueFrom: {secretKeyRef: {name: planproof, key: PLANPROOF_CONTROL_TOKEN}}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata: {name: grader}
spec:
  clusterIP: None # DNS lists every replica, and callers spread their calls
  selector: {app.kubernetes.io/name: grader}
  ports:
    - {name: grpc, port: 7071, appProtocol: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: grader}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: grader}
  maxReplicas: 4
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: grader}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: grader}
