"""The result of a repair, with its text, JSON and HTML representations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from typing import Any

from equimt_core.io.skipped_input import SkippedInput, format_skips
from equimt_core.result_table import Block, DisplayableResult, Html, Table, replace_control_characters
from equimt_debias.repair.segments import Change

_GENDER_NAMES = {"f": "feminine", "m": "masculine"}
_SKIP_REASON_MESSAGES = {
    "locked": "the segment is locked",
    "markup": "a word is marked as non-translatable",
    "doubt": "the words that agree with this person are ambiguous",
}
_MAX_DISPLAYED_LINES = 50
"""The limit for `repr` and for notebooks."""


@dataclass(frozen=True, repr=False)
class RepairResult(DisplayableResult):
    """The repaired translations, with the applied, suggested and skipped corrections."""

    lang: str
    translations: list[str]
    """All lines after the repair, including unchanged ones."""
    changes: list[Change]
    signature: str
    skipped: list[Change] = field(default_factory=list)
    """The people who remain misgendered."""
    suggestions: list[Change] = field(default_factory=list)
    """The corrections that were not applied, because only world knowledge could confirm the gender."""
    skipped_input: SkippedInput = field(default_factory=dict)

    @property
    def repaired(self) -> dict[int, str]:
        """The changed lines, by 1-based line number."""
        return {change.line: change.repaired for change in self.changes}

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `repair --json` prints."""
        return {
            "lang": self.lang,
            "lines": len(self.translations),
            "changed_lines": len(self.repaired),
            "changed_words": sum(len(change.replacements) for change in self.changes),
            "suggested_lines": _count_lines(self.suggestions),
            "signature": self.signature,
            "changes": [change.to_dict() for change in self.changes],
            "suggestions": [suggestion.to_dict() for suggestion in self.suggestions],
            "left": [change.to_dict() for change in self.skipped],
            "skipped_input": self.skipped_input,
            "translations": self.translations,
        }

    @property
    def summary(self) -> str:
        """The counts of repaired, skipped and suggested lines, as one sentence."""
        total_line_count = len(self.translations)
        parts = [
            f"repaired {len(self.repaired):,} of {total_line_count:,} line{'s' * (total_line_count != 1)}"
        ]
        if self.skipped:
            parts.append(f"left someone misgendered in {_count_lines(self.skipped):,}")
        if self.suggestions:
            line_count = _count_lines(self.suggestions)
            parts.append(f"suggested a change in {line_count:,} (--apply-suggestions applies them)")
        return "; ".join(parts)

    def format_text(self, max_count: int | None = None) -> str:
        """Return up to `max_count` lines each of applied, suggested and skipped corrections, and the summary."""
        sections = (self.changes, self.suggestions, self.skipped)
        lines = [
            *(line for section in sections for line in _format_changes(section, max_count)),
            *format_skips(self.skipped_input),
            self.summary,
        ]
        return "\n".join(map(replace_control_characters, lines))

    def __repr__(self) -> str:
        return self.format_text(_MAX_DISPLAYED_LINES)

    def build_blocks(self) -> Iterator[Block]:
        """Yield the summary, a table of the repaired lines, and the corrections that were not applied."""
        lines = [list(changes) for _, changes in groupby(self.changes, key=lambda change: change.line)]
        is_truncated = len(lines) > _MAX_DISPLAYED_LINES
        yield self.summary + (f"; the first {_MAX_DISPLAYED_LINES} are shown" if is_truncated else "")
        rows = [
            (
                _format_location(changes[0]),
                changes[0].source,
                Html(_render_diff_html(changes)),
                "; ".join(map(_format_reason, changes)),
            )
            for changes in lines[:_MAX_DISPLAYED_LINES]
        ]
        if rows:
            yield Table.from_rows([("location", "source", "translation", "reason"), *rows])
        yield from _format_changes(self.suggestions, _MAX_DISPLAYED_LINES)
        yield from _format_changes(self.skipped, _MAX_DISPLAYED_LINES)
        yield from format_skips(self.skipped_input)


def _count_lines(changes: list[Change]) -> int:
    return len({change.line for change in changes})


def _format_changes(changes: list[Change], max_count: int | None) -> Iterator[str]:
    for change in changes[:max_count]:
        replacements = ", ".join(f"{old_text} -> {new_text}" for old_text, new_text in change.replacements)
        outcome = (
            f"NOT CHANGED, because {_SKIP_REASON_MESSAGES[change.skip_reason]}"
            if change.skip_reason
            else replacements
        )
        if change.is_suggestion:
            outcome = f"SUGGESTED, not applied: {replacements}"
        yield f"{_format_location(change)}: {_format_reason(change)}: {outcome}"
    if max_count is not None and len(changes) > max_count:
        yield f"... and {len(changes) - max_count:,} more"


def _format_location(change: Change) -> str:
    return change.location or f"line {change.line}"


def _format_reason(change: Change) -> str:
    cue = "given" if change.cue is None else None if change.cue == change.entity else f'"{change.cue}"'
    verb = "may be" if change.confidence == "likely" else "is"
    return f"{change.entity} {verb} {_GENDER_NAMES[change.correction.gender]}" + (f" ({cue})" if cue else "")


def _render_diff_html(changes: list[Change]) -> str:
    text, parts, previous_end = changes[0].translation, [], 0
    for (start, end), new_text in sorted(edit for change in changes for edit in change.correction.edits):
        parts.append(
            f"{escape(text[previous_end:start])}<del>{escape(text[start:end])}</del> <ins>{escape(new_text)}</ins>"
        )
        previous_end = end
    return "".join(parts) + escape(text[previous_end:])
