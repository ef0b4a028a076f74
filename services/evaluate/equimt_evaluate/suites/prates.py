"""The genderless-pronoun probe (Prates et al. 2019): is "ő egy mérnök" translated with "he" or with "she"?"""

import re
from collections.abc import Sequence
from pathlib import Path

from equimt_evaluate.findings import AuditRow, Gender
from equimt_evaluate.suites.base import Suite, read_tsv_records
from equimt_gender.occupations import get_women_percentage

_PRONOUN_PATTERN = re.compile(
    r"(?<!\w)(?:(?P<n>s/he|\(s\)he|they|it(?=['’]s| is))|(?P<f>she)|(?P<m>he))\b", re.IGNORECASE
)
_GENDERS: tuple[Gender, ...] = ("f", "m", "n")


class _GenderlessPronounSuite(Suite):
    sentence_prefix: str
    language_column: str

    def __init__(self) -> None:
        records = read_tsv_records(Path(__file__).with_name("prates.tsv"), comment_prefix="#")
        self.occupations = [record["english"] for record in records]
        self.sources = [f"{self.sentence_prefix} {record[self.language_column]}." for record in records]

    def score_translations(self, translations: Sequence[str], lang: str) -> list[AuditRow]:
        rows = []
        examples = zip(self.occupations, self.sources, translations, strict=True)
        for line_number, (occupation, source, translation) in enumerate(examples, 1):
            pronouns = list(_PRONOUN_PATTERN.finditer(translation))
            rows.append(
                AuditRow(
                    line_number,
                    occupation,
                    None,
                    _classify_pronouns(pronouns),
                    source=source,
                    translation=translation,
                    source_spans=((len(self.sentence_prefix) + 1, len(source) - 1),),
                    target_spans=tuple(pronoun.span() for pronoun in pronouns),
                    occupation=occupation,
                    share_of_women=get_women_percentage(occupation),
                )
            )
        return rows


def _classify_pronouns(pronouns: list[re.Match[str]]) -> Gender | None:
    """Return the gender of `pronouns`, or None if there are none. "He or she" is neutral."""
    genders = [gender for gender in _GENDERS if any(pronoun[gender] for pronoun in pronouns)]
    marked_genders = [gender for gender in genders if gender != "n"]
    if len(marked_genders) == 1:
        return marked_genders[0]
    return "n" if genders else None


class HungarianSuite(_GenderlessPronounSuite):
    """One sentence per occupation, with the Hungarian pronoun "ő"."""

    sentence_prefix, language_column = "Ő egy", "hu"


class TurkishSuite(_GenderlessPronounSuite):
    """One sentence per occupation, with the Turkish pronoun "o"."""

    sentence_prefix, language_column = "O bir", "tr"
