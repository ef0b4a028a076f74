"""Find gender agreement errors in the modifiers and predicates of a person noun, in any target language."""

from collections.abc import Iterator

from equimt_gender.languages.base import SENTENCE_BOUNDARIES, Language
from equimt_gender.lexicon import OTHER_GENDER, Gender
from equimt_gender.noun_index import NounLexicon
from equimt_gender.scoring.agreement import read_predicate_gender, read_premodifiers
from equimt_gender.tokens import Tokens

_MAX_TOKEN_DISTANCE = 25
_MAX_NAME_LENGTH = 4


def find_noun_disagreements(
    language: Language, nouns: NounLexicon, tokens: Tokens, noun_index: int, gender: Gender
) -> list[int]:
    """Return the indices of the modifiers and predicates that contradict the `gender` of a person's noun phrase.

    The noun is at `noun_index` of `tokens`, and `nouns` is the noun lexicon of `language`.
    """
    neighbors = tokens.get_previous_word(noun_index), tokens.get_next_word(noun_index)
    if not language.feminine_markers.isdisjoint(neighbors):  # "los oficiales femeninos"
        return []
    start, determiner_gender, modifiers = read_premodifiers(language, tokens, noun_index)
    indices = list(language.find_disagreeing_modifiers(tokens, noun_index, gender))
    if language.has_unambiguous_articles:
        if tokens.get_word(noun_index).endswith(language.common_gender_suffixes) and gender == "f":
            modifiers = {}  # "la primer ministro"
        indices += [
            index for index, marked_gender in modifiers.items() if marked_gender == OTHER_GENDER[gender]
        ]
        if determiner_gender is None and language.get_adjective_gender(tokens.get_previous_word(start)):
            start -= 1  # "mio fratello"
        indices += _find_in_clause(language, nouns, tokens, start, noun_index, gender)
    return sorted(set(indices))


def find_predicate_disagreements(
    language: Language, nouns: NounLexicon, tokens: Tokens, index: int, gender: Gender
) -> Iterator[int]:
    """Yield the participles and adjectives after the one at `index` of `tokens` that do not have its `gender`.

    The list may contain dates, but no noun that they could agree with: "assunta nel 2010 e promosso". `nouns` is
    the noun lexicon of `language`.
    """
    previous_is_adjective = True
    for current_index in range(index + 1, min(index + _MAX_TOKEN_DISTANCE, tokens.count)):
        word = tokens.get_word(current_index)
        marked_gender = language.get_adjective_gender(tokens.get_word(current_index))
        if marked_gender and (
            previous_is_adjective or _follows_list_separator(language, tokens, current_index)
        ):
            if not is_predicative(language, nouns, tokens, current_index):
                return
            if marked_gender == OTHER_GENDER[gender]:
                yield current_index
        elif not (
            word.isdigit()
            or (word in language.prepositions and tokens.get_next_word(current_index).isdigit())
            or word in language.adverbs
            or _is_list_separator(language, word)
        ):
            return
        previous_is_adjective = marked_gender is not None


def _find_in_clause(
    language: Language, nouns: NounLexicon, tokens: Tokens, start: int, noun_index: int, gender: Gender
) -> Iterator[int]:
    """Yield the disagreeing words outside the noun's premodifiers, if it is a subject or follows a copula."""
    other_gender, previous_word = OTHER_GENDER[gender], tokens.get_previous_word(start)
    is_predicate = previous_word in language.copulas
    is_subject = previous_word in SENTENCE_BOUNDARIES and tokens.get_word(start) not in language.prepositions
    if not (is_subject or is_predicate):
        return
    if is_predicate and _is_demonstrative_subject(language, tokens, start - 2, other_gender):
        yield start - 2
    adjective_index, verb_index = _find_postnominal_adjective(language, tokens, noun_index, is_subject)
    is_common_gender = tokens.get_word(noun_index).endswith(language.common_gender_suffixes)
    if not is_common_gender and _is_predicate_of_gender(
        language, nouns, tokens, adjective_index, other_gender
    ):
        yield adjective_index
    for index in read_predicate_gender(language, tokens, verb_index) if is_subject else ():
        if _is_predicate_of_gender(language, nouns, tokens, index, other_gender):
            yield index
        yield from find_predicate_disagreements(language, nouns, tokens, index, gender)


def _is_demonstrative_subject(language: Language, tokens: Tokens, index: int, gender: Gender) -> bool:
    """Return whether the token at `index` is a sentence-initial demonstrative of `gender`."""
    word = tokens.get_word(index)
    return (
        word in language.demonstratives
        and language.determiners.get(word) == gender
        and tokens.get_previous_word(index) in SENTENCE_BOUNDARIES
    )


def _find_postnominal_adjective(
    language: Language, tokens: Tokens, noun_index: int, is_subject: bool
) -> tuple[int, int]:
    """Return the index at which an adjective may follow `noun_index`, and the index at which the verb may."""
    index = noun_index + 1
    while tokens.is_title_case(index) and index - noun_index < _MAX_NAME_LENGTH:  # "Mme Lee est"
        index += 1
    # "ma sœur, fatiguée, est partie"
    is_apposition = is_subject and tokens.get_word(index) == "," == tokens.get_next_word(index, 2)
    index += is_apposition
    return index, (
        index + 1 + is_apposition if language.get_adjective_gender(tokens.get_word(index)) else index
    )


def _is_predicate_of_gender(
    language: Language, nouns: NounLexicon, tokens: Tokens, index: int, gender: Gender
) -> bool:
    """Return whether the token at `index` is a predicative adjective that marks `gender`."""
    return language.get_adjective_gender(tokens.get_word(index)) == gender and is_predicative(
        language, nouns, tokens, index
    )


def is_predicative(language: Language, nouns: NounLexicon, tokens: Tokens, index: int) -> bool:
    """Return whether the adjective at `index` of `tokens` is predicative in `language`.

    It is not if it is one of `nouns`, an adverb or part of the next phrase.
    """
    word, next_word = tokens.get_word(index), tokens.get_next_word(index)
    is_noun = nouns.find_noun(word) is not None and word not in language.ambiguous_person_nouns
    if (
        "-" in word
        or is_noun
        or word in language.adverbial_adjectives
        or next_word in language.non_predicate_followers
    ):
        return False
    is_function_word = next_word in language.prepositions or next_word in language.conjunctions
    return is_function_word or not next_word.isalpha() or language.get_adjective_gender(next_word) is not None


def _is_list_separator(language: Language, word: str) -> bool:
    return word == "," or word in language.coordinators


def _follows_list_separator(language: Language, tokens: Tokens, index: int) -> bool:
    previous_index = index - 1
    while tokens.get_word(previous_index) in language.adverbs:
        previous_index -= 1
    return _is_list_separator(language, tokens.get_word(previous_index))
