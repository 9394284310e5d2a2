# Merged into each service's Deployment. None states `replicas`: its autoscaler's minReplicas does.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      enableServiceLinks: false
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/part-of: planproof}}
          matchLabelKeys: [app.kubernetes.io/name]
      containers:
        - name: service
          image: planproof:local
          envFrom:
            - configMapRef: {name: planproof}
          ports:
            - {name: metrics, containerPort: 9090}
          # The kubelet cannot probe through TLS, so health has a port of its own. A pod is ready while it can serve
          # turns. `live` does not depend on the database, which a restart would not bring back.
          startupProbe: {grpc: {port: 7079, service: live}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150}
          readinessProbe: {grpc: {port: 7079}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {grpc: {port: 7079, service: live}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}} # goes on answering while its address leaves DNS
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 256Mi}}
