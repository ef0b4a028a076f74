"""Detect fluent output that is unrelated to its source, without references or a dictionary.

In any translation, the lines that share a source word tend to share a target word. In unrelated text they do not.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

MIN_CONSISTENCY = 0.25
"""Human and machine translations measure 0.36 or more, and hallucinated text 0.19 or less."""

_MIN_DICE_COEFFICIENT = 0.3
_MIN_LINE_FREQUENCY = 6
_MIN_SOURCE_WORD_COUNT = 100
"""With fewer frequent source words, the consistency is not measured."""
_MAX_SOURCE_WORD_COUNT, _MAX_TARGET_WORD_COUNT = 500, 2000
_MAX_LINE_COUNT = 2000
_WORD_PREFIX_PATTERN = re.compile(r"\b[^\W\d_]{4,5}")
"""A prefix merges a word's inflections. Shorter words are mostly function words."""


def measure_lexical_consistency(sources: Sequence[str], translations: Sequence[str]) -> float | None:
    """Return the fraction of frequent words in `sources` whose associated target word is in `translations`.

    It is measured on each third of the lines' words, and the minimum is returned: a hallucination often starts
    correctly. The result is None if the text has too few frequent words.
    """
    # Lines with the same content words, such as a sentence with "he" and with "she", are one observation.
    pairs = list(dict(zip(map(_extract_prefixes, sources), translations, strict=True)).items())
    pairs = pairs[:: len(pairs) // _MAX_LINE_COUNT + 1]
    source_lines = [prefixes for prefixes, _ in pairs]
    source_columns = _index_frequent_words(source_lines, _MIN_LINE_FREQUENCY, _MAX_SOURCE_WORD_COUNT)
    if len(source_columns) < _MIN_SOURCE_WORD_COUNT:
        return None
    target_lines = [_extract_prefixes(translation) for _, translation in pairs]
    target_columns = _index_frequent_words(target_lines, 2, _MAX_TARGET_WORD_COUNT)
    source_matrix = _build_incidence_matrix(source_lines, source_columns)
    target_matrix = _build_incidence_matrix(target_lines, target_columns)
    totals = source_matrix.sum(axis=0)[:, None] + target_matrix.sum(axis=0)
    is_associated = 2 * (source_matrix.T @ target_matrix) >= _MIN_DICE_COEFFICIENT * totals
    is_translated = target_matrix @ is_associated.T.astype(np.float32) > 0
    fractions = []
    for index in range(3):
        thirds = [words[index * len(words) // 3 : (index + 1) * len(words) // 3] for words in source_lines]
        occurrences = _build_incidence_matrix(thirds, source_columns) > 0
        if occurrences.sum() >= _MIN_SOURCE_WORD_COUNT:
            fractions.append(float(is_translated[occurrences].mean()))
    return min(fractions, default=None)


def _extract_prefixes(text: str) -> tuple[str, ...]:
    """Return the distinct word prefixes of `text`, in order."""
    return tuple(dict.fromkeys(_WORD_PREFIX_PATTERN.findall(text.lower())))


def _index_frequent_words(
    lines: Sequence[tuple[str, ...]], min_frequency: int, max_count: int
) -> dict[str, int]:
    frequencies = Counter(chain.from_iterable(lines)).most_common(max_count)
    return {word: index for index, (word, count) in enumerate(frequencies) if count >= min_frequency}


def _build_incidence_matrix(lines: Sequence[tuple[str, ...]], columns: dict[str, int]) -> np.ndarray:
    """Return [lines, words]: 1 where the line has the word."""
    matrix = np.zeros((len(lines), len(columns)), dtype=np.float32)
    for row, words in zip(matrix, lines, strict=True):
        row[[columns[word] for word in words if word in columns]] = 1
    return matrix
