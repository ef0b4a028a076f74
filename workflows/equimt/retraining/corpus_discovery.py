"""Discover and upload corpora under the watched prefix: one directory each, complete once it has a marker file."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError
from equimt_core.io.archives import open_with_name, split_archive_path
from equimt_core.io.skipped_input import SkippedInput
from equimt_core.language_codes import normalize_language_tag
from equimt_core.language_detection import check_corpus_languages
from equimt_core.parallel.reader import read_pairs
from equimt_core.store.backend import Backend

MARKER_FILE = "READY"
_NON_CORPUS_FILE_PATTERN = re.compile(r"(.*/)?(ready|readme|licen[cs]e|_success)(\.\w+)?", re.IGNORECASE)


class UploadMarker(BaseModel):
    """The content of the marker file that an upload writes.

    Any other content, even none, selects all the directory's files.
    """

    languages: tuple[str, str]
    files: dict[str, str]
    """Checksums keyed by file name: one bilingual file, or the source file and then the target file."""


@dataclass(frozen=True)
class CorpusDirectory:
    """One corpus directory under the watched prefix."""

    backend: Backend
    name: str
    file_fingerprints: dict[str, str]
    """The fingerprint of each file, keyed by its path within the directory."""

    @property
    def has_marker(self) -> bool:
        """Whether the directory contains the marker file."""
        return MARKER_FILE in self.file_fingerprints

    @property
    def fingerprint(self) -> str:
        """A digest that changes when any file in the directory changes."""
        return hashlib.sha256(json.dumps(sorted(self.file_fingerprints.items())).encode()).hexdigest()

    def read_marker(self) -> UploadMarker | None:
        """Return the parsed marker file, or None if it is missing or has other content."""
        try:
            return UploadMarker.model_validate_json(self.backend.read(f"{self.name}/{MARKER_FILE}") or b"")
        except ValidationError:
            return None

    def download_files(self, output_directory: Path, languages: tuple[str, str]) -> list[list[str]]:
        """Download the corpus files into `output_directory` and return their names in groups.

        Each group is one bilingual file, or a source file and a target file in the order of `languages`.
        """
        marker = self.read_marker()
        if marker and not is_same_language_pair(marker.languages, languages):
            raise InputError(f"uploaded as {'-'.join(marker.languages)}, not {'-'.join(languages)}")
        groups = [list(marker.files)] if marker else self._group_files(languages)
        for name in (name for group in groups for name in group):
            if name in self.file_fingerprints:
                (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            if name not in self.file_fingerprints or not self.backend.download(
                f"{self.name}/{name}", output_directory / name
            ):
                raise InputError(f"{name} is missing")
            if marker and compute_checksum(output_directory / name) != marker.files[name]:
                raise InputError(f"{name} changed after its marker was written; upload it with --replace")
        return groups

    def _group_files(self, languages: tuple[str, str]) -> list[list[str]]:
        """Group the file names into bilingual files and aligned pairs.

        Two names that differ only in language are a pair: news.en and news.es, or en/a.txt and es/a.txt.
        """
        names = sorted(
            name for name in self.file_fingerprints if not _NON_CORPUS_FILE_PATTERN.fullmatch(name)
        )
        if not names:
            raise InputError("the directory has no corpus files")
        side_by_token = {"src": 0, "source": 0, "tgt": 1, "target": 1}
        side_by_token |= {normalize_language_tag(language): side for side, language in enumerate(languages)}
        files_by_pattern: dict[tuple[str, ...], list[tuple[list[int], str]]] = {}
        for name in names:
            tokens = [normalize_language_tag(token) for token in re.split(r"[/._ -]", name)]
            name_pattern = tuple("" if token in side_by_token else token for token in tokens)
            files_by_pattern.setdefault(name_pattern, []).append(
                ([side_by_token[token] for token in tokens if token in side_by_token], name)
            )
        groups = []
        for files in map(sorted, files_by_pattern.values()):
            # a.en-es.tsv and a.es-en.tsv each name both languages, so each is a bilingual file.
            is_pair = len(files) == 2 and sum(files[0][0]) < sum(files[1][0])
            groups += [[name for _, name in files]] if is_pair else [[name] for _, name in files]
        return groups


def list_corpus_directories(backend: Backend, name_prefix: str = "") -> dict[str, CorpusDirectory]:
    """Return the corpus directories in `backend` under `name_prefix`, keyed by name.

    Hidden and top-level files are ignored.
    """
    directories: dict[str, CorpusDirectory] = {}
    for path, fingerprint in sorted(backend.list_fingerprints(name_prefix).items()):
        name, *relative_parts = parts = path.split("/")
        if relative_parts and all(part and not part.startswith(".") for part in parts):
            directories.setdefault(name, CorpusDirectory(backend, name, {})).file_fingerprints[
                "/".join(relative_parts)
            ] = fingerprint
    return directories


def is_same_language_pair(first_pair: tuple[str, str], second_pair: tuple[str, str]) -> bool:
    """Return whether `first_pair` and `second_pair` have the same languages, ignoring regions."""
    return list(map(normalize_language_tag, first_pair)) == list(map(normalize_language_tag, second_pair))


def count_pairs(
    files: Sequence[Path], languages: tuple[str, str], skipped_input: SkippedInput | None = None
) -> int:
    """Read all of `files` as training does, check that they are in `languages`, and return the pair count.

    Skipped input is counted in `skipped_input`.
    """
    return check_corpus_languages(read_pairs(files, *languages, skipped=skipped_input), languages, files)


def upload_corpus_files(
    backend: Backend,
    name: str,
    files: Sequence[Path],
    languages: tuple[str, str],
    replace: bool,
    skipped_input: SkippedInput | None = None,
) -> int:
    """Validate `files`, upload them to `backend` as the corpus `name`, and return the pair count.

    The marker file is written last. `replace` allows overwriting a different corpus of that name. `languages` and
    `skipped_input` are as in `count_pairs`.
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise InputError(
            f"{name!r} is not a valid corpus name: use up to 100 letters, digits, dots and hyphens"
        )
    pair_count = count_pairs(files, languages, skipped_input)
    existing = list_corpus_directories(backend, name).get(name)
    with tempfile.TemporaryDirectory(prefix="equimt-") as temporary_directory:
        paths = [
            _extract_if_archived(file, Path(temporary_directory, str(side)))
            for side, file in enumerate(files)
        ]
        file_names = [path.name for path in paths]
        if len({MARKER_FILE, *file_names}) <= len(file_names) or any(
            name.startswith(".") for name in file_names
        ):
            file_names = [f"{language}-{name}" for language, name in zip(languages, file_names, strict=False)]
        marker = UploadMarker(
            languages=languages, files=dict(zip(file_names, map(compute_checksum, paths), strict=True))
        )
        if existing and existing.has_marker:
            if not replace and existing.read_marker() == marker:
                return pair_count
            if not replace:
                raise InputError(
                    f"a different corpus {name!r} already exists; choose a new name, or use --replace"
                )
            backend.delete(f"{name}/{MARKER_FILE}")
        for file, path in zip(file_names, paths, strict=True):
            backend.upload(f"{name}/{file}", path)
        if existing and replace:
            for file in existing.file_fingerprints.keys() - {MARKER_FILE, *file_names}:
                backend.delete(f"{name}/{file}")
        Path(temporary_directory, MARKER_FILE).write_text(marker.model_dump_json(indent=1), encoding="utf-8")
        backend.upload(f"{name}/{MARKER_FILE}", Path(temporary_directory, MARKER_FILE))
    return pair_count


def _extract_if_archived(file: Path, scratch_directory: Path) -> Path:
    """Return the path of `file` on disk, extracting it into `scratch_directory` if it is an archive member."""
    if split_archive_path(file)[1] is None:
        if not file.is_file():
            raise InputError(f"{file} is not a regular file")
        return file
    scratch_directory.mkdir()
    with open_with_name(file) as (stream, name), (scratch_directory / name).open("wb") as output_file:
        shutil.copyfileobj(stream, output_file)
    return Path(output_file.name)
