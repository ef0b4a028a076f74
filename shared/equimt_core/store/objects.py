"""Upload and download sets of files as content-addressed objects."""

__lazy_modules__ = ["numpy"]

import errno
import os
from pathlib import Path, PurePosixPath
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, StringConstraints

from equimt_core.checksums import compute_checksum
from equimt_core.errors import EquimtError
from equimt_core.store.backend import Backend


class CorruptObjectError(EquimtError):
    """A stored object is missing or differs from what was written."""


class StoredFile(BaseModel, frozen=True):
    """The checksum and the size in bytes of a stored file."""

    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
    size: int


def _validate_relative_path(name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise ValueError(f"{name} points outside its directory")
    return name


StoredFiles = dict[Annotated[str, AfterValidator(_validate_relative_path)], StoredFile]


def select_files_under(files: StoredFiles, path: str) -> StoredFiles:
    """Return the `files` under `path`, named relative to it. If `path` is a file, its name is `.`."""
    return {
        PurePosixPath(name).relative_to(path).as_posix(): file
        for name, file in files.items()
        if PurePosixPath(name).is_relative_to(path)
    }


def scan_directory(directory: Path) -> StoredFiles:
    """Return the checksum and size of each file under `directory`, by relative path."""
    for array_file in directory.rglob("*.npy"):
        _check_array_complete(array_file)
    return {
        path.relative_to(directory).as_posix(): StoredFile(
            sha256=compute_checksum(path), size=path.stat().st_size
        )
        for path in sorted(path for path in directory.rglob("*") if path.is_file())
    }


def _check_array_complete(array_file: Path) -> None:
    """Raise OSError if `array_file` is truncated, so that it is never stored.

    `numpy.save` raises no error if the disk fills while it writes its last block.
    """
    try:
        np.load(array_file, mmap_mode="r")
    except ValueError:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(array_file)) from None


def upload_files(backend: Backend, prefix: str, files: StoredFiles, directory: Path) -> None:
    """Upload `files` from `directory` to `backend`, each as `prefix/CHECKSUM`."""
    for name, file in files.items():
        backend.upload(f"{prefix}/{file.sha256}", directory / name)


def download_files(backend: Backend, prefix: str, files: StoredFiles, output_directory: Path) -> None:
    """Download `files` from `prefix` in `backend` to `output_directory`, and verify their checksums."""
    for name, file in files.items():
        path, object_name = output_directory / name, f"{prefix}/{file.sha256}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not backend.download(object_name, path):
            raise CorruptObjectError(f"{path.name} is missing from the store ({object_name})")
        if compute_checksum(path) != file.sha256:
            path.unlink()
            raise CorruptObjectError(f"{path.name} does not match its checksum ({object_name})")
