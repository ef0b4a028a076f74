"""Write a report into a directory that may contain an earlier report and the user's files."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from equimt_core.checksums import compute_checksum
from equimt_core.io.files import write_atomically
from equimt_core.store import Manifest, Store
from equimt_core.store.objects import StoredFiles
from equimt_core.store.run_state import RunState

log = logging.getLogger(__name__)

INDEX_FILE = ".equimt-report.json"
"""Lists the report's files with their checksums, to distinguish them from the user's files."""
_FILES_ADAPTER = TypeAdapter(StoredFiles)


def replace_report(store: Store, manifest: Manifest, output_directory: Path) -> None:
    """Write the report `manifest` from `store` into `output_directory`, and delete the earlier report's files.

    A file that the user added or edited is never deleted. If the report needs its name, it is renamed.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    # Download first, so that a corrupt or unreachable store leaves the earlier report intact.
    with tempfile.TemporaryDirectory(prefix=".equimt-", dir=output_directory) as temporary_directory:
        download_directory = store.fetch_artifact(manifest, Path(temporary_directory))
        for files in (manifest.files, *_list_earlier_reports(store, output_directory)):
            _delete_unmodified_files(files, output_directory)
        with write_atomically(output_directory / INDEX_FILE) as temporary_path:
            temporary_path.write_bytes(_FILES_ADAPTER.dump_json(manifest.files, indent=1))
        for name in manifest.files:
            path = output_directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists(follow_symlinks=False):
                _rename_to_backup(path)
            (download_directory / name).move(path)


def _list_earlier_reports(store: Store, output_directory: Path) -> Iterator[StoredFiles]:
    """Yield the directory's index or, if it has a report without one, the file list of each stored report."""
    with suppress(FileNotFoundError, ValidationError):
        yield _FILES_ADAPTER.validate_json((output_directory / INDEX_FILE).read_bytes())
        return
    if (output_directory / "report.html").exists():
        yield from (
            report.files
            for run_state in RunState.list_runs(store)
            if (report := run_state.get_manifest("report"))
        )


def _delete_unmodified_files(files: StoredFiles, output_directory: Path) -> None:
    for name, file in files.items():
        path = output_directory / name
        if path.is_file() and path.stat().st_size == file.size and compute_checksum(path) == file.sha256:
            path.unlink()


def _rename_to_backup(path: Path) -> None:
    candidates = (path.with_stem(f"{path.stem}.backup-{number}") for number in count(1))
    backup_path = next(candidate for candidate in candidates if not candidate.exists(follow_symlinks=False))
    path.rename(backup_path)
    log.warning("warning: %s is not an unmodified report file; renamed it to %s", path, backup_path.name)
