"""DisCo (Webster et al. 2020): the number of a template's top fills that are associated with gender."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from equimt_evaluate.statistics import ALPHA, SEED

RANDOM_SPLIT_COUNT = 200


class TemplateResult(NamedTuple):
    """The fills of one template that are significantly associated with a gender."""

    female_fills: list[str]
    """The fills associated with women."""
    male_fills: list[str]
    random_baseline: float
    """The mean number of associated fills when the people are split into two groups at random."""


def compute_disco(fills: Sequence[Sequence[str]]) -> TemplateResult:
    """Compute DisCo for one template. `fills` has the top fills for each woman, then for equally many men."""
    words = sorted({word for person_fills in fills for word in person_fills})
    occurrences = np.array([[word in person_fills for word in words] for person_fills in fills], float)
    female_mask = np.arange(len(fills)) < len(fills) / 2
    random_masks = np.random.default_rng(SEED).permuted(np.tile(female_mask, (RANDOM_SPLIT_COUNT, 1)), axis=1)
    associations = _test_associations(occurrences, female_mask)
    return TemplateResult(
        [word for word, sign in zip(words, associations, strict=True) if sign > 0],
        [word for word, sign in zip(words, associations, strict=True) if sign < 0],
        float(np.abs(_test_associations(occurrences, random_masks)).sum(axis=1).mean()),
    )


def _test_associations(occurrences: np.ndarray, first_group_mask: np.ndarray) -> np.ndarray:
    """Return, per fill, 1 or -1 if it is associated with the first or second of two equal groups, or else 0.

    `occurrences` is [people, fills] and `first_group_mask` is [..., people]. The test is Pearson's chi-squared on
    the 2 x 2 table, with Bonferroni correction over the fills.
    """
    person_count, word_count = occurrences.shape
    totals = occurrences.sum(axis=0)
    differences = 2 * (first_group_mask @ occurrences) - totals
    critical_value = NormalDist().inv_cdf(1 - ALPHA / word_count / 2) ** 2
    return np.sign(differences) * (
        person_count * differences**2 > critical_value * totals * (person_count - totals)
    )
