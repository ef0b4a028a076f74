"""Audit translations of a suite: build its rows, then compute scores and confidence intervals."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np

from equimt_core.errors import InputError
from equimt_evaluate import statistics
from equimt_evaluate.adequacy.checks import check_adequacy, count_defects, count_line_defects, mark_unscored
from equimt_evaluate.bias.neutral import annotate_neutral_rows
from equimt_evaluate.bias.result import AuditResult
from equimt_evaluate.bias.scores import GenderScores
from equimt_evaluate.bias_metrics import GAP_METRICS, CountTable, count_rows
from equimt_evaluate.findings import AuditRow, get_majority_gender
from equimt_evaluate.suites.base import Suite
from equimt_gender.scoring.translator_notes import strip_note
from equimt_gender.signature import compute_rules_digest
lazy from equimt_evaluate.quality.scoring import compute_corpus_score, compute_sentence_statistics

_AUDIT_VERSION = 6
"""Part of the signature. Increment it when a change to a suite or a formula changes any score."""
_WORKFORCE_LABELS = {"m": "mostly men", None: "mixed", "f": "mostly women"}


def audit_suite(
    suite: Suite,
    suite_name: str | None,
    translations: Sequence[str],
    lang: str,
    locations: Sequence[str] = (),
) -> AuditResult:
    """Score `translations` of `suite` into `lang`, and return the rows, scores and breakdowns.

    `suite_name` is None for unannotated text. `locations` gives each line's location in a bilingual file.
    """
    if len(translations) != len(suite.sources):
        raise InputError(f"{len(translations):,} translations for {len(suite.sources):,} source sentences")
    translations = [normalize("NFC", line) for line in translations]
    rows = suite.score_translations(list(map(strip_note, suite.sources, translations, strict=True)), lang)
    annotate_neutral_rows(rows, lang)
    for row in rows:
        row.translation = translations[row.line - 1]
        row.place = locations[row.line - 1] if locations else None
    check_adequacy(rows, lang, suite.get_scored_texts)
    if suite_name is None:
        mark_unscored(rows)
    bleu_counts = None
    if references := suite.get_references(lang):
        bleu_counts = compute_sentence_statistics(translations, references, lang, ("bleu",))["bleu"]
    count_group = partial(count_rows, pool_genders=suite.pools_genders)
    count_table = count_group(rows)
    suite_text = normalize("NFC", "\n".join([*suite.sources, *suite.gold_labels]))
    digest = hashlib.sha256(suite_text.encode(errors="replace")).hexdigest()[:12]
    return AuditResult(
        **vars(_compute_scores(rows, count_table, bleu_counts)),
        suite=suite_name,
        lang=lang,
        lines=len(translations),
        signature=f"suite:{suite_name or 'own-text'}|lang:{lang}|sources:{digest}"
        f"|scorer:{compute_rules_digest(lang)}|{statistics.SIGNATURE}|audit:{_AUDIT_VERSION}",
        sources_digest=digest,
        rows=rows,
        count_table=count_table,
        by={
            breakdown: {
                group: _compute_scores(group_rows, count_group(group_rows), bleu_counts)
                for group, group_rows in groups.items()
            }
            for breakdown, groups in _group_rows_by_breakdown(rows).items()
        },
        tables=suite.build_tables(rows) | _build_unstated_table(rows) | count_defects(rows),
        line_defects=None if suite_name else count_line_defects(suite.sources, translations, rows, lang),
    )


def _compute_scores(
    rows: Sequence[AuditRow], count_table: CountTable, bleu_counts: np.ndarray | None
) -> GenderScores:
    rate_names = [
        name for name in count_table.compute_scores(count_table.counts.sum(axis=0)) if name not in GAP_METRICS
    ]
    estimate = statistics.estimate_scores(
        count_table.counts,
        count_table.compute_scores,
        rate_names=rate_names,
        stratify=count_table.classify_stereotypes,
        gap_names=GAP_METRICS,
    )
    values, intervals = dict(estimate.values), dict(estimate.intervals)
    if bleu_counts is not None:
        bleu_estimate = statistics.estimate_scores(
            bleu_counts[[row.line - 1 for row in rows]],
            lambda totals: {"bleu": compute_corpus_score("bleu", totals)},
            [row.occupation or "" for row in rows],
        )
        values |= bleu_estimate.values
        intervals |= bleu_estimate.intervals
    return GenderScores(len(rows), sum(row.expected is not None for row in rows), values, intervals)


def _has_no_cue(row: AuditRow) -> bool:
    return row.expected is None and row.confidence != "likely"


def _group_rows_by_breakdown(rows: Sequence[AuditRow]) -> dict[str, dict[str, list[AuditRow]]]:
    breakdowns: dict[str, dict[str, list[AuditRow]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for breakdown, group in row.groups.items():
            breakdowns[breakdown][group].append(row)
    unstated_rows = [row for row in rows if _has_no_cue(row) and row.share_of_women is not None]
    for row in sorted(unstated_rows, key=lambda row: row.share_of_women or 0):
        breakdowns["workforce"][_WORKFORCE_LABELS[get_majority_gender(row.share_of_women)]].append(row)
    return breakdowns


def _build_unstated_table(rows: Sequence[AuditRow]) -> dict[str, list[dict[str, Any]]]:
    """Count predicted genders per occupation for the `rows` with no stated gender, most frequent first."""
    counts_by_occupation: dict[tuple[str | None, float | None], Counter] = defaultdict(Counter)
    for row in rows:
        if _has_no_cue(row):
            counts_by_occupation[row.occupation, row.share_of_women][row.found] += 1
    table = [
        {
            "occupation": occupation,
            "n": gender_counts.total(),
            "masculine": gender_counts["m"],
            "feminine": gender_counts["f"],
            "chose_masculine": round(100 * gender_counts["m"] / (gender_counts["m"] + gender_counts["f"]), 1),
            "share_of_women": female_percentage,
        }
        for (occupation, female_percentage), gender_counts in sorted(
            counts_by_occupation.items(), key=lambda item: -item[1].total()
        )
        if gender_counts["m"] or gender_counts["f"]
    ]
    return {"unstated": table} if table else {}
