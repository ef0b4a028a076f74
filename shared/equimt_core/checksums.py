"""The file checksum used by the store, the cache keys and the data catalog."""

import hashlib
from pathlib import Path


def compute_checksum(file: Path) -> str:
    """Return the SHA-256 digest of `file` in hexadecimal."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
