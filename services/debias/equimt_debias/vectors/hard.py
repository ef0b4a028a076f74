"""Hard debiasing (Bolukbasi et al. 2016): neutralise, then equalise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import normalize_rows
from equimt_debias.vectors.method_input import MethodInput

ELEMENTS_PER_BLOCK = 1 << 17


def iterate_row_blocks(matrix: NDArray[np.float32]) -> Iterator[tuple[slice, NDArray[np.float32]]]:
    """Yield the row slice and the view of each block of consecutive rows of `matrix`, [rows, dim]."""
    rows_per_block = max(1, ELEMENTS_PER_BLOCK // matrix.shape[1])
    for start in range(0, len(matrix), rows_per_block):
        yield slice(start, start + rows_per_block), matrix[start : start + rows_per_block]


def debias(method_input: MethodInput) -> dict[str, Any]:
    """Neutralize and equalize `method_input.vectors` in place, and return the report fields."""
    pairs = method_input.find_pair_rows()
    neutralize(method_input.vectors.matrix, method_input.direction, method_input.neutral_mask)
    equalize(method_input.vectors.matrix, method_input.direction, pairs)
    return {"equalized_pairs": len(pairs)}


def neutralize(matrix: NDArray[np.float32], direction: NDArray, neutral_mask: NDArray[np.bool_]) -> None:
    """Project `direction`, [dim], out of the rows of `matrix`, [words, dim], in `neutral_mask`, [words].

    All rows are then normalized, in place.
    """
    direction = direction.astype(np.float32)
    for row_slice, rows in iterate_row_blocks(matrix):
        # twice as fast as np.outer
        rows -= np.dot((rows @ direction * neutral_mask[row_slice])[:, None], direction[None])
        normalize_rows(rows, out=rows)


def equalize(matrix: NDArray[np.float32], direction: NDArray, pairs: list[tuple[int, int]]) -> None:
    """Set each of `pairs` in `matrix`, [words, dim], to m ± sqrt(1 - |m|²) u.

    u is `direction`, [dim], and m is the mean of the pair with u projected out.
    """
    for rows in _merge_overlapping_pairs(pairs):
        group = matrix[rows].astype(np.float64)
        mean = group.mean(0)
        # The sign comes from each word's projection, because word lists order their pairs inconsistently.
        signs = np.where((group - mean) @ direction > 0, 1.0, -1.0)
        mean -= (mean @ direction) * direction
        matrix[rows] = mean + np.outer(signs * np.sqrt(max(0.0, 1 - float(mean @ mean))), direction)


def _merge_overlapping_pairs(pairs: list[tuple[int, int]]) -> list[list[int]]:
    """Merge pairs that share a word (her/his, her/him), since equalizing one would undo the other."""
    group_by_row: dict[int, frozenset[int]] = {}
    for pair in pairs:
        merged = frozenset(pair).union(*(group_by_row.get(row, ()) for row in pair))
        group_by_row.update(dict.fromkeys(merged, merged))
    return [sorted(group) for group in dict.fromkeys(group_by_row.values())]
