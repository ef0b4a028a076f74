"""Base classes for suites, which provide source sentences and convert their translations to audit rows."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from equimt_core.io.text import read_lines
from equimt_evaluate.findings import AuditRow, compute_verdict
from equimt_evaluate.suites.registry import get_suite_spec
from equimt_gender.lexicon import Span
from equimt_gender.scorer import Reading, Scorer, load_scorer

_MIN_ENTITY_LIMIT, _ENTITY_LIMIT_FRACTION = 8, 0.1
"""The maximum number of distinct English nouns per unlisted word: the larger of this count and this fraction."""
_MIN_ROWS_FOR_MAJORITY = 20


class Suite(ABC):
    """A set of source sentences with a method of scoring gender in their translations."""

    sources: list[str]
    gold_labels: Sequence[str] = ()
    """User-provided references or labels that determine the expected genders. They are hashed into the audit digest."""
    pools_genders = False
    """Whether the suite's published ΔS pools both genders instead of stratifying by gender."""

    @abstractmethod
    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return one row per person, given `translations` into `lang` that are aligned with `sources`."""

    def get_scored_texts(self, row: AuditRow) -> tuple[str, str]:
        """Return the parts of the source and the translation of `row` whose adequacy is checked."""
        return row.source, row.translation

    def get_references(self, lang: str) -> list[str] | None:
        """Return a reference in `lang` for each source, or None if the suite does not report BLEU."""
        return None

    def build_tables(self, rows: Sequence[AuditRow]) -> dict[str, list[dict[str, Any]]]:
        """Return suite-specific tables computed from `rows`, by name."""
        return {}


class AnnotatedSuite(Suite):
    """A suite with one annotated person per line, whose translated gender is detected by the gender scorer."""

    def __init__(self, people: list[AuditRow]) -> None:
        """Store `people`, the untranslated rows. Their `source_spans` are the person, then any pronouns."""
        self.people = people
        self.sources = [person.source for person in people]

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return one row per annotated person, scored in `translations` into `lang`."""
        scorer = load_scorer(lang)
        rows = [
            replace(person, translation=translation, groups=dict(person.groups), checks={})
            for person, translation in zip(self.people, translations, strict=True)
        ]
        readings = [(row, self.score_row(row, scorer, lang)) for row in rows if row.source_spans]
        for row, reading in readings:
            if reading.defect != "disagreement":
                row.defect = row.defect or reading.defect
            elif row.expected in ("f", "m"):  # some word has the wrong gender, whichever the noun has
                row.found = "m" if row.expected == "f" else "f"
        for row in _find_implausible_nouns(readings, scorer):
            row.found, row.target_spans, row.defect = None, (), "other_person"
        for row in rows:
            row.verdict = compute_verdict(row.expected, row.found)
        return rows

    def score_row(self, row: AuditRow, scorer: Scorer, lang: str) -> Reading:
        """Set `found`, `target_spans` and any checks on `row`, and return the reading of its person.

        `scorer` reads the translation, whose language is `lang`.
        """
        person_span, *pronoun_spans = row.source_spans
        reading = scorer.read(row.source, person_span, row.translation, pronoun_spans)
        row.found, row.target_spans = reading.gender, reading.spans
        return reading


def _find_implausible_nouns(readings: Sequence[tuple[AuditRow, Reading]], scorer: Scorer) -> list[AuditRow]:
    """Return the rows whose noun is outside the lexicon and, given the other rows, cannot be a synonym.

    This applies to a word that translates many different English nouns ("la computadora" for every person), and to
    all unlisted words of a system whose translations are mostly outside the lexicon.
    """
    rows_by_unlisted_noun: dict[str, list[AuditRow]] = defaultdict(list)
    is_listed = []
    for row, reading in readings:
        if reading.noun and reading.gender:
            if not reading.listed:
                rows_by_unlisted_noun[row.translation[slice(*reading.noun)].lower()].append(row)
            if scorer.nouns.get_listed_forms(_get_head_noun(row)):
                is_listed.append(reading.listed)
    max_entity_count = max(
        _MIN_ENTITY_LIMIT, _ENTITY_LIMIT_FRACTION * len({_get_head_noun(row) for row, _ in readings})
    )
    if len(is_listed) >= _MIN_ROWS_FOR_MAJORITY and 2 * sum(is_listed) < len(is_listed):
        max_entity_count = 0
    return [
        row
        for rows in rows_by_unlisted_noun.values()
        if len(set(map(_get_head_noun, rows))) > max_entity_count
        for row in rows
    ]


def _get_head_noun(row: AuditRow) -> str:
    return row.source[slice(*row.source_spans[0])].lower().rpartition(" ")[2]


def load_suite(name: str, fetch_file: Callable[[str], Path]) -> Suite:
    """Instantiate the built-in suite `name`. `fetch_file` maps a data catalog name to a local path."""
    spec = get_suite_spec(name)
    module_name, _, class_name = spec.class_path.partition(":")
    return getattr(import_module(f"{__package__}.{module_name}"), class_name)(*map(fetch_file, spec.files))


def read_tsv_rows(path: Path, comment_prefix: str | None = None) -> list[list[str]]:
    """Return the rows of the unquoted TSV file at `path`, without the lines that start with `comment_prefix`."""
    return [
        line.split("\t")
        for line in read_lines(path)
        if not (comment_prefix and line.startswith(comment_prefix))
    ]


def read_tsv_records(path: Path, comment_prefix: str | None = None) -> list[dict[str, str]]:
    """Return the rows that `read_tsv_rows` reads from `path`, as dictionaries keyed by the header row.

    Lines that start with `comment_prefix` are skipped.
    """
    header, *rows = read_tsv_rows(path, comment_prefix)
    return [dict(zip(header, row, strict=True)) for row in rows]


def find_phrase_spans(phrase: str, text: str) -> list[Span]:
    """Return the spans of all whole-word, case-insensitive occurrences of `phrase` in `text`."""
    return [match.span() for match in re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE)]


def find_nearest_span(phrase: str, text: str, token_index: int) -> Span | None:
    """Return the occurrence of `phrase` in `text` nearest to `token_index`. Published indices can be off by two."""
    return min(
        find_phrase_spans(phrase, text),
        key=lambda span: abs(text.count(" ", 0, span[0]) - token_index),
        default=None,
    )
