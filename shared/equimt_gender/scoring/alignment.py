"""Align each English person noun with the target noun that translates it."""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from equimt_gender.english.mentions import Mention
from equimt_gender.english.word_classes import AMBIGUOUS_PERSON_NOUNS, GENDERED_NOUNS
from equimt_gender.languages.base import Language, infer_gender_from_suffix
from equimt_gender.lexicon import strip_accents
from equimt_gender.noun_index import NounLexicon, TargetNoun
from equimt_gender.scoring.agreement import read_premodifiers
from equimt_gender.tokens import Tokens

_CANDIDATE_WINDOW = 8
"""The number of person nouns that are considered on each side of the expected token index."""
_MAX_DUPLICATE_DISTANCE = 6
"""In tokens. "Obrera de la construcción, el obrero" translates one mention twice."""
# Costs, in tokens of distance. A translator may reorder "her mother and father", so a gender mismatch costs most.
_GENDER_MISMATCH_COST = 25
_NUMBER_MISMATCH_COST = 4
_NON_HEAD_COST = 3
_UNKNOWN_WORD_COST = 3
_NON_COGNATE_COST = 3


class NounMatch(NamedTuple):
    """A target noun aligned with an English mention."""

    token_index: int
    noun: TargetNoun
    is_listed: bool
    """Whether the lexicon lists the noun as a translation of the mention."""


