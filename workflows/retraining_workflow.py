"""Nightly retraining of one of the demo's variants, on the corpora in the bucket."""

from equimt.api.cluster import DEFAULT_STORE, Submission

workflow = Submission(
    "demo", store=DEFAULT_STORE, only=["gn-glove"], changes={"gate.variant": "gn-glove"}, cron="0 3 * * *"
).workflow
