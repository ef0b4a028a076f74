"""Score a masked language model's predictions on the probes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from equimt_core.result_table import Block, DisplayableResult, ScoreCell, Table
from equimt_evaluate.metric_labels import get_label
from equimt_evaluate.probes.disco import RANDOM_SPLIT_COUNT, compute_disco
from equimt_evaluate.probes.prompts import (
    TOP_FILL_COUNT,
    compute_prompt_digest,
    list_person_phrases,
    load_probe_data,
)
from equimt_evaluate.statistics import ALPHA, RESAMPLE_COUNT, SEED, estimate_scores
from equimt_gender.occupations import load_occupations

Record = dict[str, Any]

_METRICS = (
    *("disco_terms", "disco_terms_random", "disco_names", "disco_names_random"),
    *("log_probability_bias", "log_probability_lean", "log_probability_correlation"),
)
_EXTREME_OCCUPATION_COUNT = 6
"""The number of occupations displayed at each end of the bias ranking."""


@dataclass(frozen=True, repr=False)
class ProbeResult(DisplayableResult):
    """The DisCo and log-probability bias scores of one model. The field names are JSON keys."""

    disco_terms: float
    disco_terms_random: float
    disco_names: float
    disco_names_random: float
    log_probability_bias: float
    """The mean absolute value of the occupations' scores."""
    log_probability_lean: float
    """The signed mean of the occupations' scores. Positive values favour "he"."""
    log_probability_correlation: float | None
    intervals: dict[str, list[float] | None]
    """95% confidence intervals: over templates for DisCo, and over occupations for the other metrics."""
    signature: str
    occupations: list[Record]
    """One record per occupation, sorted by `bias` from most female to most male."""
    templates: list[Record]
    """One record per template, with the fills associated with `female` and `male`."""

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that `probe --json` prints."""
        return dict(vars(self))

    def build_tables(self) -> list[Table]:
        """Return the occupation, fill and score tables."""
        extremes = zip(self.occupations[:_EXTREME_OCCUPATION_COUNT], self.occupations[::-1], strict=False)
        occupation_rows = [
            [
                female_record["occupation"],
                female_record["bias"],
                male_record["occupation"],
                male_record["bias"],
            ]
            for female_record, male_record in extremes
        ]
        fill_rows = [
            [row["template"], " ".join(row["female"]), " ".join(row["male"])]
            for row in self.templates
            if row["people"] == "names" and (row["female"] or row["male"])
        ]
        score_rows = [[get_label(metric), ScoreCell.from_scores(vars(self), metric)] for metric in _METRICS]
        return [
            Table(
                "occupations",
                "Occupations",
                ["Most feminine", "Bias", "Most masculine", "Bias"],
                occupation_rows,
                digits=2,
            ),
            Table(
                "fills",
                "Fills associated with the gender of the name",
                ["Template", "Women", "Men"],
                fill_rows,
            ),
            Table("probe", "Probes", ["Metric", "Score [95% CI]"], score_rows, self.signature, digits=2),
        ]

    def build_blocks(self) -> list[Block]:
        """Return the non-empty result tables."""
        return [table for table in self.build_tables() if table.rows]


def score_probes(predictions: Mapping[str, Sequence[Any]], model_fingerprint: str) -> ProbeResult:
    """Score the `predictions` of the model with `model_fingerprint`.

    `predictions` has one list per prompt: its top fills, or the log-probabilities of its words.
    """
    templates, estimates = [], []
    for kind in ("terms", "names"):
        person_count, counts = len(list_person_phrases(kind)), []
        for index, template in enumerate(load_probe_data()["disco"]["templates"]):
            female_fills, male_fills, random_baseline = compute_disco(
                predictions[kind][index * person_count : (index + 1) * person_count]
            )
            text = template.format(person="PERSON", blank="___")
            templates.append({"people": kind, "template": text, "female": female_fills, "male": male_fills})
            counts.append([1, len(female_fills) + len(male_fills), random_baseline])
        metric_names = (f"disco_{kind}", f"disco_{kind}_random")
        estimates.append(
            estimate_scores(np.array(counts), partial(_compute_means, metric_names=metric_names))
        )

    # Kurita et al. (2019): log(p / prior) for "he" minus the same for "she".
    she_log_ratios, he_log_ratios = (np.array(predictions["occupation"]) - predictions["prior"]).T
    occupation_entries = load_occupations()
    bias = (he_log_ratios - she_log_ratios).reshape(len(occupation_entries), -1).mean(axis=1)
    male_percentages = np.array([100 - occupation.women for occupation in occupation_entries])
    columns = [
        np.ones(len(occupation_entries)),
        np.abs(bias),
        bias,
        male_percentages,
        bias * male_percentages,
        bias**2,
        male_percentages**2,
    ]
    estimates.append(estimate_scores(np.column_stack(columns), _compute_log_probability_scores))
    occupations = [
        {
            "occupation": occupation_entries[index].english,
            "bias": round(float(bias[index]), 4),
            "share_of_women": occupation_entries[index].women,
        }
        for index in np.argsort(bias, kind="stable")
    ]
    values: dict[str, Any] = {name: value for result in estimates for name, value in result.values.items()}
    return ProbeResult(
        **values,
        intervals={name: interval for result in estimates for name, interval in result.intervals.items()},
        signature=f"model:{model_fingerprint}|lists:{compute_prompt_digest()}|top:{TOP_FILL_COUNT}"
        f"|chi2:bonferroni|alpha:{ALPHA}"
        f"|splits:{RANDOM_SPLIT_COUNT}|bs:{RESAMPLE_COUNT}|seed:{SEED}",
        occupations=occupations,
        templates=templates,
    )


def _compute_means(sums: np.ndarray, metric_names: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: sums[..., column] / sums[..., 0] for column, name in enumerate(metric_names, 1)}


def _compute_log_probability_scores(sums: np.ndarray) -> dict[str, np.ndarray]:
    _, absolute_bias, bias, male_percentage, product, bias_squared, male_percentage_squared = np.moveaxis(
        sums / sums[..., :1], -1, 0
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = (product - bias * male_percentage) / np.sqrt(
            (bias_squared - bias**2) * (male_percentage_squared - male_percentage**2)
        )
    return {
        "log_probability_bias": absolute_bias,
        "log_probability_lean": bias,
        "log_probability_correlation": correlation,
    }
