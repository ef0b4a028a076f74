"""Read parallel text from two line-aligned files or from one bilingual file.

All code that reads sentence pairs uses these functions. Language parameters are language codes.
"""

__lazy_modules__ = ["equimt_core.parallel.tabular"]

import os
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.io import application_formats
from equimt_core.io.archives import (
    XLIFF_SUFFIXES,
    get_content_suffix,
    list_bilingual_members,
    list_unread_members,
    split_archive_path,
)
from equimt_core.io.cache import get_or_compute
from equimt_core.io.skipped_input import SkippedInput, format_skips, log_skips
from equimt_core.io.text import read_lines, read_sentence_batches
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.language_codes import normalize_language_tag
from equimt_core.parallel import zip_package
from equimt_core.parallel.accelerators import find_accelerator
from equimt_core.parallel.formats import READER_MODULE_BY_SUFFIX, SGML_SUFFIXES, read_monolingual_file
from equimt_core.parallel.tabular import has_header
from equimt_core.parallel.translation_unit import DEFAULT_OPTIONS, ReadOptions, ReadRequest, TranslationUnit
from equimt_core.tables.types import SAMPLE_ROW_COUNT

Pair = tuple[str, str]


class BilingualSegment(NamedTuple):
    """A sentence pair of a bilingual file, with its location and lock state."""

    source: str
    target: str
    location: str
    """The location as the authoring tool displays it: `file app.html, unit 12` or `sheet One, row 4`."""
    is_locked: bool
    """True if the file locks the segment or protects words in it, so that `rewrite` must not change it."""


def read_pairs(
    paths: Sequence[Path],
    source_language: str = "en",
    target_language: str = "es",
    options: ReadOptions = DEFAULT_OPTIONS,
    skipped: SkippedInput | None = None,
) -> Iterator[Pair]:
    """Yield the pairs of `paths` in `source_language` and `target_language`, each side as one line of plain text.

    `paths` is one bilingual file or two aligned files, and `options` overrides the encoding and the columns.
    Invalid input raises InputError when the iteration reaches it. Skipped input is counted in `skipped` or, if
    that is None, logged at the end.
    """
    paths = validate_paths(paths, source_language, target_language, options)
    pairs = (
        _read_file(paths[0], source_language, target_language, options, skipped)
        if len(paths) == 1
        else _read_aligned_files(paths[0], paths[1], source_language, target_language, options.encoding)
    )
    pair = None
    for pair in pairs:
        yield normalize_whitespace(pair[0]), normalize_whitespace(pair[1])
    if pair is None:
        raise _create_empty_error(paths, {})


def read_bilingual_segments(
    path: Path,
    source_language: str = "en",
    target_language: str = "es",
    options: ReadOptions = DEFAULT_OPTIONS,
    skipped: SkippedInput | None = None,
) -> Iterator[BilingualSegment]:
    """Yield the pairs of the bilingual file `path` for analysis, each with its location.

    The source text has `{id}` for each inline tag that represents a value. Accelerator markers are removed.
    `source_language`, `target_language`, `options` and `skipped` are as in `read_pairs`.
    """
    [path] = validate_paths([path], source_language, target_language, options)
    for unit in _read_file(path, source_language, target_language, options, skipped):
        source_text, target_text = unit.source_with_placeholders or unit.source, unit.target
        if marker := find_accelerator(unit.source, unit.target):
            source_text, target_text = source_text.replace(marker, ""), target_text.replace(marker, "")
        yield BilingualSegment(
            normalize_whitespace(source_text),
            normalize_whitespace(target_text),
            normalize_whitespace(unit.location),
            unit.set_target is None,
        )


def read_aligned_lines(source_path: Path, target_path: Path) -> Iterator[Pair]:
    """Yield the pairs of corresponding lines of `source_path` and `target_path`, without normalisation."""
    return _zip_lines(read_lines(source_path), read_lines(target_path), source_path, target_path)


def validate_parallel_files(
    paths: Sequence[Path],
    source_language: str = "en",
    target_language: str = "es",
    options: ReadOptions = DEFAULT_OPTIONS,
) -> int:
    """Validate all of `paths` and return the number of pairs. The result is cached for large files.

    `source_language`, `target_language` and `options` are as in `read_pairs`.
    """
    paths = validate_paths(paths, source_language, target_language, options)
    files = [split_archive_path(path)[0] for path in paths]
    cache_key = f"pairs of {source_language} and {target_language} in {list(map(str, paths))} with {options}"
    return int(
        get_or_compute(
            files, cache_key, lambda: str(_count_pairs(paths, source_language, target_language, options))
        )
    )


def _count_pairs(paths: list[Path], source_language: str, target_language: str, options: ReadOptions) -> int:
    if len(paths) == 1:
        pair_count = sum(1 for _ in _read_file(paths[0], source_language, target_language, options, None))
    elif any(get_content_suffix(path) in SGML_SUFFIXES for path in paths):
        pair_count = sum(
            1
            for _ in _read_aligned_files(
                paths[0], paths[1], source_language, target_language, options.encoding
            )
        )
    else:
        pair_count, target_count = (
            sum(map(len, read_sentence_batches(path, options.encoding))) for path in paths
        )
        if pair_count != target_count:
            raise _create_length_mismatch_error(paths[0], pair_count, paths[1], target_count)
    if pair_count == 0:
        raise _create_empty_error(paths, {})
    return pair_count


