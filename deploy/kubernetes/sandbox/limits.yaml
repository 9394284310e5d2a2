# No traffic in or out, DNS included. The verifier reaches a pod through the API server and the kubelet.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# A verifier grades four submissions at once, in four pods each. Pods beyond the quota wait their turn.
apiVersion: v1
kind: ResourceQuota
metadata: {name: submissions}
spec:
  # The only Secrets that belong here are for pulling the image.
  hard: {pods: "128", secrets: "4", persistentvolumeclaims: "0"}
