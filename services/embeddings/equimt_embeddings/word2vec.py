"""word2vec: skip-gram with negative sampling, with the same vectors for any number of threads.

The vocabulary is partitioned into blocks of similar frequency. A tile holds the pairs of one word block and one
context block, and draws its negative samples from that context block, as in GraphVite (Zhu et al. 2019). Tiles that
share no block write to different rows, so they run concurrently without races.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.pipeline.stage import StageContext
from equimt_embeddings.checkpoint import Checkpointer
from equimt_embeddings.glove_parameters import allocate_aligned, create_divergence_error
from equimt_embeddings.settings import EmbeddingSettings
from equimt_embeddings.simd import LANES
from equimt_embeddings.skip_gram import PAIR_DTYPE, bucket_pairs, train_pairs
from equimt_embeddings.tiles import BlockLayout
from equimt_embeddings.token_stream import LINE_END, Corpus, create_no_pairs_error

SUBSAMPLING_THRESHOLD = 1e-3
_MIN_SUBSAMPLING_COUNT = 10
"""A lower bound on the threshold as a count, so that subsampling does not discard a very short text."""
NEGATIVE_EXPONENT = 0.75
FINAL_LEARNING_RATE_SCALE = 0.002
MAX_BLOCK_COUNT = 8
"""Also the maximum number of threads that train at once."""
_MIN_BLOCK_SIZE = 256
_NEGATIVE_TABLE_ENTRIES_PER_WORD = 64
_CHUNK_TOKENS_TIMES_WINDOW = 1 << 21
"""Bounds the number of pairs that are in memory at once."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive tokens after subsampling. All arrays are [tokens]."""

    rows: NDArray[np.int32]
    blocks: NDArray[np.uint8]
    radii: NDArray[np.int16]

    def build_tiles(self, block_count: int, word_block: int) -> list[NDArray]:
        """Return the pairs whose word is in `word_block`, as one array for each of `block_count` context blocks."""
        positions = np.flatnonzero(self.blocks == word_block)
        scan = partial(bucket_pairs, self.rows, self.blocks, self.radii, positions)
        counts = np.zeros(block_count, np.int64)
        scan(counts, np.empty(0, PAIR_DTYPE))
        ends, pairs = counts.cumsum(), np.empty(counts.sum(), PAIR_DTYPE)
        scan(ends - counts, pairs)
        return np.split(pairs, ends[:-1])