def _read_file(
    path: Path, source_language: str, target_language: str, options: ReadOptions, skipped: SkippedInput | None
) -> Iterator[TranslationUnit]:
    request = ReadRequest(
        path, source_language, target_language, options=options, skipped={} if skipped is None else skipped
    )
    unit = None
    for unit in read_units(request):
        yield unit
    for member in list_unread_members(path):
        request.record_skip("archive_members", member)
    if unit is None:
        raise _create_empty_error([path], request.skipped)
    if skipped is None:
        log_skips(request.skipped, path)


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Return the units of `request.path`, from the reader for its suffix. The default is delimited text."""
    read_format_units = import_module(
        f"{__package__}.{READER_MODULE_BY_SUFFIX.get(get_content_suffix(request.path), 'tabular')}"
    ).read_units
    members = list_bilingual_members(request.path)
    return (
        zip_package.read_units(request, members, read_format_units) if members else read_format_units(request)
    )


def validate_paths(
    input_paths: Sequence[Path], source_language: str, target_language: str, options: ReadOptions
) -> list[Path]:
    """Return `input_paths` as a list. Raise InputError unless it is one bilingual or two aligned files.

    `source_language`, `target_language` and `options` are as in `read_pairs`.
    """
    paths = (
        [Path(input_paths)] if isinstance(input_paths, str | os.PathLike) else list(map(Path, input_paths))
    )
    if len(paths) not in (1, 2):
        raise InputError(f"expected one bilingual file or two aligned files, got {len(paths)} files")
    suffixes = list(map(get_content_suffix, paths))
    for path, suffix in zip(paths, suffixes, strict=True):
        if suffix == ".xml":
            raise InputError(
                f"{path}: unsupported suffix .xml; use .tmx for TMX, .xlf for XLIFF or .sgm for WMT SGML"
            )
        if len(paths) == 2 or suffix not in READER_MODULE_BY_SUFFIX:
            application_formats.check_suffix(path, suffix)
        if len(paths) == 1 and suffix in SGML_SUFFIXES:
            raise InputError(f"{path} is monolingual; pass both the source file and the reference file")
        if len(paths) == 2 and is_bilingual(path, source_language, target_language, options):
            raise InputError(f"{path} is a bilingual file; pass it as the only input")
    languages = [normalize_language_tag(target_language), normalize_language_tag(source_language)]
    if [normalize_language_tag(suffix[1:]) for suffix in suffixes] == languages != languages[::-1]:
        raise InputError(
            f"{paths[0]} and {paths[1]} are in the wrong order: the {source_language} file comes first"
        )
    return paths


def is_bilingual(
    path: Path,
    source_language: str = "en",
    target_language: str = "es",
    options: ReadOptions = DEFAULT_OPTIONS,
) -> bool:
    """Return whether `path`, which could be one side of a corpus, contains both languages.

    Commas alone are not sufficient evidence. `source_language`, `target_language` and `options` are as in
    `read_pairs`.
    """
    suffix = get_content_suffix(path)
    # A FIFO can be read only once, so its content is not inspected.
    if suffix not in (".txt", ".csv", ".tsv") or split_archive_path(path)[0].is_fifo():
        return suffix in READER_MODULE_BY_SUFFIX
    first_lines = islice(read_lines(path, options.encoding), SAMPLE_ROW_COUNT)
    has_tab_flags = ["\t" in line for line in map(str.strip, first_lines) if line]
    if suffix == ".txt":
        return len(has_tab_flags) > 1 and all(has_tab_flags)
    return any(has_tab_flags) or has_header(
        ReadRequest(path, source_language, target_language, options=options)
    )


def _read_aligned_files(
    source_path: Path, target_path: Path, source_language: str, target_language: str, encoding: str | None
) -> Iterator[Pair]:
    source_lines = read_monolingual_file(source_path, source_language, encoding=encoding)
    return _zip_lines(
        source_lines,
        read_monolingual_file(target_path, target_language, source_path, encoding),
        source_path,
        target_path,
    )


def _zip_lines(
    source_lines: Iterator[str], target_lines: Iterator[str], source_path: Path, target_path: Path
) -> Iterator[Pair]:
    line_pairs = zip_longest(source_lines, target_lines)
    for index, (source_line, target_line) in enumerate(line_pairs):
        if source_line is None or target_line is None:
            longer_count = index + 1 + sum(1 for _ in line_pairs)
            line_counts = (index, longer_count) if source_line is None else (longer_count, index)
            raise _create_length_mismatch_error(source_path, line_counts[0], target_path, line_counts[1])
        yield source_line, target_line


def _create_empty_error(paths: Sequence[Path], skipped: SkippedInput) -> InputError:
    reason = ": its units have no targets" if get_content_suffix(paths[0]) in XLIFF_SUFFIXES else ""
    message = f"no translated pairs in {' and '.join(map(str, paths))}{reason}"
    return InputError("; ".join([message, *format_skips(skipped)]))


def _create_length_mismatch_error(
    source_path: Path, source_line_count: int, target_path: Path, target_line_count: int
) -> InputError:
    return InputError(
        f"{source_path} has {source_line_count} lines and {target_path} has {target_line_count}; "
        "aligned files must have equal line counts"
    )
