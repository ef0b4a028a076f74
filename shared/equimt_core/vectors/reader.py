"""Read GloVe text, word2vec text and binary files, and the vector directories that stages write."""

__lazy_modules__ = ["equimt_core.vectors.text_codec"]

import codecs
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from equimt_core.concurrency.mapping import map_in_threads
from equimt_core.errors import InputError
from equimt_core.io.archives import open_with_name
from equimt_core.io.compressors import COMPRESSORS
from equimt_core.vectors.keyed_vectors import MATRIX_FILE, WORDS_FILE, Vectors
from equimt_core.vectors.text_codec import parse_block

BLOCK_BYTES = 1 << 21
MAX_LINE_BYTES = 1 << 20
MAX_DIM = 16_384
_TRUNCATION_MARK = "\udcff"
"""Marks the end of a truncated word. Valid UTF-8 never decodes to a surrogate."""
_HEADER_PATTERN = re.compile(rb"(?P<count>\d{1,30})\s+(?P<dim>\d{1,30})")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _FileLayout:
    dim: int
    vector_count: int | None
    """The count in the header, or None if there is no header."""
    first_line_number: int
    """The line number of the first vector."""
    buffered_bytes: bytes
    """Vector data that was consumed while detecting the layout."""


def read_vectors(path: str | os.PathLike[str]) -> Vectors:
    """Read word vectors from `path`, which may be compressed.

    The format is word2vec binary if the name ends in `.bin`, and text otherwise.
    """
    path = Path(path)
    if _is_vector_directory(path):
        words = (path / WORDS_FILE).read_bytes().decode().split("\n")[:-1]
        return Vectors(words, np.load(path / MATRIX_FILE))
    with open_with_name(path) as (stream, name):
        file_layout = _detect_layout(stream, path, is_binary(name))
        words, matrix_bytes = (_read_binary if is_binary(name) else _read_text)(stream, file_layout, path)
    if file_layout.vector_count not in (None, len(words)):
        raise InputError(
            f"{path}: the header declares {file_layout.vector_count:,} vectors, but there are {len(words):,}"
        )
    vectors = Vectors(words, np.frombuffer(matrix_bytes, np.float32).reshape(-1, file_layout.dim))
    vectors.check_finite(path)
    return _drop_duplicate_words(_drop_truncated_words(vectors, path), path)


def read_vector_dimension(path: str | os.PathLike[str]) -> int:
    """Return the vector dimension of `path`, reading only the start of the file."""
    path = Path(path)
    if _is_vector_directory(path):
        return np.load(path / MATRIX_FILE, mmap_mode="r").shape[1]
    with open_with_name(path) as (stream, name):
        return _detect_layout(stream, path, is_binary(name)).dim


def _is_vector_directory(path: Path) -> bool:
    if path.is_dir() and not (path / MATRIX_FILE).exists():
        raise InputError(f"{path} is a directory; expected a vector file")
    return path.is_dir()


def get_format_suffix(name: str | Path) -> str:
    """Return the lowercase suffix of `name`, ignoring a compression suffix."""
    path = Path(str(name).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSORS else path).suffix


def is_binary(name: str | Path) -> bool:
    """Return whether `name` has the suffix of word2vec's binary format."""
    return get_format_suffix(name) == ".bin"


def _detect_layout(stream: BufferedIOBase, path: Path, is_binary_format: bool) -> _FileLayout:
    lines = (
        line.removeprefix(codecs.BOM_UTF8) for line in iter(lambda: stream.readline(MAX_LINE_BYTES), b"")
    )
    line_number, line = next(((index, line) for index, line in enumerate(lines, 1) if line.strip()), (0, b""))
    if header := _HEADER_PATTERN.fullmatch(line.strip()):
        file_layout = _FileLayout(int(header["dim"]), int(header["count"]), line_number + 1, b"")
    elif is_binary_format:
        raise InputError(
            f"{path}: not word2vec's binary format, which starts with the word count and the dimension "
            "(for a fastText model, use its .vec file)"
        )
    else:
        dim = len(_parse_line(line, None, f"{path}, line {line_number}")[1]) if line else 0
        file_layout = _FileLayout(dim, None, line_number, line)
    if file_layout.dim == 0 or file_layout.vector_count == 0:
        raise InputError(f"{path}: no vectors in the file")
    if file_layout.dim > MAX_DIM:
        raise InputError(f"{path}: vector dimension {file_layout.dim:,} exceeds the limit of {MAX_DIM:,}")
    return file_layout


def _read_text(stream: BufferedIOBase, file_layout: _FileLayout, path: Path) -> tuple[list[str], bytearray]:
    words: list[str] = []
    matrix_bytes = bytearray()  # grows in place; concatenating arrays would double the memory
    line_number = file_layout.first_line_number
    blocks = _iterate_blocks(stream, file_layout.buffered_bytes, path)
    for block, parsed in map_in_threads(
        lambda block: (block, _try_fast_parser(block, file_layout.dim)), blocks
    ):
        if parsed:
            words += parsed[0]
            matrix_bytes += parsed[1].data
            line_number += len(parsed[0])
            continue
        for line in block.split(b"\n")[:-1]:
            if line.strip():
                word, vector = _parse_line(line, file_layout.dim, f"{path}, line {line_number}")
                words.append(word)
                matrix_bytes += vector.data
            line_number += 1
    return words, matrix_bytes


