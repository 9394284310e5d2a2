# One PostgreSQL pod, for trying planproof out. Turns wait while it restarts; for real runs, bring a replicated one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: planproof
resources: [postgres.yaml]
