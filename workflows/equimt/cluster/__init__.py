"""Run a study on Kubernetes as an Argo workflow."""
