"""Render Argo manifests for tests."""

from equimt.api.cluster import DEFAULT_STORE, Submission


def render_manifest(study="smoke", store=DEFAULT_STORE, **options):
    """Return the manifest of `study` as a dictionary. `options` are passed to `Submission`."""
    return Submission(study, store=store, **options).workflow.to_dict()
