# The resources that every cluster needs. Install Argo Workflows and create the Secret `equimt-s3` separately.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: equimt
resources:
  - namespace.yaml
  - rbac.yaml
  - network-policy.yaml
