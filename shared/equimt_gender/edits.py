"""Span replacements in a line of text, in any language."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from equimt_gender.lexicon import Span
from equimt_gender.tokens import Tokens

_CODE_PATTERN = re.compile(r"\{[^{}]*\}|%\(\w+\)|(?<!\w)[$%@#:]\w+|`[^`]*`|\[\[[^\[\]]*\]\]")
_URL_OR_PATH_PATTERN = re.compile(r"\w(?:[@=\\]|://|\.[a-z]{2})|^/")
_CODE_PREFILTER_PATTERN = re.compile(r"[{%$@#`\[=\\/]|[:.]\w")
_NON_SPACE_PATTERN = re.compile(r"[^\s<>]+")


class Edit(NamedTuple):
    """The replacement of a character `span` by `text`."""

    span: Span
    text: str


def apply_edits(line: str, edits: Iterable[Edit]) -> str:
    """Return `line` with `edits` applied. The edits may be in any order, but must not overlap."""
    parts: list[str] = []
    previous_end = 0
    for (start, end), text in sorted(edits):
        parts += line[previous_end:start], text
        previous_end = end
    return "".join(parts) + line[previous_end:]


def match_case(new_word: str, old_word: str) -> str:
    """Return the lower-case `new_word` with the capitalisation of `old_word`."""
    if old_word.isupper():
        return new_word.upper()
    prefix_length = sum(takewhile(bool, map(str.__eq__, old_word.lower(), new_word)))
    if prefix_length:
        return old_word[:prefix_length] + new_word[prefix_length:]
    return new_word.capitalize() if old_word[0].isupper() else new_word


def find_code_indices(text: str, tokens: Tokens) -> set[int]:
    """Return the indices in `tokens` of the placeholders, URLs and file names in `text`. They must not be edited."""
    if not _CODE_PREFILTER_PATTERN.search(text):
        return set()
    matches = [
        *_CODE_PATTERN.finditer(text),
        *(
            text_run
            for text_run in _NON_SPACE_PATTERN.finditer(text)
            if _URL_OR_PATH_PATTERN.search(text_run[0])
        ),
    ]
    return {index for match in matches for index in range(*tokens.find_token_range(match.span()))}
