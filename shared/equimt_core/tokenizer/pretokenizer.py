"""Split text reversibly into words and punctuation.

Word tokens have no markers, so they match word vectors and word lists. Punctuation has a joiner on each side where
it was adjacent to another token: `¿Es ella?` is `¿￭ Es ella ￭?`, and `she's` is `she ￭'s`.
"""

import re
from collections.abc import Callable
from functools import lru_cache

JOINER = "￭"

_LETTERS_PATTERN = r"[\w\u0300-\u036f\u0900-\u0963]+"  # with combining accents and Devanagari's vowel signs
_WORD_PATTERN = rf"\d+(?:[.,:]\d+)+(?!\w)|{_LETTERS_PATTERN}"
_CLITIC_PATTERNS = {
    "en": r"(?<=\w)['’](?:s|t|d|m|re|ve|ll)\b",
    **dict.fromkeys(["fr", "it", "ca"], r"[^\W\d]+['’](?=\w)"),
}


def create_chunk_splitter(language: str) -> Callable[[str], str]:
    """Return a function that splits whitespace-free text in `language` into space-separated tokens."""
    pattern = re.compile(rf"({_CLITIC_PATTERNS.get(language, '(?!)')})|({_WORD_PATTERN})|(\.{{2,}}|.)")

    @lru_cache(maxsize=1 << 18)
    def split_chunk(chunk: str) -> str:
        tokens: list[str] = []
        for clitic, word, punctuation in pattern.findall(chunk.replace(JOINER, "■")):
            token = clitic or word or punctuation
            if tokens and word:
                tokens[-1] += JOINER
            elif tokens:
                token = JOINER + token
            tokens.append(token)
        return " ".join(tokens)

    return split_chunk


def join_tokens(tokens: list[str]) -> str:
    """Detokenize `tokens`, removing each joiner and the space beside it."""
    return " ".join(tokens).replace(f"{JOINER} ", JOINER).replace(f" {JOINER}", "").replace(JOINER, "")
