"""Find residual adjectives and participles."""

from equimt_gender.english.mentions import Mention
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import OTHER_GENDER, Gender
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    DETERMINERS,
    PERSONAL_ADJECTIVES,
    get_adjective_forms,
    get_spanish_lexicon,
    is_listed_adjective,
    is_participle,
    is_plural,
)
from equimt_gender.spanish.predicates import parse_adjective_list
from equimt_gender.spanish.residuals.context import (
    MAX_PRONOUN_DISTANCE,
    MAX_TOKEN_DISTANCE,
    Residual,
    find_unique_referent,
    has_other_subject,
    has_preceding_inanimate_noun,
    is_assigned_to_gendered_person,
)
from equimt_gender.spanish.sentence_pair import Bitext
from equimt_gender.spanish.unassigned_words import is_unassigned_adjective

_ADJECTIVE_HOMOGRAPHS = es.ADJECTIVE_ADVERB_HOMOGRAPHS | es.ADJECTIVE_VERB_HOMOGRAPHS
_CAREER_STEMS = ("ascendid", "despedid", "jubilad", "reelegid")
"""Participles whose subject cannot be an organization or a place."""
_LIFE_STAGES = frozenset(("pequeña", "pequeño", "soltera", "soltero", "vieja", "viejo", "adulta", "adulto"))


def assign_disagreeing_adjectives(bitext: Bitext) -> None:
    """Assign each personal adjective in `bitext` to its only possible subject, if their genders disagree.

    No other word needs to be misgendered: "mis hermanas son médicas y están cansados".
    """
    for index, word in enumerate(bitext.tokens.words):
        if (
            word not in PERSONAL_ADJECTIVES
            or index in bitext.assignments
            or not (forms := get_adjective_forms(word))
        ):
            continue
        gender, plural = forms.get_marked_gender(word), is_plural(word)
        if (
            gender is None
            or has_other_subject(bitext, index, plural)
            or not _is_subject_complement(bitext, index, gender)
        ):
            continue
        referent = find_unique_referent(bitext, index, OTHER_GENDER[gender], plural)
        residual = find_residual_adjective(bitext, index, gender)
        if (
            referent
            and residual
            and _is_subject(bitext, referent)
            and not bitext.follows_epicene_noun(index, residual.agreeing_words)
        ):
            bitext.assign_words(referent, residual.agreeing_words)


def _is_subject(bitext: Bitext, referent: Mention) -> bool:
    """Return whether `referent`, or a coreferent mention shortly before it, is a subject in the source."""
    sentence = bitext.source.sentence
    earlier_mentions = sentence.get_mentions_between(
        referent.last_index - MAX_TOKEN_DISTANCE, referent.last_index + 1
    )
    return any(
        mention.person_id == referent.person_id and mention in sentence.subjects
        for mention in earlier_mentions
    )


