"""Label each Spanish pronoun slot with the gender of the aligned English pronoun."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product

from equimt_core.parallel.reader import Pair
from equimt_gender.pivot.pronoun_slots import PronounSlot, find_pronoun_slots
from equimt_gender.pivot.pronouns import Pronoun, find_pronouns, has_gendered_pronoun
from equimt_gender.pivot.tagger import FEMININE, MASCULINE, NO_PERSON, AnalyzedLine
from equimt_gender.tokens import Tokens

_LABEL_BY_GENDER = {"f": FEMININE, "m": MASCULINE, "n": NO_PERSON}
_WORD_PATTERN = re.compile(r"\w+")
_MAX_ALIGNMENT_COST = 0.25
"""The maximum difference in relative position between a slot and a pronoun with no lexical evidence."""


class PronounAligner:
    """Aligns slots with pronouns by position and by word co-occurrence in `pairs` (*su libro*, "his book")."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._spanish_counts: Counter[str] = Counter()
        self._english_counts: Counter[str] = Counter()
        self._cooccurrence_counts: Counter[tuple[str, str]] = Counter()
        for source, target in pairs:
            if has_gendered_pronoun(target):
                tokens = Tokens(source)
                spanish_words = {_get_slot_word(tokens, slot) for slot in find_pronoun_slots(tokens)}
                english_words = {
                    word
                    for pronoun in find_pronouns(target)
                    for word in _get_following_words(target, pronoun)
                }
                self._spanish_counts.update(spanish_words)
                self._english_counts.update(english_words)
                self._cooccurrence_counts.update(product(spanish_words, english_words))

    def label_slots(self, line: AnalyzedLine, english: str) -> list[int]:
        """Return a gender label for each pronoun slot of `line`, from its translation `english`."""
        labels = [NO_PERSON] * len(line.slots)
        if not labels or not has_gendered_pronoun(english):
            return labels
        candidates = [
            (self._compute_cost(line, slot, english, pronoun), index, pronoun)
            for (index, slot), pronoun in product(enumerate(line.slots), find_pronouns(english))
            if slot.kind == pronoun.kind
        ]
        aligned: set[int | Pronoun] = set()
        for cost, index, pronoun in sorted(candidates):
            if cost <= _MAX_ALIGNMENT_COST and aligned.isdisjoint((index, pronoun)):
                aligned |= {index, pronoun}
                labels[index] = _LABEL_BY_GENDER[pronoun.gender]
        return labels

    def _compute_cost(self, line: AnalyzedLine, slot: PronounSlot, english: str, pronoun: Pronoun) -> float:
        context_word = _get_slot_word(line.tokens, slot)
        # The Dice coefficient excludes this sentence pair, which would associate any two rare words.
        dice = max(
            2
            * max(self._cooccurrence_counts[context_word, word] - 1, 0)
            / max(self._spanish_counts[context_word] + self._english_counts[word], 1)
            for word in _get_following_words(english, pronoun)
        )
        return (
            abs(line.tokens.spans[slot.token_index][0] / len(line.text) - pronoun.span[0] / len(english))
            - dice
        )


def _get_slot_word(tokens: Tokens, slot: PronounSlot) -> str:
    return tokens.words[slot.token_index + (slot.kind == "su")]


def _get_following_words(english: str, pronoun: Pronoun) -> list[str]:
    """Return the two words after `pronoun` in `english`."""
    return _WORD_PATTERN.findall(english[pronoun.span[1] :][:50].lower())[:2] or [""]
