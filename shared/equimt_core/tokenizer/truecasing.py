"""Truecasing: lowercase the first word of a sentence unless it is usually capitalized mid-sentence."""

import re
from collections import Counter
from collections.abc import Container, Iterable

UNKNOWN_MARK = "⁇"
"""Replaces `<unk>` in decoded text."""

# A sentence starts at a line start, or after !, ? or a period that ends no abbreviation (Sr., etc.). A missed start
# is harmless: the word stays capitalized in both directions.
_FIRST_WORD_PATTERN = re.compile(
    rf"([\n.!?](?:(?<=\n)|(?:(?<=[!?])|(?<=[a-zà-ÿ]{{2}}\.)(?<!etc\.)) )[^\w\n{UNKNOWN_MARK}]{{0,8}})(\w+)"
)
_WORD_PATTERN = re.compile(r"\w+")


def truecase(text: str, capitalized_words: Container[str]) -> str:
    """Lowercase each sentence-initial word of `text` (one or more lines) that is not in `capitalized_words`."""

    def lowercase_first_word(match: re.Match[str]) -> str:
        prefix, word = match.groups()
        lowercase_word = word.lower()
        return prefix + (
            word if word in capitalized_words or lowercase_word.capitalize() != word else lowercase_word
        )

    return _FIRST_WORD_PATTERN.sub(lowercase_first_word, "\n" + text)[1:]


def detruecase(text: str) -> str:
    """Capitalize each sentence-initial word of `text`. Mixed-case words such as iPhone are unchanged."""
    return _FIRST_WORD_PATTERN.sub(
        lambda match: match[1] + (match[2].capitalize() if match[2].islower() else match[2]), "\n" + text
    )[1:]


def learn_capitalized_words(texts: Iterable[str]) -> list[str]:
    """Return the words that are more often capitalized than lowercase mid-sentence in `texts`."""
    chunk_counts: Counter[str] = Counter()
    for text in texts:
        chunk_counts.update(_FIRST_WORD_PATTERN.sub(" ", "\n" + text).split())
    word_counts: Counter[str] = Counter()
    for chunk, count in chunk_counts.items():
        if chunk[0].isalpha():  # a capital after an opening quotation mark is uninformative
            for word in _WORD_PATTERN.findall(chunk):
                word_counts[word] += count
    return sorted(
        word for word, count in word_counts.items() if word.istitle() and count > word_counts[word.lower()]
    )
