"""The known masculine and feminine forms of a language, and the edit scripts between them."""

import gzip
from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from pathlib import Path

from equimt_gender.lexicon import Gender

FormPair = tuple[str, str]
"""A masculine form and its feminine form, both normalized."""

OTHER_SCRIPT = "*"
"""The class of all edit scripts that are too rare to have their own."""

# A compound inflects as its last part does: "Tierarzt", "cofundador". These are that part's minimum lengths.
_MIN_HEAD_LENGTHS = {"de": 4}
_DEFAULT_MIN_HEAD_LENGTH = 6
_MIN_MODIFIER_LENGTH = 2


def get_edit_script(old_form: str, new_form: str) -> str:
    """Return "REMOVED>ADDED", the suffix replacement that turns `old_form` into `new_form`."""
    stem_length = sum(takewhile(bool, map(eq, old_form, new_form)))
    return f"{old_form[stem_length:]}>{new_form[stem_length:]}"


class KnownForms:
    """An index from each masculine or feminine form in `pairs` to its forms of the other gender."""

    def __init__(self, pairs: Iterable[FormPair], language: str) -> None:
        self._min_head_length = _MIN_HEAD_LENGTHS.get(language, _DEFAULT_MIN_HEAD_LENGTH)
        self._opposites: dict[Gender, dict[str, list[str]]] = {"m": {}, "f": {}}
        for masculine, feminine in pairs:
            self._opposites["m"].setdefault(masculine, []).append(feminine)
            self._opposites["f"].setdefault(feminine, []).append(masculine)

    def find_opposites(self, form: str, gender: Gender) -> list[str]:
        """Return the forms of the other gender for the normalized `form`, read as having `gender`."""
        opposites = self._opposites[gender]
        if form in opposites:
            return opposites[form]
        for start in range(_MIN_MODIFIER_LENGTH, len(form) - self._min_head_length + 1):
            if form[start:] in opposites:
                return [form[:start] + head for head in opposites[form[start:]]]
        return []


def get_forms_file(directory: Path, language: str) -> Path:
    """Return the path of the form table of `language` in `directory`."""
    return directory / f"forms-{language}.tsv.gz"


def write_form_pairs(file: Path, pairs: Iterable[FormPair]) -> None:
    """Write `pairs` to `file`, one per line: the masculine form and the edit script to the feminine form."""
    lines = (
        f"{masculine}\t{get_edit_script(masculine, feminine)}\n" for masculine, feminine in sorted(pairs)
    )
    file.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def read_form_pairs(file: Path) -> list[FormPair]:
    """Return the (masculine, feminine) pairs in the gzipped form table `file`."""
    pairs = []
    for line in gzip.decompress(file.read_bytes()).decode().splitlines():
        masculine, script = line.split("\t")
        removed, added = script.split(">")
        pairs.append((masculine, masculine.removesuffix(removed) + added))
    return pairs
