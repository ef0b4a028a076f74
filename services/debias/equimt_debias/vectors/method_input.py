"""The input of a debiasing method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors
from equimt_debias.settings import DebiasSettings
from equimt_gender.wordlists import WordLists


@dataclass(frozen=True)
class MethodInput:
    """The input of a method, which overwrites `vectors` with unit-norm rows and returns its report fields."""

    vectors: Vectors
    direction: NDArray[np.float64]
    neutral_mask: NDArray[np.bool_]
    """The rows to neutralize, [words]."""
    word_lists: WordLists
    settings: DebiasSettings

    def find_pair_rows(self) -> list[tuple[int, int]]:
        """Return the row pairs to equalize. she/he, She/He and SHE/HE are three separate pairs."""
        lookup, pairs = self.vectors.lookup, self.word_lists.equalize + self.word_lists.occupation_pairs
        row_pairs = lookup.find_pair_rows(pairs)
        for convert_case in (str.lower, str.capitalize, str.upper):
            for female, male in pairs:
                first, second = (
                    lookup.find_exact_row(convert_case(female)),
                    lookup.find_exact_row(convert_case(male)),
                )
                if first is not None and second is not None and first != second:
                    row_pairs.append((first, second))
        return list({frozenset(pair): pair for pair in row_pairs}.values())
