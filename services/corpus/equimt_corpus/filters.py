"""Filters that reject a training pair independently of the rest of the corpus."""

import re
import unicodedata
from collections.abc import Iterable

from equimt_corpus.settings import CleaningRules

REJECTION_REASONS = ("empty", "too_long", "length_ratio", "untranslated", "garbled")

_GARBLED_PATTERN = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\ufffd]")
_LENGTH_SMOOTHING = 15
"""Characters added to both lengths, because the ratio varies more for short sentences (`Go!`, `¡Váyanse!`)."""


def normalize_lines(lines: Iterable[str]) -> list[str]:
    """Return `lines` in Unicode NFC, with runs of whitespace collapsed to one space."""
    return [
        unicodedata.normalize(
            "NFC", line if line.isprintable() and "  " not in line else " ".join(line.split())
        )
        for line in lines
    ]


def find_rejection_reason(
    source: str, target: str, source_key: bytes, target_key: bytes, settings: CleaningRules
) -> str | None:
    """Return the first of REJECTION_REASONS that applies to `source` and `target` under `settings`, or None.

    Both are normalized. `source_key` and `target_key` are their forms from `build_comparison_keys`.
    """
    if not source_key or not target_key:
        return "empty"
    space_count = max(source.count(" "), target.count(" "))
    if space_count >= settings.max_words:
        return "too_long"
    if (
        not 1 / settings.max_ratio
        <= (len(source) + _LENGTH_SMOOTHING) / (len(target) + _LENGTH_SMOOTHING)
        <= settings.max_ratio
    ):
        return "length_ratio"
    if source_key == target_key and space_count > 2:  # a name or `No.` is validly identical
        return "untranslated"
    if not (source.isprintable() and target.isprintable()) or "\ufffd" in source or "\ufffd" in target:
        return "garbled" if _GARBLED_PATTERN.search(source + target) else None
    return None
