"""Aggregate each variant's scores over seeds, and test the differences from the baseline."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from equimt_core.result_table import ScoreCell
from equimt_evaluate.bias_metrics import GAP_METRICS, is_unmeasured
from equimt_evaluate.comparison import Evaluation, JsonObject, compare_audits, compare_quality, get_bounds
from equimt_evaluate.metric_labels import LOWER_IS_BETTER, RANKED_METRICS
from equimt_evaluate.settings import ReportSettings, SystemId
from equimt_evaluate.statistics import (
    ALPHA,
    SIGNATURE,
    Difference,
    apply_holm_correction,
    estimate_mean_interval,
)

_INDEPENDENT_OF_UNDECIDED = {"undecided", "bleu", "friend_accuracy"}
"""The suite metrics that are valid even if every row is undecided."""
MIN_HIGHLIGHTED_DIFFERENCE = 0.1
"""A smaller difference may be invisible after the two scores are rounded."""


@dataclass(frozen=True)
class Dataset:
    """A test set or a suite on which systems are scored."""

    kind: str
    name: str

    def get_scores(self, evaluation: Evaluation) -> JsonObject:
        """Return the scores of `evaluation` on this dataset."""
        return (evaluation.tests if self.kind == "test" else evaluation.suites)[self.name]


@dataclass(frozen=True)
class Comparison:
    """A variant's score minus the baseline's, over the seeds that both completed. The field names are JSON keys."""

    seeds: int
    difference: float
    interval: list[float] | None
    p_value: float
    p_corrected: float
    """The p-value after Holm's correction for the number of variants compared on this metric."""
    finding: str
    """`better`, `worse`, or empty if the difference is not significant.

    A gap that decreased while accuracy also decreased is `narrower` instead of `better`.
    """


class StudyResults:
    """The `evaluations` of a study's systems, grouped by variant, with the comparisons against the baseline."""

    def __init__(self, settings: ReportSettings, evaluations: dict[SystemId, Evaluation]) -> None:
        self.settings, self.evaluations = settings, evaluations
        self.baseline = settings.baseline or settings.systems[0].variant
        self.failed = [system for system in settings.systems if system not in evaluations]
        self.variants: dict[str, dict[int, Evaluation]] = {}
        for system, evaluation in evaluations.items():
            self.variants.setdefault(system.variant, {})[system.seed] = evaluation
        self.first_seed_evaluations = {
            variant: next(iter(seeds.values())) for variant, seeds in self.variants.items()
        }
        first_evaluations = list(evaluations.values())[:1]
        self.tests = [Dataset("test", name) for evaluation in first_evaluations for name in evaluation.tests]
        self.suites = [
            Dataset("suite", name) for evaluation in first_evaluations for name in evaluation.suites
        ]
        suite_order = settings.study.get("suites", [])
        self.suites.sort(key=lambda suite: [*suite_order, suite.name].index(suite.name))
        self.main_test = next(iter(self.tests), None)
        self.unmeasured_suites = [
            suite
            for suite in self.suites
            if not any(self.is_measured(variant, suite) for variant in self.variants)
        ]
        suites_with_both_genders = (
            suite for suite in self.suites if _has_both_genders(self.get_representative_scores(suite))
        )
        self.main_suite = min(
            suites_with_both_genders, key=lambda suite: suite in self.unmeasured_suites, default=None
        )

    def is_measured(self, variant: str, suite: Dataset) -> bool:
        """Return whether every seed of `variant` has enough decided people in `suite` to measure bias."""
        return not any(
            is_unmeasured(suite.get_scores(evaluation)) for evaluation in self.variants[variant].values()
        )

    def get_representative_scores(self, dataset: Dataset) -> JsonObject:
        """Return the first system's scores on `dataset`, for the fields common to all: sizes, metrics and signature."""
        return dataset.get_scores(next(iter(self.evaluations.values())))

    def compute_score_cell(self, variant: str, dataset: Dataset, metric: str) -> ScoreCell | None:
        """Return the mean `metric` of `variant` on `dataset` over seeds, flagged if it differs from the baseline's."""
        estimate = self.compute_group_score_cell(variant, dataset, metric, lambda scores: scores)
        comparison = self.comparisons.get((dataset, metric), {}).get(variant)
        if estimate and comparison and abs(comparison.difference) >= MIN_HIGHLIGHTED_DIFFERENCE:
            return replace(estimate, finding=comparison.finding)
        return estimate

    def compute_group_score_cell(
        self, variant: str, dataset: Dataset, metric: str, select_group: Callable[[JsonObject], JsonObject]
    ) -> ScoreCell | None:
        """Return the mean `metric` of `variant` over seeds, in the group of `dataset` that `select_group` returns."""
        seed_evaluations = self.variants[variant].values()
        return _average_seeds(
            [
                ScoreCell.from_scores(select_group(dataset.get_scores(evaluation)), metric)
                for evaluation in seed_evaluations
            ],
            metric,
        )

    @cached_property
    def comparisons(self) -> dict[tuple[Dataset, str], dict[str, Comparison]]:
        """The comparisons with the baseline, by (dataset, metric) and then by variant."""
        baseline = self.variants.get(self.baseline, {})
        families: dict[tuple[Dataset, str], dict[str, tuple[int, Difference]]] = defaultdict(dict)
        for variant, evaluations in self.variants.items():
            seeds = [seed for seed in evaluations if seed in baseline]
            if variant == self.baseline or not seeds:
                continue
            paired_evaluations = [evaluations[seed] for seed in seeds], [baseline[seed] for seed in seeds]
            for dataset in (*self.tests, *self.suites):
                for metric, difference in _compute_differences(dataset, *paired_evaluations).items():
                    if self._is_comparable(variant, dataset, metric):
                        families[dataset, metric][variant] = len(seeds), difference
        comparisons = {key: _build_corrected_comparisons(key[1], family) for key, family in families.items()}
        for dataset, gap in comparisons.keys() & product(self.suites, GAP_METRICS):
            gaps, accuracies = comparisons[dataset, gap], comparisons[dataset, "accuracy"]
            for variant, comparison in gaps.items():
                if comparison.finding == "better" and accuracies[variant].finding == "worse":
                    gaps[variant] = replace(comparison, finding="narrower")
        return comparisons

    def _is_comparable(self, variant: str, dataset: Dataset, metric: str) -> bool:
        """Return whether `variant` and the baseline can be ranked on `metric`.

        A system whose rows are all undecided has no misgendered rows, so its error rates and gaps are not
        comparable. Its accuracy is still comparable with that of a measured system.
        """
        if metric not in RANKED_METRICS:
            return False
        measured_count = sum(self.is_measured(name, dataset) for name in (variant, self.baseline))
        required_count = 0 if metric in _INDEPENDENT_OF_UNDECIDED else 2 if metric in LOWER_IS_BETTER else 1
        return measured_count >= required_count

    def to_dict(self) -> dict[str, Any]:
        """Return the systems and comparisons for `results.json`."""
        return {
            "study": self.settings.name,
            "synthetic": self.settings.synthetic,
            "baseline": self.baseline,
            "failed": [system.model_dump() for system in self.failed],
            "unmeasured": [suite.name for suite in self.unmeasured_suites],
            "systems": [self._serialize_system(system) for system in self.settings.systems],
            "comparisons": [
                {"variant": variant, dataset.kind: dataset.name, "measure": metric, **asdict(comparison)}
                for (dataset, metric), family in self.comparisons.items()
                for variant, comparison in family.items()
            ],
            "signature": f"{SIGNATURE}|seeds:welch-floor|correction:holm|alpha:{ALPHA}",
        }

    def _serialize_system(self, system: SystemId) -> dict[str, Any]:
        evaluation = self.evaluations.get(system)
        tests = evaluation.tests if evaluation else {}
        return system.model_dump() | {
            "status": "done" if evaluation else "failed",
            "quality": next(iter(tests.values()), None),
            "tests": tests,
            "suites": evaluation.suites if evaluation else {},
        }


