"""Publish progress and results to a Prometheus Pushgateway."""
