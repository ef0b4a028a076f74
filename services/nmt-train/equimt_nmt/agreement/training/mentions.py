"""Find the source words to mark for each person of an English sentence."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from equimt_gender.english.resolver import resolve_segment
from equimt_gender.english.word_classes import FIRST_PERSON_PRONOUNS
from equimt_gender.lexicon import Gender, Span

PRONOUN_CLASSES = {
    "i": FIRST_PERSON_PRONOUNS,
    "you": frozenset(["you", "your", "yours", "yourself", "yourselves"]),
    "we": frozenset(["we", "us", "our", "ours", "ourselves"]),
}


class SourceMention(NamedTuple):
    """A word or phrase of the English source that refers to a person."""

    span: Span
    kind: str
    """One of "noun", "name" and "pronoun"."""
    lemma: str


class Entity(NamedTuple):
    """A person or group, with all of its source mentions."""

    gender: Gender | None
    is_plural: bool
    mentions: list[SourceMention]

    @property
    def spans(self) -> list[Span]:
        return [mention.span for mention in self.mentions]


@lru_cache(maxsize=1 << 18)
def find_entities(source: str) -> list[Entity]:
    """Return the third-person entities of `source`, in the resolver's likeliest reading."""
    _, tokens, all_mentions = resolve_segment(source)
    groups = defaultdict(list)
    for mention in all_mentions:
        if not mention.is_speaker:
            groups[mention.person_id].append(mention)
    return [
        Entity(
            next((mention.gender for mention in group if mention.gender), None),
            group[0].plural,
            [
                SourceMention(
                    tokens.get_span(mention.first_index, mention.last_index), mention.kind, mention.lemma
                )
                for mention in group
            ],
        )
        for group in groups.values()
    ]


def find_pronoun_indices(source: list[str], pronoun_class: str) -> list[int]:
    """Return the indices of the `source` words that belong to `pronoun_class`."""
    return [index for index, word in enumerate(source) if word.lower() in PRONOUN_CLASSES[pronoun_class]]


def add_coreferent_pronouns(source: list[str], indices: Iterable[int]) -> list[int]:
    """Return `indices`, and every other case in `source` of the first and second person pronouns among them."""
    extended_indices = set(indices)
    for pronoun_class in PRONOUN_CLASSES:
        pronoun_indices = find_pronoun_indices(source, pronoun_class)
        if not extended_indices.isdisjoint(pronoun_indices):
            extended_indices.update(pronoun_indices)
    return sorted(extended_indices)
