# Egress in addition to the base's port 443: the default ports of MinIO and the Pushgateway.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workflows-to-store-and-metrics
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: equimt
  policyTypes: [Egress]
  egress:
    - ports:
        - {port: 9000}
        - {port: 9091}
