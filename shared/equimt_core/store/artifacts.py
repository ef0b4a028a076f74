"""Artifacts, and the versioned JSON records that contain all other data in a store."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from equimt_core.errors import EquimtError, InputError
from equimt_core.store.backend import Backend
from equimt_core.store.gc_lease import wait_for_gc
from equimt_core.store.objects import (
    CorruptObjectError,
    StoredFiles,
    download_files,
    scan_directory,
    select_files_under,
    upload_files,
)

FORMAT_VERSION = 1


class Record(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """The base class of stored JSON records, with the format version and the creation time.

    The alias of a field is its key in the stored JSON.
    """

    format: int = FORMAT_VERSION
    created_at: datetime = Field(alias="written", default_factory=lambda: datetime.now(UTC))


class Manifest(Record):
    """The index of an artifact. It is written after the files, so a partial artifact is never visible."""

    key: str
    files: StoredFiles
    key_data: dict[str, Any] = Field(alias="recipe")
    """The data that `key` is a hash of: the stage, its settings and the checksums of its inputs."""
    metadata: dict[str, Any] = Field(alias="facts")
    """Execution metadata: hardware, package versions and timings."""

    @property
    def digest(self) -> str:
        """A hash of the output files. In contrast, `key` is a hash of the inputs."""
        files = sorted((name, file.sha256) for name, file in self.files.items())
        return hashlib.sha256(json.dumps(files).encode()).hexdigest()


class Claim(Record):
    """Protects objects that no manifest lists from garbage collection."""

    objects: list[str]
    purpose: str
    """The key of an artifact, or the name of an uploaded file."""


class Store:
    """Reads and writes artifacts and records in `backend`."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def get_manifest(self, key: str) -> Manifest | None:
        """Return the manifest of the artifact `key`, or None if it does not exist."""
        return self.read_record(f"artifacts/{key}.json", Manifest)

    def publish_artifact(
        self, key: str, directory: Path, key_data: dict[str, Any], metadata: dict[str, Any]
    ) -> None:
        """Store the files in `directory` as the artifact `key`, with `key_data` and `metadata` in its manifest.

        If two runners publish the same key, the first manifest is retained.
        """
        files, claim_name = scan_directory(directory), f"claims/{uuid.uuid4().hex}.json"
        try:
            self._create_claim(
                claim_name, Claim(objects=[file.sha256 for file in files.values()], purpose=key)
            )
            upload_files(self.backend, "objects", files, directory)
            self.create_record(
                f"artifacts/{key}.json", Manifest(key=key, files=files, key_data=key_data, metadata=metadata)
            )
        finally:
            with suppress(EquimtError):  # a leftover claim only delays garbage collection
                self.backend.delete(claim_name)

    def pin_upload(self, sha256: str, name: str) -> None:
        """Permanently protect the object `sha256`, uploaded from the file `name`, from garbage collection.

        A scheduled run may first read it weeks later. Call this before checking whether the object exists.
        """
        self._create_claim(f"uploads/{sha256}.json", Claim(objects=[sha256], purpose=name))

    def _create_claim(self, name: str, claim: Claim) -> None:
        self.create_record(name, claim)
        wait_for_gc(self.backend)

    def fetch_artifact(self, manifest: Manifest, destination: Path, path: str = ".") -> Path:
        """Copy `path` of the artifact `manifest` to `destination`, verify it and return `destination`.

        `path` is a file or directory, by default the whole artifact.
        """
        try:
            download_files(self.backend, "objects", select_files_under(manifest.files, path), destination)
        except CorruptObjectError as error:
            raise CorruptObjectError(
                f"{self.backend.location} is corrupt: {error}. "
                f"Restore that object, or delete artifacts/{manifest.key}.json to rebuild the artifact"
            ) from None
        return destination

    def read_record[RecordT: Record](self, name: str, record_type: type[RecordT]) -> RecordT | None:
        """Return the record `name` as a `record_type`, or None if it does not exist."""
        content = self.backend.read(name)
        return None if content is None else self._parse_record(name, content, record_type)

    def read_records[RecordT: Record](
        self, names: Iterable[str], record_type: type[RecordT]
    ) -> dict[str, RecordT]:
        """Return the existing records among `names`, each as a `record_type`, by name."""
        records = self.backend.map_requests(lambda name: (name, self.read_record(name, record_type)), names)
        return {name: record for name, record in records if record}

    def create_record(self, name: str, record: Record) -> bool:
        """Write `record` unless `name` exists, and return whether it was written."""
        return self.backend.compare_and_swap(name, None, _serialize_record(record))

    def replace_record[RecordT: Record](self, name: str, record: RecordT) -> RecordT | None:
        """Write `record` to `name` by compare-and-swap, and return the record that it replaced, if any."""
        return self.update_record(name, type(record), lambda _: record)

    def update_record[RecordT: Record](
        self, name: str, record_type: type[RecordT], transform: Callable[[RecordT | None], RecordT | None]
    ) -> RecordT | None:
        """Replace the record `name`, of `record_type`, with `transform(current)`, and return `current`.

        Nothing is written if `transform` returns None. After a concurrent write, it is called again with the new
        record.
        """
        while True:
            content = self.backend.read(name)
            current = None if content is None else self._parse_record(name, content, record_type)
            updated = transform(current)
            if updated is None or self.backend.compare_and_swap(name, content, _serialize_record(updated)):
                return current

    def _parse_record[RecordT: Record](
        self, name: str, content: bytes, record_type: type[RecordT]
    ) -> RecordT:
        location = f"{self.backend.location}/{name}"
        try:
            values = json.loads(content)
            if values["format"] <= FORMAT_VERSION:
                return record_type.model_validate(values)
        except (ValueError, KeyError, TypeError):
            raise CorruptObjectError(f"{location} is corrupt; restore or delete it") from None
        raise InputError(
            f"{location} has format {values['format']}, but this version of equimt supports formats up to "
            f"{FORMAT_VERSION}; upgrade it"
        )


def _serialize_record(record: Record) -> bytes:
    return record.model_dump_json(indent=1).encode()
