"""Locate the user's cache directory, and cache values that are computed from large files."""

__lazy_modules__ = ["platformdirs"]

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from equimt_core.io.files import write_atomically

MIN_CACHED_FILE_BYTES = 5_000_000
"""Smaller files are fast enough to read again."""
MIN_FILE_AGE_SECONDS = 2.0
"""File system timestamps may be this coarse, so a newer file can change without changing them."""


def get_cache_directory() -> Path:
    """Return the user's cache directory for equimt."""
    return user_cache_path("equimt")


def get_or_compute(files: Sequence[Path], cache_key: str, compute: Callable[[], str]) -> str:
    """Return the cached value for `cache_key`, or call `compute` if any of `files` has changed."""
    fingerprint = _compute_fingerprint(files)
    if fingerprint is None:
        return compute()
    full_key = repr(([str(file.resolve()) for file in files], cache_key))
    cache_file = get_cache_directory() / "checked" / hashlib.sha256(full_key.encode()).hexdigest()
    with suppress(OSError, ValueError):
        cached_fingerprint, cached_value, _ = cache_file.read_text().split("\n")
        if cached_fingerprint == fingerprint:
            return cached_value
    value = compute()
    with suppress(OSError), write_atomically(cache_file) as temporary_path:  # the cache may be read-only
        temporary_path.write_text(f"{fingerprint}\n{value}\n")
    return value


def _compute_fingerprint(files: Sequence[Path]) -> str | None:
    """Return a fingerprint of the metadata of `files`, or None if they are too small, too new or missing.

    It includes the ctime, which a program cannot reset.
    """
    try:
        file_stats = [file.stat() for file in files]
    except OSError:
        return None
    if sum(file_stat.st_size for file_stat in file_stats) < MIN_CACHED_FILE_BYTES:
        return None
    if any(time.time() - file_stat.st_ctime < MIN_FILE_AGE_SECONDS for file_stat in file_stats):
        return None
    return repr(
        [
            (file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns, file_stat.st_ctime_ns)
            for file_stat in file_stats
        ]
    )
