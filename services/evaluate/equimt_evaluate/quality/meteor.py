"""METEOR (Lavie and Agarwal 2007) with exact and stem matches, and no synonyms.

It equals NLTK's `meteor_score` given a Snowball stemmer and an empty WordNet, averaged over sentences.
"""

from collections.abc import Sequence

import numpy as np
from Stemmer import Stemmer

ALPHA, BETA, GAMMA = 0.9, 3, 0.5


def create_stemmer(lang: str) -> Stemmer | None:
    """Return the Snowball stemmer for `lang`, or None if there is none."""
    try:
        return Stemmer(lang, 2**16)
    except KeyError:
        return None


def compute_meteor_statistics(
    hypotheses: Sequence[list[str]], references: Sequence[list[str]], lang: str
) -> np.ndarray:
    """Return [sentences, 2] for tokenised `hypotheses` and `references`: the sentence score, and a count of 1.

    `lang` selects the stemmer.
    """
    stemmer = create_stemmer(lang)
    pairs = zip(hypotheses, references, strict=True)
    return np.array(
        [
            (_compute_sentence_score(hypothesis_tokens, reference_tokens, stemmer), 1)
            for hypothesis_tokens, reference_tokens in pairs
        ],
        float,
    )


def compute_meteor_score(totals: np.ndarray) -> np.ndarray:
    """Return the mean sentence score in percent, from `totals` [..., 2]."""
    return 100 * totals[..., 0] / totals[..., 1]


def _compute_sentence_score(
    hypothesis_tokens: list[str], reference_tokens: list[str], stemmer: Stemmer | None
) -> float:
    hypothesis_words, reference_words = (
        dict(enumerate(map(str.lower, tokens))) for tokens in (hypothesis_tokens, reference_tokens)
    )
    matches = _match_equal_words(hypothesis_words, reference_words)
    if stemmer and hypothesis_words and reference_words:
        hypothesis_words, reference_words = (
            dict(zip(words_by_index, stemmer.stemWords(words_by_index.values()), strict=True))
            for words_by_index in (hypothesis_words, reference_words)
        )
        matches |= _match_equal_words(hypothesis_words, reference_words)
    if not matches:
        return 0
    chunk_count = sum(
        matches.get(hypothesis_index - 1) != reference_index - 1
        for hypothesis_index, reference_index in matches.items()
    )
    f_mean = len(matches) / (ALPHA * len(reference_tokens) + (1 - ALPHA) * len(hypothesis_tokens))
    return f_mean * (1 - GAMMA * (chunk_count / len(matches)) ** BETA)


def _match_equal_words(hypothesis_words: dict[int, str], reference_words: dict[int, str]) -> dict[int, int]:
    """Match equal words from the end backwards, and remove them from `hypothesis_words` and `reference_words`."""
    indices_by_word: dict[str, list[int]] = {}
    for reference_index, word in reference_words.items():
        indices_by_word.setdefault(word, []).append(reference_index)
    matches = {
        hypothesis_index: unmatched_indices.pop()
        for hypothesis_index, word in reversed(hypothesis_words.items())
        if (unmatched_indices := indices_by_word.get(word))
    }
    for hypothesis_index, reference_index in matches.items():
        del hypothesis_words[hypothesis_index], reference_words[reference_index]
    return matches
