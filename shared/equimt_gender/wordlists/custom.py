"""Read custom word lists: text with one entry per line, or JSON in the format of Bolukbasi et al."""

import csv
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from equimt_core.errors import InputError
from equimt_core.io.text import read_lines
from equimt_gender.wordlists.packaged import LANGUAGES, WordList, WordLists, WordPairs, load_word_lists

WordSource = str | os.PathLike[str] | Iterable[str]
PairSource = str | os.PathLike[str] | Iterable[Sequence[str]]


def load_custom_word_lists(
    lang: str,
    *,
    pairs: PairSource | None = None,
    equalize: PairSource | None = None,
    specific: WordSource | None = None,
    neutral: WordSource | None = None,
    encoding: str | None = None,
) -> WordLists:
    """Return the packaged lists for `lang`, if any, with each list that is passed replacing the packaged one.

    `pairs` replaces the definitional pairs, `equalize` the pairs to equalize, `specific` the gender-specific
    words, and `neutral` the occupations. Files are decoded with `encoding`.
    """
    word_lists = load_word_lists(lang) if lang in LANGUAGES else WordLists()
    if pairs is not None:
        word_lists = replace(
            word_lists, definitional=_order_female_first(read_word_pairs(pairs, encoding), word_lists)
        )
    if equalize is not None:
        word_lists = replace(word_lists, equalize=read_word_pairs(equalize, encoding), occupation_pairs=())
    if specific is not None:
        word_lists = replace(word_lists, specific=read_words(specific, encoding))
    if neutral is not None:
        word_lists = _apply_neutral_words(word_lists, read_words(neutral, encoding))
    return replace(word_lists, equalize=tuple(dict.fromkeys(word_lists.definitional + word_lists.equalize)))


def _order_female_first(pairs: WordPairs, word_lists: WordLists) -> WordPairs:
    """Swap each of `pairs` if they are in (male, female) order, which would invert every gender projection."""
    gender_sign = dict.fromkeys(word_lists.female, 1) | dict.fromkeys(word_lists.male, -1)
    agreement = sum(
        gender_sign.get(first.lower(), 0) - gender_sign.get(second.lower(), 0) for first, second in pairs
    )
    return pairs if agreement >= 0 else tuple((second, first) for first, second in pairs)


def _apply_neutral_words(word_lists: WordLists, neutral: WordList) -> WordLists:
    """Return `word_lists` with the `neutral` words as its occupations, and removed from every gendered list."""
    neutral_words = {word.lower() for word in neutral}
    filtered_lists: dict[str, Any] = {
        field_name: tuple(
            word for word in getattr(word_lists, field_name) if word.lower() not in neutral_words
        )
        for field_name in ("specific", "female_names", "male_names")
    } | {
        field_name: tuple(
            pair for pair in getattr(word_lists, field_name) if neutral_words.isdisjoint(map(str.lower, pair))
        )
        for field_name in ("equalize", "occupation_pairs")
    }
    return replace(
        word_lists, **filtered_lists, occupations=neutral, people=word_lists.people + word_lists.occupations
    )


def read_words(source: WordSource, encoding: str | None = None) -> WordList:
    """Read one word or phrase per line of `source`. Numeric columns after it, such as scores, are ignored.

    `encoding` overrides a file's detected encoding.
    """
    words = []
    for location, cells in read_entries(source, encoding):
        if not all(map(_is_number, cells[1:])):
            raise InputError(
                f"{location}: expected one word, found {len(cells)} columns; write one word per line"
            )
        words.append(cells[0])
    return tuple(dict.fromkeys(words))


def read_word_pairs(source: PairSource, encoding: str | None = None) -> WordPairs:
    """Read one (female, male) word pair per line of `source`. A file is decoded with `encoding`."""
    pairs, entries = [], read_entries(source, encoding)
    has_columns = len(entries[-1][1]) > 1  # if so, "Gender pairs" in one cell is a title, not a pair
    for location, cells in entries:
        words = cells if has_columns or len(cells) > 1 else cells[0].split()
        if len(words) != 2:
            raise InputError(
                f"{location}: expected two words{' in two columns' * has_columns}, such as she and he, "
                f"found {' '.join(cells)[:60]!r}; start a title with #"
            )
        pairs.append((words[0], words[1]))
    return tuple(dict.fromkeys(pairs))


def read_entries(source: WordSource | PairSource, encoding: str | None = None) -> list[tuple[str, list[str]]]:
    """Return the location and the cells of each non-empty entry of `source`. Lines that start with # are comments.

    `encoding` overrides a file's detected encoding.
    """
    if isinstance(source, str | os.PathLike):
        source_name, lines = str(source), list(read_lines(Path(source), encoding))
        if "".join(lines).lstrip().startswith(("[", "{")):
            entries = _parse_list_entries(parse_json(lines, source_name), source_name)
        else:
            entries = [
                (f"{source_name}, line {line_number}", _split_cells(line))
                for line_number, line in enumerate(lines, 1)
            ]
    else:
        source_name = "the word list"
        # Iterating over a two-dimensional table yields its column names (pandas) or arrays (NumPy).
        is_table = getattr(source, "ndim", 1) == 2
        entries = _parse_list_entries(np.asarray(source).tolist() if is_table else list(source), source_name)
    entries = [(location, [cell.strip() for cell in cells if cell.strip()]) for location, cells in entries]
    if not any(cells for _, cells in entries):
        raise InputError(f"{source_name} contains no words")
    return [(location, cells) for location, cells in entries if cells]


def parse_json(lines: Iterable[str], source_name: object) -> Any:
    """Parse `lines` as one JSON document. Raise InputError with `source_name` if it is invalid."""
    try:
        return json.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source_name} is not valid JSON: {error}") from None


def _parse_list_entries(items: Any, source_name: str) -> list[tuple[str, list[str]]]:
    if not isinstance(items, list):
        raise InputError(f'{source_name}: expected a list, such as ["nurse"] or [["she", "he"]]')
    entries = []
    for entry_number, item in enumerate(items, 1):
        cells = item if isinstance(item, list | tuple) else [item]
        if not all(map(_is_word_or_number, cells)):
            raise InputError(f"{source_name}, entry {entry_number}: expected words, found {str(item)[:60]}")
        entries.append((f"{source_name}, entry {entry_number}", list(map(str, cells))))
    return entries


def _is_word_or_number(cell: object) -> bool:
    """Return False for NaN too, which is how pandas represents a missing word."""
    return isinstance(cell, str | int) or (isinstance(cell, float) and not math.isnan(cell))


def _split_cells(line: str) -> list[str]:
    if line.lstrip(' "').startswith("#"):
        return []
    separator = next((delimiter for delimiter in "\t;|" if delimiter in line), ",")
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE) is not None
