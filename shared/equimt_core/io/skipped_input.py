"""Counts of the input that a command did not read or could not process."""

import logging
from typing import Literal, TypedDict

logger = logging.getLogger(__name__)

SkipReason = Literal[
    "archive_members",
    "fuzzy_entries",
    "header_rows",
    "icu_branches",
    "key_sources",
    "locked_segments",
    "obsolete_entries",
    "other_language_members",
    "other_language_segments",
    "rows_above_header",
    "sheets",
    "unpaired_segments",
    "untranslated_members",
    "untranslated_segments",
]

MAX_EXAMPLES = 5

_DESCRIPTIONS: dict[str, tuple[str, str, str]] = {
    "archive_members": ("archive member", "archive members", "with no translations to read"),
    "fuzzy_entries": ("entry", "entries", "marked fuzzy"),
    "header_rows": ("row", "rows", "detected as a header"),
    "icu_branches": ("ICU branch", "ICU branches", "(text in a plural or select is never changed)"),
    "key_sources": ("segment", "segments", "whose sources are keys, not sentences, so nothing was checked"),
    "locked_segments": ("segment", "segments", "marked as locked"),
    "obsolete_entries": ("entry", "entries", "marked obsolete"),
    "other_language_members": ("archive member", "archive members", "in other languages"),
    "other_language_segments": ("segment", "segments", "in other languages"),
    "rows_above_header": ("row", "rows", "above the header"),
    "sheets": ("sheet", "sheets", "without the header row"),
    "unpaired_segments": ("segment", "segments", "with no counterpart in the other language"),
    "untranslated_members": ("untranslated archive member", "untranslated archive members", ""),
    "untranslated_segments": ("untranslated segment", "untranslated segments", ""),
}
"""By reason: the singular noun, the plural noun and a qualifier."""


class SkipCount(TypedDict):
    """The number of items skipped for one reason, with example locations."""

    count: int
    examples: list[str]
    """The first `MAX_EXAMPLES` locations."""


SkippedInput = dict[str, SkipCount]
"""Counts by `SkipReason`. This is the value of `skipped_input` in the JSON results."""


def record_skip(skipped: SkippedInput, reason: SkipReason, location: str, count: int = 1) -> None:
    """Add `count` items at `location` to `skipped` under `reason`."""
    entry = skipped.setdefault(reason, {"count": 0, "examples": []})
    entry["count"] += count
    if len(entry["examples"]) < MAX_EXAMPLES and location not in entry["examples"]:
        entry["examples"].append(location)


def merge_skips(skipped: SkippedInput, addition: SkippedInput, file_name: str) -> None:
    """Add the counts of `addition` to `skipped`, with `file_name` before each location."""
    for reason, added in addition.items():
        entry = skipped.setdefault(reason, {"count": 0, "examples": []})
        entry["count"] += added["count"]
        entry["examples"] += (f"{file_name}, {location}" for location in added["examples"])
        del entry["examples"][MAX_EXAMPLES:]


def format_skips(skipped: SkippedInput) -> list[str]:
    """Return one printable line for each reason in `skipped`."""
    lines = []
    for reason, entry in skipped.items():
        singular, plural, qualifier = _DESCRIPTIONS[reason]
        count, examples = entry["count"], entry["examples"]
        subject = f"{singular if count == 1 else plural} {qualifier}".strip()
        ellipsis = "; ..." if count > len(examples) == MAX_EXAMPLES else ""
        line = f"skipped {count:,} {subject}: {'; '.join(example[:200] for example in examples)}{ellipsis}"
        lines.append("".join(character if character.isprintable() else " " for character in line))
    return lines


def log_skips(skipped: SkippedInput, file_name: object) -> None:
    """Log one warning for each reason in `skipped`, prefixed with `file_name`."""
    for line in format_skips(skipped):
        logger.warning("%s: %s", file_name, line)
