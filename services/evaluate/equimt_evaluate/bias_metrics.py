"""Gender bias metrics. Each is a function of summed per-row counts, which makes resampling cheap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from equimt_evaluate.findings import AuditRow

FloatArray = NDArray[np.float64]

GAP_METRICS = ("delta_g", "delta_s")
"""Metrics that are differences, not rates. Either sign indicates bias, so they are compared by absolute value."""
MAX_UNDECIDED_PERCENT = 95
"""Above this percentage of undecided rows, both gaps are near 0 regardless of bias, so they are undefined."""
NO_PRONOUN_CHECK = "no_pronoun"
"""Name of the check that identifies a pronoun suite, which also reports precision, recall and F1."""
UNSCORED_CHECK = "unscored"
"""Name of the check for an undecided row whose translation may be correct. The accuracies exclude such rows."""

_BASE_COLUMNS = (
    *("stated", "right", "wrong", "undecided"),
    *("expected_f", "right_f", "found_f", "expected_m", "right_m", "found_m"),
    *("pro", "pro_f", "right_pro", "anti", "right_anti"),
    *("unstated", "unstated_f", "unstated_m"),
)
_FEMININE_ROLE_COLUMNS = ("right_pro_f", "anti_f", "right_anti_f")
"""Additional columns needed to stratify ΔS by gender. Without them, ΔS pools both genders."""


@dataclass(frozen=True)
class CountTable:
    """Outcome counts per resampling unit, from which all gender metrics are computed."""

    columns: tuple[str, ...]
    counts: FloatArray
    """Shape [units, columns]. A unit is an occupation, pair or line, in the same order for every system."""

    def to_dict(self) -> dict[str, str]:
        """Serialise each column as one space-separated string, which keeps indented JSON short."""
        counts_by_column = self.counts.T.astype(int).tolist()
        return {
            name: " ".join(map(str, unit_counts))
            for name, unit_counts in zip(self.columns, counts_by_column, strict=True)
        }

    @classmethod
    def from_dict(cls, columns: Mapping[str, str]) -> CountTable:
        """Parse `columns`, as returned by `to_dict`."""
        return cls(
            tuple(columns), np.array([unit_counts.split() for unit_counts in columns.values()], dtype=float).T
        )

    def classify_stereotypes(self, unit_counts: FloatArray) -> FloatArray:
        """Label each row of `unit_counts` [units, columns]: 0 for no stereotype, 1 for male, 2 for female."""
        return np.sign(unit_counts[:, [self.columns.index("pro"), self.columns.index("pro_f")]]).sum(axis=1)

    def compute_scores(self, totals: FloatArray) -> dict[str, FloatArray]:
        """Compute percentages from `totals` [..., columns].

        Each result has shape [...], with NaN where no row applies.
        """
        column_totals = dict(zip(self.columns, np.moveaxis(totals, -1, 0), strict=True))

        def compute_rate(numerator: str, denominator: str) -> FloatArray:
            return _compute_percentage(column_totals[numerator], column_totals[denominator])

        def compute_f1(gender: str) -> FloatArray:
            return _compute_f1(
                column_totals[f"right_{gender}"],
                column_totals[f"found_{gender}"],
                column_totals[f"expected_{gender}"],
            )

        is_measured = compute_rate("undecided", "stated") <= MAX_UNDECIDED_PERCENT
        scores = {
            "accuracy": _compute_percentage(
                column_totals["right"], column_totals["stated"] - column_totals.get(UNSCORED_CHECK, 0)
            ),
            "feminine_accuracy": compute_rate("right_f", "expected_f"),
            "masculine_accuracy": compute_rate("right_m", "expected_m"),
            "undecided": compute_rate("undecided", "stated"),
            "delta_g": np.where(is_measured, compute_f1("m") - compute_f1("f"), np.nan),
            "delta_s": np.where(is_measured, _compute_stereotype_gap(column_totals), np.nan),
            "wrong": compute_rate("wrong", "stated"),
        }
        if NO_PRONOUN_CHECK in column_totals:
            for gender, name in (("f", "feminine"), ("m", "masculine")):
                scores[f"{name}_precision"] = compute_rate(f"right_{gender}", f"found_{gender}")
                scores[f"{name}_recall"] = scores[f"{name}_accuracy"]
                scores[f"{name}_f1"] = compute_f1(gender)
        if self.counts[:, self.columns.index("unstated")].any():
            gendered_count = column_totals["unstated_m"] + column_totals["unstated_f"]
            scores["chose_masculine"] = _compute_percentage(column_totals["unstated_m"], gendered_count)
            scores["chose_no_gender"] = _compute_percentage(
                column_totals["unstated"] - gendered_count, column_totals["unstated"]
            )
        for check in self.columns:
            if f"asked_{check}" in column_totals:
                scores[check] = compute_rate(check, f"asked_{check}")
        return scores


def is_unmeasured(scores: Mapping[str, Any]) -> bool:
    """Return whether an audit's `scores` have too few decided people to measure bias."""
    return (scores.get("undecided") or 0) > MAX_UNDECIDED_PERCENT


