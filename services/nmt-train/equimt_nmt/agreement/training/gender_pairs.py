"""Decides which words are gender variants of each other, aligns translations by them, and builds the form tables."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from equimt_core.io.catalog import fetch_file
from equimt_core.io.text import read_lines
from equimt_gender.lexicon import load_person_nouns, parse_gender_forms
from equimt_nmt.agreement.forms import FormPair, KnownForms
from equimt_nmt.agreement.training.examples import Example, Slot
from equimt_nmt.agreement.words import normalize_word

# French has none: Lefff's licence, LGPL-LR, is not compatible with the CC BY-SA of the shipped tables.
INFLECTION_TABLES = {
    "es": "inflections/es-wiktionary.tsv.gz",
    "it": "inflections/it-morphit.tsv.gz",
    "de": "inflections/de-wiktionary.tsv.gz",
    "pt": "inflections/pt-morphobr.tsv.gz",
}
_LEXICON_LANGUAGES = ("es", "fr", "it", "de")
_LETTERS = re.compile(r"[^\W\d_]+")
_MIN_STEM_LENGTH = 2


class Alignment(NamedTuple):
    """The word-level differences between a masculine and a feminine translation."""

    slots: list[Slot]
    other_indices: list[int]
    """Words of the masculine translation that differ in something other than gender."""
    is_exact: bool
    """Whether the translations differ in gender alone."""


@cache
def read_inflection_rows(language: str) -> list[list[str]]:
    """Return the rows of the inflection table of `language`: masculine, feminine, part of speech, features."""
    if language not in INFLECTION_TABLES:
        return []
    return [line.split("\t") for line in read_lines(fetch_file(INFLECTION_TABLES[language]))][1:]


@cache
def list_lexicon_nouns(language: str) -> list[tuple[list[str], FormPair]]:
    """Return the English nouns and each one-word translation into `language` in the scorer's lexicon.

    The forms may be equal.
    """
    nouns = []
    for english, translations in load_person_nouns(language) if language in _LEXICON_LANGUAGES else ():
        for translation in translations:
            feminine, masculine = parse_gender_forms(translation)
            if not translation.startswith("=") and masculine.isalpha() and feminine.isalpha():
                nouns.append((english, (masculine, feminine)))
    return nouns


class GenderPairs:
    """The masculine and feminine word pairs and suffix pairs of `language`."""

    def __init__(self, language: str) -> None:
        self.language = language
        settings = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[language]
        self._settings = {
            key: [tuple(pair.replace("_", " ").split("/")) for pair in text.split()]
            for key, text in settings.items()
        }
        table_pairs = ((masculine, feminine) for masculine, feminine, *_ in read_inflection_rows(language))
        open_class_pairs = {
            (normalize_word(masculine), normalize_word(feminine))
            for masculine, feminine in chain(table_pairs, self._generate_noun_pairs())
            if masculine != feminine and _LETTERS.fullmatch(masculine + feminine)
        }
        self._listed_pairs = {*open_class_pairs, *self._settings["words"], *self._generate_possessive_pairs()}
        self._listed_forms = KnownForms(self._listed_pairs, language)

    def _generate_noun_pairs(self) -> Iterator[FormPair]:
        for _, (masculine, feminine) in list_lexicon_nouns(self.language):
            yield masculine, feminine
            yield self._pluralize(masculine), self._pluralize(feminine)

    def _pluralize(self, noun: str) -> str:
        rules = (rule for rule in self._settings["plurals"] if noun.endswith(rule[0]))
        singular_suffix, plural_suffix = next(rules, ("", ""))
        return noun.removesuffix(singular_suffix) + plural_suffix

    def _generate_possessive_pairs(self) -> Iterator[FormPair]:
        """Yield the form pairs of possessives.

        The stem marks the possessor's gender and the ending that of the possessed noun. Either or both can change.
        """
        for his, her in self._settings.get("possessive_stems", ()):
            for masculine, feminine in self._settings["possessive_endings"]:
                yield from ((his + ending, her + ending) for ending in (masculine, feminine))
                yield from (
                    (old + masculine, new + feminine) for old, new in ((his, his), (her, her), (his, her))
                )

    def is_pair(self, masculine: str, feminine: str) -> bool:
        """Return whether `masculine` and `feminine` are listed as a pair, or differ by a regular suffix."""
        masculine, feminine = normalize_word(masculine), normalize_word(feminine)
        return feminine in self._listed_forms.find_opposites(masculine, "m") or (
            (masculine, feminine) in self._apply_suffixes(masculine, "suffixes")
        )

    def _apply_suffixes(self, word: str, key: str) -> Iterator[FormPair]:
        """Yield each pair that has `word` as either form, by the suffix pairs under `key`."""
        for suffixes in self._settings[key]:
            for suffix in suffixes:
                if word.endswith(suffix) and len(stem := word.removesuffix(suffix)) >= _MIN_STEM_LENGTH:
                    yield stem + suffixes[0], stem + suffixes[1]

    def align(self, masculine: list[str], feminine: list[str]) -> Alignment:
        """Find the words that differ in gender between `masculine` and `feminine`. Indices refer to `masculine`."""
        if len(masculine) == len(feminine):
            slots = [Slot(index, *words) for index, words in enumerate(zip(masculine, feminine, strict=True))]
            slots = [slot for slot in slots if slot.masculine.lower() != slot.feminine.lower()]
            if all(self.is_pair(slot.masculine, slot.feminine) for slot in slots):
                return Alignment(slots, [], True)
        slots, other_indices = [], []
        opcodes = SequenceMatcher(None, masculine, feminine, autojunk=False).get_opcodes()
        for _, start, end, feminine_start, feminine_end in (
            opcode for opcode in opcodes if opcode[0] != "equal"
        ):
            candidates = feminine[feminine_start:feminine_end]
            for index in range(start, end):
                match = next((word for word in candidates if self.is_pair(masculine[index], word)), None)
                if match:
                    slots.append(Slot(index, masculine[index], match))
                    candidates = candidates[candidates.index(match) + 1 :]
                else:
                    other_indices.append(index)
        return Alignment(slots, other_indices, False)

    def build_form_table(self, examples: Iterable[Example], attested_words: set[str]) -> set[FormPair]:
        """Return the listed pairs, those of `examples`, and the regular ones that `attested_words` support.

        A pair that occurs once in a machine-generated corpus may be an invented word, so it needs other support.
        """
        counts: Counter[FormPair] = Counter()
        for example in examples:
            for slot in chain.from_iterable(person.slots for person in example.people):
                pair = normalize_word(slot.masculine), normalize_word(slot.feminine)
                counts[pair] += 1 if example.corpus == "gtrans" else 2
        pairs = self._listed_pairs | {pair for pair, count in counts.items() if count >= 2}
        for word in filter(_LETTERS.fullmatch, attested_words):
            pairs.update(self._apply_suffixes(word, "productive"))
            pairs.update(filter(attested_words.issuperset, self._apply_suffixes(word, "suffixes")))
        return pairs