def _is_subject_complement(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the adjective at `index` has a dropped subject, or continues a description of a person."""
    if bitext.unassigned_indices.get(index):
        return not has_preceding_inanimate_noun(
            bitext, index, gender, is_plural(bitext.tokens.get_word(index))
        )
    previous_index = es.skip_adverbs_backward(bitext.tokens, index - 1)
    return bitext.tokens.get_word(previous_index) in ("y", "e", ",") and any(
        is_assigned_to_gendered_person(bitext, other_index)
        for other_index in range(max(previous_index - MAX_PRONOUN_DISTANCE, 0), previous_index)
    )


def find_residual_adjective(bitext: Bitext, index: int, old_gender: Gender) -> Residual | None:
    """Return the residual for `index` of `bitext` if it is an `old_gender` adjective that may describe a person."""
    word = bitext.tokens.get_word(index)
    forms = get_adjective_forms(word)
    if (
        forms is None
        or forms.get_marked_gender(word) != old_gender
        or not _may_describe_person(bitext, index, old_gender)
    ):
        return None
    predicate = parse_adjective_list(bitext.tokens, index, bitext.parse_noun_phrase)
    is_certain = predicate is not None and _describes_person(bitext, index, old_gender)
    referent = bitext.get_assigned_mention(index - 1)  # singular in "una de las jefas designadas"
    return Residual(
        predicate.agreeing_words if predicate and is_certain else {},
        referent.plural if referent else is_plural(word),
    )


def _may_describe_person(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the token at `index` is used as an adjective and does not modify an inanimate noun."""
    tokens = bitext.tokens
    word = bitext.tokens.get_word(index)
    next_word = bitext.tokens.get_next_word(index)
    if index in bitext.unassigned_indices:
        return True
    if word.startswith("dad") or next_word in es.TIME_NOUNS:  # "dado que", "rara vez"
        return word in PERSONAL_ADJECTIVES
    if _is_adverb_or_verb(word, next_word):
        return False
    previous_index = es.skip_adverbs_backward(tokens, index - 1)
    is_unassigned = is_unassigned_adjective(bitext, index, gender)
    if is_assigned_to_gendered_person(bitext, previous_index) and (
        tokens.get_word(previous_index).isalpha() or is_unassigned
    ):
        return index not in bitext.non_person_indices
    if not (is_unassigned or tokens.get_word(previous_index) == "vez"):
        return False
    return word in PERSONAL_ADJECTIVES or _may_be_predicated_of_person(bitext, index, previous_index, gender)


def _is_adverb_or_verb(word: str, next_word: str) -> bool:
    """Return whether `next_word` shows that the homograph `word` is not an adjective: "solo quiere"."""
    return word in _ADJECTIVE_HOMOGRAPHS and not (
        next_word in es.CLAUSE_TERMINATORS or next_word in es.PREPOSITIONS
    )


def _may_be_predicated_of_person(bitext: Bitext, index: int, previous_index: int, gender: Gender) -> bool:
    """Return whether the token at `previous_index` makes the adjective at `index` a predicate or an adjunct."""
    tokens, previous_word = bitext.tokens, bitext.tokens.get_word(previous_index)
    if previous_word in ("y", "e") and not get_adjective_forms(tokens.get_previous_word(previous_index)):
        return True  # not in a list of adjectives
    is_adjunct = _is_adjunct_boundary(previous_word)
    if is_adjunct and tokens.get_next_word(index) == "por":
        return True
    return (is_adjunct or previous_word in LANGUAGE.copulas) and not has_preceding_inanimate_noun(
        bitext, index, gender, is_plural(tokens.get_word(index))
    )


def _describes_person(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the adjective at `index` has no overt subject and no inanimate noun that it could agree with."""
    word = bitext.tokens.get_word(index)
    previous_index = es.skip_adverbs_backward(bitext.tokens, index - 1)
    has_dropped_subject = bitext.unassigned_indices.get(index, False)
    if not (
        has_dropped_subject
        or is_assigned_to_gendered_person(bitext, previous_index)
        or _is_adjunct_boundary(bitext.tokens.get_word(previous_index))
    ):
        return False
    if word in _ADJECTIVE_HOMOGRAPHS or not (is_listed_adjective(word) or is_participle(word)):
        return False
    if has_preceding_inanimate_noun(bitext, index, gender, is_plural(word)):
        return (
            word in PERSONAL_ADJECTIVES
            and (has_dropped_subject or word.startswith(_CAREER_STEMS))
            and not has_other_subject(bitext, index, is_plural(word))
        )
    return word in PERSONAL_ADJECTIVES or not has_other_subject(bitext, index, is_plural(word))


def _is_adjunct_boundary(word: str) -> bool:
    return es.is_clause_boundary(word) or word == "vez"


def is_unknown_modifier(bitext: Bitext, index: int, gender: Gender) -> bool:
    """Return whether the unlisted word at `index` of `bitext` may agree with the previous one.

    That word must be assigned to a person of `gender`. Examples are "reinas asirios" and "nombrada baronet".
    """
    word, previous_word = bitext.tokens.get_word(index), bitext.tokens.get_previous_word(index)
    referent = bitext.get_assigned_mention(index - 1)
    if referent is None or referent.gender != gender or not es.is_open_class(word) or es.is_infinitive(word):
        return False
    if es.NAMING_PARTICIPLE_PATTERN.fullmatch(previous_word):
        return not get_spanish_lexicon().find_noun(word) and bitext.tokens.get_surface_form(index).islower()
    if (
        not get_spanish_lexicon().find_noun(previous_word)
        or bitext.tokens.is_title_case(index)
        or word in es.ADJECTIVE_ADVERB_HOMOGRAPHS
    ):
        return False
    if gender == "f":
        return word.endswith(("os", "ores") if is_plural(previous_word) else ("o", "or")) and len(word) > 4
    return (referent in bitext.ambiguous_mentions or get_adjective_forms(word) is not None) and word.endswith(
        ("a", "as")
    )


def is_headless_phrase(bitext: Bitext, index: int, old_gender: Gender) -> bool:
    """Return whether `index` of `bitext` is in a headless phrase of `old_gender`.

    Examples are "y el otro murió" and "desde muy pequeño".
    """
    tokens, word = bitext.tokens, bitext.tokens.get_word(index)
    if is_listed_adjective(word):
        forms = get_adjective_forms(word)
    else:
        forms = DETERMINERS.get(word) if word.startswith("otr") else None
    if forms is None or is_plural(word):
        return False
    next_word = tokens.get_next_word(index)
    if not (es.is_phrase_boundary(next_word) or next_word == "se"):
        return False
    if tokens.get_word(es.skip_adverbs_backward(tokens, index - 1)) in ("de", "desde"):
        return word in _LIFE_STAGES and forms.get_marked_gender(word) == old_gender
    introducer, article = tokens.get_previous_word(index, 2), tokens.get_previous_word(index)
    is_predicative = introducer in LANGUAGE.copulas or introducer in ("y", "como", "que")
    return is_predicative and article == DETERMINERS["el"].get_form(old_gender)
