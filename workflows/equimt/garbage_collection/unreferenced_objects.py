"""Find the files that no retained run references, in a safe deletion order."""

import json
from collections.abc import Iterator
from typing import Any

from equimt.garbage_collection.inventory import StoreInventory
from equimt.garbage_collection.retention import (
    INACTIVITY_TIMEOUT,
    WRITE_GRACE_PERIOD,
    RetentionPolicy,
    ScannedRun,
)
from equimt_core.store import Manifest
from equimt_core.store.backend import PARTIAL_PREFIX
from equimt_core.task import FromArtifact, FromStore, InputSource

DeletionStep = tuple[str, list[str]]
"""A store prefix, and file names under it that can be deleted in any order."""


def plan_deletions(
    inventory: StoreInventory, retained_runs: list[ScannedRun], policy: RetentionPolicy
) -> list[DeletionStep]:
    """Return the deletion steps for the files in `inventory` that neither `retained_runs` nor `policy` retains.

    A record is deleted before the files it references, so the store stays consistent if deletion is interrupted.
    """
    retained_names = {run.name for run in retained_runs}
    retained_headers = {f"runs/{name}.json" for name in retained_names}
    retained_manifests = _find_retained_manifests(inventory, retained_runs)
    active_claims = {
        name: claim
        for name, claim in inventory.claims.items()
        if policy.may_be_active(claim.created_at, INACTIVITY_TIMEOUT)
    }
    referenced_objects = {
        sha256 for claim in (*active_claims.values(), *inventory.uploads.values()) for sha256 in claim.objects
    }
    referenced_objects |= {
        source.sha256 for source in _iterate_input_sources(retained_runs) if isinstance(source, FromStore)
    }
    referenced_objects |= {
        file.sha256 for manifest in retained_manifests.values() for file in manifest.files.values()
    }
    published_objects = {
        file.sha256 for manifest in inventory.manifests.values() for file in manifest.files.values()
    }

    def is_recent(prefix: str, name: str) -> bool:
        return policy.may_be_active(inventory.files[prefix][name].modified, WRITE_GRACE_PERIOD)

    def is_referenced(name: str) -> bool:
        # A recent file that no record references may belong to a write in progress.
        sha256 = name.removeprefix("objects/")
        return sha256 in referenced_objects or (
            sha256 not in published_objects and is_recent("objects", name)
        )

    resumable_files = _find_resumable_checkpoint_files(inventory, retained_runs, retained_manifests, policy)
    stale_checkpoint_files = [
        name
        for name in inventory.files["checkpoints"]
        if name not in resumable_files and not is_recent("checkpoints", name)
    ]
    return [
        ("runs", [name for name in inventory.headers if name not in retained_headers]),
        ("ledgers", [name for name in inventory.task_statuses if name.split("/")[1] not in retained_names]),
        ("artifacts", [name for name in inventory.manifests if name not in retained_manifests]),
        ("checkpoints", [name for name in stale_checkpoint_files if name.endswith(".json")]),
        ("checkpoints", [name for name in stale_checkpoint_files if not name.endswith(".json")]),
        ("objects", [name for name in inventory.files["objects"] if not is_referenced(name)]),
        ("claims", [name for name in inventory.claims if name not in active_claims]),
        (
            PARTIAL_PREFIX,
            [name for name in inventory.files[PARTIAL_PREFIX] if not is_recent(PARTIAL_PREFIX, name)],
        ),
    ]


def _find_retained_manifests(
    inventory: StoreInventory, retained_runs: list[ScannedRun]
) -> dict[str, Manifest]:
    keys = {task_status.key for run in retained_runs for task_status in run.task_statuses.values()}
    keys |= {
        source.key for source in _iterate_input_sources(retained_runs) if isinstance(source, FromArtifact)
    }
    keys |= {key for release in inventory.release_state.releases.values() for key in release.artifacts}
    # A task's cache key is unknown until it starts, but it is derived from the stage and settings.
    pending_signatures = {
        _format_task_signature(task.stage, task.settings)
        for run in retained_runs
        for task in run.pending_tasks
    }

    def is_retained(manifest: Manifest) -> bool:
        key_data = manifest.key_data
        is_corpus = "stage" not in key_data
        return (
            is_corpus
            or manifest.key in keys
            or _format_task_signature(key_data["stage"], key_data["settings"]) in pending_signatures
        )

    return {name: manifest for name, manifest in inventory.manifests.items() if is_retained(manifest)}


def _find_resumable_checkpoint_files(
    inventory: StoreInventory,
    retained_runs: list[ScannedRun],
    retained_manifests: dict[str, Manifest],
    policy: RetentionPolicy,
) -> set[str]:
    """Return the checkpoint files to retain.

    Any retained run with pending tasks may resume from any unpublished checkpoint.
    """
    has_pending_tasks, names = any(run.pending_tasks for run in retained_runs), set()
    for name, checkpoint in inventory.checkpoints.items():
        is_unpublished = f"artifacts/{name.split('/')[1]}.json" not in retained_manifests
        is_recent = policy.may_be_active(inventory.files["checkpoints"][name].modified, WRITE_GRACE_PERIOD)
        if is_recent or (has_pending_tasks and is_unpublished):
            names |= {name, *(f"{checkpoint.prefix}/{file.sha256}" for file in checkpoint.files.values())}
    return names


def _iterate_input_sources(runs: list[ScannedRun]) -> Iterator[InputSource]:
    return (source for run in runs for task in run.header.tasks for source in task.inputs.values())


def _format_task_signature(stage: str, settings: dict[str, Any]) -> str:
    return json.dumps([stage, settings], sort_keys=True)
