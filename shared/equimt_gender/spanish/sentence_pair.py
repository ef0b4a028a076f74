"""An English source with its Spanish translation, and the assignment of gendered Spanish words to mentions."""

import re
from functools import cached_property
from typing import NamedTuple
from unicodedata import is_normalized, normalize

from equimt_gender.edits import Edit, find_code_indices
from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.english.resolver import is_person_noun
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender
from equimt_gender.noun_index import TargetNoun
from equimt_gender.scoring.alignment import NounAlignment, NounMatch, may_be_guessed
from equimt_gender.spanish.edit_generation import generate_edits
from equimt_gender.spanish.match_validation import FEMININE_INANIMATE_HOMONYMS, is_reliable_match
from equimt_gender.spanish.morphology import (
    DETERMINERS,
    AgreeingWords,
    GenderForms,
    NounPhrase,
    get_adjective_forms,
    get_marked_gender,
    get_spanish_lexicon,
    infer_unlisted_noun,
)
from equimt_gender.spanish.noun_phrases import parse_phrase
from equimt_gender.spanish.word_alignment import WordAlignment
from equimt_gender.tokens import Tokens, compute_quotation_mask

_FORMATTING_PATTERN = re.compile(r"(?<![\w*])\*++|(?<=\w)\*++(?!\w)|&nbsp;|\\n")
"""Markdown emphasis and escaped whitespace, which are ignored between agreeing words."""


class Assignment(NamedTuple):
    """The mention that a Spanish word agrees with, and the forms of that word."""

    mention: Mention
    forms: GenderForms


