"""Mentions of people, the coreference links between them, and coreference clusters."""

from typing import Literal, NamedTuple

from equimt_gender.confidence import Confidence
from equimt_gender.english.word_classes import FIRST_PERSON_PRONOUNS
from equimt_gender.lexicon import Gender, Span
from equimt_gender.tokens import Tokens

CueKind = Literal["noun", "modifier", "pronoun", "title", "name", "kinship"]


class Cue(NamedTuple):
    """The word that states a gender."""

    kind: CueKind
    token_index: int


class Mention:
    """A noun phrase, name or pronoun that refers to a person.

    Its positions are token indices: `start_index` <= `first_index` <= `last_index`. The last two delimit the head,
    inclusive.
    """

    def __init__(
        self, kind: Literal["noun", "name", "pronoun"], first_index: int, last_index: int, lemma: str
    ) -> None:
        self.kind = kind
        self.start_index = first_index
        """The start of the phrase, including its determiner and premodifiers."""
        self.first_index = first_index
        self.last_index = last_index
        self.lemma = lemma
        self.plural = False
        self.person_id = first_index
        """After resolution, equal for all coreferent mentions."""
        self.is_speaker = kind == "pronoun" and lemma in FIRST_PERSON_PRONOUNS
        self.gender: Gender | None = None
        """The gender that this mention states or, after resolution, that any coreferent mention states."""
        self.cue: Cue | None = None
        """The word that states `gender`."""
        self.confidence: Confidence = "established"
        """The confidence of `gender`. Meaningless while `gender` is None."""
        self.is_weak = False
        """Whether the cue is a first name or a generic masculine ("salesman"), which another cue can cancel."""

    @property
    def end_index(self) -> int:
        """The index of the token after the head."""
        return self.last_index + 1

    @property
    def is_multiword(self) -> bool:
        """Whether the head has several tokens, like "Ada Lovelace"."""
        return self.first_index < self.last_index

    @property
    def is_reflexive(self) -> bool:
        """Whether this is "herself", "himself" or "myself"."""
        return self.lemma.endswith("self")

    def get_span(self, tokens: Tokens) -> Span:
        """Return the character span of the head in the text of `tokens`."""
        return tokens.get_span(self.first_index, self.last_index)

    def head_contains(self, index: int) -> bool:
        """Return whether the token at `index` is part of the head."""
        return self.first_index <= index <= self.last_index

    def set_gender(self, gender: Gender, cue_kind: CueKind, cue_index: int, is_weak: bool = False) -> None:
        """Record `gender`, as stated by a cue of `cue_kind` at the token `cue_index`.

        `is_weak` marks the cue as weak evidence.
        """
        self.gender, self.cue, self.is_weak = gender, Cue(cue_kind, cue_index), is_weak

    def copy_gender(self, other: "Mention") -> None:
        """Copy the gender and the confidence of `other`."""
        self.gender, self.confidence = other.gender, other.confidence


class CoreferenceLink(NamedTuple):
    """A link between two mentions of one person."""

    antecedent: Mention
    anaphor: Mention
    confidence: Confidence = "established"


class CoreferenceCluster:
    """All mentions of one person."""

    def __init__(self, mention: Mention, is_subject: bool) -> None:
        self.mentions = [mention]
        self.genders = {mention.gender} - {None}
        self.has_strong_cue = mention.gender is not None and not mention.is_weak
        self.has_subject = is_subject
        self.is_speaker = mention.is_speaker

    def merge_cluster(self, other: "CoreferenceCluster") -> None:
        """Add the mentions and the properties of `other` to this cluster."""
        self.mentions += other.mentions
        self.genders |= other.genders
        self.has_strong_cue |= other.has_strong_cue
        self.has_subject |= other.has_subject
        self.is_speaker |= other.is_speaker
