"""Prevent the default English word lists from being applied to the vocabulary of another language."""

import math

from equimt_core.errors import InputError
from equimt_core.vectors import VocabularyIndex
from equimt_gender.wordlists.packaged import LANGUAGES, load_word_lists

MIN_RANK_RATIO = 5


def check_vocabulary_is_english(vocabulary: VocabularyIndex) -> None:
    """Raise InputError if another language's definitional words are far more frequent in `vocabulary`.

    Call it when no language was specified. Ranks are compared because presence is not enough: he, son and dame are
    also Spanish words.
    """
    ranks = {lang: _compute_quartile_rank(vocabulary, lang) for lang in LANGUAGES}
    detected_language = min(ranks, key=ranks.__getitem__)
    if MIN_RANK_RATIO * ranks[detected_language] < ranks["en"]:
        raise InputError(
            f"the detected language of the vocabulary is {detected_language}, but the default is en: "
            f"pass --lang {detected_language}, or --lang en to force the English word lists"
        )


def _compute_quartile_rank(vocabulary: VocabularyIndex, lang: str) -> float:
    """Return the first quartile of the `vocabulary` rows of the definitional words of `lang`."""
    words = [word for pair in load_word_lists(lang).definitional for word in pair]
    rows, quartile_index = sorted(vocabulary.find_rows(words)), len(words) // 4
    return rows[quartile_index] if quartile_index < len(rows) else math.inf
