"""Soft debiasing (Bolukbasi et al. 2016): one linear map T is applied to all words.

T minimizes  mean over words v, w of (Tv·Tw - v·w)²  +  strength × mean over neutral words n of (Tn·Tu)².
The paper uses sums. Means make the effect of `strength` independent of the vocabulary size.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import normalize_rows
from equimt_debias.vectors.hard import iterate_row_blocks
from equimt_debias.vectors.method_input import MethodInput


def debias(method_input: MethodInput) -> dict[str, Any]:
    """Apply the map T to `method_input.vectors` in place. This method adds no report fields."""
    matrix = normalize_rows(method_input.vectors.matrix, out=method_input.vectors.matrix)
    transform = solve_linear_map(
        matrix, method_input.direction, method_input.neutral_mask, method_input.settings.strength
    ).astype(np.float32)
    for _, rows in iterate_row_blocks(matrix):
        normalize_rows(rows @ transform, out=rows)
    return {}


def solve_linear_map(
    matrix: NDArray, u: NDArray, neutral_mask: NDArray[np.bool_], strength: float
) -> NDArray[np.float64]:
    """Return the symmetric T, [dim, dim], for `matrix`, [words, dim], and the gender direction `u`, [dim].

    The objective is quadratic in X = TᵀT, so no semidefinite solver is needed. With C and M the second moments
    of all words and of those in `neutral_mask`, it is tr(C D C D) + `strength` × uᵀX M X u for D = X - I.
    Its gradient is zero at D = -strength/2 × (p qᵀ + q pᵀ), where p = C⁻¹u and q = C⁻¹M X u.
    """
    specific = matrix[~neutral_mask].astype(np.float64)
    gram_matrix = (matrix.T @ matrix).astype(np.float64)
    inverse_moment = np.linalg.pinv(gram_matrix / len(matrix), rcond=1e-6, hermitian=True)
    neutral_moment = (gram_matrix - specific.T @ specific) / max(1, np.count_nonzero(neutral_mask))
    identity, p = np.eye(len(u)), inverse_moment @ u
    xu = np.linalg.solve(
        identity + strength / 2 * ((p @ u) * inverse_moment + np.outer(p, p)) @ neutral_moment, u
    )
    q = inverse_moment @ neutral_moment @ xu
    eigenvalues, eigenvectors = np.linalg.eigh(identity - strength / 2 * (np.outer(p, q) + np.outer(q, p)))
    return (
        eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T
    )  # the root of the nearest positive semidefinite X
