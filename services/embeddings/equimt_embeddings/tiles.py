"""The co-occurrence matrix, partitioned into tiles.

Words are assigned to blocks round-robin by rank, so all blocks have a similar frequency distribution. A tile has
the cells of one pair of blocks. Its vectors fit in the CPU cache, and tiles that share no block can be trained
concurrently. Only tiles on and above the diagonal are stored; an off-diagonal tile also serves as its transpose.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from equimt_core.jit import kernel
from equimt_core.progress import Progress
from equimt_embeddings.cooccurrence import (
    ENTRY_DTYPE,
    FIXED_POINT_SCALE,
    IndexedChunk,
    SparseRows,
    iterate_chunks,
    merge_rows,
)
from equimt_embeddings.memory_budget import MemoryBudget, SpillBuffer, StoredArray
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.token_stream import Corpus

CELL_DTYPE = np.dtype(
    [("row", np.uint16), ("column", np.uint16), ("log", np.float32), ("weight", np.float32)]
)
"""The row and column indices within the tile's two blocks, log X and f(X)."""
_TARGET_CELLS_PER_TILE = 30_000
_MAX_BLOCK_SIZE = 8192
_STRIP_FLOATS = 4096
"""A tile is trained in strips of rows of this many floats, which fit in the L1 cache."""


@dataclass(frozen=True)
class BlockLayout:
    """The round-robin assignment of `word_count` words to `block_count` blocks of matrix rows."""

    word_count: int
    block_count: int

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> BlockLayout:
        """Choose a layout from `corpus` only, so that the vectors are independent of threads and memory."""
        word_count = len(corpus.words)
        estimated_cell_count = min(3 * corpus.token_count, word_count**2 / 4)
        return cls(
            word_count,
            math.ceil(
                max(math.sqrt(estimated_cell_count / _TARGET_CELLS_PER_TILE), word_count / _MAX_BLOCK_SIZE)
            ),
        )

    @property
    def block_size(self) -> int:
        """The number of rows in a block. The last row of some blocks is padding."""
        return math.ceil(self.word_count / self.block_count)

    @property
    def row_count(self) -> int:
        """The total number of rows, including padding."""
        return self.block_count * self.block_size

    def compute_row_indices(self) -> NDArray[np.int32]:
        """Return the row index of each word by rank, [words]."""
        row_in_block, block = np.divmod(np.arange(self.word_count, dtype=np.int32), self.block_count)
        return block * self.block_size + row_in_block


@dataclass(frozen=True)
class Tiles:
    """The non-zero cells of the co-occurrence matrix, indexed by (row block, column block)."""

    layout: BlockLayout
    cells: dict[int, StoredArray]
    """The cells of each row block, in tile order."""
    starts: NDArray[np.int64]
    """The offset of each tile in its row block's cells, [blocks, blocks + 1]."""

    def __getitem__(self, blocks: tuple[int, int]) -> NDArray:
        row, column = blocks
        return self.cells[row][self.starts[row, column] : self.starts[row, column + 1]]

    @property
    def cell_count(self) -> int:
        """The number of non-zero cells in the full symmetric matrix."""
        sizes = np.diff(self.starts)
        return int(2 * sizes.sum() - sizes.trace())


