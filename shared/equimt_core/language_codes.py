"""Normalize the language codes and names that appear in files."""

import re
import unicodedata
from collections.abc import Sequence

from equimt_core.errors import InputError

# Each line has the two-letter code, the English name, and then other codes and names without accents.
_LANGUAGE_TABLE = """
en English eng ingles anglais englisch inglese
es Spanish spa espanol castellano espagnol spanisch spagnolo
fr French fra fre francais frances franzosisch francese
it Italian ita italiano italien italienisch
de German deu ger deutsch aleman allemand tedesco
pt Portuguese por portugues
ca Catalan cat catala
nl Dutch nld nederlands
pl Polish pol polski
cs Czech ces cz
ro Romanian ron
sv Swedish swe
fi Finnish fin
hu Hungarian hun magyar
tr Turkish tur turkce
ru Russian rus
uk Ukrainian ukr
ar Arabic ara
he Hebrew heb
hi Hindi hin
ja Japanese jpn
ko Korean kor
zh Chinese zho
"""
_LANGUAGE_ROWS = [line.split() for line in _LANGUAGE_TABLE.strip().splitlines()]
_CODE_BY_ALIAS = {alias.lower(): row[0] for row in _LANGUAGE_ROWS for alias in row}
LANGUAGE_NAMES = {code: name for code, name, *_ in _LANGUAGE_ROWS}
"""The English name of each known language, by code."""
KNOWN_LANGUAGE_CODES = frozenset(LANGUAGE_NAMES)


def fold_case_and_accents(text: str) -> str:
    """Return `text` case-folded, without accents and without leading or trailing whitespace."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).casefold().strip()


def normalize_language_tag(tag: str) -> str:
    """Return the language code of `tag`: `es` for `es-419`, `ES_es`, `spa` and `Español (México)`."""
    name = re.split(r"[-_(@]", fold_case_and_accents(tag), maxsplit=1)[0].strip()
    return _CODE_BY_ALIAS.get(name, name)


def find_language_index(tags: Sequence[str], requested_tag: str, error_context: object) -> int | None:
    """Return the index in `tags` of the language of `requested_tag`, or None if it is absent.

    If several regional variants match, exactly one must equal `requested_tag`; otherwise raise an InputError that
    starts with `error_context`.
    """
    matches = [
        index
        for index, tag in enumerate(tags)
        if normalize_language_tag(tag) == normalize_language_tag(requested_tag)
    ]
    if len(matches) > 1:
        exact_matches = [
            index
            for index in matches
            if _normalize_full_tag(tags[index]) == _normalize_full_tag(requested_tag)
        ]
        if len(exact_matches) != 1:
            matching_tags = " and ".join(tags[index] for index in matches)
            raise InputError(
                f"{error_context} has {matching_tags}, which all match {requested_tag}; select one by its full code"
            )
        return exact_matches[0]
    return matches[0] if matches else None


def _normalize_full_tag(text: str) -> str:
    return fold_case_and_accents(text).replace("_", "-")
