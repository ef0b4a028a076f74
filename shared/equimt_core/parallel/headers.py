"""Find the source and target columns in a header row."""

import re

from equimt_core.errors import InputError
from equimt_core.language_codes import (
    KNOWN_LANGUAGE_CODES,
    find_language_index,
    fold_case_and_accents,
    normalize_language_tag,
)
from equimt_core.parallel.translation_unit import ReadRequest

COLUMN_OPTIONS_HINT = "specify the columns with --source-column and --target-column"

_SOURCE_WORDS = {"source", "src", "original", "origen", "fuente", "input"}
_TARGET_WORDS = {"target", "tgt", "trg", "translation", "translated", "destino", "traduccion", "mt", "output"}
_TEXT_WORDS = {"text", "texto", "sentence", "frase", "phrase", "segment", "string", "copy"}
_PAIR_HEADER = re.compile(
    r"msgid,msgstr|(?:source|src),(?:reference|ref|hypothesis|hyp)|(text|sentence) ?[1a],\1 ?[2b]"
)
"""The whole header of a two-column table. In a wider one, `reference` may be a code location."""
_ROLE_WORDS = _SOURCE_WORDS | _TARGET_WORDS | _TEXT_WORDS
_REGION_WORDS = {
    *("american", "argentine", "argentinian", "australian", "brazilian", "british", "canadian", "castilian"),
    *("chilean", "colombian", "european", "international", "latam", "latin", "mexican", "neutral", "peninsular"),
    *("bolivian", "caribbean", "cuban", "dominican", "ecuadorian", "guatemalan", "iberian", "panamanian"),
    *("paraguayan", "peruvian", "puerto", "rican", "rioplatense", "salvadoran", "uruguayan", "venezuelan"),
    *("america", "de", "espana", "latino", "latinoamericano", "mexicano", "mexico", "neutro", "spain"),
    *("gb", "mx", "uk", "us"),
}  # fmt: skip
"""Words that qualify a language's name, as in `Mexican Spanish`."""
_REVISION_PATTERN = re.compile(
    r"(?:mt ?)?(?:post ?edit(?:ed|ing)?|pe|pos(?:t ?)?edicion)(?: (?:text|mt|target|translation))?"
    r"|(?:machine|human|raw|revised|reviewed|edited|corrected|final) (?:mt|target|translation)"
    r"|(?:mt|target|translation) (?:\d|raw|revised|reviewed|edited|corrected|final)"
)
"""Names of a column that holds one of several versions of the translation."""
_WORD_PATTERN = re.compile(r"[^\W_]+")


def find_named_columns(cells: list[str], request: ReadRequest) -> tuple[int, int] | None:
    """Return the indices of the source and target columns for the languages and options of `request`.

    Return None if `cells` is not a header row that has both.
    """
    tags = list(map(_parse_language_tag, cells))
    labels = [_WORD_PATTERN.findall(fold_case_and_accents(cell)) for cell in cells]
    source_indices = _find_candidates(tags, labels, request.source_language, _SOURCE_WORDS)
    target_indices = _find_candidates(tags, labels, request.target_language, _TARGET_WORDS)
    revision_indices = [
        index for index, words in enumerate(labels) if _REVISION_PATTERN.fullmatch(" ".join(words))
    ]
    target_indices = sorted({*target_indices, *revision_indices})
    # If there is a `Translation` column, a column named only `Text` is the source.
    if not source_indices and (
        revision_indices or any(_TARGET_WORDS.intersection(labels[index]) for index in target_indices)
    ):
        source_indices = [
            index for index, words in enumerate(labels) if words and _TEXT_WORDS.issuperset(words)
        ]
    if _PAIR_HEADER.fullmatch(",".join(map(" ".join, labels))):
        source_indices, target_indices = [0], [1]
    source_indices = _apply_option(cells, source_indices, request.options.source_column)
    target_indices = _apply_option(cells, target_indices, request.options.target_column)
    if not (source_indices and target_indices) or len({*source_indices, *target_indices}) < 2:
        return None
    source_index = _select_column(cells, tags, source_indices, request, "source")
    target_index = _select_column(cells, tags, target_indices, request, "target")
    return None if source_index == target_index else (source_index, target_index)


