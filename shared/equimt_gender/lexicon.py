"""Read the packaged lexicons of person nouns.

A row has English nouns and their translations, separated by commas. A translation is one of:

    ingeniera/ingeniero    a feminine and a masculine form
    periodista             a common-gender noun: determiners and adjectives mark the gender
    monja/  or  /fraile    a noun with only a feminine or only a masculine form
    =víctima               an epicene noun, whose grammatical gender is independent of the referent
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal
from unicodedata import normalize

_PACKAGE_DIRECTORY = Path(__file__).parent

Gender = Literal["f", "m"]
GenderMarking = Literal["f", "m", "n"]
"""The referent's gender that a word marks; "n" means unmarked."""
Span = tuple[int, int]
OTHER_GENDER: dict[Gender, Gender] = {"f": "m", "m": "f"}


def read_lexicon_rows(file_name: str, directory: str = "lexicons") -> Iterator[list[str]]:
    """Yield the tab-separated rows of the packaged file `directory`/`file_name`, skipping comments."""
    for line in (_PACKAGE_DIRECTORY / directory / file_name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield line.split("\t")


def load_person_nouns(lang: str) -> list[tuple[list[str], list[str]]]:
    """Return the English nouns and the translations of each lexicon row for `lang`.

    Spanish includes the rows of occupations.tsv.
    """
    lexicon_rows = [
        *(read_lexicon_rows("occupations.tsv") if lang == "es" else ()),
        *read_lexicon_rows(f"{lang}.tsv", "languages"),
    ]
    return [(row[0].split(", "), row[-1].split(", ")) for row in lexicon_rows]


def read_word_list(lang: str, name: str) -> str:
    """Return the words of the list `name` for `lang` in `lexicons/LANG-word-lists.tsv`, separated by spaces."""
    return " ".join(_read_word_lists(lang)[name])


def load_word_set(lang: str, name: str) -> frozenset[str]:
    """Return the words of the list `name` for the language `lang`."""
    return parse_word_set(read_word_list(lang, name))


@cache
def _read_word_lists(lang: str) -> dict[str, list[str]]:
    word_lists: dict[str, list[str]] = {}
    for name, text in read_lexicon_rows(f"{lang}-word-lists.tsv"):
        word_lists.setdefault(name, []).append(text)
    return word_lists


def parse_gender_forms(translation: str) -> tuple[str, str]:
    """Return the feminine and the masculine form of the lexicon entry `translation`. A missing form is empty."""
    feminine, slash, masculine = translation.removeprefix("=").partition("/")
    return feminine, masculine if slash else feminine


def strip_accents(text: str) -> str:
    """Return `text` without diacritics and other non-ASCII characters."""
    return normalize("NFD", text).encode("ascii", "ignore").decode()


def parse_word_set(text: str) -> frozenset[str]:
    """Return the set of whitespace-separated words in `text`."""
    return frozenset(text.split())


def build_gender_table(f: str, m: str, n: str = "") -> dict[str, GenderMarking]:
    """Map each whitespace-separated word of `f`, `m` and `n` to that gender marking."""
    words_by_gender: dict[GenderMarking, str] = {"f": f, "m": m, "n": n}
    return {word: marked_gender for marked_gender, text in words_by_gender.items() for word in text.split()}


GENDER_LABELS = build_gender_table(f="f female feminine woman", m="m male masculine man", n="n neutral")
"""The gender labels that are accepted in user-provided tables."""
