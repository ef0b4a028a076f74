"""The tokenisers of BLEU and METEOR."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache

lazy from sacremoses import MosesTokenizer

log = logging.getLogger(__name__)

_TOKENIZED_LINE_THRESHOLD = 100
"""The number of lines ending in a detached period at which sacreBLEU warns."""
_ENTITY_REPLACEMENTS = (("<skipped>", ""), ("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_SPLIT_RULES = (
    (re.compile(r"[{-~\[-`!-&(-+:-@/]"), lambda match: f" {match[0]} "),
    (re.compile(r"([^0-9])([.,])"), lambda match: f"{match[1]} {match[2]} "),
    (re.compile(r"([.,])([^0-9])"), lambda match: f" {match[1]} {match[2]}"),
    (re.compile(r"([0-9])-"), lambda match: f"{match[1]} - "),
)


def warn_if_tokenized(lines: Sequence[str], name: str) -> None:
    """Log a warning about `name` if at least 100 of `lines`, or more than half of them, end in a detached period."""
    line_count = sum(line.rstrip().endswith(" .") for line in lines)
    if line_count >= _TOKENIZED_LINE_THRESHOLD or line_count > len(lines) / 2:
        log.warning(
            f"warning: {name} looks tokenised: {line_count:,} of {len(lines):,} lines end in ' .'. "
            "The metrics expect detokenised text, so these scores are not comparable with published ones."
        )


def tokenize_13a(sentences: Sequence[str]) -> list[list[str]]:
    """Tokenise `sentences` as WMT's mteval-v13a does. No rule spans whitespace, so results are cached per word."""
    return [
        [token for word in sentence.rstrip().replace("-\n", "").split() for token in _split_word(word)]
        for sentence in sentences
    ]


@lru_cache(maxsize=2**16)
def _split_word(word: str) -> list[str]:
    if word.isalnum():
        return [word]
    for entity, text in _ENTITY_REPLACEMENTS:
        word = word.replace(entity, text)
    word = f" {word} "
    for pattern, replacement in _SPLIT_RULES:
        word = pattern.sub(replacement, word)
    return word.split()


def tokenize_moses(sentences: Sequence[str], lang: str) -> list[list[str]]:
    """Tokenise `sentences` with the Moses rules for `lang`, without escaping."""
    tokenizer = MosesTokenizer(lang)
    return [tokenizer.tokenize(sentence, escape=False) for sentence in sentences]