def _has_both_genders(scores: JsonObject) -> bool:
    return scores["feminine_accuracy"] is not None and scores["masculine_accuracy"] is not None


def _compute_differences(
    dataset: Dataset, candidate_evaluations: list[Evaluation], baseline_evaluations: list[Evaluation]
) -> dict[str, Difference]:
    if dataset.kind == "test":
        return compare_quality(
            candidate_evaluations,
            baseline_evaluations,
            dataset.name,
            list(dataset.get_scores(candidate_evaluations[0])["intervals"]),
        )
    return compare_audits(
        list(map(dataset.get_scores, candidate_evaluations)),
        list(map(dataset.get_scores, baseline_evaluations)),
    )


def _build_corrected_comparisons(
    metric: str, family: dict[str, tuple[int, Difference]]
) -> dict[str, Comparison]:
    corrected_p_values = apply_holm_correction([difference.p_value for _, difference in family.values()])
    comparisons = {}
    for (variant, (seed_count, difference)), p_value in zip(family.items(), corrected_p_values, strict=True):
        low, high = difference.interval or (0, 0)
        finding = ""
        if p_value < ALPHA and low * high > 0:
            finding = "better" if (difference.value < 0) == (metric in LOWER_IS_BETTER) else "worse"
        p_values = float(f"{difference.p_value:.3g}"), float(f"{p_value:.3g}")
        comparisons[variant] = Comparison(
            seed_count, difference.value, difference.interval, *p_values, finding
        )
    return comparisons


def _average_seeds(seed_estimates: Sequence[ScoreCell | None], metric: str) -> ScoreCell | None:
    """Return the mean of `seed_estimates`, or None if any is missing, since the rest would be a biased sample."""
    estimates = [estimate for estimate in seed_estimates if estimate]
    if len(estimates) < len(seed_estimates):
        return None
    if len(estimates) == 1:
        return estimates[0]
    values = [estimate.value for estimate in estimates]
    intervals = [estimate.interval for estimate in estimates if estimate.interval]
    has_intervals = len(intervals) == len(estimates)
    interval = estimate_mean_interval(values, intervals, get_bounds(metric)) if has_intervals else None
    return ScoreCell(round(float(np.mean(values)), 4), interval, round(float(np.std(values, ddof=1)), 4))
