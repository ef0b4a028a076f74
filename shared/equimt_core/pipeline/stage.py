"""The stage interface: typed settings and a function from input files to output files."""

__lazy_modules__ = ["equimt_core.settings"]

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.errors import InputError, UnavailableError, translate_disk_full_error
from equimt_core.progress import Progress, ignore_progress
from equimt_core.settings import Settings


class CheckpointStorage(Protocol):
    """Storage for the latest state of a long-running stage, from which a retry resumes."""

    def restore(self) -> Path | None:
        """Return a directory with the most recently saved files, or None if there is no checkpoint."""

    def save(self, directory: Path) -> None:
        """Atomically replace the saved state with the files in `directory`."""


@contextmanager
def tolerate_checkpoint_failure() -> Iterator[None]:
    """Log the store's errors during a periodic checkpoint, so that the stage continues.

    A stop signal and a full disk still raise RetryableError.
    """
    try:
        with translate_disk_full_error():
            yield
    except (UnavailableError, InputError, OSError) as error:
        logging.getLogger(__name__).warning("checkpoint failed, continuing without it: %s", error)


class NullCheckpointStorage:
    """A `CheckpointStorage` that stores nothing."""

    def restore(self) -> Path | None:
        """Return None, since there is never a checkpoint."""
        return None

    def save(self, directory: Path) -> None:
        """Ignore `directory`."""


@dataclass(frozen=True)
class StageContext:
    """The inputs, directories and runtime services that are passed to a stage function."""

    inputs: Mapping[str, Path]
    """Read-only files or directories by name. An optional input whose task failed is absent."""
    output: Path
    """An empty directory. Its content becomes the artifact when the stage function returns."""
    scratch: Path
    """An empty temporary directory that is deleted after the stage."""
    threads: int = field(default_factory=count_available_cores)
    progress: Progress = ignore_progress
    checkpoints: CheckpointStorage = field(default_factory=NullCheckpointStorage)
    options: Mapping[str, Any] = field(default_factory=dict)
    """Execution options (device, memory) that do not affect the result, and are not in the cache key."""
    record: dict[str, Any] = field(default_factory=dict)
    """Metadata for the manifest (device, throughput). Output files omit it, so that they are reproducible.

    Its `loss`, `dev_loss` and `target_tokens_per_second` are published to Prometheus as of the last `progress`
    call.
    """

    def get_input_group(self, prefix: str) -> dict[str, Path]:
        """Return the inputs named `prefix/NAME`, keyed by NAME."""
        name_prefix = f"{prefix}/"
        return {
            name.removeprefix(name_prefix): path
            for name, path in self.inputs.items()
            if name.startswith(name_prefix)
        }


@dataclass(frozen=True)
class Stage:
    """The declaration of a stage. It is defined in a service's `stages.py`, which has no slow imports."""

    name: str
    version: int
    """Increment it when the same settings and inputs would produce a different result."""
    settings: "type[Settings]"
    function: str
    """The `module:name` of a `(settings, context) -> None` function, imported only on a cache miss."""
    resources: tuple[str, ...] | Callable[[Mapping[str, Any]], tuple[str, ...]] = ()
    """Package files that affect the result, as `package:glob`. Their content is part of the cache key.

    If they depend on the settings, this is a function of the settings.
    """

    @property
    def service(self) -> str:
        """The package whose `python -m` runs this stage."""
        return self.function.partition(".")[0]
