"""Select the reader of a file by its suffix, and read the segments of a monolingual file."""

__lazy_modules__ = ["equimt_core.parallel.sgml"]

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io import application_formats
from equimt_core.io.archives import XLIFF_SUFFIXES, get_content_suffix
from equimt_core.io.text import read_sentence_batches
from equimt_core.parallel.sgml import read_sgml
from equimt_core.tables.types import WORKBOOK_SUFFIXES

READER_MODULE_BY_SUFFIX = {
    ".tmx": "tmx",
    ".po": "po",
    ".parquet": "parquet",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys(XLIFF_SUFFIXES, "xliff"),
    **dict.fromkeys(WORKBOOK_SUFFIXES, "tabular"),
}
"""For the suffix of each bilingual format, the module of `parallel` whose `read_units` reads it."""
SGML_SUFFIXES = (".sgm", ".sgml")


def read_monolingual_file(
    path: Path, language: str | None = None, order_path: Path | None = None, encoding: str | None = None
) -> Iterator[str]:
    """Return the lines, or the SGML segments, of the single-language file `path`.

    SGML must not declare a language other than `language`. If `order_path` is also SGML, the segments follow the
    order of its ids. `encoding` is detected if it is None.
    """
    suffix = get_content_suffix(path)
    application_formats.check_suffix(path, suffix)
    if suffix in READER_MODULE_BY_SUFFIX:
        raise InputError(f"{path} is a bilingual file; pass it as the only input")
    if suffix not in SGML_SUFFIXES:
        return chain.from_iterable(read_sentence_batches(path, encoding))
    segments = read_sgml(path, language, encoding)
    if order_path is not None and get_content_suffix(order_path) in SGML_SUFFIXES:
        return iter(segments.align_to(read_sgml(order_path, encoding=encoding)))
    return iter(segments.texts.values())
