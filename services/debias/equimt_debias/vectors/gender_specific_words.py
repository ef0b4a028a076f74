"""Select the gender-specific words: those in the word lists, and those that an SVM classifies likewise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_core.vectors import Vectors
from equimt_debias.settings import DebiasSettings
from equimt_debias.vectors.seed_expansion import expand_seeds
from equimt_gender.wordlists import WordLists


def select_gender_specific_words(
    vectors: Vectors, word_lists: WordLists, settings: DebiasSettings
) -> tuple[NDArray[np.bool_], dict[str, Any]]:
    """Return a mask, [words], of the gender-specific rows of `vectors`, and the report fields.

    `word_lists` provides the seeds, and `settings` controls first names and the SVM expansion.
    """
    lookup = vectors.lookup
    gendered_rows = set(lookup.find_case_variant_rows(word_lists.gendered_words))
    name_rows = (
        set(lookup.find_case_variant_rows(word_lists.first_names, is_proper_noun=True)) - gendered_rows
    )
    nouns = (
        word_lists.occupations + word_lists.people + word_lists.feminine_nouns + word_lists.masculine_nouns
    )
    neutral_rows = lookup.find_case_variant_rows(
        noun + suffix for noun in nouns for suffix in ("", "s", "es")
    )
    # Both words of a pair share a fold: training on "king" would leak the label of "queen".
    masculine_by_feminine = {
        female.lower(): male.lower() for female, male in word_lists.equalize + word_lists.occupation_pairs
    }
    word_by_row = {row: lookup.get_word(row).lower() for row in sorted(gendered_rows | name_rows)}
    rows_by_kind = (
        {"specific": gendered_rows, "names": name_rows}
        if settings.keep_names
        else {"specific": gendered_rows}
    )
    seeds = {
        kind: {row: masculine_by_feminine.get(word, word) for row, word in word_by_row.items() if row in rows}
        for kind, rows in rows_by_kind.items()
    }
    expansions = expand_seeds(vectors.matrix, seeds, list(word_by_row)) if settings.grow else {}

    specific_mask, report = np.zeros(len(vectors), bool), {}
    labelled_rows = {*word_by_row, *neutral_rows}
    for kind, rows in rows_by_kind.items():
        predicted_rows, metrics = expansions.get(kind, ([], None))
        added_rows = [row for row in predicted_rows if row not in labelled_rows]
        labelled_rows.update(added_rows)
        specific_mask[[*rows, *added_rows]] = True
        report[kind] = {
            "listed": len(rows),
            "svm": metrics,
            "added": [vectors.words[row] for row in added_rows],
        }
    return specific_mask, report
