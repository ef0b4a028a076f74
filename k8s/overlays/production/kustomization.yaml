# For an existing S3 server and Prometheus. Set their URLs here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: equimt
resources:
  - ../../base
  - network-policy.yaml
configMapGenerator:
  - name: equimt
    options: {disableNameSuffixHash: true}
    literals:
      - AWS_ENDPOINT_URL=https://s3.example.invalid
      # - AWS_REGION=eu-west-1
      # - EQUIMT_PUSHGATEWAY=http://pushgateway.monitoring:9091
