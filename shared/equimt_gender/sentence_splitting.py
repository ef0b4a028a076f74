"""Find the sentence boundaries of a segment, in English or a target language."""

import re

from equimt_gender.edits import find_code_indices
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import Tokens, is_sentence_end

_TERMINATORS = frozenset(".!?…")
_CLOSING_MARKS = frozenset("\"'”“»«)")
_OPENING_MARKS = frozenset("\"'“„«»¿¡({%")
_QUOTATION_PATTERN = re.compile(
    r"""„[^„“”]{,600}[“”]|“[^“”]{,600}”|«[^«»]{,600}»|(?<![\w.,!?])"(?=\S)[^"]{,600}\""""
)
"""The length limit keeps an unclosed quotation mark from joining the rest of the segment."""
_TITLES = parse_word_set("mme mlle sig ssa ra dott avv hr fr nr vs")
"""Abbreviations that precede a name or number, in addition to those of `is_sentence_end`."""
_SENTENCE_OPENERS = parse_word_set("""
    the an she he it they we you my our your his her their this that there when after
    el la los las un una ella él es le les une elle il lo gli lei lui der die das sie er
""")
"""Capitalised, these follow a sentence's full stop even if it also ends an abbreviation: "at 5 p.m. She left"."""


def find_sentence_starts(text: str, tokens: Tokens) -> list[int]:
    """Return the index in `tokens` at which each sentence of `text` starts.

    Quotations and placeholders are not split.
    """
    if _TERMINATORS.isdisjoint(tokens.get_words(0, tokens.count - 1)):
        return [0]
    code_indices = find_code_indices(text, tokens)
    protected_indices = {index for index in code_indices if index + 1 in code_indices}
    for quotation in _QUOTATION_PATTERN.finditer(text):
        start, end = tokens.find_token_range(quotation.span())
        protected_indices.update(range(start, end - 1))
    starts = [0]
    for terminator_index in (index for index, word in enumerate(tokens.words) if word in _TERMINATORS):
        has_closing_mark = tokens.get_next_word(terminator_index) in _CLOSING_MARKS
        last_indices = (terminator_index, terminator_index + 1) if has_closing_mark else (terminator_index,)
        starts += (
            index + 1
            for index in last_indices
            if index not in protected_indices and _is_sentence_start(tokens, index + 1, terminator_index)
        )
    return starts


def get_sentence_offset(tokens: Tokens, start: int) -> int:
    """Return the character offset of the sentence at `start` of `tokens`, including leading whitespace."""
    return tokens.spans[start - 1][1] if start else 0


def _is_sentence_start(tokens: Tokens, index: int, terminator_index: int) -> bool:
    """Return whether a sentence starts at `index`, after the punctuation mark at `terminator_index`."""
    if not 2 <= index < tokens.count or tokens.spans[index - 1][1] == tokens.spans[index][0]:
        return False
    word, is_capitalized = tokens.get_word(index), tokens.is_capitalized(index)
    if not (is_capitalized or word in _OPENING_MARKS or word.isdigit()):
        return False
    return (is_capitalized and word in _SENTENCE_OPENERS) or not _ends_abbreviation(tokens, terminator_index)


def _ends_abbreviation(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` is the full stop of a title or an initial, which may precede a name."""
    if tokens.get_word(index) != ".":
        return False
    if tokens.get_surface_form(index - 1) == "m" and tokens.get_previous_word(index, 2) == ".":  # "p.m."
        return False
    return not is_sentence_end(tokens.words, index) or tokens.get_previous_word(index) in _TITLES
