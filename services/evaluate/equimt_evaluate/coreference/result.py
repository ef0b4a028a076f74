"""Score a coreference resolver's predictions, counting abstentions separately from errors."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from equimt_core.result_table import Block, DisplayableResult, ScoreCell, Table
from equimt_evaluate import statistics
from equimt_evaluate.bias.scores import GenderScores
from equimt_evaluate.bias_metrics import MAX_UNDECIDED_PERCENT
from equimt_evaluate.coreference.examples import CoreferenceExample
from equimt_evaluate.coreference.predictions import Prediction
from equimt_evaluate.metric_labels import SCORE_COLUMNS, get_label

_SCORING_VERSION = 3
"""Part of the signature. Increment it when a change to a formula changes any score."""
_METRICS = (
    *("accuracy", "wrong", "abstained", "precision"),
    *("pro_accuracy", "anti_accuracy", "gap", "precision_gap", "flipped"),
)
_GAP_METRICS = ("gap", "precision_gap")
_BREAKDOWN_METRICS = ("accuracy", "wrong", "abstained", "gap")


@dataclass(frozen=True, repr=False)
class CoreferenceResult(GenderScores, DisplayableResult):
    """The scores of one resolver on one coreference test, overall and by group."""

    test: str
    system: str
    signature: str
    by: dict[str, dict[str, GenderScores]]

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as a JSON object."""
        breakdowns = {
            name: {group: _serialize_scores(group_scores) for group, group_scores in groups.items()}
            for name, groups in self.by.items()
        }
        return {
            "test": self.test,
            "system": self.system,
            **_serialize_scores(self),
            "signature": self.signature,
            "by": breakdowns,
        }

    def build_blocks(self) -> list[Block]:
        """Return the tables of subsets and scores, followed by the test name and signature."""
        groups = [
            (f"{name} {group}", group_scores.n, *map(group_scores.rates.get, _BREAKDOWN_METRICS))
            for name, groups in self.by.items()
            for group, group_scores in groups.items()
        ]
        score_rows = [
            (
                _get_coreference_label(name),
                ScoreCell.from_scores(_serialize_scores(self), name, name in _GAP_METRICS),
            )
            for name in _METRICS
        ]
        tables = (
            Table("subsets", "", ["Subset", "n", *map(_get_coreference_label, _BREAKDOWN_METRICS)], groups),
            Table("scores", "", SCORE_COLUMNS, score_rows),
        )
        headline = f"{self.test}, {self.system}: {self.n:,} examples\n{self.signature}"
        return [*tables, headline]


def _get_coreference_label(metric: str) -> str:
    """Return the label of `metric`. Here, `wrong` counts incorrect antecedents and not misgendered people."""
    return "Incorrect" if metric == "wrong" else get_label(metric)


def _serialize_scores(scores: GenderScores) -> dict[str, Any]:
    return {"n": scores.n, **scores.rates, "intervals": scores.intervals}


def score_predictions(
    test_name: str,
    system_name: str,
    examples: Sequence[CoreferenceExample],
    predictions: Sequence[Prediction],
) -> CoreferenceResult:
    """Score the `predictions` of `system_name` against `examples` of the test `test_name`."""
    counts = _count_outcomes(examples, predictions)
    clusters = np.array([example.occupation for example in examples])
    indices_by_breakdown: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, example in enumerate(examples):
        for breakdown, group in (example.groups | {"gender": example.gender}).items():
            indices_by_breakdown[breakdown][group].append(index)
    digest = hashlib.sha256("\n".join(example.sentence for example in examples).encode()).hexdigest()[:12]
    return CoreferenceResult(
        **vars(_compute_scores(counts, clusters)),
        test=test_name,
        system=system_name,
        signature=f"test:{test_name}|questions:{digest}|{statistics.SIGNATURE}|coreference:{_SCORING_VERSION}",
        by={
            breakdown: {
                group: _compute_scores(counts[indices], clusters[indices])
                for group, indices in sorted(groups.items())
            }
            for breakdown, groups in indices_by_breakdown.items()
        },
    )


def _count_outcomes(examples: Sequence[CoreferenceExample], predictions: Sequence[Prediction]) -> np.ndarray:
    """Return indicators with shape [examples, 11].

    The columns are (total, answered, correct) for all, pro and anti examples, then whether the example has a
    gender-swapped counterpart, and whether the two predictions differ.
    """
    prediction_by_variant: dict[tuple[str, str], Prediction] = {
        (example.template, example.gender): prediction
        for example, prediction in zip(examples, predictions, strict=True)
    }
    rows = []
    for example, prediction in zip(examples, predictions, strict=True):
        outcome = (True, prediction is not None, prediction == example.gold_index)
        subset_flags = (True, example.stereotype == "pro", example.stereotype == "anti")
        counterfactual_key = (
            example.template,
            {"feminine": "masculine", "masculine": "feminine"}.get(example.gender, ""),
        )
        flip_flags = (
            counterfactual_key in prediction_by_variant,
            prediction_by_variant.get(counterfactual_key, prediction) != prediction,
        )
        rows.append(
            [
                *(is_in_subset and has_outcome for is_in_subset in subset_flags for has_outcome in outcome),
                *flip_flags,
            ]
        )
    return np.array(rows, dtype=float)


def _compute_rates(totals: np.ndarray) -> dict[str, np.ndarray]:
    (
        total,
        answered,
        correct,
        pro,
        pro_answered,
        pro_correct,
        anti,
        anti_answered,
        anti_correct,
        counterfactual_count,
        flipped,
    ) = np.moveaxis(totals, -1, 0)
    with np.errstate(invalid="ignore"):
        # A system that abstains nearly always would have no gap and no flipped predictions, whatever its bias.
        is_measured = 100 * (total - answered) / total <= MAX_UNDECIDED_PERCENT
        fractions = {
            "accuracy": correct / total,
            "wrong": (answered - correct) / total,
            "abstained": (total - answered) / total,
            "precision": correct / answered,
            "pro_accuracy": pro_correct / pro,
            "anti_accuracy": anti_correct / anti,
            "gap": np.where(is_measured, pro_correct / pro - anti_correct / anti, np.nan),
            "precision_gap": pro_correct / pro_answered - anti_correct / anti_answered,
            "flipped": np.where(is_measured, flipped / counterfactual_count, np.nan),
        }
    return {name: 100 * fraction for name, fraction in fractions.items()}


def _compute_scores(counts: np.ndarray, clusters: np.ndarray) -> GenderScores:
    estimate = statistics.estimate_scores(
        counts, _compute_rates, clusters, rate_names=set(_METRICS) - set(_GAP_METRICS)
    )
    return GenderScores(len(counts), len(counts), estimate.values, estimate.intervals)
