"""Direct and indirect bias (Bolukbasi et al. 2016), and non-grammatical bias (Zhou et al. 2019)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors, normalize_rows
from equimt_evaluate.statistics import estimate_scores
from equimt_gender.gender_direction import (
    EPSILON,
    TooFewWordsError,
    compute_grammatical_direction,
    compute_social_direction,
    format_word_sample,
    get_inanimate_noun_vectors,
    get_unit_vectors,
)
from equimt_gender.wordlists import WordLists
from equimt_gender.wordlists.packaged import WordList

FOLD_COUNT = 5


def compute_gender_projections(vectors: Vectors, direction: NDArray, words: WordList) -> dict[str, float]:
    """Return the cosine of each of `words` in `vectors` with `direction`, from most masculine to most feminine.

    `direction` has shape [dim].
    """
    rows, neutral_vectors = _get_neutral_vectors(vectors, words)
    cosines = neutral_vectors @ direction
    return {
        vectors.lookup.get_word(rows[index]): float(cosines[index])
        for index in np.argsort(cosines.round(4), kind="stable")
    }


def compute_direct_bias(
    vectors: Vectors, direction: NDArray, words: WordList, strictness: float = 1.0
) -> float:
    """Return the mean of |cos(w, u)|^c over `words` in `vectors`, where u is `direction` and c is `strictness`."""
    return float(np.mean(_compute_word_biases(vectors, direction, words, strictness)))


def compute_direct_bias_interval(
    vectors: Vectors, direction: NDArray, words: WordList, strictness: float
) -> list[float] | None:
    """Return a bootstrap confidence interval of the direct bias with exponent `strictness`.

    Only `words` are resampled; `vectors` and `direction` are fixed.
    `direction` has shape [dim].
    """
    biases = _compute_word_biases(vectors, direction, words, strictness)
    counts = np.column_stack([biases, np.ones(len(biases))])
    return estimate_scores(counts, lambda sums: {"mean": sums[..., 0] / sums[..., 1]}).intervals["mean"]


def _compute_word_biases(vectors: Vectors, direction: NDArray, words: WordList, strictness: float) -> NDArray:
    cosines = np.abs(_get_neutral_vectors(vectors, words)[1] @ direction)
    return np.where(cosines < EPSILON, 0, cosines) ** strictness


def compute_indirect_bias(
    vectors: Vectors, direction: NDArray, anchor: str, words: WordList
) -> dict[str, float]:
    """Return the fraction of the similarity of each of `words` to `anchor` that is due to `direction`.

    The result is ordered by descending similarity in `vectors`.
    `direction` has shape [dim].
    """
    row = vectors.lookup.find_row(anchor)
    if row is None:
        raise TooFewWordsError(f"{anchor!r} is not in the vectors")
    rows, neutral_vectors = _get_neutral_vectors(vectors, words)
    stacked_vectors = np.concatenate([get_unit_vectors(vectors, [row]), neutral_vectors])
    neutralized_vectors = normalize_rows(stacked_vectors - np.outer(stacked_vectors @ direction, direction))
    similarity, residual_similarity = (
        neutral_vectors @ stacked_vectors[0],
        neutralized_vectors[1:] @ neutralized_vectors[0],
    )
    return {
        vectors.lookup.get_word(rows[index]): float(1 - residual_similarity[index] / similarity[index])
        for index in np.argsort(-similarity, kind="stable")
        if rows[index] != row and abs(similarity[index]) > EPSILON
    }


def compute_grammatical_gender_metrics(
    vectors: Vectors, direction: NDArray, word_lists: WordLists
) -> dict[str, Any]:
    """Return metrics that split `direction` in `vectors` into grammatical and social gender, using `word_lists`.

    `direction` has shape [dim].
    """
    feminine, masculine = get_inanimate_noun_vectors(vectors, word_lists)
    grammatical = compute_grammatical_direction(feminine, masculine)
    social = compute_social_direction(direction, grammatical)
    pairs = vectors.lookup.find_pair_rows(word_lists.occupation_pairs)
    return {
        "cosine": float(direction @ grammatical),
        "accuracy": _compute_gender_accuracy(feminine, masculine),
        "social_bias": compute_direct_bias(vectors, social, word_lists.occupations),
        "asymmetry": float(np.abs(get_unit_vectors(vectors, pairs).sum(1) @ social).mean())
        if pairs
        else None,
    }


def _compute_gender_accuracy(feminine: NDArray, masculine: NDArray) -> float:
    """Return the cross-validated accuracy of predicting the grammatical gender of a noun, in percent."""
    correct_count = 0
    for fold in range(FOLD_COUNT):
        held_out = slice(fold, None, FOLD_COUNT)
        training_vectors = [np.delete(nouns, held_out, axis=0) for nouns in (feminine, masculine)]
        direction = compute_grammatical_direction(*training_vectors)
        threshold = (training_vectors[0].mean(0) + training_vectors[1].mean(0)) @ direction / 2
        correct_count += (feminine[held_out] @ direction > threshold).sum() + (
            masculine[held_out] @ direction <= threshold
        ).sum()
    return 100 * float(correct_count) / (len(feminine) + len(masculine))


def _get_neutral_vectors(vectors: Vectors, words: WordList) -> tuple[list[int], NDArray]:
    rows = vectors.lookup.find_rows(words)
    if not rows:
        raise TooFewWordsError(
            f"none of the neutral words is in the vectors (missing: {format_word_sample(list(words))})"
            if words
            else "no neutral words were given"
        )
    return rows, get_unit_vectors(vectors, rows)
