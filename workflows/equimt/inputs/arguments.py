"""Resolve and validate the arguments that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path

from equimt.inputs.lines import iterate_lines
from equimt_core.errors import InputError
from equimt_core.io.archives import split_archive_path
from equimt_core.io.downloads import get_local_path, is_url
from equimt_core.io.text import replace_line_breaks
from equimt_core.parallel.formats import read_monolingual_file
from equimt_core.progress import Progress, ignore_progress
lazy from equimt_core.io.catalog import fetch_file
lazy from equimt_evaluate.suites.base import Suite, load_suite
lazy from equimt_evaluate.suites.custom import CustomSuite
lazy from equimt_evaluate.suites.registry import SUITES, get_suite_spec
lazy from equimt_gender.languages.registry import check_language

TextInput = str | Path | Iterable[str]
"""A file's path or URL, or its lines."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")


def download_if_url[T](text: T) -> T | Path:
    """Return the path of a downloaded copy if `text` is a URL, and otherwise `text`.

    Call it first, so that no error message can include the URL.
    """
    return get_local_path(str(text)) if is_url(text) else text


def resolve_text(text: TextInput | None, parameter: str) -> TextInput | None:
    """Return `text` as a local path or, if it is an iterable, as a validated list of lines.

    `parameter` is the name that error messages use for `text`.
    """
    if text is None or isinstance(text, str):
        return download_if_url(text)
    return (
        download_if_url(Path(text)) if isinstance(text, os.PathLike) else list(iterate_lines(text, parameter))
    )


def load_lines(
    text: TextInput,
    language: str | None = None,
    companion_file: TextInput | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Return the lines of `text`, a path or an iterable of strings.

    `language`, `companion_file` (the file that `text` is aligned with) and `encoding` apply only to a path.
    """
    if not isinstance(text, str | Path):
        return list(map(replace_line_breaks, text))
    return list(
        read_monolingual_file(
            Path(text),
            language,
            Path(companion_file) if isinstance(companion_file, str | Path) else None,
            encoding,
        )
    )


def require_exactly_one(arguments: dict[str, object], description: str) -> None:
    """Raise InputError, naming `description`, unless exactly one value in `arguments` is not None."""
    provided_names = [name for name, value in arguments.items() if value is not None]
    if len(provided_names) != 1:
        conflict_suffix = f", not {' and '.join(provided_names)}" if provided_names else ""
        raise InputError(f"specify {description} as one of {', '.join(arguments)}{conflict_suffix}")


def check_outputs(outputs: dict[str, str | Path | None], inputs: list[TextInput | None]) -> None:
    """Raise InputError if a path in `outputs` is invalid, or would overwrite one of `inputs` or another output.

    `outputs` is keyed by option name. Call this before any work, because translation can take an hour.
    """
    files = (split_archive_path(Path(path))[0] for path in inputs if isinstance(path, str | Path))
    used_paths = [file for file in files if file.is_file()]
    for option, path in ((option, Path(name)) for option, name in outputs.items() if name):
        if path.is_dir():
            raise InputError(f"{path} is a directory; {option} requires a file path")
        if any(_is_same_file(path, used_path) for used_path in used_paths):
            raise InputError(
                f"{path} is already used by this command and would be overwritten; specify another path for {option}"
            )
        if option == "--rows" and path.suffix.lower() in _TABLE_SUFFIXES:
            raise InputError(f"--rows writes JSON Lines, not {path.suffix}; name it {path.stem}.jsonl")
        used_paths.append(path)


def _is_same_file(path: Path, other_path: Path) -> bool:
    """Return whether both paths refer to one file, including on a case-insensitive file system."""
    return (
        path.samefile(other_path)
        if path.exists() and other_path.exists()
        else path.resolve() == other_path.resolve()
    )


def resolve_suite(
    name: str | Path, lang: str | None, progress: Progress = ignore_progress, encoding: str | None = None
) -> tuple[str, Suite]:
    """Return the name and the loaded suite for `name`: a built-in suite that supports `lang`, or a custom table.

    `progress` reports a built-in suite's download, and `encoding` overrides a table's detected encoding.
    """
    path = get_local_path(name)
    if str(name).lower() not in SUITES and (path.suffix or path.is_file()):
        if lang is not None:
            check_language(lang)
        return path.name, CustomSuite(path, encoding)
    name = str(name).lower()
    get_suite_spec(name, lang)
    return name, load_suite(name, lambda file: fetch_file(file, progress))
