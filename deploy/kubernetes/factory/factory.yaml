# A Job cannot be changed once it exists, so this is the template for one, in a CronJob that never starts by itself:
#
#   kubectl -n planproof create job factory-1 --from=cronjob/factory
apiVersion: batch/v1
kind: CronJob
metadata: {name: factory}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 20
      parallelism: 4
      backoffLimitPerIndex: 2 # a task follows from the secret and its index, so a retry makes the same one
      podFailurePolicy:
        rules:
          - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      template:
        metadata:
          labels: {app.kubernetes.io/name: factory}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: factory
              image: planproof:local
              args: [tasks, new, --size, $(SIZE), --index, $(JOB_COMPLETION_INDEX), --out, /tasks]
              env:
                - {name: SIZE, value: "10"}
                - name: PLANPROOF_TASK_SECRET
                  valueFrom: {secretKeyRef: {name: planproof, key: PLANPROOF_TASK_SECRET}}
              resources:
                requests: {cpu: "1", memory: 1Gi}
                limits: {cpu: "2", memory: 4Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: tasks, mountPath: /tasks}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - {name: tasks, persistentVolumeClaim: {claimName: tasks}}
            - {name: scratch, emptyDir: {sizeLimit: 256Mi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: tasks}
spec:
  accessModes: [ReadWriteMany] # on one node, ReadWriteOnce will do
  resources: {requests: {storage: 1Gi}}
---
# Holds the volume open, to fetch from: kubectl -n planproof cp tasks:/tasks tasks
apiVersion: v1
kind: Pod
metadata: {name: tasks}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: tasks
      image: planproof:local
      command: [sleep, infinity]
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits: {cpu: "1", memory: 128Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: tasks, mountPath: /tasks, readOnly: true}
  volumes:
    - {name: tasks, persistentVolumeClaim: {claimName: tasks}}
