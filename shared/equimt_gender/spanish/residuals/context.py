"""Find the mentions, pronouns and inanimate nouns near a target token."""

from collections.abc import Set
from typing import NamedTuple

from equimt_gender.english.mentions import Mention
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import AgreeingWords, get_marked_gender, is_plural
from equimt_gender.spanish.sentence_pair import Bitext

MAX_TOKEN_DISTANCE = 40
MAX_PRONOUN_DISTANCE = 10


class Residual(NamedTuple):
    """An unassigned gendered word or phrase."""

    agreeing_words: AgreeingWords
    """The words to assign. Empty if the grammar does not establish that they describe a person."""
    plural: bool = False


def find_candidates(bitext: Bitext, index: int, gender: Gender, plural: bool) -> list[Mention]:
    """Return the mentions with `gender` and number `plural` near target token `index` of `bitext`, nearest first."""
    nearby_mentions = bitext.find_nearby_mentions(index, MAX_TOKEN_DISTANCE)
    return [mention for mention in nearby_mentions if mention.gender == gender and mention.plural == plural]


def find_unique_referent(bitext: Bitext, index: int, gender: Gender, plural: bool) -> Mention | None:
    """Return the mention with `gender` and number `plural` nearest to the target token `index` of `bitext`.

    Return None if a person who may have the other gender is near too.
    """
    if bitext.tokens.has_placeholder_before(index):  # the placeholder may denote another person
        return None
    nearby_mentions = bitext.find_nearby_mentions(index, MAX_TOKEN_DISTANCE)
    if any(_is_competing_referent(bitext, mention, gender, plural) for mention in nearby_mentions):
        return None
    for mention in find_candidates(bitext, index, gender, plural):
        if mention.kind != "pronoun" or not bitext.source.sentence.is_possessive(mention):
            return mention
    return None


def _is_competing_referent(bitext: Bitext, mention: Mention, gender: Gender, plural: bool) -> bool:
    """Return whether a word with the number `plural` and the opposite of `gender` may agree with `mention`."""
    if mention.gender == gender or (mention.plural and not plural):
        return False
    if mention.gender is None:
        is_non_subject_name = mention.kind == "name" and mention not in bitext.source.sentence.subjects
        if is_non_subject_name or (plural and not mention.plural):
            return False
    phrase = bitext.phrases.get(mention)
    return phrase is None or get_marked_gender(bitext.tokens, phrase.agreeing_words) != gender


def has_source_pronoun(bitext: Bitext, index: int, gender: Gender, max_distance: int) -> bool:
    """Return whether a source pronoun of `gender` is within `max_distance` of the target token `index` of `bitext`."""
    return any(
        mention.kind == "pronoun" and mention.gender == gender
        for mention in bitext.find_nearby_mentions(index, max_distance)
    )


def has_untranslated_object(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether a "her" or "him" of `gender` near target token `index` of `bitext` has no assigned word."""
    return any(
        mention.gender == gender
        and bitext.source.sentence.is_object(mention)
        and mention not in bitext.assigned_mentions
        for mention in bitext.find_nearby_mentions(index, MAX_PRONOUN_DISTANCE)
    )


def has_other_subject(bitext: Bitext, index: int, plural: bool) -> bool:
    """Return whether a dropped subject at `index` may translate a source pronoun other than "he" or "she".

    `index` is a target token of `bitext`, and `plural` is the subject's number.
    """
    return has_source_word(bitext, index, {"you", "we"} if plural else {"you", "it", "this", "which", "one"})


def has_source_word(bitext: Bitext, index: int, source_words: Set[str]) -> bool:
    """Return whether any of `source_words` is near the source position of the target token `index` of `bitext`."""
    position = round(bitext.word_alignment.estimate_source_index(index))
    start, end = position - MAX_PRONOUN_DISTANCE, position + MAX_PRONOUN_DISTANCE
    return not source_words.isdisjoint(bitext.source.tokens.get_words(start, end))


def has_preceding_inanimate_noun(bitext: Bitext, index: int, gender: Gender, plural: bool) -> bool:
    """Return whether an unassigned noun phrase with `gender` and number `plural` precedes `index` in `bitext`."""
    tokens = bitext.tokens
    return any(
        LANGUAGE.determiners.get(tokens.get_word(previous_index)) in (gender, "n")
        and is_plural(tokens.get_word(previous_index)) == plural
        and not (
            previous_index in bitext.assignments
            or previous_index + 1 in bitext.assignments
            or tokens.get_next_word(previous_index).isdigit()
            or tokens.get_next_word(previous_index) in es.TIME_NOUNS
        )
        for previous_index in range(max(index - MAX_TOKEN_DISTANCE, 0), index - 1)
    )


def is_assigned_to_gendered_person(bitext: Bitext, index: int) -> bool:
    """Return whether `index` of `bitext` is assigned to a person with a stated gender.

    A conjunction directly after such a token also matches.
    """
    index -= bitext.tokens.get_word(index) in ("y", "e", ",", "como")
    return index in bitext.assignments and bitext.assignments[index].mention.gender is not None
