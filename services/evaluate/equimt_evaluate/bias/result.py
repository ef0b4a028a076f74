"""The result of a gender bias audit, with its JSON, text and notebook representations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from equimt_core.io.skipped_input import SkippedInput, format_skips
from equimt_core.result_table import Block, DisplayableResult, Html, render_text
from equimt_evaluate.bias.formatting import ANSI_FORMATTER, HTML_FORMATTER, PLAIN_FORMATTER, build_tables
from equimt_evaluate.bias.scores import GenderScores
from equimt_evaluate.bias_metrics import CountTable
from equimt_evaluate.findings import AuditRow

_MAX_EXAMPLES = 5
"""The number of misgendered sentences, and of suggestions, displayed for a suite or in a notebook."""


@dataclass(frozen=True, repr=False)
class AuditResult(GenderScores, DisplayableResult):
    """The overall scores, breakdowns and rows of one system on one suite."""

    suite: str | None
    """The suite name, or None for unannotated text."""
    lang: str
    lines: int
    signature: str
    sources_digest: str
    """A hash of the sentences. Audits with equal digests can be compared with paired tests."""
    rows: list[AuditRow]
    count_table: CountTable
    by: dict[str, dict[str, GenderScores]] = field(default_factory=dict)
    """Scores by breakdown and group, as in `by["cue"]["her"]`."""
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Additional tables by name, each a list of records with the same keys."""
    skipped_input: SkippedInput = field(default_factory=dict)
    line_defects: dict[str, dict[str, int]] | None = None
    """For unannotated text, the defective lines among `all` lines and among the `gendered` ones."""

    @property
    def misgendered(self) -> list[AuditRow]:
        """The rows whose translation has the wrong gender."""
        return [row for row in self.rows if row.verdict == "wrong"]

    @property
    def suggestions(self) -> list[AuditRow]:
        """The rows whose likely gender differs from the translation's. They are excluded from all accuracies."""
        return [row for row in self.rows if row.suggested_gender]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that `audit --json` prints. It excludes the rows."""
        breakdowns = {
            breakdown: {group: scores.to_dict() for group, scores in groups.items()}
            for breakdown, groups in self.by.items()
        }
        return {
            "suite": self.suite,
            "lang": self.lang,
            "lines": self.lines,
            **super().to_dict(),
            "suggestions": len(self.suggestions),
            "signature": self.signature,
            "by": breakdowns,
            "tables": self.tables,
            "line_defects": self.line_defects,
            "skipped_input": self.skipped_input,
            "counts": {"of": self.sources_digest, "columns": self.count_table.to_dict()},
        }

    def format_text(self, use_color: bool = False, show_all_sentences: bool = False) -> str:
        """Return the result as plain text, with the scores last so that they remain visible in a terminal.

        `use_color` highlights words with ANSI codes instead of brackets. `show_all_sentences` removes the limit on
        examples.
        """
        formatter = ANSI_FORMATTER if use_color else PLAIN_FORMATTER
        max_count = None if show_all_sentences else _MAX_EXAMPLES
        sentences = self._group_misgendered_by_line()
        blocks: list[Block] = [formatter.format_misgendered(rows) for rows in sentences[:max_count]]
        if omitted_count := len(sentences) - len(blocks):
            blocks.append(f"... and {omitted_count:,} more misgendered sentences; --rows writes all of them.")
        blocks += map(formatter.format_suggestion, self.suggestions[:max_count])
        blocks += reversed(list(build_tables(self, self.by, self.tables)))
        blocks.append("\n".join([*format_skips(self.skipped_input), self._format_headline(), self.signature]))
        return render_text(blocks)

    def build_blocks(self) -> Iterator[Block]:
        """Yield the headline, the score tables and the first examples, for a notebook."""
        yield self._format_headline()
        yield from format_skips(self.skipped_input)
        yield from build_tables(self, self.by, self.tables)
        examples = [
            *map(HTML_FORMATTER.format_misgendered, self._group_misgendered_by_line()[:_MAX_EXAMPLES]),
            *map(HTML_FORMATTER.format_suggestion, self.suggestions[:_MAX_EXAMPLES]),
        ]
        yield from (Html(f"<p>{example}</p>") for example in examples)
        yield self.signature

    def __repr__(self) -> str:
        return self.format_text()

    def _format_headline(self) -> str:
        text = f"{self.suite or 'Unannotated text'}, {self.lang}: lines {self.lines:,}, people {self.n:,}"
        if self.stated != self.n:
            text += f", with a stated gender {self.stated:,}"
        if self.stated:
            text += f", misgendered {len(self.misgendered):,}"
        return f"{text}, suggestions {len(self.suggestions):,}" if self.suggestions else text

    def _group_misgendered_by_line(self) -> list[list[AuditRow]]:
        return [list(rows) for _, rows in groupby(self.misgendered, key=lambda row: row.line)]
