apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: planproof
labels:
  - pairs: {app.kubernetes.io/part-of: planproof}
    includeTemplates: true
resources:
  - namespace.yaml
  - network.yaml
  - chat.yaml
  - sim.yaml
  - planner.yaml
  - grader.yaml
  - optimum.yaml
  - allocator-verifier.yaml
patches:
  - {path: every-deployment.yaml, target: {kind: Deployment}}
  - {path: every-autoscaler.yaml, target: {kind: HorizontalPodAutoscaler}}
configMapGenerator:
  - name: planproof
    literals:
      - PLANPROOF_CHAT_ADDRESS=chat.planproof.svc:7070 # where the grader sends agents
      - PLANPROOF_SIM=sim:7072
      - PLANPROOF_SIM_CONTROL=sim:7073
      - PLANPROOF_PLANNER=planner:7074
      - PLANPROOF_OPTIMUM=optimum:7075
      - PLANPROOF_VERIFIER=allocator-verifier:7076
      - PLANPROOF_HEALTH_PORT=7079
      - PLANPROOF_METRICS_PORT=9090
      - PLANPROOF_DATABASE_WAIT=120
      - PLANPROOF_DRAIN_SECONDS=300 # lets a proof or a verification finish; an idle pod stops at once
      - PLANPROOF_SANDBOX=kubernetes
      - PLANPROOF_SANDBOX_IMAGE=planproof-sandbox:local
      - PLANPROOF_SANDBOX_NAMESPACE=planproof-sandbox