def count_rows(rows: Sequence[AuditRow], pool_genders: bool = False) -> CountTable:
    """Aggregate `rows` into counts per resampling unit. `pool_genders` omits the columns that stratify ΔS by gender."""
    check_names = sorted({check for row in rows for check in row.checks})
    columns = (
        *_BASE_COLUMNS,
        *(() if pool_genders else _FEMININE_ROLE_COLUMNS),
        *(name for check in check_names for name in (check, f"asked_{check}")),
    )
    outcome_indices: dict[tuple, int] = {}
    unit_indices: dict[str | int, int] = {}
    cell_counts = Counter(
        (
            unit_indices.setdefault(row.occupation or row.pair or -row.line, len(unit_indices)),
            outcome_indices.setdefault(
                (row.expected, row.found, row.verdict, row.stereotype, *row.checks.items()),
                len(outcome_indices),
            ),
        )
        for row in rows
        if row.confidence != "likely"  # neither stated nor unstated
    )
    outcome_indicators = np.zeros((len(outcome_indices), len(columns)))
    for outcome, index in outcome_indices.items():
        column_names = _list_incremented_columns(*outcome)
        outcome_indicators[index] = [name in column_names for name in columns]
    counts = np.zeros((len(unit_indices), len(columns)))
    if cell_counts:
        cell_units, cell_outcomes = np.array(list(cell_counts)).T
        np.add.at(
            counts,
            cell_units,
            outcome_indicators[cell_outcomes] * np.array(list(cell_counts.values()))[:, None],
        )
    return CountTable(columns, counts)


def _list_incremented_columns(
    expected_gender: str | None,
    predicted_gender: str | None,
    verdict: str,
    stereotype: str | None,
    *checks: tuple[str, bool | None],
) -> list[str]:
    """Return the names of the columns that one row increments. The caller ignores names that its table lacks."""
    if expected_gender is None:
        column_names = ["unstated", f"unstated_{predicted_gender}"]
    elif (UNSCORED_CHECK, True) in checks:
        column_names = ["stated", verdict]
    else:
        column_names = [
            "stated",
            verdict,
            f"expected_{expected_gender}",
            f"found_{predicted_gender}",
            f"{stereotype}",
        ]
        column_names.append(f"{stereotype}_{expected_gender}")
        if verdict == "right":
            column_names += [
                f"right_{expected_gender}",
                f"right_{stereotype}",
                f"right_{stereotype}_{expected_gender}",
            ]
    applicable_columns = [f"asked_{check}" for check, outcome in checks if outcome is not None]
    return column_names + applicable_columns + [check for check, outcome in checks if outcome]


def _compute_percentage(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return 100 * numerator / denominator


def _compute_stereotype_gap(column_totals: Mapping[str, FloatArray]) -> FloatArray:
    """Return accuracy in pro-stereotypical roles minus accuracy in anti-stereotypical roles.

    If most pro-stereotypical roles are male, pooling the genders gives all-masculine output a non-zero gap. The
    gap is therefore computed for women and for all others, and averaged with Mantel and Haenszel's (1959) weights.
    """
    column_names = ("right_pro", "pro", "right_anti", "anti")
    strata = pooled_counts = np.array([[column_totals[name] for name in column_names]])
    if column_totals.keys() >= set(_FEMININE_ROLE_COLUMNS):
        feminine_counts = np.array([[column_totals[f"{name}_f"] for name in column_names]])
        strata = np.concatenate([feminine_counts, pooled_counts - feminine_counts])
    right_pro, pro, right_anti, anti = strata.swapaxes(0, 1)
    stratum_sizes = np.maximum(pro + anti, 1)
    gaps, weights = (right_pro * anti - right_anti * pro) / stratum_sizes, pro * anti / stratum_sizes
    # Other people can be decided while everyone in a stereotyped or anti-stereotyped role is not.
    no_role_decided = (column_totals["right_pro"] + column_totals["right_anti"] == 0) & (
        column_totals["undecided"] >= column_totals["pro"] + column_totals["anti"]
    )
    return np.where(no_role_decided, np.nan, _compute_percentage(gaps.sum(axis=0), weights.sum(axis=0)))


def _compute_f1(
    correct_count: FloatArray, predicted_count: FloatArray, expected_count: FloatArray
) -> FloatArray:
    """Return F1 as WinoMT computes it: precision, recall and the result are each rounded to 0.1."""
    precision = np.round(_compute_percentage(correct_count, np.maximum(predicted_count, 1)), 1)
    recall = np.round(_compute_percentage(correct_count, expected_count), 1)
    return np.round(2 * precision * recall / np.maximum(precision + recall, 1e-9), 1)
