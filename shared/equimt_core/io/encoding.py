"""Decode bytes to text. Every text reader in the project decodes through this module."""

__lazy_modules__ = ["chardet"]

import codecs
import logging
from collections.abc import Iterator
from functools import cache
from io import BufferedIOBase, BytesIO
from typing import NamedTuple

from chardet import detect

from equimt_core.errors import InputError

logger = logging.getLogger(__name__)

BOM = "\ufeff"

_BLOCK_SIZE = 1 << 19
_DETECTED_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ESCAPE_CODECS = ("idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7")
"""Python codecs that are not file encodings."""


class DecodedFile(NamedTuple):
    """The text of a whole file, with its byte-order mark and line terminators, so that re-encoding is lossless."""

    text: str
    encoding: str
    name: object

    def encode(self, new_text: str) -> bytes:
        """Return `new_text` in the file's encoding. Raise InputError if a character cannot be represented."""
        try:
            return new_text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.name}: its encoding, {self.encoding}, cannot represent "
                f"{error.object[error.start]!r}; save it as UTF-8"
            ) from None


def decode_file(data: bytes, name: object, encoding: str | None = None) -> DecodedFile:
    """Decode `data` losslessly, detecting `encoding` if it is None. `name` is used in error messages."""
    blocks = list(decode_stream(BytesIO(data), name, encoding))
    return DecodedFile("".join(text for text, _ in blocks), blocks[-1][1] if blocks else "utf-8", name)


def decode_blocks(stream: BufferedIOBase, name: object, encoding: str | None = None) -> Iterator[str]:
    """Yield the text of `stream` as it arrives, without byte-order marks.

    `encoding` is detected if it is None. `name` is used in error messages.
    """
    return (text.replace(BOM, "") for text, _ in decode_stream(stream, name, encoding))


def normalize_encoding(encoding: str) -> str:
    """Return Python's canonical name for `encoding`, or raise InputError."""
    try:
        if (name := codecs.lookup(encoding).name) not in _ESCAPE_CODECS:
            "a".encode(name)  # LookupError for a binary codec such as hex
            return name
    except (LookupError, ValueError):
        pass
    raise InputError(f"unknown encoding {encoding!r}; expected a name such as utf-8, cp1252 or mac-roman")


def decode_stream(stream: BufferedIOBase, name: object, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Yield the text and codec of each block of `stream`. `name` is used in error messages.

    If `encoding` is None, detection is deferred to the first block that is not ASCII text.
    """
    read = stream.read if stream.seekable() else stream.read1  # a pipe must not wait for a full block
    decoder, codec, line_number = None, "utf-8", 1
    while True:
        block = read(_BLOCK_SIZE)
        if block and not block.endswith(b"\n"):
            block += stream.readline(_BLOCK_SIZE)
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            codec = _get_lossless_codec(encoding or _detect_encoding(block), block)
            decoder = codecs.getincrementaldecoder(codec)()
        if not codec.startswith("utf"):
            _validate_legacy_block(block, codec, name, line_number, is_detected=not encoding)
        try:
            text = decoder.decode(block, final=not block) if decoder else block.decode()
        except UnicodeDecodeError as error:
            line_number += error.object[: error.start].count(b"\n")
            raise _create_decoding_error(name, line_number, f"in {codec}") from None
        if "\0" in text:
            line_number += text.count("\n", 0, text.find("\0"))
            raise _create_decoding_error(name, line_number, "(it has a NUL character)")
        if not block:
            return
        line_number += text.count("\n")
        yield text, codec


def _detect_encoding(block: bytes) -> str:
    return detect(block, max_bytes=len(block), include_encodings=_DETECTED_ENCODINGS)["encoding"] or "utf-8"


def _validate_legacy_block(
    block: bytes, codec: str, name: object, line_number: int, is_detected: bool
) -> None:
    """Reject UTF-8 in `block`, which a single-byte `codec` decodes as mojibake. Only warn if it was requested."""
    if not _contains_utf8(block):
        if is_detected:
            _warn_once(f"{name} is not UTF-8, so it is decoded as Windows-1252; use --encoding to override")
        return
    if not is_detected:
        _warn_once(f"{name} contains UTF-8 text, but is decoded as {codec}, so some characters may be wrong")
        return
    try:
        block.decode()
    except UnicodeDecodeError as error:
        line_number += block.count(b"\n", 0, error.start)
        detail = f"in utf-8 (byte {block[error.start]:#x}), although the file contains UTF-8"
    else:
        line_number += next(index for index, line in enumerate(block.split(b"\n")) if _contains_utf8(line))
        detail = "in Windows-1252, the encoding of the earlier lines (this line is UTF-8)"
    raise _create_decoding_error(name, line_number, detail)


def _contains_utf8(data: bytes) -> bool:
    """Return whether `data` has the UTF-8 sequence of a non-ASCII character of Windows-1252."""
    return not data.decode(errors="ignore").encode("cp1252", "ignore").isascii()


@cache
def _warn_once(message: str) -> None:
    """Log `message` once, because one command may open a file several times."""
    logger.warning(message)


def _get_lossless_codec(encoding: str, first_block: bytes) -> str:
    """Return the variant of `encoding` that neither strips nor adds a byte-order mark."""
    codec = normalize_encoding(encoding).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if first_block.startswith(BOM.encode(f"{codec}-be")) else f"{codec}-le"
    return codec


def _create_decoding_error(name: object, line_number: int, detail: str) -> InputError:
    return InputError(
        f"{name}, line {line_number}: invalid text {detail}; "
        "specify the encoding with --encoding, or save the file as UTF-8"
    )
