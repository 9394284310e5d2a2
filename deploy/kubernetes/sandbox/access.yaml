apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: run-submissions}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  # A WebSocket opens with GET, and newer API servers also require `create` for it.
  - {apiGroups: [""], resources: [pods/attach], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: run-submissions}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-submissions}
subjects:
  - {kind: ServiceAccount, name: allocator-verifier, namespace: planproof}
