"""Read all of a store's records. A corrupt record, or one with a newer format version, aborts the scan."""

import re
from contextlib import suppress
from dataclasses import dataclass

from equimt.retraining.cycle_record import RetrainingCycle
from equimt.retraining.release_state import ReleaseState, read_release_state
from equimt_core.errors import InputError
from equimt_core.store import Manifest, Store
from equimt_core.store.artifacts import Claim, Record
from equimt_core.store.backend import PARTIAL_PREFIX, ObjectInfo
from equimt_core.store.checkpoints import Checkpoint
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunHeader, RunReference, TaskStatus

_SHA256_PATTERN, _UUID_PATTERN, _NAME_PATTERN = "[0-9a-f]{64}", "[0-9a-f]{32}", "[^/.][^/]*"
MANAGED_NAME_PATTERNS = {
    "claims": rf"{_UUID_PATTERN}\.json",
    "uploads": rf"{_SHA256_PATTERN}\.json",
    "ledgers": rf"{_NAME_PATTERN}(/{_NAME_PATTERN})+\.json",
    "runs": rf"{_NAME_PATTERN}\.json",
    "ticks": rf"{_NAME_PATTERN}\.json",
    "refs": rf"(latest|released|last-tick|studies/{_NAME_PATTERN}|corpora/{_SHA256_PATTERN})\.json",
    "artifacts": rf"{_SHA256_PATTERN}\.json",
    "checkpoints": rf"{_SHA256_PATTERN}/(newest\.json|{_UUID_PATTERN}/{_SHA256_PATTERN})",
    "objects": _SHA256_PATTERN,
    PARTIAL_PREFIX: f"(sweep-)?{_UUID_PATTERN}",
}
"""The patterns of the file names that the store manages, keyed by prefix. All other files are ignored."""


@dataclass(frozen=True)
class StoreInventory:
    """A store's files and parsed records. Each mapping of records is keyed by file name."""

    files: dict[str, dict[str, ObjectInfo]]
    """The file listings, keyed by prefix."""
    claims: dict[str, Claim]
    uploads: dict[str, Claim]
    task_statuses: dict[str, TaskStatus]
    headers: dict[str, RunHeader]
    retraining_cycles: dict[str, RetrainingCycle]
    pointers: dict[str, RunReference]
    release_state: ReleaseState
    manifests: dict[str, Manifest]
    checkpoints: dict[str, Checkpoint]


def require_store(store: Store) -> None:
    """Raise InputError unless `store` has runs, uploads or references.

    This prevents gc from modifying an unrelated directory.
    """
    if not any(_list_managed_files(store, prefix) for prefix in ("runs", "uploads", "refs")):
        raise InputError(f"there is no store with runs in {store.backend.location}")


def scan_store(store: Store) -> StoreInventory:
    """Return the inventory of `store`."""
    files: dict[str, dict[str, ObjectInfo]] = {}

    def list_files(prefix: str) -> dict[str, ObjectInfo]:
        return files.setdefault(prefix, _list_managed_files(store, prefix))

    # Writers run concurrently, so the read order matters. A claim is deleted after its manifest is written, a run's
    # header is written before its task statuses, and a retraining cycle is marked finished after its release is
    # recorded.
    claims = store.read_records(list_files("claims"), Claim)
    uploads = store.read_records(list_files("uploads"), Claim)
    task_statuses = store.read_records(list_files("ledgers"), TaskStatus)
    headers = store.read_records(list_files("runs"), RunHeader)
    retraining_cycles = store.read_records(list_files("ticks"), RetrainingCycle)
    references = store.read_records(list_files("refs"), Record)
    pointers = store.read_records(
        (name for name in references if re.match("refs/(latest|studies/)", name)), RunReference
    )
    release_state = read_release_state(store)
    manifests = store.read_records(list_files("artifacts"), Manifest)
    checkpoints: dict[str, Checkpoint] = {}
    for name in list_files("checkpoints"):
        if name.endswith(".json"):
            with suppress(CorruptObjectError):  # the task would restart without this checkpoint
                checkpoints |= store.read_records([name], Checkpoint)
    list_files("objects")
    list_files(PARTIAL_PREFIX)
    return StoreInventory(
        files,
        claims,
        uploads,
        task_statuses,
        headers,
        retraining_cycles,
        pointers,
        release_state,
        manifests,
        checkpoints,
    )


def _list_managed_files(store: Store, prefix: str) -> dict[str, ObjectInfo]:
    pattern = re.compile(f"{re.escape(prefix)}/{MANAGED_NAME_PATTERNS[prefix]}")
    return {
        name: file for name, file in store.backend.list_objects(prefix).items() if pattern.fullmatch(name)
    }
