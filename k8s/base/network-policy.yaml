# Deny ingress from other namespaces, and all egress except DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: within-the-namespace
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
  egress:
    - to:
        - podSelector: {}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
# Argo's executor, in each of a workflow's pods, calls the API server, whose address differs
# from cluster to cluster; so this lists only ports (8443 is minikube's). Add `to:` to block internet access.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workflows-to-https
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: equimt
  policyTypes: [Egress]
  egress:
    - ports:
        - {port: 443}
        - {port: 6443}
        - {port: 8443}
