"""Convert an ambiguous pronoun to a gender-neutral cloze prompt.

    The pilot thanked the nurse because she helped.
    The pilot, Taylor, thanked the nurse, Morgan, because <mask> helped.

The same sentence with "he" gives the same prompt, so the prediction cannot depend on occupational stereotypes.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from equimt_gender.english.ambiguous_pronouns import AmbiguousPronoun
from equimt_gender.english.word_classes import GENDERED_PRONOUNS

MAX_CANDIDATES = 4
_CONTEXT_CHARACTERS = 200
"""Characters kept before the first person and after the pronoun."""
_PRONOUN_PATTERN = re.compile(rf"\b(?:{'|'.join(GENDERED_PRONOUNS)})\b", re.IGNORECASE)
_MARKUP_PATTERN = re.compile(r"</?\w[^<>]*>|\[MASK\]")


class Cloze(NamedTuple):
    """A prompt template with one label slot per candidate antecedent, and a mask for the pronoun."""

    segments: tuple[str, ...]
    """The text before each candidate's label, then the text before the mask, then the remaining text."""

    @property
    def candidate_count(self) -> int:
        return len(self.segments) - 2

    def render_prompt(self, labels: Sequence[str], mask_token: str) -> tuple[str, int]:
        """Return the prompt with `labels` inserted and all pronouns masked, and the target's index among the masks.

        Each pronoun is replaced by `mask_token`.
        """
        *leading_segments, suffix = (
            _PRONOUN_PATTERN.sub(lambda _: mask_token, segment.replace(mask_token, ""))
            for segment in self.segments
        )
        prefix = "".join(
            segment + label for segment, label in zip(leading_segments, [*labels, ""], strict=True)
        )
        return prefix + mask_token + suffix, prefix.count(mask_token)


def build_cloze(sentence: str, pronoun: AmbiguousPronoun) -> Cloze:
    """Build the gender-neutral cloze for the ambiguous `pronoun` in `sentence`."""
    offset = max(pronoun.candidate_spans[0][0] - _CONTEXT_CHARACTERS, 0)
    segments, closing_comma = [], ""
    for start, end in pronoun.candidate_spans:
        if (start, end) in pronoun.name_spans:
            segments.append(closing_comma + sentence[offset:start])
            closing_comma = ""
        else:
            is_possessor = sentence[end] in "'’"
            segments.append(closing_comma + sentence[offset:end] + (" " if is_possessor else ", "))
            closing_comma = "," if sentence[end] in " <" else ""
        offset = end
    start, end = pronoun.pronoun_span
    segments += [
        closing_comma + sentence[offset:start],
        "'s" * pronoun.is_possessive + sentence[end : end + _CONTEXT_CHARACTERS],
    ]
    # Normalise all pronouns, so that gender-swapped sentences produce the same cloze.
    return Cloze(tuple(_PRONOUN_PATTERN.sub("she", _MARKUP_PATTERN.sub("", segment)) for segment in segments))
