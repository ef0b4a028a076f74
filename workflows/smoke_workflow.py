"""A smoke test for a development cluster, which needs no GPU and no data."""

from equimt.api.cluster import DEFAULT_STORE, Submission

MINIMAL_RESOURCES = {"hardware.gpus": 0, "cluster.size": {"cpu": 1, "memory": "2Gi", "scratch": "1Gi"}}

workflow = Submission("smoke", store=DEFAULT_STORE, changes=MINIMAL_RESOURCES).workflow
