"""Single-file compression formats, by file suffix."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import Any

from equimt_core.errors import InputError

DECOMPRESSION_ERRORS: tuple[type[Exception], ...] = (EOFError, OSError, lzma.LZMAError, zlib.error)

if sys.version_info >= (3, 14):
    from compression import zstd

    DECOMPRESSION_ERRORS += (zstd.ZstdError,)


def _check_zstd_available() -> None:
    if sys.version_info < (3, 14):
        raise InputError(f".zst files require Python 3.14 or later, not {sys.version.split()[0]}")


def _open_zstd(stream: Any) -> Any:
    _check_zstd_available()
    return zstd.open(stream)


def _compress_zstd(data: bytes | memoryview) -> bytes:
    _check_zstd_available()
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


def _compress_gzip(data: bytes | memoryview) -> bytes:
    # Higher levels are several times slower, and barely improve the ratio on numeric text.
    return gzip.compress(data, compresslevel=1, mtime=0)


DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".zst": _open_zstd,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
"""Functions that wrap a binary stream in a decompressing stream."""
COMPRESSORS: dict[str, Callable[[bytes | memoryview], bytes]] = {
    ".gz": _compress_gzip,
    ".zst": _compress_zstd,
}
"""Functions that return one compressed frame. Concatenated frames form a valid file."""
