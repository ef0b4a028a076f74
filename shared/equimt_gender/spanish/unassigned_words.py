"""Find unassigned gendered words that may agree with a person."""

from collections.abc import Mapping, Set

from equimt_gender.english.mentions import Mention
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.english.syntax import MAX_TOKEN_DISTANCE
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    DETERMINERS,
    PERSONAL_ADJECTIVES,
    get_adjective_forms,
    get_spanish_lexicon,
    is_plural,
)
from equimt_gender.spanish.pronouns import get_object_clitic_forms
from equimt_gender.spanish.sentence_pair import Bitext
from equimt_gender.tokens import Tokens

_CLITIC_BY_PRONOUN = {"her": "la", "him": "lo"}
_PRONOUNS: dict[str, Gender] = {
    **dict.fromkeys(("ella", "ellas", "nosotras", "vosotras", "ésta", "ésa", "aquélla"), "f"),
    **dict.fromkeys(("él", "ellos", "nosotros", "vosotros", "éste", "ése", "aquél"), "m"),
}


def has_unassigned_word(bitext: Bitext, gender: Gender, plural: bool) -> bool:
    """Return whether a word of `bitext` with `gender` and number `plural` is neither assigned nor clearly inanimate."""
    return any(
        index not in bitext.assignments
        and index not in bitext.aligned_mentions
        and is_plural(bitext.tokens.get_word(index)) == plural
        and not bitext.is_copied_name(index)
        and _may_mark_person(bitext, index, gender)
        for index in range(bitext.tokens.count)
    )


