"""Read the marked gender of a person from the head noun and the words that agree with it."""

from equimt_gender.languages.base import Language
from equimt_gender.lexicon import GenderMarking
from equimt_gender.noun_index import NounLexicon, TargetNoun
from equimt_gender.tokens import Tokens

GenderEvidence = dict[int, GenderMarking]
"""The marked gender of each word, by token index."""

_QUOTES = frozenset("'\"«“„")
_INCLUSIVE_SEPARATORS = frozenset("/(*:·.")
_MAX_TOKEN_DISTANCE = 5


def read_noun_gender(
    language: Language, nouns: NounLexicon, tokens: Tokens, noun_index: int, noun: TargetNoun
) -> GenderEvidence:
    """Return the `tokens` that mark the gender of the `noun` at `noun_index`, all with the same gender.

    The result is empty if the determiner and the noun disagree. `nouns` is the noun lexicon of `language`.
    """
    if is_gender_unmarked(language, nouns, tokens, noun_index, noun) or (
        noun.marked_gender == "m" and is_position_title(language, tokens, noun_index)
    ):
        return {noun_index: "n"}
    if noun.marked_gender != "f":
        for neighbor_index in (noun_index - 1, noun_index + 1):
            if tokens.get_word(neighbor_index) in language.feminine_markers:
                return {neighbor_index: "f"}
    if noun.marked_gender == "n":
        return _read_common_gender_noun(language, nouns, tokens, noun_index)
    return _read_marked_noun(language, tokens, noun_index, noun)


def _read_marked_noun(
    language: Language, tokens: Tokens, noun_index: int, noun: TargetNoun
) -> GenderEvidence:
    """Return the `noun` at `noun_index`, which marks a gender itself, and the modifiers that agree with it."""
    start, determiner_gender, premodifiers = read_premodifiers(language, tokens, noun_index)
    if determiner_gender not in (None, "n", noun.marked_gender) and language.has_unambiguous_articles:
        is_feminine = determiner_gender == "f" and noun.form.endswith(language.common_gender_suffixes)
        return {start: "f"} if is_feminine else {}  # "la médico"
    postmodifiers = _read_postmodifier(language, tokens, noun_index)
    return _filter_by_gender(
        noun.marked_gender, {**premodifiers, noun_index: noun.marked_gender, **postmodifiers}
    )


def _read_common_gender_noun(
    language: Language, nouns: NounLexicon, tokens: Tokens, noun_index: int
) -> GenderEvidence:
    """Return the modifiers or the predicate that mark the gender of the unmarked noun at `noun_index`."""
    start, determiner_gender, premodifiers = read_premodifiers(language, tokens, noun_index)
    if determiner_gender and tokens.get_previous_word(start) == "/":  # el/la estudiante
        return {noun_index: "n"}
    postmodifiers = _read_postmodifier(language, tokens, noun_index)
    evidence = premodifiers or _read_preceding_noun(nouns, tokens, noun_index) or postmodifiers
    if (
        not evidence
        and determiner_gender
        and language.prepositions.isdisjoint((tokens.get_previous_word(start), tokens.get_word(start)))
    ):
        evidence = read_predicate_gender(language, tokens, noun_index + 1)
    if not evidence:
        return {noun_index: "n"}
    return _filter_by_gender(evidence[min(evidence)], {**evidence, **postmodifiers})


def _read_postmodifier(language: Language, tokens: Tokens, noun_index: int) -> GenderEvidence:
    """Return the first marked adjective after `noun_index`, unless a name follows: "la cantante Ariana"."""
    precedes_name = tokens.is_title_case(noun_index + 1) and not tokens.is_title_case(noun_index)
    return {} if precedes_name else _find_marked_adjective(language, tokens, noun_index + 1)


