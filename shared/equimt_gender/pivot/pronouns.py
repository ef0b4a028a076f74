"""Find the English third-person pronouns that translate a Spanish dropped subject or *su*."""

import re
from typing import Literal, NamedTuple

from equimt_gender.english.her_disambiguation import is_possessive_her
from equimt_gender.lexicon import GenderMarking, Span
from equimt_gender.tokens import Tokens

SlotKind = Literal["subject", "su"]

_PRONOUNS: dict[str, tuple[SlotKind, GenderMarking]] = {
    "she": ("subject", "f"),
    "he": ("subject", "m"),
    "they": ("subject", "n"),
    "it": ("subject", "n"),
    "her": ("su", "f"),
    "his": ("su", "m"),
    "their": ("su", "n"),
    "its": ("su", "n"),
}
_PRONOUN_PATTERN = re.compile(
    r"(?<!\w)(?:(?P<subject>s/he|\(s\)he|he(?: or |/)she|she(?: or |/)he)"
    rf"|(?P<su>his(?: or |/)her|her(?: or |/)his)|{'|'.join(_PRONOUNS)})(?!\w)",
    re.IGNORECASE,
)
_GENDERED_PRONOUN_PATTERN = re.compile(r"\b(?:s?he|his|her)\b")


class Pronoun(NamedTuple):
    """An English subject pronoun or possessive determiner."""

    kind: SlotKind
    gender: GenderMarking
    """`n` for "it", for singular or plural "they", and for "he or she"."""
    span: Span


def find_pronouns(text: str) -> list[Pronoun]:
    """Return the third-person subject pronouns and possessive determiners of the English `text`, in order."""
    pronouns, tokens = [], None
    for match in _PRONOUN_PATTERN.finditer(text):
        word = match[0].casefold()
        if match.lastgroup:
            pronouns.append(Pronoun("su" if match["su"] else "subject", "n", match.span()))
            continue
        if word == "her":
            tokens = tokens or Tokens(text)
            if not is_possessive_her(tokens, tokens.find_token_range(match.span())[0]):
                continue
        if word in _PRONOUNS:  # re.IGNORECASE also matches a dotless i
            pronouns.append(Pronoun(*_PRONOUNS[word], match.span()))
    return pronouns


def has_gendered_pronoun(text: str) -> bool:
    """Return whether `text` has "he", "she", "his" or "her". This is a fast filter that rejects most lines."""
    return _GENDERED_PRONOUN_PATTERN.search(text.lower()) is not None
