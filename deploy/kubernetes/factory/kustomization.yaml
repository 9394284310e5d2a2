# Makes secret tasks, one for each completion, in the volume `tasks`. Patch `completions`, `parallelism` and SIZE.
# factory.yaml says how to start it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: planproof
resources: [factory.yaml]
