"""Resolve public data sets by name, from the EQUIMT_DATA directory or by downloading them to the cache."""

__lazy_modules__ = ["equimt_core.io.downloads", "equimt_core.settings", "filelock"]

import csv
import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError, RetryableError
from equimt_core.io.archives import open_binary
from equimt_core.io.cache import get_cache_directory
from equimt_core.io.downloads import download_to_path
from equimt_core.io.files import write_atomically
from equimt_core.progress import Progress, ignore_progress
from equimt_core.settings import format_suggestion


@dataclass(frozen=True)
class CatalogEntry:
    """One row of `catalog.tsv`: a public file, its download URL, checksum and licence."""

    name: str
    """The relative path of the file in EQUIMT_DATA and in the cache."""
    url: str
    """Empty for a converted file, which is available only from EQUIMT_DATA."""
    member: str
    """The path of the file inside the archive at `url`, or empty if `url` is not an archive."""
    sha256: str | None
    """The expected checksum, or None if the file is unpinned."""
    licence: str
    credit: str


@cache
def load_entries() -> dict[str, CatalogEntry]:
    """Return all catalog entries by name."""
    with Path(__file__).with_name("catalog.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return {
        name: CatalogEntry(name, url, member, None if sha256 == "unpinned" else sha256, licence, credit)
        for name, url, member, sha256, licence, credit in rows
    }


def get_entry(name: str) -> CatalogEntry:
    """Return the catalog entry called `name`. Raise InputError if there is none."""
    if name not in load_entries():
        raise InputError(f"the catalog has no entry {name!r}{format_suggestion(name, list(load_entries()))}")
    return load_entries()[name]


def fetch_file(name: str, progress: Progress = ignore_progress) -> Path:
    """Return the local path of the catalog file `name`, verified against its checksum if it has one.

    `progress` reports the download, if one is needed.
    """
    entry = get_entry(name)
    if data_directory := os.environ.get("EQUIMT_DATA"):
        if not Path(data_directory).is_dir():
            raise InputError(f"EQUIMT_DATA={data_directory} is not a directory")
        path = Path(data_directory).resolve() / name
        if path.is_file():
            _verify_checksum(entry, path, path)
            return path
    if not entry.url:
        raise InputError(f"{name} cannot be downloaded; set EQUIMT_DATA to a directory that contains it")
    path = _get_data_directory() / name
    if not _is_valid_file(entry, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(_get_data_directory() / ".lock"):
            # Another process may have downloaded the file while this one waited for the lock.
            if not _is_valid_file(entry, path):
                _download_entry(entry, path, progress)
    return path


def is_local(name: str) -> bool:
    """Return whether `fetch_file` can resolve `name` without network access."""
    return any(
        Path(directory, name).is_file()
        for directory in (os.environ.get("EQUIMT_DATA"), _get_data_directory())
        if directory
    )


def _get_data_directory() -> Path:
    return get_cache_directory() / "data"


def _is_valid_file(entry: CatalogEntry, path: Path) -> bool:
    return path.is_file() and (entry.sha256 is None or compute_checksum(path) == entry.sha256)


def _verify_checksum(entry: CatalogEntry, path: Path, origin: object) -> None:
    if not _is_valid_file(entry, path):
        raise InputError(
            f"{origin} does not match the catalog entry {entry.name}: "
            f"its SHA-256 is {compute_checksum(path)}, expected {entry.sha256}"
        )


def _download_entry(entry: CatalogEntry, path: Path, progress: Progress) -> None:
    with write_atomically(path) as temporary_path:
        if entry.member:
            _extract_member(entry, temporary_path, progress)
        else:
            _download_url(entry, temporary_path, progress)
        _verify_checksum(entry, temporary_path, entry.url)


def _extract_member(entry: CatalogEntry, destination: Path, progress: Progress) -> None:
    """Extract `entry.member` to `destination`. The archive stays cached for its other members."""
    archive = _get_data_directory() / "archives" / Path(entry.url).name
    if not archive.exists():
        _download_url(entry, archive, progress)
    progress(0, 0, f"extracting {entry.member}")
    try:
        with open_binary(archive / entry.member) as member_stream, destination.open("wb") as output_stream:
            shutil.copyfileobj(member_stream, output_stream)
    except InputError:
        archive.unlink()
        raise


def _download_url(entry: CatalogEntry, destination: Path, progress: Progress) -> None:
    try:
        download_to_path(entry.url, destination, progress)
    except (InputError, RetryableError) as error:
        raise type(error)(
            f"{error}. For offline use, set EQUIMT_DATA to a directory that contains {entry.name}"
        ) from None
