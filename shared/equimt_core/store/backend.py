"""The object storage interface that a store is built on."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

PARTIAL_PREFIX = ".partial"
"""The prefix for incomplete writes and garbage collection leases."""


class ObjectInfo(NamedTuple):
    """The size in bytes and the modification time of a stored object."""

    size: int
    modified: datetime


class Backend(Protocol):
    """A store of named objects. Names use `/` as the separator, and every write is atomic."""

    location: str
    """An absolute path or a URL that reopens the same store. It contains no credentials."""

    def read(self, name: str) -> bytes | None:
        """Return the content of the object `name`, or None if it does not exist."""

    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        """Write `content` to `name` if its current content is `expected`, and return whether it was written.

        `expected=None` requires that the object does not exist.
        """

    def upload(self, name: str, file: Path) -> None:
        """Store the content of `file` as the object `name`."""

    def download(self, name: str, file: Path) -> bool:
        """Copy the object `name` to `file`. Return False if the object does not exist."""

    def list_names(self, prefix: str) -> list[str]:
        """Return the sorted names of all objects under `prefix`."""

    def list_fingerprints(self, prefix: str) -> dict[str, str]:
        """Return, for each object under `prefix`, a string that changes whenever the object changes."""

    def list_objects(self, prefix: str) -> dict[str, ObjectInfo]:
        """Return the size and modification time of each object under `prefix`, by name."""

    def delete(self, name: str) -> None:
        """Delete the object `name` if it exists."""

    def map_requests[T](self, request: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
        """Yield `request(name)` for each of `names` in order, concurrently if the backend is remote."""
