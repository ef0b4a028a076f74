"""The artifact store, in a local directory or an S3 bucket."""

from equimt_core.store.artifacts import Manifest, Store
from equimt_core.store.factory import open_store

__all__ = ["Manifest", "Store", "open_store"]
