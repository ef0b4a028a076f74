"""Shuffle and batch the training data. The order depends only on the seed, not on the variant or hardware."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from equimt_nmt.dataset import SentencePairs, TokenizedCorpus

SHUFFLE_BUFFER_BLOCKS = 256
"""The number of randomly selected corpus blocks that are held in memory and shuffled together."""
SORT_WINDOW_TOKENS = 32_768
"""Pairs are sorted by length in windows of about this many tokens, to minimise attention padding."""


class DataPosition(NamedTuple):
    """A resumable position in the batch stream: the epoch, shuffle buffer and batch indices."""

    epoch: int = 0
    pool: int = 0
    batch: int = 0


def iterate_batches(
    corpus: TokenizedCorpus, batch_tokens: int, seed: int, start: DataPosition
) -> Iterator[tuple[SentencePairs, DataPosition]]:
    """Yield batches of about `batch_tokens` from `corpus` indefinitely, beginning at `start`.

    Each batch is paired with the position of the next one. `seed` determines the order.
    """
    for epoch in count(start.epoch):
        blocks = np.random.default_rng([seed, epoch]).permutation(corpus.block_count)
        for pool_index, pool_blocks in enumerate(
            np.array_split(blocks, -(-corpus.block_count // SHUFFLE_BUFFER_BLOCKS))
        ):
            if (epoch, pool_index) < start[:2]:
                continue
            pairs, generator = (
                corpus.read_blocks(np.sort(pool_blocks)),
                np.random.default_rng([seed, epoch, pool_index + 1]),
            )
            groups = _group_into_batches(pairs.sizes, batch_tokens, generator)
            for index in range(start.batch if (epoch, pool_index) == start[:2] else 0, len(groups)):
                yield pairs.select(groups[index]), DataPosition(epoch, pool_index, index + 1)


def _group_into_batches(
    sizes: np.ndarray, batch_tokens: int, generator: np.random.Generator
) -> list[np.ndarray]:
    random_groups = _split_evenly(
        generator.permutation(len(sizes)), sizes, max(1, round(sizes.sum() / batch_tokens))
    )
    batches_per_window = max(1, SORT_WINDOW_TOKENS // batch_tokens)
    groups = []
    for start in range(0, len(random_groups), batches_per_window):
        window = random_groups[start : start + batches_per_window]
        groups += _split_evenly(_sort_by_size(np.concatenate(window), sizes), sizes, len(window))
    return [groups[index] for index in generator.permutation(len(groups)) if len(groups[index])]


def split_by_length(pairs: SentencePairs, group_count: int) -> list[np.ndarray]:
    """Split the indices of `pairs` into `group_count` length-sorted groups of about equal tokens, possibly empty."""
    return _split_evenly(_sort_by_size(np.arange(len(pairs)), pairs.sizes), pairs.sizes, group_count)


def _sort_by_size(indices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return indices[np.argsort(sizes[indices], kind="stable")]


def _split_evenly(indices: np.ndarray, sizes: np.ndarray, group_count: int) -> list[np.ndarray]:
    total_size = sizes[indices].sum()
    boundaries = np.searchsorted(
        np.cumsum(sizes[indices]), np.arange(group_count + 1) * total_size // group_count, side="right"
    )
    return [indices[start:end] for start, end in pairwise(boundaries)]
