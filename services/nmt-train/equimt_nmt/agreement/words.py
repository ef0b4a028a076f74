"""Splits text into the words that the agreement model tags."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from equimt_gender.lexicon import Span

LANGUAGES = ("es", "fr", "it", "de", "pt")

_WORD = r"\w[\w\u0300-\u036f]*"
_MARKUP_TAG = r"(?P<tag></?\w[^<>]*>)"
_ELIDED_WORD = rf"{_WORD}['’](?=\w)"
# A preposition and its article are one word if they contract in the other gender: "a la" and "al".
_LANGUAGE_PATTERNS = {
    "es": [r"(?:a|de) la\b"],
    "fr": [r"(?:à|de) l(?:[ae]\b|['’](?=\w))", _ELIDED_WORD],
    "it": [_ELIDED_WORD],
    "de": [r"(?:an|bei|in|von|zu) de[mr]\b"],
}


class Word(NamedTuple):
    """A word and its character offsets."""

    text: str
    span: Span


@cache
def _compile_pattern(language: str) -> re.Pattern[str]:
    alternatives = [_MARKUP_TAG, *_LANGUAGE_PATTERNS.get(language, ()), _WORD, r"\S"]
    return re.compile("|".join(alternatives), re.IGNORECASE)


def split_words(text: str, language: str) -> list[Word]:
    """Return the words and punctuation marks of `text` in `language`, without its markup tags."""
    matches = _compile_pattern(language).finditer(text)
    return [Word(match[0], match.span()) for match in matches if not match["tag"]]


def split_word_texts(text: str, language: str) -> list[str]:
    """Return the words of `text` in `language`, without their spans."""
    return [word.text for word in split_words(text, language)]


def normalize_word(word: str) -> str:
    """Return `word` as the form tables spell it: NFC, lower case, straight apostrophe."""
    return normalize("NFC", word).lower().replace("’", "'")


def find_word_indices(words: list[Word], spans: Sequence[Span]) -> list[int]:
    """Return the indices of the `words` that overlap any of the character `spans`."""
    return [
        index
        for index, (_, (word_start, word_end)) in enumerate(words)
        if any(start < word_end and word_start < end for start, end in spans)
    ]
