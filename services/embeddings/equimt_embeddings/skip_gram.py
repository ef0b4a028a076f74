"""The numba kernels of skip-gram with negative sampling (Mikolov et al. 2013)."""

import math

import numpy as np
from numpy.typing import NDArray

from equimt_core.jit import kernel
from equimt_embeddings.simd import (
    LANES,
    broadcast_scalar,
    load_lanes,
    multiply_add,
    prefetch,
    store_lanes,
    sum_lanes,
)
from equimt_embeddings.token_stream import LINE_END

PAIR_DTYPE = np.dtype([("word", np.int32), ("context", np.int32)])
"""The row indices of a word and of one word in its window."""
NEGATIVE_COUNT = 5
"""Negative samples for each pair. `train_pairs` is unrolled for this value."""
GROUP_SIZE = 8
"""The number of consecutive pairs that share their negative samples, which then stay in the L1 cache."""

_MAX_SCORE = np.float32(8)
_SIGMOID_STEPS = 64
"""Entries of `_SIGMOID` for each unit of score."""
_SIGMOID = 1 / (1 + np.exp(_MAX_SCORE - (np.arange(1025, dtype=np.float32) + 0.5) / _SIGMOID_STEPS))
_PREFETCH_DISTANCE = 2


@kernel
def bucket_pairs(
    rows: NDArray, blocks: NDArray, radii: NDArray, positions: NDArray, offsets: NDArray, pairs: NDArray
) -> None:
    """Write the pair of each token at `positions` and each token in its window to `pairs`, by context block.

    `rows`, `blocks` and `radii` give each token's row index, block and window radius; `rows` starts and ends with
    LINE_END. A pair goes to `pairs[offsets[block]]`, and that offset advances. An empty `pairs` only counts.
    """
    for position in positions:
        for direction in (-1, 1):
            for distance in range(1, radii[position] + 1):
                neighbor = np.uint64(position + direction * distance)
                if rows[neighbor] == LINE_END:
                    break
                block = blocks[neighbor]
                if len(pairs):
                    pair = pairs[np.uint64(offsets[block])]
                    pair.word, pair.context = rows[position], rows[neighbor]
                offsets[block] += 1


@kernel
def train_pairs(
    pairs: NDArray, negatives: NDArray, words: NDArray, contexts: NDArray, learning_rate: np.float32
) -> tuple[float, int]:
    """Take one SGD step at `learning_rate` for each of `pairs`. Return a sample's total loss and its size.

    `words` and `contexts` are [rows, width]. `negatives` holds row indices in random order, and is read
    cyclically.
    """
    width, zero = words.shape[1], broadcast_scalar(np.float32(0))
    loss, sample_size, cursor = 0.0, 0, 0
    for group_start in range(0, len(pairs), GROUP_SIZE):
        n1, n2, n3 = negatives[cursor] * width, negatives[cursor + 1] * width, negatives[cursor + 2] * width
        n4, n5 = negatives[cursor + 3] * width, negatives[cursor + 4] * width
        cursor = cursor + NEGATIVE_COUNT if cursor + 2 * NEGATIVE_COUNT <= len(negatives) else 0
        for index in range(group_start, min(group_start + GROUP_SIZE, len(pairs))):
            word, context = pairs[index].word * width, pairs[index].context * width
            next_pair = pairs[min(index + _PREFETCH_DISTANCE, len(pairs) - 1)]
            next_word, next_context = next_pair.word * width, next_pair.context * width
            next_negative = negatives[cursor + min(index - group_start, NEGATIVE_COUNT - 1)] * width

            dot0 = dot1 = dot2 = dot3 = dot4 = dot5 = zero
            for lane in range(0, width, LANES):
                x = load_lanes(words, word + lane)
                dot0 = multiply_add(x, load_lanes(contexts, context + lane), dot0)
                dot1 = multiply_add(x, load_lanes(contexts, n1 + lane), dot1)
                dot2 = multiply_add(x, load_lanes(contexts, n2 + lane), dot2)
                dot3 = multiply_add(x, load_lanes(contexts, n3 + lane), dot3)
                dot4 = multiply_add(x, load_lanes(contexts, n4 + lane), dot4)
                dot5 = multiply_add(x, load_lanes(contexts, n5 + lane), dot5)

            # Each error is the probability of the wrong label. A negative sample equal to the context is skipped.
            error0 = np.float32(1) - _compute_sigmoid(sum_lanes(dot0, zero))
            error1 = _compute_sigmoid(sum_lanes(dot1, zero)) * np.float32(n1 != context)
            error2 = _compute_sigmoid(sum_lanes(dot2, zero)) * np.float32(n2 != context)
            error3 = _compute_sigmoid(sum_lanes(dot3, zero)) * np.float32(n3 != context)
            error4 = _compute_sigmoid(sum_lanes(dot4, zero)) * np.float32(n4 != context)
            error5 = _compute_sigmoid(sum_lanes(dot5, zero)) * np.float32(n5 != context)
            if index == group_start:
                likelihood = (1 - error0) * (1 - error1) * (1 - error2) * (1 - error3) * (1 - error4)
                loss -= math.log(likelihood * (1 - error5))
                sample_size += 1

            step0, step1 = broadcast_scalar(learning_rate * error0), broadcast_scalar(-learning_rate * error1)
            step2, step3 = (
                broadcast_scalar(-learning_rate * error2),
                broadcast_scalar(-learning_rate * error3),
            )
            step4, step5 = (
                broadcast_scalar(-learning_rate * error4),
                broadcast_scalar(-learning_rate * error5),
            )
            for lane in range(0, width, LANES):
                prefetch(words, next_word + lane)
                prefetch(contexts, next_context + lane)
                prefetch(contexts, next_negative + lane)
                x = load_lanes(words, word + lane)
                updated = _update_context(contexts, context + lane, step0, x, x)
                updated = _update_context(contexts, n1 + lane, step1, x, updated)
                updated = _update_context(contexts, n2 + lane, step2, x, updated)
                updated = _update_context(contexts, n3 + lane, step3, x, updated)
                updated = _update_context(contexts, n4 + lane, step4, x, updated)
                store_lanes(words, word + lane, _update_context(contexts, n5 + lane, step5, x, updated))
    return loss, sample_size


@kernel
def _compute_sigmoid(score: np.float32) -> np.float32:
    """Look up `score`, clamped to ±_MAX_SCORE. The comparisons map NaN to a valid index."""
    score = score if score > -_MAX_SCORE else -_MAX_SCORE
    score = score if score < _MAX_SCORE else _MAX_SCORE
    return _SIGMOID[np.uint32((score + _MAX_SCORE) * np.float32(_SIGMOID_STEPS))]


@kernel
def _update_context(
    contexts: NDArray, offset: int, step: object, word: object, accumulator: object
) -> object:
    """Add `step * word` to the lanes of `contexts` at `offset`. Return `accumulator + step *` their old value."""
    context = load_lanes(contexts, offset)
    store_lanes(contexts, offset, multiply_add(step, word, context))
    return multiply_add(step, context, accumulator)
