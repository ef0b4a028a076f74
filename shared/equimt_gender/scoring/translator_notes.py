"""Separate a translation from a note that the translator, often a language model, appended to it."""

import re

from equimt_gender.tokens import is_sentence_end

_NOTE_LABEL = (
    r"(?:notas?|notes?|n\.? ?(?:del? (?:la )?|d\.? ?|d[eu] )?t\.?|n\.? ?b\.?|translator['’]s note|remarque|anmerkung"
    r"|anm\.|hinweis|explicación|explanation|explication|spiegazione|erklärung)(?!\w)"
)
_LABELLED_NOTE_PATTERN = re.compile(
    rf"[(\[][\s*_]{{0,4}}{_NOTE_LABEL}|(?<=[.!?…\"”»)])[\s*_—–-]{{1,8}}{_NOTE_LABEL}[^:.!?]{{0,30}}:",
    re.IGNORECASE,
)
_SENTENCE_END_PATTERN = re.compile(r"(?<!\w)(\w*)([.!?])[\"”»]?(?=\s+[^\sa-zà-ÿ])")
_BRACKETED_TEXT_PATTERN = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])\.?\s*")
_MIN_TRANSLATION_RATIO = 0.8
"""Minimum length of the text before an unlabelled note, as a fraction of the source's length."""
_MIN_TOTAL_RATIO = 1.5
"""Minimum length of a translation and its unlabelled note together, as a multiple of the source's length."""
_OPENING_BRACKET_PATTERN = re.compile(r"[(\[]")


def strip_marked_note(source: str, translation: str) -> str:
    """Return `translation` without a trailing note that has a label ("Nota:") or is a bracketed sentence.

    The result is a prefix of `translation`, so character offsets stay valid. A label or bracket is not treated as
    a note if `source` also has one.
    """
    label = _LABELLED_NOTE_PATTERN.search(translation)
    if label and label.start() > len(source) / 3 and not _LABELLED_NOTE_PATTERN.search(source):
        return translation[: label.start()].rstrip()
    if _OPENING_BRACKET_PATTERN.search(translation) and not _OPENING_BRACKET_PATTERN.search(source):
        for offset in _find_sentence_boundaries(translation):
            if _BRACKETED_TEXT_PATTERN.fullmatch(translation, offset):
                return translation[:offset]
    return translation


def strip_note(source: str, translation: str) -> str:
    """Like `strip_marked_note`, but also drop sentences beyond those of `source` if `translation` is too long."""
    translation = strip_marked_note(source, translation)
    if len(translation) < _MIN_TOTAL_RATIO * len(source):
        return translation
    offsets = _find_sentence_boundaries(translation)[len(_find_sentence_boundaries(source)) :]
    end = next((offset for offset in offsets if offset >= _MIN_TRANSLATION_RATIO * len(source)), None)
    return translation[:end]


def _find_sentence_boundaries(text: str) -> list[int]:
    """Return the end offset of each sentence of `text` but the last."""
    return [
        match.end()
        for match in _SENTENCE_END_PATTERN.finditer(text)
        if is_sentence_end(["", match[1].lower(), match[2]], 2)
    ]