def _iterate_blocks(stream: BufferedIOBase, buffered_bytes: bytes, path: Path) -> Iterator[bytes]:
    """Yield `buffered_bytes` and the rest of `stream` as blocks of complete, newline-terminated lines."""
    while block := b"".join(
        [buffered_bytes, stream.read(BLOCK_BYTES), line_remainder := stream.readline(MAX_LINE_BYTES)]
    ):
        if len(line_remainder) == MAX_LINE_BYTES:
            raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
        yield block if block.endswith(b"\n") else block + b"\n"
        buffered_bytes = b""


def _try_fast_parser(block: bytes, dim: int) -> tuple[list[str], NDArray[np.float32]] | None:
    if len(block) < BLOCK_BYTES:  # parsing a small file in Python is faster than importing numba
        return None
    return parse_block(block, dim)


def _parse_line(line: bytes, dim: int | None, error_context: str) -> tuple[str, NDArray[np.float32]]:
    """Return the word and the vector of `line`. The word may contain spaces, and ends at the first number."""
    fields = line.split()
    first_value_index = next(
        (index for index in range(1, len(fields)) if _is_number(fields[index])), len(fields)
    )
    values = fields[first_value_index:]
    try:
        word = _decode_word(b" ".join(fields[:first_value_index]))
        b" ".join(values).decode()
    except UnicodeDecodeError:
        raise InputError(
            f"{error_context}: not UTF-8 text (the name of a binary file must end in .bin)"
        ) from None
    if not values:
        raise InputError(f"{error_context}: expected a word, then numbers such as 0.25, separated by spaces")
    try:
        with np.errstate(over="ignore"):
            vector = np.array(list(map(float, values)), np.float32)
    except ValueError:
        invalid_value = next(value for value in values if not _is_number(value))
        raise InputError(f"{error_context}: {invalid_value.decode()[:40]!r} is not a number") from None
    if dim not in (None, len(vector)):
        raise InputError(
            f"{error_context}: {word[:40]!r} has {len(vector)} numbers, but the vector dimension is {dim}"
        )
    if not np.isfinite(vector).all():
        raise InputError(f"{error_context}: the vector of {word[:40]!r} is not finite")
    return word, vector


def _decode_word(word: bytes) -> str:
    """Decode `word`, marking it if word2vec's byte limit truncated it inside a character."""
    try:
        return word.decode()
    except UnicodeDecodeError:
        return codecs.utf_8_decode(word, "strict", False)[0] + _TRUNCATION_MARK


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _read_binary(stream: BufferedIOBase, file_layout: _FileLayout, path: Path) -> tuple[list[str], bytearray]:
    vector_bytes = 4 * file_layout.dim
    words: list[str] = []
    matrix_bytes = bytearray()
    remaining = b""
    while len(remaining) < MAX_LINE_BYTES and (chunk := stream.read(BLOCK_BYTES)):
        block, offset = remaining + chunk, 0
        while 0 <= (space_offset := block.find(b" ", offset)) < len(block) - vector_bytes:
            try:
                words.append(_decode_word(block[offset:space_offset].lstrip(b"\n")))
            except UnicodeDecodeError:
                raise InputError(f"{path}: word {len(words) + 1:,} is not UTF-8") from None
            offset = space_offset + 1 + vector_bytes
            matrix_bytes += block[space_offset + 1 : offset]
        remaining = block[offset:]
    if remaining.strip():
        raise InputError(f"{path}: truncated after {len(words):,} vectors, or not word2vec's binary format")
    return words, matrix_bytes


def _drop_truncated_words(vectors: Vectors, path: Path) -> Vectors:
    rows = [row for row, word in enumerate(vectors.words) if word.endswith(_TRUNCATION_MARK)]
    if not rows:
        return vectors
    if len(rows) == len(vectors):
        raise InputError(f"{path}: no word is complete UTF-8")
    logger.warning(
        "%s: skipped %d of %d words that end in an incomplete UTF-8 character, such as %r",
        path,
        len(rows),
        len(vectors),
        vectors.words[rows[0]].removesuffix(_TRUNCATION_MARK),
    )
    words = [word for word in vectors.words if not word.endswith(_TRUNCATION_MARK)]
    return Vectors(words, np.delete(vectors.matrix, rows, axis=0))


def _drop_duplicate_words(vectors: Vectors, path: Path) -> Vectors:
    """Keep the first vector of each word, as gensim does. Stanford's GloVe can write <unk> twice."""
    if len(set(vectors.words)) == len(vectors):
        return vectors
    first_row_by_word: dict[str, int] = {}
    duplicates = [
        word for row, word in enumerate(vectors.words) if first_row_by_word.setdefault(word, row) != row
    ]
    logger.warning(
        "%s: using the first vector of each of %d duplicate words, such as %r",
        path,
        len(duplicates),
        duplicates[0],
    )
    return Vectors(list(first_row_by_word), vectors.matrix[list(first_row_by_word.values())])
