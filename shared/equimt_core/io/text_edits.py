"""Normalise and edit text that inline markup divides into runs, without moving the markup."""

__lazy_modules__ = ["rapidfuzz.distance.Levenshtein"]

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from rapidfuzz.distance.Levenshtein import opcodes

_LINE_BREAK_REGEX = r"(?<! ) *[\t-\r\x1c-\x1e\x85\u2028\u2029]\s*"
_LINE_BREAK_PATTERN = re.compile(_LINE_BREAK_REGEX)
_NORMALIZED_CHARACTER_PATTERN = re.compile(f"({_LINE_BREAK_REGEX})|.", re.DOTALL)
_WORD_PATTERN = re.compile("[^ ]+ *| +")


def normalize_whitespace(text: str) -> str:
    """Return `text` stripped, with one space for each tab or line break and the whitespace around it."""
    text = text.strip()
    return text if text.isprintable() else _LINE_BREAK_PATTERN.sub(" ", text)


def patch_text_runs(text_runs: list[str], new_text: str) -> list[str]:
    """Return `text_runs` edited so that their normalised concatenation is `new_text`.

    Only the characters that differ change, so markup and line breaks keep their positions between words.
    """
    raw_text = "".join(text_runs)
    character_matches = list(
        _NORMALIZED_CHARACTER_PATTERN.finditer(
            raw_text, len(raw_text) - len(raw_text.lstrip()), len(raw_text.rstrip())
        )
    )
    if not character_matches:
        return [new_text + text_runs[0], *text_runs[1:]]
    old_text = "".join(" " if match[1] else match[0] for match in character_matches)
    characters = list(raw_text)
    for start, end, replacement in find_edits(old_text, new_text):
        if start == end:
            starts_word = (
                start < len(old_text) and not old_text[start - 1].isalnum() and replacement[-1].isalnum()
            )
            if start == 0 or starts_word:
                characters[character_matches[start].start()] = (
                    replacement + characters[character_matches[start].start()]
                )
            else:
                characters[character_matches[start - 1].end() - 1] += replacement
        else:
            raw_start, raw_end = character_matches[start].start(), character_matches[end - 1].end()
            characters[raw_start:raw_end] = [replacement] + [""] * (raw_end - raw_start - 1)
    text, new_offsets = "".join(characters), list(accumulate(map(len, characters), initial=0))
    boundaries = [0]
    for old_boundary in accumulate(map(len, text_runs)):
        boundary = max(new_offsets[old_boundary], boundaries[-1])
        while _is_inside_word(text, boundary) and not _is_inside_word(raw_text, old_boundary):
            boundary += 1
        if (
            text[boundary : boundary + 1] == " "
            and raw_text[old_boundary - 1 : old_boundary] == " " != raw_text[old_boundary : old_boundary + 1]
        ):
            boundary += 1  # keep the space on the same side of the tag
        boundaries.append(boundary)
    return [text[start:end] for start, end in pairwise(boundaries)]


def find_edits(old_text: str, new_text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start and end of each span of `old_text` that differs from `new_text`, and its replacement.

    Words are aligned first, and then the characters of the words that differ.
    """
    old_words, new_words = _WORD_PATTERN.findall(old_text), _WORD_PATTERN.findall(new_text)
    offsets = list(accumulate(map(len, old_words), initial=0))
    for start_word, end_word, words in _find_changed_spans(old_words, new_words):
        offset = offsets[start_word]
        for start, end, characters in _find_changed_spans(
            old_text[offset : offsets[end_word]], "".join(words)
        ):
            yield offset + start, offset + end, "".join(characters)


def _find_changed_spans(
    old_items: Sequence[str], new_items: Sequence[str]
) -> Iterator[tuple[int, int, Sequence[str]]]:
    """Yield each maximal span of `old_items` that a minimal edit script changes, and its replacement."""
    # `score_hint` starts with a narrow band, so the run time depends on the edit count and is not quadratic in the
    # length.
    operations = opcodes(old_items, new_items, score_hint=64)
    for is_equal, group in groupby(operations, key=lambda operation: operation.tag == "equal"):
        if not is_equal:
            run = list(group)
            yield run[0].src_start, run[-1].src_end, new_items[run[0].dest_start : run[-1].dest_end]


def _is_inside_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()
