# Submissions run in a namespace of their own. Whoever may create Jobs in a namespace can read its Secrets,
# so keep none here but a pull secret for the submissions' image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: planproof-sandbox
labels:
  - pairs: {app.kubernetes.io/part-of: planproof}
resources: [namespace.yaml, access.yaml, limits.yaml]
