"""Execute deletion steps in order."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from equimt.garbage_collection.unreferenced_objects import DeletionStep
from equimt_core.progress import Progress
from equimt_core.store.backend import Backend
from equimt_core.store.local import LocalBackend


def delete_in_order(
    backend: Backend, steps: list[DeletionStep], check_lease: Callable[[], None], progress: Progress
) -> None:
    """Delete the files of each of `steps` from `backend`, calling `check_lease` before every deletion.

    `progress` receives the deleted and total file counts.
    """

    def delete_file(name: str) -> None:
        check_lease()
        backend.delete(name)

    deleted_count, total_count = 0, sum(len(names) for _, names in steps)
    for prefix, names in steps:
        for _ in backend.map_requests(delete_file, names):
            progress(deleted_count := deleted_count + 1, total_count, prefix)
        if prefix == "ledgers" and isinstance(backend, LocalBackend):
            _remove_empty_directories(Path(backend.location), names)


def _remove_empty_directories(root: Path, names: list[str]) -> None:
    """Remove the empty parent directories of `names`. They belong to deleted runs, so no process writes to them."""
    directories = {directory for name in names for directory in Path(name).parents[:-2]}
    for directory in sorted(directories, reverse=True):
        with suppress(OSError):
            (root / directory).rmdir()
