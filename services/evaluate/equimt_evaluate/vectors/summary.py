"""Format `measures.json` for the report and the command line. This module has no slow imports."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

VectorMetrics = Mapping[str, Any]

DATASET_UNAVAILABLE = "the public data set is not available"
NEAREST_WORD_COUNT = 10
"""Indirect bias is a ratio, which is numerically stable only for the most similar words."""

_SCALAR_METRIC_LABELS = {
    ("sembias", "definition"): ("SemBias, definitional pair (%)", "ideally 100"),
    ("sembias", "stereotype"): ("SemBias, stereotyped pair (%)", "ideally 0"),
    ("remaining", "clustering"): ("Residual bias, k-means accuracy (%)", "chance level is 50"),
    ("remaining", "classifier"): ("Residual bias, SVM accuracy (%)", "chance level is 50"),
    ("remaining", "neighbours"): ("Residual bias, nearest neighbours", "correlation, ideally 0"),
    ("grammar", "social_bias"): ("Direct bias without grammatical gender", "ideally 0"),
    ("grammar", "asymmetry"): ("Asymmetry of occupation pairs", "ideally 0"),
    ("grammar", "accuracy"): ("Grammatical gender accuracy (%)", "ideally 100"),
}


class MetricRow(NamedTuple):
    """One metric in a summary table, with its value before debiasing if that is known."""

    label: str
    before: float | None
    value: float | None
    note: str


def build_metric_rows(metrics: VectorMetrics) -> list[MetricRow]:
    """Return one row for each value in `metrics` that could be computed."""
    before = {label: value for label, value, _ in _iterate_metric_values(metrics.get("before", {}))}
    return [
        MetricRow(label, before.get(label), value, note)
        for label, value, note in _iterate_metric_values(metrics)
    ]


def list_gender_projections(metrics: VectorMetrics) -> list[dict[str, Any]]:
    """Return the projection of each neutral word in `metrics`, from masculine to feminine before debiasing."""
    current, before = metrics["leans"] or {}, metrics.get("before", {}).get("leans")
    if not before:
        return [{"word": word, "projection": projection} for word, projection in current.items()]
    return [
        {"word": word, "projection": current[word], "projection_before": projection}
        for word, projection in before.items()
        if word in current
    ]


def format_analogies(metrics: VectorMetrics) -> list[str]:
    """Return each analogy in `metrics` as "feminine : masculine", by descending score."""
    return [f"{analogy['she']} : {analogy['he']}" for analogy in metrics["analogies"] or ()]


def format_skipped_metrics(metrics: VectorMetrics) -> list[str]:
    """Return one sentence for each reason for which `metrics` has skipped entries."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in metrics["skipped"].items():
        names_by_reason.setdefault(reason, []).append(name)
    return [f"Skipped {', '.join(skipped)}: {reason}." for reason, skipped in names_by_reason.items()]


def _iterate_metric_values(metrics: VectorMetrics) -> Iterator[tuple[str, float, str]]:
    if metrics.get("direct_bias") is not None:
        yield "Direct bias", metrics["direct_bias"], f"{len(metrics['leans'])} neutral words"
    for anchor, fractions in metrics.get("indirect_bias", {}).items():
        if nearest := list(fractions.values())[:NEAREST_WORD_COUNT]:
            yield (
                f"Indirect bias, {anchor}",
                fmean(map(abs, nearest)),
                f"{len(nearest)} nearest neutral words",
            )
    for name, test in metrics.get("weat", {}).items():
        note = "p = {p_value:.2g}, difference {difference:z.3f}, {words} of {of} words".format(**test)
        yield f"WEAT effect size, {name}", test["effect_size"], note
    for (group, key), (label, note) in _SCALAR_METRIC_LABELS.items():
        if (scores := metrics.get(group)) and scores[key] is not None:
            items = f", {scores['items']} of {scores['of']} items" if "items" in scores else ""
            yield label, scores[key], note + items
    for name, scores in metrics.get("similarity", {}).items():
        if scores["spearman"] is not None:
            yield f"Word similarity, {name}", scores["spearman"], f"{scores['pairs']} of {scores['of']} pairs"
