global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: pushgateway
    # Without this, every pushed series would get the Pushgateway's job and instance labels.
    honor_labels: true
    static_configs:
      - targets: [pushgateway:9091]
