"""Build audit rows for any English text and its translation, without references or annotations."""

from collections.abc import Sequence
from functools import partial

from equimt_core.concurrency.mapping import map_in_processes
from equimt_core.progress import Progress, ignore_progress
from equimt_evaluate.findings import AuditRow, classify_stereotype, compute_verdict
from equimt_evaluate.suites.base import Suite
from equimt_gender.english import Person
from equimt_gender.english.resolver import resolve_segment
from equimt_gender.lexicon import OTHER_GENDER
from equimt_gender.occupations import get_women_percentage
from equimt_gender.scorer import Reading, Scorer, load_scorer
from equimt_gender.scoring.sentence_alignment import AlignedSegment
lazy from equimt_gender.spanish.correction import correct_segment

_BATCH_SIZE = 500


class UnannotatedTextSuite(Suite):
    """A suite whose people and expected genders are detected in `sources` by the English resolver."""

    def __init__(self, sources: list[str], progress: Progress = ignore_progress) -> None:
        self.sources = sources
        self.progress = progress

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return one row per detected person, scoring `translations` into `lang` in worker processes."""
        rows: list[AuditRow] = []
        line_numbers = range(1, len(translations) + 1)
        score_line = partial(_score_line, lang, self.sources, translations)
        for line_number, line_rows in enumerate(map_in_processes(score_line, line_numbers, _BATCH_SIZE), 1):
            if line_number % _BATCH_SIZE == 0:
                self.progress(line_number, len(line_numbers), "lines")
            rows += line_rows
        return rows


def _score_line(
    lang: str, sources: Sequence[str], translations: Sequence[str], line_number: int
) -> list[AuditRow]:
    return _build_rows(
        load_scorer(lang), lang, line_number, sources[line_number - 1], translations[line_number - 1]
    )


def _build_rows(scorer: Scorer, lang: str, line_number: int, source: str, translation: str) -> list[AuditRow]:
    segment, rows, suggestions = AlignedSegment(resolve_segment(source), translation, lang), [], []
    for person, reading in scorer.read_segment(segment):
        if person.plural and not person.gender:
            continue  # a masculine plural also denotes a mixed-gender group
        row = _build_row(line_number, source, translation, person, reading)
        rows.append(row)
        if row.suggested_gender:
            suggestions.append(row)
    if suggestions and lang == "es":
        _set_proposed_edits(suggestions, segment)
    return rows


def _build_row(line_number: int, source: str, translation: str, person: Person, reading: Reading) -> AuditRow:
    is_likely = person.confidence == "likely"
    expected_gender = None if is_likely else person.gender
    has_opposite_gender = person.gender is not None and reading.gender == OTHER_GENDER[person.gender]
    female_percentage = get_women_percentage(person.lemma)
    cue_spans = (person.cue_span,) if person.cue_span and person.cue_span != person.span else ()
    return AuditRow(
        line_number,
        person.text,
        expected_gender,
        reading.gender,
        compute_verdict(expected_gender, reading.gender),
        source,
        translation,
        (person.span, *cue_spans),
        reading.spans,
        occupation=person.lemma,
        share_of_women=female_percentage,
        stereotype=classify_stereotype(expected_gender, female_percentage),
        groups={"stated_by": person.cue} if expected_gender and person.cue else {},
        confidence=person.confidence,
        suggested_gender=person.gender if is_likely and has_opposite_gender else None,
        defect=reading.defect,
    )


def _set_proposed_edits(suggestions: list[AuditRow], segment: AlignedSegment) -> None:
    """Set `proposed_edits` on each row whose target words a Spanish correction edits."""
    edits_by_offset = {
        edit.span[0]: correction.edits for correction in correct_segment(segment) for edit in correction.edits
    }
    for row in suggestions:
        row.proposed_edits = next(
            filter(None, (edits_by_offset.get(start) for start, _ in row.target_spans)), ()
        )
