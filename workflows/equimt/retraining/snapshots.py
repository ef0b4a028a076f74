"""Validate and snapshot corpora, so that later changes to a corpus directory cannot affect a retraining cycle."""

import hashlib
import json
import tempfile
from pathlib import Path

from pydantic import Field

from equimt.retraining.corpus_discovery import CorpusDirectory, count_pairs, list_corpus_directories
from equimt.retraining.cycle_record import CorpusSnapshot
from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError, UnreadableObjectError
from equimt_core.store import Store
from equimt_core.store.artifacts import Record


class CorpusValidation(Record):
    """The result of validating a corpus directory, cached so that a cycle with no changes downloads nothing."""

    fingerprint: str = Field(alias="stamp")
    languages: tuple[str, str]
    snapshot: CorpusSnapshot | None = Field(default=None, alias="copied")
    error: str | None = None


def get_cached_validation(store: Store, directory: CorpusDirectory) -> CorpusValidation | None:
    """Return the cached validation of `directory` in `store`, or None if there is none for its current fingerprint."""
    validation = store.read_record(_get_record_name(directory.name), CorpusValidation)
    return validation if validation and validation.fingerprint == directory.fingerprint else None


def delete_cached_validation(store: Store, corpus_name: str) -> None:
    """Delete the cached validation of `corpus_name` from `store`."""
    store.backend.delete(_get_record_name(corpus_name))


def validate_and_snapshot(
    store: Store, directory: CorpusDirectory, languages: tuple[str, str]
) -> CorpusValidation | None:
    """Validate `directory` for `languages` and publish a snapshot to `store`, unless the result is cached.

    Return None if the directory changed while it was being read.
    """
    cached_validation = get_cached_validation(store, directory)
    if (
        cached_validation
        and cached_validation.languages == languages
        and (not cached_validation.snapshot or store.get_manifest(cached_validation.snapshot.key))
    ):
        return cached_validation
    validation = CorpusValidation(fingerprint=directory.fingerprint, languages=languages)
    with tempfile.TemporaryDirectory(prefix="equimt-") as temporary_directory:
        download_directory = Path(temporary_directory)
        try:
            file_groups = directory.download_files(download_directory, languages)
            pair_count = sum(
                count_pairs([download_directory / name for name in group], languages) for group in file_groups
            )
        except (UnreadableObjectError, PermissionError) as error:
            # This error is not cached, so the next cycle retries.
            return validation.model_copy(update={"error": str(error)})
        except InputError as error:
            validation.error = str(error).replace(f"{temporary_directory}/", "")
        if list_corpus_directories(directory.backend, directory.name).get(directory.name) != directory:
            return None
        if validation.error is None:
            recipe = {
                "corpus": [
                    {name: compute_checksum(download_directory / name) for name in group}
                    for group in file_groups
                ]
            }
            key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
            store.publish_artifact(key, download_directory, recipe, {})
            validation.snapshot = CorpusSnapshot(key=key, file_groups=file_groups, pair_count=pair_count)
    store.replace_record(_get_record_name(directory.name), validation)
    return validation


def _get_record_name(corpus_name: str) -> str:
    # Hash the name, because a directory name is arbitrary and may not be a valid file name.
    return f"refs/corpora/{hashlib.sha256(corpus_name.encode(errors='surrogateescape')).hexdigest()}.json"