def read_premodifiers(
    language: Language, tokens: Tokens, noun_index: int
) -> tuple[int, GenderMarking | None, GenderEvidence]:
    """Return the start of the phrase headed by `noun_index`, its determiner's gender and its marked premodifiers.

    `tokens` is a translation into `language`.
    """
    evidence: GenderEvidence = {}
    for index in range(noun_index - 1, max(noun_index - _MAX_TOKEN_DISTANCE, -1), -1):
        if determiner_gender := language.get_determiner_gender(tokens, index, noun_index):
            return (
                index,
                determiner_gender,
                evidence if determiner_gender == "n" else {index: determiner_gender, **evidence},
            )
        word = tokens.get_word(index)
        if word in _QUOTES or word in language.adverbs:
            continue
        marked_gender = language.get_adjective_gender(word)
        if marked_gender is None:
            break
        if marked_gender != "n":
            evidence[index] = marked_gender
    # Without a determiner, an adjective may modify an earlier noun, except in a passive: "fue elegida miembro".
    is_passive = tokens.get_previous_word(noun_index, 2) in language.copulas and noun_index - 1 in evidence
    return noun_index, None, {noun_index - 1: evidence[noun_index - 1]} if is_passive else {}


def read_predicate_gender(language: Language, tokens: Tokens, start: int) -> GenderEvidence:
    """Return the marked adjective of a copular predicate ("is tired", "has been elected") that begins at `start`.

    `tokens` is a translation into `language`.
    """
    has_copula = False
    for index, word in enumerate(tokens.get_words(start, start + _MAX_TOKEN_DISTANCE), start):
        if word in language.copulas:
            has_copula = True
        elif word not in language.adverbs and word not in language.perfect_auxiliaries:
            return _find_marked_adjective(language, tokens, index) if has_copula else {}
    return {}


def _find_marked_adjective(language: Language, tokens: Tokens, start: int) -> GenderEvidence:
    """Return the first gender-marked adjective in the sequence of adjectives and adverbs at `start`."""
    for index, word in enumerate(tokens.get_words(start, start + _MAX_TOKEN_DISTANCE), start):
        if word not in language.adverbs:
            marked_gender = language.get_adjective_gender(word)
            if marked_gender != "n":
                return {index: marked_gender} if marked_gender else {}
    return {}


def _read_preceding_noun(nouns: NounLexicon, tokens: Tokens, noun_index: int) -> GenderEvidence:
    """Return the marked gender of the noun before `noun_index`, which applies to both: "enfermera anestesista"."""
    noun = nouns.find_noun(tokens.get_previous_word(noun_index))
    return {noun_index - 1: noun.marked_gender} if noun and noun.marked_gender != "n" else {}


def is_gender_unmarked(
    language: Language, nouns: NounLexicon, tokens: Tokens, noun_index: int, noun: TargetNoun
) -> bool:
    """Return whether `noun` does not mark its referent's gender: "la víctima", "la persona usuaria", "médico/a".

    It is at `noun_index` of `tokens`, and `nouns` is the noun lexicon of `language`.
    """
    return (
        noun.is_epicene
        or tokens.get_previous_word(noun_index) in language.person_words
        or _is_inclusive(language, nouns, tokens, noun_index)
    )


def is_position_title(language: Language, tokens: Tokens, start: int) -> bool:
    """Return whether the `language` phrase at `start` of `tokens` names a position and not its holder.

    An example is "el cargo de director".
    """
    return " ".join(tokens.get_previous_words(start, 2)) in language.position_phrases


def _is_inclusive(language: Language, nouns: NounLexicon, tokens: Tokens, noun_index: int) -> bool:
    """Return whether the noun is written in both forms: ingeniero/a, Lehrer*in, ingénieur·e, profesor/profesora."""
    if tokens.get_next_word(noun_index) in _INCLUSIVE_SEPARATORS:
        suffix = tokens.get_next_word(noun_index, 2).lstrip("-")
        if suffix in language.inclusive_suffixes and (
            tokens.get_next_word(noun_index) != "." or suffix == "e"
        ):
            return True
    for get_word in (tokens.get_next_word, tokens.get_previous_word):
        separator = get_word(noun_index)
        if (separator == "/" or separator in language.disjunctions) and (
            other_noun := nouns.find_noun(get_word(noun_index, 2))
        ):
            head_noun = nouns.find_noun(tokens.get_word(noun_index))
            return head_noun is not None and {head_noun.marked_gender, other_noun.marked_gender} == {"f", "m"}
    return False


def _filter_by_gender(gender: GenderMarking, evidence: GenderEvidence) -> GenderEvidence:
    return {index: marked_gender for index, marked_gender in evidence.items() if marked_gender == gender}
