"""A store backend that keeps objects as files in a local directory."""

import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from equimt_core.store.backend import PARTIAL_PREFIX, ObjectInfo


class LocalBackend:
    """A `Backend` for the directory `root`."""

    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().resolve()
        self.location = str(self._root)

    def read(self, name: str) -> bytes | None:
        """Return the content of the object `name`, or None if it does not exist."""
        try:
            return (self._root / name).read_bytes()
        except FileNotFoundError:
            return None

    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        """Under a file lock, write `content` to `name` if it equals `expected`. Return whether it did."""
        self._root.mkdir(parents=True, exist_ok=True)
        with FileLock(self._root / "lock"):
            if self.read(name) != expected:
                return False
            with self._write_atomically(name) as target:
                target.write(content)
            return True

    def upload(self, name: str, file: Path) -> None:
        """Copy `file` to the object `name` atomically."""
        with file.open("rb") as source, self._write_atomically(name) as target:
            shutil.copyfileobj(source, target, 1 << 20)

    def download(self, name: str, file: Path) -> bool:
        """Copy the object `name` to `file`. Return False if the object does not exist."""
        if exists := (self._root / name).is_file():
            shutil.copyfile(self._root / name, file)
        return exists

    def list_names(self, prefix: str) -> list[str]:
        """Return the sorted names of all objects under `prefix`."""
        return sorted(name for name, _ in self._stat_files(prefix))

    def list_fingerprints(self, prefix: str) -> dict[str, str]:
        """Return the size and mtime of each object under `prefix`, as a string."""
        return {
            name: f"{file_stat.st_size} {file_stat.st_mtime_ns}"
            for name, file_stat in self._stat_files(prefix)
        }

    def list_objects(self, prefix: str) -> dict[str, ObjectInfo]:
        """Return the size and modification time of each object under `prefix`, by name."""
        return {
            name: ObjectInfo(file_stat.st_size, datetime.fromtimestamp(file_stat.st_mtime, UTC))
            for name, file_stat in self._stat_files(prefix)
        }

    def delete(self, name: str) -> None:
        """Delete the object `name` if it exists."""
        (self._root / name).unlink(missing_ok=True)

    def map_requests[T](self, request: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
        """Yield `request(name)` for each of `names`, sequentially."""
        return map(request, names)

    def _stat_files(self, object_prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        for parent, _, names in os.walk(self._root / object_prefix, onerror=_raise_unless_missing):
            relative_directory = Path(parent).relative_to(self._root)
            for name in names:
                with suppress(FileNotFoundError):
                    file_stat = Path(parent, name).stat()
                    if stat.S_ISREG(file_stat.st_mode):
                        yield (relative_directory / name).as_posix(), file_stat

    @contextmanager
    def _write_atomically(self, name: str) -> Iterator[BinaryIO]:
        # Temporary files are in a separate directory, so that listings of other prefixes exclude them.
        temporary_path, final_path = self._root / PARTIAL_PREFIX / uuid.uuid4().hex, self._root / name
        for file in (temporary_path, final_path):
            file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary_path.replace(final_path)
        except OSError as error:
            error.filename = error.filename or self.location
            raise
        finally:
            temporary_path.unlink(missing_ok=True)


def _raise_unless_missing(error: OSError) -> None:
    """Raise `error` unless the directory is missing, so that an unreadable one is not treated as empty."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
