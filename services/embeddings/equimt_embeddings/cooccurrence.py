"""Count co-occurrences, one block of matrix rows at a time.

The text is split into chunks that fit in memory. An inverted index of a chunk gives the positions of each word,
and one dense array accumulates that word's row. The matrix is symmetric, so a block stores only the columns from
its own first word onward. Counts are fixed-point integers, and the columns of a row are in order of first
occurrence, so the result is independent of the chunk boundaries.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from equimt_core.jit import kernel
from equimt_embeddings.simd import prefetch
from equimt_embeddings.token_stream import LINE_END

FIXED_POINT_SCALE = 360360 << 8
"""The integer weight of adjacent words. It is divisible by every distance up to 16."""
ENTRY_DTYPE = np.dtype([("column", np.int32), ("count", np.int64)])


class SparseRows(NamedTuple):
    """Matrix rows in CSR form: row r is `entries[starts[r] : starts[r + 1]]`."""

    starts: NDArray[np.int64]
    entries: NDArray


class IndexedChunk:
    """Tokens and their inverted index. The `window` tokens at each end are used only as context."""

    def __init__(self, tokens: NDArray[np.int32], window: int, word_count: int) -> None:
        self.tokens, self.window, self.word_count = tokens, window, word_count
        self.starts = np.zeros(word_count + 3, np.int64)
        self.positions = np.empty(len(tokens), np.int32)
        _build_inverted_index(tokens, window, self.starts, self.positions)

    def count_cooccurrences(self, first_word: int, row_count: int) -> SparseRows:
        """Return the co-occurrence rows of `row_count` consecutive words, starting at `first_word`."""
        bounds = self.starts[first_word + 1 : first_word + row_count + 2]
        max_entry_count = np.minimum(np.diff(bounds) * 2 * self.window, self.word_count - first_word).sum()
        weights = FIXED_POINT_SCALE // np.arange(self.window + 1).clip(1)
        rows = SparseRows(np.zeros(row_count + 1, np.int64), np.empty(max_entry_count + 1, ENTRY_DTYPE))
        _count_rows(
            self.tokens,
            self.positions,
            bounds,
            weights,
            first_word,
            *_allocate_accumulators(self.word_count),
            *rows,
        )
        return _trim_entries(rows)


def iterate_chunks(
    batches: Iterable[NDArray[np.int32]], window: int, chunk_size: int
) -> Iterator[NDArray[np.int32]]:
    """Regroup `batches` into chunks of `chunk_size` tokens, with `window` context tokens at each end.

    All chunks share one buffer, so each overwrites the previous one.
    """
    padding = np.full(window, LINE_END, np.int32)
    chunk, filled_count = np.empty(chunk_size + 2 * window, np.int32), 0
    for batch in chain([padding], batches, [padding]):
        while len(batch) > (capacity := len(chunk) - filled_count):
            chunk[filled_count:], batch = batch[:capacity], batch[capacity:]
            yield chunk
            filled_count = 2 * window
            chunk[:filled_count] = chunk[-filled_count:]
        chunk[filled_count : filled_count + len(batch)] = batch
        filled_count += len(batch)
    yield chunk[:filled_count]


def merge_rows(earlier: SparseRows, later: SparseRows, word_count: int) -> SparseRows:
    """Return the sum of the same rows, of `word_count` columns, in an `earlier` and a `later` part of a text."""
    rows = SparseRows(
        np.zeros_like(earlier.starts), np.empty(len(earlier.entries) + len(later.entries), ENTRY_DTYPE)
    )
    _merge_entries(*earlier, *later, np.full(word_count, -1), *rows)
    return _trim_entries(rows)


def _allocate_accumulators(word_count: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    return np.zeros(word_count, np.int64), np.empty(word_count + 1, np.int32)


def _trim_entries(rows: SparseRows) -> SparseRows:
    rows.entries.resize(rows.starts[-1], refcheck=False)
    return rows


@kernel
def _build_inverted_index(tokens: NDArray, window: int, starts: NDArray, positions: NDArray) -> None:
    """Counting-sort `tokens`: word w occurs at `positions[starts[w + 1] : starts[w + 2]]`, after line ends."""
    for position in range(window, len(tokens) - window):
        starts[tokens[position] + 3] += 1
    for word in range(1, len(starts)):
        starts[word] += starts[word - 1]
    for position in range(window, len(tokens) - window):
        positions[starts[tokens[position] + 2]] = position
        starts[tokens[position] + 2] += 1


@kernel
def _count_rows(
    tokens: NDArray,
    positions: NDArray,
    bounds: NDArray,
    weights: NDArray,
    first_word: int,
    sums: NDArray,
    seen_columns: NDArray,
    starts: NDArray,
    entries: NDArray,
) -> None:
    # Unsigned indices skip numba's negative-index check, and no branch depends on a word ID.
    window = len(weights) - 1
    entry_count = 0
    for row in range(len(bounds) - 1):
        column_count = 0
        for occurrence in range(bounds[row], bounds[row + 1]):
            prefetch_position = positions[min(occurrence + 8, bounds[-1] - 1)]
            prefetch(tokens, prefetch_position - window)
            prefetch(tokens, prefetch_position)
            prefetch(tokens, prefetch_position + window)
            for direction in range(-1, 2, 2):
                position = positions[occurrence] + direction
                for distance in range(1, window + 1):
                    if tokens[np.uint64(position)] == LINE_END:
                        break
                    column = np.uint32(tokens[np.uint64(position)])
                    previous_sum = sums[column]
                    sums[column] = previous_sum + weights[np.uint64(distance)]
                    seen_columns[np.uint64(column_count)] = column
                    column_count += previous_sum == 0
                    position += direction
        for index in range(column_count):
            column = np.uint32(seen_columns[index])
            entries[np.uint64(entry_count)].column = column
            entries[np.uint64(entry_count)].count = sums[column]
            entry_count += int(column >= first_word)
            sums[column] = 0
        starts[row + 1] = entry_count


@kernel
def _merge_entries(
    earlier_starts: NDArray,
    earlier_entries: NDArray,
    later_starts: NDArray,
    later_entries: NDArray,
    index_by_column: NDArray,
    starts: NDArray,
    entries: NDArray,
) -> None:
    """Add two CSR matrices into `starts` and `entries`.

    `index_by_column` has the entry where each column was last written; one before the row's start is stale.
    """
    entry_count = 0
    for row in range(len(starts) - 1):
        for index in range(earlier_starts[row], earlier_starts[row + 1]):
            entries[entry_count] = earlier_entries[index]
            index_by_column[earlier_entries[index].column] = entry_count
            entry_count += 1
        for index in range(later_starts[row], later_starts[row + 1]):
            if index_by_column[later_entries[index].column] >= starts[row]:
                entries[index_by_column[later_entries[index].column]].count += later_entries[index].count
            else:
                entries[entry_count] = later_entries[index]
                entry_count += 1
        starts[row + 1] = entry_count
