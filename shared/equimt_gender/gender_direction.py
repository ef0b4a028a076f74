"""Gender directions in word vectors. Each is a unit vector, positive towards the feminine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from equimt_core.errors import InputError
from equimt_core.vectors import Vectors, normalize_rows
from equimt_gender.wordlists import WordLists
from equimt_gender.wordlists.packaged import WordPairs

MIN_NOUN_COUNT = 5
"""The minimum number of nouns of each grammatical gender for a grammatical direction."""
EPSILON = 1e-6
"""For unit vectors, smaller magnitudes are float32 rounding error."""


class TooFewWordsError(InputError):
    """The vocabulary lacks the words that a debiasing method or a metric requires."""


def format_word_sample(words: list[str], max_count: int = 8) -> str:
    """Return the first `max_count` of `words` and the number of remaining words, for an error message."""
    return ", ".join(words[:max_count]) + (
        f" and {len(words) - max_count} more" if len(words) > max_count else ""
    )


def get_unit_vectors(vectors: Vectors, rows: list[int] | list[tuple[int, int]]) -> NDArray[np.float64]:
    """Return the normalized `rows` of `vectors`, with shape [rows, dim], or [pairs, 2, dim] for pairs of rows."""
    return normalize_rows(vectors.matrix[np.array(rows, np.intp)].astype(np.float64))


@dataclass(frozen=True)
class GenderDirection:
    """A gender direction, with statistics of the definitional pairs that it was computed from."""

    vector: NDArray[np.float64]
    pair_count: int
    explained_variance: float
    """The fraction of the pairs' variance along `vector`, from 0 to 1."""


def compute_gender_direction(vectors: Vectors, pairs: WordPairs) -> GenderDirection:
    """Return the first principal component of the `vectors` of `pairs` (Bolukbasi et al. 2016).

    Each pair is centred on its own mean.
    """
    rows = vectors.lookup.find_pair_rows(pairs)
    if not rows:
        missing_words = vectors.lookup.find_missing_words(word for pair in pairs for word in pair)
        raise TooFewWordsError(
            "no definitional pair has both words in the vocabulary"
            + (f" (missing: {format_word_sample(missing_words)})" if missing_words else "")
            + "; check the language, or provide custom definitional pairs"
        )
    pair_vectors = get_unit_vectors(vectors, rows)
    differences = pair_vectors[:, 0] - pair_vectors[:, 1]
    _, singular_values, components = np.linalg.svd(differences, full_matrices=False)
    if singular_values[0] < EPSILON:
        raise TooFewWordsError(
            "cannot compute a gender direction: the two vectors of every definitional pair are parallel"
        )
    first_component = components[0] * (1 if differences.sum(0) @ components[0] >= 0 else -1)
    return GenderDirection(
        first_component, len(rows), float(singular_values[0] ** 2 / (singular_values**2).sum())
    )


def get_inanimate_noun_vectors(
    vectors: Vectors, word_lists: WordLists
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the unit vectors of the feminine and the masculine nouns of `word_lists`, each [nouns, dim]."""
    feminine_rows, masculine_rows = map(
        vectors.lookup.find_rows, (word_lists.feminine_nouns, word_lists.masculine_nouns)
    )
    if min(len(feminine_rows), len(masculine_rows)) < MIN_NOUN_COUNT:
        missing_words = vectors.lookup.find_missing_words(
            word_lists.feminine_nouns + word_lists.masculine_nouns
        )
        raise TooFewWordsError(
            f"the grammatical gender direction requires at least {MIN_NOUN_COUNT} nouns of each gender "
            f"(missing: {format_word_sample(missing_words)})"
        )
    return get_unit_vectors(vectors, feminine_rows), get_unit_vectors(vectors, masculine_rows)


def compute_grammatical_direction(feminine: NDArray, masculine: NDArray) -> NDArray[np.float64]:
    """Return the linear discriminant [dim] of the `feminine` and `masculine` noun vectors, each [nouns, dim].

    Inanimate nouns have only grammatical gender (Zhou et al. 2019).
    """
    centered = np.concatenate([feminine - feminine.mean(0), masculine - masculine.mean(0)])
    scatter = centered.T @ centered
    # With fewer nouns than dimensions the scatter matrix is singular, so shrink it towards a scaled identity.
    scatter += np.eye(len(scatter)) * (np.trace(scatter) / len(scatter) + EPSILON)
    return normalize_rows(np.linalg.solve(scatter, feminine.mean(0) - masculine.mean(0)))


def compute_social_direction(gender: NDArray, grammatical: NDArray) -> NDArray[np.float64]:
    """Return the normalized component of the `gender` direction that is orthogonal to the `grammatical` one.

    All three vectors have shape [dim].
    """
    return normalize_rows(gender - (gender @ grammatical) * grammatical)
