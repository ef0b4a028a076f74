"""The training example, and the random variants of it that the model sees."""

from random import Random
from typing import NamedTuple

from equimt_gender.lexicon import Gender
from equimt_nmt.agreement.words import normalize_word

MIXED_GENDER_PROBABILITY = 0.15
OPTIONAL_MENTION_PROBABILITY = 0.6


class Slot(NamedTuple):
    """A target word that has a masculine and a feminine form."""

    word_index: int
    masculine: str
    feminine: str


class Person(NamedTuple):
    """A person's source mentions and the target words that agree with them."""

    mention_indices: list[int]
    """Source words that are always marked. Empty for a person who is never the marked one."""
    slots: list[Slot]
    optional_indices: list[int] = []
    """Source words that a resolver may or may not link to this person."""
    reference_gender: Gender | None = None
    """Set if the slots are unknown: then all that is known is that the person's words have this gender."""


class Example(NamedTuple):
    """A sentence pair, split into words, with its annotated people."""

    corpus: str
    language: str
    source: list[str]
    target: list[str]
    people: list[Person]
    unlabelled_indices: list[int] = []
    """Target words where the two references differ in more than gender."""


class WordLabel(NamedTuple):
    """The training label of one target word."""

    allowed_genders: tuple[Gender | None, ...]
    """The gender classes that count as correct."""
    opposite_form: str | None = None


NO_GENDER = WordLabel((None,))
UNLABELLED = WordLabel((None, "m", "f"))


class Variant(NamedTuple):
    """An example with one person marked and a gender chosen for each slot."""

    source: list[str]
    mention_indices: set[int]
    target: list[str]
    labels: list[WordLabel]


def sample_variant(example: Example, random: Random, mark_person: bool = True) -> Variant:
    """Assign each person in `example` a gender drawn from `random`, and mark one of them if `mark_person`."""
    target = list(example.target)
    labels = [NO_GENDER] * len(target)
    mention_indices: set[int] = set()
    marked_person = None
    if mark_person:
        marked_person = random.choice([person for person in example.people if person.mention_indices])
        mention_indices.update(marked_person.mention_indices)
        if random.random() < OPTIONAL_MENTION_PROBABILITY:
            mention_indices.update(marked_person.optional_indices)
        if marked_person.reference_gender:
            labels = [WordLabel((None, marked_person.reference_gender))] * len(target)
        for index in example.unlabelled_indices:
            labels[index] = UNLABELLED
    for person in example.people:
        is_mixed = random.random() < MIXED_GENDER_PROBABILITY
        is_feminine = random.random() < 0.5
        for index, masculine, feminine in person.slots:
            if is_mixed:
                is_feminine = random.random() < 0.5
            target[index], opposite = (feminine, masculine) if is_feminine else (masculine, feminine)
            label = WordLabel(("f" if is_feminine else "m",), normalize_word(opposite))
            labels[index] = label if person is marked_person else NO_GENDER
    return Variant(example.source, mention_indices, target, labels)


def concatenate_variants(first: Variant, second: Variant) -> Variant:
    """Return a variant with the words and labels of `first`, followed by those of `second`."""
    shifted_indices = {index + len(first.source) for index in second.mention_indices}
    return Variant(
        first.source + second.source,
        first.mention_indices | shifted_indices,
        first.target + second.target,
        first.labels + second.labels,
    )
