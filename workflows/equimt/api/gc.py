"""Garbage collection of a store."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rich.filesize import decimal

from equimt.garbage_collection.deletion import delete_in_order
from equimt.garbage_collection.inventory import require_store, scan_store
from equimt.garbage_collection.retention import RetentionPolicy, find_retention_reasons, list_scanned_runs
from equimt.garbage_collection.unreferenced_objects import plan_deletions
from equimt_core.errors import InputError
from equimt_core.progress import Progress, ignore_progress
from equimt_core.result_table import Block, DisplayableResult
from equimt_core.store import open_store
from equimt_core.store.gc_lease import hold_gc_lease
from equimt_core.store.run_state import RunState


@dataclass(frozen=True, repr=False)
class GarbageCollectionResult(DisplayableResult):
    """The runs and files that were deleted or, if `deleted` is false, would be deleted."""

    store: str
    deleted: bool
    runs: list[str]
    """The names of the deleted runs, newest first."""
    kept_runs: dict[str, str]
    """The retention reason of each retained run, keyed by run name."""
    freed_bytes: int
    kept_bytes: int
    files: dict[str, int]
    """The size in bytes of each deleted file, keyed by its name in the store."""

    def build_blocks(self) -> list[Block]:
        """Return one line per retained or deleted run, followed by the totals."""
        verb, width = "Deleted" if self.deleted else "Would delete", max(map(len, self.kept_runs), default=0)
        lines = [f"keep    {run:{width}}  {reason}" for run, reason in self.kept_runs.items()]
        lines += [f"delete  {run}" for run in self.runs]
        counts_by_prefix = Counter(name.partition("/")[0] for name in self.files)
        counts = ", ".join(f"{count:,} in {prefix}/" for prefix, count in counts_by_prefix.items())
        total = f"{verb} {decimal(self.freed_bytes)} ({counts})" if self.files else "Nothing to delete"
        return ["\n".join([*lines, f"{total}; {decimal(self.kept_bytes)} retained."])]


def gc(
    store: str | Path | None = None,
    *,
    delete: bool = False,
    newest: int = 3,
    days: float = 14,
    keep: Sequence[str] = (),
    idle: bool = False,
    progress: Progress = ignore_progress,
) -> GarbageCollectionResult:
    """Find the files in `store` that no retained run references and, with `delete`, delete them.

    Retains the `newest` runs of each study, the runs of the last `days` days, the runs named in `keep`, each
    study's latest results, every release, and every run that may be active. `idle` asserts that no other process
    is using the store. `progress` receives progress updates.
    """
    if newest < 1 or not days >= 0:
        raise InputError(f"expected newest >= 1 and days >= 0, got newest={newest} and days={days}")
    artifact_store = open_store(store)
    require_store(artifact_store)
    pinned_runs = {
        RunState.open_run(artifact_store, name).name for name in ([keep] if isinstance(keep, str) else keep)
    }
    with (
        hold_gc_lease(artifact_store.backend)
        if delete and not idle
        else nullcontext(lambda: None) as check_lease
    ):
        policy = RetentionPolicy(newest, days, pinned_runs, idle, datetime.now(UTC))
        inventory = scan_store(artifact_store)
        runs = list_scanned_runs(inventory)
        retention_reasons = find_retention_reasons(runs, inventory, policy)
        deletion_steps = plan_deletions(
            inventory, [run for run in runs if run.name in retention_reasons], policy
        )
        if delete:
            delete_in_order(artifact_store.backend, deletion_steps, check_lease, progress)
    file_sizes = {
        name: inventory.files[prefix][name].size for prefix, names in deletion_steps for name in names
    }
    total_bytes = sum(file.size for listing in inventory.files.values() for file in listing.values())
    return GarbageCollectionResult(
        store=artifact_store.backend.location,
        deleted=delete,
        runs=[run.name for run in runs if run.name not in retention_reasons],
        kept_runs=retention_reasons,
        freed_bytes=sum(file_sizes.values()),
        kept_bytes=total_bytes - sum(file_sizes.values()),
        files=file_sizes,
    )
