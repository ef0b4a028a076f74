# A Pushgateway, a Prometheus with the alert rules, and the dashboard. An overlay sets the namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - pushgateway.yaml
  - prometheus-server.yaml

configMapGenerator:
  - name: prometheus
    files: [prometheus.yml, alerts.yml]
  - name: equimt-dashboard
    files: [equimt.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      # The dashboard sidecar of Grafana's Helm chart looks for this label.
      labels: {grafana_dashboard: "1"}
