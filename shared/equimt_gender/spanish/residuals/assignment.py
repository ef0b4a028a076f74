"""Find residuals: unassigned gendered words that may refer to a person whose gender changes.

A residual is assigned to that person if nothing else in the sentence can agree with it. Otherwise the person
cannot be changed completely.
"""

from equimt_gender.lexicon import OTHER_GENDER, Gender
from equimt_gender.spanish.morphology import is_plural
from equimt_gender.spanish.residuals.adjectives import (
    find_residual_adjective,
    is_headless_phrase,
    is_unknown_modifier,
)
from equimt_gender.spanish.residuals.context import Residual, find_candidates, find_unique_referent
from equimt_gender.spanish.residuals.contradictions import find_contradicting_words, is_marked_person_noun
from equimt_gender.spanish.residuals.pronouns import find_residual_partitive, find_residual_pronoun
from equimt_gender.spanish.residuals.roles import find_unlinked_role, merge_optional_roles
from equimt_gender.spanish.sentence_pair import Bitext


def assign_residual_words(bitext: Bitext, gender: Gender) -> list[int]:
    """Assign the residual words in `bitext` of people who change to `gender`. Return the ambiguous words' indices."""
    merge_optional_roles(bitext, gender)
    ambiguous_indices = []
    for index in range(bitext.tokens.count):
        residual = _find_residual(bitext, index, gender)
        if residual is None or not find_candidates(bitext, index, gender, residual.plural):
            continue
        referent = (
            find_unique_referent(bitext, index, gender, residual.plural) if residual.agreeing_words else None
        )
        if referent and not bitext.follows_epicene_noun(index, residual.agreeing_words):
            bitext.assign_words(referent, residual.agreeing_words)
        if index not in bitext.assignments or bitext.assignments[index].mention.gender != gender:
            ambiguous_indices.append(index)
    return sorted([*ambiguous_indices, *find_contradicting_words(bitext, gender)])


def _find_residual(bitext: Bitext, index: int, gender: Gender) -> Residual | None:
    word, old_gender = bitext.tokens.get_word(index), OTHER_GENDER[gender]
    if index in bitext.aligned_mentions:
        return find_unlinked_role(bitext, index, old_gender)
    if residual := find_residual_partitive(bitext, index, old_gender):
        return residual
    if index in bitext.assignments or (bitext.is_copied_name(index)):
        return None
    if not is_plural(word) and is_marked_person_noun(bitext, index, old_gender):
        return Residual({})
    if residual := find_residual_pronoun(bitext, index, gender) or find_residual_adjective(
        bitext, index, old_gender
    ):
        return residual
    if is_unknown_modifier(bitext, index, gender):
        return Residual({}, bitext.assignments[index - 1].mention.plural)
    return Residual({}) if is_headless_phrase(bitext, index, old_gender) else None
