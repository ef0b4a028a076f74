"""The workflow of the `paper` study. It references no uploaded inputs, so its first pod downloads the data."""

from equimt.api.cluster import DEFAULT_STORE, Submission

workflow = Submission("paper", store=DEFAULT_STORE).workflow
