"""Debiasing that preserves grammatical gender, following Zhou et al. (2019).

Only the social component of the gender direction is modified. It is projected out of neutral words, and a pair
such as médica/médico is shifted along it until both projections have the same magnitude.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import normalize_rows
from equimt_debias.vectors.hard import neutralize
from equimt_debias.vectors.method_input import MethodInput
from equimt_gender.gender_direction import (
    compute_grammatical_direction,
    compute_social_direction,
    get_inanimate_noun_vectors,
)


def debias(method_input: MethodInput) -> dict[str, Any]:
    """Debias `method_input.vectors` in place along the social direction, and return the report fields."""
    grammatical = compute_grammatical_direction(
        *get_inanimate_noun_vectors(method_input.vectors, method_input.word_lists)
    )
    social = compute_social_direction(method_input.direction, grammatical)
    pairs = method_input.find_pair_rows()
    neutralize(method_input.vectors.matrix, social, method_input.neutral_mask)
    center_pairs(method_input.vectors.matrix, social, pairs)
    return {
        "centred_pairs": len(pairs),
        "grammatical_cosine": round(float(method_input.direction @ grammatical), 4),
    }


def center_pairs(matrix: NDArray[np.float32], direction: NDArray, pairs: list[tuple[int, int]]) -> None:
    """Shift each of `pairs` in `matrix`, [words, dim], to opposite projections on `direction`, [dim].

    The difference between the two projections is preserved.
    """
    rows = np.array(pairs, np.intp)
    pair_vectors = matrix[rows].astype(np.float64)  # [pairs, 2, dim]
    projections = pair_vectors @ direction
    orthogonal_parts = normalize_rows(pair_vectors - projections[..., None] * direction)
    projections = (projections - projections.mean(1, keepdims=True))[..., None]
    matrix[rows] = projections * direction + np.sqrt((1 - projections**2).clip(0)) * orthogonal_parts
