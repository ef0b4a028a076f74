"""Find residual personal, relative and partitive pronouns."""

from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import OTHER_GENDER, Gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    INTENSIFIER,
    OBJECT_CLITIC,
    PARTITIVE_PRONOUN,
    STRESSED_PRONOUN,
    GenderForms,
    get_enclitic_forms,
)
from equimt_gender.spanish.pronouns import get_object_clitic_forms, may_translate_non_person
from equimt_gender.spanish.residuals.context import (
    MAX_PRONOUN_DISTANCE,
    MAX_TOKEN_DISTANCE,
    Residual,
    has_source_pronoun,
    has_source_word,
    has_untranslated_object,
    is_assigned_to_gendered_person,
)
from equimt_gender.spanish.sentence_pair import Bitext

_PLURAL_PRONOUN = GenderForms("ellas", "ellos")
_PLURAL_ARTICLE = GenderForms("las", "los")


def find_residual_pronoun(bitext: Bitext, index: int, gender: Gender) -> Residual | None:
    """Return the residual pronoun at `index` of `bitext` for a person who changes to `gender`."""
    tokens, word, old_gender = bitext.tokens, bitext.tokens.get_word(index), OTHER_GENDER[gender]
    if word == STRESSED_PRONOUN.get_form(old_gender):
        return _find_stressed_pronoun(bitext, index, gender)
    if word == _PLURAL_PRONOUN.get_form(old_gender) or (
        word == _PLURAL_ARTICLE.get_form(old_gender) and tokens.get_next_word(index) == "cuales"
    ):
        return Residual({}, plural=True)
    if tokens.get_previous_word(index) == "sí" and word == INTENSIFIER.get_form(old_gender):
        return Residual({index: INTENSIFIER} if is_assigned_to_gendered_person(bitext, index - 3) else {})
    if (forms := _get_clitic_forms(bitext, index)) and forms.get_form(old_gender) == word:
        return _find_clitic(bitext, index, forms, gender)
    return Residual({}) if _is_relative_pronoun(bitext, index, old_gender) else None


def find_residual_partitive(bitext: Bitext, index: int, old_gender: Gender) -> Residual | None:
    """Return a residual if `index` of `bitext` starts a predicative partitive of `old_gender`.

    An example is "fue uno de los fundadores".
    """
    if (
        bitext.tokens.get_word(index) != PARTITIVE_PRONOUN.get_form(old_gender)
        or bitext.tokens.get_next_word(index) != "de"
    ):
        return None
    previous_index = es.skip_adverbs_backward(bitext.tokens, index - 1)
    if index in bitext.assignments and bitext.assignments[index].mention.gender:
        return None
    is_predicative = bitext.tokens.get_word(previous_index) in es.PREDICATE_INTRODUCERS
    return Residual({}) if is_predicative or is_assigned_to_gendered_person(bitext, previous_index) else None


def _find_stressed_pronoun(bitext: Bitext, index: int, gender: Gender) -> Residual | None:
    if has_source_pronoun(bitext, index, OTHER_GENDER[gender], MAX_TOKEN_DISTANCE):
        return None
    has_counterpart = has_source_pronoun(bitext, index, gender, MAX_PRONOUN_DISTANCE)
    if bitext.tokens.get_previous_word(index) in es.PREPOSITIONS and may_translate_non_person(bitext, index):
        return Residual({}) if has_untranslated_object(bitext, index, gender) else None
    return Residual({index: STRESSED_PRONOUN} if has_counterpart else {})


def _get_clitic_forms(bitext: Bitext, index: int) -> GenderForms | None:
    """Like `get_object_clitic_forms`, for any verb that is recognisable by its suffix."""
    tokens = bitext.tokens
    if not tokens.get_word(index).endswith(("la", "lo")):
        return None
    if (
        OBJECT_CLITIC.has_form(tokens.get_word(index))
        and tokens.get_previous_word(index) not in es.PREPOSITIONS
    ):
        verb = tokens.get_next_word(index)
        is_imperfect = tokens.get_word(index) == "lo" and verb.endswith(("ía", "ían"))
        is_finite = es.is_finite(verb) and not verb.endswith("ría")  # not "la librería"
        if verb in es.HABER_FORMS or is_imperfect or is_finite:
            return OBJECT_CLITIC
    forms = get_enclitic_forms(tokens.get_word(index), min_stem_length=3)
    if forms and tokens.get_surface_form(index).islower():
        return forms
    return get_object_clitic_forms(tokens, index)


def _find_clitic(bitext: Bitext, index: int, forms: GenderForms, gender: Gender) -> Residual | None:
    tokens = bitext.tokens
    if (
        tokens.get_previous_word(index) in ("me", "te", "nos")
        or tokens.get_next_word(index) in LANGUAGE.copulas
    ):
        return None
    # The impersonal "se la conoce como", but not the dative of "se lo dijo".
    if tokens.get_previous_word(index) == "se":
        is_impersonal = tokens.get_next_word(index).startswith(
            ("conoc", "recuerd", "record", "consider", "describ", "llam")
        )
        return Residual({}) if is_impersonal else None
    if has_source_pronoun(bitext, index, OTHER_GENDER[gender], MAX_TOKEN_DISTANCE):
        return None
    if has_untranslated_object(bitext, index, gender):
        return Residual({} if may_translate_non_person(bitext, index) else {index: forms})
    has_non_person_antecedent = has_source_word(bitext, index, {"it", "so", "this", "you"})
    return None if has_non_person_antecedent else Residual({})


def _is_relative_pronoun(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether a relative pronoun of `gender` that may refer to a person starts at `index`.

    This matches "al que" and "con la cual" shortly after a word that is assigned to a person.
    """
    tokens = bitext.tokens
    if (
        tokens.get_next_word(index) not in ("que", "cual")
        or LANGUAGE.determiners.get(tokens.get_word(index)) != gender
    ):
        return False
    is_prepositional_object = (
        tokens.get_previous_word(index) in ("a", "con") or tokens.get_word(index) == "al"
    )
    return is_prepositional_object and any(
        is_assigned_to_gendered_person(bitext, previous_index)
        for previous_index in range(max(index - 5, 0), index)
    )
