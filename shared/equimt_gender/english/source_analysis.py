"""Analyze the English source: its mentions, their genders, and the subject of each stative verb."""

from bisect import bisect, insort
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from equimt_gender.confidence import get_lowest_confidence
from equimt_gender.english import word_classes as en
from equimt_gender.english.ambiguous_pronouns import AntecedentSelector
from equimt_gender.english.animacy import may_be_non_person
from equimt_gender.english.apposition import find_description_links
from equimt_gender.english.mentions import Mention
from equimt_gender.english.noun_phrases import build_annotated_mention
from equimt_gender.english.resolver import Resolution, get_speaker_gender, resolve_segment
from equimt_gender.english.syntax import CLAUSE_TERMINATORS, QUOTES, Sentence
from equimt_gender.lexicon import Gender, Span, load_word_set, parse_word_set
from equimt_gender.tokens import compute_quotation_mask

_STATIVE_VERBS = en.COPULAS | load_word_set("en", "source_analysis.stative_verbs")
_NON_PROGRESSIVE_ING_WORDS = load_word_set("en", "source_analysis.non_progressive_ing_words")
_CONTRACTION_HOSTS = parse_word_set("he she it that who there what this")
_GREETINGS = parse_word_set("dear hello hi welcome congratulations")
_GREETING_BOUNDARIES = CLAUSE_TERMINATORS | QUOTES | {","}
_AUXILIARY_TOKENS = en.AUXILIARIES | parse_word_set("' t ve ll re")
_MAX_VOCATIVE_DISTANCE = 8
_NON_STATIVE_COMPLEMENTS = parse_word_set("born at for to into up out back off on the")


def _cache_per_person[T](
    method: Callable[["SourceAnalysis", Mention], T],
) -> Callable[["SourceAnalysis", Mention], T]:
    """Cache a `method` that scans all mentions of a person, as each sentence of a long paragraph calls it."""

    def cached_method(source: "SourceAnalysis", mention: Mention) -> T:
        # merging people changes the mention count
        key = method, mention.person_id, len(source.get_coreferent_mentions(mention))
        if key not in source.method_cache:
            source.method_cache[key] = method(source, mention)
        return source.method_cache[key]

    return cached_method


