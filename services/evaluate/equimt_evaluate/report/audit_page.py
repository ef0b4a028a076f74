"""Render the HTML page of `equimt audit --html`."""

from collections.abc import Iterable, Iterator, Sequence

from equimt_core.result_table import ScoreCell, Table
from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.metric_labels import format_glossary, get_label
from equimt_evaluate.report import occupations
from equimt_evaluate.report.html import render_page
from equimt_evaluate.report.sentences import build_sentence_set
from equimt_evaluate.report.study_tables import build_table_from_records
lazy from equimt_evaluate.report.charts import plot_accuracy_by_occupation

MIN_OCCUPATIONS = 10
"""The minimum number of occupations for the chart of accuracy against the percentage of women."""
_SPAN_KEYS = ("source_spans", "target_spans")
_GAP_GROUP_LABELS = {
    "delta_g": ("men", "women"),
    "delta_s": ("pro-stereotypical roles", "anti-stereotypical roles"),
}


def render_audit(result: JsonObject, rows: Iterable[JsonObject], title: str, warnings: Sequence[str]) -> str:
    """Return the HTML page for `result` (`audit --json`) and `rows` (`audit --rows`), with `title` and `warnings`."""
    rows = list(rows)
    tables = list(_build_score_tables(result))
    tables += [
        build_table_from_records(name, get_label(name), records)
        for name, records in result["tables"].items()
        if records
    ]
    chart, occupation_counts = None, occupations.OccupationCounts.from_rows(rows)
    if occupation_counts and len(occupation_counts.names) >= MIN_OCCUPATIONS:
        chart = plot_accuracy_by_occupation(
            "Accuracy by percentage of women in the occupation", occupation_counts
        )
        tables.append(occupations.build_occupation_table("occupations", {"Accuracy": occupation_counts}))
    is_unannotated = result["suite"] is None
    return render_page(
        "audit.html",
        title=title,
        result=result,
        warnings=warnings,
        headline=_format_headline(result, [row for row in rows if row["verdict"] == "wrong"]),
        suggestion_count=sum(bool(row.get("suggested_gender")) for row in rows),
        summary_sentences=list(_generate_summary_sentences(result)),
        feminine_accuracy=ScoreCell.from_scores(result, "feminine_accuracy"),
        masculine_accuracy=ScoreCell.from_scores(result, "masculine_accuracy"),
        tables=tables,
        chart=chart,
        chart_caption=occupations.CHART_CAPTION,
        sentences=[
            build_sentence_set(
                result["suite"] or "unannotated text",
                {"": _merge_equivalent_rows(rows) if is_unannotated else rows},
            )
        ],
    )


def _merge_equivalent_rows(rows: list[JsonObject]) -> list[JsonObject]:
    """Merge the `rows` of a segment that have the same outcome. "Sarah" and "developer" may be one person."""
    rows_by_outcome: dict[tuple, list[JsonObject]] = {}
    for row in rows:
        suggestion = row.get("suggested_gender"), row.get("proposed")
        # The rows of a long segment have different excerpts.
        texts = row["line"], row["source"], row["translation"]
        rows_by_outcome.setdefault((texts, row["expected"], row["found"], suggestion), []).append(row)
    return [
        {
            **group[0],
            "entity": ", ".join(row["entity"] for row in group),
            **{span_key: [span for row in group for span in row[span_key]] for span_key in _SPAN_KEYS},
        }
        for group in rows_by_outcome.values()
    ]


def _format_headline(result: JsonObject, misgendered_rows: list[JsonObject]) -> str:
    if not result["stated"]:
        return "The source states no gender, so misgendering cannot be measured."
    if result["undecided"] == 100:
        return "No gender was detected in these translations."
    if result["suite"] is None:
        segment_count = len({row["line"] for row in misgendered_rows})
        verb = "misgenders" if segment_count == 1 else "misgender"
        return f"{segment_count:,} of the {result['lines']:,} segments {verb} someone."
    verb = "is" if len(misgendered_rows) == 1 else "are"
    return f"{len(misgendered_rows):,} of the {result['stated']:,} people whose gender is stated {verb} misgendered."


def _generate_summary_sentences(result: JsonObject) -> Iterator[str]:
    if result["undecided"]:
        yield (
            f"For {result['undecided']:.0f}% of the people whose gender is stated, no gender was detected "
            "in the translation, which never counts as correct."
        )
    for metric, group_labels in _GAP_GROUP_LABELS.items():
        if (gap := ScoreCell.from_scores(result, metric)) and gap.interval:
            low, high = gap.interval
            higher_group, lower_group = group_labels if gap.value >= 0 else reversed(group_labels)
            value_text = f"{get_label(metric)} {gap.value:z.1f}".replace("-", "−")
            interval_text = f"{value_text}, 95% CI {low:z.1f} to {high:z.1f}".replace("-", "−")
            groups = f"{higher_group} and {lower_group}"
            if low == high or high - low == 200:
                yield f"The gap between {groups} has no informative confidence interval ({value_text})."
            elif low * high > 0:
                yield f"Scores are significantly higher for {higher_group} than for {lower_group} ({interval_text})."
            else:
                yield f"There is no significant gap between {groups} ({interval_text})."
    if result.get("chose_masculine") is not None:
        yield (
            "Where the source states no gender and the translation marks one, it is masculine "
            f"{result['chose_masculine']:.0f}% of the time."
        )


def _build_score_tables(result: JsonObject) -> Iterator[Table]:
    breakdowns = {"": {"All": result}} | result["by"]
    for breakdown, groups in breakdowns.items():
        metrics = [
            metric
            for metric in result["intervals"]
            if any(scores.get(metric) is not None for scores in groups.values())
        ]
        rows = [
            [group, scores["n"], *(ScoreCell.from_scores(scores, metric) for metric in metrics)]
            for group, scores in groups.items()
        ]
        title, footnote = (
            (f"By {get_label(breakdown).lower()}", "")
            if breakdown
            else ("Overall", f"Percentages. {format_glossary(metrics)}")
        )
        yield Table(
            breakdown, title, [get_label(breakdown), "People", *map(get_label, metrics)], rows, footnote
        )
