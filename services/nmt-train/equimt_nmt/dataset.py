"""Read the token ids written by the tokenise stage, memory-mapped so that memory use is independent of size."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SENTENCES_PER_BLOCK = 256
"""The number of consecutive sentences that are read as a unit."""


@dataclass(frozen=True)
class PackedSentences:
    """Variable-length sentences stored without padding."""

    ids: np.ndarray
    """The concatenated token ids, with shape [tokens]."""
    lengths: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        """The offset of each sentence in `ids`, with shape [sentences]."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def positions(self) -> np.ndarray:
        """The index of each token within its sentence, with shape [tokens]."""
        return np.arange(len(self.ids)) - np.repeat(self.starts, self.lengths)

    def select(self, indices: np.ndarray) -> "PackedSentences":
        """Return the sentences at `indices`."""
        lengths = self.lengths[indices]
        offsets = self.starts[indices] - (np.cumsum(lengths) - lengths)
        return PackedSentences(self.ids[np.arange(lengths.sum()) + np.repeat(offsets, lengths)], lengths)


@dataclass(frozen=True)
class SentencePairs:
    """Aligned source and target sentences."""

    source: PackedSentences
    target: PackedSentences

    def __len__(self) -> int:
        return len(self.source.lengths)

    @property
    def sizes(self) -> np.ndarray:
        """The size of each pair for batching: its longer side, including the target's end-of-sentence token."""
        return np.maximum(self.source.lengths, self.target.lengths + 1)

    @property
    def target_tokens(self) -> int:
        """The number of target tokens, including one end-of-sentence token per pair."""
        return len(self.target.ids) + len(self)

    def select(self, indices: np.ndarray) -> "SentencePairs":
        """Return the pairs at `indices`."""
        return SentencePairs(self.source.select(indices), self.target.select(indices))


class TokenizedCorpus:
    """The `train` or `dev` split of an `ids` directory."""

    def __init__(self, directory: Path, split_name: str) -> None:
        self._path_prefix = directory / split_name
        self.pair_count = len(self._map_array("src.offsets")) - 1
        self.block_count = -(-self.pair_count // SENTENCES_PER_BLOCK)

    def read_blocks(self, block_indices: Iterable[int]) -> SentencePairs:
        """Return the pairs in the blocks at `block_indices`."""
        starts = [SENTENCES_PER_BLOCK * block_index for block_index in block_indices]
        return SentencePairs(self._read_side("src", starts), self._read_side("tgt", starts))

    def read_all(self) -> SentencePairs:
        """Return all pairs."""
        return self.read_blocks(range(self.block_count))

    def compute_max_length(self, side: str) -> int:
        """Return the token count of the longest sentence on `side` (`src` or `tgt`)."""
        chunk_size = 1 << 18
        offset_chunks = (
            self._map_array(f"{side}.offsets")[start : start + chunk_size + 1]
            for start in range(0, self.pair_count, chunk_size)
        )
        return max((int(np.diff(offsets).max()) for offsets in offset_chunks), default=0)

    def _read_side(self, side: str, starts: list[int]) -> PackedSentences:
        ids, lengths = [], []
        all_offsets, all_ids = self._map_array(f"{side}.offsets"), self._map_array(side)
        for start in starts:
            offsets = _read_slice(all_offsets, start, start + SENTENCES_PER_BLOCK + 1)
            ids.append(_read_slice(all_ids, offsets[0], offsets[-1]))
            lengths.append(np.diff(offsets))
        return PackedSentences(np.concatenate(ids), np.concatenate(lengths))

    def _map_array(self, name: str) -> np.memmap:
        return np.load(f"{self._path_prefix}.{name}.npy", mmap_mode="r")


def _read_slice(array: np.memmap, start: int, stop: int) -> np.ndarray:
    """Return `array[start:stop]`, read from its file. Pages read through the map would stay resident."""
    offset = array.offset + int(start) * array.itemsize
    return np.fromfile(str(array.filename), array.dtype, min(stop, len(array)) - start, offset=offset)
