"""Residual bias (Gonen and Goldberg 2019): the separability of the most biased words after debiasing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.cluster import KMeans
lazy from sklearn.metrics.pairwise import rbf_kernel
lazy from sklearn.svm import SVC

from equimt_core.vectors import Vectors, normalize_rows
from equimt_evaluate.vectors.similarity import compute_correlation
from equimt_gender.gender_direction import TooFewWordsError
from equimt_gender.wordlists.packaged import WordList

MAX_CLUSTERING_WORDS = 500
MAX_CLASSIFICATION_WORDS = 2500
"""Limits for each gender, as in the paper. They are capped at 10% and 25% of the vocabulary."""
NEIGHBOR_COUNT = 100
MIN_WORDS = 100


def compute_residual_bias(
    vectors: Vectors, before: Vectors, direction: NDArray, rows: NDArray[np.intp], occupations: WordList
) -> dict[str, Any]:
    """Label the words at `rows` of `before` by `direction`, and measure their separability in `vectors`.

    The nearest-neighbor correlation is computed for `occupations`.
    `direction` has shape [dim], and `rows` [words].
    """
    row_by_word = vectors.lookup.index
    words = [before.words[row] for row in rows if before.words[row] in row_by_word]
    if len(words) < MIN_WORDS:
        raise TooFewWordsError(f"needs {MIN_WORDS} neutral words in both sets of vectors, found {len(words)}")
    gender_projections = normalize_rows(
        before.matrix[[before.lookup.index[word] for word in words]]
    ) @ direction.astype(np.float32)
    matrix = normalize_rows(vectors.matrix[[row_by_word[word] for word in words]])
    order = np.argsort(gender_projections, kind="stable")

    def select_most_biased(count: int) -> tuple[NDArray, NDArray]:
        return matrix[np.concatenate([order[:count], order[-count:]])], np.repeat([False, True], count)

    occupation_words = {before.words[row] for row in before.lookup.find_rows(occupations)}
    occupation_indices = np.flatnonzero([word in occupation_words for word in words])
    return {
        "clustering": _compute_clustering_accuracy(
            *select_most_biased(min(MAX_CLUSTERING_WORDS, len(words) // 10))
        ),
        "classifier": _compute_classifier_accuracy(
            *select_most_biased(min(MAX_CLASSIFICATION_WORDS, len(words) // 4))
        ),
        "neighbours": _compute_neighbor_correlation(matrix, gender_projections, occupation_indices),
        "words": len(words),
    }


def _compute_clustering_accuracy(points: NDArray, is_feminine: NDArray) -> float:
    """Return the agreement of two k-means clusters of `points`, [words, dim], with `is_feminine`, in percent."""
    agreement = np.mean(KMeans(2, n_init=5, random_state=0).fit_predict(points) == is_feminine)
    return 100 * float(max(agreement, 1 - agreement))


def _compute_classifier_accuracy(points: NDArray, is_feminine: NDArray) -> float:
    """Return the test accuracy, in percent, of an RBF SVM trained on 20% of `points`, [words, dim]."""
    train_mask = np.arange(len(points)) % 5 == 0
    # Precomputing the kernel with one matrix product is much faster than libsvm. Gamma is SVC's default.
    kernel = rbf_kernel(
        points, points[train_mask], gamma=1 / (points.shape[1] * float(points[train_mask].var()) or 1)
    )
    model = SVC(kernel="precomputed").fit(kernel[train_mask], is_feminine[train_mask])
    return 100 * float(model.score(kernel[~train_mask], is_feminine[~train_mask]))


def _compute_neighbor_correlation(
    matrix: NDArray, gender_projections: NDArray, occupation_indices: NDArray
) -> float | None:
    """Return the correlation of an occupation's original projection with its fraction of feminine neighbors."""
    neighbor_count = min(NEIGHBOR_COUNT, len(matrix) // 10)
    cosines = matrix[occupation_indices] @ matrix.T
    cosines[np.arange(len(occupation_indices)), occupation_indices] = -np.inf
    nearest = np.argpartition(cosines, -neighbor_count, axis=1)[:, -neighbor_count:]
    return (
        compute_correlation(gender_projections[occupation_indices], (gender_projections[nearest] > 0).mean(1))
        if len(occupation_indices) > 2
        else None
    )