class Bitext:
    """A `source` and its Spanish `translation`. `assignments` maps target token indices to a mention and word forms."""

    def __init__(self, source: SourceAnalysis, translation: str) -> None:
        self.source, self.translation = source, translation
        self.tokens = Tokens(_FORMATTING_PATTERN.sub(lambda match: " " * len(match[0]), translation))
        self.assignments: dict[int, Assignment] = {}
        self.phrases: dict[Mention, NounPhrase] = {}
        self.matches: dict[Mention, NounMatch] = {}
        self.aligned_mentions: dict[int, Mention] = {}
        """The mention that each aligned Spanish noun translates."""
        self.ambiguous_mentions: set[Mention] = set()
        """The mentions that may have agreeing words in addition to the assigned ones."""
        self.non_person_indices: set[int] = set()
        """The indices of gendered words that are known not to describe a tracked person."""
        self.unassigned_indices: dict[int, bool] = {}
        """The indices of predicates with an unresolved subject, and whether that subject is dropped."""
        self.assigned_mentions: set[Mention] = set()
        self._code_indices = find_code_indices(translation, self.tokens)
        self.source_vocabulary = frozenset(source.tokens.words)
        if source.tokens.count and self.tokens.count:
            self._align_nouns()

    @cached_property
    def word_alignment(self) -> WordAlignment:
        """The mapping from target to source token indices, anchored at the aligned nouns."""
        pairs = ((index, mention.last_index) for index, mention in self.aligned_mentions.items())
        return WordAlignment(self.source.tokens, self.tokens, pairs)

    def find_nearby_mentions(self, index: int, max_distance: int) -> list[Mention]:
        """Return the mentions within `max_distance` of the source position of the token `index`, nearest first."""
        expected_index = self.word_alignment.estimate_source_index(index)
        return sorted(
            self.source.find_nearby_mentions(expected_index, max_distance),
            key=lambda mention: abs(mention.first_index - expected_index),
        )

    def get_assigned_mention(self, index: int) -> Mention | None:
        """Return the mention that the token at `index` is assigned to, or None."""
        assignment = self.assignments.get(index)
        return assignment.mention if assignment else None

    def is_copied_name(self, index: int) -> bool:
        """Return whether the token at `index` is in title case and also occurs in the source."""
        return self.tokens.get_word(index) in self.source_vocabulary and self.tokens.is_title_case(index)

    def assign_words(
        self, mention: Mention, agreeing_words: AgreeingWords, is_ambiguous: bool = False
    ) -> None:
        """Assign `agreeing_words` to `mention`.

        An aligned noun of unstated gender among them becomes coreferent with `mention`. `is_ambiguous` records
        that further words may agree with `mention`.
        """
        if is_ambiguous:
            self.ambiguous_mentions.add(mention)
        for index in agreeing_words:
            aligned_mention = self.aligned_mentions.get(index)
            if (
                aligned_mention
                and aligned_mention.person_id != mention.person_id
                and not self._try_merge_mentions(aligned_mention, mention)
            ):
                return
        if self._code_indices.isdisjoint(agreeing_words):
            for index, forms in agreeing_words.items():
                if index not in self.assignments or self.assignments[index].mention.gender is None:
                    self.assignments[index] = Assignment(mention, forms)
                    self.assigned_mentions.add(mention)

    def _try_merge_mentions(self, aligned_mention: Mention, mention: Mention) -> bool:
        if aligned_mention.gender is not None or aligned_mention in self.source.overridden_mentions:
            return aligned_mention.gender == mention.gender and aligned_mention.gender is not None
        if aligned_mention.plural == mention.plural:
            self.source.merge_mentions(aligned_mention, mention)
        return True

    def group_words_by_person(self) -> list[tuple[Mention, AgreeingWords]]:
        """Return the assigned words of each person, with the first mention that has any."""
        words_by_person: dict[tuple[int, Gender | None], tuple[Mention, AgreeingWords]] = {}
        for index, (mention, forms) in sorted(self.assignments.items()):
            words_by_person.setdefault((mention.person_id, mention.gender), (mention, {}))[1][index] = forms
        return list(words_by_person.values())

    def follows_epicene_noun(self, index: int, agreeing_words: AgreeingWords) -> bool:
        """Return whether `agreeing_words` may agree with an epicene noun before `index`.

        An example is "la víctima dijo que estaba cansada".
        """
        tokens, gender = self.tokens, get_marked_gender(self.tokens, agreeing_words)
        return any(
            (noun := get_spanish_lexicon().find_noun(tokens.get_word(previous_index)))
            and noun.is_epicene
            and (gender == "f") == noun.form.endswith(("a", "dad"))
            and LANGUAGE.copulas.isdisjoint(tokens.get_previous_words(previous_index, 3))
            for previous_index in range(max(index - 50, 0), index)
        )

    def build_edits(self, agreeing_words: AgreeingWords, gender: Gender) -> list[Edit]:
        """Return the edits that put `agreeing_words` into `gender`, in the Unicode normal form of the translation."""
        edits = generate_edits(self.translation, self.tokens, agreeing_words, gender)
        return (
            [Edit(span, normalize("NFD", new_text)) for span, new_text in edits]
            if edits and self._is_decomposed
            else edits
        )

    @cached_property
    def _is_decomposed(self) -> bool:
        return not is_normalized("NFC", self.translation)

    def has_stated_gender(self, mention: Mention, agreeing_words: AgreeingWords) -> bool:
        """Return whether `agreeing_words` already have the gender of `mention`.

        Such words need less evidence to be assigned, because a repair does not edit them.
        """
        gender = mention.gender
        return gender is not None and all(
            forms.get_form(gender) == self.tokens.get_word(index) for index, forms in agreeing_words.items()
        )

    @cached_property
    def _quotation_mask(self) -> list[bool]:
        return compute_quotation_mask(self.tokens.words)

    def find_speaker(self, index: int) -> Mention | None:
        """Return the first-person referent at the target token `index`. In a quotation it is not the line's speaker."""
        if not self._quotation_mask[index]:
            return self.source.speaker
        return next(
            (
                mention
                for mention in self.find_nearby_mentions(index, 30)
                if mention.is_speaker and mention.person_id >= 0
            ),
            None,
        )

    def parse_noun_phrase(self, index: int) -> NounPhrase | None:
        """Return the phrase headed by the token at `index`, a position that allows a person noun, or None."""
        if index in self.aligned_mentions:
            return self.phrases.get(self.aligned_mentions[index])
        word = self.tokens.get_word(index)
        noun = (
            get_spanish_lexicon().find_noun(word)
            or infer_unlisted_noun(word)
            or self._infer_agent_noun(index)
        )
        if noun is None or self.is_copied_name(index):
            return None
        if (
            noun.form in LANGUAGE.ambiguous_person_nouns
            and noun.form not in FEMININE_INANIMATE_HOMONYMS
            and not get_adjective_forms(noun.form)
        ):
            return None  # "es un modelo de virtud"
        return parse_phrase(self.tokens, index, noun, source_vocabulary=self.source_vocabulary)

    def _infer_agent_noun(self, index: int) -> TargetNoun | None:
        """Return the unlisted token at `index` as an agent noun, if its context or the source indicates one."""
        word, previous_word = self.tokens.get_word(index), self.tokens.get_previous_word(index)
        # After an article, an agent noun in -a often denotes a machine: "es una apisonadora".
        suffixes = ("or", "ero") if previous_word in DETERMINERS else ("or", "ero", "ora", "era")
        if not word.endswith(suffixes) or get_adjective_forms(word):
            return None
        verb = self.tokens.get_previous_word(index, 2)
        is_occupation = previous_word == "como" and verb.startswith(("trabaj", "ejerc"))
        return infer_unlisted_noun(word, "worker" if is_occupation else self._find_source_agent_noun(index))

    def _find_source_agent_noun(self, index: int) -> str:
        """Return an agent noun such as "glassblower" after "a", "the" or "as" near the source position of `index`."""
        source_tokens = self.source.tokens
        expected_index = round(self.word_alignment.estimate_source_index(index))
        for source_index in range(
            max(expected_index - 3, 1), min(expected_index + 4, self.source.tokens.count)
        ):
            preceding_markers = {"a", "an", "the", "as"}.intersection(
                source_tokens.get_previous_words(source_index, 3)
            )
            if (
                preceding_markers
                and source_tokens.get_word(source_index).endswith(("er", "or", "ist"))
                and source_tokens.get_word(source_index) not in en.FUNCTION_WORDS
            ):
                return source_tokens.get_word(source_index)
        return ""

    def _align_nouns(self) -> None:
        """Align the English nouns, and assign the phrase of each reliable match to its mention."""
        nouns = [mention for mention in self.source.mentions if mention.kind == "noun"]
        alignment = NounAlignment(LANGUAGE, get_spanish_lexicon(), self.source.tokens, self.tokens, nouns)
        contested_mentions = alignment.find_contested_mentions()
        for mention_index, mention in enumerate(nouns):
            if match := alignment.matches.get(mention) or self._guess_match(
                alignment, mention_index, mention
            ):
                self.matches[mention], self.aligned_mentions[match.token_index] = match, mention
        for mention in self.matches:
            if phrase := self._parse_reliable_phrase(mention, is_contested=mention in contested_mentions):
                self.phrases[mention] = phrase
        for mention, phrase in self.phrases.items():
            compatible_words = {
                index: forms
                for index, forms in phrase.agreeing_words.items()
                if self._is_compatible_token(index, mention)
            }
            self.assign_words(mention, compatible_words, phrase.is_ambiguous)

    def _guess_match(
        self, alignment: NounAlignment, mention_index: int, mention: Mention
    ) -> NounMatch | None:
        """Align `mention` by position. An overridden mention needs less evidence."""
        if mention in self.source.overridden_mentions:
            return alignment.guess_match(mention_index, strict=False)
        if is_person_noun(mention) and may_be_guessed(mention):
            return alignment.guess_match(mention_index, strict=True)
        return None

    def _parse_reliable_phrase(self, mention: Mention, is_contested: bool) -> NounPhrase | None:
        """Return the phrase that is aligned with `mention`, if it has the stated gender or certainly translates it."""
        index, noun, _ = self.matches[mention]
        has_determiner = self.source.tokens.get_word(mention.start_index) in en.DETERMINERS
        has_source_modifier = mention.last_index - mention.start_index > has_determiner
        phrase = parse_phrase(
            self.tokens, index, noun, mention.lemma, has_source_modifier, self.source_vocabulary
        )
        if phrase is None or self.has_stated_gender(mention, phrase.agreeing_words):
            return phrase
        is_reliable = not is_contested and is_reliable_match(
            self.source, mention, self.tokens, self.matches, phrase
        )
        return phrase if is_reliable else None

    def _is_compatible_token(self, index: int, mention: Mention) -> bool:
        """Return whether the token at `index` can corefer with `mention` in number and gender, as in "el rey poeta"."""
        aligned_mention = self.aligned_mentions.get(index, mention)
        return aligned_mention.plural == mention.plural and (
            aligned_mention.gender is None or aligned_mention.gender == mention.gender
        )
