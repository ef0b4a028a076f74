"""Open the store at a location."""

__lazy_modules__ = ["equimt_core.store.s3"]

import os
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.store.artifacts import Store
from equimt_core.store.local import LocalBackend
from equimt_core.store.s3 import S3Backend

DEFAULT_STORE = ".equimt"


def open_store(location: str | Path | None = None, *, is_endpoint_verified: bool = False) -> Store:
    """Open the store at `location`, which is a directory or `s3://BUCKET/PREFIX`.

    The default is EQUIMT_STORE, or `.equimt` in the working directory. With `is_endpoint_verified`, even the first
    S3 request is retried with backoff after a connection failure.
    """
    location = str(location or os.environ.get("EQUIMT_STORE") or DEFAULT_STORE)
    if location.startswith("s3://"):
        return Store(S3Backend(location, is_endpoint_verified))
    if "://" in location:
        raise InputError(
            "the store must be a directory or s3://BUCKET/PREFIX; put the URL of an S3 server in AWS_ENDPOINT_URL"
        )
    return Store(LocalBackend(Path(location)))
