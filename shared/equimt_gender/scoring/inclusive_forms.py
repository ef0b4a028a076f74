"""Find gender-inclusive forms: "médicx", "Ärzt*in", "el o la juez", "el médico o la médica"."""

import re
from collections.abc import Iterator

from equimt_gender.languages.base import Language
from equimt_gender.lexicon import Span, strip_accents
from equimt_gender.tokens import Tokens

_MIN_STEM_LENGTH = 4
"""The minimum length of the common prefix of two forms of one noun."""


def find_inclusive_forms(translation: str, language: Language) -> Iterator[Span]:
    """Yield the character span of each inclusive spelling and each feminine-masculine doublet in `translation`.

    `language` is the language of `translation`.
    """
    yield from (match.span() for match in re.finditer(language.inclusive_spelling_pattern, translation))
    tokens = Tokens(translation)
    determiners = language.determiners
    for index in range(1, tokens.count):
        if tokens.get_word(index) == "/" or tokens.get_word(index) in language.disjunctions:
            previous_word, next_word = tokens.get_previous_word(index), tokens.get_next_word(index)
            last_index = index + 2 if next_word in determiners else index + 1
            has_both_articles = {determiners.get(previous_word), determiners.get(next_word)} == {"f", "m"}
            if tokens.get_word(last_index)[:1].isalpha() and (
                has_both_articles
                or (
                    previous_word != tokens.get_word(last_index)
                    and have_same_stem(previous_word, tokens.get_word(last_index))
                )
            ):
                yield tokens.get_span(index - 1, last_index)


def have_same_stem(first_word: str, second_word: str) -> bool:
    """Return whether the lower-case `first_word` and `second_word` differ only in their suffixes."""
    first_word, second_word = strip_accents(first_word), strip_accents(second_word)
    stem_length = max(_MIN_STEM_LENGTH, min(len(first_word), len(second_word)) - 2)
    return len(first_word) >= stem_length and first_word[:stem_length] == second_word[:stem_length]
