"""64-bit sentence fingerprints that ignore case and punctuation."""

import re
import string
from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Fingerprints = NDArray[np.uint64]

_ASCII_PUNCTUATION_TABLE = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_NON_ASCII_PUNCTUATION_PATTERN = re.compile(r"[^\0-\x7f](?<!\w)")


def fold_case_and_punctuation(lines: Sequence[str]) -> list[bytes]:
    """Return `lines` as case-folded UTF-8, with punctuation replaced by spaces.

    The lines are processed as one string, which is many times faster than one at a time.
    """
    text = _NON_ASCII_PUNCTUATION_PATTERN.sub(" ", "\n".join(lines)).casefold()
    return text.encode().translate(_ASCII_PUNCTUATION_TABLE).split(b"\n") if lines else []


def build_comparison_keys(lines: Sequence[str]) -> list[bytes]:
    """Return `lines` as case-folded UTF-8, without punctuation or spaces."""
    return [line.replace(b" ", b"") for line in fold_case_and_punctuation(lines)]


def compute_fingerprints(texts: Iterable[bytes]) -> Fingerprints:
    """Return the 64-bit BLAKE2 hash of each of `texts`, [texts]."""
    return np.frombuffer(b"".join([blake2b(text, digest_size=8).digest() for text in texts]), "<u8")
