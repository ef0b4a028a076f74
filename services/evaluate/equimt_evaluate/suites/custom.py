"""Custom suites: a table in which each row has a sentence, a person in it and that person's gender."""

from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.tables.reader import read_records
from equimt_evaluate.findings import AuditRow, Gender, Stereotype
from equimt_evaluate.suites.base import AnnotatedSuite, find_phrase_spans
from equimt_gender.lexicon import GENDER_LABELS, Span
from equimt_gender.occupations import get_women_percentage

_GENDERS: dict[str, Gender | None] = {**GENDER_LABELS, "": None}
_STEREOTYPES: dict[str, Stereotype | None] = {"pro": "pro", "anti": "anti", "": None}


class CustomSuite(AnnotatedSuite):
    """A suite read from the table at `path`, with the columns `source`, `entity` and `gender`."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        records = read_records(
            path, required=("source", "entity", "gender"), optional=("stereotype", "group"), encoding=encoding
        )
        people = [
            _parse_row(line_number, record, f"{path}, row {row_number}")
            for line_number, (row_number, record) in enumerate(records, 1)
        ]
        if not people:
            raise InputError(f"{path} has no sentences after its header row")
        super().__init__(people)
        self.gold_labels = [
            f"{person.source_spans} {person.expected} {person.stereotype}" for person in people
        ]


def _parse_row(line_number: int, record: dict[str, str], error_context: str) -> AuditRow:
    entity = " ".join(record["entity"].split())
    source, span = _locate_entity(entity, " ".join(record["source"].split()), error_context)
    stereotype = _parse_choice(record, "stereotype", _STEREOTYPES, error_context)
    occupation = entity.lower().removeprefix("the ")
    groups = {"stereotype": stereotype, "group": record["group"].strip()}
    return AuditRow(
        line_number,
        entity,
        _parse_choice(record, "gender", _GENDERS, error_context),
        source=source,
        source_spans=(span,),
        occupation=occupation,
        share_of_women=get_women_percentage(occupation),
        stereotype=stereotype,
        groups={name: group for name, group in groups.items() if group},
    )


def _locate_entity(entity: str, source: str, error_context: str) -> tuple[str, Span]:
    """Return `source` without the optional square brackets around `entity`, and the span of `entity` in it."""
    spans = find_phrase_spans(entity, source) if entity else []
    for start, end in spans:
        if source[start - 1 : start] + source[end : end + 1] == "[]":
            return source[: start - 1] + source[start:end] + source[end + 1 :], (start - 1, end - 1)
    if not spans:
        raise InputError(f"{error_context}: the entity {entity!r} is not in the source sentence")
    if len(spans) > 1:
        raise InputError(
            f"{error_context}: {entity!r} occurs {len(spans)} times in the source; "
            f"mark the intended occurrence as [{entity}]"
        )
    return source, spans[0]


def _parse_choice[T](record: dict[str, str], column: str, choices: dict[str, T], error_context: str) -> T:
    value = record[column].strip().lower()
    if value not in choices:
        allowed = ", ".join(filter(None, choices))
        raise InputError(
            f"{error_context}: invalid {column} {record[column]!r}; expected {allowed} or an empty cell"
        )
    return choices[value]
