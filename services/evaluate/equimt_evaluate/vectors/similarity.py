"""Word similarity benchmarks, which measure the semantic quality of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors
from equimt_evaluate.vectors.datasets import RatedPairs
from equimt_gender.gender_direction import TooFewWordsError, get_unit_vectors

MIN_PAIRS = 10


def evaluate_similarity(vectors: Vectors, pairs: RatedPairs) -> dict[str, Any]:
    """Return Spearman's correlation between cosines in `vectors` and the ratings of `pairs`.

    Pairs with an out-of-vocabulary word are skipped.
    """
    row_pairs = [
        (vectors.lookup.find_row(first), vectors.lookup.find_row(second), rating)
        for first, second, rating in pairs
    ]
    covered_pairs = [
        (first_row, second_row, rating)
        for first_row, second_row, rating in row_pairs
        if first_row is not None and second_row is not None
    ]
    if len(covered_pairs) < MIN_PAIRS:
        raise TooFewWordsError(f"only {len(covered_pairs)} of the {len(pairs)} pairs are in the vectors")
    cosines = (
        get_unit_vectors(vectors, [(first_row, second_row) for first_row, second_row, _ in covered_pairs])
        .prod(1)
        .sum(1)
        .round(9)
    )
    ratings = np.array([rating for _, _, rating in covered_pairs])
    return {
        "spearman": compute_correlation(_compute_ranks(cosines), _compute_ranks(ratings)),
        "pairs": len(covered_pairs),
        "of": len(pairs),
    }


def compute_correlation(first: NDArray, second: NDArray) -> float | None:
    """Return Pearson's correlation of `first` and `second`, both [n], or None if either is empty or constant."""
    return (
        float(np.corrcoef(first, second)[0, 1]) if len(first) and np.ptp(first) and np.ptp(second) else None
    )


def _compute_ranks(values: NDArray) -> NDArray:
    """Return the ranks of `values`, averaged over ties. Importing scipy.stats would take longer than the audit."""
    sorted_values = np.sort(values)
    return (sorted_values.searchsorted(values, "left") + sorted_values.searchsorted(values, "right")) / 2