class SkipGram:
    """The word and context matrices, each [layout.rows, width], and the sampling tables of `corpus`."""

    def __init__(self, corpus: Corpus, settings: EmbeddingSettings) -> None:
        self.corpus, self.settings = corpus, settings
        word_count, generator = len(corpus.words), np.random.default_rng(settings.seed)
        self.layout = BlockLayout(word_count, min(max(word_count // _MIN_BLOCK_SIZE, 1), MAX_BLOCK_COUNT))
        self.row_by_rank = self.layout.compute_row_indices()

        shape = (self.layout.row_count, math.ceil(settings.dim / LANES) * LANES)
        self.words, self.contexts = allocate_aligned(shape), allocate_aligned(shape)
        generator.random(dtype=np.float32, out=self.words)
        self.words -= 0.5
        self.words *= 2 / settings.dim
        self.words[:, settings.dim :] = self.contexts[:] = 0

        # The extra last entry is indexed by LINE_END, which is always retained.
        self.keep_probability = np.ones(self.layout.row_count + 1, np.float32)
        ratio = max(SUBSAMPLING_THRESHOLD * corpus.counts.sum(), _MIN_SUBSAMPLING_COUNT) / corpus.counts
        self.keep_probability[self.row_by_rank] = np.sqrt(ratio) + ratio
        self.negatives = [
            self._build_negative_table(block, generator) for block in range(self.layout.block_count)
        ]

    def _build_negative_table(self, block: int, generator: np.random.Generator) -> NDArray[np.int32]:
        """Return the rows of `block` in random order, each repeated in proportion to count ** NEGATIVE_EXPONENT."""
        ranks = slice(block, None, self.layout.block_count)
        weights = self.corpus.counts[ranks] ** NEGATIVE_EXPONENT
        repeats = np.ceil(weights / weights.mean() * _NEGATIVE_TABLE_ENTRIES_PER_WORD).astype(np.intp)
        return generator.permutation(self.row_by_rank[ranks].repeat(repeats))

    def _iterate_chunks(self, generator: np.random.Generator) -> Iterator[tuple[Chunk, int]]:
        """Yield each subsampled chunk of the corpus, with its number of words before subsampling."""
        max_tokens = _CHUNK_TOKENS_TIMES_WINDOW // max(self.settings.window, 8)
        token_batches = self.corpus.iterate_token_batches(self.row_by_rank)
        for batch in itertools.batched(token_batches, 8, strict=False):
            tokens = np.concatenate(batch)
            for start in range(0, len(tokens), max_tokens):
                rows = np.pad(tokens[start : start + max_tokens], 1, constant_values=LINE_END)
                word_count = int(np.count_nonzero(rows != LINE_END))
                rows = rows[generator.random(len(rows), np.float32) < self.keep_probability[rows]]
                radii = generator.integers(1, self.settings.window, len(rows), np.int16, endpoint=True)
                # LINE_END gets block 255, which has no tile.
                yield Chunk(rows, (rows // self.layout.block_size).astype(np.uint8), radii), word_count

    def train_epoch(
        self, epoch: int, pool: Executor, report_progress: Callable[[float], None]
    ) -> float | None:
        """Return the mean loss of a sample of the pairs of `epoch`, or None if it has no pairs.

        `report_progress` receives the completed fraction of all epochs. The learning rate decays linearly with it.
        The tiles are built and trained in `pool`.
        """
        generator = np.random.default_rng([self.settings.seed, epoch])
        block_count, blocks = self.layout.block_count, range(self.layout.block_count)
        fraction_per_word = 1 / (self.settings.epochs * int(self.corpus.counts.sum()))
        fraction, totals = epoch / self.settings.epochs, np.zeros(2)
        for chunk, word_count in self._iterate_chunks(generator):
            tiles = list(pool.map(partial(chunk.build_tiles, block_count), blocks))
            for shift in generator.permutation(block_count).tolist():
                rate = np.float32(self.settings.learning_rate * max(1 - fraction, FINAL_LEARNING_RATE_SCALE))
                futures = []
                for word_block in blocks:
                    context_block = (word_block + shift) % block_count
                    table = self.negatives[context_block]
                    negatives = table[generator.integers(len(table) // 2) :]
                    pairs = tiles[word_block][context_block]
                    futures.append(
                        pool.submit(train_pairs, pairs, negatives, self.words, self.contexts, rate)
                    )
                totals += np.sum([future.result() for future in futures], axis=0)
                fraction += word_count * fraction_per_word / block_count
            report_progress(fraction)
        return float(totals[0] / totals[1]) if totals[1] else None


def train_word2vec(
    corpus: Corpus, settings: EmbeddingSettings, context: StageContext
) -> tuple[NDArray[np.float32], dict[str, Any]]:
    """Return the word vectors of `corpus` by rank, [words, dim], and the training metadata.

    `settings` has the hyperparameters. `context` provides the threads, checkpoints and progress callback.
    """
    model = SkipGram(corpus, settings)
    checkpointer = Checkpointer([model.words, model.contexts], settings, corpus.checksum, context)
    losses = checkpointer.restore()

    def report_progress(fraction: float) -> None:
        total = settings.epochs * corpus.token_count
        context.progress(
            min(round(fraction * total), total), total, f"epoch {len(losses) + 1}/{settings.epochs}"
        )

    epoch_seconds = context.record.setdefault("epoch_seconds", [])
    with ThreadPoolExecutor(min(context.threads, model.layout.block_count)) as pool:
        for epoch in range(len(losses), settings.epochs):
            start = time.perf_counter()
            losses.append(model.train_epoch(epoch, pool, report_progress))
            epoch_seconds.append(round(time.perf_counter() - start, 4))
            if not math.isfinite(model.words.max() - model.words.min()):
                raise create_divergence_error(epoch, settings)
            checkpointer.save_if_due(losses)
    if not any(losses):
        raise create_no_pairs_error(context.inputs["text"], settings.min_count)
    return model.words[model.row_by_rank, : settings.dim], {"epoch_losses": losses}
