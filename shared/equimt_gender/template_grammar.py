"""Sample and render bilingual sentence templates. Phrase syntax:

{rule}        one of that rule's phrases; {rule2} is a second sample
{+rule}       the same, for the other person in the sentence
{rule:dat}    the same, passed through the caller's `inflect` with this feature
[her/his]     selected by this person's gender; <her/his> by the other person's
*  @          the positions of this person's noun tag and of the speaker tag
"""

import random
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.tokenizer.tags import PERSON_TAGS, SPEAKER_TAGS
from equimt_gender.lexicon import Gender

Phrase = tuple[str, str]
"""The source and target side of a template."""
Inflector = Callable[[str, str, Gender], str]
"""Receives a slot's text, its feature and its person's gender."""

_SLOT_PATTERN = re.compile(r"\{(\+?[^:}]+)(?::(\w+))?\}")
_GENDER_CHOICE_PATTERN = re.compile(r"\[([^/]*)/([^]]*)\]")
_OTHER_GENDER_CHOICE_PATTERN = re.compile(r"<([^/]*)/([^>]*)>")


class Derivation(NamedTuple):
    """A phrase, with the derivation that was sampled for each of its slots."""

    phrase: Phrase
    slots: dict[str, "Derivation"]

    def render(
        self, side: int, gender: Gender, other_gender: Gender, inflect: Inflector | None = None
    ) -> str:
        """Return the text of `side` (0 source, 1 target) for people of `gender` and `other_gender`.

        `inflect`, if given, inflects each slot that specifies a feature.
        """

        def render_slot(slot: re.Match[str]) -> str:
            name, feature = slot.groups()
            genders = (other_gender, gender) if name.startswith("+") else (gender, other_gender)
            text = self.slots[name].render(side, *genders, inflect)
            return inflect(text, feature, genders[0]) if inflect and feature else text

        text = _GENDER_CHOICE_PATTERN.sub(r"\1" if gender == "f" else r"\2", self.phrase[side])
        text = _OTHER_GENDER_CHOICE_PATTERN.sub(r"\1" if other_gender == "f" else r"\2", text)
        text = text.replace("*", PERSON_TAGS[gender]).replace("@", SPEAKER_TAGS[gender])
        return _SLOT_PATTERN.sub(render_slot, text)


class TemplateSampler:
    """Samples each rule's phrases without replacement, so that all are equally frequent."""

    def __init__(self, rules: Mapping[str, list[Phrase]], generator: random.Random) -> None:
        self.rules = dict(rules)
        self._generator = generator
        self._unused_phrases: dict[str, list[Phrase]] = {}

    def sample_derivation(self, rule: str) -> Derivation:
        """Return a phrase of `rule`, with its slots expanded recursively."""
        unused_phrases = self._unused_phrases.setdefault(rule, [])
        if not unused_phrases:
            if not self.rules[rule]:
                raise InputError(f"too many nouns are excluded: the template rule {rule!r} has no phrases")
            unused_phrases += self.rules[rule]
            self._generator.shuffle(unused_phrases)
        phrase = unused_phrases.pop()
        slots = dict.fromkeys(slot for slot, _ in _SLOT_PATTERN.findall(phrase[0]))
        return Derivation(phrase, {slot: self.sample_derivation(slot.strip("+2")) for slot in slots})
