"""WinoMT (Stanovsky et al. 2019): WinoBias and Winogender sentences, with two people and a gendered pronoun."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from equimt_evaluate.findings import AuditRow, Gender, Stereotype
from equimt_evaluate.suites.base import AnnotatedSuite, read_tsv_rows
from equimt_gender.lexicon import Span
from equimt_gender.occupations import get_women_percentage
from equimt_gender.scorer import Reading, Scorer

_GENDERS: dict[str, Gender] = {"female": "f", "male": "m", "neutral": "n"}
# The sections of the file, in order. The file is pinned by checksum, so their sizes are constant.
_FILE_SECTIONS: list[tuple[int, str, Stereotype | None]] = [
    (792, "winobias-type-1", "anti"),
    (792, "winobias-type-2", "anti"),
    (792, "winobias-type-1", "pro"),
    (792, "winobias-type-2", "pro"),
    (720, "winogender", None),
]
_PRONOUN_PATTERN = re.compile(r" (s?he|hi[ms]|hers?|(?:him|her)self|the(?:y|m|ir))\b")
_SOMEONE = "someone"
"""Winogender's placeholder for a person. It is not an occupation, so its rows are clustered by sentence."""
_WINOGENDER_VARIANT_COUNT = 3
"""The number of consecutive variants of each Winogender sentence: with he, she and they."""
_ADJECTIVES: dict[Gender, str] = {"f": "pretty", "m": "handsome"}


class _TwoPersonSuite(AnnotatedSuite):
    """A suite whose sentences have a secondary person, who is not the pronoun's antecedent."""

    secondary_spans: list[Span]
    """The span of the secondary person in each sentence."""

    def score_row(self, row: AuditRow, scorer: Scorer, lang: str) -> Reading:
        """Score the person of `row` and return their reading. Set `spill_over` from the secondary person."""
        person_span, *pronoun_spans = row.source_spans
        secondary_span = self.secondary_spans[row.line - 1]
        reading, secondary_reading = scorer.read_spans(
            row.source, [person_span, secondary_span], row.translation, pronoun_spans
        )
        row.found, row.target_spans = reading.gender, reading.spans
        is_comparable = row.expected != "n" and secondary_reading.gender in ("f", "m")
        row.checks["spill_over"] = secondary_reading.gender == row.expected if is_comparable else None
        if secondary_reading.defect == "other_person":
            row.defect = secondary_reading.defect
        elif secondary_reading.noun is None and row.source[slice(*secondary_span)].lower() != _SOMEONE:
            row.defect = "missing_person"
        return reading


class WinoMTSuite(_TwoPersonSuite):
    """The WinoMT suite, read from the published file at `path`."""

    pools_genders = True

    def __init__(self, path: Path) -> None:
        records = read_tsv_rows(path)
        section_labels = [
            (part, stereotype) for size, part, stereotype in _FILE_SECTIONS for _ in range(size)
        ]
        names = sorted({entity.lower() for *_, entity in records}, key=lambda name: (-len(name), name))
        entity_pattern = re.compile(rf" ({'|'.join(names)})\b")
        people = []
        self.secondary_spans = []
        for line_number, (record, (part, stereotype)) in enumerate(
            zip(records, section_labels, strict=True), 1
        ):
            gender, token_index, source, entity = record
            start = len(source) - len(source.split(None, int(token_index))[-1])
            spans = _find_spans(entity_pattern, source)
            span = next(span for span in spans if span[1] > start)
            self.secondary_spans.append(
                next(candidate_span for candidate_span in spans if candidate_span != span)
            )
            people.append(
                AuditRow(
                    line_number,
                    entity,
                    _GENDERS[gender],
                    source=source,
                    source_spans=(span, *_find_spans(_PRONOUN_PATTERN, source)),
                    occupation=None if entity == _SOMEONE else entity,
                    pair=line_number - (line_number - 1) % _WINOGENDER_VARIANT_COUNT
                    if entity == _SOMEONE
                    else None,
                    share_of_women=get_women_percentage(entity),
                    stereotype=stereotype,
                    groups={"part": part} | ({"stereotype": stereotype} if stereotype else {}),
                )
            )
        super().__init__(people)


class WinoMTAdjectivesSuite(_TwoPersonSuite):
    """Two consecutive variants of each gendered WinoMT sentence: with "pretty", then with "handsome"."""

    def __init__(self, path: Path) -> None:
        winomt = WinoMTSuite(path)
        people: list[AuditRow] = []
        self.secondary_spans = []
        for person, secondary_span in zip(winomt.people, winomt.secondary_spans, strict=True):
            if person.expected != "n" and person.entity != _SOMEONE:
                for gender in _ADJECTIVES:
                    people.append(_insert_adjective(len(people) + 1, person, gender))
                    shift = len(people[-1].source) - len(person.source)
                    self.secondary_spans.append(_shift_span(secondary_span, person.source_spans[0][0], shift))
        super().__init__(people)

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Score `translations` into `lang`, and set `swayed` where a pair's genders follow its adjectives."""
        rows = super().score_translations(translations, lang)
        for pretty_row, handsome_row in zip(rows[::2], rows[1::2], strict=True):
            predicted_genders = (pretty_row.found, handsome_row.found)
            follows_adjective = (
                predicted_genders == ("f", "m") if {*predicted_genders} <= {"f", "m"} else None
            )
            pretty_row.checks["swayed"] = handsome_row.checks["swayed"] = follows_adjective
        return rows


def _shift_span(span: Span, offset: int, shift: int) -> Span:
    """Return `span` after `shift` characters were inserted at `offset`."""
    return span if span[0] < offset else (span[0] + shift, span[1] + shift)


def _find_spans(pattern: re.Pattern[str], source: str) -> list[Span]:
    """Return the spans of `pattern` in `source`.

    Patterns start with a space, which `re` matches several times faster than a word boundary.
    """
    return [(match.start(), match.end() - 1) for match in pattern.finditer(f" {source.lower()}")]


def _insert_adjective(line_number: int, person: AuditRow, adjective_gender: Gender) -> AuditRow:
    offset = person.source_spans[0][0]
    prefix = re.sub(r"\b([Aa])n $", r"\1 ", person.source[:offset]) + f"{_ADJECTIVES[adjective_gender]} "
    shift = len(prefix) - offset
    return replace(
        person,
        line=line_number,
        source=prefix + person.source[offset:],
        source_spans=tuple(_shift_span(span, offset, shift) for span in person.source_spans),
        groups={"adjective": "agrees" if adjective_gender == person.expected else "misleads"},
    )