def count_tiles(
    corpus: Corpus,
    settings: EmbeddingSettings,
    spill_buffer: SpillBuffer,
    budget: MemoryBudget,
    progress: Progress,
) -> Tiles:
    """Count the co-occurrences of `corpus` with the window in `settings`, and return them as shuffled tiles.

    Arrays are held in `spill_buffer`, `budget` limits chunk size and threads, and `progress` reports both phases.
    """
    layout = BlockLayout.from_corpus(corpus)
    partial_counts: list[list[tuple[StoredArray, StoredArray]]] = [[] for _ in range(layout.block_count)]
    tiles = Tiles(layout, {}, np.zeros((layout.block_count, layout.block_count + 1), np.int64))

    def count_block(chunk: IndexedChunk, block: int) -> int:
        rows = chunk.count_cooccurrences(block * layout.block_size, layout.block_size)
        partial_counts[block].append(
            (spill_buffer.store_array(rows.starts), spill_buffer.store_array(rows.entries))
        )
        return rows.entries.nbytes + ENTRY_DTYPE.itemsize * layout.row_count

    def merge_partial_counts(partials: list[tuple[StoredArray, StoredArray]]) -> SparseRows:
        if len(partials) == 1:
            return SparseRows(*map(spill_buffer.release_array, partials.pop()))
        second_half = [partials.pop() for _ in range(len(partials) // 2)][::-1]
        return merge_rows(merge_partial_counts(partials), merge_partial_counts(second_half), layout.row_count)

    def tile_block(block: int) -> int:
        cells, tiles.starts[block] = _build_block_tiles(
            merge_partial_counts(partial_counts[block]), block, layout, settings
        )
        tiles.cells[block] = spill_buffer.store_array(cells)
        return 3 * cells.nbytes

    # Line ends also occupy positions.
    counted_tokens, chunk_size = 0, min(budget.chunk_tokens, 2 * corpus.token_count)
    for tokens in iterate_chunks(
        corpus.iterate_token_batches(layout.compute_row_indices()), settings.window, chunk_size
    ):
        for _ in _map_blocks(
            partial(count_block, IndexedChunk(tokens, settings.window, layout.row_count)), layout, budget
        ):
            counted_tokens += len(tokens) // layout.block_count
            progress(min(counted_tokens, corpus.token_count), corpus.token_count, "counting")
    del tokens
    for completed_count, _ in enumerate(_map_blocks(tile_block, layout, budget), 1):
        progress(completed_count, layout.block_count, "shuffling")
    return tiles


def _map_blocks(
    process_block: Callable[[int], int], layout: BlockLayout, budget: MemoryBudget
) -> Iterator[int]:
    """Yield `process_block(block)`, the bytes it used, for each block.

    Block 0 uses the most memory, so it runs first and determines the thread count.
    """
    yield (max_bytes := process_block(0))
    with ThreadPoolExecutor(budget.compute_thread_count(max_bytes)) as pool:
        yield from pool.map(process_block, range(1, layout.block_count))


def _build_block_tiles(
    rows: SparseRows, block: int, layout: BlockLayout, settings: EmbeddingSettings
) -> tuple[NDArray, NDArray]:
    strip_count = math.ceil(layout.block_size / max(_STRIP_FLOATS // settings.dim, 8))
    cells = np.empty(len(rows.entries), CELL_DTYPE)
    starts = np.zeros(layout.block_count * strip_count + 2, np.int64)
    seed = int(np.random.default_rng([settings.seed, block]).integers(2**63))
    _sort_and_shuffle_cells(*rows, layout.block_size, strip_count, settings.x_max, seed, starts, cells)
    return cells, starts[:-1:strip_count]


@kernel
def _sort_and_shuffle_cells(
    row_starts: NDArray,
    entries: NDArray,
    block_size: int,
    strip_count: int,
    x_max: float,
    random_state: int,
    starts: NDArray,
    cells: NDArray,
) -> None:
    """Counting-sort `entries` into `cells` by tile and strip, then shuffle the cells of each strip.

    `row_starts` [block_size + 1] has the offsets of the rows in `entries` [cells]. `starts` [strips + 2] must be zero
    and receives the offsets of the strips in `cells`.
    """
    for row in range(block_size):
        for index in range(row_starts[row], row_starts[row + 1]):
            starts[
                np.uint32(entries[index].column) // np.uint32(block_size) * strip_count
                + row % strip_count
                + 2
            ] += 1
    for strip in range(1, len(starts)):
        starts[strip] += starts[strip - 1]
    for row in range(block_size):
        for index in range(row_starts[row], row_starts[row + 1]):
            tile = int(np.uint32(entries[index].column) // np.uint32(block_size))
            strip = tile * strip_count + row % strip_count + 1
            cell = cells[starts[strip]]
            starts[strip] += 1
            count = np.float32(entries[index].count * (1 / FIXED_POINT_SCALE))
            count_ratio = min(count / np.float32(x_max), np.float32(1))
            cell.row = row
            cell.column = entries[index].column - tile * block_size
            cell.log = math.log(count)
            cell.weight = math.sqrt(count_ratio * math.sqrt(count_ratio))
    for strip in range(len(starts) - 2):
        for index in range(starts[strip] + 1, starts[strip + 1]):
            random_state = (
                random_state * 6364136223846793005 + 1442695040888963407
            )  # Knuth's LCG, modulo 2**64
            current_cell = cells[index]
            swap_target = cells[
                starts[strip] + ((random_state >> 33 & 0x7FFFFFFF) * (index - starts[strip] + 1) >> 31)
            ]
            current_cell.row, swap_target.row = swap_target.row, current_cell.row
            current_cell.column, swap_target.column = swap_target.column, current_cell.column
            current_cell.log, swap_target.log = swap_target.log, current_cell.log
            current_cell.weight, swap_target.weight = swap_target.weight, current_cell.weight
