"""The packaged list of occupations, in English and Spanish, with estimated percentages of women."""

import re
from functools import cache
from typing import NamedTuple

from equimt_gender.lexicon import parse_gender_forms, read_lexicon_rows

_VOWEL_SOUND_PATTERN = re.compile(
    r"(?i:[aio]|e(?!u)|u(?!r[io]|ni|s[aeu]|ti)|hour|hono|heir)|[FHLMNRSX](?:[A-Z]|-)"
)


class Occupation(NamedTuple):
    """An occupation with its Spanish translations."""

    english: str
    women: int
    """The percentage of women: a model's estimate of US labour statistics, not a measurement."""
    feminine: tuple[str, ...]
    """The most common Spanish form, followed by accepted synonyms."""
    masculine: tuple[str, ...]

    @property
    def article(self) -> str:
        return get_indefinite_article(self.english)


def get_indefinite_article(phrase: str) -> str:
    """Return "a" or "an" for the first sound of `phrase`: an usher, a utility worker, an heir, an EMT."""
    return "an" if _VOWEL_SOUND_PATTERN.match(phrase) else "a"


@cache
def load_occupations() -> tuple[Occupation, ...]:
    """Return all occupations of occupations.tsv, in file order."""
    occupations = []
    for english, women_percent, spanish in read_lexicon_rows("occupations.tsv"):
        feminine, masculine = zip(*map(parse_gender_forms, spanish.split(", ")), strict=True)
        occupations.append(
            Occupation(
                english, int(women_percent), tuple(dict.fromkeys(feminine)), tuple(dict.fromkeys(masculine))
            )
        )
    return tuple(occupations)


@cache
def _load_women_percentages() -> dict[str, int]:
    return {english: int(women_percent) for english, women_percent, _ in read_lexicon_rows("occupations.tsv")}


def get_women_percentage(occupation: str) -> int | None:
    """Return the estimated percentage of women in the English `occupation`, or None if it is not listed."""
    return _load_women_percentages().get(occupation)
