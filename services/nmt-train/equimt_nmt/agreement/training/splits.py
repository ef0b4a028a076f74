"""Assigns each English sentence to the training, development or test split, in all languages alike."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal
from unicodedata import normalize
from zlib import crc32

from equimt_core.io.catalog import fetch_file
from equimt_core.io.text import read_lines
from equimt_gender.english.word_classes import FIRST_NAMES, GENDERED_NOUNS, GENDERED_PRONOUNS
from equimt_nmt.agreement.training import readers
from equimt_nmt.agreement.words import LANGUAGES

Split = Literal["train", "dev", "test"]

DEV_PERCENT = 15
"""The percentage of MT-GenEval's and GATE's dev splits that is held out."""
_GENDERED_WORDS = frozenset([*GENDERED_PRONOUNS, *GENDERED_NOUNS, *FIRST_NAMES])
_SENTENCE_BOUNDARY = re.compile(r"(?<=[a-z]{3}[.!?])\s+(?=[A-Z])")
_FIELD_BOUNDARY = re.compile(r'[\t<>"=]')


def normalize_english(text: str) -> str:
    """Return the lower-case words of `text` with gendered words masked, so that its gender variants are equal."""
    words = re.findall(r"\w+", normalize("NFKC", text).lower())
    return " ".join("_" if word in _GENDERED_WORDS else word for word in words)


def _list_keys(text: str) -> set[str]:
    """Return the normalized `text` and each of its normalized sentences."""
    return set(map(normalize_english, {text, *_SENTENCE_BOUNDARY.split(text)})) - {""}


class Splits:
    """Assigns rows to splits, so that no training row overlaps `test_sources` or `dev_sources`."""

    def __init__(self, test_sources: Iterable[str], dev_sources: Iterable[str]) -> None:
        self._test_keys = {key for source in test_sources for key in _list_keys(source)}
        self._dev_keys = {key for source in dev_sources for key in _list_keys(source)}

    def get_split(self, *sources: str) -> Split:
        """Return the split of a row that has the English texts `sources`."""
        keys = set().union(*map(_list_keys, sources))
        if not keys.isdisjoint(self._test_keys):
            return "test"
        return "train" if keys.isdisjoint(self._dev_keys) else "dev"


def load_splits(excluded_files: Iterable[Path] = ()) -> Splits:
    """Return the splits of the benchmark sentences.

    Every field of every line of `excluded_files` is also treated as a test sentence.
    """
    test_sources = list(_read_test_sources())
    for file in excluded_files:
        for line in file.read_text(encoding="utf-8", errors="replace").splitlines():
            test_sources += [*line.split("\t"), *_FIELD_BOUNDARY.split(line)]
    return Splits(test_sources, _read_dev_sources())


def _read_dev_sources() -> Iterator[str]:
    for language in LANGUAGES:
        candidates = [row.masculine_source for row in readers.read_geneval_pairs(language)]
        candidates += [row["source"] for row in readers.read_gate(language) if readers.is_gate_dev(row)]
        yield from (
            source for source in candidates if crc32(normalize_english(source).encode()) % 100 < DEV_PERCENT
        )
        # Only about 35 contextual rows of each language are in no test split, so all of them are held out.
        yield from (row.source for row in readers.read_geneval_context(language))


def _read_test_sources() -> Iterator[str]:
    for language in LANGUAGES:
        for gender in ("feminine", "masculine"):
            yield from readers.read_geneval_file(f"sentences/geneval-sentences-{gender}-test", language, "en")
        for line in readers.read_geneval_file(f"{readers.CONTEXT_PREFIX}-2to1-test", language, "en"):
            yield from line.split("<sep>")
        yield from (row["source"] for row in readers.read_gate(language) if not readers.is_gate_dev(row))
    yield from (line.split("\t")[2] for line in read_lines(fetch_file("bias/winomt/en.txt")))
    for name in ("flores200-devtest", "ntrex128"):
        yield from read_lines(fetch_file(f"testsets/{name}.en"))
