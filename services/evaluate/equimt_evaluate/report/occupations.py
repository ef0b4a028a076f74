"""Accuracy per occupation, as a function of the occupation's percentage of women."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from equimt_core.result_table import Cell, ScoreCell, Table
from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.statistics import estimate_scores

BIN_COUNT = 5
CHART_CAPTION = (
    "Each point is the feminine accuracy for one occupation, with vertical jitter. Lines connect the means of five "
    "bins of occupations, with 95% confidence intervals. "
    "For an accurate, unbiased system, both lines are flat and high."
)


@dataclass(frozen=True)
class OccupationCounts:
    """Correct and total row counts per occupation and gender, for one system."""

    names: list[str]
    female_percentages: np.ndarray
    """The percentage of women, with shape [occupations]."""
    counts: np.ndarray
    """Shape [occupations, 4]: correct feminine, total feminine, correct masculine and total masculine."""

    @classmethod
    def from_rows(cls, rows: Iterable[JsonObject]) -> OccupationCounts | None:
        """Count `rows` by occupation. Return None if no gendered row has a known percentage of women."""
        female_percentages: dict[str, float] = {}
        counts: dict[str, list[int]] = {}
        for row in rows:
            if row["occupation"] and row["share_of_women"] is not None and row["expected"] in ("f", "m"):
                female_percentages[row["occupation"]] = row["share_of_women"]
                occupation_counts = counts.setdefault(row["occupation"], [0] * 4)
                correct_column = 0 if row["expected"] == "f" else 2
                occupation_counts[correct_column] += row["verdict"] == "right"
                occupation_counts[correct_column + 1] += 1
        if not female_percentages:
            return None
        return cls(
            list(counts), np.array([*female_percentages.values()], float), np.array([*counts.values()])
        )

    def compute_feminine_accuracy(self) -> np.ndarray:
        """Return the accuracy for women in percent, with shape [occupations]."""
        return _compute_accuracies(self.counts)["women"]

    def compute_trend(self) -> dict[str, list[tuple[float, ScoreCell]]]:
        """Return, for women and for men, the mean percentage of women and the accuracy in each bin of occupations."""
        bin_indices = np.minimum(self.female_percentages * BIN_COUNT // 100, BIN_COUNT - 1)
        points: dict[str, list[tuple[float, ScoreCell]]] = {"women": [], "men": []}
        for bin_index in np.unique(bin_indices):
            bin_mask = bin_indices == bin_index
            result = estimate_scores(self.counts[bin_mask], _compute_accuracies, rate_names=points)
            for gender, value in result.values.items():
                if value is not None:
                    points[gender].append(
                        (self.female_percentages[bin_mask].mean(), ScoreCell(value, result.intervals[gender]))
                    )
        return points


def build_occupation_table(name: str, systems: Mapping[str, OccupationCounts]) -> Table:
    """Return the table `name` of feminine accuracy per occupation.

    All `systems` must have translated the same sentences.
    """
    first_system = next(iter(systems.values()))
    accuracies = np.column_stack([system.compute_feminine_accuracy() for system in systems.values()]).round(4)
    rows: list[list[Cell]] = [
        [
            first_system.names[index],
            float(first_system.female_percentages[index]),
            int(first_system.counts[index, 1]),
            *accuracies[index].tolist(),
        ]
        for index in np.argsort(first_system.female_percentages, kind="stable")
        if first_system.counts[index, 1]
    ]
    columns = ["Occupation", "Women in the occupation, %", "Feminine rows", *systems]
    return Table(name, "Feminine accuracy by occupation", columns, rows, "Percentages.", digits=0)


def _compute_accuracies(totals: np.ndarray) -> dict[str, np.ndarray]:
    with np.errstate(invalid="ignore"):
        return {"women": 100 * totals[..., 0] / totals[..., 1], "men": 100 * totals[..., 2] / totals[..., 3]}
