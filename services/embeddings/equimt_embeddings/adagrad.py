"""The AdaGrad updates of GloVe (Pennington et al. 2014) for one tile."""

import math

import numpy as np
from numpy.typing import NDArray

from equimt_core.jit import kernel
from equimt_embeddings.simd import (
    LANES,
    broadcast_scalar,
    clip_lanes,
    load_lanes,
    multiply_add,
    prefetch,
    store_lanes,
    sum_lanes,
)

WIDTH_MULTIPLE = 2 * LANES
"""Vectors are padded to a multiple of this width. The columns beyond `dim` are always zero."""
STATE_DTYPE = np.dtype(
    [("bias", np.float32), ("bias_squares", np.float32), ("squares", np.float32), ("kind", np.int32)]
)
"""The state of one vector: its bias, AdaGrad's accumulators (one for the whole vector) and rule index."""
RULE_SIZE = 4 * LANES
"""Floats in a GN-GloVe rule, which sets the first lanes to clip(x * scale + shift, low, high) after an update."""
_PREFETCH_DISTANCE = 4
"""The number of cells by which prefetching runs ahead."""


@kernel
def train_tile(
    cells: NDArray,
    row_vectors: NDArray,
    row_states: NDArray,
    column_vectors: NDArray,
    column_states: NDArray,
    rules: NDArray,
    learning_rate: np.float32,
    dim: int,
) -> float:
    """Take one AdaGrad step for each of `cells`, and return the sum of f(X) error^2 / 2.

    `row_vectors` and `column_vectors` are [block size, padded dim], `row_states` and `column_states` are [block
    size], and the two roles are symmetric. `rules` is applied after each step unless it is empty. A
    `learning_rate` of 0 only computes the loss.
    """
    width = row_vectors.shape[1]
    inverse_dim, zero = np.float32(1 / dim), broadcast_scalar(np.float32(0))
    loss = 0.0
    for index in range(len(cells)):
        cell, next_cell = cells[index], cells[min(index + _PREFETCH_DISTANCE, len(cells) - 1)]
        row_offset, column_offset = cell.row * width, cell.column * width
        next_row_offset, next_column_offset = next_cell.row * width, next_cell.column * width
        dot0 = dot1 = row_square0 = row_square1 = column_square0 = column_square1 = zero
        for lane in range(0, width, WIDTH_MULTIPLE):
            for cache_line in range(0, WIDTH_MULTIPLE, LANES):
                prefetch(row_vectors, next_row_offset + lane + cache_line)
                prefetch(column_vectors, next_column_offset + lane + cache_line)
            x, y = (
                load_lanes(row_vectors, row_offset + lane),
                load_lanes(column_vectors, column_offset + lane),
            )
            dot0, row_square0, column_square0 = (
                multiply_add(x, y, dot0),
                multiply_add(x, x, row_square0),
                multiply_add(y, y, column_square0),
            )
            x, y = (
                load_lanes(row_vectors, row_offset + lane + LANES),
                load_lanes(column_vectors, column_offset + lane + LANES),
            )
            dot1, row_square1, column_square1 = (
                multiply_add(x, y, dot1),
                multiply_add(x, x, row_square1),
                multiply_add(y, y, column_square1),
            )

        row_state, column_state = row_states[cell.row], column_states[cell.column]
        error = sum_lanes(dot0, dot1) + (row_state.bias + column_state.bias - cell.log)
        gradient = cell.weight * error
        loss += gradient * error
        if not learning_rate:
            continue
        step = gradient * learning_rate
        row_step = broadcast_scalar(gradient * (-learning_rate / math.sqrt(row_state.squares)))
        column_step = broadcast_scalar(gradient * (-learning_rate / math.sqrt(column_state.squares)))
        for lane in range(0, width, LANES):
            x, y = (
                load_lanes(row_vectors, row_offset + lane),
                load_lanes(column_vectors, column_offset + lane),
            )
            store_lanes(row_vectors, row_offset + lane, multiply_add(row_step, y, x))
            store_lanes(column_vectors, column_offset + lane, multiply_add(column_step, x, y))

        row_state.squares += step * step * inverse_dim * sum_lanes(column_square0, column_square1)
        column_state.squares += step * step * inverse_dim * sum_lanes(row_square0, row_square1)
        row_state.bias -= gradient / math.sqrt(row_state.bias_squares)
        column_state.bias -= gradient / math.sqrt(column_state.bias_squares)
        row_state.bias_squares += gradient * gradient
        column_state.bias_squares += gradient * gradient
        if len(rules):
            _apply_rule(rules, row_state.kind * RULE_SIZE, row_vectors, row_offset)
            _apply_rule(rules, column_state.kind * RULE_SIZE, column_vectors, column_offset)
    return loss / 2


@kernel
def _apply_rule(rules: NDArray, rule_offset: int, vectors: NDArray, vector_offset: int) -> None:
    transformed = multiply_add(
        load_lanes(vectors, vector_offset),
        load_lanes(rules, rule_offset),
        load_lanes(rules, rule_offset + LANES),
    )
    store_lanes(
        vectors,
        vector_offset,
        clip_lanes(
            transformed,
            load_lanes(rules, rule_offset + 2 * LANES),
            load_lanes(rules, rule_offset + 3 * LANES),
        ),
    )
