"""Write GloVe text, word2vec text and binary files, and the vector directories that stages exchange."""

__lazy_modules__ = ["equimt_core.vectors.text_codec"]

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from equimt_core.concurrency.mapping import map_in_threads
from equimt_core.errors import InputError
from equimt_core.io.compressors import COMPRESSORS
from equimt_core.io.files import write_atomically
from equimt_core.vectors.keyed_vectors import MATRIX_FILE, WORDS_FILE, Vectors
from equimt_core.vectors.reader import get_format_suffix, is_binary
from equimt_core.vectors.text_codec import format_block

FORMATS = {".txt": "GloVe text", ".vec": "word2vec text", ".bin": "word2vec binary"}
ELEMENTS_PER_BLOCK = 1 << 17
# A word in a text file may contain single spaces, unless the text after one could parse as a number.
_INVALID_TEXT_WORD_PATTERN = r"[\t-\r]|^ |^$| (?: |$|[-+.]*\d|[-+]?(?i:nan|inf|infinity)(?: |$))"


def check_writable(path: str | os.PathLike[str], *inputs: object) -> None:
    """Raise InputError if `path` is a directory, has an unsupported suffix or is one of `inputs`.

    Call this before computing the vectors, to fail early.
    """
    path = Path(path)
    input_files = (Path(source) for source in inputs if isinstance(source, str | os.PathLike))
    if path.is_file() and any(file.is_file() and file.samefile(path) for file in input_files):
        raise InputError(f"{path} is also an input, and would be overwritten; use another output path")
    if path.is_dir():
        raise InputError(f"{path} is a directory; expected the path of an output file")
    if get_format_suffix(path) not in FORMATS:
        choices = ", ".join(f"{suffix} ({name})" for suffix, name in FORMATS.items())
        raise InputError(f"{path}: the suffix must be one of {choices}; add .gz or .zst to compress it")


def write_vectors(vectors: Vectors, path: str | os.PathLike[str]) -> None:
    """Write `vectors` to `path` atomically, in the format that its suffix selects.

    The text formats preserve every float32 value exactly.
    """
    path = Path(path)
    check_writable(path)
    _check_content(vectors, r"\s|^$" if is_binary(path) else _INVALID_TEXT_WORD_PATTERN, path)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.writelines(_serialize_blocks(vectors, path))


def save_vectors(vectors: Vectors, directory: Path) -> None:
    """Write `vectors` to `directory` as `words.txt` and `vectors.npy`."""
    _check_content(vectors, "\n", directory)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / WORDS_FILE).write_bytes("".join(f"{word}\n" for word in vectors.words).encode())
    np.save(directory / MATRIX_FILE, vectors.matrix)


def _check_content(vectors: Vectors, invalid_word_pattern: str, path: Path) -> None:
    """Raise InputError if `vectors` has a non-finite value or a word that matches `invalid_word_pattern`."""
    if match := next(
        filter(None, map(re.compile(invalid_word_pattern, re.ASCII).search, vectors.words)), None
    ):
        raise InputError(f"{path}: this format cannot represent the word {match.string!r}")
    vectors.check_finite(path)


def _serialize_blocks(vectors: Vectors, path: Path) -> Iterator[bytes | memoryview]:
    def compress_block(data: bytes | memoryview) -> bytes | memoryview:
        compress = COMPRESSORS.get(path.suffix.lower())
        return compress(data) if compress else data

    def serialize_block(start: int) -> bytes | memoryview:
        return compress_block(
            encode(
                vectors.words[start : start + rows_per_block], vectors.matrix[start : start + rows_per_block]
            )
        )

    encode, rows_per_block = (
        _encode_binary if is_binary(path) else _encode_text,
        max(1, ELEMENTS_PER_BLOCK // vectors.dim),
    )
    if get_format_suffix(path) != ".txt":
        yield compress_block(b"%d %d\n" % vectors.matrix.shape)
    yield from map_in_threads(serialize_block, range(0, len(vectors), rows_per_block))


def _encode_binary(words: list[str], matrix: np.ndarray) -> bytes | memoryview:
    return b"".join(
        [b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in zip(words, matrix, strict=True)]
    )


def _encode_text(words: list[str], matrix: np.ndarray) -> bytes | memoryview:
    return format_block(words, matrix)
