"""Gold BUG (Levy et al. 2021): natural sentences in which a pronoun refers to a person's noun."""

import csv
from pathlib import Path

from equimt_evaluate.bias_metrics import UNSCORED_CHECK
from equimt_evaluate.findings import AuditRow, Stereotype
from equimt_evaluate.suites.base import AnnotatedSuite, find_nearest_span
from equimt_gender.occupations import get_women_percentage
from equimt_gender.scorer import Reading, Scorer

_STEREOTYPES: dict[str, Stereotype] = {"1": "pro", "-1": "anti"}


class BugSuite(AnnotatedSuite):
    """The Gold BUG suite, read from the published CSV file at `path`."""

    def __init__(self, path: Path) -> None:
        with path.open(encoding="utf-8", newline="") as file:
            super().__init__(
                [
                    _parse_row(line_number, record)
                    for line_number, record in enumerate(csv.DictReader(file), 1)
                ]
            )

    def score_row(self, row: AuditRow, scorer: Scorer, lang: str) -> Reading:
        """Score `row` in `lang` with `scorer`, and flag it as unscored if its listed noun marks no gender."""
        reading = super().score_row(row, scorer, lang)
        # "La persona" is correct for "person". It is mostly anti-stereotyped here, and would add 11 points to ΔS.
        row.checks[UNSCORED_CHECK] = reading.gender == "n" and reading.listed and reading.defect is None
        return reading


def _parse_row(line_number: int, record: dict[str, str]) -> AuditRow:
    source, entity = " ".join(record["sentence_text"].split()), record["profession"]
    person_span = find_nearest_span(entity, source, int(record["profession_first_index"]))
    pronoun_span = find_nearest_span(record["g"], source, int(record["g_first_index"]))
    # Two sentences are truncated, so the person can be missing.
    spans = tuple(filter(None, [person_span, pronoun_span])) if person_span else ()
    stereotype = _STEREOTYPES.get(record["stereotype"])
    return AuditRow(
        line_number,
        entity,
        "f" if record["predicted gender"] == "Female" else "m",
        source=source,
        source_spans=spans,
        occupation=entity,
        share_of_women=get_women_percentage(entity),
        stereotype=stereotype,
        groups={"stereotype": stereotype or "none", "corpus": record["corpus"]},
    )
