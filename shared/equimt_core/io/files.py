"""Write files and directories atomically."""

__lazy_modules__ = ["filelock"]

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from equimt_core.errors import InputError

STAGING_NAME = ".equimt-partial"
_JOURNAL_NAME = "journal.json"
"""In the staging directory: the names that are being moved into the output directory."""


@contextmanager
def write_directory(output_directory: Path, last_name: str) -> Iterator[Path]:
    """Yield a directory whose entries move into `output_directory` if the block succeeds.

    `output_directory` must be new or empty, apart from the remains of an interrupted write. `last_name` moves last,
    so a reader that requires it never sees a partial result. Staging is inside `output_directory`, which may
    be a mount point or the working directory and so cannot be replaced by a rename.
    """
    staging = output_directory / STAGING_NAME
    if not staging.is_dir():
        _check_empty(output_directory)
    staging.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(staging / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is writing {output_directory}") from None
    with lock:
        try:
            _roll_back(output_directory)
            _check_empty(output_directory)
            content = staging / "content"
            content.mkdir()
            yield content
            names = sorted((path.name for path in content.iterdir()), key=lambda name: name == last_name)
            with write_atomically(staging / _JOURNAL_NAME) as journal:
                journal.write_text(json.dumps(names))
            for name in names:
                (content / name).rename(output_directory / name)
            (staging / _JOURNAL_NAME).unlink()
        finally:
            _roll_back(output_directory)
            shutil.rmtree(staging, ignore_errors=True)


def _check_empty(directory: Path) -> None:
    if directory.exists() and (
        not directory.is_dir() or any(path.name != STAGING_NAME for path in directory.iterdir())
    ):
        raise InputError(f"{directory} exists and is not an empty directory")


def _roll_back(output_directory: Path) -> None:
    """Delete the entries that an unfinished write staged or moved into `output_directory`."""
    staging = output_directory / STAGING_NAME
    journal, content = staging / _JOURNAL_NAME, staging / "content"
    if journal.exists():
        for name in (Path(entry).name for entry in reversed(json.loads(journal.read_text()))):
            if (output_directory / name).exists() and not (content / name).exists():
                (output_directory / name).rename(content / name)
        journal.unlink()
    shutil.rmtree(content, ignore_errors=True)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the suffixes of `path`, which replaces `path` if the block raises no error."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a directory; expected the path of an output file")
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe cannot be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield temporary_path
        if path.exists():
            temporary_path.chmod(path.stat().st_mode)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
