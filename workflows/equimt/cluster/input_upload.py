"""Upload local files and public datasets to the store, which may be the only source that pods can access."""

from pathlib import Path

from equimt.progress import open_progress_bar
from equimt.study.fields import CATALOG_PREFIX
from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError, RetryableError
from equimt_core.io.archives import split_archive_path
from equimt_core.pipeline.cache_keys import resolve_local_file
from equimt_core.store import Store
from equimt_core.task import FromCatalogue, FromFile, FromStore, InputSource, Task


def collect_external_inputs(tasks: list[Task]) -> dict[str, FromFile | FromCatalogue]:
    """Return the file and catalog inputs of `tasks`, keyed by location."""
    sources = (source for task in tasks for source in task.inputs.values())
    return {
        _format_location(source): source for source in sources if isinstance(source, FromFile | FromCatalogue)
    }


def upload_inputs(tasks: list[Task], store: Store) -> list[Task]:
    """Upload the external inputs of `tasks` to `store`, and return tasks that read the copies.

    The tasks' cache keys do not change.
    """
    stored_sources = _upload_sources(collect_external_inputs(tasks), store)

    def get_stored_source(source: InputSource) -> InputSource | None:
        return (
            stored_sources.get(_format_location(source))
            if isinstance(source, FromFile | FromCatalogue)
            else source
        )

    def rewrite_inputs(task: Task) -> dict[str, InputSource]:
        return {
            name: stored_source
            for name, source in task.inputs.items()
            if (stored_source := get_stored_source(source))
        }

    return [task.model_copy(update={"inputs": rewrite_inputs(task)}) for task in tasks]


def _upload_sources(sources: dict[str, FromFile | FromCatalogue], store: Store) -> dict[str, FromStore]:
    """Upload `sources` to `store`, skipping optional public datasets that are not available locally."""
    stored_sources = {}
    digests: dict[Path, str] = {}  # one archive may contain several inputs
    for location, source in sources.items():
        if (path := resolve_local_file(source)) is None:
            continue
        file, member = split_archive_path(path)
        if not file.is_file():
            raise InputError(
                f"{location}: no such file on this host; submit without --dry-run, or add --upload"
            )
        if file not in digests:
            with open_progress_bar(f"uploading {file.name}"):
                digests[file] = compute_checksum(file)
                store.pin_upload(digests[file], file.name)
                if f"objects/{digests[file]}" not in store.backend.list_names("objects"):
                    _store_file(file, digests[file], store)
        size = file.stat().st_size
        stored_sources[location] = FromStore(name=file.name, sha256=digests[file], size=size, member=member)
    return stored_sources


def _format_location(source: FromFile | FromCatalogue) -> str:
    return source.path if isinstance(source, FromFile) else CATALOG_PREFIX + source.name


def _store_file(file: Path, digest: str, store: Store) -> None:
    store.backend.upload(f"objects/{digest}", file)
    if compute_checksum(file) != digest:
        store.backend.delete(f"objects/{digest}")
        raise RetryableError(f"{file} changed while it was being uploaded; try again")
