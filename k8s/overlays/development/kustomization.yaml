# All in one namespace, with no GPUs: MinIO, a Pushgateway and Prometheus.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: equimt
resources:
  - ../../base
  - ../../monitoring
  - minio.yaml
configMapGenerator:
  - name: equimt
    options: {disableNameSuffixHash: true}
    literals:
      - AWS_ENDPOINT_URL=http://minio:9000
      - EQUIMT_PUSHGATEWAY=http://pushgateway:9091
# MinIO no longer publishes an image. This one is from a fork; any image that runs `minio` works.
images:
  - name: minio
    newName: pgsty/silo
    newTag: RELEASE.2026-11-12T00-00-00Z