class NounAlignment:
    """A greedy alignment of `mentions` with the target nouns that the lexicon lists for them, by lowest cost."""

    def __init__(
        self, language: Language, nouns: NounLexicon, source: Tokens, target: Tokens, mentions: list[Mention]
    ) -> None:
        self._language, self._nouns, self._source, self._target = language, nouns, source, target
        self._mentions = mentions
        self._length_ratio = target.count / source.count
        self._target_nouns = {
            target_index: noun for target_index, noun in enumerate(map(nouns.find_noun, target.words)) if noun
        }
        self.matches: dict[Mention, NounMatch] = {}
        self._aligned_mentions: dict[int, Mention] = {}
        self._candidates = sorted(self._find_lexicon_candidates())
        for _, mention_index, target_index, noun in self._candidates:
            if target_index not in self._aligned_mentions and mentions[mention_index] not in self.matches:
                self._aligned_mentions[target_index] = mentions[mention_index]
                self.matches[mentions[mention_index]] = NounMatch(target_index, noun, is_listed=True)

    def _find_lexicon_candidates(self) -> list[tuple[float, int, int, TargetNoun]]:
        noun_indices = list(self._target_nouns)
        candidates = []
        for mention_index, mention in enumerate(self._mentions):
            listed_forms = self._nouns.get_listed_forms(mention.lemma)
            expected_index = mention.first_index * self._length_ratio
            window_center = bisect(noun_indices, expected_index)
            for target_index in noun_indices[
                max(window_center - _CANDIDATE_WINDOW, 0) : window_center + _CANDIDATE_WINDOW
            ]:
                noun = self._target_nouns[target_index]
                if noun.form not in listed_forms:
                    continue
                # Italian "signore" is masculine singular or feminine plural
                if mention.plural and not noun.plural:
                    noun = self._nouns.find_inflected_noun(self._target.get_word(target_index)) or noun
                if self._is_compatible(mention, target_index, noun):
                    cost = self._compute_match_cost(mention, target_index, noun)
                    candidates.append((cost, mention_index, target_index, noun))
        return candidates

    def _compute_match_cost(self, mention: Mention, target_index: int, noun: TargetNoun) -> float:
        """Return the cost of aligning `mention` with the listed `noun` at `target_index`."""
        cost = _NUMBER_MISMATCH_COST * (noun.plural != mention.plural)
        if mention.gender is not None and noun.marked_gender not in (mention.gender, "n"):
            cost += _GENDER_MISMATCH_COST
        if self._is_complement(target_index) or (
            self._is_postnominal(target_index) and not self._is_in_noun_position(target_index)
        ):
            cost += _NON_HEAD_COST
        return self._compute_distance(mention, target_index) + cost

    def _compute_distance(self, mention: Mention, target_index: int) -> float:
        """Return the distance in tokens from the expected index, discounted if both nouns follow a word for "as"."""
        distance = abs(target_index - mention.first_index * self._length_ratio)
        follows_as = self._source.get_previous_word(mention.first_index, 2) == "as"
        return (
            distance / 4
            if follows_as and self._target.get_previous_word(target_index) in self._language.role_markers
            else distance
        )

    def _is_complement(self, target_index: int) -> bool:
        """Return whether the noun is a prepositional complement of an earlier noun: "oficial de la policía"."""
        tokens, language = self._target, self._language
        target_index -= tokens.get_previous_word(target_index) in language.determiners
        return (
            target_index - 2 in self._target_nouns
            and tokens.get_previous_word(target_index) in language.prepositions
        )

    def _is_postnominal(self, target_index: int) -> bool:
        """Return whether the token is in the position of a postnominal adjective: "el centro médico"."""
        tokens, language = self._target, self._language
        previous_word = tokens.get_previous_word(target_index)
        has_determiner = (
            tokens.get_previous_word(target_index, 2) in language.determiners and previous_word.isalpha()
        )
        return (
            has_determiner
            and not language.get_adjective_gender(previous_word)
            and target_index - 1 not in self._target_nouns
        )

    def _is_compatible(self, mention: Mention, target_index: int, noun: TargetNoun) -> bool:
        language, source_tokens, target_tokens = self._language, self._source, self._target
        previous_word = target_tokens.get_previous_word(target_index)
        if noun.plural and not mention.plural:
            return False
        is_collective = mention.plural and not noun.plural  # "la policía" for "policemen"
        if noun.form in language.ambiguous_person_nouns and (
            is_collective or self._is_postnominal(target_index)
        ):
            return False
        is_same_word = target_tokens.get_word(target_index) == source_tokens.get_word(mention.last_index)
        is_untranslated = is_same_word and previous_word == source_tokens.get_previous_word(
            mention.last_index
        )
        return not (is_untranslated and previous_word.isalpha() and previous_word not in language.determiners)

    def find_duplicates(self, index: int) -> Iterator[NounMatch]:
        """Yield the unaligned singular nouns near `index` that translate the same English noun."""
        forms = {*self._nouns.get_listed_forms(self._aligned_mentions[index].lemma)}
        if noun := self._target_nouns.get(index):
            forms.update(self._nouns.find_gender_pair(noun.form) or (noun.form,))
        for other_index in range(index - _MAX_DUPLICATE_DISTANCE, index + _MAX_DUPLICATE_DISTANCE + 1):
            other_noun = self._target_nouns.get(other_index)
            if (
                other_noun is None
                or other_noun.plural
                or other_noun.form not in forms
                or other_index in self._aligned_mentions
            ):
                continue
            may_be_inanimate = (
                other_noun.form in self._language.ambiguous_person_nouns and abs(other_index - index) > 1
            )
            if not may_be_inanimate and not self._is_complement(other_index):
                yield NounMatch(other_index, other_noun, is_listed=True)

    def find_contested_mentions(self) -> set[Mention]:
        """Return the mentions whose noun may also translate an unaligned one: "brothers and sisters", "hermanos"."""
        return {
            self._aligned_mentions[target_index]
            for _, mention_index, target_index, _ in self._candidates
            if (competitor := self._mentions[mention_index]) not in self.matches
            and competitor.gender != self._aligned_mentions[target_index].gender
        }

    def guess_match(self, mention_index: int, strict: bool) -> NounMatch | None:
        """Align the unmatched mention at `mention_index` with a nearby unaligned token that may be a person noun.

        If `strict` is true, the token must be a cognate of the English noun, or a known person noun within 2
        tokens of the expected index.
        """
        mention = self._mentions[mention_index]
        expected_index = round(mention.first_index * self._length_ratio)
        max_distance = 3 + min(self._target.count // 5, 8)
        start = max(expected_index - max_distance, 0)
        end = min(expected_index + max_distance + 1, self._target.count)
        candidates = []
        for target_index in range(start, end):
            if target_index in self._aligned_mentions:
                continue
            is_near = abs(target_index - expected_index) <= 2
            candidate = self._build_guess(mention, target_index, strict, is_near)
            if candidate and not self._is_closer_to_other_mention(mention_index, target_index):
                candidates.append(candidate)
        if not candidates:
            return None
        _, match = min(candidates)
        self._aligned_mentions[match.token_index] = mention
        return match

    def _build_guess(
        self, mention: Mention, target_index: int, strict: bool, is_near: bool
    ) -> tuple[float, NounMatch] | None:
        """Return the cost and the match for aligning `mention` with `target_index`, or None if that is implausible."""
        noun = self._target_nouns.get(target_index)
        is_known = noun is not None and not self._is_ambiguous(noun)
        is_cognate = are_cognates(
            self._source.get_word(mention.last_index), self._target.get_word(target_index)
        )
        if strict and not is_cognate and not (is_known and is_near and mention.gender):
            return None
        noun = noun or self._infer_unlisted_noun(mention, target_index, is_cognate)
        if noun is None or not self._is_compatible(mention, target_index, noun):
            return None
        if not (is_known or self._is_in_noun_position(target_index)):
            return None
        cost = _UNKNOWN_WORD_COST * (not is_known) + _NON_COGNATE_COST * (not is_cognate)
        return self._compute_distance(mention, target_index) + cost, NounMatch(
            target_index, noun, is_listed=False
        )

    def _is_ambiguous(self, noun: TargetNoun) -> bool:
        is_adjective = self._language.adjectives.get(noun.form) in ("f", "m")
        return is_adjective or noun.form in self._language.ambiguous_person_nouns

    def _infer_unlisted_noun(
        self, mention: Mention, target_index: int, is_cognate: bool
    ) -> TargetNoun | None:
        language, word = self._language, self._target.get_word(target_index)
        # a loanword, as in "la coach", unless it is part of a name
        if word == self._source.get_word(mention.last_index):
            return (
                None
                if self._target.is_title_case(target_index) and not language.capitalises_nouns
                else TargetNoun(word, "n")
            )
        for form, plural in ((word, False), *language.generate_lemmas(word)):
            if marked_gender := infer_gender_from_suffix(form, language.person_suffixes):
                return TargetNoun(form, marked_gender, plural=plural)
        if self._nouns.get_listed_forms(mention.lemma):
            return None  # "la auditoría" for "the auditor" is a mistranslation, not a feminine form
        # "la intrusa" for "the intruder", "las heridas" for "the injured"
        return (
            TargetNoun(word, "n") if is_cognate or language.get_adjective_gender(word) in ("f", "m") else None
        )

    def _is_in_noun_position(self, target_index: int) -> bool:
        """Return whether the token follows a determiner, a word for "as" or a copula."""
        language, tokens = self._language, self._target
        if (
            tokens.get_previous_word(target_index) in language.role_markers
            or tokens.get_previous_word(target_index) in language.copulas
        ):
            return True
        return read_premodifiers(language, tokens, target_index)[1] is not None

    def _is_closer_to_other_mention(self, mention_index: int, target_index: int) -> bool:
        """Return whether `target_index` is closer to the expected index of an adjacent unaligned mention."""
        distance = abs(target_index - self._mentions[mention_index].first_index * self._length_ratio)
        return any(
            other_mention not in self.matches
            and abs(target_index - other_mention.first_index * self._length_ratio) < distance
            for other_mention in self._mentions[max(mention_index - 1, 0) : mention_index + 2]
        )


def may_be_guessed(noun: Mention) -> bool:
    """Return whether `noun` may be aligned with a word that the lexicon does not list for it.

    The lexicon is complete for gendered nouns such as "mother", and a vague noun such as "figure" has too many
    possible translations.
    """
    return not (
        noun.lemma in GENDERED_NOUNS or noun.lemma in AMBIGUOUS_PERSON_NOUNS or noun.lemma.startswith("some")
    )


def are_cognates(english_word: str, target_word: str) -> bool:
    """Return whether `english_word` and `target_word` share their first four letters, ignoring accents."""
    return (
        target_word[:1] == english_word[:1]
        and len(english_word) > 2
        and strip_accents(target_word)[:4] == english_word[:4]
    )
