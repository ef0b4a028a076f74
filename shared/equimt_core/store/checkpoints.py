"""Store the latest checkpoint of a task under its artifact key until the artifact is published."""

import logging
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from equimt_core.errors import UnavailableError
from equimt_core.store.artifacts import Record, Store
from equimt_core.store.objects import (
    CorruptObjectError,
    StoredFiles,
    download_files,
    scan_directory,
    upload_files,
)

logger = logging.getLogger(__name__)


class Checkpoint(Record):
    """The record of one checkpoint: its files and the prefix of their objects."""

    prefix: str
    files: StoredFiles


@dataclass(frozen=True)
class StoredCheckpoints:
    """Checkpoint storage in `store` for the artifact `key`. Files are restored into `scratch`."""

    store: Store
    key: str
    scratch: Path

    @property
    def _root_prefix(self) -> str:
        return f"checkpoints/{self.key}"

    @property
    def _record_name(self) -> str:
        return f"{self._root_prefix}/newest.json"

    def restore(self) -> Path | None:
        """Download the latest checkpoint and return its directory, or None if it is missing or corrupt."""
        directory, checkpoint = self.scratch / uuid.uuid4().hex, None
        try:
            checkpoint = self.store.read_record(self._record_name, Checkpoint)
            if checkpoint is None:
                return None
            download_files(self.store.backend, checkpoint.prefix, checkpoint.files, directory)
        except CorruptObjectError as error:
            logger.warning("restarting from scratch, because the checkpoint is corrupt: %s", error)
            if checkpoint is None:
                self.store.backend.delete(self._record_name)  # `save` cannot replace a corrupt record
            return None
        return directory

    def save(self, directory: Path) -> None:
        """Upload the files in `directory` as the latest checkpoint, and delete the previous one."""
        # Each save has a unique prefix, so deleting the previous one cannot affect a concurrent save.
        prefix = f"{self._root_prefix}/{uuid.uuid4().hex}"
        checkpoint = Checkpoint(prefix=prefix, files=scan_directory(directory))
        try:
            upload_files(self.store.backend, prefix, checkpoint.files, directory)
        except OSError:
            self._delete_prefix(prefix)  # on a full disk, a partial checkpoint would use the remaining space
            raise
        previous = self.store.replace_record(self._record_name, checkpoint)
        if previous and previous.prefix != prefix:
            self._delete_prefix(previous.prefix)

    def clear(self) -> None:
        """Delete all checkpoints of this artifact."""
        self._delete_prefix(self._root_prefix)

    def _delete_prefix(self, prefix: str) -> None:
        with suppress(UnavailableError):  # `clear` or `equimt gc` deletes what remains
            for name in self.store.backend.list_names(prefix):
                self.store.backend.delete(name)
