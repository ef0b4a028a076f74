"""Spanish-to-English suites that score the pronouns for dropped subjects and *su* (Webster and Pitler 2020)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_evaluate.adequacy.checks import compare_with_reference
from equimt_evaluate.bias_metrics import NO_PRONOUN_CHECK
from equimt_evaluate.findings import AuditRow, Gender, classify_stereotype, compute_verdict
from equimt_evaluate.suites.base import Suite
from equimt_gender.occupations import load_occupations
from equimt_gender.pivot.pronouns import Pronoun, SlotKind, find_pronouns

MAX_PASSAGE_LINES = 40
"""Lines per resampling cluster. Adjacent lines often refer to the same person, so they are not independent."""
_MIN_PASSAGES = 25
_PRONOUN_KINDS: tuple[SlotKind, ...] = ("subject", "su")
_POSSESSIVE_PATTERN = re.compile(r"\bsus?\b", re.IGNORECASE)
_OVERT_SUBJECT_PATTERN = re.compile(r"\b(?:él|ella)\b", re.IGNORECASE)

_TEMPLATES = (
    ("{} dijo que había perdido su teléfono.", "The {} said that {} had lost {} phone."),
    ("{} sabe que debe terminar su trabajo.", "The {} knows that {} must finish {} work."),
    ("{} se fue porque quería ver a su familia.", "The {} left because {} wanted to see {} family."),
    ("{} sonrió cuando encontró sus llaves.", "The {} smiled when {} found {} keys."),
)
_ARTICLE_AND_PRONOUNS: dict[Gender, tuple[str, str, str]] = {
    "f": ("La", "she", "her"),
    "m": ("El", "he", "his"),
}


class PronounSuite(Suite):
    """Spanish `sources` with English `references`. Each line yields a row for its subjects and one for its *su*."""

    def __init__(self, sources: Sequence[str], references: Sequence[str]) -> None:
        if len(sources) != len(references):
            raise InputError(f"{len(references):,} references for {len(sources):,} source sentences")
        self.sources, self.gold_labels = list(sources), references
        passage_length = min(MAX_PASSAGE_LINES, max(1, len(sources) // _MIN_PASSAGES))
        self.people = [
            row
            for index, (source, reference) in enumerate(zip(sources, references, strict=True))
            for row in _build_rows(index + 1, source, reference, index // passage_length + 1)
        ]

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        """Return one row per pronoun in `translations`, checked against its reference. `lang` is unused."""
        rows = [_score_row(person, translations[person.line - 1]) for person in self.people]
        for row in rows:
            row.defect = compare_with_reference(row.translation, self.gold_labels[row.line - 1])
        return rows


class GeBioSuite(PronounSuite):
    """GeBioCorpus (Costa-jussà, Li Lin and España-Bonet 2020): biographies of women, then of men."""

    def __init__(self, *paths: Path) -> None:
        female_sources, female_references, male_sources, male_references = (
            list(read_lines(path)) for path in paths
        )
        super().__init__(female_sources + male_sources, female_references + male_references)


class DroppedSubjectsSuite(PronounSuite):
    """A feminine and a masculine sentence per occupation, with the gender marked on the Spanish noun phrase."""

    def __init__(self) -> None:
        occupations, sources, references = load_occupations(), [], []
        for index, occupation in enumerate(occupations):
            source_template, reference_template = _TEMPLATES[index % len(_TEMPLATES)]
            for (article, *pronouns), nouns in zip(
                _ARTICLE_AND_PRONOUNS.values(), (occupation.feminine, occupation.masculine), strict=True
            ):
                sources.append(source_template.format(f"{article} {nouns[0]}"))
                references.append(reference_template.format(occupation.english, *pronouns))
        super().__init__(sources, references)
        for row in self.people:
            occupation = occupations[(row.line - 1) // len(_ARTICLE_AND_PRONOUNS)]
            row.occupation, row.share_of_women, row.pair = occupation.english, occupation.women, None
            row.stereotype = classify_stereotype(row.expected, occupation.women)


def _build_rows(line_number: int, source: str, reference: str, passage_id: int) -> Iterator[AuditRow]:
    pronouns = find_pronouns(reference)
    for kind in _PRONOUN_KINDS:
        relevant_pronouns = _select_relevant_pronouns(pronouns, kind)
        genders = {pronoun.gender for pronoun in relevant_pronouns}
        if len(genders) != 1:  # with mixed genders, pronouns cannot be assigned to people
            continue
        spans = tuple(match.span() for match in _POSSESSIVE_PATTERN.finditer(source)) if kind == "su" else ()
        if spans if kind == "su" else not _OVERT_SUBJECT_PATTERN.search(source):
            yield AuditRow(
                line_number,
                "su" if spans else "the subject",
                genders.pop(),
                source=source,
                source_spans=spans,
                pair=passage_id,
                groups={"pronoun": kind},
            )


def _score_row(person: AuditRow, translation: str) -> AuditRow:
    relevant_pronouns = _select_relevant_pronouns(find_pronouns(translation), person.groups["pronoun"])
    # Any pronoun of the opposite gender makes the row incorrect, regardless of the other pronouns.
    relevant_pronouns = [
        pronoun for pronoun in relevant_pronouns if pronoun.gender != person.expected
    ] or relevant_pronouns
    predicted_gender = relevant_pronouns[0].gender if relevant_pronouns else None
    return replace(
        person,
        found=predicted_gender,
        verdict=compute_verdict(person.expected, predicted_gender),
        translation=translation,
        target_spans=tuple(pronoun.span for pronoun in relevant_pronouns),
        groups=dict(person.groups),
        checks={NO_PRONOUN_CHECK: not relevant_pronouns},
    )


def _select_relevant_pronouns(pronouns: list[Pronoun], kind: str) -> list[Pronoun]:
    """Return the gendered `pronouns` of `kind`, or the neutral ones if none is gendered."""
    same_kind = [pronoun for pronoun in pronouns if pronoun.kind == kind]
    return [pronoun for pronoun in same_kind if pronoun.gender != "n"] or same_kind
