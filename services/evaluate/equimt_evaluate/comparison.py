"""Load a system's output from the `evaluate-system` stage, and run paired tests between systems."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from equimt_core.io.text import read_lines
from equimt_evaluate.bias_metrics import GAP_METRICS, CountTable
from equimt_evaluate.statistics import Bounds, Difference, ScoreFunction, add_seed_variance, compare_systems
lazy from equimt_evaluate.quality.scoring import concatenate_statistics

JsonObject = Mapping[str, Any]


@dataclass(frozen=True)
class Evaluation:
    """The output directory of the `evaluate-system` stage, with its parsed scores."""

    directory: Path
    tests: dict[str, JsonObject]
    """The output of `score --json`, by test set."""
    suites: dict[str, JsonObject]
    """The output of `audit --json`, by suite."""

    @classmethod
    def load(cls, directory: Path) -> Evaluation:
        """Read `result.json` from `directory`."""
        result = json.loads((directory / "result.json").read_bytes())
        return cls(directory, result["quality"], result["suites"])

    def load_statistics(self, test_name: str, metrics: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the counts [sentences, columns] of each of `metrics` on the test set `test_name`."""
        return {metric: np.load(self.directory / "test" / test_name / f"{metric}.npy") for metric in metrics}

    def read_sentences(self, test_name: str) -> list[JsonObject]:
        """Return the source, reference and translation of each sentence of the test set `test_name`."""
        return list(map(json.loads, read_lines(self.directory / "test" / test_name / "sentences.jsonl")))

    def read_rows(self, suite_name: str) -> list[JsonObject]:
        """Return the audit rows of the suite `suite_name` as JSON objects."""
        return list(map(json.loads, read_lines(self.directory / "suite" / suite_name / "rows.jsonl")))


def get_bounds(metric: str) -> Bounds:
    """Return the range of `metric`. TER has no upper bound: a translation can need more edits than words."""
    return (-100.0 if metric in GAP_METRICS else 0.0), (math.inf if metric == "ter" else 100.0)


def _get_compared_bounds(metric: str) -> Bounds:
    """Return the range of the absolute value of `metric`, which is what comparisons use."""
    return 0.0, get_bounds(metric)[1]


def compare_quality(
    candidates: Sequence[Evaluation], baselines: Sequence[Evaluation], test_name: str, metrics: Sequence[str]
) -> dict[str, Difference]:
    """Compare `metrics` on the test set `test_name`. `candidates` and `baselines` have one evaluation per seed."""
    counts, score_functions = zip(
        *(
            concatenate_statistics(system.load_statistics(test_name, metrics))
            for system in (*candidates, *baselines)
        ),
        strict=True,
    )
    return _compare_seeds(counts, score_functions[0])


def compare_audits(
    candidates: Sequence[JsonObject], baselines: Sequence[JsonObject]
) -> dict[str, Difference]:
    """Compare gender metrics. `candidates` and `baselines` have one audit per seed, all of the same sentences."""
    count_tables = [CountTable.from_dict(audit["counts"]["columns"]) for audit in (*candidates, *baselines)]

    def compute_scores(totals: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: abs(value) if name in GAP_METRICS else value
            for name, value in count_tables[0].compute_scores(totals).items()
        }

    return _compare_seeds([count_table.counts for count_table in count_tables], compute_scores)


def _compare_seeds(counts: Sequence[np.ndarray], score_function: ScoreFunction) -> dict[str, Difference]:
    """Return the mean score of the first half of `counts` minus the mean score of the second half."""
    seed_count = len(counts) // 2

    def compute_seed_scores(totals: np.ndarray) -> Mapping[str, np.ndarray]:
        return score_function(totals.reshape(*totals.shape[:-1], seed_count, -1))

    def compute_mean_scores(totals: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values.mean(axis=-1) for name, values in compute_seed_scores(totals).items()}

    paired_counts = np.hstack(counts[:seed_count]), np.hstack(counts[seed_count:])
    differences = compare_systems(*paired_counts, compute_mean_scores)
    if seed_count == 1:
        return differences
    candidate_scores, baseline_scores = (
        compute_seed_scores(system_counts.sum(axis=0)) for system_counts in paired_counts
    )
    return {
        name: add_seed_variance(
            difference,
            candidate_scores[name].tolist(),
            baseline_scores[name].tolist(),
            _get_compared_bounds(name),
        )
        for name, difference in differences.items()
    }
