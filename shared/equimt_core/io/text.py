"""Read and write line-oriented text files."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io import application_formats
from equimt_core.io.archives import get_content_suffix, open_binary
from equimt_core.io.encoding import decode_blocks
from equimt_core.io.files import write_atomically

MAX_LINE_CHARACTERS = 1_000_000
LINE_TOO_LONG_MESSAGE = f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters"

_OTHER_LINE_BREAKS = "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"


def split_lines(blocks: Iterable[str], input_name: object) -> Iterator[list[str]]:
    """Yield the lines of the text `blocks` in batches. `input_name` is used in error messages.

    Only LF ends a line, or CR in a file that has no LF. Any other line break becomes a space.
    """
    partial_line, line_count, line_end = "", 0, ""
    for block in blocks:
        # Classic Mac OS files end lines with CR only.
        line_end = line_end or ("\n" if "\n" in block else "\r" if "\r" in block else "")
        text = (partial_line + block).replace("\r\n", "\n").replace(line_end or "\n", "\n")
        complete_text, newline, partial_line = text.rpartition("\n")
        lines = replace_line_breaks(complete_text, keep="\n").split("\n") if newline else []
        if len(text) > MAX_LINE_CHARACTERS:
            for line_number, line in enumerate([*lines, partial_line], line_count + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{input_name}, line {line_number}: {LINE_TOO_LONG_MESSAGE}")
        line_count += len(lines)
        if lines:
            yield lines
    if partial_line:
        yield [replace_line_breaks(partial_line.removesuffix("\r"))]


def split_raw_lines(text: str) -> list[str]:
    """Split `text` at the same positions as `split_lines`, keeping each line unchanged and with its terminator."""
    return re.split("(?<=\n)" if "\n" in text else "(?<=\r)", text)


def split_line_end(line: str) -> tuple[str, str]:
    """Split `line`, an item of `split_raw_lines`, into its content and its LF, CRLF or CR."""
    content = line.removesuffix("\n").removesuffix("\r")
    return content, line[len(content) :]


def replace_line_breaks(text: str, keep: str = "") -> str:
    """Return `text` with a space in place of each line break character other than `keep`."""
    for character in "\n" + _OTHER_LINE_BREAKS:
        if character != keep and character in text:
            text = text.replace(character, " ")
    return text


def stream_lines(
    stream: BufferedIOBase, name: object = "standard input", encoding: str | None = None
) -> Iterator[str]:
    """Like `read_lines`, for an open `stream` such as `sys.stdin.buffer`. Lines are yielded as they arrive.

    `name` is used in error messages, and `encoding` overrides the detected encoding.
    """
    return chain.from_iterable(split_lines(decode_blocks(stream, name, encoding), name))


def read_line_batches(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield the lines of `read_lines(path, encoding)` in batches of several thousand."""
    with open_binary(path) as stream:
        yield from split_lines(decode_blocks(stream, path, encoding), path)


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of `path`, including blank ones, without terminators or byte-order marks.

    `encoding` is detected if it is None.
    """
    return chain.from_iterable(read_line_batches(path, encoding))


def read_sentence_batches(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Like `read_line_batches`, but raise InputError if `path` is a resource or subtitle file.

    `encoding` overrides the detected encoding.
    """
    application_formats.check_suffix(path, get_content_suffix(path))
    for index, lines in enumerate(read_line_batches(path, encoding)):
        if index == 0:
            application_formats.check_content(path, lines)
        yield lines


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write each of `lines` to `path` as one line, atomically and in UTF-8."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.writelines(f"{replace_line_breaks(line)}\n" for line in lines)
