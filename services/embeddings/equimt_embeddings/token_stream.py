"""Build the vocabulary of a text and encode its tokens as integers, in one pass."""

import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.io.archives import open_binary
from equimt_core.io.encoding import decode_blocks
from equimt_core.io.text import replace_line_breaks
from equimt_core.jit import kernel
from equimt_core.progress import Progress

LINE_END = -1
_RARE_WORD = -2
_BATCH_BYTES = 1 << 17
_MAX_TOKEN_BYTES = 1_000_000
_SPACE, _NEWLINE = b" \n"
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15
_SLOT_DTYPE = np.dtype([("key", np.int64), ("type_id", np.int32)])


@dataclass(frozen=True)
class Corpus:
    """The vocabulary of a text, and its encoded tokens in a temporary file."""

    words: list[str]
    """The words with at least the minimum count, most frequent first. A word's index is its rank."""
    counts: NDArray[np.int64]
    token_count: int
    """The total number of tokens, including rare words."""
    checksum: int
    _type_id_by_rank: NDArray[np.intp]
    _type_count: int
    _file: IO[bytes]

    def iterate_token_batches(self, id_by_rank: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
        """Yield the text in batches, each word as `id_by_rank[rank]`, with LINE_END after each line.

        Rare words are omitted.
        """
        id_by_type_id = np.full(self._type_count + 1, _RARE_WORD, np.int32)
        id_by_type_id[self._type_id_by_rank] = id_by_rank
        id_by_type_id[LINE_END] = LINE_END
        self._file.seek(0)
        while data := self._file.read(_BATCH_BYTES):
            tokens = id_by_type_id.take(np.frombuffer(data, np.int32))
            yield tokens[tokens != _RARE_WORD]


def create_no_pairs_error(path: Path, min_count: int) -> InputError:
    """Return the error for the text at `path`, in which no two words that reach `min_count` co-occur."""
    return InputError(f"{path}: no line has two words with the minimum count of {min_count}")


def read_corpus(
    path: Path, min_count: int, file: IO[bytes], progress: Progress, encoding: str | None = None
) -> Corpus:
    """Read the text at `path` in `encoding`, and keep the words that occur at least `min_count` times.

    The encoded tokens are written to `file`, so `path` is read once and may be a pipe. `progress` receives the
    number of bytes read.
    """
    table = _WordTable()
    checksum = bytes_read = 0
    for text in _read_text_blocks(path, encoding):
        file.write(table.add_text(text).data)
        checksum = zlib.crc32(text, checksum)
        bytes_read += len(text)
        progress(bytes_read, 0, f"reading: {bytes_read / 1e6:,.0f} MB")
    counts = table.counts[: table.size]
    retained_ids = np.flatnonzero(counts >= min_count)
    if not counts.size:
        raise InputError(f"{path}: the file has no words")
    if not retained_ids.size:
        raise InputError(
            f"{path}: no word reaches the minimum count of {min_count}; "
            f"the most frequent has a count of {counts.max()}"
        )
    retained_ids = retained_ids[np.argsort(-counts[retained_ids], kind="stable")]
    return Corpus(
        table.get_words(retained_ids),
        counts[retained_ids],
        int(counts.sum()),
        checksum,
        retained_ids,
        table.size,
        file,
    )


def _read_text_blocks(path: Path, encoding: str | None) -> Iterator[bytes]:
    """Yield the UTF-8 text of `path` in blocks that end in whitespace. Lines may be unbounded, as in text8."""
    text = bytearray()
    with open_binary(path) as stream:
        for block in decode_blocks(stream, path, encoding):
            lines = block if "\n" in block else block.replace("\r", "\n")  # classic Mac line endings
            text += unicodedata.normalize("NFC", replace_line_breaks(lines, keep="\n")).encode()
            if len(text) >= _BATCH_BYTES:
                split_offset = max(map(text.rfind, b" \t\n")) + 1
                yield bytes(text[:split_offset])
                del text[:split_offset]
                if len(text) > _MAX_TOKEN_BYTES:
                    raise InputError(f"{path}: over {_MAX_TOKEN_BYTES:,} bytes without a space; tokenise it")
    yield bytes(text) + b"\n"


class _WordTable:
    """A hash table that assigns type IDs to words in order of first occurrence, and counts them."""

    def __init__(self) -> None:
        self.size = 0
        self.slots = np.zeros(0, _SLOT_DTYPE)
        self.word_bytes = np.zeros(0, np.uint8)  # all words, each followed by a space
        self.starts = np.zeros(1, np.int64)
        self.counts = np.zeros(0, np.int64)

    def add_text(self, text: bytes) -> NDArray[np.int32]:
        """Count the tokens of `text`, which ends in whitespace, and return their type IDs."""
        word_bytes = self.word_bytes[: self.starts[self.size]]
        max_word_count, max_byte_count = self.size + len(text) // 2, word_bytes.size + len(text)
        if max_word_count >= self.counts.size or max_byte_count >= self.word_bytes.size:
            counts = self.counts[: self.size]
            self.size = 0
            self.slots = np.zeros(2 << max_word_count.bit_length(), _SLOT_DTYPE)
            self.word_bytes = np.zeros(2 * max_byte_count, np.uint8)
            self.starts = np.zeros(self.slots.size // 2 + 1, np.int64)
            self.counts = np.zeros(self.slots.size // 2, np.int64)
            self._encode_text(word_bytes.tobytes())
            self.counts[: self.size] = counts
        return self._encode_text(text)

    def _encode_text(self, text: bytes) -> NDArray[np.int32]:
        tokens = np.empty(len(text), np.int32)
        self.size, token_count = _scan_tokens(
            np.frombuffer(text, np.uint8),
            tokens,
            self.size,
            self.slots,
            self.word_bytes,
            self.starts,
            self.counts,
        )
        return tokens[:token_count]

    def get_words(self, type_ids: NDArray[np.intp]) -> list[str]:
        """Return the words that have `type_ids`."""
        word_bytes = self.word_bytes[: self.starts[self.size]].tobytes()
        spans = zip(self.starts[type_ids].tolist(), self.starts[type_ids + 1].tolist(), strict=True)
        return [word_bytes[start : stop - 1].decode() for start, stop in spans]


@kernel
def _scan_tokens(
    text: NDArray,
    tokens: NDArray,
    type_count: int,
    slots: NDArray,
    word_bytes: NDArray,
    starts: NDArray,
    counts: NDArray,
) -> tuple[int, int]:
    """Write the type IDs of `text` to `tokens`, and return the new `type_count` and the token count.

    Spaces and control characters separate tokens. The key of a word of up to 7 bytes is those bytes. The key of a
    longer word is a negative hash, and only then are the bytes compared. An empty slot has key 0.
    """
    token_count = position = 0
    mask = len(slots) - 1
    while position < len(text):
        start, key = position, 0
        while text[np.uint64(position)] > _SPACE:
            key = (key << 8) + text[np.uint64(position)] + (key >> 56) * _HASH_MULTIPLIER
            position += 1
        length = position - start
        if length:
            key |= int(length > 7) << 63
            slot_index = (key ^ key >> 29) * _HASH_MULTIPLIER >> 32 & mask
            while slots[slot_index].key:
                if slots[slot_index].key == key:
                    if length <= 7:
                        break
                    word_start, matched_length = starts[slots[slot_index].type_id], 0
                    while (
                        matched_length < length
                        and word_bytes[word_start + matched_length] == text[start + matched_length]
                    ):
                        matched_length += 1
                    if matched_length == length and word_bytes[word_start + length] == _SPACE:
                        break
                slot_index = (slot_index + 1) & mask
            slot = slots[slot_index]
            if not slot.key:
                slot.key, slot.type_id = key, type_count
                for offset in range(length):
                    word_bytes[starts[type_count] + offset] = text[start + offset]
                word_bytes[starts[type_count] + length] = _SPACE
                starts[type_count + 1] = starts[type_count] + length + 1
                type_count += 1
            tokens[token_count] = slot.type_id
            counts[slot.type_id] += 1
            token_count += 1
        if text[position] == _NEWLINE:
            tokens[token_count] = LINE_END
            token_count += 1
        position += 1
    return type_count, token_count