def parse_column_number(option: str | None) -> int | None:
    """Return the zero-based index for an `option` that is a one-based column number, or else None."""
    return int(option) - 1 if option and re.fullmatch("[1-9][0-9]{0,4}", option) else None


def is_partial_header(cells: list[str], request: ReadRequest) -> bool:
    """Return whether `cells` is a header row, although it lacks a column that `request` needs.

    A glossary's first pair may be `English, Inglés` or `Source, Fuente`. Such a row names one language or role
    twice, and is not a header.
    """
    languages = [
        normalize_language_tag(_parse_language_tag(cell)) for cell in cells if cell not in ("En", "Es", "It")
    ]
    named_languages = [language for language in languages if language in KNOWN_LANGUAGE_CODES]
    roles = [fold_case_and_accents(cell) for cell in cells if fold_case_and_accents(cell) in _ROLE_WORDS]
    has_requested_language = not {
        normalize_language_tag(request.source_language),
        normalize_language_tag(request.target_language),
    }.isdisjoint(languages)
    if len(named_languages) + len(roles) == 1:
        return has_requested_language or roles in (["source"], ["target"])
    return len(set(named_languages)) + len(set(roles)) > 1 and (bool(roles) or has_requested_language)


def _parse_language_tag(cell: str) -> str:
    """Return `es-419` for `Target text (es-419)`, `spanish-mexican` for `Mexican Spanish`, and "" for a sentence."""
    if cell.strip().endswith((".", "!", "?")):
        return ""
    words = [word for word in _WORD_PATTERN.findall(fold_case_and_accents(cell)) if word not in _ROLE_WORDS]
    names = [word for word in words if word not in _REGION_WORDS]
    if len(names) == 1 and len(names[0]) > 3 and normalize_language_tag(names[0]) in KNOWN_LANGUAGE_CODES:
        return "-".join(names + [word for word in words if word in _REGION_WORDS])
    is_regional = (
        len(words) == 2 and re.fullmatch(r"[a-z]{2}|\d{3}|latn", words[1]) and re.search("[-_]", cell)
    )
    return "-".join(words) if len(words) == 1 or is_regional or cell.strip().endswith(")") else ""


def _find_candidates(
    tags: list[str], labels: list[list[str]], language: str, role_words: set[str]
) -> list[int]:
    """Return the indices of the columns named after `language` or, if there are none, with `role_words`."""
    return [
        index
        for index, tag in enumerate(tags)
        if tag and normalize_language_tag(tag) == normalize_language_tag(language)
    ] or [
        index
        for index, words in enumerate(labels)
        if role_words.intersection(words) and _ROLE_WORDS.issuperset(words)
    ]


def _apply_option(cells: list[str], candidates: list[int], option: str | None) -> list[int]:
    if option is None:
        return candidates
    if (index := parse_column_number(option)) is not None:  # a number alone does not make a row a header
        return [index] if candidates and index < len(cells) else []
    return [
        index
        for index, cell in enumerate(cells)
        if fold_case_and_accents(cell) == fold_case_and_accents(option)
    ]


def _select_column(
    cells: list[str], tags: list[str], candidates: list[int], request: ReadRequest, side: str
) -> int:
    if len(candidates) == 1:
        return candidates[0]
    language, option = getattr(request, f"{side}_language"), f"--{side}-column"
    if all(normalize_language_tag(tags[index]) == normalize_language_tag(language) for index in candidates):
        try:
            return candidates[
                find_language_index([tags[index] for index in candidates], language, request.path) or 0
            ]
        except InputError as error:
            raise InputError(f"{error}, or specify its column with {option}") from None
    names = " and ".join(repr(cells[index]) for index in candidates)
    raise InputError(
        f"{request.path} has {len(candidates)} {side} columns, {names}; select one with {option}"
    )
