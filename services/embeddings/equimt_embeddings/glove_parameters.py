"""The parameters of a GloVe model, and the parallel training loop over tiles."""

import itertools
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import EquimtError
from equimt_embeddings.adagrad import STATE_DTYPE, WIDTH_MULTIPLE, train_tile
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.tiles import BlockLayout, Tiles

NO_RULES = np.zeros(0, np.float32)
_LOSS_SAMPLE_SIZE = 1_000_000


class GloveModel:
    """GloVe parameters: `vectors[0]` has the word vectors and `vectors[1]` the context vectors.

    Each is [blocks, block size, padded dim], in the row order of `layout`.
    """

    def __init__(self, layout: BlockLayout, settings: EmbeddingSettings, thread_count: int) -> None:
        self.layout, self.settings, self.thread_count = layout, settings, thread_count
        shape = (
            layout.block_count,
            layout.block_size,
            math.ceil(settings.dim / WIDTH_MULTIPLE) * WIDTH_MULTIPLE,
        )
        self.vectors = [allocate_aligned(shape), allocate_aligned(shape)]
        self.states = np.zeros((2, *shape[:2]), STATE_DTYPE)
        self.states["squares"] = self.states["bias_squares"] = 1
        blocks = list(itertools.chain(*self.vectors))
        with ThreadPoolExecutor(thread_count) as pool:
            list(
                pool.map(
                    self._initialize_block, blocks, np.random.default_rng(settings.seed).spawn(len(blocks))
                )
            )

    def _initialize_block(self, block: NDArray[np.float32], generator: np.random.Generator) -> None:
        generator.random(dtype=np.float32, out=block)
        block -= 0.5
        block /= self.settings.dim
        block[:, self.settings.dim :] = 0

    def get_matrix(self, matrix_index: int) -> NDArray[np.float32]:
        """Return a view, [rows, dim], of the word vectors (`matrix_index` 0) or the context vectors (1)."""
        return self.vectors[matrix_index].reshape(self.layout.row_count, -1)[:, : self.settings.dim]

    def train_epoch(
        self, tiles: Tiles, epoch: int, rules: NDArray, report_progress: Callable[[float], None]
    ) -> float:
        """Train on all `tiles` in the order of `epoch`, applying `rules` after each update. Return the mean loss.

        A tile waits only for earlier tiles that share a block with it, so the result equals that of sequential
        execution. `report_progress` receives the completed fraction.
        """
        schedule = _build_schedule(
            self.layout.block_count, np.random.default_rng([self.settings.seed, epoch])
        )
        losses = np.zeros(len(schedule))
        completed_rounds = np.zeros(self.layout.block_count, int).tolist()  # indexed by block
        round_completed, stop_event, schedule_indices = (
            threading.Condition(),
            threading.Event(),
            itertools.count(),
        )

        def train_tiles(is_main_thread: bool) -> None:
            try:
                while (schedule_index := next(schedule_indices)) < len(schedule):
                    round_index, row, column = schedule[schedule_index]
                    cells = tiles[row, column]
                    with round_completed:
                        while (
                            min(completed_rounds[row], completed_rounds[column]) < round_index
                            and not stop_event.is_set()
                        ):
                            round_completed.wait()
                    if stop_event.is_set():
                        return
                    losses[schedule_index] = self._train_block_pair(
                        cells, row, column, rules, self.settings.learning_rate
                    )
                    if not math.isfinite(losses[schedule_index]):
                        raise create_divergence_error(epoch, self.settings)
                    with round_completed:
                        completed_rounds[row] = completed_rounds[column] = round_index + 1
                        round_completed.notify_all()
                    if is_main_thread:
                        report_progress(schedule_index / len(schedule))
            except BaseException:
                with round_completed:
                    stop_event.set()
                    round_completed.notify_all()
                raise

        with ThreadPoolExecutor(self.thread_count) as pool:
            futures = [
                pool.submit(train_tiles, False)
                for _ in range(min(self.thread_count, self.layout.block_count // 2) - 1)
            ]
            train_tiles(True)
            for future in futures:
                future.result()
        return float(losses.sum() / tiles.cell_count)

    def compute_loss(self, tiles: Tiles) -> float:
        """Return the mean of f(X) error^2 / 2 over about a million evenly spaced cells of `tiles`."""
        stride = math.ceil(tiles.cell_count / _LOSS_SAMPLE_SIZE)

        def compute_block_loss(block: int) -> tuple[float, int]:
            loss, cell_count = 0.0, 0
            for column in range(block, self.layout.block_count):
                cells = tiles[block, column][(block + column) % stride :: stride].copy()
                loss += self._train_block_pair(cells, block, column, NO_RULES, 0.0)
                cell_count += len(cells) * (1 if block == column else 2)
            return loss, cell_count

        with ThreadPoolExecutor(self.thread_count) as pool:
            losses, cell_counts = zip(
                *pool.map(compute_block_loss, range(self.layout.block_count)), strict=True
            )
        return sum(losses) / sum(cell_counts)

    def _train_block_pair(
        self, cells: NDArray, row: int, column: int, rules: NDArray, learning_rate: float
    ) -> float:
        loss = 0.0
        for matrix_index in (0,) if row == column else (0, 1):
            rows = self.vectors[matrix_index][row], self.states[matrix_index, row]
            columns = self.vectors[1 - matrix_index][column], self.states[1 - matrix_index, column]
            loss += train_tile(cells, *rows, *columns, rules, np.float32(learning_rate), self.settings.dim)
        return loss

    def finalize_vectors(self) -> NDArray[np.float32]:
        """Return the sum of the word and context vectors by rank, [words, dim].

        The sum is computed in place to save memory, so the model is unusable afterwards.
        """
        np.add(self.vectors[0], self.vectors.pop(), out=self.vectors[0])
        return self.get_matrix(0)[self.layout.compute_row_indices()]


def create_divergence_error(epoch: int, settings: EmbeddingSettings) -> EquimtError:
    """Return the error for a non-finite loss in the zero-based `epoch`, quoting the rate in `settings`."""
    return EquimtError(
        f"training diverged in epoch {epoch + 1} of {settings.epochs}: the loss is not finite. "
        f"Try a learning rate below {settings.learning_rate:g}"
    )


def _build_schedule(block_count: int, generator: np.random.Generator) -> list[list[int]]:
    """Return (round, row, column) for every tile. A round pairs each block with one block, possibly itself."""
    rounds, rows = np.divmod(np.arange(block_count * block_count), block_count)
    columns = (generator.permutation(block_count)[rounds] - rows) % block_count
    return np.column_stack([rounds, rows, columns])[rows <= columns].tolist()


def allocate_aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Return an uninitialised, 64-byte aligned array of `shape`, so that no 16-float load spans two cache lines."""
    buffer = np.empty(math.prod(shape) + 16, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)