class SourceAnalysis:
    """The resolved mentions of an English text, with the user's overrides applied."""

    def __init__(
        self,
        text: str | Resolution,
        gender_overrides: Mapping[Span, Gender | None] | None = None,
        speaker: Gender | None = None,
        selector: AntecedentSelector | None = None,
    ) -> None:
        """Resolve `text` with `selector`.

        `gender_overrides` and `speaker` override the resolver. An override of None excludes that person.
        """
        self.text, self.tokens, mentions = resolve_segment(text, selector)
        self.mentions = mentions if isinstance(text, str) else list(map(copy, mentions))
        self.overridden_mentions: set[Mention] = set()
        self.method_cache: dict[object, Any] = {}
        if gender_overrides:
            self._apply_overrides(gender_overrides)
        self.speaker = Mention("pronoun", -1, -1, "i")
        """The first-person referent outside quotations."""
        self.previous_addressee = Mention("pronoun", -2, -2, "you")
        """The addressee of the last greeting before this text."""
        speaker_mentions = [
            mention
            for mention in self.mentions
            if mention.is_speaker and not self._quotation_mask[mention.first_index]
        ]
        self.speaker.gender = speaker or get_speaker_gender(speaker_mentions)
        if not speaker:
            self.speaker.confidence = get_lowest_confidence(
                mention.confidence for mention in speaker_mentions
            )
        for mention in speaker_mentions:
            self.merge_mentions(mention, self.speaker)
        if gender_overrides or speaker:
            self.link_descriptions()

    @cached_property
    def sentence(self) -> Sentence:
        """The shallow syntactic analysis of the text."""
        return Sentence(self.tokens, self.mentions)

    def get_span(self, mention: Mention) -> Span:
        """Return the character span of the head of `mention`."""
        return mention.get_span(self.tokens)

    def find_mentions_at(self, span: Span) -> list[Mention]:
        """Return the mentions whose head overlaps the character `span`."""
        start, end = self.tokens.find_token_range(span)
        first, last = (bisect(self.mentions, index, key=_get_first_index) for index in (start, end))
        nearby_mentions = self.mentions[max(first - 2, 0) : last]
        return [
            mention
            for mention in nearby_mentions
            if mention.first_index < end and mention.last_index >= start
        ]

    def merge_mentions(self, mention: Mention, other: Mention) -> None:
        """Make `mention`, and all mentions that corefer with it, corefer with `other`."""
        person_id = mention.person_id
        for member in self._mentions_by_person.pop(person_id, []) if person_id != other.person_id else []:
            member.person_id = other.person_id
            if member.gender is None:
                member.copy_gender(other)
            self._mentions_by_person.setdefault(other.person_id, []).append(member)

    @cached_property
    def _mentions_by_person(self) -> dict[int, list[Mention]]:
        people: dict[int, list[Mention]] = {}
        for mention in self.mentions:
            people.setdefault(mention.person_id, []).append(mention)
        return people

    def get_coreferent_mentions(self, mention: Mention) -> list[Mention]:
        """Return all mentions that corefer with `mention`, including itself."""
        return self._mentions_by_person.get(mention.person_id, [mention])

    @_cache_per_person
    def find_first_pronoun_index(self, mention: Mention) -> int | None:
        """Return the first token index of the person of `mention`, if it has only pronouns and no override."""
        coreferent_mentions = self.get_coreferent_mentions(mention)
        has_only_pronouns = all(
            other.kind == "pronoun" and other not in self.overridden_mentions for other in coreferent_mentions
        )
        return min(map(_get_first_index, coreferent_mentions)) if has_only_pronouns else None

    @_cache_per_person
    def is_person(self, mention: Mention) -> bool:
        """Return False if `mention`, such as "she" or "Julia", may denote a ship, a country, an animal or a product."""
        coreferent_mentions = self.get_coreferent_mentions(mention)
        # The noun of "the Queen Mary" is part of a name.
        coreferent_mentions = [
            other
            for other in coreferent_mentions
            if not (
                other.kind == "noun"
                and self.tokens.get_word(other.start_index) == "the"
                and self.tokens.is_title_case(other.last_index)
            )
        ] or coreferent_mentions
        first_mention = min(coreferent_mentions, key=_get_first_index)
        if any(
            other.kind == "noun" or (first_mention.is_weak and other.kind == "pronoun")
            for other in coreferent_mentions
        ):
            return True
        return not may_be_non_person(self.tokens, first_mention)

    def has_only_weak_cues(self, mention: Mention) -> bool:
        """Return whether only a first name or a generic masculine such as "salesman" states the gender of `mention`."""
        return mention.is_weak and all(other.is_weak for other in self.get_coreferent_mentions(mention))

    def find_addressee(self, verb_index: int) -> Mention | None:
        """Return the referent of the "you" that is the subject of the verb at `verb_index`, or None."""
        tokens = self.tokens
        index = self.sentence.find_previous_non_adverb(verb_index)
        while tokens.get_word(index) in _AUXILIARY_TOKENS:
            index = self.sentence.find_previous_non_adverb(index)
        if tokens.get_next_word(verb_index) == "you" and self._is_question_start(verb_index):
            index = verb_index + 1
        if tokens.get_word(index) != "you" or self._quotation_mask[index]:
            return None
        return self._find_vocative(index) or self.find_greeted_person(index)

    def _find_vocative(self, index: int) -> Mention | None:
        """Return the one person whom the sentence addresses near the token `index`: "Mom, are you sure?"."""
        start, end = self.sentence.get_bounds(index)
        nearby_mentions = self.sentence.get_mentions_between(
            max(start, index - _MAX_VOCATIVE_DISTANCE), min(end, index + _MAX_VOCATIVE_DISTANCE)
        )
        vocatives = [mention for mention in nearby_mentions if self.sentence.is_vocative(mention)]
        return vocatives[0] if len({mention.person_id for mention in vocatives}) == 1 else None

    def find_greeted_person(self, token_index: int) -> Mention | None:
        """Return the person in the last greeting before `token_index`, unless that greeting is quoted."""
        greeting_count = bisect(self._greeting_indices, token_index - 1)
        if not greeting_count:
            return self.previous_addressee if self.previous_addressee.gender else None
        greeting_index = self._greeting_indices[greeting_count - 1]
        return None if self._quotation_mask[greeting_index] else self._parse_greeting(greeting_index)

    @cached_property
    def _greeting_indices(self) -> list[int]:
        return [
            index
            for index, word in enumerate(self.tokens.words)
            if word in _GREETINGS and self.tokens.get_previous_word(index) in _GREETING_BOUNDARIES
        ]

    @cached_property
    def _quotation_mask(self) -> list[bool]:
        return compute_quotation_mask(self.tokens.words)

    def _parse_greeting(self, greeting_index: int) -> Mention | None:
        """Return the person in "Dear Mrs. Lee,", or None if the greeting has none or several."""
        tokens = self.tokens
        nearby_mentions = self.sentence.get_mentions_between(
            greeting_index, greeting_index + _MAX_VOCATIVE_DISTANCE
        )
        if (
            not nearby_mentions
            or nearby_mentions[0].plural
            or nearby_mentions[0].is_speaker
            or nearby_mentions[0].first_index > greeting_index + 2
        ):
            return None
        start = nearby_mentions[0].start_index
        end = max(mention.end_index for mention in nearby_mentions[:2] if mention.start_index == start)
        is_list = tokens.get_next_word(end) == "and" or (
            tokens.get_word(end) == "," and end + 1 in self.sentence.mention_by_start
        )
        return nearby_mentions[0] if tokens.get_word(end) in (",", ":", "!", ".") and not is_list else None

    def link_descriptions(self) -> None:
        """Link descriptions such as "my friend is an engineer". The resolver does so only in a line that has a cue."""
        for mention, other, _ in find_description_links(self.sentence) if len(self.mentions) > 1 else ():
            if mention.gender is None and mention not in self.overridden_mentions:
                self.merge_mentions(mention, other)
            elif other.gender is None and other not in self.overridden_mentions:
                self.merge_mentions(other, mention)

    def _apply_overrides(self, gender_overrides: Mapping[Span, Gender | None]) -> None:
        genders = set(gender_overrides.values()) - {None}
        for mention in self.mentions:  # the pronoun more likely refers to the overridden person
            if mention.kind == "noun" and mention.gender in genders and _has_later_pronoun(mention):
                mention.gender = mention.cue = None
                mention.person_id = mention.first_index
        for span, gender in gender_overrides.items():
            for mention in self._find_or_insert_mentions(span):
                if mention.gender != gender:
                    mention.person_id = mention.first_index
                mention.gender, mention.is_weak, mention.confidence = gender, False, "established"
                self.overridden_mentions.add(mention)

    def _find_or_insert_mentions(self, span: Span) -> list[Mention]:
        """Return the mentions that contain the head of `span`. Without any, a new one replaces those in `span`."""
        annotated_mention = build_annotated_mention(self.tokens, *self.tokens.find_token_range(span))
        if annotated_mention is None:
            return []
        overlapping_mentions = self.find_mentions_at(span)
        if matches := [
            mention for mention in overlapping_mentions if mention.head_contains(annotated_mention.last_index)
        ]:
            return matches
        if self.tokens.get_previous_word(annotated_mention.start_index) in en.DETERMINERS:
            annotated_mention.start_index -= 1
        self.mentions = [mention for mention in self.mentions if mention not in overlapping_mentions]
        insort(self.mentions, annotated_mention, key=_get_first_index)
        return [annotated_mention]

    @cached_property
    def stative_verb_indices(self) -> list[int]:
        """The verbs that Spanish may translate with "ser" or "estar" and an adjective or participle."""
        return [
            index
            for index, word in enumerate(self.tokens.words)
            if (word in _STATIVE_VERBS or word == "s") and self._is_stative_verb(index)
        ]

    def _is_stative_verb(self, index: int) -> bool:
        tokens = self.tokens
        if tokens.get_word(index) in ("s", "m", "re") and (
            tokens.get_previous_word(index) != "'" or not self._is_contracted_copula(index)
        ):
            return False
        complement_index = index + 1
        while en.is_adverb(word := tokens.get_word(complement_index)) or word in ("'", "t"):
            complement_index += 1
        if (
            word in _STATIVE_VERBS
            or word == "born"
            or (word.endswith("ing") and word not in _NON_PROGRESSIVE_ING_WORDS)
        ):
            return False
        return not (
            tokens.get_word(index).startswith(("look", "get", "got")) and word in _NON_STATIVE_COMPLEMENTS
        )

    def _is_contracted_copula(self, index: int) -> bool:
        return (
            self.tokens.get_word(index) != "s"
            or self.tokens.get_previous_word(index, 2) in _CONTRACTION_HOSTS
        )

    def find_subject(self, verb_index: int) -> Mention | None:
        """Return the subject of the verb at `verb_index`, which follows the verb in a question."""
        inverted_subject = self.sentence.mention_by_start.get(verb_index + 1)
        if inverted_subject and (
            inverted_subject.lemma in ("she", "he", "i") or self._is_question_start(verb_index)
        ):
            return inverted_subject  # "Why is she tired?"
        return self.sentence.find_subject(verb_index)

    def _is_question_start(self, index: int) -> bool:
        tokens = self.tokens
        return "?" in tokens.get_words(index, index + 20) and (
            not tokens.get_previous_word(index)[:1].isalnum()
            or tokens.get_previous_word(index) in ("why", "how", "when")
        )

    def find_preceding_subject(self, index: int) -> Mention | None:
        """Return the person who is the subject of the clause at `index`, unless another word may be the subject."""
        tokens = self.tokens
        sentence = self.sentence
        for previous_index in range(min(index, tokens.count - 1), max(index - 30, -1), -1):
            if (mention := sentence.mention_by_end.get(previous_index)) in sentence.subjects:
                return mention
            if (
                tokens.get_word(previous_index) in en.UNGENDERED_SUBJECTS
                or tokens.get_word(previous_index) in ("who", ".")
                or (mention and tokens.get_next_word(previous_index) in ("to", "not"))
            ):
                return None
        return None

    def find_nearby_mentions(self, index: float, max_distance: float) -> list[Mention]:
        """Return the mentions that start within `max_distance` tokens of `index`, in order."""
        start = bisect(self.mentions, index - max_distance, key=_get_first_index)
        end = bisect(self.mentions, index + max_distance, key=_get_first_index)
        return self.mentions[start:end]


def _get_first_index(mention: Mention) -> int:
    return mention.first_index


def _has_later_pronoun(mention: Mention) -> bool:
    return (
        mention.cue is not None
        and mention.cue.kind == "pronoun"
        and mention.cue.token_index > mention.last_index
    )