def _may_mark_person(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the unassigned token at `index` has `gender` and may refer to a person."""
    word = bitext.tokens.get_word(index)
    if _PRONOUNS.get(word) == gender:
        return True
    clitic_forms = get_object_clitic_forms(bitext.tokens, index)
    if clitic_forms and clitic_forms.get_form(gender) == word and "it" not in bitext.source_vocabulary:
        return True
    if _is_unassigned_noun(bitext, index, gender) or is_unassigned_adjective(bitext, index, gender):
        return True
    return (
        word in DETERMINERS
        and DETERMINERS[word].get_form(gender) == word
        and _is_headless_determiner(bitext.tokens, index)
    )


def may_cause_partial_repair(
    source: SourceAnalysis, mention: Mention, noun_genders: Mapping[Mention, Gender | None]
) -> bool:
    """Return whether the unresolved pronoun `mention` may refer to an earlier subject that a repair would not change.

    `noun_genders` has the marked gender of each noun of `source`. "El cliente dice que no está satisfecha" is
    worse than no repair.
    """
    first_index = source.find_first_pronoun_index(mention)
    if mention.is_speaker or first_index is None:
        return False
    for subject in reversed(
        source.sentence.get_mentions_between(first_index - MAX_TOKEN_DISTANCE, first_index)
    ):
        if subject in source.sentence.subjects and not subject.plural and not subject.is_speaker:
            if (
                subject.gender is None
                and subject in noun_genders
                and subject not in source.overridden_mentions
            ):
                return noun_genders[subject] not in (None, mention.gender)
            if subject.gender == mention.gender:
                return False
    return False


def has_unassigned_clitic(bitext: Bitext, person_ids: Set[int]) -> bool:
    """Return whether a "her" or "him" of `person_ids` may be translated by an unassigned "la" or "lo" in `bitext`."""
    assigned_mentions = {assignment.mention for assignment in bitext.assignments.values()}
    clitics = {
        _CLITIC_BY_PRONOUN[mention.lemma]
        for mention in bitext.source.mentions
        if mention.person_id in person_ids
        and mention.lemma in _CLITIC_BY_PRONOUN
        and mention not in assigned_mentions
        and not bitext.source.sentence.is_possessive(mention)
    }
    return bool(clitics) and any(
        index not in bitext.assignments and _may_have_clitic(bitext.tokens, index, clitics)
        for index in range(bitext.tokens.count)
    )


def _may_have_clitic(tokens: Tokens, index: int, clitics: Set[str]) -> bool:
    """Return whether the token at `index` may be one of `clitics`, or a verb with one: "verla", "llámala"."""
    word = tokens.get_word(index)
    if word in clitics:
        return tokens.get_previous_word(index) not in es.PREPOSITIONS
    return word[-2:] in clitics and (word[:-2].endswith(("r", "ndo")) or not word.isascii())


def _is_headless_determiner(tokens: Tokens, index: int) -> bool:
    """Return whether the determiner at `index` has no noun: "el que", "la de", "esta dijo"."""
    next_word = tokens.get_next_word(index)
    forms = get_adjective_forms(next_word)
    if forms and forms.f == forms.m and not get_spanish_lexicon().find_noun(next_word):
        # "hacerse el valiente"
        return (
            es.is_phrase_boundary(tokens.get_next_word(index, 2))
            and tokens.get_previous_word(index) not in es.PREPOSITIONS
            and tokens.get_word(index) not in ("al", "del")
        )
    return tokens.get_word(index) not in ("todo", "dicho") and (
        next_word in ("que", "cual", "de", "del", "más") or es.is_finite(next_word)
    )


def _is_unassigned_noun(bitext: Bitext, index: int, gender: Gender) -> bool:
    noun = get_spanish_lexicon().find_noun(bitext.tokens.get_word(index))
    if noun is None or noun.is_epicene:
        return False
    if noun.form in LANGUAGE.ambiguous_person_nouns:
        return bitext.tokens.get_previous_word(index) in LANGUAGE.copulas and noun.marked_gender == gender
    if noun.marked_gender == "n":
        return LANGUAGE.determiners.get(bitext.tokens.get_previous_word(index)) == gender
    return noun.marked_gender == gender and (
        not get_adjective_forms(bitext.tokens.get_word(index))
        or bitext.tokens.get_previous_word(index) in DETERMINERS
    )


def is_unassigned_adjective(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether `index` of `bitext` is an adjective of `gender` that may not modify an inanimate noun."""
    tokens, word = bitext.tokens, bitext.tokens.get_word(index)
    forms = get_adjective_forms(word)
    if forms is None or forms.get_marked_gender(word) != gender or index in bitext.non_person_indices:
        return False
    previous_index = es.skip_adverbs_backward(tokens, index - 1)
    if tokens.get_word(previous_index) in es.HABER_FORMS or word in ("sido", "debido"):
        return False
    is_phrase_end = es.is_phrase_boundary(tokens.get_next_word(index))
    if word in es.ADJECTIVE_ADVERB_HOMOGRAPHS and not is_phrase_end:
        return False
    if _is_noun_introducer(tokens.get_word(previous_index)):  # a noun, or an adjective before one
        return is_phrase_end and tokens.get_previous_word(previous_index) in LANGUAGE.copulas
    head_index = _skip_adjectives_backward(tokens, previous_index)
    return word in PERSONAL_ADJECTIVES or not _is_inanimate_head(bitext, head_index, gender)


def _skip_adjectives_backward(tokens: Tokens, index: int) -> int:
    """Return the index of the token before the list of postnominal adjectives that ends at `index`."""
    while (tokens.get_word(index) in ("y", "e") and get_adjective_forms(tokens.get_previous_word(index))) or (
        get_adjective_forms(tokens.get_word(index))
        and not _is_noun_introducer(tokens.get_previous_word(index))
    ):
        index = es.skip_adverbs_backward(tokens, index - 1)
    return index


def _is_inanimate_head(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the token at `index` is the head of an unassigned noun phrase that may have `gender`."""
    word, previous_word = bitext.tokens.get_word(index), bitext.tokens.get_previous_word(index)
    if not es.is_open_class(word) or es.is_infinitive(word) or word in LANGUAGE.copulas:
        return False
    if index in bitext.assignments or index - 1 in bitext.assignments:
        return False
    return LANGUAGE.determiners.get(previous_word) in (None, "n", gender) and (
        _is_noun_introducer(previous_word) or get_adjective_forms(previous_word) is not None
    )


def _is_noun_introducer(word: str) -> bool:
    return es.is_determiner(word) or es.takes_prepositional_object(word) or word == "lo"
