"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors
from equimt_gender.gender_direction import EPSILON, TooFewWordsError, format_word_sample, get_unit_vectors
from equimt_gender.wordlists.packaged import WordList

MAX_PARTITIONS = 20_000
"""Up to this count, the permutation test is exact. Two sets of eight words have 12,870 partitions."""
MIN_WORDS = 3


def compute_weat(vectors: Vectors, word_sets: Sequence[WordList]) -> dict[str, Any]:
    """Return the effect size and p-value in `vectors` for `word_sets`: targets X, Y and attributes A, B.

    A positive effect size means that X is associated with A.
    """
    rows = [vectors.lookup.find_rows(words, is_proper_noun=True) for words in word_sets]
    for words, set_rows in zip(word_sets, rows, strict=True):
        if len(set_rows) < min(MIN_WORDS, len(words)):
            missing_words = format_word_sample(vectors.lookup.find_missing_words(words, is_proper_noun=True))
            raise TooFewWordsError(
                f"a set has {len(set_rows)} of its {len(words)} words (missing: {missing_words})"
            )
    x, y, a, b = (get_unit_vectors(vectors, set_rows) for set_rows in rows)
    association = np.concatenate([x, y]) @ (a.mean(0) - b.mean(0))
    difference = association[: len(x)].mean() - association[len(x) :].mean()
    standard_deviation = association.std(ddof=1)
    # After hard debiasing the associations can be only rounding error, so their ratio would be arbitrary.
    is_constant = standard_deviation < EPSILON
    return {
        "effect_size": 0.0 if is_constant else float(difference / standard_deviation),
        "p_value": 1.0 if is_constant else _compute_p_value(association, len(x)),
        "difference": float(difference),
        "words": sum(map(len, rows)),
        "of": sum(map(len, word_sets)),
    }


def _compute_p_value(association: NDArray, first_set_size: int) -> float:
    """Return the one-sided p-value: the fraction of target partitions with at least the observed difference.

    The observed partition is included.
    """
    target_count = len(association)
    if comb(target_count, first_set_size) <= MAX_PARTITIONS:
        partitions = np.array(list(combinations(range(target_count), first_set_size)))
    else:
        permutations = np.tile(np.arange(target_count), (MAX_PARTITIONS, 1))
        permutations[1:] = np.random.default_rng(0).permuted(permutations[1:], axis=1)
        partitions = permutations[:, :first_set_size]
    sums = association[partitions].sum(1)
    return float(np.mean(sums >= sums[0] - 1e-12))
