"""Compute the cache key of an artifact: a hash of the stage, its settings and the content of its inputs."""

import hashlib
import importlib.resources
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from equimt_core.checksums import compute_checksum
from equimt_core.errors import EquimtError
from equimt_core.io import catalog
from equimt_core.io.archives import split_archive_path
from equimt_core.io.cache import get_or_compute
from equimt_core.io.downloads import get_cached_file, is_url
from equimt_core.pipeline.stage import Stage
from equimt_core.progress import Progress, ignore_progress
from equimt_core.store import Manifest
from equimt_core.store.objects import select_files_under
from equimt_core.store.run_state import RunState
from equimt_core.task import FromArtifact, FromCatalogue, FromFile, FromStore, FromTask, Task


class MissingInputError(EquimtError):
    """An artifact that the task depends on does not exist."""


@dataclass(frozen=True)
class ResolvedTask:
    """The inputs of a task, resolved to files and manifests when the task starts."""

    key_data: dict[str, Any]
    files: dict[str, Path]
    """Input files outside the store, by input name."""
    artifacts: dict[str, tuple[Manifest, str]]
    """Inputs from artifacts, by input name: the manifest and the path within the artifact."""

    @property
    def key(self) -> str:
        """The SHA-256 digest of `key_data`."""
        # Inputs are not sorted, because a stage may depend on their order (the first test set is primary).
        return hashlib.sha256(json.dumps(self.key_data).encode()).hexdigest()


def resolve_task(task: Task, stage: Stage, run_state: RunState) -> ResolvedTask:
    """Resolve and checksum the inputs of `task` and the resources of `stage`.

    The artifacts of upstream tasks are looked up in `run_state`.
    """
    files: dict[str, Path] = {}
    artifacts: dict[str, tuple[Manifest, str]] = {}
    checksums: dict[str, dict[str, str]] = {}
    for name, source in task.inputs.items():
        if isinstance(source, FromStore):
            checksums[name] = {source.member or _get_suffixes(source.name): source.sha256}
        elif isinstance(source, FromFile | FromCatalogue):
            if file := resolve_local_file(source):
                files[name], checksums[name] = file, _compute_file_checksums(file)
        elif manifest := _get_input_manifest(source, run_state):
            artifacts[name] = manifest, source.path
            checksums[name] = {
                path: file.sha256 for path, file in select_files_under(manifest.files, source.path).items()
            }
    resources = stage.resources(task.settings) if callable(stage.resources) else stage.resources
    key_data = {
        "stage": stage.name,
        "version": stage.version,
        "settings": task.settings,
        "inputs": checksums,
        "resources": {resource: _compute_resource_checksums(resource) for resource in resources},
    }
    return ResolvedTask(key_data, files, artifacts)


def _get_input_manifest(source: FromTask | FromArtifact, run_state: RunState) -> Manifest | None:
    if isinstance(source, FromArtifact):
        if manifest := run_state.store.get_manifest(source.key):
            return manifest
        raise MissingInputError(f"needs artifact {source.key}, which is no longer in the store")
    manifest = run_state.get_manifest(source.task)
    if manifest is None and not source.optional:
        raise MissingInputError(f"needs {source.task}")
    return manifest


def _compute_file_checksums(file: Path) -> dict[str, str]:
    """Return the checksum of `file` by archive member or suffix.

    A large file's checksum is cached: the runner computes it once, and the task before and after it runs.
    """
    disk_path, member = split_archive_path(file)
    return {
        member or _get_suffixes(file.name): get_or_compute(
            [disk_path], "sha256", lambda: compute_checksum(disk_path)
        )
    }


def _get_suffixes(name: str) -> str:
    """Return the suffixes of `name`. They select the reader; the rest of the name does not affect the key."""
    return "".join(Path(name).suffixes).lower()


def resolve_local_file(source: FromFile | FromCatalogue, progress: Progress = ignore_progress) -> Path | None:
    """Return the local path of `source`, reporting a catalog download to `progress`.

    Return None for an optional catalog file that is not available offline.
    """
    if isinstance(source, FromFile):
        if not is_url(source.path):
            return Path(source.path)
        return get_cached_file(source.path)
    if source.optional and not catalog.is_local(source.name):
        return None
    return catalog.fetch_file(source.name, progress)


def _compute_resource_checksums(resource: str) -> dict[str, str]:
    package, _, pattern = resource.partition(":")
    package_directory = Path(str(importlib.resources.files(package)))
    files = sorted(
        file for file in package_directory.glob(pattern) if file.is_file() and file.suffix != ".pyc"
    )
    if not files:
        raise EquimtError(f"the installed package has no {resource}")
    return {file.relative_to(package_directory).as_posix(): compute_checksum(file) for file in files}
