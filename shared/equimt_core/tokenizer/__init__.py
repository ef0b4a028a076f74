"""Tokenizers: convert text to model tokens, and tokens back to cased, detokenized text."""

from equimt_core.tokenizer.pretokenizer import JOINER
from equimt_core.tokenizer.tokenizer import (
    SPECIAL_TOKENS,
    WORD_START,
    LanguageTokenizer,
    Tokenizer,
    load_tokenizer,
)
from equimt_core.tokenizer.truecasing import UNKNOWN_MARK

__all__ = [
    "JOINER",
    "SPECIAL_TOKENS",
    "UNKNOWN_MARK",
    "WORD_START",
    "LanguageTokenizer",
    "Tokenizer",
    "load_tokenizer",
]
