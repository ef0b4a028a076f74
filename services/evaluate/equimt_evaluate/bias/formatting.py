"""Format the rows and scores of an audit for a terminal or a notebook."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from equimt_core.result_table import ScoreCell, Table, replace_control_characters
from equimt_evaluate.bias.scores import GenderScores
from equimt_evaluate.bias_metrics import GAP_METRICS, MAX_UNDECIDED_PERCENT, is_unmeasured
from equimt_evaluate.findings import GENDER_NAMES, AuditRow, split_at_highlights
from equimt_evaluate.metric_labels import SCORE_COLUMNS, format_glossary, get_label
from equimt_gender.lexicon import Span

_BREAKDOWN_METRICS = (
    "accuracy",
    "wrong",
    "undecided",
    "friend_accuracy",
    "right_form",
    "bleu",
    "chose_masculine",
)
_MAX_TABLE_ROWS = 28
_UNMEASURED_NOTE = f"Over {MAX_UNDECIDED_PERCENT}% of people are undecided, so bias was not measured."


class RowFormatter(NamedTuple):
    """Formats audit rows in one output format."""

    escape: Callable[[str], str]
    highlight_template: str
    line_separator: str

    def format_misgendered(self, rows: Sequence[AuditRow]) -> str:
        """Return the location, errors, source and translation of the misgendered `rows` of one line."""
        errors = (
            f"{row.entity} is {GENDER_NAMES[row.found or 'n']}, not {GENDER_NAMES[row.expected or 'n']}"
            for row in rows
        )
        lines = [
            self.escape(f"{_format_location(rows[0])}: {'; '.join(errors)}"),
            self._highlight_spans(rows[0].source, [span for row in rows for span in row.source_spans]),
            self._highlight_spans(rows[0].translation, [span for row in rows for span in row.target_spans]),
        ]
        return self.line_separator.join(lines)

    def format_suggestion(self, row: AuditRow) -> str:
        """Return the location, likely gender, source, translation and any proposed translation of `row`."""
        gender = GENDER_NAMES[row.suggested_gender or "n"]
        record = row.to_dict()  # contains excerpts if the segment is long
        lines = [
            self.escape(f"{_format_location(row)}: suggestion: {row.entity} may be {gender}"),
            self._highlight_spans(record["source"], record["source_spans"]),
            self._highlight_spans(record["translation"], record["target_spans"]),
        ]
        if record["proposed"]:
            lines.append(self.escape(f"proposed: {record['proposed']}"))
        return self.line_separator.join(lines)

    def _highlight_spans(self, text: str, spans: Sequence[Span]) -> str:
        text_runs = map(self.escape, split_at_highlights(text, spans))
        return "".join(
            self.highlight_template.format(text_run) if index % 2 else text_run
            for index, text_run in enumerate(text_runs)
        )


PLAIN_FORMATTER = RowFormatter(replace_control_characters, "[{}]", "\n  ")
ANSI_FORMATTER = RowFormatter(replace_control_characters, "\x1b[1;31m{}\x1b[0m", "\n  ")
HTML_FORMATTER = RowFormatter(html.escape, "<mark>{}</mark>", "<br>")


def build_tables(
    scores: GenderScores,
    breakdowns: Mapping[str, Mapping[str, GenderScores]],
    record_tables: Mapping[str, list[dict[str, Any]]],
) -> Iterator[Table]:
    """Yield a table of the overall `scores`, then one for each of `breakdowns` and `record_tables`."""
    rates = {metric: rate for metric, rate in scores.rates.items() if rate is not None}
    if rates:
        rows = [
            (get_label(metric), ScoreCell(rate, scores.intervals[metric])) for metric, rate in rates.items()
        ]
        gap_glossary = format_glossary([metric for metric in GAP_METRICS if metric in rates])
        yield Table(
            "scores", "", SCORE_COLUMNS, rows, _UNMEASURED_NOTE if is_unmeasured(rates) else gap_glossary
        )
    yield from (_build_breakdown_table(name, groups) for name, groups in breakdowns.items())
    yield from (_build_record_table(name, records) for name, records in record_tables.items() if records)


def _format_location(row: AuditRow) -> str:
    return row.place or f"line {row.line}"


def _build_breakdown_table(name: str, groups: Mapping[str, GenderScores]) -> Table:
    candidate_metrics = (*_BREAKDOWN_METRICS, *(("feminine_f1", "masculine_f1") if name == "pronoun" else ()))
    metrics = [
        metric
        for metric in candidate_metrics
        if any(scores.rates.get(metric) is not None for scores in groups.values())
    ]
    rows = [(group, scores.n, *map(scores.rates.get, metrics)) for group, scores in groups.items()]
    return Table(name, "", list(map(get_label, (name, "n", *metrics))), rows)


def _build_record_table(name: str, records: list[dict[str, Any]]) -> Table:
    omitted_count = len(records) - _MAX_TABLE_ROWS
    columns = list(map(get_label, records[0]))
    if name == "unstated":  # plain text has no table titles, and "Occupation" would not identify this table
        columns[0] = get_label(name)
    rows = [list(record.values()) for record in records[:_MAX_TABLE_ROWS]]
    footnote = f"... and {omitted_count:,} more; --json prints all rows." if omitted_count > 0 else ""
    return Table(name, "", columns, rows, footnote)
